//! The inputs that only a shader with buffers or media has.

use egui::{Button, Ui};

use super::Dialog;
use super::dialogs::{Access, PathField};
use super::theme::Palette;
use super::widgets::{field, optional_number};
use crate::app::App;
use crate::app::work::tasks::Event;

impl App {
    pub(super) fn pass_inputs(&mut self, ui: &mut Ui) {
        let Some(shader) = self.document.shader.clone() else {
            return;
        };
        let (source, choices) = (shader.source(), &mut self.document.project.inputs);
        let inputs = choices.inputs_of(source);
        if source.has_buffers() || choices.frame.is_some() {
            let implied = (inputs.frame, "from the time");
            optional_number(ui, "Frame", &mut choices.frame, implied, |drag| {
                drag.range(0..=i32::MAX)
            });
        }
        if source.media().is_empty() {
            return;
        }
        let button = Button::new("Choose a folder…");
        if field(ui, "Media", |ui| ui.add(button.truncate())).clicked() {
            self.ask(Dialog::media());
        }
        let absent = Vec::from_iter(
            inputs
                .absent_media(source)
                .into_iter()
                .map(|name| name.file),
        );
        let warning = match absent.len() {
            0 => return,
            1 => "A stand-in is drawn for 1 file".to_owned(),
            count => format!("Stand-ins are drawn for {count} files"),
        };
        (ui.colored_label(Palette::of(ui).accent, warning)).on_hover_text(absent.join("\n"));
    }

    pub(super) fn media_form(&mut self, ui: &mut Ui, field: &mut PathField) {
        let shader = self.document.shader.as_ref();
        let wanted = shader
            .map(|shader| shader.source().media())
            .unwrap_or_default();
        ui.weak("Give the folder, or any file in it. The shader asks for:");
        for name in &wanted {
            ui.monospace(&name.file);
        }
        if let Some(mut path) = self.path_row(ui, field, Access::Read, "Use") {
            let known = self.project().inputs.media.clone();
            self.tasks.start(move || {
                if path.is_file() {
                    path.pop();
                }
                Ok(Event::Media(known.with_folder(&path, &wanted)?))
            });
        }
    }
}
