//! How things come into the window, and how a project leaves it without loss.

use std::path::{Path, PathBuf};

use egui::{ColorImage, ViewportCommand};

use super::App;
use super::state::document::Document;
use super::state::file::ProjectFile;
use super::state::fitting::Fitting;
use super::ui::Dialog;
use super::work::tasks::{self, Event, Item};
use super::work::watch::Watch;
use crate::gallery::Example;
use crate::project::{ChannelFile, PictureFile, Project};
use crate::source::Sampling;
use crate::{Picture, Size};

const MOST_RECENT: usize = 6;

/// Something that would lose unsaved work.
pub enum Leaving {
    Close,
    Open(Vec<(Item, Option<PathBuf>)>),
}

impl App {
    pub(super) fn open_example(
        &mut self,
        example: &'static Example,
        item: fn(Box<Project>) -> Item,
    ) {
        self.tasks
            .open(move || Ok(item(Project::of_example(example)?.into())));
    }

    pub(super) fn take_drops_and_pastes(&mut self) {
        let dropped = self.ctx.input(|input| input.raw.dropped_files.clone());
        if !dropped.is_empty() {
            self.tasks
                .open_files(dropped.iter().map(|file| file.path().to_owned()).collect());
        }
        let is_typing = self.ctx.text_edit_focused();
        for event in self.ctx.input(|input| input.events.clone()) {
            match event {
                egui::Event::PasteImage(image) => self.tasks.open(move || pasted_picture(&image)),
                egui::Event::Paste(text) if !is_typing => {
                    self.tasks.open(move || tasks::pasted(&text));
                }
                _ => {}
            }
        }
    }

    pub(super) fn handle(&mut self, event: Event) {
        if !matches!(event, Event::Browsed(_) | Event::Notice(_)) {
            (self.dialog, self.error) = (None, None);
        }
        match event {
            Event::Opened(items) if items.iter().any(|(item, _)| item.is_whole()) => {
                self.leave(Leaving::Open(items));
            }
            Event::Opened(items) => self.take_in(items),
            Event::Channel(index, picture) => {
                let shader = self.document.shader.as_ref();
                let asked = shader.map(|shader| shader.source().sampling()[index]);
                let Sampling { wrap, filter, .. } = asked.unwrap_or_default();
                self.document.project.inputs.channels[index] = Some(ChannelFile {
                    wrap,
                    filter,
                    picture,
                });
            }
            Event::Media(media) => self.document.project.inputs.media = media,
            Event::Saved(project, file, job) => {
                self.told = format!("Saved {}", file.path.display());
                self.remember(&file.path);
                if job == self.job {
                    (self.document.saved, self.document.file) = (*project, Some(file));
                }
                if let Some(leaving) = self.leaving.take() {
                    self.leave(leaving);
                }
            }
            Event::Copied(command) => {
                self.ctx.send_cmd(command);
                self.told = "Copied to the clipboard".into();
            }
            Event::Exported(news) | Event::Notice(news) => self.told = news,
            Event::Browsed(path) => {
                if let Some(dialog) = &mut self.dialog {
                    dialog.take_path(path.as_deref());
                }
            }
        }
    }

    fn take_in(&mut self, mut items: Vec<(Item, Option<PathBuf>)>) {
        items.sort_by_key(|(item, _)| item.is_part());
        self.fitting.end(&mut self.document);
        self.record_history();
        (self.fitting, self.overlays.selected_wire) = (Fitting::default(), None);
        self.touching.let_go();
        self.touching.spot = None;
        self.told.clear();
        for (item, path) in items {
            // What is only as its files have it needs no saving.
            let is_on_disk = !self.document.is_unsaved() && self.document.file.is_none();
            path.iter().for_each(|path| self.remember(path));
            let is_another_job = match item {
                Item::Picture(_) => self.project().picture.is_some(),
                Item::Shader(_) => !self.project().shader.is_blank(),
                _ => item.is_whole(),
            };
            if is_another_job {
                // Save now asks for a name, so that the file of the job before stays as it is.
                (self.job, self.document.file) = (self.job + 1, None);
            }
            match item {
                Item::Project(mut project) => {
                    let unmatched = std::mem::take(&mut project.unmatched);
                    self.replace_document(*project, path);
                    if !unmatched.is_empty() {
                        self.error = Some(crate::Error::UnmatchedChoices(unmatched).to_string());
                    }
                }
                Item::Greeting(project) => {
                    self.replace_document(*project, None);
                    self.document.is_tied_to_picture = true;
                }
                Item::Recovered(project) => {
                    self.replace_document(*project, None);
                    self.document.saved = Project::default();
                    self.discard_orphan();
                }
                Item::Picture(picture) => {
                    self.document.set_picture(picture);
                    self.panels.views.camera.show_whole();
                    if is_on_disk {
                        self.document.saved = self.project().clone();
                    }
                }
                _ if item.is_part() && self.project().shader.is_blank() => {
                    self.error = Some("Open the shader that this file goes with first.".into());
                }
                Item::Values(file) => self.document.project.shader.setup.values = Some(file),
                Item::Vertex(file) => self.document.project.shader.setup.vertex = Some(file),
                Item::Folder(folder) => self.document.project.shader.setup.includes.push(folder),
                Item::Shader(script) => {
                    self.watch =
                        path.map(|path| Watch::new(&self.ctx, path, script.bytes.to_vec()));
                    self.document.set_script(script);
                    self.panels.rewind();
                    if is_on_disk && self.watch.is_some() {
                        self.document.saved = self.project().clone();
                    }
                }
            }
        }
    }

    fn replace_document(&mut self, project: Project, path: Option<PathBuf>) {
        (self.document, self.watch) = (Document::new(&self.ctx, project, path), None);
        self.panels.views.camera.show_whole();
        self.panels.rewind();
    }

    /// The shader's file now holds `bytes`.
    pub(super) fn reload(&mut self, bytes: &[u8]) {
        if *self.project().shader.bytes == *bytes {
            return;
        }
        self.fitting.end(&mut self.document);
        self.document.history.record(&self.document.project, false);
        let is_on_disk = !self.document.is_unsaved() && self.document.file.is_none();
        if self.project().shader.setup.values.is_some() {
            self.document.project.shader.bytes = bytes.into();
        } else {
            self.document.retype(bytes);
        }
        self.fitting.forget();
        if is_on_disk {
            self.document.saved = self.project().clone();
        }
        self.told = format!(
            "{} changed on disk. Undo brings back what was here.",
            self.project().shader.name
        );
    }

    fn remember(&mut self, path: &Path) {
        self.recent.retain(|known| known != path);
        self.recent.insert(0, path.to_owned());
        self.recent.truncate(MOST_RECENT);
    }

    pub(super) fn save_project(&mut self, path: PathBuf) {
        let (project, job) = (self.fitting.best(&self.document), self.job);
        self.tasks.start(move || {
            project.check_output(&path, None, false)?;
            project.save(&path)?;
            Ok(Event::Saved(project.into(), ProjectFile::at(path), job))
        });
    }

    /// Beside the shader, and named after it, or after the picture if the shader is in no file.
    pub(super) fn suggested_path(&self, ending: &str) -> PathBuf {
        let Project {
            shader, picture, ..
        } = self.project();
        let picture = picture.as_ref().filter(|_| shader.folder.is_none());
        let names = [picture.map(|file| &file.name), Some(&shader.name)];
        let stem = names
            .into_iter()
            .flatten()
            .find_map(|name| Path::new(name).file_stem());
        let name = format!("{}.{ending}", stem.unwrap_or("untitled".as_ref()).display());
        shader.folder.clone().unwrap_or_default().join(name)
    }

    /// That of the file which holds the wires.
    pub(super) fn own_extension(&self) -> String {
        let own = self.project().shader.wired_name().extension();
        own.unwrap_or("glsl".as_ref()).display().to_string()
    }

    pub(super) fn on_close_requested(&mut self) {
        self.fitting.end(&mut self.document);
        if self.document.is_unsaved() {
            self.ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.leave(Leaving::Close);
        }
    }

    /// Asks first if there is work to lose.
    pub(super) fn leave(&mut self, leaving: Leaving) {
        self.fitting.end(&mut self.document);
        match leaving {
            _ if self.document.is_unsaved() => {
                self.leaving = Some(leaving);
                self.ask(Dialog::unsaved());
            }
            Leaving::Close => self.ctx.send_viewport_cmd(ViewportCommand::Close),
            Leaving::Open(items) => self.take_in(items),
        }
    }

    pub(super) fn restore_orphan(&mut self, work: PathBuf) {
        self.tasks
            .open(move || Ok(Item::Recovered(Project::open(&work)?.into())));
    }

    pub(super) fn discard_orphan(&mut self) {
        if let Some(orphan) = self
            .recovery
            .as_mut()
            .and_then(|recovery| recovery.orphans.pop())
        {
            orphan.discard();
        }
    }
}

fn pasted_picture(image: &ColorImage) -> anyhow::Result<Item> {
    let size = Size::new(image.width().try_into()?, image.height().try_into()?)?;
    let pixels = image
        .pixels()
        .iter()
        .map(|pixel| pixel.to_srgba_unmultiplied());
    let pixels = pixels.map(|pixel| pixel.map(|level| f32::from(level) / 255.0));
    let file = Picture::new(size, pixels.collect()).to_png()?;
    Ok(Item::Picture(PictureFile::new("pasted.png", &file)?))
}
