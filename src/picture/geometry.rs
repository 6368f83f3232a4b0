//! Sizes and rectangles in pixels, and how they are spelled.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A width and a height in pixels, spelled `WxH`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

/// A rectangle of pixels counted from the top left, spelled `WxH+X+Y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Crop {
    /// Its first column.
    pub left: u32,
    /// Its first row.
    pub top: u32,
    /// Its width and height.
    pub size: Size,
}

/// Why a size or a crop is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GeometryError {
    /// The text is not `WxH`.
    #[error("expected WIDTHxHEIGHT, such as 640x360")]
    SizeSpelling,
    /// The text is not `WxH+X+Y`.
    #[error("expected WIDTHxHEIGHT+LEFT+TOP, such as 200x100+40+0")]
    CropSpelling,
    /// A side is 0.
    #[error("{0} has no pixels")]
    Empty(Size),
    /// It has more than [`Size::MAX_PIXELS`].
    #[error("{0} is past the limit of {max} pixels (8192x8192)", max = Size::MAX_PIXELS)]
    TooLarge(Size),
    /// A side is longer than [`Size::MAX_SIDE`].
    #[error("{0} is past the limit of {max} pixels a side", max = Size::MAX_SIDE)]
    TooLong(Size),
}

impl Size {
    /// The most pixels in one picture, which then takes 1 GiB.
    pub const MAX_PIXELS: u64 = 8192 * 8192;

    /// A sliver pays for whole tiles, so its memory would outgrow its pixels.
    pub const MAX_SIDE: u32 = 1 << 17;

    /// A size with at least one pixel, and within the limits.
    pub fn new(width: u32, height: u32) -> Result<Self, GeometryError> {
        let size = Self { width, height };
        match u64::from(width) * u64::from(height) {
            0 => Err(GeometryError::Empty(size)),
            1..=Self::MAX_PIXELS if width.max(height) > Self::MAX_SIDE => {
                Err(GeometryError::TooLong(size))
            }
            1..=Self::MAX_PIXELS => Ok(size),
            _ => Err(GeometryError::TooLarge(size)),
        }
    }

    /// The number of pixels.
    pub fn area(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// This size, shrunk if need be to have no side over `longest`, with its aspect kept.
    pub fn at_most(self, longest: u32) -> Self {
        let scale = (f64::from(longest) / f64::from(self.width.max(self.height))).min(1.0);
        let side = |length: u32| ((f64::from(length) * scale).round() as u32).max(1);
        Self {
            width: side(self.width),
            height: side(self.height),
        }
    }
}

impl FromStr for Size {
    type Err = GeometryError;

    fn from_str(text: &str) -> Result<Self, GeometryError> {
        let (width, height) = pair(text, &['x', 'X', '×']).ok_or(GeometryError::SizeSpelling)?;
        Self::new(width, height)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl Crop {
    /// Whether the pixel in column `x` and row `y` lies inside.
    pub fn contains(self, x: u32, y: u32) -> bool {
        let inside = |at: u32, start, length| at >= start && at - start < length;
        inside(x, self.left, self.size.width) && inside(y, self.top, self.size.height)
    }
}

impl FromStr for Crop {
    type Err = GeometryError;

    fn from_str(text: &str) -> Result<Self, GeometryError> {
        let (size, corner) = text.split_once('+').ok_or(GeometryError::CropSpelling)?;
        let (left, top) = pair(corner, &['+']).ok_or(GeometryError::CropSpelling)?;
        let size = size.parse()?;
        Ok(Self { left, top, size })
    }
}

impl fmt::Display for Crop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}+{}", self.size, self.left, self.top)
    }
}

fn pair(text: &str, separators: &[char]) -> Option<(u32, u32)> {
    let (first, second) = text.split_once(separators)?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}
