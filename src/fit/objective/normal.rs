//! The normal equations: a quadratic model of the loss around some values.

use nalgebra::{DMatrix, DVector};
use ndarray::Array2;
use rayon::prelude::*;

use super::kernels::Sweep;
use super::level::{Cells, is_zero};
use super::residual::{Clamping, OUTPUTS, RESIDUAL};
use super::{Level, Objective, edges};
use crate::autodiff::{PerFamily, Slot};
use crate::engine::{Batch, RunError};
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
        let count = parameters.len();
        let mut places = vec![None; values.len()];
        for (place, parameter) in parameters.iter().enumerate() {
            places[parameter.wire] = Some((place, parameter.scale_at(values[parameter.wire])));
        }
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
            let mut jacobian = Jacobian::new(level.cells(index), count, &places);
            jacobian.add_smooth(
                &outcome.samples,
                &meanings,
                STEEPEST * sampling.grid.width.max(sampling.grid.height).max(8) as f32,
            );
            if self.has_edges(view, temperatures) {
                let found = edges::find(&view.kernels, sampling, values, &outcome.samples)?;
                found.for_each_derivative(sampling, temperatures, |position, wire, derivatives| {
                    jacobian.add_at(position, wire, derivatives)
                });
            }
            drop(outcome);
            jacobian.add_product_to(&mut product);
        }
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

/// Each channel has a plane for each parameter and a last one for the residual, so that one product
/// gives the curvature, the gradient and the loss.
struct Jacobian<'a> {
    cells: Cells<'a>,
    /// For each wire that is a parameter, its plane and its scale.
    places: &'a [Option<(usize, f32)>],
    /// The planes of one channel.
    width: usize,
    planes: Vec<f32>,
}

impl<'a> Jacobian<'a> {
    fn new(cells: Cells<'a>, parameters: usize, places: &'a [Option<(usize, f32)>]) -> Self {
        Jacobian {
            cells,
            places,
            width: parameters + 1,
            planes: vec![0.0; 3 * (parameters + 1) * cells.count],
        }
    }

    fn each_plane(&mut self) -> impl IndexedParallelIterator<Item = &mut [f32]> {
        self.planes
            .par_chunks_mut(self.cells.count)
            .with_min_len(SHARE / self.cells.count + 1)
    }

    /// Takes in a sweep's residuals and slopes. A sample says nothing of what lies beyond its
    /// neighbours, so a slope counts for no more than `steepest`.
    fn add_smooth(&mut self, samples: &Batch, meanings: &[Option<Slot>], steepest: f32) {
        let (cells, width) = (self.cells, self.width);
        let mut sources = vec![vec![]; 3 * width];
        for (column, slot) in meanings.iter().enumerate() {
            if let Some(Slot { wire, row }) = *slot
                && let Some((place, scale)) = self.places[wire as usize]
            {
                sources[row * width + place].push((OUTPUTS + column, scale));
            }
        }
        (0..3).for_each(|row| sources[(row + 1) * width - 1].push((RESIDUAL + row, 1.0)));
        self.each_plane().zip(sources).for_each(|(plane, sources)| {
            for (column, scale) in sources {
                cells.add(plane, samples, column, |slope| {
                    (slope * scale).clamp(-steepest, steepest)
                });
            }
        });
    }

    fn add_at(&mut self, position: [usize; 2], wire: usize, derivatives: [f32; 3]) {
        let Some((place, scale)) = self.places[wire] else {
            return;
        };
        for (row, derivative) in derivatives.into_iter().enumerate() {
            self.planes[(row * self.width + place) * self.cells.count + self.cells.of(position)] +=
                derivative * scale * self.cells.share();
        }
    }

    fn add_product_to(mut self, product: &mut DMatrix<f64>) {
        let (cells, count) = (self.cells, self.cells.count);
        self.each_plane().for_each(|plane| cells.blur(plane));
        let channels = self.planes.chunks(self.width * count);
        let blocks: Vec<_> = channels
            .flat_map(|planes| {
                (0..count)
                    .step_by(BLOCK)
                    .map(move |first| (planes, first..count.min(first + BLOCK)))
            })
            .collect();
        let blocks = blocks
            .into_par_iter()
            .with_min_len(SHARE / (self.width * count.min(BLOCK)) + 1);
        let products: Vec<_> = blocks
            .map(|(planes, cells)| gram(planes.chunks(count).map(|plane| &plane[cells.clone()])))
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
