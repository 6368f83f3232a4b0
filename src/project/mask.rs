//! Which pixels of the picture count. Positions are in pixels from the top left.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Picture;
use crate::picture::Crop;

/// Which pixels of the picture count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mask {
    /// Fills transparent pixels, which otherwise do not count.
    pub background: Option<[f32; 3]>,
    /// Only the pixels inside this count.
    pub crop: Option<Crop>,
    /// In the order of painting, on a ground that is the opposite of the first.
    pub strokes: Vec<Stroke>,
}

/// The path of a round brush.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stroke {
    /// Whether it paints what counts or what does not.
    pub counts: bool,
    /// In pixels.
    pub radius: f32,
    /// The brush's centre along the path.
    pub points: Vec<[f32; 2]>,
}

impl Mask {
    /// The picture with each pixel's weight as its alpha.
    pub fn apply(&self, picture: &Arc<Picture>) -> Arc<Picture> {
        if *self == Self::default() {
            return picture.clone();
        }
        let filled = self.background.map(|colour| picture.over(colour));
        let size = picture.size();
        let paint = |y| self.row(y, size.width as usize);
        let counts: Vec<Vec<bool>> = (0..size.height).into_par_iter().map(paint).collect();
        Arc::new(filled.as_ref().unwrap_or(picture).weighted(|x, y| {
            let is_inside = self.crop.is_none_or(|crop| crop.contains(x, y));
            f32::from(is_inside && counts[y as usize][x as usize])
        }))
    }

    /// For each pixel of a row, whether the strokes let it count.
    fn row(&self, y: u32, width: usize) -> Vec<bool> {
        let mut counts = vec![self.strokes.first().is_none_or(|first| !first.counts); width];
        for stroke in &self.strokes {
            let previous = stroke.points.first().into_iter().chain(&stroke.points);
            for (&from, &to) in previous.zip(&stroke.points) {
                if let Some(Range { start, end }) = swept(from, to, stroke.radius, y) {
                    counts[start.min(width)..end.min(width)].fill(stroke.counts);
                }
            }
        }
        counts
    }
}

/// The pixels of row `y` whose centres a disc covers on its way `from` one point `to` another.
fn swept(from: [f32; 2], to: [f32; 2], radius: f32, y: u32) -> Option<Range<usize>> {
    let ([x0, y0], [x1, y1]) = (from.map(f64::from), to.map(f64::from));
    let (radius, y) = (f64::from(radius), f64::from(y) + 0.5);
    if y < y0.min(y1) - radius || y > y0.max(y1) + radius {
        return None;
    }
    let (across, down) = (x1 - x0, y1 - y0);
    let [left, right] = [-1.0, 1.0].map(|side: f64| {
        // The disc reaches farthest where the row meets the side of its track, or else at an end.
        let offset = side * radius * across * down.signum() / across.hypot(down);
        let along = (y - y0 + offset) / down;
        let along = if along > 0.0 { along.min(1.0) } else { 0.0 };
        let reach = (radius.powi(2) - (y - y0 - along * down).powi(2)).max(0.0);
        x0 + along * across + side * reach.sqrt()
    });
    let columns = (left - 0.5).ceil() as usize..(right + 0.5).floor() as usize;
    (!columns.is_empty()).then_some(columns)
}
