//! One level of the pyramid: samples, pooled into cells and blurred.
//!
//! Blurring the residual lets a shape feel a target that it does not yet touch.

use super::loss::RESIDUAL;
use crate::engine::Batch;
use crate::render::lanes::dot;
use crate::render::{Cells, Sampling};

/// A level leaves targets out, such as some frames of an animation, rather than give each fewer
/// samples than this. It keeps this many at least.
const FEWEST_SAMPLES: usize = 16 * 16;
const FEWEST_VIEWS: usize = 8;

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

    /// Which of so many targets a level looks at. The coarsest keep to the start of an animation,
    /// where a wrong speed has not yet carried things far.
    pub fn views_among(self, all: usize) -> Vec<usize> {
        match self.samples / FEWEST_SAMPLES {
            ..=FEWEST_VIEWS => spread(all.min((3 * FEWEST_VIEWS).max(all / 8)), FEWEST_VIEWS),
            count => spread(all, count),
        }
    }
}

/// At most `count` of the numbers below `all`, with the first and the last. The gaps grow, so that
/// nothing periodic can hide in them.
pub fn spread(all: usize, count: usize) -> Vec<usize> {
    let count = count.min(all);
    let nth = |nth: usize| nth + (all - count) * nth * nth / (count - 1).max(1).pow(2);
    (0..count).map(nth).collect()
}

pub struct Level {
    pub detail: Detail,
    /// The targets that it looks at, the first among them.
    pub views: Vec<usize>,
    /// One for each of those.
    pub samplings: Vec<Sampling>,
    pub cells: Vec<Cells>,
    weight: f64,
}

impl Level {
    pub fn new(detail: Detail, views: Vec<usize>, samplings: Vec<Sampling>) -> Level {
        let cells = samplings
            .iter()
            .map(|sampling| Cells::new(&sampling.grid, 3, detail.pool, detail.blurred))
            .collect();
        let weight: f64 = samplings.iter().map(Sampling::weight).sum();
        Level {
            weight: weight.max(f64::MIN_POSITIVE),
            detail,
            views,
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
