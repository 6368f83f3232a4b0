//! From a file's colour space to sRGB display values, and back.

use moxcms::{CmsError, ColorProfile, DataColorSpace, Layout, TransformOptions};
use rayon::prelude::*;

/// Pixels converted at a time: few enough to stay in the cache.
const BATCH: usize = 4096;

/// The sRGB curve, from linear light to a display value.
pub fn to_display(linear: f32) -> f32 {
    if linear <= 0.003_130_8 {
        linear * 12.92
    } else {
        1.055 * (linear.powf(1.0 / 2.4) - 1.0) + 1.0
    }
}

/// The inverse of [`to_display`].
pub fn to_linear(display: f32) -> f32 {
    if display <= 0.040_45 {
        display / 12.92
    } else {
        ((display - 1.0) / 1.055 + 1.0).powf(2.4)
    }
}

/// What a screen shows for `value`: the nearest number in 0..1, and 0 for NaN.
#[inline]
pub fn shown(value: f32) -> f32 {
    let above = if value > 0.0 { value } else { 0.0 };
    if above < 1.0 { above } else { 1.0 }
}

/// Converts pixels described by `profile` to sRGB. Under a CMYK profile their four values are inks.
pub fn to_srgb(pixels: &mut [[f32; 4]], profile: &ColorProfile) -> Result<(), CmsError> {
    let (layout, values) = match profile.color_space {
        DataColorSpace::Gray => (Layout::Gray, 1),
        DataColorSpace::Cmyk => (Layout::Rgba, 4),
        _ => (Layout::Rgb, 3),
    };
    let srgb = ColorProfile::new_srgb();
    let options = TransformOptions::default();
    let transform = profile.create_transform_f32(layout, &srgb, Layout::Rgb, options)?;
    pixels.par_chunks_mut(BATCH).try_for_each(|batch| {
        let mut stored = Vec::with_capacity(batch.len() * values);
        for pixel in batch.iter() {
            stored.extend_from_slice(&pixel[..values]);
        }
        let mut converted = vec![[0.0; 3]; batch.len()];
        transform.transform(&stored, converted.as_flattened_mut())?;
        for (pixel, colour) in batch.iter_mut().zip(converted) {
            let [red, green, blue] = colour.map(shown);
            *pixel = [red, green, blue, if values == 4 { 1.0 } else { pixel[3] }];
        }
        Ok(())
    })
}
