//! What dragging on a picture does, besides what `touch` has it do.

use egui::{Button, Color32, PointerButton, Pos2, Rect, Response, Ui, emath::RectTransform};

use crate::Size;
use crate::picture::Crop;
use crate::project::{Project, Stroke};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    /// Drags the CPU's render, pans the other views, and asks about a spot.
    Hand,
    Eyedropper,
    /// The brush of a region to fit.
    Region,
    Crop,
    Brush,
    Eraser,
    Mouse,
}

pub struct Tools {
    pub chosen: Tool,
    /// Of the brush, on the screen.
    pub radius: f32,
    /// The centres of the discs that have been brushed for a region, as `fragCoord`.
    pub region: Vec<Pos2>,
    /// Where the present drag began, in pixels.
    origin: Option<Pos2>,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            chosen: Tool::Hand,
            region: vec![],
            radius: 20.0,
            origin: None,
        }
    }
}

impl Tools {
    /// Takes `tool` up, or puts it down.
    pub fn button(&mut self, ui: &mut Ui, tool: Tool, name: &str, help: &str) {
        let is_chosen = self.chosen == tool;
        if ui
            .add(Button::new(name).selected(is_chosen))
            .on_hover_text(help)
            .clicked()
        {
            self.chosen = if is_chosen { Tool::Hand } else { tool };
        }
    }

    /// `to_screen` maps the picture's pixels into the pane that gave `response`.
    pub fn apply(
        &mut self,
        ui: &Ui,
        response: &Response,
        to_screen: RectTransform,
        project: &mut Project,
    ) {
        if let (Tool::Brush | Tool::Eraser | Tool::Region, Some(pointer)) =
            (self.chosen, response.hover_pos())
        {
            let painter = ui.painter_at(response.rect);
            painter.circle_stroke(pointer, self.radius, (1.0, Color32::WHITE));
            painter.circle_stroke(pointer, self.radius + 1.0, (1.0, Color32::BLACK));
        }
        let (is_down, pointer) = ui.input(|input| {
            (
                input.pointer.button_down(PointerButton::Primary),
                input.pointer.latest_pos(),
            )
        });
        self.origin.take_if(|_| !is_down);
        let Some(pointer) = pointer.filter(|_| is_down && response.is_pointer_button_down_on())
        else {
            return;
        };
        let (whole, point) = (*to_screen.from(), to_screen.inverse() * pointer);
        let is_first = self.origin.is_none();
        let origin = *self.origin.get_or_insert(point);
        match self.chosen {
            Tool::Hand | Tool::Eyedropper | Tool::Region => {}
            Tool::Crop => {
                let rect =
                    Rect::from_two_pos(whole.clamp(origin).round(), whole.clamp(point).round());
                if let Ok(size) = Size::new(rect.width() as u32, rect.height() as u32) {
                    let (left, top) = (rect.left() as u32, rect.top() as u32);
                    project.mask.crop = Some(Crop { left, top, size });
                }
            }
            Tool::Brush | Tool::Eraser => {
                let strokes = &mut project.mask.strokes;
                strokes.extend(is_first.then(|| Stroke {
                    counts: self.chosen == Tool::Brush,
                    radius: self.radius / to_screen.scale().x,
                    points: vec![],
                }));
                if let Some(Stroke { points, .. }) = strokes.last_mut() {
                    points.push(point.round().into());
                    points.dedup();
                }
            }
            Tool::Mouse => {
                project.inputs.mouse = [point.x.round(), whole.height() - point.y.round()]
            }
        }
    }
}
