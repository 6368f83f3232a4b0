//! The shader as it will be used: in motion, at another size, and over a chequer.

use egui::{Button, ComboBox, DragValue, Rect, Role, Sense, Ui, Vec2, WidgetInfo, vec2};

use super::pane::{chequer, paint};
use crate::Size;
use crate::app::App;
use crate::app::ui::theme::Palette;
use crate::app::work::drawing::Staging;

const LONGEST_SIDE: u32 = 4096;
const SIZES: [(&str, [u32; 2]); 6] = [
    ("Icon", [64, 64]),
    ("Square", [1024, 1024]),
    ("HD", [1280, 720]),
    ("Full HD", [1920, 1080]),
    ("Ultrawide", [2560, 1080]),
    ("Phone", [1080, 1920]),
];

/// None of this is kept in the project, so playing is no edit and leaves a fit running.
#[derive(Default)]
pub struct Preview {
    pub is_playing: bool,
    /// Seconds past the project's own time.
    played: f32,
    /// Left out, it is the picture's.
    size: Option<Size>,
    /// Left out, the shader decides.
    is_transparent: Option<bool>,
}

impl App {
    pub(super) fn preview(&mut self, ui: &mut Ui) {
        let Some(shot) = &self.previews.shot else {
            ui.weak("There is no shader to show");
            return;
        };
        let preview = &mut self.panels.views.preview;
        if preview.is_playing {
            preview.played += ui.input(|input| input.stable_dt);
            ui.ctx().request_repaint();
        }
        let mut staging = Staging {
            size: preview.size.unwrap_or(shot.size()),
            time: shot.inputs.time + preview.played,
            is_transparent: preview.is_transparent.unwrap_or(shot.has_alpha()),
            is_playing: preview.is_playing,
        };
        ui.horizontal_wrapped(|ui| preview.bar(ui, &mut staging, shot.inputs.time));
        self.overlays.staging = Some(staging);

        let (area, Size { width, height }) = (ui.available_rect_before_wrap(), staging.size);
        let size = vec2(width as f32, height as f32) / ui.pixels_per_point();
        let size: Vec2 = size * (area.size() / size).min_elem().clamp(0.0, 1.0);
        let rect = Rect::from_min_size((area.center() - size / 2.0).round(), size);
        let pane = ui.interact(rect, ui.scope_id().with("preview"), Sense::hover());
        pane.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Previewed render"));
        if let Some(shown) = &self.previews.staged {
            chequer(ui.painter(), rect, Palette::of(ui));
            paint(ui.painter(), shown, rect);
        }
    }
}

impl Preview {
    fn bar(&mut self, ui: &mut Ui, staging: &mut Staging, own_time: f32) {
        let play = Button::new(if self.is_playing { "Hold" } else { "Play" });
        let play = ui.add(play.min_size(vec2(48.0, 0.0)));
        self.is_playing ^= play.on_hover_text("Let the time run (Space)").clicked();
        let time = DragValue::new(&mut staging.time).range(-1e6..=1e6);
        let time = time.speed(0.02).fixed_decimals(2).suffix(" s");
        let time = ui.add_sized([62.0, 22.0], time);
        if time.accessible_name("Previewed time").changed() {
            self.played = staging.time - own_time;
        }
        let back = ui.add_enabled(self.played != 0.0, Button::new("↺"));
        let help = "Back to the time that is fitted";
        if back.accessible_name(help).on_hover_text(help).clicked() {
            self.played = 0.0;
        }

        let sizes = SIZES.map(|(name, [width, height])| (name, Some(Size { width, height })));
        let sizes = [("As fitted", None)].into_iter().chain(sizes);
        let named = sizes.clone().find(|(_, size)| *size == self.size);
        let list = ComboBox::from_id_salt("size").width(86.0);
        let list = list.selected_text(named.map_or("Custom", |named| named.0));
        let list = list.show_ui(ui, |ui| {
            for (name, size) in sizes {
                ui.selectable_value(&mut self.size, size, name);
            }
        });
        list.response.accessible_name("Previewed size");
        let mut size = staging.size;
        for (side, name) in [(&mut size.width, "Width"), (&mut size.height, "Height")] {
            let side = DragValue::new(side).range(1..=LONGEST_SIDE);
            let side = side
                .clamp_existing_to_range(false)
                .update_while_editing(false);
            ui.add(side).accessible_name(name);
        }
        if size != staging.size {
            self.size = Some(size);
        }
        let switch = ui.checkbox(&mut staging.is_transparent, "Alpha");
        if switch
            .on_hover_text("Show transparency over a chequer")
            .changed()
        {
            self.is_transparent = Some(staging.is_transparent);
        }
    }
}
