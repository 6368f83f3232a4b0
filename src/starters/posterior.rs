//! Fits a shader whose wires are known, with a belief about where they lie.
//!
//! A fit of somebody's draft has to guess what its numbers mean. These starters wrote theirs, so a few
//! damped Gauss-Newton steps do, and what the picture leaves open is settled by the [`Prior`].

use nalgebra::{DMatrix, DVector};

use crate::Shader;
use crate::engine::RunError;
use crate::fit::{Level, Objective, Score, Session};
use crate::source::Wire;

/// A loss of 60 dB, below which no gain is worth straying for.
const UNSEEN: f64 = 1e-6;
/// Tries at one step, each more damped than the last.
const TRIES: usize = 5;
/// A descent ends after two steps that gain less than this fraction.
const ENOUGH: f64 = 0.01;
/// The most that a step may move a wire, in its scale: a ratio, and any other.
const LONGEST_STEPS: [f64; 2] = [0.4, 2.0];

/// Sums of wires that should stay near what they are as written.
#[derive(Clone, Default)]
pub struct Prior(Vec<Vec<(usize, f64)>>);

impl Prior {
    /// Expects the sum of some wires, each times its factor, to change by about `spread`.
    pub fn expect(&mut self, terms: &[(usize, f64)], spread: f64) {
        let scaled = terms.iter().map(|&(wire, factor)| (wire, factor / spread));
        self.0.push(scaled.collect());
    }
}

pub struct Posterior<'a> {
    pub shader: &'a Shader,
    pub objective: &'a Objective,
    pub level: Level,
    pub prior: &'a Prior,
    /// What the picture counts for against the prior, in independent measurements.
    pub evidence: f64,
    pub session: &'a Session<'a>,
}

/// One value for each wire, and how good those are.
#[derive(Clone)]
pub struct Point {
    pub values: Vec<f32>,
    pub score: Score,
    /// The loss, raised by what the prior holds against the values.
    pub cost: f64,
}

impl Posterior<'_> {
    pub fn at(&self, values: Vec<f32>) -> Result<Point, RunError> {
        let score = self.objective.score(&self.level, &values)?;
        let cost = (score.loss + UNSEEN) * self.surprises(&values).norm_squared().exp();
        Ok(Point {
            values,
            score,
            cost,
        })
    }

    /// Moves `wires` by up to so many steps, while `go_on` says so. An interrupted descent keeps its best.
    pub fn descend(
        &self,
        point: &mut Point,
        wires: &[usize],
        steps: usize,
        mut go_on: impl FnMut(&Point) -> bool,
    ) -> Result<(), RunError> {
        let (mut damping, mut slow) = (0.03, 0);
        for _ in 0..steps {
            if slow == 2 || !go_on(point) {
                break;
            }
            let Some(next) = self.step(point, wires, &mut damping)? else {
                break;
            };
            slow += usize::from(next.cost > (1.0 - ENOUGH) * point.cost);
            *point = next;
        }
        Ok(())
    }

    fn step(
        &self,
        from: &Point,
        free: &[usize],
        damping: &mut f64,
    ) -> Result<Option<Point>, RunError> {
        let (wires, values) = (self.shader.wires(), &from.values);
        let column = |&wire: &usize| (wire, scale(&wires[wire], values[wire]));
        let columns: Vec<_> = free.iter().map(column).collect();
        let temperatures = (self.objective).temperatures(&self.level, self.session.temperatures());
        let model = (self.objective).normal(&self.level, values, &columns, temperatures)?;
        let slopes = DMatrix::from_fn(self.prior.0.len(), free.len(), |row, column| {
            let term = self.prior.0[row].iter().find(|term| term.0 == free[column]);
            term.map_or(0.0, |term| {
                term.1 * f64::from(columns[column].1) / self.evidence.sqrt()
            })
        });
        let loss = from.score.loss + UNSEEN;
        let downhill = -model.gradient - loss * slopes.tr_mul(&self.surprises(values));
        let curvature = model.curvature + loss * slopes.tr_mul(&slopes);
        // The products were made in f32, and a wire that presses on its bound stays there.
        let stiffening = DVector::from_fn(free.len(), |place, _| {
            let value = values[free[place]];
            let pushed = value + downhill[place].signum() as f32 * 1e-3 * columns[place].1;
            let is_held = within(&wires[free[place]], pushed) == value;
            if is_held {
                1e9
            } else {
                1e-6 * curvature[(place, place)]
            }
        });
        let longest = |place: usize, _| LONGEST_STEPS[usize::from(!is_ratio(&wires[free[place]]))];
        let longest = DVector::from_fn(free.len(), longest);
        for _ in 0..TRIES {
            let step = loop {
                let ridge = &stiffening + longest.map(|longest| *damping * loss / longest.powi(2));
                let damped = &curvature + DMatrix::from_diagonal(&ridge);
                match damped.cholesky().map(|factors| factors.solve(&downhill)) {
                    Some(step) if step.component_div(&longest).amax() <= 1.0 => break step,
                    _ if *damping > 1e9 => return Ok(None),
                    _ => *damping *= 3.0,
                }
            };
            let mut moved = values.clone();
            for (&(wire, scale), step) in columns.iter().zip(&step) {
                moved[wire] = within(&wires[wire], values[wire] + *step as f32 * scale);
            }
            let next = self.at(moved)?;
            if next.cost < from.cost {
                *damping /= 4.0;
                return Ok(Some(next));
            }
            *damping = (8.0 * *damping).max(0.1);
        }
        Ok(None)
    }

    /// The sum of their squares is the logarithm of what the prior multiplies the loss by.
    fn surprises(&self, values: &[f32]) -> DVector<f64> {
        let change = |&(wire, factor): &(usize, f64)| {
            factor * f64::from(values[wire] - self.shader.wires()[wire].value)
        };
        let sums = (self.prior.0.iter()).map(|terms| terms.iter().map(change).sum::<f64>());
        DVector::from_iterator(sums.len(), sums) / self.evidence.sqrt()
    }
}

/// Whether a wire is a size or a count, of which twice and half are equally far.
pub fn is_ratio(wire: &Wire) -> bool {
    (wire.range.as_ref()).is_some_and(|range| *range.start() > 0.0)
}

/// A change that counts as large.
fn scale(wire: &Wire, value: f32) -> f32 {
    match &wire.range {
        _ if is_ratio(wire) => 1.6 * value,
        Some(range) => (range.end() - range.start()) / 10.0,
        None => 1.0,
    }
}

pub fn within(wire: &Wire, value: f32) -> f32 {
    (wire.range.as_ref()).map_or(value, |range| value.clamp(*range.start(), *range.end()))
}

/// The wires of the constant that has this name, in order.
pub fn named(shader: &Shader, name: &str) -> Vec<usize> {
    let is_its = |wire: &Wire| wire.name.split(['.', '[']).next() == Some(name);
    let wires = shader.wires();
    (0..wires.len())
        .filter(|&wire| is_its(&wires[wire]))
        .collect()
}

pub fn rounded(value: f32, decimals: i32) -> f32 {
    let unit = 10f64.powi(decimals);
    // Adding 0 takes the sign off a zero.
    ((f64::from(value) * unit).round() / unit + 0.0) as f32
}

/// Running out of time, or being stopped, ends a search without failing it.
pub fn unless_interrupted(outcome: Result<(), RunError>) -> Result<(), RunError> {
    match outcome {
        Err(RunError::Interrupted) => Ok(()),
        outcome => outcome,
    }
}
