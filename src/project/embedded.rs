//! The files inside a project, each kept byte for byte.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Picture;
use crate::picture::PictureError;
use crate::source::{Source, SourceError};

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
}

impl Script {
    /// A script that lies in no folder.
    pub fn new(name: &str, bytes: &[u8]) -> Self {
        Self {
            name: name.to_owned(),
            folder: None,
            bytes: bytes.into(),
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
        Source::in_folder(&self.name, self.bytes.to_vec(), self.folder.as_deref())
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
        Ok(Self {
            name: name.to_owned(),
            bytes: bytes.into(),
            picture: Arc::new(Picture::decode(bytes)?),
            path: None,
        })
    }

    /// The decoded picture.
    pub fn picture(&self) -> &Arc<Picture> {
        &self.picture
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

mod base64_text {
    use std::sync::Arc;

    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<[u8]>, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(from)?);
        Ok(bytes.map_err(Error::custom)?.into())
    }
}
