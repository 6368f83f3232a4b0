//! Levenberg-Marquardt, on one level at a time.

use nalgebra::DVector;

use super::control::Session;
use super::objective::{Level, Normal, Objective};
use super::parameters::Parameter;
use super::tune;
use crate::engine::RunError;

/// The most that a step may move a wire, in its scale.
const LONGEST_STEP: f64 = 0.25;
const LEAST_DAMPING: f64 = 0.01;
/// Tries at one step, each more damped than the last.
const TRIES: i32 = 4;

pub struct Descent<'a> {
    pub objective: &'a Objective<'a>,
    pub session: &'a Session<'a>,
    pub parameters: &'a [Parameter],
    /// One for each wire.
    pub values: Vec<f32>,
    pub steps_left: usize,
    /// How hard wires are held to their starts, so that few of them move. 0 is not at all.
    pub thrift: f64,
}

impl<'a> Descent<'a> {
    pub fn new(
        objective: &'a Objective<'a>,
        session: &'a Session<'a>,
        parameters: &'a [Parameter],
        values: Vec<f32>,
    ) -> Self {
        Descent {
            objective,
            session,
            parameters,
            values,
            steps_left: session.steps_left(),
            thrift: tune("THRIFT0", 0.0),
        }
    }

    /// Takes up to `steps` steps, and ends early after two that gain less than the share `enough`.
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
        let (mut damping, mut slow) = (tune("D0", 1.0), 0);
        for _ in 0..steps.min(self.steps_left) {
            self.steps_left -= 1;
            self.session.count_steps(1);
            let normal = self.normal(level)?;
            let Some(loss) = self.step(level, &normal, &mut damping)? else {
                break;
            };
            tell(&self.values)?;
            slow += usize::from(loss > (1.0 - enough) * normal.loss);
            if slow == 2 {
                break;
            }
        }
        Ok(())
    }

    /// For each parameter, the root mean square change of the picture for a step of one scale.
    pub fn effects(&self, level: &Level) -> Result<Vec<f64>, RunError> {
        Ok(self
            .normal(level)?
            .curvature
            .diagonal()
            .iter()
            .map(|squared| squared.sqrt())
            .collect())
    }

    pub fn normal(&self, level: &Level) -> Result<Normal, RunError> {
        self.objective.normal(
            level,
            &self.values,
            self.parameters,
            self.objective
                .temperatures(level, self.session.temperatures()),
        )
    }

    /// The new loss, if some damping gives a lower one.
    fn step(
        &mut self,
        level: &Level,
        normal: &Normal,
        damping: &mut f64,
    ) -> Result<Option<f64>, RunError> {
        for tried in 0..TRIES {
            let Some(step) = self.solve(normal, damping) else {
                break;
            };
            // Damping alone does not shorten a step along a steep direction.
            let (step, mut values) = (step * tune("BACK", 0.5).powi(tried), self.values.clone());
            for (parameter, step) in self.parameters.iter().zip(&step) {
                let value = &mut values[parameter.wire];
                *value = parameter.clamp(*value + *step as f32 * parameter.scale_at(*value));
            }
            let loss = loss_or_infinity(self.objective, level, &values)?;
            if tune("V", 0.0) > 1.0 {
                eprintln!(
                    "  {:?} {:.2} -> {:.2} damping {damping}",
                    level.detail,
                    super::psnr(normal.loss),
                    super::psnr(loss)
                );
            }
            if loss < normal.loss {
                self.values = values;
                *damping = (*damping / 4.0).max(tune("DMIN", LEAST_DAMPING));
                return Ok(Some(loss));
            }
            *damping *= 8.0;
        }
        Ok(None)
    }

    /// Damping is in units of the loss, so that steps grow bolder as the fit closes in.
    fn solve(&self, normal: &Normal, damping: &mut f64) -> Option<DVector<f64>> {
        let (mut curvature, mut downhill) = (normal.curvature.clone(), -&normal.gradient);
        for (place, parameter) in self.parameters.iter().enumerate() {
            let moved =
                f64::from((self.values[parameter.wire] - parameter.start) / parameter.scale);
            let hold = self.thrift * normal.loss / (moved.abs() + tune("EPS", 0.01));
            curvature[(place, place)] += hold;
            downhill[place] -= hold * moved;
            let limit = if downhill[place] < 0.0 {
                parameter.range.start()
            } else {
                parameter.range.end()
            };
            if self.values[parameter.wire] == *limit {
                curvature.row_mut(place).fill(0.0);
                curvature.column_mut(place).fill(0.0);
                downhill[place] = 0.0;
            }
        }
        for _ in 0..30 {
            let mut damped = curvature.clone();
            // The products were made in f32, and their rounding must not look like a direction.
            damped.set_diagonal(
                &curvature
                    .diagonal()
                    .map(|entry| entry * (1.0 + 1e-6) + *damping * normal.loss.max(1e-12)),
            );
            let step = damped.cholesky().map(|factors| factors.solve(&downhill));
            let longest =
                step.as_ref().map_or(1.0, |step| step.amax()) / tune("LONG", LONGEST_STEP);
            if longest <= 1.0 {
                return step;
            }
            *damping *= longest.clamp(2.0, 8.0);
        }
        None
    }
}

/// Values under which a loop never ends are simply bad ones.
pub fn loss_or_infinity(
    objective: &Objective,
    level: &Level,
    values: &[f32],
) -> Result<f64, RunError> {
    match objective.score(level, values) {
        Err(RunError::Endless) => Ok(f64::INFINITY),
        score => Ok(score?.loss),
    }
}
