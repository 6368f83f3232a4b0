//! The zoom and the pan that all views share.

use egui::emath::RectTransform;
use egui::{PointerButton, Pos2, Rect, Response, Ui, Vec2};

const MOST_POINTS_PER_PIXEL: f32 = 64.0;

pub struct Camera {
    /// At 1 the whole picture just fits.
    pub zoom: f32,
    /// In points for each pixel, as last drawn.
    pub scale: f32,
    /// From the picture's centre to the pixel in the middle of each pane.
    pan: Vec2,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            zoom: 1.0,
            scale: 1.0,
            pan: Vec2::ZERO,
        }
    }
}

impl Camera {
    pub fn show_whole(&mut self) {
        (self.zoom, self.pan) = (1.0, Vec2::ZERO);
    }

    /// Zooms and pans by what was done to a pane, and maps a picture of `size` into it.
    /// If it `pans`, the primary button does so too.
    pub fn navigate(&mut self, ui: &Ui, pane: &Response, size: Vec2, pans: bool) -> RectTransform {
        let fitting = (pane.rect.size() / size).min_elem().max(f32::EPSILON);
        if let Some(pointer) = pane.hover_pos() {
            let factor = ui
                .input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / 200.0).exp());
            let zoom = (self.zoom * factor)
                .min(MOST_POINTS_PER_PIXEL / fitting)
                .max(1.0);
            // The pixel under the pointer stays there.
            self.pan += (pointer - pane.rect.center()) / fitting * (1.0 / self.zoom - 1.0 / zoom);
            self.zoom = zoom;
        }
        if pane.dragged() && (pans || !pane.dragged_by(PointerButton::Primary)) {
            self.pan -= pane.drag_delta() / (fitting * self.zoom);
        }
        if pans && pane.double_clicked() {
            self.show_whole();
        }
        let scale = fitting * self.zoom;
        if scale != std::mem::replace(&mut self.scale, scale) {
            ui.ctx().request_repaint();
        }
        let slack = (size - pane.rect.size() / scale).max(Vec2::ZERO) / 2.0;
        self.pan = self.pan.clamp(-slack, slack);
        let on_screen = Rect::from_center_size(pane.rect.center() - self.pan * scale, size * scale);
        RectTransform::from_to(Rect::from_min_size(Pos2::ZERO, size), on_screen)
    }
}
