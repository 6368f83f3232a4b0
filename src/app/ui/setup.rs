//! What the shader's host gives it: values, a vertex shader, more folders, and a meaning for its alpha.

use std::path::Path;

use anyhow::ensure;
use egui::{Button, Ui};

use super::Dialog;
use super::dialogs::{Access, PathField};
use super::widgets::{field, optional_choice, section};
use crate::app::App;
use crate::app::work::tasks::{Item, Part};
use crate::source::Attachment;

impl App {
    pub(super) fn setup_settings(&mut self, ui: &mut Ui) {
        if self.project().shader.is_blank() {
            return;
        }
        section(ui, "Host");
        if let Some(shader) = &self.document.shader {
            field(ui, "Read as", |ui| {
                ui.label(shader.source().form().to_string())
            });
        }
        let (mut setup, mut wanted) = (self.project().shader.setup.clone(), None);
        for (part, file) in [
            (Part::Values, &mut setup.values),
            (Part::Vertex, &mut setup.vertex),
        ] {
            let (is_removed, is_wanted) = row(ui, part, file.as_ref().map(|file| &*file.path));
            file.take_if(|_| is_removed);
            wanted = wanted.or(is_wanted.then_some(part));
        }
        (setup.includes).retain(|folder| !row(ui, Part::Folder, Some(folder)).0);
        wanted = wanted.or(row(ui, Part::Folder, None).1.then_some(Part::Folder));
        optional_choice(ui, "Alpha", &mut setup.alpha);
        if setup != self.project().shader.setup {
            self.fitting.end(&mut self.document);
            // The fit's end has just written its best values.
            let kept = self.document.project.shader.setup.values.take();
            setup.values = setup.values.and(kept);
            self.document.project.shader.setup = setup;
        }
        if let Some(part) = wanted {
            self.ask(Dialog::part(part));
        }
    }

    pub(super) fn part_form(&mut self, ui: &mut Ui, part: Part, field: &mut PathField) {
        ui.weak(match part {
            Part::Values => "A JSON object from the uniforms' names to their values. A fit then moves only those.",
            Part::Vertex => "The vertex shader that gives the varyings. It draws the quad from -1 to 1.",
            Part::Folder => "One more folder that #include may reach. A file stands for the folder that it is in.",
        });
        let Some(path) = self.path_row(ui, field, Access::Read, "Use") else {
            return;
        };
        self.tasks.open(move || {
            let file = match part {
                Part::Folder => {
                    let folder = path.parent().filter(|_| path.is_file()).unwrap_or(&path);
                    ensure!(
                        folder.is_dir(),
                        "{}: there is no such folder",
                        folder.display()
                    );
                    return Ok(Item::Folder(folder.to_owned()));
                }
                _ => Attachment::open(path)?,
            };
            Ok(match part {
                Part::Values => Item::Values(file),
                _ => Item::Vertex(file),
            })
        });
    }
}

/// A path with its buttons. Says whether it is to be removed, and whether another is to be chosen.
fn row(ui: &mut Ui, part: Part, path: Option<&Path>) -> (bool, bool) {
    let name = path.map(|path| {
        path.file_name()
            .unwrap_or(path.as_os_str())
            .to_string_lossy()
    });
    field(ui, &part.to_string(), |ui| {
        let remove = |name| ui.button("×").accessible_name(format!("Remove {name}"));
        let is_removed = name
            .as_ref()
            .map(remove)
            .is_some_and(|button| button.clicked());
        let choose = ui.add(Button::new(name.as_deref().unwrap_or("Choose…")).truncate());
        let choose = choose.accessible_name(format!("Choose {}", part.to_string().to_lowercase()));
        (is_removed, choose.clicked())
    })
}
