//! The normal equations: a quadratic model of the loss around some values.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::{Level, Objective, steering};
use crate::autodiff::PerFamily;
use crate::engine::RunError;
use crate::render::Plane;
use crate::render::lanes::{gram, is_zero};

/// Planes are multiplied in blocks of this many tiles, in f32, and the blocks summed in order in f64.
const BLOCK: usize = 24;
/// The tiles that one thread multiplies.
const RUN: usize = 4 * BLOCK;
/// A sample says nothing of what lies beyond its neighbours, so a smooth derivative is capped. This
/// is the cap for a step of one scale, as a fraction of the samples across the picture.
const STEEPEST: f32 = 0.7;

/// For a step `d`, in the wires' scales, the loss is about `loss + 2 gradient·d + d·curvature·d`.
pub struct Normal {
    pub loss: f64,
    pub gradient: DVector<f64>,
    pub curvature: DMatrix<f64>,
}

impl Objective {
    /// The model along the wires of `columns`, each given by its index and its scale.
    pub(crate) fn normal(
        &self,
        level: &Level,
        values: &[f32],
        columns: &[(usize, f32)],
        temperatures: PerFamily<f32>,
    ) -> Result<Normal, RunError> {
        if let Some(whole) = &self.whole {
            return whole.normal(self, level.detail, values, columns);
        }
        // The last plane is the residual, so one product gives the curvature, the gradient and the loss.
        let (count, at) = (columns.len(), steering(values, temperatures));
        let mut product = DMatrix::<f64>::zeros(count + 1, count + 1);
        for (view, samples) in self
            .views_of(level)
            .zip(level.samplings.iter().zip(&level.cells))
        {
            let grid = &samples.0.grid;
            let limit = STEEPEST * grid.width.max(grid.height).max(8) as f32;
            let planes = view.derivatives.jacobian(samples, at, columns, limit)?;
            add_products(&planes, &mut product);
        }
        product.fill_upper_triangle_with_lower_triangle();
        product /= level.weight();
        // A wire whose derivatives overflow is left where it is.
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

/// Adds each plane's product with each other to the lower half of `products`.
fn add_products(planes: &[Plane], products: &mut DMatrix<f64>) {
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
