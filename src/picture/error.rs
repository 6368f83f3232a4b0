//! Why a picture could not be read or written.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::GeometryError;
use super::film::{MOST_FRAMES, MOST_PIXELS};

/// What went wrong, and with which file if the picture has one.
#[derive(Debug)]
pub struct PictureError {
    /// The file.
    pub path: Option<PathBuf>,
    /// What went wrong.
    pub cause: Cause,
}

/// Why a picture could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// The file cannot be read.
    #[error(transparent)]
    Read(#[from] io::Error),
    /// The file cannot be written.
    #[error("cannot write: {0}")]
    Write(io::Error),
    /// The file holds no picture of a known format.
    #[error("not a PNG, JPEG, WebP, BMP, TIFF, GIF, EXR, HDR or SVG picture")]
    UnknownContent,
    /// A kind of file that is recognised and not read, such as "a HEIC picture".
    #[error("this is {0}, which shaderfit does not read: save it as an ordinary PNG or JPEG first")]
    Unsupported(&'static str),
    /// Why an SVG cannot be drawn as a browser would show it.
    #[error("cannot draw this SVG: {0}")]
    Svg(String),
    /// The file ends before the picture does.
    #[error("the file is cut short: it ends before the picture does")]
    CutShort,
    /// A face of a cube map is absent, or has the wrong size.
    #[error("a cube map needs six square faces of one size, NAME and NAME_1 to NAME_5")]
    Face,
    /// The file is not one of Shadertoy's volumes.
    #[error("not a volume of bytes or floats in Shadertoy's `.bin` format")]
    Volume,
    /// The name's ending is that of no format that is written.
    #[error("the name must end in .png, .jpg, .webp, .bmp, .tiff, .gif, .exr or .hdr")]
    UnknownExtension,
    /// The format has no 16-bit form.
    #[error("only PNG and TIFF are written with 16 bits")]
    NoSixteenBits,
    /// An animation is past the limits.
    #[error(
        "an animation may have at most {MOST_FRAMES} frames, and {MOST_PIXELS} pixels in all of them"
    )]
    LongAnimation,
    /// The name's ending is that of no format that holds an animation.
    #[error("an animation's name must end in .gif, .png, .apng or .webp")]
    NotForAnimation,
    /// A GIF was asked for more frames a second than browsers show.
    #[error("a GIF shows at most 50 frames a second: write a PNG or a WebP for more")]
    FastGif,
    /// The picture is empty or too large.
    #[error(transparent)]
    Size(#[from] GeometryError),
    /// The format's decoder or encoder failed.
    #[error(transparent)]
    Codec(#[from] image::ImageError),
    /// The colour profile cannot be applied.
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
