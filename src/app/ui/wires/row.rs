//! One wire's row: its lock, its label, a control that suits its role, and the way back from a fit.

use std::ops::RangeInclusive;

use egui::{
    Button, Color32, CursorIcon, DragValue, FontId, Label, Rect, RichText, Sense, Slider,
    SliderClamping, Ui, vec2,
};

use super::ROW_HEIGHT;
use crate::app::App;
use crate::app::ui::picker::colour;
use crate::app::ui::theme::Palette;
use crate::app::ui::widgets::{at_right, column, lock};
use crate::source::{ColourChannel, Role, Wire};

const VALUE_WIDTH: f32 = 56.0;
const START_WIDTH: f32 = 52.0;
const SWATCH_WIDTH: f32 = 28.0;
const NARROWEST_SLIDER: f32 = 36.0;
const LABEL_FONT: FontId = FontId::proportional(13.0);

/// The width of the column of labels. A label that is longer still takes room from its own slider.
pub fn label_width<'w>(ui: &Ui, wires: impl Iterator<Item = &'w Wire>) -> f32 {
    let longest = wires.map(Wire::label).max_by_key(|label| label.len());
    (width_of(ui, longest.unwrap_or_default()) + SWATCH_WIDTH).min(0.42 * ui.available_width())
}

fn width_of(ui: &Ui, label: &str) -> f32 {
    let galley = (ui.painter()).layout_no_wrap(label.into(), LABEL_FONT, Color32::PLACEHOLDER);
    galley.size().x + 1.0
}

impl App {
    pub(super) fn wire_row(&mut self, ui: &mut Ui, wires: &[Wire], index: usize, width: f32) {
        let (wire, is_free) = (&wires[index], self.previews.free[index]);
        let is_held = (self.touching.hold.as_ref()).is_some_and(|hold| hold.wires.contains(&index));
        if is_held || self.overlays.selected_wire == Some(index) {
            let row = Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), ROW_HEIGHT));
            let tint = Palette::of(ui).accent.gamma_multiply(0.14);
            ui.painter().rect_filled(row, 4, tint);
        }
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.spacing_mut().button_padding.x = 2.0;
        let padlock = ui.add_enabled_ui(wire.lifted, |ui| {
            lock(ui, is_free, &format!("Lock {}", wire.name))
        });
        if (padlock.inner.on_hover_text(self.standing(wire, index))).clicked() {
            self.set_free(wire, index, !is_free);
        }

        let has_start = self.document.start.is_some();
        let numbers = VALUE_WIDTH + if has_start { START_WIDTH + 4.0 } else { 0.0 };
        let channels = [
            ColourChannel::Red,
            ColourChannel::Green,
            ColourChannel::Blue,
        ];
        let listed = wires[index..].iter().take(3);
        let has_swatch =
            (listed.map(|wire| wire.colour.filter(|_| wire.lifted))).eq(channels.map(Some));
        let swatch = if has_swatch { SWATCH_WIDTH } else { 0.0 };
        let width = width.max(width_of(ui, wire.label()) + swatch);
        let width = width.min(ui.available_width() - numbers - 4.0);
        column(ui, width - swatch, |ui| self.wire_label(ui, wire, index));
        if !wire.lifted {
            ui.disable();
        }
        if has_swatch {
            column(ui, swatch - 4.0, |ui| self.swatch(ui, wire, index));
        }
        self.slider(ui, wire, index, ui.available_width() - numbers - 6.0);
        at_right(ui, |ui| {
            if has_start {
                column(ui, START_WIDTH, |ui| self.way_back(ui, wire, index));
            }
            self.number(ui, wire, index);
        });
    }

    fn wire_label(&mut self, ui: &mut Ui, wire: &Wire, index: usize) {
        let text = RichText::new(wire.label()).font(LABEL_FONT);
        let text = if self.previews.free[index] {
            text
        } else {
            text.weak()
        };
        let label = ui.add(Label::new(text).truncate().sense(Sense::click()));
        if label.on_hover_cursor(CursorIcon::PointingHand).clicked() {
            let is_selected = self.overlays.selected_wire == Some(index);
            self.overlays.selected_wire = (!is_selected).then_some(index);
            self.panels.editor.seek(wire.span.clone());
        }
    }

    fn swatch(&mut self, ui: &mut Ui, red: &Wire, index: usize) {
        let full = red.unit.unwrap_or(1.0);
        let mut levels = [0, 1, 2].map(|channel| self.live_value(index + channel) / full);
        if colour(ui, &mut levels, &format!("Colour of {}", red.name)) {
            let values = levels.map(|level| crate::touch::rounded(level * full, 0.0005 * full));
            self.set_wires((index..).zip(values));
        }
    }

    fn slider(&mut self, ui: &mut Ui, wire: &Wire, index: usize, width: f32) {
        let mut value = self.live_value(index);
        let held = self.panels.wires.held.take_if(|held| held.0 == index);
        if width < NARROWEST_SLIDER {
            return;
        }
        let span = held.map_or_else(|| self.span(wire, value), |held| held.1);
        ui.spacing_mut().slider_width = width;
        let slider = Slider::new(&mut value, span.clone())
            .show_value(false)
            .logarithmic(is_ratio(wire.role) && *span.start() > 0.0)
            .step_by(f64::from(wire.role == Role::Count))
            .clamping(SliderClamping::Never);
        let slider = (ui.add(slider)).accessible_name(format!("Slide {}", wire.name));
        if slider.is_pointer_button_down_on() {
            self.panels.wires.held = Some((index, span));
        }
        if slider.changed() {
            self.set_wires([(index, value)]);
        }
    }

    fn number(&mut self, ui: &mut Ui, wire: &Wire, index: usize) {
        let mut value = self.live_value(index);
        let speed = self.speed(wire, value);
        let number = DragValue::new(&mut value)
            .speed(speed)
            .custom_formatter(|value, _| brief(wire, value as f32))
            .update_while_editing(false);
        let number = ui.add_sized([VALUE_WIDTH, 20.0], number);
        if (number.accessible_name(format!("Value of {}", wire.name))).changed() {
            self.set_wires([(index, value)]);
        }
    }

    fn way_back(&mut self, ui: &mut Ui, wire: &Wire, index: usize) {
        let start = self.document.start.as_ref();
        let start = start.and_then(|start| start.values.get(index).copied());
        if let Some(start) = start.filter(|&start| start != self.live_value(index)) {
            let text = RichText::new(format!("↺{}", brief(wire, start)))
                .small()
                .weak();
            let name = format!("Take {} back to {}", wire.name, brief(wire, start));
            let button = ui.add(Button::new(text).frame_when_inactive(false).truncate());
            let help = "Its value before the fit. Click to go back to it.";
            if button.accessible_name(name).on_hover_text(help).clicked() {
                self.set_wires([(index, start)]);
            }
        }
    }

    /// A wire's value in a running fit's best, or else in the text.
    pub(in crate::app::ui) fn live_value(&self, index: usize) -> f32 {
        let live = || self.fitting.progress.as_ref()?.values.get(index).copied();
        let typed = || Some(self.document.shader.as_ref()?.wires().get(index)?.value);
        live().or_else(typed).unwrap_or_default()
    }

    /// How much a wire changes for each point that it is dragged.
    pub(in crate::app::ui) fn speed(&self, wire: &Wire, value: f32) -> f32 {
        let span = self.span(wire, value);
        match wire.role {
            Role::Count => 0.1,
            role if is_ratio(role) && value != 0.0 => value.abs() / 100.0,
            _ => span.end() / 400.0 - span.start() / 400.0,
        }
    }

    /// What a wire's slider covers.
    pub(super) fn span(&self, wire: &Wire, value: f32) -> RangeInclusive<f32> {
        let size = value.abs().clamp(1e-30, 1e30).log2().ceil().exp2();
        let reach = (2.0 * size).max(0.125);
        let usual = match (wire.role, wire.unit) {
            (Role::Colour, Some(full)) if (0.0..=full).contains(&value) => 0.0..=full,
            (Role::Angle, Some(period)) if value.abs() <= period => -period..=period,
            (Role::Count, _) if value > 0.0 => 1.0..=reach.max(8.0),
            (Role::Size, _) if value > 0.0 => 0.0..=2.0 * size,
            (role, _) if is_ratio(role) && value > 0.0 => size / 8.0..=size * 8.0,
            (Role::Position, _) => -reach.max(0.5)..=reach.max(0.5),
            _ => -reach..=reach,
        };
        self.project().range(wire).unwrap_or(usual)
    }
}

/// Whether twice and half a value are equally far from it.
fn is_ratio(role: Role) -> bool {
    matches!(role, Role::Frequency | Role::Exponent)
}

/// About four digits.
fn brief(wire: &Wire, value: f32) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..1e6 if wire.role == Role::Count && value.fract() == 0.0 => value.to_string(),
        size @ 1e-3..1e6 => format!("{value:.*}", (3.0 - size.log10().floor()).min(4.0) as usize),
        _ => format!("{value:.1e}"),
    }
}
