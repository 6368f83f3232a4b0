//! One level of the pyramid: samples, pooled into cells and blurred.
//!
//! Blurring the residual lets a shape feel a target that it does not yet touch.

use super::loss::RESIDUAL;
use crate::engine::Batch;
use crate::render::lanes::dot;
use crate::render::{Cells, Sampling};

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
    pub cells: Vec<Cells>,
    weight: f64,
}

impl Level {
    pub fn new(detail: Detail, samplings: Vec<Sampling>) -> Level {
        let cells = samplings
            .iter()
            .map(|sampling| Cells::new(&sampling.grid, 3, detail.pool, detail.blurred))
            .collect();
        let weight: f64 = samplings.iter().map(Sampling::weight).sum();
        Level {
            weight: weight.max(f64::MIN_POSITIVE),
            detail,
            samplings,
            cells,
        }
    }

    /// The sum of the weights, over samples and channels.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// A cell's side as a fraction of the picture's.
    pub fn cell_size(&self) -> f32 {
        let grid = &self.samplings[0].grid;
        self.detail.pool as f32 / ((grid.width * grid.height) as f32).sqrt()
    }

    pub fn squared_residual(&self, target: usize, outputs: &Batch) -> f64 {
        if !self.detail.blurred {
            return sum_of_squares(outputs);
        }
        let cells = &self.cells[target];
        let mut plane = vec![0.0; cells.plane];
        for channel in 0..3 {
            let column = RESIDUAL + channel;
            cells.add(&mut plane, channel, outputs, column, [1.0, f32::INFINITY]);
        }
        cells.blur(&mut plane, &mut vec![]);
        f64::from(dot(&plane, &plane))
    }
}

pub fn sum_of_squares(outputs: &Batch) -> f64 {
    (0..outputs.tiles())
        .map(|tile| bytemuck::cast_slice(&outputs.tile(tile)[RESIDUAL..RESIDUAL + 3]))
        .map(|residuals| f64::from(dot(residuals, residuals)))
        .sum()
}
