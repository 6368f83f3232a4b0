//! The texture loss: a sliced Wasserstein distance between the statistics of render and target.
//!
//! Its value is the same on every level. It looks at each target on a lattice, and if that has to skip
//! pixels, also at every pixel of the middle, where the finest grain shows.

mod quantiles;
mod statistics;

use std::time::Duration;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::loss::COLOUR;
use super::{Detail, Gradient, Level, Normal, Objective, View, Window};
use crate::engine::{Batch, RunError};
use crate::render::{At, GIVEN, Sampling, WEIGHT};
use crate::source::Wire;
use statistics::{Colour, Statistics};

/// The side of a lattice, were it square.
const SIDE: usize = 256;
const LEAST_SIDE: usize = 32;
/// A budget has room for at least this many evaluations of the loss.
const FEWEST_EVALUATIONS: u32 = 25;
/// Half the span of a finite difference, in the wire's scale: on a sharp level, and on a blurred
/// one for each sample along a cell's side.
const SHARP_REACH: f32 = 0.003;
const BLURRED_REACH: f32 = 0.06;

pub struct Texture {
    /// Each with the statistics of each target.
    lattices: Vec<(Level, Vec<Statistics>)>,
}

impl Texture {
    /// The lattices are coarser if a slow shader would otherwise overrun the budget.
    pub fn new(objective: &Objective, budget: Option<Duration>) -> Texture {
        let affordable = |budget: Duration| {
            let coarsest = Texture::of_side(&objective.views, LEAST_SIDE);
            let values = objective.shader.values();
            let took = objective.cancel.time(|| coarsest.loss(objective, &values));
            let growth = took.map_or(0.0, |took| {
                (budget / FEWEST_EVALUATIONS).div_duration_f64(took).sqrt()
            });
            ((LEAST_SIDE as f64 * growth) as usize).clamp(LEAST_SIDE, SIDE)
        };
        Texture::of_side(&objective.views, budget.map_or(SIDE, affordable))
    }

    fn of_side(views: &[View], side: usize) -> Texture {
        let whole = views
            .iter()
            .map(|view| lattice(view, &view.window, side, None));
        let (samplings, statistics): (Vec<_>, _) = whole.unzip();
        // The octaves that are finer than a lattice.
        let missed =
            |sampling: &Sampling| sampling.stride[0].max(sampling.stride[1]).log2().ceil() as usize;
        let close_up = |(view, whole): (&View, _)| {
            lattice(view, &middle(&view.window, side), side, Some(missed(whole)))
        };
        let misses_any = samplings.iter().any(|sampling| missed(sampling) > 0);
        let close_ups = misses_any.then(|| views.iter().zip(&samplings).map(close_up).unzip());
        let detail = Detail::sharp(side * side);
        let level = |(samplings, statistics)| (Level::new(detail, samplings), statistics);
        let lattices = [(samplings, statistics)].into_iter().chain(close_ups);
        Texture {
            lattices: lattices.map(level).collect(),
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
        let reach = if detail.blurred {
            BLURRED_REACH * detail.pool as f32
        } else {
            SHARP_REACH
        };
        let differences = |&(wire, scale): &(usize, f32)| {
            let (value, mut moved) = (values[wire], values.to_vec());
            let Wire { range, .. } = &objective.shader.wires()[wire];
            let (low, high) = range.clone().unwrap_or(f32::MIN..=f32::MAX).into_inner();
            let ends = [-reach, reach].map(|reach| (value + reach * scale).max(low).min(high));
            let [low, high] = ends.map(|end| {
                moved[wire] = end;
                match self.residuals(objective, &moved) {
                    Err(RunError::Endless(_)) => Ok(here.clone()),
                    residuals => residuals,
                }
            });
            Ok((high? - low?) / f64::from((ends[1] - ends[0]) / scale).max(1e-12))
        };
        let columns: Vec<DVector<f64>> = columns
            .par_iter()
            .map(differences)
            .collect::<Result<_, RunError>>()?;
        let jacobian = DMatrix::from_fn(here.len(), columns.len(), |row, column| {
            columns[column][row]
        });
        Ok(Normal {
            loss: here.norm_squared(),
            gradient: jacobian.tr_mul(&here),
            curvature: jacobian.tr_mul(&jacobian),
        })
    }

    /// The vector-Jacobian product with this loss's cotangent. The fused kernel gives it as the gradient
    /// of the squared error against a stand-in target: the render minus that cotangent.
    pub fn gradient(&self, objective: &Objective, at: At) -> Result<Gradient, RunError> {
        let values = at.values;
        let mut total = Gradient {
            loss: self.loss(objective, values)?,
            by_wire: vec![0.0; values.len()],
        };
        for (level, statistics) in &self.lattices {
            let pull = (0.5 * level.weight() / objective.views.len() as f64) as f32;
            let stand_in = |((view, sampling), statistics): ((&View, &Sampling), &Statistics)| {
                let drawn = draw(view, sampling, values)?;
                let (adjoint, grid) = (statistics.adjoint(&drawn), sampling.grid.clone());
                let batch = grid.batch(|column, row, real| {
                    let [x, y] = sampling.batch.read(grid.sample(column, row), 0);
                    let cell = row * grid.width + column;
                    let target = drawn[cell] - pull * adjoint[cell];
                    [x, y, f32::from(real), target[0], target[1], target[2]]
                });
                Ok(Sampling {
                    grid,
                    batch,
                    ..*sampling
                })
            };
            let targets = objective.views.iter().zip(&level.samplings).zip(statistics);
            let stand_ins = targets.map(stand_in).collect::<Result<_, RunError>>()?;
            let part = objective.pixel_gradient(&Level::new(level.detail, stand_ins), at)?;
            (total.by_wire.iter_mut().zip(part.by_wire)).for_each(|(sum, term)| *sum += term);
        }
        Ok(total)
    }

    fn residuals(&self, objective: &Objective, values: &[f32]) -> Result<DVector<f64>, RunError> {
        let mut residuals = vec![];
        for (level, statistics) in &self.lattices {
            for ((view, sampling), statistics) in
                objective.views.iter().zip(&level.samplings).zip(statistics)
            {
                residuals.extend(statistics.residuals(&draw(view, sampling, values)?));
            }
        }
        Ok(DVector::from_vec(residuals).cast() / (objective.views.len() as f64).sqrt())
    }
}

fn lattice(
    view: &View,
    window: &Window,
    side: usize,
    finest: Option<usize>,
) -> (Sampling, Statistics) {
    let sampling = Sampling::new(&view.picture, window, side * side, None);
    let weights = rows(&sampling).map(|sample| sampling.batch.get(sample, WEIGHT).powi(2));
    let wanted = colours(&sampling, &sampling.batch, GIVEN);
    let statistics = Statistics::new(&wanted, weights.collect(), sampling.grid.width, finest);
    (sampling, statistics)
}

fn middle(window: &Window, length: usize) -> Window {
    let [columns, rows] = [&window.columns, &window.rows].map(|side| {
        let margin = side.len().saturating_sub(length) / 2;
        side.start + margin..side.end - margin
    });
    Window { columns, rows }
}

fn draw(view: &View, sampling: &Sampling, values: &[f32]) -> Result<Vec<Colour>, RunError> {
    let outputs = view.derivatives.evaluate(values, &sampling.batch)?;
    Ok(colours(sampling, &outputs, COLOUR))
}

/// Three columns of a batch, from `first` on, row by row.
fn colours(sampling: &Sampling, batch: &Batch, first: usize) -> Vec<Colour> {
    let mut colours = Vec::with_capacity(sampling.grid.width * sampling.grid.height);
    rows(sampling).for_each(|sample| colours.push(batch.read::<3>(sample, first).into()));
    colours
}

/// The samples, row by row.
fn rows(Sampling { grid, .. }: &Sampling) -> impl Iterator<Item = usize> {
    grid.along(0..grid.height)
}
