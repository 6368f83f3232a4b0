//! Animations: GIF, APNG and WebP. A [`Film`] is one that is read, and [`Footage`] one that is written.

mod footage;
mod timing;

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, Frames, ImageFormat, ImageReader};

use super::decode::Stored;
use super::{Cause, Picture, PictureError, Size};
pub use footage::Footage;

pub const MOST_FRAMES: usize = 10_000;
/// In all frames together. That is about 2,000 frames of 1920×1080.
pub const MOST_PIXELS: u64 = 1 << 32;
/// The pixels that a fit keeps of all frames together, which take 32 MiB.
const KEPT_PIXELS: usize = 1 << 21;

/// An animation, still compressed. Its frames are decoded when they are asked for.
#[derive(Clone)]
pub struct Film {
    bytes: Arc<[u8]>,
    format: ImageFormat,
    starts: Vec<f32>,
}

impl Film {
    /// The animation in a file, or None if that holds a still picture, or no picture at all.
    pub fn open(path: impl AsRef<Path>) -> Result<Option<Film>, PictureError> {
        let read = || {
            let reader = ImageReader::open(&path)?.with_guessed_format()?;
            let mut bytes = vec![];
            if let Some(ImageFormat::Gif | ImageFormat::Png | ImageFormat::WebP) = reader.format() {
                reader.into_inner().read_to_end(&mut bytes)?;
            }
            Film::of(bytes.into())
        };
        read().map_err(|cause| cause.at(path.as_ref()))
    }

    /// The same for the bytes of a file.
    pub fn decode(bytes: Arc<[u8]>) -> Result<Option<Film>, PictureError> {
        Ok(Film::of(bytes)?)
    }

    fn of(bytes: Arc<[u8]>) -> Result<Option<Film>, Cause> {
        let Ok(format) = image::guess_format(&bytes) else {
            return Ok(None);
        };
        let starts = timing::starts(&bytes, format);
        if starts.len() < 2 {
            return Ok(None);
        }
        let (width, height) =
            ImageReader::with_format(Cursor::new(&bytes), format).into_dimensions()?;
        check_length(starts.len(), Size::new(width, height)?)?;
        Ok(Some(Film {
            bytes,
            format,
            starts,
        }))
    }

    /// When each frame appears, in seconds from the first.
    pub fn starts(&self) -> &[f32] {
        &self.starts
    }

    /// One frame as it shows. That takes decoding those before it.
    pub fn frame(&self, index: usize) -> Result<Picture, PictureError> {
        let mut stored = Stored::read(Cursor::new(&self.bytes))?;
        let frame = self
            .frames()
            .map_err(Cause::from)?
            .nth(index)
            .ok_or(Cause::CutShort)?;
        Ok(stored.displayed_frame(frame.map_err(Cause::from)?.into_buffer().into())?)
    }

    /// Every frame, as `prepare` makes it. Where they have over two million pixels in all, each keeps
    /// only a lattice of them, and [`Picture::frame`] gives the size that it had.
    pub fn thinned(
        &self,
        prepare: impl Fn(Picture) -> Picture,
    ) -> Result<Vec<Picture>, PictureError> {
        let mut stored = Stored::read(Cursor::new(&self.bytes))?;
        let thin = |(frame, phase): (image::ImageResult<image::Frame>, u32)| {
            let picture = prepare(stored.displayed_frame(frame?.into_buffer().into())?);
            let excess = (picture.size().area() * self.starts.len()) as f64 / KEPT_PIXELS as f64;
            Ok::<_, Cause>(picture.thinned(excess.sqrt().ceil() as u32, phase))
        };
        let frames = self.frames().map_err(Cause::from)?.take(self.starts.len());
        Ok(frames.zip(0..).map(thin).collect::<Result<_, _>>()?)
    }

    fn frames(&self) -> image::ImageResult<Frames<'_>> {
        let file = Cursor::new(&self.bytes[..]);
        Ok(match self.format {
            ImageFormat::Gif => GifDecoder::new(file)?.into_frames(),
            ImageFormat::Png => PngDecoder::new(file)?.apng()?.into_frames(),
            _ => WebPDecoder::new(file)?.into_frames(),
        })
    }
}

impl std::fmt::Debug for Film {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Film({} frames)", self.starts.len())
    }
}

fn check_length(frames: usize, size: Size) -> Result<(), Cause> {
    match frames > MOST_FRAMES || frames as u64 * size.area() as u64 > MOST_PIXELS {
        true => Err(Cause::LongAnimation),
        false => Ok(()),
    }
}
