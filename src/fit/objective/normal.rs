//! The normal equations: a quadratic model of the loss around some values.

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use rayon::prelude::*;

use super::kernels::Sweep;
use super::level::is_zero;
use super::residual::{Clamping, OUTPUTS, RESIDUAL};
use super::{Level, Objective, edges};
use crate::autodiff::{PerFamily, Slot};
use crate::engine::RunError;
use crate::fit::parameters::Parameter;

/// Cells are multiplied in blocks of this many, in f32, and the blocks summed in order in f64.
const BLOCK: usize = 2048;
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
        // A channel has a plane for each parameter and one for the residual, so one product gives all.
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
            let cells = level.cells(index);
            let mut sources = vec![vec![]; 3 * width];
            for (column, slot) in meanings.iter().enumerate() {
                if let Some(Slot { wire, row }) = *slot
                    && let Some((place, scale)) = places[wire as usize]
                {
                    sources[row * width + place].push((OUTPUTS + column, scale));
                }
            }
            (0..3).for_each(|row| sources[row * width + count].push((RESIDUAL + row, 1.0)));
            // A sample says nothing of what lies beyond its neighbours, however steep it is.
            let steepest = STEEPEST * (sampling.grid.width.max(sampling.grid.height).max(8)) as f32;
            let planes_in_a_share = SHARE / cells.count + 1;
            let mut planes = vec![0.0; 3 * width * cells.count];
            planes
                .par_chunks_mut(cells.count)
                .zip(&sources)
                .with_min_len(planes_in_a_share)
                .for_each(|(plane, sources)| {
                    for &(column, scale) in sources {
                        cells.add(plane, &outcome.samples, column, |slope| {
                            (slope * scale).clamp(-steepest, steepest)
                        });
                    }
                });

            if self.has_edges(view, temperatures) {
                edges::find(&view.kernels, sampling, values, &outcome.samples)?
                    .for_each_derivative(sampling, temperatures, |position, wire, derivatives| {
                        if let Some((place, scale)) = places[wire] {
                            let (cell, factor) = (
                                place * cells.count + cells.of(position),
                                scale * cells.share(),
                            );
                            (0..3).for_each(|row| {
                                planes[cell + row * width * cells.count] +=
                                    derivatives[row] * factor
                            });
                        }
                    });
            }
            drop(outcome);
            planes
                .par_chunks_mut(cells.count)
                .with_min_len(planes_in_a_share)
                .for_each(|plane| cells.blur(plane));
            let blocks: Vec<_> = planes
                .chunks(width * cells.count)
                .flat_map(|planes| {
                    (0..cells.count)
                        .step_by(BLOCK)
                        .map(move |first| (planes, first))
                })
                .collect();
            let products: Vec<_> = blocks
                .into_par_iter()
                .with_min_len(SHARE / (width * cells.count.min(BLOCK)) + 1)
                .map(|(planes, first)| {
                    gram(
                        planes
                            .chunks(cells.count)
                            .map(|plane| &plane[first..cells.count.min(first + BLOCK)]),
                    )
                })
                .collect();
            for (places, block) in products {
                for (column, &j) in block.outer_iter().zip(&places) {
                    column
                        .iter()
                        .zip(&places)
                        .for_each(|(&entry, &i)| product[(i, j)] += f64::from(entry));
                }
            }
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

/// The places of the planes that are not all zero, and their products with each other.
fn gram<'p>(planes: impl Iterator<Item = &'p [f32]>) -> (Vec<usize>, Array2<f32>) {
    let (places, planes): (Vec<usize>, Vec<&[f32]>) = planes
        .enumerate()
        .filter(|(_, plane)| !is_zero(plane))
        .unzip();
    let shape = (planes.len(), planes.first().map_or(0, |plane| plane.len()));
    // Not with nalgebra, whose product of a small strided view writes out of bounds.
    let rows = Array2::from_shape_vec(shape, planes.concat()).expect("the planes are equally long");
    (places, rows.dot(&rows.t()))
}
