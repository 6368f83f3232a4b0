//! Notices when a file changes on disk.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use egui::Context;

use crate::files;

/// Looking at the path, unlike subscribing to the file, also sees editors that save by renaming.
const INTERVAL: Duration = Duration::from_millis(250);

pub struct Watch {
    changes: Receiver<Vec<u8>>,
    /// Dropping this ends the thread.
    _alive: Sender<()>,
}

impl Watch {
    /// `known` is what the file held when it was read.
    pub fn new(ctx: &Context, path: PathBuf, mut known: Vec<u8>) -> Self {
        let (outbox, changes) = channel();
        let (_alive, ended) = channel();
        let ctx = ctx.clone();
        let stamp = |path: &Path| {
            let file = path.metadata().ok()?;
            Some((file.modified().ok()?, file.len()))
        };
        std::thread::spawn(move || {
            let mut seen = None;
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if std::mem::replace(&mut seen, stamp(&path)) != seen
                    && let Ok(bytes) = files::read(&path)
                    && bytes != known
                {
                    known.clone_from(&bytes);
                    _ = outbox.send(bytes);
                    ctx.request_repaint();
                }
            }
        });
        Self { changes, _alive }
    }

    /// The file's new bytes, if they have changed since the last call.
    pub fn change(&self) -> Option<Vec<u8>> {
        self.changes.try_iter().last()
    }
}
