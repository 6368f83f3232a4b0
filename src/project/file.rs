//! A project as a JSON file with a format version.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Project;
use crate::files::{self, WriteError};
use crate::source::{Lookup, Source};

/// The newest format that this program reads, and the one that it writes.
pub const VERSION: u32 = 2;
/// The ending of a project's name, without the dot.
pub const EXTENSION: &str = "shaderfit";

/// Why a project could not be opened or saved.
#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    /// The file cannot be read.
    #[error("{path}: {cause}")]
    Read {
        /// The project's file.
        path: PathBuf,
        /// What stood in the way.
        cause: std::io::Error,
    },
    /// The file is not JSON of the right form.
    #[error("{path}: not a sound shaderfit project: {cause}")]
    Form {
        /// The project's file.
        path: PathBuf,
        /// What is wrong, and where.
        cause: serde_json::Error,
    },
    /// A number in it is out of range.
    #[error("{path}: not a sound shaderfit project: `{key}` is out of range")]
    Range {
        /// The project's file.
        path: PathBuf,
        /// The number's key.
        key: &'static str,
    },
    /// A later shaderfit wrote it.
    #[error(
        "{path}: this project has format version {version}, and this shaderfit reads up to \
         version {VERSION}; a newer shaderfit will open it"
    )]
    Newer {
        /// The project's file.
        path: PathBuf,
        /// Its format version.
        version: u32,
    },
    /// The file cannot be written.
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// Read before the rest, which a newer version may have laid out in any way.
#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Serialize)]
struct Versioned {
    version: u32,
    #[serde(flatten)]
    project: Project,
}

impl Project {
    /// Whether a file's name is that of a project.
    pub fn is_named_by(path: &Path) -> bool {
        path.extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case(EXTENSION))
    }

    /// Reads a project of this format version or an earlier one.
    pub fn open(path: &Path) -> Result<Self, ProjectError> {
        let bytes = files::read(path).map_err(|cause| ProjectError::Read {
            path: path.into(),
            cause,
        })?;
        let malformed = |cause| ProjectError::Form {
            path: path.into(),
            cause,
        };
        let Header { version } = files::parse_json(&bytes).map_err(malformed)?;
        if version > VERSION {
            return Err(ProjectError::Newer {
                path: path.into(),
                version,
            });
        }
        let mut project: Self = files::parse_json(&bytes).map_err(malformed)?;
        project.check_ranges(path)?;
        for own in project.shader.paths_mut() {
            *own = folder_of(path).join(&own);
        }
        if version < 2 {
            project.anchor_choices();
        }
        Ok(project)
    }

    /// Version 1 keeps choices by the wires' names, which change with their lines and their values.
    fn anchor_choices(&mut self) {
        let source = (!self.wires.is_empty())
            .then(|| self.shader.source().ok())
            .flatten();
        let wires = source.as_ref().map_or(&[][..], Source::wires);
        let names = Lookup::of_version_1(wires);
        for (name, choice) in std::mem::take(&mut self.wires) {
            match names.find(&name) {
                Some(index) => self.choose(&wires[index], choice),
                // A name of a wire's own is its anchor too, and will match once the shader can be read.
                None if source.is_none() && !name.contains([':', '#']) => {
                    self.wires.insert(name, choice);
                }
                None => self.unmatched.push(name),
            }
        }
    }

    /// What is saved can be opened again: a project that could not be is refused.
    pub fn save(&self, path: &Path) -> Result<(), ProjectError> {
        self.check_ranges(path)?;
        let mut project = self.clone();
        for own in project.shader.paths_mut() {
            *own = portable(own, path);
        }
        let versioned = Versioned {
            version: VERSION,
            project,
        };
        let write = |text: String| {
            files::check_length(text.len() as u64 + 1)?;
            files::write(path, text + "\n").map_err(|error| error.cause)
        };
        let text = serde_json::to_string_pretty(&versioned).map_err(Into::into);
        Ok(text.and_then(write).map_err(|cause| WriteError {
            path: path.into(),
            cause,
        })?)
    }

    /// Refuses to write to one of the files that the project was made from, or to `also`. Only the
    /// text that holds the wires may be written `in_place`.
    #[cfg(feature = "window")]
    pub(crate) fn check_output(
        &self,
        output: &Path,
        also: Option<&Path>,
        in_place: bool,
    ) -> Result<(), WriteError> {
        let channels = self.inputs.channels.iter().flatten();
        let pictures = self
            .picture
            .iter()
            .chain(channels.map(|channel| &channel.picture));
        let folder = self.shader.folder.as_ref().filter(|_| !in_place);
        let values = self.shader.setup.values.as_ref().filter(|_| !in_place);
        let (own, source) = (
            folder.map(|folder| folder.join(&self.shader.name)),
            self.shader.source(),
        );
        let inputs = (pictures.filter_map(|file| file.path.as_deref()))
            .chain(source.iter().flat_map(|source| source.includes()))
            .chain(values.map(|file| &*file.path))
            .chain(own.as_deref())
            .chain(also);
        files::check_outputs(&[output], &Vec::from_iter(inputs))
    }

    /// JSON can hold numbers that are infinite as f32, and has no way to write those back.
    fn check_ranges(&self, path: &Path) -> Result<(), ProjectError> {
        fn within<'a>(least: f32, numbers: impl IntoIterator<Item = &'a f32>) -> bool {
            (numbers.into_iter()).all(|number| (least..=f32::MAX).contains(number))
        }
        let (settings, mask, inputs) = (&self.settings, &self.mask, &self.inputs);
        let ranges = self.wires.values().flat_map(|choice| &choice.range);
        let points = mask.strokes.iter().flat_map(|stroke| &stroke.points);
        let radii = mask.strokes.iter().map(|stroke| &stroke.radius);
        let temperatures = settings.temperatures.0.iter().flatten();
        let verdicts = [
            ("temperatures", within(0.0, temperatures)),
            ("budget", within(0.0, &settings.budget)),
            ("range", within(f32::MIN, ranges.flatten())),
            (
                "background",
                within(f32::MIN, mask.background.iter().flatten()),
            ),
            ("radius", within(0.0, radii)),
            ("points", within(f32::MIN, points.flatten())),
            ("time", within(f32::MIN, [&inputs.time])),
            ("mouse", within(f32::MIN, &inputs.mouse)),
            ("press", within(f32::MIN, inputs.press.iter().flatten())),
        ];
        match verdicts.into_iter().find(|(_, is_sound)| !is_sound) {
            Some((key, _)) => Err(ProjectError::Range {
                path: path.into(),
                key,
            }),
            None => Ok(()),
        }
    }
}

fn folder_of(file: &Path) -> PathBuf {
    let mut path = std::path::absolute(file).unwrap_or_else(|_| file.into());
    path.pop();
    path
}

/// A folder at or below the project's is written relative to it, so that the two can move together.
fn portable(folder: &Path, project: &Path) -> PathBuf {
    let text = match folder.strip_prefix(folder_of(project)) {
        Ok(below) => below.to_string_lossy().replace(MAIN_SEPARATOR, "/"),
        Err(_) => folder.to_string_lossy().into(),
    };
    text.into()
}
