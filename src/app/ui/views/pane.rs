//! One view: its caption, its picture, and what is drawn over that.

use egui::emath::RectTransform;
use egui::{
    Align2, Color32, CursorIcon, FontId, Mesh, Painter, Pos2, Rect, Role, Sense, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};

use super::tools::Tool;
use super::{CAPTION_HEIGHT, GAP, Mode, View};
use crate::app::App;
use crate::app::ui::theme::{FAMILY_COLOURS, Palette};
use crate::app::work::drawing::Shown;
use crate::fit::psnr;

/// How far from the wipe's line it can be grabbed.
const GRIP: f32 = 10.0;

impl App {
    pub(super) fn pane(&mut self, ui: &mut Ui, view: View, cell: Rect, size: Vec2) {
        let palette = Palette::of(ui);
        let (header, rect) = cell.split_top_bottom_at_y(cell.top() + CAPTION_HEIGHT);
        let (name, remark) = self.caption(view);
        let (painter, font) = (ui.painter_at(header), FontId::proportional(13.0));
        painter.text(
            header.left_center(),
            Align2::LEFT_CENTER,
            name,
            font.clone(),
            palette.text,
        );
        painter.text(
            header.right_center(),
            Align2::RIGHT_CENTER,
            &remark,
            font.clone(),
            palette.faint,
        );
        if let (View::Gpu, Some(Ok(gpu))) = (view, &self.previews.gpu) {
            ui.interact(header, ui.scope_id().with("caption"), Sense::hover()).on_hover_text(format!(
                "Drawn by {}, without shaderfit's own engine. The figure says how well the two agree, up to 100 dB.",
                gpu.adapter
            ));
        }

        let mut response = ui.interact(rect, ui.scope_id().with("pane"), Sense::click_and_drag());
        let label = format!("{name} {remark}");
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, label.trim_end()));
        let is_hand = self.panels.views.tools.chosen == Tool::Hand;
        let pans = is_hand && view != View::Cpu;
        if !is_hand {
            response = response.on_hover_cursor(CursorIcon::Crosshair);
        }
        let painter = ui.painter_at(rect);
        let to_screen = self.panels.views.camera.navigate(ui, &response, size, pans);
        let Some(shown) = self.shown(view) else {
            painter.rect_filled(rect, 4, palette.panel);
            let text = painter.layout(
                self.absence(view),
                font,
                palette.faint,
                rect.width() - 4.0 * GAP,
            );
            painter.galley(rect.center() - text.size() / 2.0, text, palette.faint);
            return;
        };
        let on_screen = *to_screen.to();
        let influence = self
            .previews
            .influence
            .as_ref()
            .filter(|_| self.overlays.selected_wire.is_some());
        match (view, influence) {
            (View::Difference, Some(influence)) => {
                paint(&painter, self.shown(View::Cpu).unwrap_or(shown), on_screen);
                paint(&painter, influence, on_screen);
            }
            _ => {
                chequer(&painter, on_screen.intersect(rect), palette);
                paint(&painter, shown, on_screen);
            }
        }
        if view == View::Cpu {
            if self.panels.views.mode == Mode::Wipe {
                self.wipe(ui, &painter, on_screen);
            }
            self.paint_edges(&painter, to_screen);
        }

        let views = &mut self.panels.views;
        let pixel = response
            .hover_pos()
            .map(|pointer| to_screen.inverse() * pointer);
        if let Some(pixel) = pixel.filter(|&pixel| to_screen.from().contains(pixel)) {
            views.hovered = Some([pixel.x as u32, pixel.y as u32]);
        }
        views
            .tools
            .apply(ui, &response, to_screen, &mut self.document.project);
        self.touch_pane(ui, view, &response, to_screen);
    }

    /// Lays the target over the left of a render.
    fn wipe(&mut self, ui: &Ui, painter: &Painter, on_screen: Rect) {
        let (rect, wipe) = (
            painter.clip_rect().intersect(on_screen),
            &mut self.panels.views.wipe,
        );
        let line = |fraction| rect.left() + fraction * rect.width();
        let grip = Rect::from_x_y_ranges(line(*wipe) - GRIP..=line(*wipe) + GRIP, rect.y_range());
        let grip = ui.interact(grip, ui.scope_id().with("wipe"), Sense::drag());
        grip.widget_info(|| WidgetInfo::labeled(Role::Splitter, true, "Wipe line"));
        if let Some(pointer) = grip
            .on_hover_cursor(CursorIcon::ResizeHorizontal)
            .interact_pointer_pos()
        {
            *wipe = ((pointer.x - rect.left()) / rect.width()).clamp(0.0, 1.0);
        }
        let x = line(*wipe);
        if let Some(target) = &self.previews.target {
            paint(
                &painter.with_clip_rect(Rect::everything_left_of(x)),
                target,
                on_screen,
            );
        }
        painter.vline(x, rect.y_range(), (1.5, Color32::WHITE));
        painter.circle(
            pos2(x, rect.center().y),
            7.0,
            Color32::WHITE,
            (1.0, Color32::from_black_alpha(120)),
        );
    }

    fn paint_edges(&self, painter: &Painter, to_screen: RectTransform) {
        let temperatures = self.project().settings.temperatures;
        let mut dots = Mesh::default();
        for edge in self.previews.edges.iter().filter(|_| self.overlays.edges) {
            if temperatures[edge.family] != Some(0.0) {
                let centre =
                    to_screen * pos2(edge.point[0], to_screen.from().height() - edge.point[1]);
                dots.add_colored_rect(
                    Rect::from_center_size(centre, Vec2::splat(2.0)),
                    FAMILY_COLOURS[edge.family],
                );
            }
        }
        painter.add(dots);
    }

    /// A view's name, and a remark on it.
    fn caption(&self, view: View) -> (&'static str, String) {
        let wire = self
            .overlays
            .selected_wire
            .and_then(|wire| self.document.shader.as_ref()?.wires().get(wire));
        match (view, &self.previews.gpu) {
            (View::Target, _) => ("Target picture", String::new()),
            (View::Cpu, _) if self.panels.views.mode == Mode::Wipe => {
                ("Target | CPU render", String::new())
            }
            (View::Cpu, _) => ("CPU render", String::new()),
            (View::Gpu, Some(Ok(gpu))) => (
                "GPU render",
                format!("{:.0} dB from CPU", psnr(gpu.disagreement)),
            ),
            (View::Gpu, _) => ("GPU render", String::new()),
            (View::Difference, _) if let Some(wire) = wire => {
                ("Where it acts", wire.label().into())
            }
            (View::Difference, _) => ("Difference map", "black is equal".into()),
        }
    }

    /// What stands in a view that has no picture.
    fn absence(&self, view: View) -> String {
        let project = self.project();
        match (view, &self.previews.gpu) {
            (View::Target, _) if project.picture.is_none() => "Drop, paste or open a picture",
            (View::Cpu, _) if project.shader.is_blank() && !self.fitting.is_active() => {
                "Open or paste a shader, or press Fit to draw the picture with a starter"
            }
            (View::Cpu, _) if self.document.fault.is_some() => "The shader does not compile",
            (View::Target | View::Cpu, _) if self.previews.cpu_fault.is_none() => "Loading…",
            (View::Gpu, Some(Err(error))) => return error.to_string(),
            (View::Gpu, _) if self.previews.cpu.is_some() => "Compiling for the GPU…",
            _ => "",
        }
        .to_owned()
    }
}

pub(super) fn paint(painter: &Painter, shown: &Shown, rect: Rect) {
    let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
    painter.image(shown.texture.id(), rect, whole, Color32::WHITE);
}

/// Shows through the pixels that are transparent, or do not count.
pub(super) fn chequer(painter: &Painter, rect: Rect, palette: &Palette) {
    const SIDE: f32 = 12.0;
    let mut squares = Mesh::default();
    squares.add_colored_rect(rect, palette.panel);
    for row in 0..=(rect.height() / SIDE) as usize {
        for column in (row % 2..=(rect.width() / SIDE) as usize).step_by(2) {
            let corner = rect.min + SIDE * vec2(column as f32, row as f32);
            squares.add_colored_rect(
                Rect::from_min_size(corner, Vec2::splat(SIDE)).intersect(rect),
                palette.control,
            );
        }
    }
    painter.add(squares);
}
