//! Some of a target's pixels, spread evenly, as a batch.

use std::ops::Range;

use super::loss::COLOUR;
use crate::engine::{Batch, Grid, TILE};
use crate::picture::Picture;
use crate::render::lanes::dot;
use crate::render::{GIVEN, Sampling, WEIGHT, bands};

/// A rectangle of a picture, with rows counted from the bottom.
#[derive(Clone)]
pub struct Window {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Window {
    /// The smallest rectangle that holds every pixel with weight.
    pub fn of(picture: &Picture) -> Option<Window> {
        let ([columns, rows], height) = (picture.extent()?, picture.size().height as usize);
        let rows = height - rows.end..height - rows.start;
        Some(Window { columns, rows })
    }

    pub fn all(picture: &Picture) -> Window {
        Window {
            columns: 0..picture.size().width as usize,
            rows: 0..picture.size().height as usize,
        }
    }

    pub fn bands(&self) -> impl Iterator<Item = Window> {
        let first = self.rows.start;
        bands(self.columns.len(), self.rows.len()).map(move |rows| Window {
            rows: first + rows.start..first + rows.end,
            ..self.clone()
        })
    }

    pub fn area(&self) -> usize {
        self.columns.len() * self.rows.len()
    }
}

impl Sampling {
    /// About `samples` pixels, or all there are: one from each block of a grid. A seed picks it at
    /// random within its block, so that no pattern in the picture can hide between the samples.
    pub fn new(picture: &Picture, window: &Window, samples: usize, seed: Option<u64>) -> Sampling {
        let density = (samples as f64 / window.area() as f64).sqrt();
        let sides = [&window.columns, &window.rows];
        // Nearly all is no cheaper than all.
        let counts = sides.map(|side| {
            if density > 0.8 {
                side.len()
            } else {
                ((side.len() as f64 * density).round() as usize).max(1)
            }
        });
        let stride = [0, 1].map(|axis| sides[axis].len() as f32 / counts[axis] as f32);
        let (grid, top) = (Grid::new(counts[0], counts[1]), picture.size().height - 1);
        let batch = grid.batch(|column, row, real| {
            let mut random = seed.filter(|_| density <= 0.8).map(|seed| {
                fastrand::Rng::with_seed(seed << 40 ^ (row * counts[0] + column) as u64)
            });
            let [x, y] = [(0, column), (1, row)].map(|(axis, block)| {
                let within = random.as_mut().map_or(0.5, fastrand::Rng::f32);
                (sides[axis].start + ((block as f32 + within) * stride[axis]) as usize)
                    .min(sides[axis].end - 1) as u32
            });
            let [r, g, b, alpha] = picture.pixel(x, top - y);
            let [x, below_top] = picture.place_in_frame(x, top - y);
            let y = picture.frame().height - 1 - below_top;
            // The weight scales a residual, which is then squared.
            let weight = if real { alpha.sqrt() } else { 0.0 };
            [x as f32 + 0.5, y as f32 + 0.5, weight, r, g, b]
        });
        Sampling {
            grid,
            batch,
            stride: stride.map(|stride| stride * picture.pitch() as f32),
        }
    }

    /// The sum of the pixels' weights, over samples and channels.
    pub fn weight(&self) -> f64 {
        let roots = (0..self.batch.tiles()).map(|tile| &self.batch.tile(tile)[WEIGHT].0);
        3.0 * roots.map(|roots| f64::from(dot(roots, roots))).sum::<f64>()
    }

    /// The weighted sum of the squared differences between displayed colours and the target.
    pub fn squared_error(&self, outputs: &Batch) -> f64 {
        let of_tile = |tile| {
            let (given, drawn) = (self.batch.tile(tile), outputs.tile(tile));
            let channel = |channel: usize| {
                let weighted: [f32; TILE] = std::array::from_fn(|lane| {
                    (drawn[COLOUR + channel].0[lane] - given[GIVEN + channel].0[lane])
                        * given[WEIGHT].0[lane]
                });
                dot(&weighted, &weighted)
            };
            f64::from((0..3).map(channel).sum::<f32>())
        };
        (0..self.batch.tiles()).map(of_tile).sum()
    }
}
