//! Keeps unsaved work on disk, and finds what a window that crashed left there.
//!
//! Each window has a folder, and holds a lock on a file in it. The system lets go of that lock
//! however the window ends, so a folder whose lock can be had belongs to nobody.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use egui::Context;

use super::worker::Worker;
use crate::project::Project;

const LOCK: &str = "lock";
const WORK: &str = "unsaved.shaderfit";
/// The least time between two writes. A project with large pictures rests longer.
const REST: Duration = Duration::from_millis(500);

/// A folder that this window holds the lock of.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    fn claim(path: PathBuf) -> io::Result<Self> {
        let _lock = File::create(path.join(LOCK))?;
        _lock.try_lock()?;
        Ok(Self { path, _lock })
    }

    pub fn work(&self) -> PathBuf {
        self.path.join(WORK)
    }

    pub fn discard(self) {
        let Self { path, _lock } = self;
        drop(_lock);
        _ = fs::remove_dir_all(path);
    }
}

pub struct Recovery {
    own: Folder,
    /// Those of windows that ended with unsaved work.
    pub orphans: Vec<Folder>,
    writer: Worker<Option<Project>, Result<()>>,
}

impl Recovery {
    pub fn new(ctx: &Context, root: &Path) -> io::Result<Self> {
        fs::create_dir_all(root)?;
        let unowned =
            fs::read_dir(root)?.filter_map(|entry| Folder::claim(entry.ok()?.path()).ok());
        let (orphans, empty): (Vec<_>, _) = unowned.partition(|folder| folder.work().exists());
        empty.into_iter().for_each(Folder::discard);

        let own = Folder::claim(
            tempfile::Builder::new()
                .prefix("window")
                .tempdir_in(root)?
                .keep(),
        )?;
        let path = own.work();
        let writer = Worker::new(ctx, move |unsaved: Option<Project>| {
            let began = Instant::now();
            match unsaved {
                Some(project) => project.save(&path)?,
                None => _ = fs::remove_file(&path),
            }
            std::thread::sleep(REST.max(10 * began.elapsed()));
            Ok(())
        });
        Ok(Self {
            own,
            orphans,
            writer,
        })
    }

    /// Gives the outcome of an earlier write.
    pub fn keep(&mut self, unsaved: impl FnOnce() -> Option<Project>) -> Result<()> {
        let outcome = self.writer.answer();
        if !self.writer.is_busy() {
            self.writer.ask(unsaved());
        }
        outcome.unwrap_or(Ok(()))
    }

    pub fn is_busy(&self) -> bool {
        self.writer.is_busy()
    }

    /// The window is closing because it was asked to.
    pub fn close(self) {
        self.own.discard();
    }
}
