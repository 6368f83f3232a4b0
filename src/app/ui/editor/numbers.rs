//! The wires where they stand in the text: tinted, ranked, scrubbed, locked and bounded.

use egui::text_edit::TextEditOutput;
use egui::{
    Align2, CursorIcon, FontId, Id, Popup, PopupCloseBehavior, Rect, Response, Sense, StrokeKind,
    Ui, WidgetInfo, vec2,
};

use crate::app::App;
use crate::app::ui::Listing;
use crate::app::ui::theme::Palette;
use crate::app::ui::widgets::select;
use crate::source::{Role, Wire};
use crate::touch::rounded;

/// How many of a spot's wires get their rank beside them.
const MOST_RANKED: usize = 9;
/// How much slower a scrub is with Shift.
const FINE: f32 = 0.1;

/// A number that is being dragged.
pub struct Scrub {
    /// Before it is rounded.
    value: f32,
    speed: f32,
}

impl App {
    pub(super) fn wires_in_text(&mut self, ui: &Ui, shown: &TextEditOutput) {
        let Some(shader) = self.document.current().cloned() else {
            return;
        };
        let editor = &self.panels.editor;
        let seen = editor.in_view(ui, shown);
        let wires = shader.wires().iter().enumerate();
        let wires = wires.take(self.previews.free.len());
        let placed: Vec<(usize, &Wire, Rect)> = wires
            .filter(|(_, wire)| wire.span.end >= seen.start && wire.span.start <= seen.end)
            .map(|(index, wire)| (index, wire, editor.locate(shown, &wire.span)))
            .map(|(index, wire, rect)| (index, wire, rect.expand2(vec2(1.0, -0.5))))
            .collect();

        let response = &shown.response;
        if response.clicked() || response.secondary_clicked() {
            let pointer = response.interact_pointer_pos().unwrap_or_default();
            let clicked = placed.iter().find(|placed| placed.2.contains(pointer));
            self.overlays.selected_wire = clicked.map(|clicked| clicked.0);
            self.panels.wires.sought = self.overlays.selected_wire;
        }
        let selected = self.overlays.selected_wire;
        if let Some((index, wire)) = selected.and_then(|at| Some((at, shader.wires().get(at)?))) {
            self.wire_menu(response, wire, index);
        }
        let scrubs_any = ui.input(|input| input.modifiers.command);
        for (index, wire, rect) in placed {
            self.tint(ui, index, rect);
            let id = Id::unique("scrub").with(index);
            if wire.lifted
                && (scrubs_any || selected == Some(index) || ui.ctx().is_being_dragged(id))
            {
                let handle = ui.interact(rect, id, Sense::click_and_drag());
                self.scrub(ui, &handle, wire, index);
                self.wire_menu(&handle, wire, index);
                // The handle hides the text from clicks, so it offers the number to be typed over.
                if handle.clicked() {
                    let characters = self.panels.editor.draft.characters(&wire.span);
                    select(ui.ctx(), super::area_id(), characters);
                }
            }
        }
    }

    fn tint(&self, ui: &Ui, index: usize, rect: Rect) {
        let (palette, painter) = (Palette::of(ui), ui.painter());
        let tint = match self.previews.free[index] {
            true => palette.accent.gamma_multiply(0.24),
            false => palette.faint.gamma_multiply(0.16),
        };
        painter.rect_filled(rect, 3, tint);
        let is_held = (self.touching.hold.as_ref()).is_some_and(|hold| hold.wires.contains(&index));
        let spot = self.touching.spot.as_ref();
        let spot = spot.filter(|_| self.panels.wires.listing == Listing::Spot);
        let ranked = spot.and_then(|spot| spot.wires.as_ref());
        let rank = ranked.and_then(|wires| wires.iter().position(|&wire| wire == index));
        if is_held || self.overlays.selected_wire == Some(index) {
            painter.rect_stroke(rect, 3, (1.5, palette.accent), StrokeKind::Outside);
        } else if rank.is_some() {
            painter.rect_stroke(rect, 3, (1.0, palette.kind), StrokeKind::Outside);
        }
        if let Some(rank) = rank.filter(|&rank| rank < MOST_RANKED) {
            let (centre, font) = (rect.right_top() + vec2(3.0, 1.0), FontId::monospace(8.5));
            painter.circle_filled(centre, 5.0, palette.kind);
            painter.text(centre, Align2::CENTER_CENTER, rank + 1, font, palette.well);
        }
    }

    fn scrub(&mut self, ui: &Ui, handle: &Response, wire: &Wire, index: usize) {
        let name = || format!("Scrub {}", wire.name);
        handle.widget_info(|| WidgetInfo::labeled(egui::Role::Splitter, true, name()));
        let handle = (handle.clone()).on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        if handle.drag_started() {
            let value = self.live_value(index);
            let speed = self.speed(wire, value);
            self.panels.editor.scrub = Some(Scrub { value, speed });
        }
        let distance = handle.drag_delta().x;
        if let Some(scrub) = (self.panels.editor.scrub.as_mut()).filter(|_| distance != 0.0) {
            let is_fine = ui.input(|input| input.modifiers.shift);
            let speed = scrub.speed * if is_fine { FINE } else { 1.0 };
            let range = self.document.project.range(wire);
            let [low, high] = range.map_or([f32::MIN, f32::MAX], |range| range.into_inner().into());
            scrub.value = (scrub.value + distance * speed).clamp(low, high);
            let tolerance = if wire.role == Role::Count { 0.5 } else { speed };
            let value = rounded(scrub.value, tolerance).clamp(low, high);
            self.set_wires([(index, value)]);
        }
    }

    fn wire_menu(&mut self, clicked: &Response, wire: &Wire, index: usize) {
        let menu = Popup::context_menu(clicked);
        menu.close_behavior(PopupCloseBehavior::CloseOnClickOutside)
            .show(|ui| self.wire_choices(ui, wire, index));
    }

    fn wire_choices(&mut self, ui: &mut Ui, wire: &Wire, index: usize) {
        let Some(mut is_locked) = self.previews.free.get(index).map(|is_free| !is_free) else {
            return;
        };
        ui.set_width(300.0);
        ui.strong(wire.label());
        let switch = ui.add_enabled(wire.lifted, egui::Checkbox::new(&mut is_locked, "Locked"));
        if switch.changed() {
            self.set_free(wire, index, !is_locked);
        }
        self.wire_details(ui, wire, index);
    }
}
