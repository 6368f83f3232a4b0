//! Clicking and dragging the picture itself.

use egui::emath::RectTransform;
use egui::{Color32, CursorIcon, Event, Label, PointerButton, Pos2, Response, RichText, Ui, Vec2};

use super::View;
use super::tools::Tool;
use crate::app::App;
use crate::app::actions::Action;
use crate::app::ui::theme::Palette;
use crate::app::ui::widgets::at_right;
use crate::app::work::touches::Ask;

/// How far from an edge, in points, a press takes hold of it rather than of the shape.
const RIM: f32 = 5.0;

/// Maps between `fragCoord` and the screen.
#[derive(Clone, Copy)]
struct Place(RectTransform);

impl Place {
    fn of(self, pointer: Pos2) -> [f32; 2] {
        let pixel = self.0.inverse() * pointer;
        [pixel.x, self.0.from().height() - pixel.y]
    }

    fn on_screen(self, [x, y]: [f32; 2]) -> Pos2 {
        self.0 * Pos2::new(x, self.0.from().height() - y)
    }
}

impl App {
    /// The line under the views, which says what the pointer does and offers the other things that it can.
    pub(super) fn touch_bar(&mut self, ui: &mut Ui) {
        let can_fit = self.obstacle(Action::FitOrStop).is_none() && self.previews.cpu.is_some();
        let hold = self.touching.hold.as_ref();
        let is_seeking = hold.is_some_and(|hold| hold.wires.is_empty()) && self.touching.is_busy();
        let tools = &mut self.panels.views.tools;
        let hint = match tools.chosen {
            _ if self.previews.cpu.is_none() => "",
            Tool::Hand if is_seeking => "Looking for the numbers that move this…",
            Tool::Hand => "Drag the CPU render to move a shape, or click to see its numbers",
            Tool::Eyedropper if self.touching.spot.is_some() => {
                "Click the colour that the spot is to take"
            }
            Tool::Eyedropper => "Click the target, and the render takes its colour there",
            Tool::Region => "Brush over what is to be fitted, edges and all",
            _ => "Escape puts the tool down",
        };
        ui.horizontal(|ui| {
            at_right(ui, |ui| {
                ui.add_enabled_ui(can_fit, |ui| {
                    let help = "Brush a region, and fit only the numbers that draw it";
                    tools.button(ui, Tool::Region, "Fit here", help);
                    let help = "Take a colour from the target";
                    tools.button(ui, Tool::Eyedropper, "Eyedropper", help);
                });
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(Label::new(RichText::new(hint).weak()).truncate());
                });
            });
        });
    }

    pub(super) fn touch_pane(&mut self, ui: &Ui, view: View, pane: &Response, map: RectTransform) {
        let (place, tool) = (Place(map), self.panels.views.tools.chosen);
        if pane.hovered() && !self.fitting.is_active() {
            self.touching.get_ready(&self.previews, &self.document);
        }
        let click = pane.interact_pointer_pos().filter(|_| pane.clicked());
        let click = click.filter(|&pointer| map.to().contains(pointer));
        match (tool, click.map(|pointer| place.of(pointer))) {
            (Tool::Hand, Some(point)) => self.touch(Ask::Spot(point)),
            (Tool::Eyedropper, Some(point)) => self.pick_colour(point),
            (Tool::Hand, None) if view == View::Cpu => self.drag(ui, pane, place),
            (Tool::Region, _) => self.brush_region(ui, pane, place),
            _ => {}
        }
        self.paint_touches(ui, view, pane, place);
    }

    fn drag(&mut self, ui: &Ui, pane: &Response, place: Place) {
        // The pointer may have gone on since it was released within this frame.
        let release = |event: &Event| match *event {
            Event::PointerButton {
                pos,
                pressed: false,
                ..
            } => Some(pos),
            _ => None,
        };
        let (origin, pointer) = ui.input(|input| {
            let released = input.events.iter().find_map(release);
            (
                input.pointer.press_origin(),
                released.or(input.pointer.latest_pos()),
            )
        });
        if let Some(origin) = origin.filter(|_| pane.drag_started_by(PointerButton::Primary)) {
            let (point, reach) = (place.of(origin), RIM / place.0.scale().x);
            self.touch(Ask::Grab { point, reach });
        }
        let is_dragged = pane.dragged_by(PointerButton::Primary);
        if let Some(pointer) =
            pointer.filter(|_| is_dragged || pane.drag_stopped_by(PointerButton::Primary))
        {
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
            self.touching.pull_to(place.of(pointer));
        } else if pane.hovered() {
            ui.ctx().set_cursor_icon(CursorIcon::Grab);
        }
    }

    fn pick_colour(&mut self, from: [f32; 2]) {
        if let Some(target) = &self.previews.target {
            let colour = target.colour_at(from, target.picture.size());
            let point = self.touching.spot.as_ref().map_or(from, |spot| spot.point);
            self.touch(Ask::Recolour { point, colour });
            self.panels.views.tools.chosen = Tool::Hand;
        }
    }

    fn brush_region(&mut self, ui: &Ui, pane: &Response, place: Place) {
        let tools = &mut self.panels.views.tools;
        let radius = tools.radius / place.0.scale().x;
        let is_down = ui.input(|input| input.pointer.primary_down());
        let pointer = pane.interact_pointer_pos();
        if let Some(pointer) = pointer.filter(|_| is_down || pane.clicked()) {
            let to = Pos2::from(place.of(pointer));
            // The stroke is a row of discs, so the gaps of a quick one are filled.
            let from = tools.region.last().copied();
            let count = from.map_or(1.0, |from| (3.0 * from.distance(to) / radius).floor());
            let disc = |index: u32| from.unwrap_or(to).lerp(to, index as f32 / count);
            tools.region.extend((1..=count as u32).map(disc));
        }
        if !is_down && !tools.region.is_empty() {
            let discs = std::mem::take(&mut tools.region);
            tools.chosen = Tool::Hand;
            let holds = move |point: [f32; 2]| {
                (discs.iter()).any(|disc| disc.distance_sq(point.into()) < radius * radius)
            };
            self.touch(Ask::Region(Box::new(holds)));
        }
    }

    fn paint_touches(&self, ui: &Ui, view: View, pane: &Response, place: Place) {
        let (painter, accent) = (ui.painter_at(pane.rect), Palette::of(ui).accent);
        let (tools, shade) = (&self.panels.views.tools, Color32::from_black_alpha(200));
        for &disc in &tools.region {
            let centre = place.on_screen(disc.into());
            painter.circle_filled(centre, tools.radius, accent.gamma_multiply(0.16));
        }
        // On the target too, which is where the shape is to go.
        let hold = self.touching.hold.as_ref().filter(|_| view != View::Gpu);
        for &handle in hold.iter().flat_map(|hold| &hold.handles) {
            painter.circle(place.on_screen(handle), 2.5, Color32::WHITE, (1.0, shade));
        }
        if let Some(spot) = &self.touching.spot {
            let centre = place.on_screen(spot.point);
            for (width, colour) in [(3.5, shade), (1.5, Color32::WHITE)] {
                for towards in [Vec2::UP, Vec2::DOWN, Vec2::LEFT, Vec2::RIGHT] {
                    let ends = [4.0, 10.0].map(|distance| centre + distance * towards);
                    painter.line_segment(ends, (width, colour));
                }
            }
        }
        if let Some(region) = self.fitting.worst().filter(|_| view == View::Difference) {
            let rect = crate::app::ui::advice::ninth(region, *place.0.to());
            painter.rect_stroke(rect, 2, (1.5, accent), egui::StrokeKind::Inside);
        }
    }
}
