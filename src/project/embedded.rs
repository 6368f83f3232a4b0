//! The files inside a project, each kept byte for byte.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Picture;
use crate::files::base64_text;
use crate::picture::{Film, PictureError};
use crate::source::{Setup, Source, SourceError};

/// A shader's text, which need not compile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Script {
    /// The name of its file, without the folder.
    pub name: String,
    /// Where its includes are.
    pub folder: Option<PathBuf>,
    /// The text, as its file has it.
    #[serde(with = "base64_text")]
    pub bytes: Arc<[u8]>,
    /// Its vertex shader, values, further folders and alpha.
    #[serde(skip_serializing_if = "is_default")]
    pub setup: Setup,
}

fn is_default(setup: &Setup) -> bool {
    *setup == Setup::default()
}

impl Script {
    /// A script that lies in no folder.
    pub fn new(name: &str, bytes: &[u8]) -> Self {
        Self {
            name: name.to_owned(),
            folder: None,
            bytes: bytes.into(),
            setup: Setup::default(),
        }
    }

    /// The script of the file at `path`, which holds `bytes`.
    pub fn at(path: &Path, bytes: &[u8]) -> Self {
        Self {
            folder: path.parent().map(Path::to_owned),
            ..Self::new(
                &path.file_name().unwrap_or_default().to_string_lossy(),
                bytes,
            )
        }
    }

    /// Whether it is only white space, in which case a starter draws the picture.
    pub fn is_blank(&self) -> bool {
        self.bytes.trim_ascii().is_empty()
    }

    /// Reads the text, and finds its wires.
    pub fn source(&self) -> Result<Source, SourceError> {
        let (bytes, setup) = (self.bytes.clone(), self.setup.clone());
        Source::with_setup(&self.name, bytes, self.folder.as_deref(), setup)
    }

    /// The text that holds the wires, as [`Source::bytes`] does.
    pub fn wired(&self) -> &Arc<[u8]> {
        (self.setup.values.as_ref()).map_or(&self.bytes, |values| &values.bytes)
    }

    /// The name of that text's file, without the folder.
    pub fn wired_name(&self) -> &Path {
        let values = self.setup.values.as_ref();
        let name = values.and_then(|values| values.path.file_name());
        Path::new(name.unwrap_or(self.name.as_ref()))
    }

    /// The text that holds the wires, to be changed.
    pub fn wired_mut(&mut self) -> &mut Arc<[u8]> {
        (self.setup.values.as_mut()).map_or(&mut self.bytes, |values| &mut values.bytes)
    }

    /// Every path in it.
    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let Setup {
            vertex,
            values,
            includes,
            ..
        } = &mut self.setup;
        let files = vertex.iter_mut().chain(values).map(|file| &mut file.path);
        self.folder.iter_mut().chain(files).chain(includes)
    }
}

/// A picture file with its pixels. Two are equal if one is a clone of the other.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Undecoded")]
pub struct PictureFile {
    /// The name of its file, without the folder.
    pub name: String,
    #[serde(with = "base64_text")]
    bytes: Arc<[u8]>,
    #[serde(skip)]
    picture: Arc<Picture>,
    #[serde(skip)]
    texels: Arc<Picture>,
    #[serde(skip)]
    film: Option<Film>,
    /// The file that it was read from, which is not saved with a project.
    #[serde(skip)]
    pub path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Undecoded {
    name: String,
    #[serde(with = "base64_text")]
    bytes: Arc<[u8]>,
}

impl PictureFile {
    /// Decodes the bytes of a file.
    pub fn new(name: &str, bytes: &[u8]) -> Result<Self, PictureError> {
        let (picture, bytes) = (Arc::new(Picture::decode(bytes)?), Arc::<[u8]>::from(bytes));
        Ok(Self {
            name: name.to_owned(),
            texels: match Picture::may_hold_floats(&bytes) {
                true => Picture::decode_texels(&bytes)?.into(),
                false => picture.clone(),
            },
            film: Film::decode(bytes.clone())?,
            bytes,
            picture,
            path: None,
        })
    }

    /// The decoded picture.
    pub fn picture(&self) -> &Arc<Picture> {
        &self.picture
    }

    /// What a shader reads of it, as [`Picture::decode_texels`] gives that.
    pub fn texels(&self) -> &Arc<Picture> {
        &self.texels
    }

    /// All its frames, if it has more than the one in [`Self::picture`].
    pub fn film(&self) -> Option<&Film> {
        self.film.as_ref()
    }
}

impl PartialEq for PictureFile {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.picture, &other.picture)
    }
}

impl TryFrom<Undecoded> for PictureFile {
    type Error = PictureError;

    fn try_from(file: Undecoded) -> Result<Self, PictureError> {
        Self::new(&file.name, &file.bytes)
    }
}
