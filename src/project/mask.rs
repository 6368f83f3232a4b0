//! Which pixels of the picture count. Positions are in pixels from the top left.

use serde::{Deserialize, Serialize};

use crate::Picture;
use crate::picture::Crop;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mask {
    /// Fills transparent pixels, which otherwise do not count.
    pub background: Option<[f32; 3]>,
    pub crop: Option<Crop>,
    /// In the order of painting, on a ground that is the opposite of the first.
    pub strokes: Vec<Stroke>,
}

/// The path of a round brush.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stroke {
    /// Whether it paints what counts or what does not.
    pub counts: bool,
    pub radius: f32,
    pub points: Vec<[f32; 2]>,
}

impl Mask {
    /// The picture with each pixel's weight as its alpha.
    pub fn apply(&self, picture: &Picture) -> Picture {
        let mut picture = self
            .background
            .map_or_else(|| picture.clone(), |colour| picture.over(colour));
        if let Some(crop) = self.crop {
            picture = picture.within(crop);
        }
        if let Some(first) = self.strokes.first() {
            let (size, width) = (picture.size(), picture.size().width as usize);
            let mut counts = vec![!first.counts; size.area()];
            for stroke in &self.strokes {
                stroke.paint(&mut counts, width);
            }
            picture = picture.weighted(|x, y| f32::from(counts[y as usize * width + x as usize]));
        }
        picture
    }
}

impl Stroke {
    fn paint(&self, counts: &mut [bool], width: usize) {
        let sides = [width, counts.len() / width];
        let previous = self.points.first().into_iter().chain(&self.points);
        for (&from, &to) in previous.zip(&self.points) {
            let [columns, rows] = [0, 1].map(|axis| {
                let low = from[axis].min(to[axis]) - self.radius;
                let high = from[axis].max(to[axis]) + self.radius + 1.0;
                low as usize..sides[axis].min(high as usize)
            });
            for y in rows {
                for x in columns.clone() {
                    if distance([x as f32 + 0.5, y as f32 + 0.5], from, to) <= self.radius {
                        counts[y * width + x] = self.counts;
                    }
                }
            }
        }
    }
}

/// From a point to the nearest place between `from` and `to`.
fn distance(point: [f32; 2], from: [f32; 2], to: [f32; 2]) -> f32 {
    let [[x, y], [across, down]] = [point, to].map(|end| [end[0] - from[0], end[1] - from[1]]);
    let squared_length = (across * across + down * down).max(f32::MIN_POSITIVE);
    let along = ((x * across + y * down) / squared_length).clamp(0.0, 1.0);
    (x - along * across).hypot(y - along * down)
}
