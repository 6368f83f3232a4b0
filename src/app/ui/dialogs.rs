//! The modal dialogs, and the path field that most of them share.

use std::path::{Path, PathBuf};

use anyhow::bail;
use egui::{Frame, Id, Key, Modal, TextEdit, Ui, vec2};

use super::export::ExportForm;
use super::theme::Palette;
use super::widgets::{at_right, banner, primary};
use crate::app::App;
use crate::app::actions::Action;
use crate::app::work::tasks::{self, Event, Item, Part};
use crate::project::{EXTENSION, Project};

pub struct Dialog {
    kind: Kind,
    path: PathField,
}

enum Kind {
    Open,
    Channel(usize),
    Media,
    Part(Part),
    Save,
    Export(ExportForm),
    Unsaved,
    Help,
}

/// A path can always be typed, since not every desktop has a file dialog to offer.
#[derive(Default)]
pub struct PathField {
    pub text: String,
    /// Whether the desktop's dialog has just given the text, or has given nothing.
    browsed: Option<bool>,
    is_shown: bool,
}

impl Dialog {
    fn new(kind: Kind, path: &Path) -> Self {
        let path = PathField {
            text: path.display().to_string(),
            ..PathField::default()
        };
        Self { kind, path }
    }

    pub fn open() -> Self {
        Self::new(Kind::Open, Path::new(""))
    }

    pub fn channel(index: usize) -> Self {
        Self::new(Kind::Channel(index), Path::new(""))
    }

    pub fn part(part: Part) -> Self {
        Self::new(Kind::Part(part), Path::new(""))
    }

    pub fn media() -> Self {
        Self::new(Kind::Media, Path::new(""))
    }

    pub fn save(path: PathBuf) -> Self {
        Self::new(Kind::Save, &path)
    }

    pub fn export(path: PathBuf) -> Self {
        Self::new(Kind::Export(ExportForm::default()), &path)
    }

    pub fn unsaved() -> Self {
        Self::new(Kind::Unsaved, Path::new(""))
    }

    pub fn help() -> Self {
        Self::new(Kind::Help, Path::new(""))
    }

    /// Takes what the desktop's file dialog gave.
    pub fn take_path(&mut self, path: Option<&Path>) {
        self.path.browsed = Some(path.is_some());
        if let Some(path) = path {
            self.path.text = path.display().to_string();
        }
    }
}

impl PathField {
    /// As typed, with `~` for the home folder, and without the quotes of a copied path.
    pub fn path(&self) -> PathBuf {
        let typed = Path::new(self.text.trim().trim_matches('"'));
        let at_home = typed.strip_prefix("~").ok().zip(std::env::home_dir());
        at_home.map_or(typed.to_owned(), |(rest, home)| home.join(rest))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl App {
    pub(super) fn show_dialog(&mut self) {
        let Some(mut dialog) = self.dialog.take() else {
            return;
        };
        let (heading, width) = match dialog.kind {
            Kind::Open => ("Open".into(), 820.0),
            Kind::Channel(index) => (format!("A picture for {}", self.channel_name(index)), 560.0),
            Kind::Media => ("The shader's media".into(), 640.0),
            Kind::Part(part) => (part.to_string(), 560.0),
            Kind::Save => ("Save the project".into(), 560.0),
            Kind::Export(_) => ("Export".into(), 600.0),
            Kind::Unsaved => ("Save your work first?".into(), 420.0),
            Kind::Help => ("Keys and gestures".into(), 620.0),
        };
        let ctx = self.ctx.clone();
        let frame = Frame::popup(&ctx.global_style())
            .inner_margin(20)
            .corner_radius(10);
        let modal = Modal::new(Id::unique(&heading))
            .frame(frame)
            .backdrop_color(egui::Color32::from_black_alpha(150));
        let mut is_answered = false;
        let shown = modal.show(&ctx, |ui| {
            ui.set_width(width);
            ui.spacing_mut().item_spacing = vec2(8.0, 8.0);
            ui.spacing_mut().interact_size.y = 26.0;
            ui.horizontal(|ui| {
                ui.heading(&heading);
                if at_right(ui, |ui| {
                    ui.add(egui::Button::new("Close").frame_when_inactive(false))
                })
                .clicked()
                {
                    ui.close();
                }
            });
            if let Some(error) = &self.error {
                banner(ui, Palette::of(ui).error, error, |_| {});
            }
            match &mut dialog.kind {
                Kind::Open => self.start_screen(ui, &mut dialog.path),
                Kind::Channel(index) => self.channel_form(ui, *index, &mut dialog.path),
                Kind::Media => self.media_form(ui, &mut dialog.path),
                Kind::Part(part) => self.part_form(ui, *part, &mut dialog.path),
                Kind::Save => self.save_form(ui, &mut dialog.path),
                Kind::Export(form) => self.export_form(ui, form, &mut dialog.path),
                Kind::Unsaved => is_answered = self.unsaved_form(ui),
                Kind::Help => super::help::show(ui),
            }
        });
        if shown.should_close() {
            (self.leaving, self.error) = (None, None);
        } else if !is_answered {
            self.dialog = Some(dialog);
        }
    }

    /// The field with its buttons. Gives the path once it is confirmed.
    pub(super) fn path_row(
        &mut self,
        ui: &mut Ui,
        field: &mut PathField,
        access: Access,
        verb: &str,
    ) -> Option<PathBuf> {
        let replaces = access == Access::Write && field.path().is_file();
        let mut is_confirmed = field.browsed.take_if(|chosen| *chosen).is_some();
        ui.horizontal(|ui| {
            at_right(ui, |ui| {
                let button = primary(ui, if replaces { "Replace" } else { verb });
                is_confirmed |= ui
                    .add_enabled(!field.text.trim().is_empty(), button)
                    .clicked();
                if ui.button("Browse…").clicked() {
                    self.browse(access, field.path());
                }
                let text = TextEdit::singleline(&mut field.text)
                    .hint_text("Type a path")
                    .margin(vec2(8.0, 5.0));
                let text = ui
                    .add(text.desired_width(ui.available_width()))
                    .accessible_name("Path");
                is_confirmed |=
                    text.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                if !ui.is_sizing_pass() && !std::mem::replace(&mut field.is_shown, true)
                    || is_confirmed
                {
                    text.request_focus();
                }
            });
        });
        if replaces {
            ui.weak("A file of this name is already there.");
        }
        if field.browsed == Some(false) {
            ui.weak(
                "No file was chosen. If no dialog appeared, this desktop has none: type the path.",
            );
        }
        std::path::absolute(field.path())
            .ok()
            .filter(|_| is_confirmed)
    }

    fn browse(&mut self, access: Access, near: PathBuf) {
        let mut dialog = rfd::AsyncFileDialog::new();
        if let Ok(near) = std::path::absolute(near)
            && let Some((folder, name)) = near.parent().zip(near.file_name())
        {
            dialog = dialog
                .set_directory(folder)
                .set_file_name(name.to_string_lossy());
        }
        // macOS wants a dialog opened from this thread, so only the waiting is done on another.
        let chosen: std::pin::Pin<Box<dyn Future<Output = _> + Send>> = match access {
            Access::Read => Box::pin(dialog.pick_file()),
            Access::Write => Box::pin(dialog.save_file()),
        };
        self.tasks.start(|| {
            Ok(Event::Browsed(
                pollster::block_on(chosen).map(PathBuf::from),
            ))
        });
    }

    fn channel_form(&mut self, ui: &mut Ui, index: usize, field: &mut PathField) {
        if let Some(path) = self.path_row(ui, field, Access::Read, "Use") {
            self.tasks.start(move || match tasks::read(&path)? {
                Item::Picture(picture) => Ok(Event::Channel(index, picture)),
                _ => bail!("{} is not a picture", path.display()),
            });
        }
    }

    fn save_form(&mut self, ui: &mut Ui, field: &mut PathField) {
        ui.weak("One file holds the shader, the pictures, the mask, the locks and the settings.");
        match self.path_row(ui, field, Access::Write, "Save project") {
            Some(path) if Project::is_named_by(&path) => self.save_project(path),
            // The ending is shown before it is used, in case that name is taken.
            Some(path) => {
                field.text = path.with_extension(EXTENSION).display().to_string();
                self.error = Some(format!(
                    "A project's name ends in .{EXTENSION}. Save it under this one?"
                ));
            }
            None => {}
        }
    }

    /// True once it is answered.
    fn unsaved_form(&mut self, ui: &mut Ui) -> bool {
        ui.label("This project has changes that are not saved.");
        let buttons = |ui: &mut Ui| {
            let (save, discard) = (
                ui.add(primary(ui, "Save it")).clicked(),
                ui.button("Don't save").clicked(),
            );
            if ui.button("Cancel").clicked() {
                ui.close();
            }
            if save {
                self.perform(Action::Save);
            }
            if let Some(leaving) = self.leaving.take_if(|_| discard) {
                self.document.saved = self.project().clone();
                self.leave(leaving);
            }
            save || discard
        };
        ui.horizontal(|ui| at_right(ui, buttons)).inner
    }
}
