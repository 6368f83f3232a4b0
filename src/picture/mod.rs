//! Pixels in and out.
//!
//! A [`Picture`] holds what a screen would show: sRGB-encoded values with straight alpha, top row
//! first. Alpha is the weight that a fit gives a pixel, so transparency, masks and crops are one
//! thing, except to a fit of alpha itself. Whatever a file holds is brought to that form once, in `decode`.

mod animation;
mod channel;
mod colour;
mod decode;
mod encode;
mod error;
mod film;
mod geometry;
mod inks;
mod jpeg;
mod lattice;
mod media;
mod png;
mod reel;
mod resize;
mod stand_ins;
mod svg;
#[allow(missing_docs)]
mod texture;
mod tiff;

use std::ops::Range;

use rayon::prelude::*;

pub use animation::Animation;
pub use channel::{CHANNELS, Channel, Filter, Wrap};
pub(crate) use colour::shown;
pub use encode::Depth;
pub use error::{Cause, PictureError};
pub use film::{Film, Footage};
pub use geometry::{Crop, GeometryError, Size};
pub(crate) use media::Medium;
pub use media::{Media, MediumName};
pub use reel::Reel;
pub use texture::Dimension;
#[doc(hidden)]
pub use texture::{Shape, Texels, Texture};

/// RGBA display values with straight alpha, top row first.
#[derive(Clone, PartialEq)]
pub struct Picture {
    size: Size,
    pixels: Vec<[f32; 4]>,
    /// Where its pixels lie, if they are only some of a larger frame's.
    lattice: Option<lattice::Lattice>,
    /// As its alpha, what masks and crops have multiplied alpha by.
    mask: Option<Box<Picture>>,
}

impl Picture {
    /// # Panics
    /// If there is not exactly one pixel for each place in `size`.
    pub fn new(size: Size, pixels: Vec<[f32; 4]>) -> Self {
        assert_eq!(pixels.len(), size.area(), "pixels in a {size} picture");
        Self {
            size,
            pixels,
            lattice: None,
            mask: None,
        }
    }

    /// Paints each pixel from its column and its row, counted from the top left.
    pub fn from_fn(size: Size, paint: impl Fn(u32, u32) -> [f32; 4] + Sync) -> Self {
        let mut pixels = vec![[0.0; 4]; size.area()];
        let rows = pixels.par_chunks_mut(size.width as usize);
        rows.enumerate().for_each(|(y, row)| {
            for (x, pixel) in (0..).zip(row) {
                *pixel = paint(x, y as u32);
            }
        });
        Self::new(size, pixels)
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Row by row, from the top.
    pub fn pixels(&self) -> &[[f32; 4]] {
        &self.pixels
    }

    /// The pixel in column `x` and row `y`, counted from the top left.
    pub fn pixel(&self, x: u32, y: u32) -> [f32; 4] {
        self.row(y as usize)[x as usize]
    }

    /// The opaque picture seen when this one lies on `background`.
    pub fn over(&self, background: [f32; 3]) -> Self {
        self.repainted(|x, y| {
            let pixel = self.pixel(x, y);
            let blend = |i: usize| pixel[i] * pixel[3] + background[i] * (1.0 - pixel[3]);
            [blend(0), blend(1), blend(2), 1.0]
        })
    }

    /// The same for the picture as it was before its masks and crops, which then apply again.
    pub(crate) fn masked_over(&self, background: [f32; 3]) -> Self {
        let own = self.repainted(|x, y| self.unmasked(x, y));
        own.over(background).weighted(|x, y| self.weight(x, y))
    }

    /// The same pixels, of which those that masks and crops leave out are plainly transparent.
    pub(crate) fn cut_out(&self) -> Self {
        self.repainted(|x, y| self.pixel(x, y))
    }

    /// Whether something shows through it where masks and crops let it count.
    pub fn has_transparency(&self) -> bool {
        match &self.mask {
            Some(mask) => {
                std::iter::zip(&self.pixels, &mask.pixels).any(|(own, mask)| own[3] < mask[3])
            }
            None => !self.is_opaque(),
        }
    }

    /// A pixel with its own alpha, wherever masks and crops let it count at all.
    pub(crate) fn unmasked(&self, x: u32, y: u32) -> [f32; 4] {
        let [red, green, blue, alpha] = self.pixel(x, y);
        let weight = self.weight(x, y).max(f32::MIN_POSITIVE);
        [red, green, blue, alpha / weight]
    }

    /// How much masks and crops let a pixel count.
    pub(crate) fn weight(&self, x: u32, y: u32) -> f32 {
        self.mask.as_ref().map_or(1.0, |mask| mask.pixel(x, y)[3])
    }

    /// Whether nothing shows through it anywhere.
    pub fn is_opaque(&self) -> bool {
        self.pixels.iter().all(|pixel| pixel[3] == 1.0)
    }

    /// The picture whose colours, multiplied by alpha, are the ones here.
    pub(crate) fn unpremultiplied(mut self) -> Self {
        for [red, green, blue, alpha] in &mut self.pixels {
            for channel in [red, green, blue] {
                *channel = (*channel / alpha.max(f32::MIN_POSITIVE)).min(1.0);
            }
        }
        self
    }

    /// Multiplies alpha by the grey of `mask`, which is stretched to fit. Where the mask is
    /// transparent it counts as black.
    pub fn masked(&self, mask: &Self) -> Self {
        let mask = mask.resized(self.size);
        self.weighted(|x, y| {
            let [red, green, blue, alpha] = mask.pixel(x, y);
            (red + green + blue) / 3.0 * alpha
        })
    }

    /// The same picture at the same size, with alpha 0 outside `crop`.
    pub fn within(&self, crop: Crop) -> Self {
        self.weighted(|x, y| f32::from(crop.contains(x, y)))
    }

    /// The smallest rectangle of it that holds every pixel with weight, if there is any.
    pub(crate) fn trimmed(&self) -> Option<Self> {
        let [columns, rows] = self.extent()?;
        let size = Size {
            width: columns.len() as u32,
            height: rows.len() as u32,
        };
        Some(Self::from_fn(size, |x, y| {
            self.pixel(columns.start as u32 + x, rows.start as u32 + y)
        }))
    }

    /// The columns and the rows, from the top, of that rectangle.
    pub(crate) fn extent(&self) -> Option<[Range<usize>; 2]> {
        let counts = |pixel: &[f32; 4]| pixel[3] > 0.0;
        let rows = self.pixels.chunks(self.size.width as usize).enumerate();
        let extents = rows.filter_map(|(y, row)| {
            Some([
                row.iter().position(counts)?..row.iter().rposition(counts)? + 1,
                y..y + 1,
            ])
        });
        extents.reduce(|[columns, rows], [own, row]| {
            [
                columns.start.min(own.start)..columns.end.max(own.end),
                rows.start..row.end,
            ]
        })
    }

    pub(crate) fn weighted(&self, weight: impl Fn(u32, u32) -> f32 + Sync) -> Self {
        let mask = Self::from_fn(self.size, |x, y| [self.weight(x, y) * weight(x, y); 4]);
        Self {
            mask: Some(mask.into()),
            ..self.repainted(|x, y| {
                let [red, green, blue, alpha] = self.pixel(x, y);
                [red, green, blue, alpha * weight(x, y)]
            })
        }
    }

    fn row(&self, y: usize) -> &[[f32; 4]] {
        let width = self.size.width as usize;
        &self.pixels[y * width..][..width]
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Picture({})", self.size)
    }
}
