//! The target, the two renders and their difference, under one zoom.

use egui::emath::RectTransform;
use egui::{
    Align2, Color32, CursorIcon, FontId, Key, Mesh, Painter, PointerButton, Pos2, Rect, Response,
    Role, Sense, Ui, Vec2, WidgetInfo, pos2, vec2,
};

use super::theme::{FAMILY_COLOURS, Palette};
use super::tools::{Tool, Tools};
use super::widgets::at_right;
use crate::app::App;
use crate::app::work::drawing::Shown;
use crate::fit::psnr;

const GAP: f32 = 8.0;
const CAPTION_HEIGHT: f32 = 24.0;
/// How far from the wipe's line it can be grabbed.
const GRIP: f32 = 10.0;
const MOST_POINTS_PER_PIXEL: f32 = 64.0;
pub const FLIP_KEY: Key = Key::T;

#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Target,
    Cpu,
    Gpu,
    Difference,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    All,
    Wipe,
    One(View),
}

const MODES: [(Mode, &str, Key); 6] = [
    (Mode::All, "All", Key::Num1),
    (Mode::Wipe, "Wipe", Key::Num2),
    (Mode::One(View::Target), "Target", Key::Num3),
    (Mode::One(View::Cpu), "CPU", Key::Num4),
    (Mode::One(View::Gpu), "GPU", Key::Num5),
    (Mode::One(View::Difference), "Difference", Key::Num6),
];

pub struct Views {
    pub tools: Tools,
    mode: Mode,
    /// At 1 the whole picture just fits.
    zoom: f32,
    /// From the picture's centre to the pixel in the middle of each pane.
    pan: Vec2,
    /// The share of the pane that shows the target.
    wipe: f32,
    /// In points for each pixel, as last drawn.
    scale: f32,
    /// The column and row under the pointer.
    hovered: Option<[u32; 2]>,
}

impl Default for Views {
    fn default() -> Self {
        Self {
            tools: Tools::default(),
            mode: Mode::All,
            zoom: 1.0,
            pan: Vec2::ZERO,
            wipe: 0.5,
            scale: 1.0,
            hovered: None,
        }
    }
}

impl Views {
    pub fn show_whole(&mut self) {
        (self.zoom, self.pan) = (1.0, Vec2::ZERO);
    }

    fn bar(&mut self, ui: &mut Ui, takes_keys: bool) {
        let pressed = |ui: &Ui, key| {
            takes_keys && ui.input(|input| input.key_pressed(key) && input.modifiers.is_none())
        };
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (mode, name, key) in MODES {
                if ui.selectable_label(self.mode == mode, name).clicked() || pressed(ui, key) {
                    self.mode = mode;
                }
            }
            let percent = format!("{:.0}%", 100.0 * self.scale * ui.pixels_per_point());
            let button = at_right(ui, |ui| {
                ui.add(egui::Button::new(percent).frame_when_inactive(false))
            });
            if button.on_hover_text("Show the whole picture (0)").clicked()
                || pressed(ui, Key::Num0)
            {
                self.show_whole();
            }
        });
        if pressed(ui, Key::Escape) {
            self.tools.chosen = Tool::Pan;
        }
    }

    /// Zooms and pans by what was done to a pane, and maps a picture of `size` into it.
    fn navigate(&mut self, ui: &Ui, pane: &Response, size: Vec2) -> RectTransform {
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
        let pans = self.tools.chosen == Tool::Pan;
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

impl App {
    pub(super) fn views(&mut self, ui: &mut Ui) {
        let takes_keys = !ui.ctx().text_edit_focused() && self.dialog.is_none();
        let is_flipped = takes_keys && ui.input(|input| input.key_down(FLIP_KEY));
        self.panels.views.bar(ui, takes_keys);
        let views = match self.panels.views.mode {
            Mode::All => vec![View::Target, View::Cpu, View::Difference, View::Gpu],
            Mode::Wipe => vec![View::Cpu],
            Mode::One(view) => vec![view],
        };
        let first = self.shown(View::Target).or(self.shown(View::Cpu));
        let size = first.map(|shown| shown.picture.size());
        let size = size.map_or(vec2(3.0, 2.0), |size| {
            vec2(size.width as f32, size.height as f32)
        });
        let cells = grid(
            ui.available_rect_before_wrap(),
            views.len(),
            size,
            self.panels.views.zoom,
        );
        let was_hovered = self.panels.views.hovered.take();
        for (index, (view, cell)) in views.into_iter().zip(cells).enumerate() {
            let view = if is_flipped { View::Target } else { view };
            ui.push_id(index, |ui| self.pane(ui, view, cell, size));
        }
        if was_hovered != self.panels.views.hovered {
            ui.ctx().request_repaint();
        }
    }

    fn shown(&self, view: View) -> Option<&Shown> {
        let previews = &self.previews;
        match view {
            View::Target => previews.target.as_ref(),
            View::Cpu => Some(&previews.cpu.as_ref()?.render),
            View::Gpu => Some(&previews.gpu.as_ref()?.as_ref().ok()?.render),
            View::Difference => Some(&previews.cpu.as_ref()?.difference.as_ref()?.0),
        }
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
            (View::Difference, _) if let Some(wire) = wire => ("Where it acts", wire.name.clone()),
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

    fn pane(&mut self, ui: &mut Ui, view: View, cell: Rect, size: Vec2) {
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
        if self.panels.views.tools.chosen != Tool::Pan {
            response = response.on_hover_cursor(CursorIcon::Crosshair);
        }
        let painter = ui.painter_at(rect);
        let to_screen = self.panels.views.navigate(ui, &response, size);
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
            (View::Target | View::Difference, _) => {
                chequer(&painter, on_screen.intersect(rect), palette);
                paint(&painter, shown, on_screen);
            }
            (View::Cpu | View::Gpu, _) => paint(&painter, shown, on_screen),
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
    }

    /// Lays the target over the left of a render.
    fn wipe(&mut self, ui: &Ui, painter: &Painter, on_screen: Rect) {
        let (rect, wipe) = (
            painter.clip_rect().intersect(on_screen),
            &mut self.panels.views.wipe,
        );
        let line = |share| rect.left() + share * rect.width();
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

    /// The place under the pointer as `fragCoord` counts it, and its colour in each picture.
    pub(super) fn pixel_readout(&self) -> String {
        let Some([x, y]) = self.panels.views.hovered else {
            return String::new();
        };
        let (mut place, mut colours) = (String::new(), String::new());
        for (view, name) in [
            (View::Target, "target"),
            (View::Cpu, "CPU"),
            (View::Gpu, "GPU"),
        ] {
            if let Some(Shown { picture, .. }) = self.shown(view)
                && x < picture.size().width
                && y < picture.size().height
            {
                let [red, green, blue, _] = picture.pixel(x, y);
                place = format!("{x}, {}", picture.size().height - 1 - y);
                colours += &format!("   {name} {red:.3} {green:.3} {blue:.3}");
            }
        }
        place + &colours
    }
}

/// Cells for `count` pictures of `size`, in whichever number of columns shows them largest.
/// They hug the pictures, and grow with the zoom until they fill `area`.
fn grid(area: Rect, count: usize, size: Vec2, zoom: f32) -> Vec<Rect> {
    let trim = vec2(GAP, GAP + CAPTION_HEIGHT);
    let shape = |columns: usize| vec2(columns as f32, (count / columns) as f32);
    let room =
        |columns| ((area.size() + Vec2::splat(GAP)) / shape(columns) - trim).max(Vec2::splat(1.0));
    let scale = |columns| (room(columns) / size).min_elem();
    let choices = (1..=count).filter(|&columns| count.is_multiple_of(columns));
    let columns = choices
        .max_by(|&one, &other| scale(one).total_cmp(&scale(other)))
        .unwrap_or(1);
    let step = (size * scale(columns) * zoom).min(room(columns)).floor() + trim;
    let corner = (area.center() - (step * shape(columns) - Vec2::splat(GAP)) / 2.0).round();
    let cell = |index: usize| {
        let place = vec2((index % columns) as f32, (index / columns) as f32);
        Rect::from_min_size(corner + step * place, step - Vec2::splat(GAP))
    };
    (0..count).map(cell).collect()
}

fn paint(painter: &Painter, shown: &Shown, rect: Rect) {
    let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
    painter.image(shown.texture.id(), rect, whole, Color32::WHITE);
}

/// Shows through the pixels that do not count.
fn chequer(painter: &Painter, rect: Rect, palette: &Palette) {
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
