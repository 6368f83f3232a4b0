//! The inks of a CMYK file. `image` mixes them to RGB by a plain formula, which is too soon for a
//! colour profile.

use std::io::{BufRead, Seek};

use image::error::DecodingError;
use image::{DynamicImage, ImageBuffer, ImageError, ImageFormat, ImageResult};
use tiff::decoder::{DecodingResult, Limits};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Size;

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
    Size { width, height }: Size,
) -> Result<Option<DynamicImage>, zune_jpeg::errors::DecodeErrors> {
    let options = DecoderOptions::default()
        .set_max_width(width as usize)
        .set_max_height(height as usize)
        .jpeg_set_out_colorspace(ColorSpace::CMYK);
    let mut decoder = JpegDecoder::new_with_options(file, options);
    decoder.decode_headers()?;
    let Some(ColorSpace::CMYK | ColorSpace::YCCK) = decoder.input_colorspace() else {
        return Ok(None);
    };
    // JPEG files store the paper left bare, not the ink.
    let inks = decoder.decode()?.into_iter().map(|bare| 255 - bare);
    Ok(ImageBuffer::from_raw(width, height, inks.collect()).map(DynamicImage::ImageRgba8))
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
