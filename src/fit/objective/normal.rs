//! The normal equations: a quadratic model of the loss around some values.

use nalgebra::{DMatrix, DVector};

use rayon::prelude::*;

use super::cells::Cells;
use super::edges::Felt;
use super::kernels::Sweep;
use super::lanes::{gram, is_zero};
use super::residual::{Clamping, OUTPUTS, RESIDUAL};
use super::{Level, Objective, edges};
use crate::autodiff::{PerFamily, Slot};
use crate::engine::{Batch, Column, RunError, TILE};
use crate::fit::parameters::Parameter;

/// Planes are multiplied in blocks of this many tiles, in f32, and the blocks summed in order in f64.
const BLOCK: usize = 24;
/// The tiles that one thread multiplies.
const RUN: usize = 4 * BLOCK;
/// The fewest numbers that are worth handing to another thread.
const SHARE: usize = 1 << 16;
/// The largest smooth slope, for a step of one scale, as a share of the samples across the picture.
const STEEPEST: f32 = 0.7;

/// For a step `d`, in the parameters' scales, the loss is about `loss + 2 gradient·d + d·curvature·d`.
pub struct Normal {
    pub loss: f64,
    pub gradient: DVector<f64>,
    pub curvature: DMatrix<f64>,
}

impl Objective<'_> {
    pub(crate) fn normal(
        &self,
        level: &Level,
        values: &[f32],
        parameters: &[Parameter],
        temperatures: PerFamily<f32>,
    ) -> Result<Normal, RunError> {
        if let Some(texture) = &self.texture {
            return texture.normal(self, level.detail, values, parameters);
        }
        let count = parameters.len();
        let mut places = vec![None; values.len()];
        for (place, parameter) in parameters.iter().enumerate() {
            places[parameter.wire] = Some((place, parameter.scale_at(values[parameter.wire])));
        }
        let moved = |meaning: &Option<Slot>| {
            let Slot { wire, row } = (*meaning)?;
            places[wire as usize].map(|(place, scale)| (row, place, scale))
        };
        let mut product = DMatrix::<f64>::zeros(count + 1, count + 1);
        for (index, (view, sampling)) in self.views.iter().zip(&level.samplings).enumerate() {
            let sweep = Sweep {
                rows: true,
                outputs: true,
                clamping: Clamping::Leaky,
                ..self.sweep(temperatures)
            };
            let (outcome, meanings) =
                view.kernels
                    .sweep(sweep, values, temperatures, &sampling.batch)?;
            let found = self
                .has_edges(view, temperatures)
                .then(|| edges::find(&view.kernels, sampling, values, &outcome.samples))
                .transpose()?;
            let cells = &level.cells[index];
            let mut terms = vec![vec![]; count + 1];
            for (slot, meaning) in meanings.iter().enumerate() {
                if let Some((row, place, scale)) = moved(meaning) {
                    terms[place].push(Term::Smooth {
                        channel: row,
                        column: OUTPUTS + slot,
                        scale,
                    });
                }
            }
            for (slot, meaning) in found
                .iter()
                .flat_map(|found| found.meanings.iter().enumerate())
            {
                if let Some((_, place, scale)) = moved(meaning) {
                    terms[place].push(Term::Edges { slot, scale });
                }
            }
            terms[count].extend((0..3).map(|channel| Term::Smooth {
                channel,
                column: RESIDUAL + channel,
                scale: 1.0,
            }));
            let jacobian = Jacobian {
                cells,
                samples: &outcome.samples,
                edges: found
                    .as_ref()
                    .map(|found| found.felt_in(cells, sampling, temperatures)),
                steepest: STEEPEST * sampling.grid.width.max(sampling.grid.height).max(8) as f32,
            };
            add_products(&jacobian.planes(&terms), &mut product);
        }
        product.fill_upper_triangle_with_lower_triangle();
        product /= level.weight();
        // A wire whose slopes overflow is left where it is.
        for place in 0..count {
            if !product[(place, place)].is_finite() {
                product.row_mut(place).fill(0.0);
                product.column_mut(place).fill(0.0);
            }
        }
        Ok(Normal {
            loss: product[(count, count)],
            gradient: product.column(count).rows(0, count).into(),
            curvature: product.view((0, 0), (count, count)).into(),
        })
    }
}

/// What makes up a parameter's plane, or the residual's.
#[derive(Clone, Copy)]
enum Term {
    Smooth {
        channel: usize,
        column: usize,
        scale: f32,
    },
    Edges {
        slot: usize,
        scale: f32,
    },
}

/// It has a plane for each parameter and a last one for the residual, so that one product gives the
/// curvature, the gradient and the loss.
struct Jacobian<'a> {
    cells: &'a Cells,
    /// A sweep's residuals and slopes.
    samples: &'a Batch,
    edges: Option<Felt<'a>>,
    /// A sample says nothing of what lies beyond its neighbours, so a slope counts for no more.
    steepest: f32,
}

impl Jacobian<'_> {
    /// Each is made from start to end while it is in the cache.
    fn planes(&self, terms: &[Vec<Term>]) -> Vec<Vec<Column>> {
        let plane = |scratch: &mut Vec<f32>, terms: &Vec<Term>| {
            let mut columns: Vec<Column> = bytemuck::zeroed_vec(self.cells.plane / TILE);
            let plane = bytemuck::cast_slice_mut(&mut columns);
            for &term in terms {
                match term {
                    Term::Smooth {
                        channel,
                        column,
                        scale,
                    } => {
                        self.cells
                            .add(plane, channel, self.samples, column, [scale, self.steepest])
                    }
                    Term::Edges { slot, scale } => self
                        .edges
                        .iter()
                        .for_each(|edges| edges.add(plane, slot, scale)),
                }
            }
            self.cells.blur(plane, scratch);
            columns
        };
        terms
            .par_iter()
            .with_min_len(SHARE / self.cells.plane + 1)
            .map_init(Vec::new, plane)
            .collect()
    }
}

/// Adds each plane's product with each other to the lower half of `products`.
fn add_products(planes: &[Vec<Column>], products: &mut DMatrix<f64>) {
    let length = planes[0].len();
    let of_run = |run: usize| {
        let mut sums = DMatrix::zeros(planes.len(), planes.len());
        for first in (run * RUN..length.min((run + 1) * RUN)).step_by(BLOCK) {
            let blocks = planes
                .iter()
                .map(|plane| bytemuck::cast_slice(&plane[first..length.min(first + BLOCK)]));
            let (places, blocks): (Vec<usize>, Vec<&[f32]>) = blocks
                .enumerate()
                .filter(|(_, block)| !is_zero(block))
                .unzip();
            gram(&blocks, |i, j, product| {
                sums[(places[i], places[j])] += f64::from(product)
            });
        }
        sums
    };
    let runs: Vec<DMatrix<f64>> = (0..length.div_ceil(RUN))
        .into_par_iter()
        .map(of_run)
        .collect();
    runs.into_iter().for_each(|sums| *products += sums);
}
