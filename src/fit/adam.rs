//! Adam: steps on the summed gradient alone, so its cost is linear in the wires.

use super::Stage;
use super::guard::Rigour;
use super::objective::Detail;
use super::parameters::{Parameter, within};
use super::problem::Problem;
use crate::engine::RunError;

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.99;
/// The steps of a fit, unless they are given or its time runs out first.
const USUAL_STEPS: usize = 2000;
/// The first step's length, in the wires' scales.
const FIRST_RATE: f32 = 0.02;
/// With many wires, the fraction of the loss by which a first step of them all may disturb the picture.
const UPSET: f64 = 0.3;
/// Steps between looks at the loss.
const ROUND: usize = 25;

/// Running means of one number's derivative and of its square.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    mean: f32,
    square: f32,
    /// How much of each mean is made of derivatives rather than of its start at zero.
    filled: [f32; 2],
}

impl Moments {
    /// Takes in a derivative, and gives the way uphill, at most about 1 long.
    pub fn direction(&mut self, derivative: f32) -> f32 {
        let Moments {
            mean,
            square,
            filled,
        } = self;
        let derivative = derivative.clamp(-1e9, 1e9);
        *mean += (1.0 - MOMENTUM) * (derivative - *mean);
        *square += (1.0 - MEMORY) * (derivative * derivative - *square);
        filled[0] += (1.0 - MOMENTUM) * (1.0 - filled[0]);
        filled[1] += (1.0 - MEMORY) * (1.0 - filled[1]);
        *mean / filled[0] / ((*square / filled[1]).sqrt() + 1e-12)
    }
}

/// Leaves the best values found in `best`, also when it is interrupted.
pub fn run(problem: &Problem, best: &mut Vec<f32>) -> Result<(), RunError> {
    let (objective, session) = (&problem.objective, problem.session);
    // It has no model to say whether a doubtful wire pays, and it does not hop.
    let is_knob = |parameter: &&Parameter| !parameter.is_doubtful() && !parameter.is_whole();
    let parameters: Vec<&Parameter> = problem.parameters.iter().filter(is_knob).collect();
    // Enough samples for each wire to have its own.
    let samples = (32 * parameters.len()).max(128 * 128);
    let judge = objective.level(Detail::sharp(4 * samples), session.settings.seed);
    let mut best_score = objective.score(&judge, best)?;
    let (mut moments, mut values) = (vec![Moments::default(); parameters.len()], best.clone());
    // A few wires can afford bold steps, but thousands would wreck a fit that is already close.
    let curvatures = if parameters.len() > super::MOST_DENSE_WIRES {
        let temperatures = objective.temperatures(&judge, session.temperatures());
        objective.curvatures(&judge, best, temperatures, session.settings.seed)?
    } else {
        vec![0.0; best.len()]
    };
    let planned = session.settings.steps.unwrap_or(USUAL_STEPS).max(1);
    let used = || {
        session
            .used()
            .unwrap_or(0.0)
            .max(session.steps() as f64 / planned as f64) as f32
    };
    while used() < 1.0 && best_score.error > super::search::GOOD_ENOUGH {
        session.report(Stage::Descending, best, best_score);
        let level = objective.level(
            Detail::sharp(samples),
            session.settings.seed + session.steps() as u64,
        );
        let allowance = UPSET * best_score.loss / parameters.len() as f64;
        let longest: Vec<f32> = (parameters.iter())
            .map(|parameter| {
                let bearable = (allowance / curvatures[parameter.wire]).sqrt();
                (FIRST_RATE * parameter.scale).min(bearable as f32)
            })
            .collect();
        for _ in 0..ROUND.min(session.steps_left()) {
            let left = (1.0 - used()).max(0.0);
            // Jumps start out wide, and are as sharp as the samples allow by half way.
            let mut temperatures = objective.temperatures(&level, session.temperatures());
            let width = objective.temperature_of_width(&level, 0.05 * (2.0 * left - 1.0));
            for (temperature, _) in temperatures
                .0
                .iter_mut()
                .zip(session.temperatures().0)
                .filter(|(_, held)| held.is_none())
            {
                *temperature = temperature.max(width);
            }
            let gradient = objective.steering_gradient(&level, &values, temperatures)?;
            let rate = left * left + 0.002;
            for ((parameter, moments), longest) in parameters.iter().zip(&mut moments).zip(&longest)
            {
                let (wire, scale) = (parameter.wire, parameter.scale);
                let direction = moments.direction(gradient.by_wire[wire] as f32 * scale);
                values[wire] = within(&parameter.usual, values[wire] - rate * longest * direction);
            }
            session.count_steps(1);
        }
        problem.guard.mend(&mut values, best, Rigour::Thorough)?;
        let score = objective.score(&judge, &values)?;
        if score.loss < best_score.loss {
            (*best, best_score) = (values.clone(), score);
        }
    }
    Ok(())
}
