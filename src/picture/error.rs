//! Why a picture could not be read or written.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::GeometryError;

/// What went wrong, and with which file if the picture has one.
#[derive(Debug)]
pub struct PictureError {
    pub path: Option<PathBuf>,
    pub cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error("cannot write: {0}")]
    Write(io::Error),
    #[error("not a PNG, JPEG, WebP, BMP, TIFF, GIF, EXR or HDR picture")]
    UnknownContent,
    #[error("the file is cut short: it ends before the picture does")]
    CutShort,
    #[error("the name must end in .png, .jpg, .webp, .bmp, .tiff, .gif, .exr or .hdr")]
    UnknownExtension,
    #[error("only PNG and TIFF are written with 16 bits")]
    NoSixteenBits,
    #[error(transparent)]
    Size(#[from] GeometryError),
    #[error(transparent)]
    Codec(#[from] image::ImageError),
    #[error("cannot apply its colour profile: {0}")]
    Profile(#[from] moxcms::CmsError),
}

impl Cause {
    pub(super) fn at(self, path: &Path) -> PictureError {
        PictureError {
            path: Some(path.to_owned()),
            cause: self,
        }
    }
}

impl From<Cause> for PictureError {
    fn from(cause: Cause) -> Self {
        Self { path: None, cause }
    }
}

impl From<crate::files::WriteError> for PictureError {
    fn from(error: crate::files::WriteError) -> Self {
        Cause::Write(error.cause).at(&error.path)
    }
}

impl fmt::Display for PictureError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{}: {}", path.display(), self.cause),
            None => self.cause.fmt(f),
        }
    }
}

impl std::error::Error for PictureError {}
