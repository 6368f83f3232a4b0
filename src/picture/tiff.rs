//! What `image` does not tell of a TIFF file.

use std::io::{BufRead, Seek};

use tiff::decoder::Decoder;
use tiff::tags::{ExtraSamples, PhotometricInterpretation as Photometric, Tag};

use super::Cause;

/// Whether the colours are premultiplied by alpha. Forms that `image` cannot read are refused by name.
pub fn is_premultiplied(file: impl BufRead + Seek) -> Result<bool, Cause> {
    // `image` reports a damaged file.
    let Ok(mut decoder) = Decoder::new(file) else {
        return Ok(false);
    };
    let mut first = |tag| -> Option<u16> {
        let values = decoder.find_tag_unsigned_vec(tag).ok()??;
        values.first().copied()
    };
    let extra = first(Tag::ExtraSamples).and_then(ExtraSamples::from_u16);
    let unread = match first(Tag::PhotometricInterpretation).and_then(Photometric::from_u16) {
        Some(Photometric::YCbCr) => "a YCbCr TIFF",
        Some(Photometric::RGBPalette) => "a palette TIFF",
        Some(Photometric::CIELab) => "a Lab TIFF",
        Some(Photometric::BlackIsZero | Photometric::WhiteIsZero) if extra.is_some() => {
            "a grey TIFF with alpha"
        }
        _ => return Ok(extra == Some(ExtraSamples::AssociatedAlpha)),
    };
    Err(Cause::Unsupported(unread))
}
