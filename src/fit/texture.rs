//! The search for the texture loss: descents from the start, and then from shaken copies of the best.
//!
//! That loss is rough, since a new scale draws new noise, so a descent follows wide slopes first and
//! true ones last. Each step costs two renders a wire, and the threads share that work.

use fastrand::Rng;

use super::descent::Descent;
use super::objective::{Detail, Objective};
use super::parameters::Parameters;
use super::{Session, Stage};
use crate::engine::RunError;

/// With more wires, Adam on the true gradient is quicker than finite differences.
pub const MOST_WIRES: usize = 100;
/// The search ends after this many hops in a row that gain under 5%.
const PATIENCE: usize = 8;
/// A level is left once a step gains less than this share.
const ENOUGH: f64 = 0.02;
/// The levels' samples only give the error for reports.
const SAMPLES: usize = 48 * 48;

/// Leaves the best values found in `best`, also when it is interrupted.
pub fn run(
    objective: &Objective,
    parameters: &Parameters,
    session: &Session,
    best: &mut Vec<f32>,
) -> Result<(), RunError> {
    let seed = session.settings.seed;
    let levels = [
        Detail::blurred(SAMPLES, 4),
        Detail::blurred(SAMPLES, 1),
        Detail::sharp(SAMPLES),
    ]
    .map(|detail| objective.level(detail, seed));
    let mut best_score = objective.score(&levels[0], best)?;
    let (mut values, mut stage) = (best.clone(), Stage::Descending);
    let (mut random, mut fruitless) = (Rng::with_seed(seed), 0);
    while session.steps_left() > 0 && fruitless < PATIENCE {
        let mut descent = Descent::new(objective, session, parameters, values);
        let (before, mut last) = (best_score.loss, f64::INFINITY);
        let mut levels = levels.iter().peekable();
        // One step at a time, so that each is reported and none is lost to an interruption.
        while let Some(&level) = levels.peek() {
            session.report(stage, best, best_score);
            let stepped = descent.run(level, 1, ENOUGH);
            let score = match stepped.and_then(|()| objective.score(level, &descent.values)) {
                Err(RunError::Endless(_)) => break,
                score => score?,
            };
            if score.loss < best_score.loss {
                (*best, best_score) = (descent.values.clone(), score);
            }
            levels.next_if(|_| score.loss >= (1.0 - ENOUGH) * last);
            last = score.loss;
        }
        fruitless = if best_score.loss < 0.95 * before {
            0
        } else {
            fruitless + 1
        };
        (values, stage) = (shaken(best, parameters, &mut random), Stage::Searching);
    }
    Ok(())
}

/// Some wires go back to their start, which revives those that have lost their effect.
fn shaken(values: &[f32], parameters: &Parameters, random: &mut Rng) -> Vec<f32> {
    let mut values = values.to_vec();
    let spread = 0.05 + 0.55 * random.f32();
    for parameter in parameters.iter() {
        let value = if random.f32() < spread {
            parameter.start
        } else {
            values[parameter.wire]
        };
        let shake = spread * (2.0 * random.f32() - 1.0) * parameter.scale_at(value);
        values[parameter.wire] = parameter.clamp(value + shake);
    }
    values
}
