//! A colour picker that works on display values, as a shader's literals are.

use egui::ecolor::{hsv_from_rgb, rgb_from_hsv};
use egui::{
    Color32, Mesh, Popup, PopupCloseBehavior, Pos2, Rect, Response, Role, Sense, StrokeKind,
    TextEdit, Ui, Vec2, WidgetInfo, vec2,
};

use super::theme::Palette;

const SQUARE: Vec2 = vec2(180.0, 140.0);
const STRIP: Vec2 = vec2(180.0, 16.0);

/// A swatch that opens the picker. True if it changed the values.
pub fn colour(ui: &mut Ui, values: &mut [f32; 3], name: &str) -> bool {
    let (swatch, before) = (swatch(ui, *values, Sense::click()), *values);
    swatch.widget_info(|| WidgetInfo::labeled(Role::ColorWell, ui.is_enabled(), name));
    let popup = Popup::from_toggle_button_response(&swatch)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    popup.show(|ui| {
        pick(ui, values);
        *values = hex(ui, *values, "Hex code").map_or(*values, short);
    });
    *values != before
}

pub fn swatch(ui: &mut Ui, values: [f32; 3], sense: Sense) -> Response {
    let (rect, swatch) = ui.allocate_exact_size(vec2(22.0, 16.0), sense);
    let palette = Palette::of(ui);
    let rim = if swatch.hovered() || swatch.has_focus() {
        palette.text
    } else {
        palette.line
    };
    (ui.painter()).rect(rect, 4, shown(values), (1.0, rim), StrokeKind::Inside);
    swatch
}

/// A field with a colour's hex code. It gives another colour once that has been typed and entered.
pub fn hex(ui: &mut Ui, values: [f32; 3], name: &str) -> Option<[f32; 3]> {
    let (id, own) = (
        ui.scope_id().with(name),
        shown(values).to_hex()[..7].to_owned(),
    );
    let typed = ui.data_mut(|data| data.remove_temp::<String>(id));
    let mut text = typed.clone().unwrap_or(own.clone());
    let field = TextEdit::singleline(&mut text)
        .id(id)
        .code_editor()
        .lock_focus(false);
    let field = ui.add(field.desired_width(70.0)).accessible_name(name);
    if field.gained_focus() {
        super::widgets::select(ui.ctx(), id, 0..own.len());
    }
    if field.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
        return None;
    }
    let is_entered =
        typed.is_some() && text != own && !ui.input(|input| input.key_pressed(egui::Key::Escape));
    let colour = Color32::from_hex(&format!("#{}", text.trim().trim_start_matches('#'))).ok();
    let [red, green, blue, _] = colour.filter(|_| is_entered)?.to_srgba_unmultiplied();
    Some([red, green, blue].map(|level| f32::from(level) / 255.0))
}

/// Three decimals tell all 256 levels apart, and keep the text short.
fn short(values: [f32; 3]) -> [f32; 3] {
    values.map(|level| (level * 1000.0).round() / 1000.0)
}

fn pick(ui: &mut Ui, values: &mut [f32; 3]) {
    let (mut hue, mut saturation, mut value) =
        hsv_from_rgb(values.map(|level| level.clamp(0.0, 1.0)));
    // Grey has no hue of its own, and a dark colour only a rough one, so the last is remembered.
    let id = ui.scope_id().with("hue");
    if let Some((_, kept)) = ui
        .data(|data| data.get_temp::<([f32; 3], f32)>(id))
        .filter(|kept| kept.0 == *values)
    {
        hue = kept;
    }
    let pure = |hue: f32| shown(rgb_from_hsv((hue, 1.0, 1.0)));
    let (square, in_square) = pad(ui, SQUARE, "Saturation and brightness");
    let (strip, in_strip) = pad(ui, STRIP, "Hue");
    if let Some(fraction) = in_square {
        (saturation, value) = (fraction.x, 1.0 - fraction.y);
    }
    hue = in_strip.map_or(hue, |fraction| fraction.x);
    if in_square.or(in_strip).is_some() {
        *values = short(rgb_from_hsv((hue, saturation, value)));
        ui.data_mut(|data| data.insert_temp(id, (*values, hue)));
    }

    let (white, black, clear) = (Color32::WHITE, Color32::BLACK, Color32::TRANSPARENT);
    shade(ui, square, [white, pure(hue), white, pure(hue)]);
    shade(ui, square, [clear, clear, black, black]);
    for sixth in 0..6u8 {
        let ends = [sixth, sixth + 1].map(|end| f32::from(end) / 6.0);
        let part = Rect::from_min_max(
            strip.lerp_inside([ends[0], 0.0]),
            strip.lerp_inside([ends[1], 1.0]),
        );
        let [left, right] = ends.map(pure);
        shade(ui, part, [left, right, left, right]);
    }
    for mark in [
        square.lerp_inside([saturation, 1.0 - value]),
        strip.lerp_inside([hue, 0.5]),
    ] {
        ui.painter().circle_stroke(mark, 5.0, (1.5, white));
        ui.painter().circle_stroke(mark, 6.5, (1.0, black));
    }
}

/// An area, and where it is being pressed as fractions of its sides.
fn pad(ui: &mut Ui, size: Vec2, name: &str) -> (Rect, Option<Vec2>) {
    let (rect, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
    response.widget_info(|| WidgetInfo::labeled(Role::ColorWell, true, name));
    let fraction = |pointer: Pos2| (rect.clamp(pointer) - rect.min) / size;
    (rect, response.interact_pointer_pos().map(fraction))
}

/// Blends between the colours of the corners, in reading order.
fn shade(ui: &Ui, rect: Rect, colours: [Color32; 4]) {
    let corners = [
        rect.left_top(),
        rect.right_top(),
        rect.left_bottom(),
        rect.right_bottom(),
    ];
    let mut mesh = Mesh::default();
    for (corner, colour) in corners.into_iter().zip(colours) {
        mesh.colored_vertex(corner, colour);
    }
    mesh.add_triangle(0, 1, 2);
    mesh.add_triangle(2, 1, 3);
    ui.painter().add(mesh);
}

fn shown(values: [f32; 3]) -> Color32 {
    let [red, green, blue] = values.map(|level| (level * 255.0).round() as u8);
    Color32::from_rgb(red, green, blue)
}
