//! The target, the two renders and their difference, under one zoom.

mod camera;
mod pane;
mod preview;
pub mod tools;
mod touch;

use egui::{Key, Rect, Ui, Vec2, vec2};

use self::camera::Camera;
use self::preview::Preview;
use self::tools::{Tool, Tools};
use super::widgets::at_right;
use crate::app::App;
use crate::app::work::drawing::Shown;

const GAP: f32 = 8.0;
const CAPTION_HEIGHT: f32 = 24.0;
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
    Preview,
}

const MODES: [(Mode, &str, Key); 7] = [
    (Mode::All, "All", Key::Num1),
    (Mode::Wipe, "Wipe", Key::Num2),
    (Mode::One(View::Target), "Target", Key::Num3),
    (Mode::One(View::Cpu), "CPU", Key::Num4),
    (Mode::One(View::Gpu), "GPU", Key::Num5),
    (Mode::One(View::Difference), "Difference", Key::Num6),
    (Mode::Preview, "Preview", Key::Num7),
];

pub struct Views {
    pub tools: Tools,
    mode: Mode,
    preview: Preview,
    pub camera: Camera,
    /// The fraction of the pane that shows the target.
    wipe: f32,
    /// The column and row under the pointer.
    hovered: Option<[u32; 2]>,
    was_typing: bool,
}

impl Default for Views {
    fn default() -> Self {
        Self {
            tools: Tools::default(),
            mode: Mode::All,
            preview: Preview::default(),
            camera: Camera::default(),
            wipe: 0.5,
            hovered: None,
            was_typing: false,
        }
    }
}

impl Views {
    fn bar(&mut self, ui: &mut Ui, takes_keys: bool, has_picture: bool) {
        let pressed = |ui: &Ui, key| {
            takes_keys && ui.input(|input| input.key_pressed(key) && input.modifiers.is_none())
        };
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.spacing_mut().button_padding.x = 6.0;
            for (mode, name, key) in MODES {
                if ui.selectable_label(self.mode == mode, name).clicked() || pressed(ui, key) {
                    self.mode = mode;
                }
            }
            if !has_picture || self.mode == Mode::Preview {
                return;
            }
            let percent = format!("{:.0}%", 100.0 * self.camera.scale * ui.pixels_per_point());
            let button = at_right(ui, |ui| {
                ui.add(egui::Button::new(percent).frame_when_inactive(false))
            });
            if button.on_hover_text("Show the whole picture (0)").clicked()
                || pressed(ui, Key::Num0)
            {
                self.camera.show_whole();
            }
        });
        if pressed(ui, Key::Escape) {
            self.tools.chosen = Tool::Hand;
            self.tools.region.clear();
        }
        // Space also presses a button that has the focus.
        if pressed(ui, Key::Space) && ui.memory(|memory| memory.focused().is_none()) {
            self.mode = Mode::Preview;
            self.preview.is_playing ^= true;
        }
        self.preview.is_playing &= self.mode == Mode::Preview;
    }
}

impl App {
    pub(super) fn views(&mut self, ui: &mut Ui) {
        // A field that lost the focus in this frame was still typed into.
        let is_typing = ui.ctx().text_edit_focused();
        let was_typing = std::mem::replace(&mut self.panels.views.was_typing, is_typing);
        let takes_keys = !is_typing && !was_typing && self.dialog.is_none();
        let is_flipped = takes_keys && ui.input(|input| input.key_down(FLIP_KEY));
        if takes_keys
            && ui.input(|input| input.key_pressed(Key::Escape))
            && self.panels.views.tools.chosen == Tool::Hand
        {
            self.touching.spot = None;
        }
        let size = self.picture_size();
        self.panels.views.bar(ui, takes_keys, size.is_some());
        let size = size.map_or(vec2(3.0, 2.0), |size| {
            vec2(size.width as f32, size.height as f32)
        });
        let was_hovered = self.panels.views.hovered.take();
        let was_staged = self.overlays.staging.take();
        let views = match self.panels.views.mode {
            Mode::Preview => {
                self.preview(ui);
                if was_staged != self.overlays.staging {
                    ui.ctx().request_repaint();
                }
                return;
            }
            Mode::All => vec![View::Target, View::Cpu, View::Difference, View::Gpu],
            Mode::Wipe => vec![View::Cpu],
            Mode::One(view) => vec![view],
        };
        let foot =
            egui::Panel::bottom("touch").frame(egui::Frame::new().inner_margin(egui::Margin {
                top: 6,
                ..egui::Margin::ZERO
            }));
        foot.resizable(false)
            .show_separator_line(false)
            .show(ui, |ui| self.touch_bar(ui));
        let cells = grid(
            ui.available_rect_before_wrap(),
            views.len(),
            size,
            self.panels.views.camera.zoom,
        );
        for (index, (view, cell)) in views.into_iter().zip(cells).enumerate() {
            let view = if is_flipped { View::Target } else { view };
            ui.push_id(index, |ui| self.pane(ui, view, cell, size));
        }
        if was_hovered != self.panels.views.hovered {
            ui.ctx().request_repaint();
        }
    }

    fn picture_size(&self) -> Option<crate::Size> {
        let drawn = || Some(self.previews.cpu.as_ref()?.shot.size());
        let target = self.previews.target.as_ref();
        target.map(|target| target.picture.size()).or_else(drawn)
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
                && Some(picture.size()) == self.picture_size()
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
