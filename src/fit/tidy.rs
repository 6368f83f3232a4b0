//! Makes a fit easy to read: puts back the wires that did not need to move, and drops the digits
//! that do not show. The quadratic model proposes, and the measured loss decides.

use nalgebra::DVector;

use super::descent::{Descent, Gait};
use super::guard::Rigour;
use super::model::undo_moves;
use super::objective::{Detail, Level};
use super::parameters::{Parameter, within};
use super::problem::Problem;
use super::{MOST_DENSE_WIRES, search};
use crate::engine::RunError;

/// The fraction by which each stage may raise the loss: 0.04 dB.
const TOLERANCE: f64 = 0.01;
/// The same for all round numbers together, 0.17 dB, if they moved by under this fraction of their reach.
const ROUND_TOLERANCE: f64 = 0.04;
const HARDLY: f32 = 0.03;
const BISECTIONS: usize = 10;
/// A loss far below that of rounding to 8 bits is not worth digits.
const NEGLIGIBLE: f64 = 1e-8;

/// The samples on which a rough pass is made, and on which it is judged.
const ROUGH_SAMPLES: [usize; 2] = [32 * 32, 96 * 96];
const MOST_SHORTENED_SINGLY: usize = 64;
/// The model overrates small moves of hard edges, which may change no pixel at all, so the first
/// proposal allows at least this much.
const BOLDEST: f64 = 1e-5;

/// When time runs out, less is tidied.
pub fn tidy(problem: &Problem, fitted: &[f32]) -> Result<Vec<f32>, RunError> {
    let mut tidy = Tidy {
        problem,
        values: fitted.to_vec(),
        most_undefined: None,
    };
    match tidy.run() {
        Ok(()) | Err(RunError::Interrupted | RunError::Endless(_) | RunError::TapeFull) => {
            Ok(tidy.values)
        }
        Err(error) => Err(error),
    }
}

struct Tidy<'a> {
    problem: &'a Problem<'a>,
    values: Vec<f32>,
    /// How many operations are still undefined, if tidying has made that fewer.
    most_undefined: Option<usize>,
}

impl<'a> Tidy<'a> {
    fn run(&mut self) -> Result<(), RunError> {
        let problem = self.problem;
        let level = |samples| problem.level(Detail::sharp(samples));
        let count = problem.parameters.len();
        let judge = level(search::finest(0).samples);
        let model = level(search::finest(count).samples.min(96 * 96));
        if count <= MOST_DENSE_WIRES {
            self.restore_singly(&model)?;
            self.define(&model)?;
        }
        if problem.is_mostly_right && count <= MOST_DENSE_WIRES {
            // A rough pass on few samples does most of the work, in case time runs out.
            let [rough_model, rough_judge] = ROUGH_SAMPLES.map(level);
            self.put_back(&[(&rough_model, 4)], &rough_judge)?;
            self.shorten(&rough_model, &rough_judge, 0.25)?;
            self.keep_round(&rough_judge)?;
            self.put_back(&[(&model, 5), (&judge, 3)], &judge)?;
        }
        self.shorten(&model, &judge, 1.0)?;
        self.shorten_singly(&judge)
    }

    /// The parameters that have moved by less than whole steps.
    fn moved(&self) -> Vec<&'a Parameter> {
        let all = self.problem.parameters.iter();
        all.filter(|parameter| {
            self.values[parameter.wire] != parameter.start && !parameter.is_whole()
        })
        .collect()
    }

    /// Takes the values if they are admissible and their loss is within the limit.
    fn accept(&mut self, values: Vec<f32>, judge: &Level, limit: f64) -> Result<bool, RunError> {
        let (problem, guard) = (self.problem, &self.problem.guard);
        let is_good = problem.loss(judge, &values)? <= limit
            && guard.admits(&values, Rigour::Thorough)?
            && match self.most_undefined {
                Some(most) => guard.undefined(&values, Rigour::Thorough)? <= most,
                None => true,
            };
        if is_good {
            self.values = values;
        }
        Ok(is_good)
    }

    /// Makes each wire that has left its usual range show, by measurement, that it earns its price.
    fn restore_singly(&mut self, level: &Level) -> Result<(), RunError> {
        for parameter in self.moved() {
            if parameter.is_unusual(&self.values) {
                let mut descent =
                    Descent::new(self.problem, self.values.clone(), Gait::Dense, |_| false)
                        .uncounted();
                let mut values = self.values.clone();
                values[parameter.wire] = within(&parameter.usual, values[parameter.wire]);
                descent.try_from(level, values)?;
                if descent.values != self.values {
                    self.accept(descent.values, level, f64::MAX)?;
                }
            }
        }
        Ok(())
    }

    /// A draft may be undefined where that happens to look right here, as a NaN does on black. If one
    /// wire can put an end to that at no loss, it does.
    fn define(&mut self, judge: &Level) -> Result<(), RunError> {
        let (problem, guard) = (self.problem, &self.problem.guard);
        let limit = (1.0 + TOLERANCE) * problem.loss(judge, &self.values)? + NEGLIGIBLE;
        let mut undefined = guard.undefined(&self.values, Rigour::Quick)?;
        let knobs = problem
            .parameters
            .iter()
            .filter(|parameter| parameter.is_cheap() && !parameter.is_whole());
        for (parameter, step) in knobs.flat_map(|parameter| [(parameter, -0.5), (parameter, 0.5)]) {
            let from = self.values[parameter.wire];
            let with = |value: f32| {
                let mut values = self.values.clone();
                values[parameter.wire] = value;
                values
            };
            let (mut near, mut far) = (
                from,
                parameter.clamp(from + step * parameter.scale_at(from)),
            );
            if undefined == 0 || guard.undefined(&with(far), Rigour::Quick)? >= undefined {
                continue;
            }
            let left = guard.undefined(&with(far), Rigour::Thorough)?;
            for _ in 0..BISECTIONS {
                let middle = near.midpoint(far);
                let is_enough = guard.undefined(&with(middle), Rigour::Thorough)? <= left;
                *(if is_enough { &mut far } else { &mut near }) = middle;
            }
            let values = with(far);
            if self.accept(values, judge, limit)? {
                undefined = guard.undefined(&self.values, Rigour::Quick)?;
                self.most_undefined = Some(left);
            }
        }
        Ok(())
    }

    /// A round number that has hardly moved was probably meant exactly, so it may cost a little more.
    fn keep_round(&mut self, judge: &Level) -> Result<(), RunError> {
        let (problem, mut allowance) = (self.problem, ROUND_TOLERANCE);
        for parameter in self.moved() {
            let change = (self.values[parameter.wire] - parameter.start).abs();
            if !parameter.is_round() || change > HARDLY * parameter.reach || allowance <= 0.0 {
                continue;
            }
            let (before, mut values) = (
                problem.loss(judge, &self.values)? + NEGLIGIBLE,
                self.values.clone(),
            );
            values[parameter.wire] = parameter.start;
            let descent = Descent::new(problem, values.clone(), Gait::Dense, |_| false);
            let mut descent = descent
                .uncounted()
                .only(|other| values[other.wire] != other.start);
            let limit = (1.0 + allowance.min(ROUND_TOLERANCE / 2.0)) * before;
            if problem.loss(judge, &values)? > limit {
                descent.run(judge, 3, 0.05)?;
            }
            if self.accept(descent.values, judge, limit)? {
                allowance -= problem.loss(judge, &self.values)? / before - 1.0;
            }
        }
        Ok(())
    }

    /// A wire at a time, by measurement alone: slower, but not held back by the most delicate wire.
    fn shorten_singly(&mut self, judge: &Level) -> Result<(), RunError> {
        let limit = (1.0 + TOLERANCE) * self.problem.loss(judge, &self.values)? + NEGLIGIBLE;
        let moved = self.moved();
        for parameter in moved
            .iter()
            .filter(|_| moved.len() <= MOST_SHORTENED_SINGLY)
        {
            let value = self.values[parameter.wire];
            let near = shorter(parameter, value)
                .filter(|short| (short - value).abs() < 0.01 * parameter.scale_at(value));
            for short in near.take_while(|&short| short != value) {
                let mut values = self.values.clone();
                values[parameter.wire] = short;
                if self.accept(values, judge, limit)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Takes the first proposal that does not hurt. Each is made for a smaller allowance of loss.
    fn try_proposals(
        &mut self,
        judge: &Level,
        tolerance: f64,
        propose: impl Fn(&[f32], f64) -> Result<Vec<f32>, RunError>,
    ) -> Result<(), RunError> {
        let loss = self.problem.loss(judge, &self.values)?;
        let allowed = tolerance * (TOLERANCE * loss + NEGLIGIBLE);
        for caution in 0..8 {
            let mut values = propose(
                &self.values,
                (4.0 * allowed).max(BOLDEST) / 8f64.powi(caution),
            )?;
            self.problem
                .guard
                .mend(&mut values, &self.values, Rigour::Quick)?;
            if self.accept(values, judge, loss + allowed)? {
                break;
            }
        }
        Ok(())
    }

    /// The wires that stay moved make up for the others, in so many steps on each level of `mending`.
    /// Of several wires with one effect, the one of the highest rank stays.
    fn put_back(&mut self, mending: &[(&Level, usize)], judge: &Level) -> Result<(), RunError> {
        let (problem, moved) = (self.problem, self.moved());
        let normal = problem.normal(mending[0].0, &self.values, &moved)?;
        let moves = DVector::from_fn(moved.len(), |place, _| {
            let value = self.values[moved[place].wire];
            f64::from((value - moved[place].start) / moved[place].scale_at(value))
        });
        self.try_proposals(judge, 1.0, |from, mut allowance| {
            let ridge = 0.1 * allowance;
            let affords = |_, rise: f64| {
                let can = rise <= allowance;
                allowance -= if can { rise } else { 0.0 };
                can
            };
            let left = undo_moves(
                &normal.curvature,
                ridge,
                moves.clone(),
                |place| moved[place].rank,
                affords,
            );
            let mut values = from.to_vec();
            for (parameter, left) in moved.iter().zip(left) {
                let step = left.unwrap_or(0.0) as f32 * parameter.scale_at(from[parameter.wire]);
                values[parameter.wire] = within(parameter.bounds(from), parameter.start + step);
            }
            problem.guard.mend(&mut values, from, Rigour::Quick)?;
            let descent = Descent::new(problem, values.clone(), Gait::Dense, |_| false);
            let mut descent = descent
                .uncounted()
                .only(|parameter| values[parameter.wire] != parameter.start);
            for &(level, steps) in mending {
                descent.run(level, steps, 0.05)?;
            }
            Ok(descent.values)
        })
    }

    /// `tolerance` is the fraction of [`TOLERANCE`] that this may use.
    fn shorten(&mut self, model: &Level, judge: &Level, tolerance: f64) -> Result<(), RunError> {
        let moved = self.moved();
        let curvatures = match moved.len() {
            ..=MOST_DENSE_WIRES => self
                .problem
                .normal(model, &self.values, &moved)?
                .curvature
                .diagonal(),
            many => DVector::repeat(many, 1.0 / many as f64),
        };
        self.try_proposals(judge, tolerance, |from, allowance| {
            let mut values = from.to_vec();
            for (parameter, curvature) in moved.iter().zip(&curvatures) {
                let value = &mut values[parameter.wire];
                let slack = (allowance / moved.len() as f64 / curvature)
                    .sqrt()
                    .min(0.05) as f32
                    * parameter.scale_at(*value);
                *value = shorter(parameter, *value)
                    .find(|short| (short - *value).abs() <= slack)
                    .unwrap_or(*value);
            }
            Ok(values)
        })
    }
}

/// What might be written in place of `value`, best first: what was typed, then ever more digits.
fn shorter(parameter: &Parameter, value: f32) -> impl Iterator<Item = f32> + use<'_> {
    let rounded = (0..8).filter_map(move |decimals| format!("{value:.decimals$e}").parse().ok());
    let bounds = if parameter.usual.contains(&value) {
        &parameter.usual
    } else {
        &parameter.range
    };
    [parameter.start, 0.0]
        .into_iter()
        .chain(rounded)
        .filter(|short| bounds.contains(short))
}
