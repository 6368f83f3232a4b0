//! Background tasks that run once: reading files, writing them, and asking the desktop for a path.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow, bail};
use egui::Context;

use crate::app::state::file::ProjectFile;
use crate::picture::{Cause, PictureError};
use crate::project::{MediaFiles, PictureFile, Project, Script};
use crate::source::Attachment;
use crate::{Notify, files};

/// What a background task has to tell the window.
pub enum Event {
    /// Each with the file that it came from, if any.
    Opened(Vec<(Item, Option<PathBuf>)>),
    Channel(usize, PictureFile),
    Media(MediaFiles),
    /// With the number of the job that it was.
    Saved(Box<Project>, ProjectFile, usize),
    /// What was chosen in the desktop's file dialog.
    Browsed(Option<PathBuf>),
    Copied(egui::OutputCommand),
    Exported(String),
    /// A fit has something to say, and carries on.
    Notice(String),
}

pub enum Item {
    Project(Box<Project>),
    /// The example that a window with no files opens on.
    Greeting(Box<Project>),
    /// The unsaved work of a window that crashed.
    Recovered(Box<Project>),
    Picture(PictureFile),
    Shader(Script),
    Values(Attachment),
    Vertex(Attachment),
    /// One that `#include` may reach.
    Folder(PathBuf),
}

/// Something that goes with a shader.
#[derive(Clone, Copy, strum::Display)]
pub enum Part {
    Values,
    Vertex,
    #[strum(to_string = "Includes")]
    Folder,
}

impl Item {
    /// Whether it takes the place of the whole project.
    pub fn is_whole(&self) -> bool {
        matches!(
            self,
            Self::Project(_) | Self::Greeting(_) | Self::Recovered(_)
        )
    }

    /// Whether it goes with whatever shader is open.
    pub fn is_part(&self) -> bool {
        matches!(self, Self::Values(_) | Self::Vertex(_) | Self::Folder(_))
    }
}

pub struct Tasks {
    ctx: Context,
    outbox: Sender<Result<Event>>,
    inbox: Receiver<Result<Event>>,
    threads: Vec<JoinHandle<()>>,
}

impl Tasks {
    pub fn new(ctx: &Context) -> Self {
        let (outbox, inbox) = channel();
        Self {
            ctx: ctx.clone(),
            outbox,
            inbox,
            threads: vec![],
        }
    }

    pub fn start(&mut self, task: impl FnOnce() -> Result<Event> + Send + 'static) {
        let (ctx, outbox) = (self.ctx.clone(), self.outbox.clone());
        self.threads.push(std::thread::spawn(move || {
            // One thread of its own, as a fit may be filling the global pool.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
            let outcome = catch_unwind(AssertUnwindSafe(|| pool?.install(task)));
            _ = outbox
                .send(outcome.unwrap_or_else(|_| bail!("that failed on a fault in shaderfit")));
            ctx.request_repaint();
        }));
    }

    /// Opens something that is in no file of its own.
    pub fn open(&mut self, make: impl FnOnce() -> Result<Item> + Send + 'static) {
        self.start(|| Ok(Event::Opened(vec![(make()?, None)])));
    }

    pub fn open_files(&mut self, paths: Vec<PathBuf>) {
        self.start(|| {
            let opened = paths.into_iter().map(|path| {
                let path = std::path::absolute(path)?;
                Ok((read(&path)?, Some(path)))
            });
            Ok(Event::Opened(opened.collect::<Result<_>>()?))
        });
    }

    pub fn notifier(&self) -> Notify {
        let outbox = self.outbox.clone();
        Arc::new(move |notice| _ = outbox.send(Ok(Event::Notice(notice.into()))))
    }

    pub fn events(&mut self) -> Vec<Result<Event>> {
        self.threads.retain(|thread| !thread.is_finished());
        self.inbox.try_iter().collect()
    }

    pub fn is_busy(&self) -> bool {
        !self.threads.is_empty()
    }
}

/// A project by its name, a picture by its content, and any other text as a shader or a part of one.
pub fn read(path: &Path) -> Result<Item> {
    if Project::is_named_by(path) {
        return Ok(Item::Project(Project::open(path)?.into()));
    }
    let bytes = files::read(path).map_err(|cause| anyhow!("{}: {cause}", path.display()))?;
    let mut item = picture_or_shader(Script::at(path, &bytes))
        .map_err(|error| anyhow!("{}: {error}", path.display()))?;
    let attachment = || Attachment {
        path: path.to_owned(),
        bytes: bytes.as_slice().into(),
    };
    match &mut item {
        Item::Picture(picture) => picture.path = Some(path.to_owned()),
        _ if attachment().holds_values() => item = Item::Values(attachment()),
        _ if attachment().is_vertex_shader() => item = Item::Vertex(attachment()),
        _ => {}
    }
    Ok(item)
}

/// Pasted text is a shader, unless it is an SVG.
pub fn pasted(text: &str) -> Result<Item> {
    let is_markup = text.trim_start().starts_with('<');
    let name = if is_markup {
        "pasted.svg"
    } else {
        "pasted.glsl"
    };
    Ok(picture_or_shader(Script::new(name, text.as_bytes()))?)
}

fn picture_or_shader(file: Script) -> Result<Item, PictureError> {
    match PictureFile::new(&file.name, &file.bytes) {
        Err(PictureError {
            cause: Cause::UnknownContent,
            ..
        }) if !file.bytes.contains(&0) => Ok(Item::Shader(file)),
        picture => picture.map(Item::Picture),
    }
}
