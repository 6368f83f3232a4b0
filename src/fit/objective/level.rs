//! One rung of the pyramid: samples, pooled into cells and blurred.
//!
//! Blurring the residual lets a shape feel a target that it does not yet touch.

use super::Sampling;
use super::residual::RESIDUAL;
use super::sampling::dot;
use crate::engine::{Batch, TILE};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    pub samples: usize,
    /// The samples along the side of a cell.
    pub pool: usize,
    pub blurred: bool,
}

impl Detail {
    pub const fn sharp(samples: usize) -> Detail {
        Detail {
            samples,
            pool: 1,
            blurred: false,
        }
    }

    pub const fn blurred(samples: usize, pool: usize) -> Detail {
        Detail {
            samples,
            pool,
            blurred: true,
        }
    }
}

pub struct Level {
    pub detail: Detail,
    /// One for each target.
    pub samplings: Vec<Sampling>,
}

/// Some numbers for each cell of a sampling, row by row.
pub struct Cells<'l> {
    level: &'l Level,
    sampling: &'l Sampling,
    across: usize,
    pub depth: usize,
    pub values: Vec<f32>,
}

impl Level {
    pub fn new(detail: Detail, samplings: Vec<Sampling>) -> Level {
        Level { detail, samplings }
    }

    pub fn weight(&self) -> f64 {
        self.samplings
            .iter()
            .map(|sampling| sampling.weight)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE)
    }

    /// A cell's side as a share of the picture's.
    pub fn cell_share(&self) -> f32 {
        let grid = &self.samplings[0].grid;
        self.detail.pool as f32 / ((grid.width * grid.height) as f32).sqrt()
    }

    pub fn cells(&self, target: usize, depth: usize) -> Cells<'_> {
        let sampling = &self.samplings[target];
        let [across, up] =
            [sampling.grid.width, sampling.grid.height].map(|side| side.div_ceil(self.detail.pool));
        Cells {
            level: self,
            sampling,
            across,
            depth,
            values: vec![0.0; across * up * depth],
        }
    }

    pub fn squared_residual(&self, target: usize, outputs: &Batch) -> f64 {
        if !self.detail.blurred {
            return sum_of_squares(outputs);
        }
        let mut cells = self.cells(target, 3);
        cells.gather(
            outputs,
            &[0, 1, 2].map(|channel| (RESIDUAL + channel, channel, 1.0)),
        );
        cells.blur();
        cells
            .values
            .chunks(TILE)
            .map(|values| f64::from(values.iter().map(|value| value * value).sum::<f32>()))
            .sum()
    }
}

pub fn sum_of_squares(outputs: &Batch) -> f64 {
    (0..outputs.tiles())
        .flat_map(|tile| &outputs.tile(tile)[RESIDUAL..RESIDUAL + 3])
        .map(|column| f64::from(dot(&column.0, &column.0)))
        .sum()
}

impl Cells<'_> {
    /// Where the numbers of the cell of the sample at a column and row start.
    pub fn start(&self, [x, y]: [usize; 2]) -> usize {
        let shift = self.level.detail.pool.ilog2();
        ((y >> shift) * self.across + (x >> shift)) * self.depth
    }

    /// What a sample counts for in its cell, so that a flat residual has one loss at every level.
    pub fn share(&self) -> f32 {
        1.0 / self.level.detail.pool as f32
    }

    /// Adds columns of a batch, each given with its place in a cell and a factor.
    pub fn gather(&mut self, batch: &Batch, columns: &[(usize, usize, f32)]) {
        for tile in 0..batch.tiles() {
            // Samples that pad a tile have no weight, so any cell will do for them.
            let starts: [usize; TILE] = std::array::from_fn(|lane| {
                self.sampling
                    .grid
                    .position(tile * TILE + lane)
                    .map_or(0, |position| self.start(position))
            });
            for &(column, place, factor) in columns {
                let (column, factor) = (&batch.tile(tile)[column].0, factor * self.share());
                if column
                    .iter()
                    .fold(false, |any, &value| any | (value != 0.0))
                {
                    starts
                        .iter()
                        .zip(column)
                        .for_each(|(start, value)| self.values[start + place] += value * factor);
                }
            }
        }
    }

    /// By 1 4 6 4 1 each way, if the level is blurred.
    pub fn blur(&mut self) {
        if self.level.detail.blurred {
            let row = self.across * self.depth;
            let mut other = vec![0.0; self.values.len()];
            self.values
                .chunks(row)
                .zip(other.chunks_mut(row))
                .for_each(|(from, to)| blur_line(from, to, self.depth));
            blur_line(&other, &mut self.values, row);
        }
    }
}

/// Blurs along a line whose items are `depth` numbers each, mirrored at its ends.
fn blur_line(from: &[f32], to: &mut [f32], depth: usize) {
    let (len, last) = (from.len(), (from.len() / depth - 1) as isize);
    let mut blur = |first: usize, count: usize| {
        let tap = |offset: isize| {
            let item = first as isize + offset;
            let item = if item < 0 {
                -1 - item
            } else {
                item.min(2 * last + 1 - item)
            };
            &from[item.clamp(0, last) as usize * depth..][..count * depth]
        };
        let taps = tap(-2)
            .iter()
            .zip(tap(-1))
            .zip(tap(0))
            .zip(tap(1))
            .zip(tap(2));
        for (out, ((((a, b), c), d), e)) in to[first * depth..].iter_mut().zip(taps) {
            *out = (a + e) * 0.0625 + (b + d) * 0.25 + c * 0.375;
        }
    };
    let inner = (len / depth).saturating_sub(4);
    (0..len / depth)
        .filter(|item| !(2..2 + inner).contains(item))
        .for_each(|item| blur(item, 1));
    if inner > 0 {
        blur(2, inner);
    }
}
