//! From a file of any form to display values.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;

use image::codecs::tiff::TiffDecoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};
use moxcms::{ColorProfile, DataColorSpace};
use rayon::prelude::*;

use super::{Cause, Picture, PictureError, Size, colour, inks, jpeg, png, svg, tiff};

/// What a decoder may allocate beyond two copies of the pixels that its header announces.
const SPARE_BYTES: u64 = 64 << 20;
/// The most light that a texel holds: far above the sun's, with room for a shader to square it.
const BRIGHTEST: f32 = 1e15;

impl Picture {
    /// Reads a picture file. Its format is known by its content, not by its name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, PictureError> {
        open(path.as_ref(), Floats::Displayed)
    }

    /// Reads the bytes of a picture file.
    pub fn decode(bytes: &[u8]) -> Result<Self, PictureError> {
        Ok(read(Cursor::new(bytes), Floats::Displayed)?)
    }

    /// Reads a picture for a shader's channel. That is as [`Picture::open`] does, but the floats of an
    /// EXR, an HDR or a TIFF stay as they are: linear, and also above 1.
    pub fn open_texels(path: impl AsRef<Path>) -> Result<Self, PictureError> {
        open(path.as_ref(), Floats::AsTheyAre)
    }

    /// The same for the bytes of a file.
    pub fn decode_texels(bytes: &[u8]) -> Result<Self, PictureError> {
        Ok(read(Cursor::new(bytes), Floats::AsTheyAre)?)
    }

    /// Whether a file's texels may differ from its picture.
    pub(crate) fn may_hold_floats(bytes: &[u8]) -> bool {
        use ImageFormat::{Hdr, OpenExr, Tiff};
        matches!(image::guess_format(bytes), Ok(Hdr | OpenExr | Tiff))
    }
}

/// What becomes of a file's floats.
#[derive(Clone, Copy, PartialEq)]
enum Floats {
    Displayed,
    AsTheyAre,
}

fn open(path: &Path, floats: Floats) -> Result<Picture, PictureError> {
    let file = File::open(path).map_err(Cause::from);
    file.and_then(|file| read(BufReader::new(file), floats))
        .map_err(|cause| cause.at(path))
}

fn read(mut file: impl BufRead + Seek, floats: Floats) -> Result<Picture, Cause> {
    let start = file.fill_buf()?;
    let start = &start[..start.len().min(1024)];
    if svg::is_markup(start) {
        return svg::read(file);
    }
    if let Some(name) = unsupported_format(start) {
        return Err(Cause::Unsupported(name));
    }
    let stored = Stored::read(file)?;
    if floats == Floats::Displayed || stored.image.as_flat_samples_f32().is_none() {
        return stored.displayed();
    }
    let mut pixels = widened(&stored.image);
    // A filter would spread these, since it multiplies them by 0.
    let finite = |value: f32| {
        if value.is_nan() {
            0.0
        } else {
            value.clamp(-BRIGHTEST, BRIGHTEST)
        }
    };
    pixels
        .par_iter_mut()
        .for_each(|pixel| *pixel = pixel.map(finite));
    Ok(Picture::new(
        Size::new(stored.image.width(), stored.image.height())?,
        pixels,
    ))
}

/// The name of a format that people bring, and that no light and well-kept Rust library reads.
fn unsupported_format(start: &[u8]) -> Option<&'static str> {
    // An ISO media file starts with a list of the brands that it conforms to.
    let brands = match start {
        [0, 0, 0, length, b'f', b't', b'y', b'p', ..] => start.get(8..usize::from(*length))?,
        _ => &[],
    };
    let has = |names: &[&[u8; 4]]| {
        brands
            .as_chunks()
            .0
            .iter()
            .any(|brand| names.contains(&brand))
    };
    Some(match start {
        _ if has(&[b"avif", b"avis"]) => "an AVIF picture",
        _ if has(&[b"heic", b"heix", b"hevc", b"mif1", b"msf1"]) => "a HEIC (HEIF) picture",
        [0xFF, 0x0A, ..] | [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => "a JPEG XL picture",
        [0, 0, 0, 12, b'j', b'P', b' ', b' ', ..] => "a JPEG 2000 picture",
        [b'8', b'B', b'P', b'S', ..] => "a Photoshop file",
        [b'%', b'P', b'D', b'F', ..] => "a PDF file",
        [0x1F, 0x8B, ..] => "a gzip file, such as an SVGZ",
        _ => return None,
    })
}

/// A file's values, turned upright but still in its own colour space.
pub(super) struct Stored {
    image: DynamicImage,
    orientation: Orientation,
    is_premultiplied: bool,
    profile: Option<ColorProfile>,
}

impl Stored {
    /// Another frame of the same file, as a screen shows it.
    pub fn displayed_frame(&mut self, frame: DynamicImage) -> Result<Picture, Cause> {
        self.image = frame;
        self.image.apply_orientation(self.orientation);
        self.displayed()
    }

    fn displayed(&self) -> Result<Picture, Cause> {
        let (image, is_premultiplied) = (&self.image, self.is_premultiplied);
        let mut pixels = widened(image);
        let is_float = image.as_flat_samples_f32().is_some();
        if is_float || is_premultiplied {
            let pixels = pixels.par_iter_mut();
            pixels.for_each(|pixel| *pixel = in_range(*pixel, is_premultiplied));
        }
        match &self.profile {
            Some(profile) => colour::to_srgb(&mut pixels, profile)?,
            None if is_float => pixels.par_iter_mut().for_each(|pixel| {
                for value in &mut pixel[..3] {
                    *value = colour::to_display(*value);
                }
            }),
            None => {}
        }
        let size = Size::new(image.width(), image.height())?;
        Ok(Picture::new(size, pixels))
    }

    pub fn read(mut file: impl BufRead + Seek) -> Result<Self, Cause> {
        let format = ImageReader::new(&mut file).with_guessed_format()?.format();
        let format = format.filter(ImageFormat::reading_enabled);
        let format = format.ok_or(Cause::UnknownContent)?;
        let is_premultiplied = match format {
            ImageFormat::Tiff => tiff::is_premultiplied(&mut file)?,
            _ => format == ImageFormat::OpenExr,
        };

        file.rewind()?;
        let mut decoder = ImageReader::with_format(&mut file, format).into_decoder()?;
        let (width, height) = decoder.dimensions();
        let size = Size::new(width, height)?;
        let mut limits = Limits::default();
        limits.max_alloc = Some(SPARE_BYTES + 2 * (size.area() * size_of::<[f32; 4]>()) as u64);
        decoder.set_limits(limits)?;
        // Damaged metadata is no reason to refuse sound pixels.
        let mut profile = decoder.icc_profile().unwrap_or_default();
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let mut image = DynamicImage::from_decoder(decoder)?;
        if format == ImageFormat::Tiff && profile.is_none() {
            // Under any limits, `image` drops a TIFF's profile if it is large beside the pixels.
            file.rewind()?;
            profile = TiffDecoder::new(&mut file)?
                .icc_profile()
                .unwrap_or_default();
        }
        if format == ImageFormat::Jpeg && jpeg::is_cut_short(&mut file, size)? {
            return Err(Cause::CutShort);
        }

        // A profile that is damaged, or made for other channels, is ignored, as browsers ignore it.
        let mut profile = profile.and_then(|bytes| ColorProfile::new_from_slice(&bytes).ok());
        match profile.as_ref().map(|profile| profile.color_space) {
            Some(DataColorSpace::Rgb) => {}
            Some(DataColorSpace::Gray) if !image.color().has_color() => {}
            Some(DataColorSpace::Cmyk) => match inks::read(&mut file, format, size)? {
                Some(inks) => image = inks,
                None => profile = None,
            },
            _ => profile = None,
        }
        if format == ImageFormat::Png {
            profile = png::profile(file, profile)?;
        }
        image.apply_orientation(orientation);
        Ok(Self {
            image,
            orientation,
            is_premultiplied,
            profile,
        })
    }
}

fn widened(image: &DynamicImage) -> Vec<[f32; 4]> {
    let color = image.color();
    let channels = usize::from(color.channel_count());
    let bytes = image.as_bytes();
    match color.bytes_per_pixel() / color.channel_count() {
        1 => rgba(bytes, channels, |value| f32::from(value) / 255.0),
        2 => rgba(bytemuck::cast_slice(bytes), channels, |value: u16| {
            f32::from(value) / 65535.0
        }),
        _ => rgba(bytemuck::cast_slice(bytes), channels, |value: f32| value),
    }
}

fn rgba<T: Copy + Sync>(
    samples: &[T],
    channels: usize,
    unit: impl Fn(T) -> f32 + Sync,
) -> Vec<[f32; 4]> {
    let pixels = samples.par_chunks_exact(channels);
    pixels
        .map(|pixel| match *pixel {
            [grey] => [unit(grey), unit(grey), unit(grey), 1.0],
            [grey, alpha] => [grey, grey, grey, alpha].map(&unit),
            [red, green, blue] => [unit(red), unit(green), unit(blue), 1.0],
            _ => std::array::from_fn(|i| unit(pixel[i])),
        })
        .collect()
}

/// The pixel with straight alpha and every value in 0..1.
fn in_range([red, green, blue, alpha]: [f32; 4], premultiplied: bool) -> [f32; 4] {
    let coverage = if premultiplied && alpha > 0.0 {
        alpha.min(1.0)
    } else {
        1.0
    };
    [red / coverage, green / coverage, blue / coverage, alpha].map(colour::shown)
}
