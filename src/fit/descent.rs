//! Levenberg-Marquardt, on one level at a time.

use std::ops::RangeInclusive;

use nalgebra::{DMatrix, DVector};

use super::guard::Rigour;
use super::model::{Gains, hold, undo_moves};
use super::objective::{Level, Normal};
use super::parameters::{Parameter, within};
use super::problem::Problem;
use crate::engine::RunError;

/// The most that a step may move a wire, in its scale.
const LONGEST_STEP: f64 = 0.25;
const LEAST_DAMPING: f64 = 0.01;
/// Tries at one step, each more damped than the last.
const TRIES: i32 = 4;
/// The most wires that a sparse step moves for the first time, and the fraction that each must add to its gain.
const RECRUITS: usize = 3;
const WORTH_RECRUITING: f64 = 0.1;

/// Which parameters a step moves, and how boldly.
#[derive(Clone, Copy, PartialEq)]
pub enum Gait {
    /// All of them, by a damped step.
    Dense,
    /// Those that have moved already, and a few more.
    Sparse,
    /// Those in which the picture is linear, straight to their best values however far those are.
    Linear,
}

pub struct Descent<'a> {
    problem: &'a Problem<'a>,
    /// The parameters that move, each with its bounds.
    moving: Vec<&'a Parameter>,
    bounds: Vec<&'a RangeInclusive<f32>>,
    gait: Gait,
    /// One for each wire.
    pub values: Vec<f32>,
    pub steps_left: usize,
    /// Whether its steps are among the fit's own, which may be limited.
    is_counted: bool,
}

impl<'a> Descent<'a> {
    /// A parameter keeps to its usual range, unless it has left that already or `may_leave` says so.
    pub fn new(
        problem: &'a Problem<'a>,
        values: Vec<f32>,
        gait: Gait,
        may_leave: impl Fn(&Parameter) -> bool,
    ) -> Self {
        let bounded = |parameter: &'a Parameter| match may_leave(parameter) {
            true => (parameter, &parameter.range),
            false => (parameter, parameter.bounds(&values)),
        };
        let (moving, bounds) = (problem.parameters.iter())
            .filter(|parameter| {
                !parameter.is_whole() && (parameter.is_linear || gait != Gait::Linear)
            })
            .map(bounded)
            .filter(|(_, bounds)| bounds.start() < bounds.end())
            .unzip();
        Descent {
            problem,
            moving,
            bounds,
            gait,
            values,
            steps_left: problem.session.steps_left(),
            is_counted: true,
        }
    }

    /// For a descent that checks the result, and so must run even when the fit's steps are used up.
    pub fn uncounted(self) -> Self {
        Descent {
            steps_left: usize::MAX,
            is_counted: false,
            ..self
        }
    }

    /// Leaves the parameters alone for which `moves` does not hold.
    pub fn only(mut self, moves: impl Fn(&Parameter) -> bool) -> Self {
        let all = self.moving.into_iter().zip(self.bounds);
        (self.moving, self.bounds) = all.filter(|(parameter, _)| moves(parameter)).unzip();
        self
    }

    /// Takes up to `steps` steps, and ends early after two that gain less than the fraction `enough`.
    pub fn run(&mut self, level: &Level, steps: usize, enough: f64) -> Result<(), RunError> {
        self.run_and_tell(level, steps, enough, |_| Ok(()))
    }

    pub fn run_and_tell(
        &mut self,
        level: &Level,
        steps: usize,
        enough: f64,
        mut tell: impl FnMut(&[f32]) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        let (mut damping, mut slow) = (if self.gait == Gait::Linear { 0.0 } else { 1.0 }, 0);
        let steps = if self.moving.is_empty() { 0 } else { steps };
        for _ in 0..steps.min(self.steps_left) {
            self.steps_left -= 1;
            self.problem
                .session
                .count_steps(usize::from(self.is_counted));
            let model = match self.gait {
                Gait::Linear => self.problem.normal(level, &self.values, &self.moving)?,
                _ => self.problem.model(level, &self.values, &self.moving)?,
            };
            let Some(ratio) = self.step(level, &model, &mut damping)? else {
                break;
            };
            tell(&self.values)?;
            slow += usize::from(ratio > 1.0 - enough);
            if slow == 2 {
                break;
            }
        }
        Ok(())
    }

    /// The new cost over the old, if some damping gives a lower one.
    fn step(
        &mut self,
        level: &Level,
        model: &Normal,
        damping: &mut f64,
    ) -> Result<Option<f64>, RunError> {
        let (problem, gait) = (self.problem, self.gait);
        let drift = |values: &[f32]| {
            if gait == Gait::Linear {
                1.0
            } else {
                problem.drift(values)
            }
        };
        let (before, mut held) = (model.loss * drift(&self.values), vec![]);
        for tried in 0..TRIES {
            let Some(step) = self.solve(model, &held, damping) else {
                break;
            };
            // Damping alone does not shorten a step along a steep direction.
            let (step, mut values) = (step * 0.5f64.powi(tried), self.values.clone());
            for ((parameter, bounds), step) in self.moving.iter().zip(&self.bounds).zip(&step) {
                let value = &mut values[parameter.wire];
                *value = within(bounds, *value + *step as f32 * parameter.scale_at(*value));
            }
            let cost =
                |values: &[f32]| problem.loss(level, values).map(|loss| loss * drift(values));
            let mut after = cost(&values)?;
            if after < before {
                let culprits = problem
                    .guard
                    .mend(&mut values, &self.values, Rigour::Quick)?;
                if !culprits.is_empty() {
                    held.extend(culprits);
                    after = cost(&values)?;
                }
            }
            if after < before && values != self.values {
                self.values = values;
                *damping = (*damping / 4.0).max(LEAST_DAMPING.min(*damping));
                return Ok(Some(after / before));
            }
            *damping *= 8.0;
        }
        Ok(None)
    }

    /// Damping is in units of the loss, so that steps grow bolder as the fit closes in. The wires
    /// that are `held` stay, as do those that press on a bound.
    fn solve(&self, model: &Normal, held: &[usize], damping: &mut f64) -> Option<DVector<f64>> {
        let (mut curvature, mut downhill) = (model.curvature.clone(), -&model.gradient);
        for (place, (parameter, bounds)) in self.moving.iter().zip(&self.bounds).enumerate() {
            let limit = if downhill[place] < 0.0 {
                bounds.start()
            } else {
                bounds.end()
            };
            if self.values[parameter.wire] == *limit || held.contains(&parameter.wire) {
                hold(&mut curvature, &mut downhill, place);
            }
        }
        // The products were made in f32, and their rounding must not look like a direction.
        let mut rounding = if self.gait == Gait::Linear {
            1e-9
        } else {
            1e-6
        };
        for _ in 0..30 {
            let (mut damped, mut downhill) = (curvature.clone(), downhill.clone());
            let ridge = (*damping + 1e-9) * model.loss.max(1e-12);
            damped.set_diagonal(
                &curvature
                    .diagonal()
                    .map(|entry| entry * (1.0 + rounding) + ridge),
            );
            if self.gait == Gait::Sparse {
                for place in self.left_out(&damped, &downhill) {
                    hold(&mut damped, &mut downhill, place);
                }
            }
            let Some(step) = damped.cholesky().map(|factors| factors.solve(&downhill)) else {
                rounding *= 4.0;
                continue;
            };
            let longest = step.amax() / LONGEST_STEP;
            if longest <= 1.0 || self.gait == Gait::Linear {
                return Some(step);
            }
            *damping *= longest.clamp(2.0, 8.0);
        }
        None
    }

    /// The parameters that have not moved yet, but for the few that would gain most.
    fn left_out(&self, curvature: &DMatrix<f64>, downhill: &DVector<f64>) -> Vec<usize> {
        let has_moved =
            |&place: &usize| self.values[self.moving[place].wire] != self.moving[place].start;
        let (moved, mut left): (Vec<usize>, Vec<usize>) =
            (0..self.moving.len()).partition(has_moved);
        let mut gains = Gains::new(curvature, downhill);
        let mut gained: f64 = moved.into_iter().map(|place| gains.take(place)).sum();
        for _ in 0..RECRUITS {
            let offers = left.iter().map(|&place| gains.of(place)).enumerate();
            let best = offers.max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((index, _)) = best.filter(|&(_, gain)| gain > WORTH_RECRUITING * gained)
            else {
                break;
            };
            gained += gains.take(left.swap_remove(index));
        }
        left
    }

    /// Brings back into their usual ranges the parameters that, by the model, do not earn their
    /// price, and lets the others make up for them. Keeps the outcome if it costs less.
    pub fn economise(&mut self, level: &Level) -> Result<(), RunError> {
        let (problem, moving) = (self.problem, &self.moving);
        if !moving
            .iter()
            .any(|parameter| parameter.is_unusual(&self.values))
        {
            return Ok(());
        }
        let model = problem.model(level, &self.values, moving)?;
        let home = |place: usize| within(&moving[place].usual, self.values[moving[place].wire]);
        let scale = |place: usize| moving[place].scale_at(self.values[moving[place].wire]);
        let excess = DVector::from_fn(moving.len(), |place, _| {
            f64::from((self.values[moving[place].wire] - home(place)) / scale(place))
        });
        let worth = |place: usize| problem.worth(moving[place], model.loss);
        let weight = |place: usize| {
            if excess[place] == 0.0 {
                f64::INFINITY
            } else {
                1.0 / worth(place)
            }
        };
        let ridge = LEAST_DAMPING * model.loss;
        let left = undo_moves(
            &model.curvature,
            ridge,
            excess.clone(),
            weight,
            |place, rise| rise < worth(place),
        );
        if left.iter().all(Option::is_some) {
            return Ok(());
        }
        let mut values = self.values.clone();
        for (place, (parameter, left)) in moving.iter().zip(left).enumerate() {
            values[parameter.wire] = within(
                parameter.bounds(&self.values),
                home(place) + left.unwrap_or(0.0) as f32 * scale(place),
            );
        }
        self.try_from(level, values)
    }

    /// Descends from other values, and goes on from there if that ends at a lower cost.
    pub fn try_from(&mut self, level: &Level, mut values: Vec<f32>) -> Result<(), RunError> {
        (self.problem.guard).mend(&mut values, &self.values, Rigour::Quick)?;
        let mut other = self.fork(values, self.gait, |_| false);
        other.run(level, 6, 0.01)?;
        self.adopt_if_cheaper(level, other)
    }

    /// Descends with more parameters free to leave their usual ranges, and keeps that if it pays.
    pub fn venture(
        &mut self,
        level: &Level,
        gait: Gait,
        may_leave: impl Fn(&Parameter) -> bool,
    ) -> Result<(), RunError> {
        let mut other = self.fork(self.values.clone(), gait, may_leave);
        if gait != self.gait || other.bounds != self.bounds {
            other.run(level, 10, 0.01)?;
            other.economise(level)?;
        }
        self.adopt_if_cheaper(level, other)
    }

    fn fork(&self, values: Vec<f32>, gait: Gait, may_leave: impl Fn(&Parameter) -> bool) -> Self {
        Descent {
            steps_left: self.steps_left,
            is_counted: self.is_counted,
            ..Descent::new(self.problem, values, gait, may_leave)
        }
    }

    fn adopt_if_cheaper(&mut self, level: &Level, other: Self) -> Result<(), RunError> {
        self.steps_left = other.steps_left;
        let cost = |values| self.problem.cost(level, values);
        if other.values != self.values && cost(&other.values)? < cost(&self.values)? {
            *self = self.fork(other.values, self.gait, |_| false);
        }
        Ok(())
    }
}
