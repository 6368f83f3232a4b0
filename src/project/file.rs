//! A project as a JSON file with a format version.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Project;
use crate::files::{self, WriteError};

/// The newest format that this program reads, and the one that it writes.
pub const VERSION: u32 = 1;
pub const EXTENSION: &str = "shaderfit";

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("{path}: {cause}")]
    Read {
        path: PathBuf,
        cause: std::io::Error,
    },
    #[error("{path}: not a sound shaderfit project: {cause}")]
    Form {
        path: PathBuf,
        cause: serde_json::Error,
    },
    #[error(
        "{path}: this project has format version {version}, and this shaderfit reads up to \
         version {VERSION}; a newer shaderfit will open it"
    )]
    Newer { path: PathBuf, version: u32 },
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// Read before the rest, which a newer version may have laid out in any way.
#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u32,
    #[serde(flatten)]
    project: &'a Project,
}

impl Project {
    pub fn is_named_by(path: &Path) -> bool {
        path.extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case(EXTENSION))
    }

    pub fn open(path: &Path) -> Result<Self, ProjectError> {
        let bytes = std::fs::read(path).map_err(|cause| ProjectError::Read {
            path: path.into(),
            cause,
        })?;
        let malformed = |cause| ProjectError::Form {
            path: path.into(),
            cause,
        };
        let Header { version } = serde_json::from_slice(&bytes).map_err(malformed)?;
        if version > VERSION {
            return Err(ProjectError::Newer {
                path: path.into(),
                version,
            });
        }
        serde_json::from_slice(&bytes).map_err(malformed)
    }

    pub fn save(&self, path: &Path) -> Result<(), ProjectError> {
        let versioned = Versioned {
            version: VERSION,
            project: self,
        };
        let text =
            serde_json::to_string_pretty(&versioned).map_err(|cause| ProjectError::Form {
                path: path.into(),
                cause,
            })?;
        Ok(files::write(path, text + "\n")?)
    }
}
