//! From display values to a file.

use std::io::Cursor;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageBuffer, ImageFormat, Pixel, Rgb, Rgba};

use super::{Cause, Picture, PictureError, colour};
use crate::files;

const JPEG_QUALITY: u8 = 95;

/// Bits for each value in a file of whole numbers. EXR and HDR always hold floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    /// 8 bits.
    #[default]
    Eight,
    /// 16 bits, which only PNG and TIFF hold.
    Sixteen,
}

impl Picture {
    /// Writes the picture in the format that the extension of `path` names.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), PictureError> {
        self.save_with(path, Depth::Eight)
    }

    /// As [`Picture::save`], at a chosen depth.
    pub fn save_with(&self, path: impl AsRef<Path>, depth: Depth) -> Result<(), PictureError> {
        let path = path.as_ref();
        let bytes = format_of(path, depth)
            .and_then(|format| self.encode(format, depth))
            .map_err(|cause| cause.at(path))?;
        Ok(files::write(path, bytes)?)
    }

    /// Finds out whether [`Picture::save_with`] could write to `path`, before a long render.
    pub fn check_savable(path: impl AsRef<Path>, depth: Depth) -> Result<(), PictureError> {
        let path = path.as_ref();
        format_of(path, depth).map_err(|cause| cause.at(path))?;
        Ok(files::check_writable(path)?)
    }

    /// The bytes of an 8-bit PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>, PictureError> {
        Ok(self.encode(ImageFormat::Png, Depth::Eight)?)
    }

    /// Four bytes a pixel, each rounded to the nearest.
    pub fn to_rgba8(&self) -> Vec<u8> {
        self.buffer::<Rgba<u8>>(eight_bits).into_raw()
    }

    fn encode(&self, format: ImageFormat, depth: Depth) -> Result<Vec<u8>, Cause> {
        let holds_alpha = !matches!(format, ImageFormat::Jpeg | ImageFormat::Hdr);
        let alpha = holds_alpha && self.pixels.iter().any(|pixel| pixel[3] < 1.0);
        let is_float = matches!(format, ImageFormat::OpenExr | ImageFormat::Hdr);
        let image: DynamicImage = match (is_float, depth, alpha) {
            (true, _, true) => self.buffer::<Rgba<f32>>(premultiplied_light).into(),
            (true, _, false) => self.buffer::<Rgb<f32>>(premultiplied_light).into(),
            (_, Depth::Eight, true) => self.buffer::<Rgba<u8>>(eight_bits).into(),
            (_, Depth::Eight, false) => self.buffer::<Rgb<u8>>(eight_bits).into(),
            (_, Depth::Sixteen, true) => self.buffer::<Rgba<u16>>(sixteen_bits).into(),
            (_, Depth::Sixteen, false) => self.buffer::<Rgb<u16>>(sixteen_bits).into(),
        };
        let mut file = Cursor::new(Vec::new());
        if format == ImageFormat::Jpeg {
            image.write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))?;
        } else {
            image.write_to(&mut file, format)?;
        }
        Ok(file.into_inner())
    }

    pub(super) fn buffer<P: Pixel>(
        &self,
        store: impl Fn([f32; 4]) -> [P::Subpixel; 4],
    ) -> ImageBuffer<P, Vec<P::Subpixel>> {
        ImageBuffer::from_fn(self.size.width, self.size.height, |x, y| {
            *P::from_slice(&store(self.pixel(x, y))[..usize::from(P::CHANNEL_COUNT)])
        })
    }
}

fn format_of(path: &Path, depth: Depth) -> Result<ImageFormat, Cause> {
    use ImageFormat::{Bmp, Gif, Jpeg, WebP};
    match path.extension().and_then(ImageFormat::from_extension) {
        Some(Jpeg | WebP | Bmp | Gif) if depth == Depth::Sixteen => Err(Cause::NoSixteenBits),
        Some(format) if format.writing_enabled() => Ok(format),
        _ => Err(Cause::UnknownExtension),
    }
}

pub(super) fn eight_bits(pixel: [f32; 4]) -> [u8; 4] {
    pixel.map(|value| (value * 255.0 + 0.5) as u8)
}

fn sixteen_bits(pixel: [f32; 4]) -> [u16; 4] {
    pixel.map(|value| (value * 65535.0 + 0.5) as u16)
}

/// Light brighter than white is kept, since these formats can hold it.
fn premultiplied_light([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    let light = |value: f32| colour::to_linear(value.max(0.0)) * alpha;
    [light(red), light(green), light(blue), alpha]
}
