//! Which frame of an animation is shown.

use egui::{Slider, Ui};

use super::widgets::field;
use crate::app::App;

impl App {
    pub(super) fn frame_slider(&mut self, ui: &mut Ui) {
        let picture = self.document.project.picture.as_ref();
        let Some(film) = picture.and_then(|file| file.film()) else {
            return;
        };
        let (frame, count) = (&mut self.previews.frame, film.starts().len());
        field(ui, "Shown", |ui| {
            ui.spacing_mut().slider_width = (ui.available_width() - 70.0).max(40.0);
            let slider = Slider::new(frame, 0..=count - 1)
                .custom_formatter(|index, _| format!("{}/{count}", index + 1.0))
                .custom_parser(|text| {
                    Some(text.split('/').next()?.trim().parse::<f64>().ok()? - 1.0)
                });
            ui.add(slider)
                .accessible_name("Shown frame")
                .on_hover_text("A fit matches all the frames, each at its own time. This chooses the one that you see.")
        });
    }
}
