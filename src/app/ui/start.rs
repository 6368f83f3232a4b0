//! The start screen: a path, recent files, and the gallery.

use egui::{
    Align2, Button, Context, FontId, Image, Rect, Response, Role, Sense, StrokeKind, Ui, Vec2,
    WidgetInfo, vec2,
};

use super::dialogs::{Access, PathField};
use super::theme::Palette;
use super::widgets::title;
use crate::Picture;
use crate::app::App;
use crate::app::work::drawing::Shown;
use crate::app::work::tasks::Item;
use crate::app::work::worker::Worker;
use crate::gallery::{EXAMPLES, PHOTOS};
use crate::project::PictureFile;

const THUMBNAIL: Vec2 = vec2(156.0, 104.0);
const NAME_HEIGHT: f32 = 22.0;

pub struct StartScreen {
    /// Of the examples, and then of the photos.
    thumbnails: Vec<Shown>,
    decoder: Worker<(), Vec<Shown>>,
}

impl StartScreen {
    pub fn new(ctx: &Context) -> Self {
        let loader = ctx.clone();
        let decode = move |()| {
            let files = EXAMPLES.iter().map(|example| example.target);
            let files = files.chain(PHOTOS.iter().map(|photo| photo.picture));
            let pictures =
                files.map(|file| Picture::decode(file).expect("built-in pictures are sound"));
            pictures
                .map(|picture| Shown::new(&loader, picture))
                .collect()
        };
        Self {
            thumbnails: vec![],
            decoder: Worker::new(ctx, decode),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.decoder.is_busy()
    }

    fn card(&self, ui: &mut Ui, index: usize, name: &str) -> Response {
        let (palette, name) = (Palette::of(ui), name.replace('_', " "));
        let (rect, response) =
            ui.allocate_exact_size(THUMBNAIL + vec2(0.0, NAME_HEIGHT), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &name));
        let (frame, below) = rect.split_top_bottom_at_y(rect.top() + THUMBNAIL.y);
        ui.painter().rect_filled(frame, 6, palette.control);
        if let Some(Shown { texture, .. }) = self.thumbnails.get(index) {
            let fraction = THUMBNAIL / texture.resolution_vec2();
            let middle = Rect::from_center_size([0.5, 0.5].into(), fraction / fraction.max_elem());
            Image::new(texture)
                .uv(middle)
                .corner_radius(6)
                .paint_at(ui, frame);
        }
        if response.hovered() || response.has_focus() {
            ui.painter()
                .rect_stroke(frame, 6, (2.0, palette.accent), StrokeKind::Inside);
        }
        ui.painter().text(
            below.left_center(),
            Align2::LEFT_CENTER,
            name,
            FontId::proportional(13.0),
            palette.text,
        );
        response.on_hover_cursor(egui::CursorIcon::PointingHand)
    }
}

impl App {
    pub(super) fn start_screen(&mut self, ui: &mut Ui, field: &mut PathField) {
        let start = &mut self.panels.start;
        start.decoder.ask(());
        start
            .thumbnails
            .extend(start.decoder.answer().unwrap_or_default());

        ui.weak("A picture, a shader or a project. You can also drop or paste one on the window.");
        let mut path = self.path_row(ui, field, Access::Read, "Open file");
        let room = ui.ctx().content_rect().height() - 220.0;
        egui::ScrollArea::vertical()
            .max_height(room)
            .min_scrolled_height(room)
            .show(ui, |ui| {
                if !self.recent.is_empty() {
                    title(ui, "Recent");
                    ui.horizontal_wrapped(|ui| {
                        for file in &self.recent {
                            let button =
                                Button::new(file.file_name().unwrap_or_default().to_string_lossy());
                            if ui
                                .add(button)
                                .on_hover_text(file.display().to_string())
                                .clicked()
                            {
                                path = Some(file.clone());
                            }
                        }
                    });
                }
                title(ui, "Examples, ready to fit");
                ui.horizontal_wrapped(|ui| {
                    for (index, example) in EXAMPLES.iter().enumerate() {
                        if self
                            .panels
                            .start
                            .card(ui, index, example.name)
                            .on_hover_text(example.summary)
                            .clicked()
                        {
                            self.open_example(example, Item::Project);
                        }
                    }
                });
                title(ui, "Photos");
                ui.horizontal_wrapped(|ui| {
                    for (index, photo) in (EXAMPLES.len()..).zip(PHOTOS) {
                        if self.panels.start.card(ui, index, photo.name).clicked() {
                            let name = format!("{}.png", photo.name);
                            self.tasks.open(move || {
                                Ok(Item::Picture(PictureFile::new(&name, photo.picture)?))
                            });
                        }
                    }
                });
            });
        if let Some(path) = path {
            self.tasks.open_files(vec![path]);
        }
    }
}
