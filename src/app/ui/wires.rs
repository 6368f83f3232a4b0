//! The table of wires. Only the rows in view are built, so thousands cost no more than twenty.

use std::ops::RangeInclusive;

use egui::{
    Button, DragValue, Frame, Label, Margin, Panel, Rect, RichText, ScrollArea, Sense, Slider,
    SliderClamping, TextEdit, Ui, vec2,
};

use super::picker::colour;
use super::theme::Palette;
use super::widgets::{at_right, column, lock, title};
use crate::app::App;
use crate::fit::Freedom;
use crate::project::WireChoice;
use crate::source::{ColourChannel, Wire};

const ROW_HEIGHT: f32 = 22.0;
const ROW_GAP: f32 = 2.0;
const NAME_WIDTH: f32 = 100.0;
const VALUE_WIDTH: f32 = 62.0;
const START_WIDTH: f32 = 48.0;

#[derive(Default)]
pub struct WireTable {
    /// A wire to scroll to.
    pub sought: Option<usize>,
    search: String,
    only_free: bool,
    /// The slider being dragged keeps its span, which would otherwise follow its value.
    held: Option<(usize, RangeInclusive<f32>)>,
}

impl App {
    pub(super) fn wire_table(&mut self, ui: &mut Ui) {
        ui.take_available_space();
        let shader = self.document.shader.clone();
        let wires = shader.as_ref().map_or(&[][..], |shader| shader.wires());
        // The previews learn of a new shader a frame later.
        let wires = &wires[..wires.len().min(self.previews.free.len())];
        let (table, free) = (&self.panels.wires, &self.previews.free);
        let search = table.search.to_lowercase();
        let is_listed = |&index: &usize| {
            (free[index] || !table.only_free)
                && [&wires[index].name, wires[index].label()]
                    .iter()
                    .any(|name| name.to_lowercase().contains(&search))
        };
        let listed: Vec<usize> = (0..wires.len()).filter(is_listed).collect();
        if self.document.fault.is_some() {
            ui.disable();
        }
        self.wire_header(ui, wires, &listed);
        if let Some(index) = self
            .overlays
            .selected_wire
            .filter(|&index| index < wires.len())
        {
            let margin = Margin {
                top: 6,
                ..Margin::ZERO
            };
            let details = Panel::bottom("wire details").frame(Frame::new().inner_margin(margin));
            details.show(ui, |ui| self.wire_details(ui, &wires[index], index));
        }

        ui.spacing_mut().item_spacing.y = ROW_GAP;
        let mut scroll = ScrollArea::vertical()
            .auto_shrink(false)
            .min_scrolled_height(0.0);
        let sought = self.panels.wires.sought.take();
        if let Some(row) = sought.and_then(|wire| listed.binary_search(&wire).ok()) {
            scroll = scroll
                .vertical_scroll_offset(row.saturating_sub(2) as f32 * (ROW_HEIGHT + ROW_GAP));
        }
        scroll.show_rows(ui, ROW_HEIGHT, listed.len(), |ui, rows| {
            for &index in &listed[rows] {
                let id = ui.scope_id().with(index);
                ui.scope_builder(egui::UiBuilder::new().scope_id(id), |ui| {
                    ui.horizontal(|ui| self.wire_row(ui, wires, index));
                });
            }
        });
    }

    fn wire_header(&mut self, ui: &mut Ui, wires: &[Wire], listed: &[usize]) {
        ui.horizontal(|ui| {
            title(ui, "Wires").on_hover_text("The numbers in the shader that a fit may move");
            let free = self
                .previews
                .free
                .iter()
                .take(wires.len())
                .filter(|&&is_free| is_free);
            ui.label(format!("{} free of {}", free.count(), wires.len()));
            at_right(ui, |ui| {
                for (name, is_free) in [("Lock all", false), ("Free all", true)] {
                    let button = ui.add(Button::new(name).frame_when_inactive(false));
                    if button.on_hover_text("All that the search finds").clicked() {
                        listed
                            .iter()
                            .for_each(|&index| self.set_free(&wires[index], index, is_free));
                    }
                }
            });
        });
        ui.horizontal(|ui| {
            at_right(ui, |ui| {
                let table = &mut self.panels.wires;
                ui.checkbox(&mut table.only_free, "Only free");
                let search = TextEdit::singleline(&mut table.search)
                    .hint_text("Search")
                    .margin(vec2(6.0, 3.0));
                ui.add(search.desired_width(ui.available_width()))
                    .accessible_name("Search wires");
            });
        });
    }

    fn wire_row(&mut self, ui: &mut Ui, wires: &[Wire], index: usize) {
        let (wire, is_free, palette) = (&wires[index], self.previews.free[index], Palette::of(ui));
        let (name, is_selected) = (&wire.name, self.overlays.selected_wire == Some(index));
        let width = ui.available_width();
        if is_selected {
            let row = Rect::from_min_size(ui.cursor().min, vec2(width, ROW_HEIGHT));
            ui.painter()
                .rect_filled(row, 4, palette.accent.gamma_multiply(0.14));
        }
        let padlock = ui
            .add_enabled_ui(wire.lifted, |ui| lock(ui, is_free, &format!("Lock {name}")))
            .inner;
        if padlock.on_hover_text(self.standing(wire, index)).clicked() {
            self.set_free(wire, index, !is_free);
        }
        let text = RichText::new(wire.label()).monospace().color(if is_free {
            palette.text
        } else {
            palette.faint
        });
        let label = column(ui, (0.26 * width).max(NAME_WIDTH), |ui| {
            ui.add(Label::new(text).truncate().sense(Sense::click()))
        });
        if label
            .on_hover_cursor(egui::CursorIcon::PointingHand)
            .clicked()
        {
            self.overlays.selected_wire = (!is_selected).then_some(index);
            self.panels.editor.sought = Some(wire.span.clone());
        }
        if !wire.lifted {
            ui.disable();
        }

        let live = self
            .fitting
            .progress
            .as_ref()
            .map(|best| best.values.clone());
        let value_of = |index: usize| {
            live.as_ref()
                .and_then(|live| live.get(index).copied())
                .unwrap_or(wires[index].value)
        };
        column(ui, 22.0, |ui| {
            let channels = wires[index..]
                .iter()
                .take(3)
                .map(|wire| wire.colour.filter(|_| wire.lifted));
            if channels.eq([
                ColourChannel::Red,
                ColourChannel::Green,
                ColourChannel::Blue,
            ]
            .map(Some))
            {
                let mut values = [0, 1, 2].map(|channel| value_of(index + channel));
                if colour(ui, &mut values, &format!("Colour of {name}")) {
                    self.nudge(index, &values);
                }
            }
        });

        let mut value = value_of(index);
        let held = self
            .panels
            .wires
            .held
            .clone()
            .filter(|held| held.0 == index);
        let span = held.map_or_else(|| self.span(wire, value), |held| held.1);
        let kept = VALUE_WIDTH + self.document.start.as_ref().map_or(0.0, |_| START_WIDTH);
        ui.spacing_mut().slider_width = ui.available_width() - kept - 14.0;
        let slider = Slider::new(&mut value, span.clone())
            .show_value(false)
            .clamping(SliderClamping::Never);
        let slider = ui.add(slider).accessible_name(format!("Slide {name}"));
        self.panels.wires.held.take_if(|held| held.0 == index);
        if slider.is_pointer_button_down_on() {
            self.panels.wires.held = Some((index, span.clone()));
        }
        let number = DragValue::new(&mut value).speed((span.end() - span.start()) / 400.0);
        let number = number
            .custom_formatter(|value, _| brief(value as f32))
            .update_while_editing(false);
        ui.spacing_mut().button_padding.x = 2.0;
        let number = ui
            .add_sized([VALUE_WIDTH, 20.0], number)
            .accessible_name(format!("Value of {name}"));
        if slider.changed() || number.changed() {
            self.nudge(index, &[value]);
        }

        let start = self
            .document
            .start
            .as_ref()
            .and_then(|start| Some(start.wires().get(index)?.value));
        if let Some(start) = start.filter(|&start| start != value) {
            let back = Label::new(RichText::new(brief(start)).small().weak())
                .truncate()
                .sense(Sense::click());
            if ui
                .add(back)
                .on_hover_text("Its value before the fit. Click to go back to it.")
                .clicked()
            {
                self.nudge(index, &[start]);
            }
        }
    }

    fn wire_details(&mut self, ui: &mut Ui, wire: &Wire, index: usize) {
        ui.add(
            Label::new(
                RichText::new(format!(
                    "Line {}. {}",
                    wire.line,
                    self.standing(wire, index)
                ))
                .weak(),
            )
            .truncate(),
        );
        ui.horizontal(|ui| {
            let (range, mut choice) = (self.project().range(wire), self.project().choice(wire));
            let mut is_bounded = range.is_some();
            let mut ends: [f32; 2] = self.span(wire, wire.value).into_inner().into();
            let switch = egui::Checkbox::new(&mut is_bounded, "Keep within a range");
            let switch = ui.add_enabled(wire.range.is_none() || choice.range.is_some(), switch);
            let mut changed = switch
                .on_disabled_hover_text("The shader's text gives it a range")
                .changed();
            if is_bounded {
                let ([low, high], speed) = (ends, (ends[1] - ends[0]) / 200.0);
                let allowed = [f32::MIN..=high.next_down(), low.next_up()..=f32::MAX];
                for ((end, name), allowed) in
                    ends.iter_mut().zip(["Lowest", "Highest"]).zip(allowed)
                {
                    let number = DragValue::new(end)
                        .speed(speed)
                        .range(allowed)
                        .update_while_editing(false);
                    changed |= ui.add(number).accessible_name(name).changed();
                }
            }
            if changed {
                choice.range = is_bounded.then_some(ends);
                self.document.project.choose(wire, choice);
            }
        });
    }

    /// Whether a wire is free, and why not.
    fn standing(&self, wire: &Wire, index: usize) -> String {
        let project = self.project();
        let is_guess =
            project.choice(wire).free.is_none() && project.settings.freedom != Freedom::All;
        match (self.previews.free[index], self.previews.reasons[index]) {
            (true, _) if let Some(doubt) = wire.doubt.filter(|_| is_guess) => {
                format!("Doubtful: {doubt}")
            }
            (true, _) => format!("Free: a fit may move this {}", wire.role),
            (false, Some(reason)) => format!("Fixed: {reason}"),
            (false, None) => "Locked here".into(),
        }
    }

    /// What a wire's slider covers.
    fn span(&self, wire: &Wire, value: f32) -> RangeInclusive<f32> {
        let reach = (2.0 * value.abs())
            .max(0.1)
            .log2()
            .ceil()
            .exp2()
            .min(f32::MAX);
        let is_level = wire.colour.is_some() && (0.0..=1.0).contains(&value);
        let usual = if is_level { 0.0..=1.0 } else { -reach..=reach };
        self.project().range(wire).unwrap_or(usual)
    }

    fn set_free(&mut self, wire: &Wire, index: usize, is_free: bool) {
        // Freeing a doubtful wire by hand lifts the doubt.
        let is_usual =
            is_free == self.previews.reasons[index].is_none() && !(is_free && wire.doubt.is_some());
        let free = (wire.lifted && !is_usual).then_some(is_free);
        let project = &mut self.document.project;
        project.choose(
            wire,
            WireChoice {
                free,
                ..project.choice(wire)
            },
        );
    }

    /// Sets the wires from `first` on. A running fit carries on from there.
    fn nudge(&mut self, first: usize, new: &[f32]) {
        self.fitting.interrupt(&mut self.document);
        if let Some(mut values) = self.document.current().map(|shader| shader.values()) {
            values[first..][..new.len()].copy_from_slice(new);
            self.document.set_values(&values);
        }
    }
}

/// About four digits.
fn brief(value: f32) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e6 => format!("{value:.*}", (3.0 - size.log10().floor()).min(4.0) as usize),
        _ => format!("{value:.1e}"),
    }
}
