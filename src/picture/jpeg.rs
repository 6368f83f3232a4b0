//! What `image` does not tell of a JPEG file.

use std::io::{self, BufRead, Seek, SeekFrom};

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Size;

const END_MARKER: [u8; 2] = [0xFF, 0xD9];

/// Whether the file ends before its pixels do. `image` would make the rest grey without a word.
pub fn is_cut_short(mut file: impl BufRead + Seek, size: Size) -> io::Result<bool> {
    let mut end = [0; 2];
    file.seek(SeekFrom::End(-2))?;
    file.read_exact(&mut end)?;
    // Phones put a video after the marker, so without one at the end only decoding tells.
    if end == END_MARKER {
        return Ok(false);
    }
    file.rewind()?;
    let decoded = JpegDecoder::new_with_options(file, options(size).set_strict_mode(true)).decode();
    Ok(matches!(decoded, Err(DecodeErrors::ExhaustedData)))
}

/// Four inks for each pixel, or `None` if the file is not CMYK.
pub fn inks(file: impl BufRead + Seek, size: Size) -> Result<Option<Vec<u8>>, DecodeErrors> {
    let options = options(size).jpeg_set_out_colorspace(ColorSpace::CMYK);
    let mut decoder = JpegDecoder::new_with_options(file, options);
    decoder.decode_headers()?;
    let Some(ColorSpace::CMYK | ColorSpace::YCCK) = decoder.input_colorspace() else {
        return Ok(None);
    };
    // JPEG files store the paper left bare, not the ink.
    Ok(Some(
        decoder
            .decode()?
            .into_iter()
            .map(|bare| 255 - bare)
            .collect(),
    ))
}

fn options(Size { width, height }: Size) -> DecoderOptions {
    DecoderOptions::default()
        .set_max_width(width as usize)
        .set_max_height(height as usize)
}
