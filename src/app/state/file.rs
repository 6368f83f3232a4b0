//! The file that Save writes to without asking.

use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Clone)]
pub struct ProjectFile {
    pub path: PathBuf,
    /// When it was written, as of the last time that this window opened or saved it.
    modified: Option<SystemTime>,
}

impl ProjectFile {
    pub fn at(path: PathBuf) -> Self {
        let modified = path.metadata().and_then(|found| found.modified()).ok();
        Self { path, modified }
    }

    /// Whether it may now hold other work, such as that of another window.
    pub fn is_replaced(&self) -> bool {
        let now = Self::at(self.path.clone()).modified;
        now.is_some() && now != self.modified
    }
}
