//! The picture that a starter draws: no larger than its shapes can do justice to.

use std::sync::Arc;

use nalgebra::Vector2;

use crate::{Error, Picture, Size};

pub struct Canvas {
    pub picture: Arc<Picture>,
    /// Its size before rounding, which has the true aspect.
    pub size: Vector2<f32>,
    /// The picture at its own size, against which errors are reported.
    pub full: Arc<Picture>,
    /// The mean colour, or None if the picture is transparent.
    pub background: Option<[f32; 3]>,
}

impl Canvas {
    /// Unless it `keeps_alpha`, lays what is transparent on white, or on black if the picture is light. Left
    /// to count for nothing, it would fill with stray shapes, and a logo of one colour would have no outline.
    pub fn new(picture: &Arc<Picture>, keeps_alpha: bool) -> Result<Canvas, Error> {
        if picture.pixels().iter().all(|pixel| pixel[3] == 0.0) {
            return Err(Error::EmptyTarget);
        }
        let picture = if keeps_alpha || picture.is_opaque() {
            picture.clone()
        } else {
            let [red, green, blue, _] = mean(picture);
            let is_light = (red + green + blue) / 3.0 > 0.7;
            Arc::new(picture.over([if is_light { 0.0 } else { 1.0 }; 3]))
        };
        let Size { width, height } = picture.size();
        let [red, green, blue, _] = mean(&picture);
        Ok(Canvas {
            background: picture.is_opaque().then_some([red, green, blue]),
            full: picture.clone(),
            picture,
            size: Vector2::new(width as f32, height as f32),
        })
    }

    /// The same, scaled down to about so many pixels if it has more.
    pub fn at_most(&self, pixels: usize) -> Canvas {
        let scale = (pixels as f32 / self.size.product()).sqrt().min(1.0);
        let size = self.size * (self.size.min() * scale).ceil() / self.size.min();
        let [width, height] = [size.x, size.y].map(|side| side.round() as u32);
        Canvas {
            picture: Arc::new(self.picture.resized(Size { width, height })),
            size,
            full: self.full.clone(),
            ..*self
        }
    }
}

fn mean(picture: &Picture) -> [f32; 4] {
    picture
        .resized(Size {
            width: 1,
            height: 1,
        })
        .pixel(0, 0)
}
