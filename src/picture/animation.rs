//! A fit's progress as a looping GIF.

use std::io;
use std::path::Path;

use gif::{Encoder, EncodingError, Frame, Repeat};

use super::{Cause, Picture, PictureError, Reel, Size};
use crate::files;

const LONGEST_SIDE: u32 = 512;
/// In hundredths of a second.
const FRAME_DELAY: u16 = 8;
const LAST_FRAME_DELAY: u16 = 200;
/// The palette is learnt from one pixel in this many.
const PALETTE_SAMPLING: i32 = 10;

/// A [`Reel`] of frames. Each is compressed as it comes, so saving takes next to no time.
#[derive(Debug)]
pub struct Animation {
    size: Size,
    frames: Reel<Frame<'static>>,
}

impl Animation {
    /// An animation of pictures of `size`, shrunk to at most 512 pixels a side.
    pub fn new(size: Size) -> Self {
        Self {
            size: size.at_most(LONGEST_SIDE),
            frames: Reel::default(),
        }
    }

    /// Draws the moments of a reel, or an even choice of them if `draw` gives up by giving None.
    pub fn drawn<T>(
        size: Size,
        reel: &Reel<T>,
        mut draw: impl FnMut(&T) -> Option<Picture>,
    ) -> Self {
        let empty = Self::new(size);
        Self {
            frames: reel.map_while(|moment| Some(empty.frame(&draw(moment)?))),
            ..empty
        }
    }

    /// The size of a frame. Pictures of any other size are scaled to it.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Whether it has no frames.
    pub fn is_empty(&self) -> bool {
        self.frames.iter().len() == 0
    }

    /// Adds a frame.
    pub fn record(&mut self, picture: &Picture) {
        self.frames.push(self.frame(picture));
    }

    /// Writes a GIF that rests on its last frame before it loops.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), PictureError> {
        let path = path.as_ref();
        let failed = |error| Cause::Write(io::Error::other(error)).at(path);
        Ok(files::write(path, self.encode().map_err(failed)?)?)
    }

    fn frame(&self, picture: &Picture) -> Frame<'static> {
        gif_frame(&picture.resized(self.size))
    }

    fn encode(&self) -> Result<Vec<u8>, EncodingError> {
        let Size { width, height } = self.size;
        let mut encoder = Encoder::new(Vec::new(), width as u16, height as u16, &[])?;
        encoder.set_repeat(Repeat::Infinite)?;
        let mut frames = self.frames.iter().cloned().peekable();
        while let Some(mut frame) = frames.next() {
            frame.delay = frames.peek().map_or(LAST_FRAME_DELAY, |_| FRAME_DELAY);
            encoder.write_lzw_pre_encoded_frame(&frame)?;
        }
        encoder.into_inner()
    }
}

/// A picture as a compressed frame, with a palette of its own.
pub(super) fn gif_frame(picture: &Picture) -> Frame<'static> {
    let (Size { width, height }, mut pixels) = (picture.size(), picture.to_rgba8());
    let mut frame =
        Frame::from_rgba_speed(width as u16, height as u16, &mut pixels, PALETTE_SAMPLING);
    frame.dispose = gif::DisposalMethod::Background;
    frame.make_lzw_pre_encoded();
    frame
}
