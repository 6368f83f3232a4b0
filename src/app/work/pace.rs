//! Keeps a picture that is in motion fluid, by drawing fewer of its pixels.

use std::time::Duration;

use crate::Size;

/// The time that a frame in motion may take.
const FRAME: Duration = Duration::from_millis(25);
/// No picture is drawn with fewer pixels than this along its longer side.
const COARSEST: u32 = 96;

#[derive(Default)]
pub struct Pace {
    seconds_per_pixel: f64,
}

impl Pace {
    /// For a picture in motion, the size at which it can be drawn in time, going by the last.
    pub fn size(&self, full: Size, is_moving: bool) -> Size {
        if !is_moving {
            return full;
        }
        let share = FRAME.as_secs_f64() / (self.seconds_per_pixel * full.area() as f64);
        let longest = share.sqrt() * f64::from(full.width.max(full.height));
        full.at_most((longest as u32).max(COARSEST))
    }

    /// One slow frame, such as one that waited for a compiler, at most halves the next.
    pub fn note(&mut self, size: Size, took: Duration) {
        let (last, new) = (
            self.seconds_per_pixel,
            took.as_secs_f64() / size.area() as f64,
        );
        self.seconds_per_pixel = if last > 0.0 { new.min(2.0 * last) } else { new };
    }
}
