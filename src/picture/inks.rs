//! The inks of a CMYK file. `image` mixes them to RGB by a plain formula, which is too soon for a
//! colour profile.

use std::io::{BufRead, Seek};

use image::error::DecodingError;
use image::{DynamicImage, ImageBuffer, ImageError, ImageFormat, ImageResult};
use tiff::decoder::{DecodingResult, Limits};

use super::{Size, jpeg};

/// Cyan, magenta, yellow and black in the places of RGBA, or `None` if the file is not CMYK.
pub fn read(
    mut file: impl BufRead + Seek,
    format: ImageFormat,
    size: Size,
) -> ImageResult<Option<DynamicImage>> {
    file.rewind()?;
    let inks = match format {
        ImageFormat::Jpeg => from_jpeg(file, size).map_err(Box::from),
        ImageFormat::Tiff => from_tiff(file, size).map_err(Box::from),
        _ => Ok(None),
    };
    inks.map_err(|cause: Box<dyn std::error::Error + Send + Sync>| {
        ImageError::Decoding(DecodingError::new(format.into(), cause))
    })
}

fn from_jpeg(
    file: impl BufRead + Seek,
    size: Size,
) -> Result<Option<DynamicImage>, zune_jpeg::errors::DecodeErrors> {
    let image = |inks| ImageBuffer::from_raw(size.width, size.height, inks);
    Ok(jpeg::inks(file, size)?
        .and_then(image)
        .map(DynamicImage::ImageRgba8))
}

fn from_tiff(
    file: impl BufRead + Seek,
    Size { width, height }: Size,
) -> tiff::TiffResult<Option<DynamicImage>> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = Size::MAX_PIXELS as usize * size_of::<[u16; 4]>();
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    let mut decoder = tiff::decoder::Decoder::new(file)?.with_limits(limits);
    let tiff::ColorType::CMYK(_) = decoder.colortype()? else {
        return Ok(None);
    };
    Ok(match decoder.read_image()? {
        DecodingResult::U8(inks) => {
            ImageBuffer::from_raw(width, height, inks).map(DynamicImage::ImageRgba8)
        }
        DecodingResult::U16(inks) => {
            ImageBuffer::from_raw(width, height, inks).map(DynamicImage::ImageRgba16)
        }
        _ => None,
    })
}
