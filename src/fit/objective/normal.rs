//! The normal equations: a quadratic model of the loss around some values.

use nalgebra::{DMatrix, DMatrixView, DVector};
use rayon::prelude::*;

use super::kernels::Sweep;
use super::residual::{Clamping, OUTPUTS, RESIDUAL};
use super::{Level, Objective, edges};
use crate::autodiff::PerFamily;
use crate::engine::RunError;
use crate::fit::parameters::Parameter;

/// Rows are multiplied in blocks of this many, in f32, and the blocks summed in order in f64.
const BLOCK_ROWS: usize = 3 * 2048;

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
        // Each row holds a residual's derivatives and then the residual, so one product gives all.
        let (count, width) = (parameters.len(), parameters.len() + 1);
        let mut places = vec![None; values.len()];
        for (place, parameter) in parameters.iter().enumerate() {
            places[parameter.wire] = Some((place, parameter.scale_at(values[parameter.wire])));
        }
        let mut product = DMatrix::<f64>::zeros(width, width);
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
            let slopes = meanings.iter().enumerate().filter_map(|(column, &slot)| {
                let (place, scale) = places[slot?.wire as usize]?;
                Some((OUTPUTS + column, slot?.row * width + place, scale))
            });
            let residuals = (0..3).map(|row| (RESIDUAL + row, row * width + count, 1.0));
            let mut cells = level.cells(index, 3 * width);
            cells.gather(
                &outcome.samples,
                &slopes.chain(residuals).collect::<Vec<_>>(),
            );

            if self.has_edges(view, temperatures) {
                edges::find(&view.kernels, sampling, values, &outcome.samples)?
                    .for_each_derivative(sampling, temperatures, |position, wire, derivatives| {
                        if let Some((place, scale)) = places[wire] {
                            let (start, factor) =
                                (cells.start(position) + place, scale * cells.share());
                            (0..3).for_each(|row| {
                                cells.values[start + row * width] += derivatives[row] * factor
                            });
                        }
                    });
            }
            drop(outcome);
            cells.blur();
            let blocks: Vec<DMatrix<f32>> = cells
                .values
                .par_chunks(BLOCK_ROWS * width)
                .map(|rows| gram(rows, width))
                .collect();
            blocks
                .into_iter()
                .for_each(|block| product += block.cast::<f64>());
        }
        product /= level.weight();
        // A wire whose slopes overflow is left where it is.
        for place in (0..count)
            .filter(|&place| !product[(place, place)].is_finite())
            .collect::<Vec<_>>()
        {
            product.row_mut(place).fill(0.0);
            product.column_mut(place).fill(0.0);
        }
        Ok(Normal {
            loss: product[(count, count)],
            gradient: product.column(count).rows(0, count).into(),
            curvature: product.view((0, 0), (count, count)).into(),
        })
    }
}

fn gram(rows: &[f32], width: usize) -> DMatrix<f32> {
    let count = rows.len() / width;
    DMatrixView::<f32>::from_slice(rows, width, count)
        * nalgebra::MatrixView::from_slice_with_strides_generic(
            rows,
            nalgebra::Dyn(count),
            nalgebra::Dyn(width),
            nalgebra::Dyn(width),
            nalgebra::Dyn(1),
        )
}
