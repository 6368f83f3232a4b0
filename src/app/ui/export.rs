//! The export dialog.

use anyhow::Result;
use egui::{OutputCommand, Ui};

use super::dialogs::{Access, PathField};
use super::widgets::{at_right, column, describe};
use crate::app::App;
use crate::app::work::drawing::{self, LONE_SIZE};
use crate::app::work::tasks::Event;
use crate::export::{Format, Options, export, too_large_to_paste};
use crate::project::Project;
use crate::{Picture, Size, files};

#[derive(Clone, Copy, Default)]
pub struct ExportForm {
    output: Output,
    uniforms: bool,
    linear: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Output {
    #[default]
    OwnText,
    Translated(Format),
    Picture,
}

impl Output {
    /// Its name, and its line of help.
    fn describe(self) -> (String, String) {
        match self {
            Self::OwnText => (
                "shader".into(),
                "Your own text or values file, with only its numbers changed".into(),
            ),
            Self::Translated(format) => describe(&format),
            Self::Picture => (
                "picture".into(),
                "The render, as PNG or as the name's ending asks".into(),
            ),
        }
    }
}

impl ExportForm {
    fn bytes(self, project: &Project) -> Result<Vec<u8>> {
        let Output::Translated(format) = self.output else {
            return Ok(project.shader.wired().to_vec());
        };
        let options = Options {
            uniforms: self.uniforms,
            linear: self.linear,
            size: size(project),
            inputs: project.inputs(),
        };
        Ok(export(project.compile()?.source(), format, &options)?)
    }
}

impl App {
    pub(super) fn export_form(
        &mut self,
        ui: &mut Ui,
        form: &mut ExportForm,
        field: &mut PathField,
    ) {
        let outputs = [Output::OwnText]
            .into_iter()
            .chain(Format::ALL.map(Output::Translated));
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for output in outputs.chain([Output::Picture]) {
                let (name, help) = output.describe();
                ui.horizontal(|ui| {
                    if column(ui, 90.0, |ui| {
                        ui.radio_value(&mut form.output, output, name)
                    })
                    .changed()
                    {
                        field.text = field
                            .path()
                            .with_extension(self.extension(output))
                            .display()
                            .to_string();
                    }
                    ui.weak(help);
                });
            }
        });
        ui.separator();
        let mut is_copied = false;
        ui.horizontal(|ui| {
            let is_code = matches!(form.output, Output::Translated(format) if ![Format::Json, Format::Cube, Format::Svg].contains(&format));
            ui.add_enabled_ui(is_code, |ui| {
                ui.checkbox(&mut form.uniforms, "Wires as uniforms");
                ui.checkbox(&mut form.linear, "Linear light")
                    .on_hover_text("For a render target that applies the sRGB curve itself");
            });
            is_copied = at_right(ui, |ui| ui.button("Copy to clipboard")).clicked();
        });
        let path = self.path_row(ui, field, Access::Write, "Write file");
        if !is_copied && path.is_none() {
            return;
        }
        let (form, project) = (*form, self.fitting.best(&self.document));
        let saved_as = self.document.file.clone().map(|file| file.path);
        self.tasks.start(move || {
            let Some(path) = path else {
                return Ok(Event::Copied(match form.output {
                    Output::Picture => OutputCommand::CopyImage(drawing::image(&render(&project)?)),
                    _ => OutputCommand::CopyText(
                        String::from_utf8_lossy(&form.bytes(&project)?).into(),
                    ),
                }));
            };
            project.check_output(&path, saved_as.as_deref(), form.output == Output::OwnText)?;
            let mut news = format!("Exported {}", path.display());
            if form.output == Output::Picture {
                render(&project)?.save(&path)?;
            } else {
                let bytes = form.bytes(&project)?;
                files::write(&path, &bytes)?;
                if let (Output::OwnText, Some(warning)) = (form.output, too_large_to_paste(&bytes))
                {
                    news += &format!("; {warning}");
                }
            }
            Ok(Event::Exported(news))
        });
    }

    fn extension(&self, output: Output) -> String {
        match output {
            Output::OwnText => self.own_extension(),
            Output::Translated(format) => format.extension().into(),
            Output::Picture => "png".into(),
        }
    }
}

fn size(project: &Project) -> Size {
    project
        .picture
        .as_ref()
        .map_or(LONE_SIZE, |file| file.picture().size())
}

fn render(project: &Project) -> Result<Picture> {
    let (shader, size, inputs) = (project.compile()?, size(project), project.inputs());
    let picture = project.picture.as_ref().map(|file| &**file.picture());
    Ok(if drawing::shows_alpha(&shader, picture) {
        shader.render_transparent(&Default::default(), size, &inputs)?
    } else {
        shader.render(size, &inputs)?
    })
}
