//! Writes an animation that loops. Each frame is compressed as soon as it is drawn.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use image::ExtendedColorType;
use image::codecs::webp::WebPEncoder;

use super::check_length;
use crate::files;
use crate::picture::animation::gif_frame;
use crate::picture::{Cause, Picture, PictureError, Size};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Gif,
    Png,
    WebP,
}

/// An animation that is yet to be drawn: where it goes, its size and the times of its frames.
pub struct Footage {
    path: PathBuf,
    format: Format,
    size: Size,
    /// When each frame appears and when the last ends, in the format's own ticks.
    ticks: Vec<u32>,
}

/// A picture, and the ticks for which it shows.
type Frame = (Picture, u16);

impl Footage {
    /// Plans a `duration` at a `rate` of 1 to 60 frames a second, in the format that the ending
    /// of `path` names. Whatever would stop it from being written is found out here.
    pub fn new(
        path: impl AsRef<Path>,
        size: Size,
        duration: Duration,
        rate: u32,
    ) -> Result<Footage, PictureError> {
        let (path, rate) = (path.as_ref(), rate.clamp(1, 60));
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match ending.to_str() {
            Some("gif") if rate > 50 => return Err(Cause::FastGif.at(path)),
            Some("gif") => Format::Gif,
            Some("png" | "apng") => Format::Png,
            Some("webp") => Format::WebP,
            _ => return Err(Cause::NotForAnimation.at(path)),
        };
        let frames = ((duration.as_secs_f64() * f64::from(rate)).round() as usize).max(1);
        check_length(frames, size).map_err(|cause| cause.at(path))?;
        if format == Format::Gif && size.width.max(size.height) > u32::from(u16::MAX) {
            return Err(failed("a GIF has at most 65535 pixels along a side").at(path));
        }
        files::check_writable(path)?;
        let tick = |frame: u32| (frame * format.ticks_per_second() + rate / 2) / rate;
        Ok(Footage {
            path: path.to_owned(),
            format,
            size,
            ticks: (0..=frames as u32).map(tick).collect(),
        })
    }

    /// Calls `draw` with each frame's time in seconds, which is exactly when the file will show it.
    /// A picture of another size is scaled.
    pub fn save<E: From<PictureError>>(
        &self,
        mut draw: impl FnMut(f32) -> Result<Picture, E>,
    ) -> Result<(), E> {
        let mut failure = None;
        let frames = self.ticks.array_windows().map_while(|&[start, end]| {
            let drawn = draw(start as f32 / self.format.ticks_per_second() as f32);
            let picture = drawn.map_err(|error| failure = Some(error)).ok()?;
            Some((picture.resized(self.size), (end - start) as u16))
        });
        let bytes = match self.format {
            Format::Gif => self.gif(frames).map_err(failed),
            Format::Png => self.png(frames).map_err(failed),
            Format::WebP => self.webp(frames),
        };
        failure.map_or(Ok(()), Err)?;
        let bytes = bytes.map_err(|cause| cause.at(&self.path))?;
        Ok(files::write(&self.path, bytes).map_err(PictureError::from)?)
    }

    fn gif(&self, frames: impl Iterator<Item = Frame>) -> Result<Vec<u8>, gif::EncodingError> {
        let Size { width, height } = self.size;
        let mut encoder = gif::Encoder::new(vec![], width as u16, height as u16, &[])?;
        encoder.set_repeat(gif::Repeat::Infinite)?;
        for (picture, delay) in frames {
            encoder.write_lzw_pre_encoded_frame(&gif::Frame {
                delay,
                ..gif_frame(&picture)
            })?;
        }
        encoder.into_inner()
    }

    fn png(&self, frames: impl Iterator<Item = Frame>) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = vec![];
        let mut encoder = png::Encoder::new(&mut bytes, self.size.width, self.size.height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_animated(self.ticks.len() as u32 - 1, 0)?;
        let mut writer = encoder.write_header()?;
        for (picture, delay) in frames {
            writer.set_frame_delay(delay, self.format.ticks_per_second() as u16)?;
            writer.write_image_data(&picture.to_rgba8())?;
        }
        writer.finish()?;
        Ok(bytes)
    }

    /// `image` writes only still pictures, so each one's lossless chunk is put in a frame here.
    fn webp(&self, frames: impl Iterator<Item = Frame>) -> Result<Vec<u8>, Cause> {
        const HAS_ALPHA_AND_FRAMES: u8 = 0x12;
        const REPLACES: u8 = 0x02;
        const FILE_HEADER: usize = 12;
        let three_bytes = |value: u32| value.to_le_bytes()[..3].to_vec();
        let Size { width, height } = self.size;
        let size = [width - 1, height - 1].map(three_bytes).concat();
        let mut body = b"WEBP".to_vec();
        body.extend(chunk(b"VP8X", &[&[HAS_ALPHA_AND_FRAMES, 0, 0, 0], &size]));
        // No background, and no end to the loop.
        body.extend(chunk(b"ANIM", &[&[0; 6]]));
        for (picture, delay) in frames {
            let (mut still, pixels) = (vec![], picture.to_rgba8());
            WebPEncoder::new_lossless(&mut still).encode(
                &pixels,
                width,
                height,
                ExtendedColorType::Rgba8,
            )?;
            let (corner, delay) = ([0; 6], three_bytes(delay.into()));
            body.extend(chunk(
                b"ANMF",
                &[&corner, &size, &delay, &[REPLACES], &still[FILE_HEADER..]],
            ));
        }
        u32::try_from(body.len()).map_err(|_| failed("a WebP holds at most 4 GiB"))?;
        Ok(chunk(b"RIFF", &[&body]))
    }
}

impl Format {
    fn ticks_per_second(self) -> u32 {
        if self == Format::Gif { 100 } else { 1000 }
    }
}

/// A chunk of a RIFF file, whose parts add up to an even length.
fn chunk(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [name, &(body.len() as u32).to_le_bytes(), &body[..]].concat()
}

fn failed(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Cause {
    Cause::Write(io::Error::other(error))
}
