//! A picture that keeps only some of its frame's pixels, so that many frames fit in memory.

use super::{Picture, Size};

/// One pixel in `pitch` each way, from the column and the row in `first` on.
#[derive(Clone, Copy, PartialEq)]
pub struct Lattice {
    frame: Size,
    pitch: u32,
    first: [u32; 2],
}

impl Picture {
    /// The size at which a shader is drawn to match it. That is its own, unless it is a thinned
    /// frame of a long animation.
    pub fn frame(&self) -> Size {
        self.lattice.map_or(self.size, |lattice| lattice.frame)
    }

    /// The pixels of the frame from one of its own to the next.
    pub(crate) fn pitch(&self) -> u32 {
        self.lattice.map_or(1, |lattice| lattice.pitch)
    }

    /// Where a pixel lies in the frame, counted from the top left.
    pub(crate) fn place_in_frame(&self, x: u32, y: u32) -> [u32; 2] {
        let [left, top] = self.lattice.map_or([0; 2], |lattice| lattice.first);
        [left + x * self.pitch(), top + y * self.pitch()]
    }

    /// One of its pixels in `pitch` each way. `phase` says which, so that frames can differ in that.
    pub(super) fn thinned(self, pitch: u32, phase: u32) -> Self {
        let (frame, pitch) = (self.size, pitch.min(self.size.width).min(self.size.height));
        if pitch <= 1 {
            return self;
        }
        let first @ [left, top] = [phase % pitch, (phase + phase / pitch) % pitch];
        let size = Size {
            width: (frame.width - left).div_ceil(pitch),
            height: (frame.height - top).div_ceil(pitch),
        };
        Self {
            lattice: Some(Lattice {
                frame,
                pitch,
                first,
            }),
            mask: self
                .mask
                .clone()
                .map(|mask| mask.thinned(pitch, phase).into()),
            ..Self::from_fn(size, |x, y| self.pixel(left + x * pitch, top + y * pitch))
        }
    }

    /// As [`Picture::from_fn`], for the same pixels of the same frame.
    pub(super) fn repainted(&self, paint: impl Fn(u32, u32) -> [f32; 4] + Sync) -> Self {
        Self {
            lattice: self.lattice,
            ..Self::from_fn(self.size, paint)
        }
    }
}
