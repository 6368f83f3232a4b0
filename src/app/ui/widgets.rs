//! Small widgets that several parts share.

use clap::ValueEnum;
use egui::{
    Align, Button, ComboBox, Frame, Label, Layout, Margin, Rect, Response, RichText, Role, Sense,
    Stroke, StrokeKind, Ui, WidgetInfo, vec2,
};

use super::theme::Palette;

/// The width of the names in a form.
const NAME_WIDTH: f32 = 78.0;

/// The button that a person most likely wants.
pub fn primary(ui: &Ui, text: &str) -> Button<'static> {
    let palette = Palette::of(ui);
    Button::new(RichText::new(text).color(palette.on_accent)).fill(palette.accent)
}

pub fn title(ui: &mut Ui, text: &str) -> Response {
    ui.label(
        RichText::new(text.to_uppercase())
            .small()
            .weak()
            .extra_letter_spacing(1.0),
    )
}

/// A rule and a title.
pub fn section(ui: &mut Ui, text: &str) -> Response {
    ui.add_space(2.0);
    ui.separator();
    title(ui, text)
}

/// Lays `add` out from the left in exactly `width`.
pub fn column<R>(ui: &mut Ui, width: f32, add: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2(width, ui.spacing().interact_size.y);
    let filled = |ui: &mut Ui| {
        ui.set_min_size(size);
        add(ui)
    };
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), filled)
        .inner
}

pub fn at_right<R>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), add)
        .inner
}

/// A row of a form. Screen readers call its inputs by `name`.
pub fn field<R>(ui: &mut Ui, name: &str, add: impl FnOnce(&mut Ui) -> R) -> R {
    let row = ui.horizontal(|ui| {
        column(ui, NAME_WIDTH, |ui| ui.weak(name));
        ui.name_inputs(name, add)
    });
    row.inner
}

/// A drop-down of the values that the matching command-line option takes, with the same help.
pub fn choice<T: ValueEnum + PartialEq>(ui: &mut Ui, name: &str, chosen: &mut T) {
    field(ui, name, |ui| {
        let list = ComboBox::from_id_salt(name).width(ui.available_width());
        list.selected_text(describe(chosen).0).show_ui(ui, |ui| {
            for value in T::value_variants() {
                let (name, help) = describe(value);
                let item = ui.selectable_value(chosen, value.clone(), name);
                if !help.is_empty() {
                    item.on_hover_text(help);
                }
            }
        });
    });
}

/// A value's name, and its line of help.
pub fn describe(value: &impl ValueEnum) -> (String, String) {
    let value = value.to_possible_value().unwrap_or_default();
    let help = value.get_help().map(ToString::to_string);
    (value.get_name().to_owned(), help.unwrap_or_default())
}

/// A padlock, open if `is_free`.
pub fn lock(ui: &mut Ui, is_free: bool, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(18.0, 20.0), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, ui.is_enabled(), !is_free, name));
    let (palette, painter) = (Palette::of(ui), ui.painter());
    if response.hovered() || response.has_focus() {
        painter.rect_filled(rect, 4, palette.control);
    }
    let colour = if is_free {
        palette.accent
    } else {
        palette.faint
    };
    let body = Rect::from_center_size(rect.center() + vec2(-1.0, 2.5), vec2(10.0, 7.0));
    let hinge = body.center_top() + vec2(if is_free { 5.0 } else { 0.0 }, 0.0);
    let shackle = Rect::from_center_size(hinge, vec2(7.0, 12.0));
    let above = painter.with_clip_rect(Rect::everything_above(body.top()));
    above.rect_stroke(shackle, 4, Stroke::new(1.4, colour), StrokeKind::Inside);
    painter.rect_filled(body, 1, colour);
    response
}

/// A tinted strip with a message, and whatever `buttons` adds at its right.
pub fn banner(ui: &mut Ui, colour: egui::Color32, message: &str, buttons: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().fill(Palette::of(ui).panel.lerp_to_gamma(colour, 0.18));
    frame
        .corner_radius(6)
        .inner_margin(Margin::symmetric(10, 6))
        .show(ui, |ui| {
            ui.horizontal_top(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                    buttons(ui);
                    ui.with_layout(Layout::top_down(Align::Min), |ui| {
                        ui.add_space(3.0);
                        ui.add(Label::new(message).wrap().selectable(true));
                    });
                });
            });
        });
}

/// A swatch of display values that opens a picker. True if it changed them.
pub fn colour(ui: &mut Ui, values: &mut [f32; 3], name: &str) -> bool {
    let shown = values.map(|value| (value * 255.0).round() as u8);
    let mut picked = shown;
    ui.scope(|ui| {
        ui.spacing_mut().interact_size = vec2(22.0, 16.0);
        ui.color_edit_button_srgb(&mut picked).accessible_name(name);
    });
    if picked != shown {
        // Three decimals tell all 256 levels apart, and keep the text short.
        *values = picked.map(|level| (f32::from(level) / 0.255).round() / 1000.0);
    }
    picked != shown
}
