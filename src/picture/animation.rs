//! A fit's progress as a looping GIF.

use std::path::Path;

use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame, ImageResult, RgbaImage};

use super::encode::eight_bits;
use super::{Cause, Picture, PictureError, Size};
use crate::files;

const LONGEST_SIDE: u32 = 512;
const MOST_FRAMES: usize = 100;
const FRAME_MILLISECONDS: u32 = 80;
const LAST_FRAME_MILLISECONDS: u32 = 2000;
/// The palette is learnt from one pixel in this many.
const PALETTE_SAMPLING: i32 = 10;

/// Frames on their way to a GIF. However many are recorded, it keeps an even choice of about a
/// hundred at most, with the first and the last among them.
#[derive(Debug)]
pub struct Animation {
    size: Size,
    /// Every `stride`th frame recorded, and the latest.
    frames: Vec<(usize, RgbaImage)>,
    stride: usize,
}

impl Animation {
    /// An animation of pictures of `size`, shrunk to at most 512 pixels a side.
    pub fn new(size: Size) -> Self {
        Self {
            size: size.at_most(LONGEST_SIDE),
            frames: Vec::new(),
            stride: 1,
        }
    }

    /// The size of a frame. Pictures of any other size are scaled to it.
    pub fn size(&self) -> Size {
        self.size
    }

    pub fn record(&mut self, picture: &Picture) {
        let number = self.frames.last().map_or(0, |(last, _)| last + 1);
        if self.frames.len() > MOST_FRAMES {
            self.stride *= 2;
        }
        self.frames.retain(|(kept, _)| kept % self.stride == 0);
        let frame = picture.resized(self.size).buffer(eight_bits);
        self.frames.push((number, frame));
    }

    /// Writes a GIF that rests on its last frame before it loops.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), PictureError> {
        let path = path.as_ref();
        let bytes = self.encode().map_err(|error| Cause::from(error).at(path))?;
        Ok(files::write(path, bytes)?)
    }

    fn encode(&self) -> ImageResult<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = GifEncoder::new_with_speed(&mut bytes, PALETTE_SAMPLING);
        encoder.set_repeat(Repeat::Infinite)?;
        for (index, (_, pixels)) in self.frames.iter().enumerate() {
            let milliseconds = if index + 1 == self.frames.len() {
                LAST_FRAME_MILLISECONDS
            } else {
                FRAME_MILLISECONDS
            };
            let delay = Delay::from_numer_denom_ms(milliseconds, 1);
            encoder.encode_frame(Frame::from_parts(pixels.clone(), 0, 0, delay))?;
        }
        drop(encoder);
        Ok(bytes)
    }
}
