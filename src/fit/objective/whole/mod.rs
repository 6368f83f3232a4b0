//! Losses on the whole picture, which do not compare a pixel with the one in its place.
//!
//! Such a loss is a few [`Part`]s. Each draws the shader on a lattice and hands that picture to a
//! [`Comparison`], which gives residuals or a cotangent. The rest is here, the same for all of them.
//! `texture` and `palette` are the two that exist. Both use the `sliced` distance between colours.

mod grain;
mod light;
pub mod palette;
mod plane;
mod quantiles;
mod sliced;
pub mod texture;

use std::time::Duration;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::{Detail, Gradient, Normal, Objective, View, spread};
use crate::engine::RunError;
use crate::render::{At, Sampling};
use crate::source::{Role, Wire};
use plane::Planes;

/// The side of a lattice, were it square.
const SIDE: usize = 256;
const LEAST_SIDE: usize = 32;
/// A budget has room for at least this many evaluations of the loss.
const FEWEST_EVALUATIONS: u32 = 25;
/// Of more targets than this, such as an animation's frames, some stand for all.
const MOST_VIEWS: usize = 8;
/// The span of a finite difference, in the wire's scale: on a sharp level, and on a blurred one for
/// each sample along a cell's side.
const SHARP_REACH: f32 = 0.004;
const BLURRED_REACH: f32 = 0.04;

/// How far a picture is from one target.
pub trait Comparison: Send + Sync {
    /// The sum of their squares is the loss.
    fn residuals(&self, picture: &Planes) -> Vec<f32>;

    /// The derivative of that loss against each number of the picture.
    fn cotangent(&self, picture: &Planes) -> Planes;
}

/// The sum of two losses.
impl<A: Comparison, B: Comparison> Comparison for (A, B) {
    fn residuals(&self, picture: &Planes) -> Vec<f32> {
        [self.0.residuals(picture), self.1.residuals(picture)].concat()
    }

    fn cotangent(&self, picture: &Planes) -> Planes {
        let (mut sum, other) = (self.0.cotangent(picture), self.1.cotangent(picture));
        (other.0[0].places()).for_each(|place| sum.add(place, other.at(place)));
        sum
    }
}

/// A lattice on which the shader is drawn, and what that picture is compared with.
pub struct Part {
    sampling: Sampling,
    comparison: Box<dyn Comparison>,
}

/// Makes a loss's parts for one target, from the wires as written and the most samples along a side.
pub type Parts = fn(&View, &[f32], usize) -> Result<Vec<Part>, RunError>;

pub struct Whole {
    /// Each with the index of its view.
    parts: Vec<(usize, Part)>,
    views: usize,
    /// For each wire, whether the picture is linear in it. Moving such a wire leaves the grain in place.
    linear: Vec<bool>,
}

impl Whole {
    /// The lattices are coarser if a slow shader would otherwise overrun the budget.
    pub fn new(
        objective: &Objective,
        parts: Parts,
        budget: Option<Duration>,
    ) -> Result<Whole, RunError> {
        let (values, views) = (
            objective.shader.values(),
            spread(objective.views.len(), MOST_VIEWS),
        );
        let linear = objective.linear_wires(values.len());
        let of_side = |side: usize| {
            let mut all = vec![];
            for &view in &views {
                let parts = parts(&objective.views[view], &values, side)?;
                all.extend(parts.into_iter().map(|part| (view, part)));
            }
            Ok(Whole {
                parts: all,
                views: views.len(),
                linear: linear.clone(),
            })
        };
        let Some(budget) = budget else {
            return of_side(SIDE);
        };
        let coarsest = of_side(LEAST_SIDE)?;
        let took = objective.cancel.time(|| coarsest.loss(objective, &values));
        let growth = took.map_or(0.0, |took| {
            (budget / FEWEST_EVALUATIONS).div_duration_f64(took).sqrt()
        });
        match (LEAST_SIDE as f64 * growth) as usize {
            ..=LEAST_SIDE => Ok(coarsest),
            side => of_side(side.min(SIDE)),
        }
    }

    pub fn loss(&self, objective: &Objective, values: &[f32]) -> Result<f64, RunError> {
        Ok(self.residuals(objective, values)?.norm_squared())
    }

    /// Derivatives are finite differences, and on a blurred level wide ones. A noise's scale shifts its far
    /// cells so fast that the true derivative tells where single blobs go, not how the statistics change.
    pub fn normal(
        &self,
        objective: &Objective,
        detail: Detail,
        values: &[f32],
        columns: &[(usize, f32)],
    ) -> Result<Normal, RunError> {
        let here = self.residuals(objective, values)?;
        // A difference to one side costs one render. The side changes from step to step, so its bias does not last.
        let coin = here.norm_squared().to_bits();
        let difference = |&(wire, scale): &(usize, f32)| {
            let (value, Wire { range, role, .. }) = (values[wire], &objective.shader.wires()[wire]);
            let reach = match (BLURRED_REACH * detail.pool as f32, self.linear[wire]) {
                _ if !detail.blurred || *role == Role::Colour => SHARP_REACH,
                (wide, true) => wide / 3.0,
                (wide, false) => wide,
            };
            let (low, high) = range.clone().unwrap_or(f32::MIN..=f32::MAX).into_inner();
            let mut ends = [-reach, reach].map(|reach| (value + reach * scale).max(low).min(high));
            ends.rotate_left((coin >> (wire % 32) & 1) as usize);
            // A bound or a clamp may hide one side.
            for end in ends.into_iter().filter(|&end| end != value) {
                let mut moved = values.to_vec();
                moved[wire] = end;
                match self.residuals(objective, &moved) {
                    Ok(there) if there != here => {
                        return Ok((there - &here) * f64::from(scale / (end - value)));
                    }
                    Ok(_) | Err(RunError::Endless(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            Ok(DVector::zeros(here.len()))
        };
        let columns: Vec<_> = (columns.par_iter().map(difference)).collect::<Result<_, _>>()?;
        let jacobian = DMatrix::from_fn(here.len(), columns.len(), |row, column| {
            columns[column][row]
        });
        Ok(Normal {
            loss: here.norm_squared(),
            gradient: jacobian.tr_mul(&here),
            curvature: jacobian.tr_mul(&jacobian),
        })
    }

    /// The vector-Jacobian product with this loss's cotangent.
    pub fn gradient(&self, objective: &Objective, at: At) -> Result<Gradient, RunError> {
        let mut by_wire = vec![0.0; at.values.len()];
        for (view, part) in &self.parts {
            let (view, Sampling { grid, batch, .. }) = (&objective.views[*view], &part.sampling);
            let cotangent = (part.comparison).cotangent(&view.draw(&part.sampling, at.values)?);
            let batch = grid.batch(|column, row, real| {
                let ([x, y], weight) = (batch.read(grid.sample(column, row), 0), f32::from(real));
                let [r, g, b] = (cotangent.at([column, row]) * weight / self.views as f32).into();
                [x, y, weight, r, g, b]
            });
            let sampling = Sampling {
                grid: grid.clone(),
                batch,
                ..part.sampling
            };
            view.of_colour.vjp(&sampling, at, &mut by_wire)?;
        }
        let loss = self.loss(objective, at.values)?;
        Ok(Gradient { loss, by_wire })
    }

    fn residuals(&self, objective: &Objective, values: &[f32]) -> Result<DVector<f64>, RunError> {
        let mut residuals = vec![];
        for (view, part) in &self.parts {
            let drawn = objective.views[*view].draw(&part.sampling, values)?;
            residuals.extend(part.comparison.residuals(&drawn));
        }
        Ok(DVector::from_vec(residuals).cast() / (self.views as f64).sqrt())
    }
}

impl View {
    fn draw(&self, sampling: &Sampling, values: &[f32]) -> Result<Planes, RunError> {
        let outputs = self.of_colour.evaluate(values, &sampling.batch)?;
        Ok(Planes::of(&sampling.grid, &outputs, 0))
    }
}
