//! Small widgets that several parts share.

use std::ops::Range;

use egui::emath::Numeric;
use egui::text::{CCursor, CCursorRange};
use egui::text_edit::TextEditState;
use egui::{
    Align, Button, ComboBox, DragValue, Frame, Label, Layout, Margin, Rect, Response, RichText,
    Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2,
};

use super::theme::Palette;
use crate::Choice;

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
pub fn choice<T: Choice + PartialEq>(ui: &mut Ui, name: &str, chosen: &mut T) {
    let options = T::VARIANTS.iter().map(|value| (*value, describe(value)));
    drop_down(ui, name, chosen, options.collect());
}

/// As [`choice`], with "auto" for None.
pub fn optional_choice<T: Choice + PartialEq>(ui: &mut Ui, name: &str, chosen: &mut Option<T>) {
    let auto = (None, ("auto".into(), "Lets shaderfit choose".into()));
    let options = T::VARIANTS
        .iter()
        .map(|value| (Some(*value), describe(value)));
    drop_down(
        ui,
        name,
        chosen,
        [auto].into_iter().chain(options).collect(),
    );
}

fn drop_down<T: PartialEq>(
    ui: &mut Ui,
    name: &str,
    chosen: &mut T,
    options: Vec<(T, (String, String))>,
) {
    let shown = options
        .iter()
        .find(|(value, _)| value == chosen)
        .map(|(_, (name, _))| name.clone());
    field(ui, name, |ui| {
        let list = ComboBox::from_id_salt(name).width(ui.available_width());
        list.selected_text(shown.unwrap_or_default())
            .show_ui(ui, |ui| {
                for (value, (name, help)) in options {
                    let item = ui.selectable_value(chosen, value, name);
                    if !help.is_empty() {
                        item.on_hover_text(help);
                    }
                }
            });
    });
}

/// A switch, and beside it a number that is there only while the switch is on.
pub fn optional_number<T: Numeric>(
    ui: &mut Ui,
    name: &str,
    value: &mut Option<T>,
    (usual, otherwise): (T, &str),
    style: impl FnOnce(DragValue) -> DragValue,
) {
    field(ui, name, |ui| {
        let mut is_given = value.is_some();
        ui.checkbox(&mut is_given, ());
        *value = is_given.then(|| value.unwrap_or(usual));
        match value {
            Some(number) => ui.add(style(DragValue::new(number))).accessible_name(name),
            None => ui.weak(otherwise),
        }
    });
}

/// A value's name, and its line of help.
pub fn describe(value: &impl Choice) -> (String, String) {
    (value.label().into(), value.help().into())
}

/// Gives a text field the keys, with some of its characters selected.
pub fn select(ctx: &egui::Context, field: egui::Id, characters: Range<usize>) {
    let mut state = TextEditState::load(ctx, field).unwrap_or_default();
    let [start, end] = [characters.start, characters.end].map(CCursor::new);
    (state.cursor).set_char_range(Some(CCursorRange::two(start, end)));
    state.store(ctx, field);
    if !ctx.memory(|memory| memory.has_focus(field)) {
        ctx.memory_mut(|memory| memory.request_focus(field));
    }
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
                        // The lines under a shader's error quote it, and point at a column with
                        // line-drawing characters, which only the monospace font has.
                        let (cause, excerpt) = message.split_once('\n').unwrap_or((message, ""));
                        ui.add(Label::new(cause).wrap().selectable(true));
                        if !excerpt.is_empty() {
                            let excerpt = egui::RichText::new(excerpt).monospace();
                            ui.add(Label::new(excerpt).wrap().selectable(true));
                        }
                    });
                });
            });
        });
}
