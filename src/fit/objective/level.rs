//! One rung of the pyramid: samples, pooled into cells and blurred.
//!
//! Blurring the residual lets a shape feel a target that it does not yet touch.

use super::Sampling;
use super::residual::RESIDUAL;
use super::sampling::dot;
use crate::engine::{Batch, Grid, SIDE, TILE};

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

/// The cells of one sampling. A plane has a number for each, row by row.
#[derive(Clone, Copy)]
pub struct Cells<'l> {
    grid: &'l Grid,
    pool: usize,
    blurred: bool,
    across: usize,
    pub count: usize,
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

    pub fn cells(&self, target: usize) -> Cells<'_> {
        Cells::new(&self.samplings[target].grid, self.detail)
    }

    pub fn squared_residual(&self, target: usize, outputs: &Batch) -> f64 {
        if !self.detail.blurred {
            return sum_of_squares(outputs);
        }
        let cells = self.cells(target);
        let of_channel = |channel: usize| {
            let mut plane = cells.plane(outputs, RESIDUAL + channel);
            cells.blur(&mut plane);
            f64::from(dot(&plane, &plane))
        };
        (0..3).map(of_channel).sum()
    }
}

pub fn sum_of_squares(outputs: &Batch) -> f64 {
    (0..outputs.tiles())
        .flat_map(|tile| &outputs.tile(tile)[RESIDUAL..RESIDUAL + 3])
        .map(|column| f64::from(dot(&column.0, &column.0)))
        .sum()
}

impl<'l> Cells<'l> {
    pub fn new(grid: &'l Grid, Detail { pool, blurred, .. }: Detail) -> Self {
        let across = grid.width.div_ceil(pool);
        Cells {
            grid,
            pool,
            blurred,
            across,
            count: across * grid.height.div_ceil(pool),
        }
    }

    /// The cell of the sample at a column and row.
    pub fn of(&self, [x, y]: [usize; 2]) -> usize {
        let shift = self.pool.trailing_zeros();
        (y >> shift) * self.across + (x >> shift)
    }

    /// What a sample counts for in its cell, so that a flat residual has one loss at every level.
    pub fn share(&self) -> f32 {
        1.0 / self.pool as f32
    }

    pub fn plane(&self, batch: &Batch, column: usize) -> Vec<f32> {
        let mut plane = vec![0.0; self.count];
        self.add(&mut plane, batch, column, |value| value);
        plane
    }

    /// Adds a function of one column of a batch to a plane. The function must keep 0.
    pub fn add(&self, plane: &mut [f32], batch: &Batch, column: usize, f: impl Fn(f32) -> f32) {
        for (tile, &[left, bottom]) in self.grid.corners().iter().enumerate() {
            let values = &batch.tile(tile)[column].0;
            if is_zero(values) {
                continue;
            }
            let width = SIDE.min(self.grid.width - left);
            for (y, row) in (bottom..self.grid.height).zip(values.as_chunks::<SIDE>().0) {
                let (cells, row) = (
                    &mut plane[self.of([left, y])..],
                    row.map(|value| f(value) * self.share()),
                );
                match (self.pool, width) {
                    (1, SIDE) => cells[..SIDE]
                        .iter_mut()
                        .zip(row)
                        .for_each(|(cell, value)| *cell += value),
                    _ => row[..width]
                        .iter()
                        .enumerate()
                        .for_each(|(x, value)| cells[self.of([x, 0])] += value),
                }
            }
        }
    }

    /// By 1 4 6 4 1 each way, with nothing beyond the border, if the level is blurred.
    pub fn blur(&self, plane: &mut [f32]) {
        if !self.blurred || is_zero(plane) {
            return;
        }
        // With a margin of zeros, each direction is one pass over the whole.
        let (across, pitch) = (self.across, self.across + 2);
        let mut padded = vec![0.0; (self.count / across + 4) * pitch + 4];
        padded[2 * pitch + 2..]
            .chunks_mut(pitch)
            .zip(plane.chunks(across))
            .for_each(|(to, from)| to[..across].copy_from_slice(from));
        let blurred = blur_by(&blur_by(&padded, 1), pitch);
        plane
            .chunks_mut(across)
            .zip(blurred.chunks(pitch))
            .for_each(|(to, from)| to.copy_from_slice(&from[..across]));
    }
}

pub fn is_zero(values: &[f32]) -> bool {
    values.chunks(TILE).all(|values| {
        values
            .iter()
            .fold(0, |any, value| any | value.to_bits() << 1)
            == 0
    })
}

/// The result starts two steps in.
fn blur_by(values: &[f32], step: usize) -> Vec<f32> {
    let tap = |index: usize| &values[index * step..];
    let taps = tap(0)
        .iter()
        .zip(tap(1))
        .zip(tap(2))
        .zip(tap(3))
        .zip(tap(4));
    taps.map(|((((a, b), c), d), e)| (a + e) * 0.0625 + (b + d) * 0.25 + c * 0.375)
        .collect()
}
