//! Levenberg-Marquardt, on one level at a time.

use nalgebra::{DMatrix, DVector};

use super::Session;
use super::objective::{Level, Normal, Objective};
use super::parameters::Parameter;
use crate::engine::RunError;

/// The most that a step may move a wire, in its scale.
const LONGEST_STEP: f64 = 0.25;
const LEAST_DAMPING: f64 = 0.01;
/// Tries at one step, each more damped than the last.
const TRIES: i32 = 4;
/// The most wires that a sparse step moves for the first time, and the share that each must add to its gain.
const RECRUITS: usize = 3;
const WORTH_RECRUITING: f64 = 0.1;

pub struct Descent<'a> {
    pub objective: &'a Objective,
    pub session: &'a Session<'a>,
    pub parameters: &'a [Parameter],
    /// One for each wire.
    pub values: Vec<f32>,
    pub steps_left: usize,
    /// Whether a step moves only a few wires beside those that have moved already.
    pub sparse: bool,
}

impl<'a> Descent<'a> {
    pub fn new(
        objective: &'a Objective,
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
            sparse: false,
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
        let (mut damping, mut slow) = (1.0, 0);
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
        let column = |parameter: &Parameter| {
            (
                parameter.wire,
                parameter.scale_at(self.values[parameter.wire]),
            )
        };
        self.objective.normal(
            level,
            &self.values,
            &self.parameters.iter().map(column).collect::<Vec<_>>(),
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
            let (step, mut values) = (step * 0.5f64.powi(tried), self.values.clone());
            for (parameter, step) in self.parameters.iter().zip(&step) {
                let value = &mut values[parameter.wire];
                *value = parameter.clamp(*value + *step as f32 * parameter.scale_at(*value));
            }
            let loss = loss_or_infinity(self.objective, level, &values)?;
            if loss < normal.loss {
                self.values = values;
                *damping = (*damping / 4.0).max(LEAST_DAMPING);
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
            let limit = if downhill[place] < 0.0 {
                parameter.range.start()
            } else {
                parameter.range.end()
            };
            if self.values[parameter.wire] == *limit {
                hold(&mut curvature, &mut downhill, place);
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
            let mut downhill = downhill.clone();
            if self.sparse {
                let moved: Vec<bool> = self
                    .parameters
                    .iter()
                    .map(|parameter| self.values[parameter.wire] != parameter.start)
                    .collect();
                for (place, _) in recruit(&damped, &downhill, moved)
                    .into_iter()
                    .enumerate()
                    .filter(|(_, chosen)| !chosen)
                {
                    hold(&mut damped, &mut downhill, place);
                }
            }
            let step = damped.cholesky().map(|factors| factors.solve(&downhill));
            let longest = step.as_ref().map_or(1.0, |step| step.amax()) / LONGEST_STEP;
            if longest <= 1.0 {
                return step;
            }
            *damping *= longest.clamp(2.0, 8.0);
        }
        None
    }
}

/// Takes a parameter out of the equations, so that its step is 0.
fn hold(curvature: &mut DMatrix<f64>, downhill: &mut DVector<f64>, place: usize) {
    curvature.row_mut(place).fill(0.0);
    curvature.column_mut(place).fill(0.0);
    (curvature[(place, place)], downhill[place]) = (1.0, 0.0);
}

/// Adds to the chosen parameters the few that would gain most on top of them.
fn recruit(curvature: &DMatrix<f64>, downhill: &DVector<f64>, mut chosen: Vec<bool>) -> Vec<bool> {
    // Each that is chosen is eliminated, which leaves what the others can add.
    let (mut downhill, mut stiffness, mut columns) = (
        downhill.clone(),
        curvature.diagonal(),
        Vec::<DVector<f64>>::new(),
    );
    let mut first = (0..chosen.len())
        .filter(|&place| chosen[place])
        .collect::<Vec<_>>()
        .into_iter();
    let (mut gained, mut recruits) = (0.0, 0);
    while recruits < RECRUITS {
        let gain = |place: usize| downhill[place].powi(2) / stiffness[place].abs();
        let best = || {
            (0..chosen.len())
                .filter(|&place| !chosen[place])
                .max_by(|&a, &b| gain(a).total_cmp(&gain(b)))
        };
        let Some(place) = first
            .next()
            .or_else(|| best().filter(|&place| gain(place) > WORTH_RECRUITING * gained))
        else {
            break;
        };
        gained += gain(place);
        recruits += usize::from(!std::mem::replace(&mut chosen[place], true));
        let root = stiffness[place].abs().sqrt();
        let column = columns
            .iter()
            .fold(curvature.column(place).into_owned(), |column, earlier| {
                column - earlier * earlier[place]
            })
            / root;
        downhill -= &column * (downhill[place] / root);
        stiffness -= column.component_mul(&column);
        columns.push(column);
    }
    chosen
}

/// Values under which a loop never ends are simply bad ones.
pub fn loss_or_infinity(
    objective: &Objective,
    level: &Level,
    values: &[f32],
) -> Result<f64, RunError> {
    match objective.score(level, values) {
        Err(RunError::Endless(_)) => Ok(f64::INFINITY),
        score => Ok(score?.loss),
    }
}
