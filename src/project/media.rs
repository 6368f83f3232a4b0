//! The media of a Shadertoy export inside a project, each file kept byte for byte.

use std::collections::BTreeMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::picture::{Media, MediumName, PictureError};

/// Media, with the files that they were decoded from. Two are equal if one is a clone of the other.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Files", into = "Files")]
pub struct MediaFiles {
    files: std::sync::Arc<Files>,
    media: Media,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Files {
    names: Vec<MediumName>,
    /// In Base64, by name.
    bytes: BTreeMap<String, String>,
}

impl MediaFiles {
    /// The `wanted` media, each from a folder if it is there, and otherwise as it is here.
    pub fn with_folder(&self, folder: &Path, wanted: &[MediumName]) -> Result<Self, PictureError> {
        let mut files = Files::default();
        let media = Media::from_files(wanted, |name| {
            let bytes = Media::read(folder, name)?.or(self.files.read(name)?);
            let kept = bytes
                .iter()
                .map(|bytes| (name.into(), BASE64_STANDARD.encode(bytes)));
            files.bytes.extend(kept);
            Ok(bytes)
        })?;
        files
            .names
            .extend(wanted.iter().filter(|name| media.has(name)).cloned());
        let files = files.into();
        Ok(Self { files, media })
    }

    /// The decoded media.
    pub fn media(&self) -> &Media {
        &self.media
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.files.names.is_empty()
    }
}

impl Files {
    fn read(&self, name: &str) -> std::io::Result<Option<Vec<u8>>> {
        let decode = |text| BASE64_STANDARD.decode(text).map_err(std::io::Error::other);
        self.bytes.get(name).map(decode).transpose()
    }
}

impl PartialEq for MediaFiles {
    fn eq(&self, other: &Self) -> bool {
        self.media == other.media
    }
}

impl TryFrom<Files> for MediaFiles {
    type Error = PictureError;

    fn try_from(files: Files) -> Result<Self, PictureError> {
        let media = Media::from_files(&files.names, |name| files.read(name))?;
        let files = files.into();
        Ok(Self { files, media })
    }
}

impl From<MediaFiles> for Files {
    fn from(media: MediaFiles) -> Files {
        Files::clone(&media.files)
    }
}
