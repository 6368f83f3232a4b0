//! Adam: steps on the summed gradient alone, so its cost is linear in the wires.

use super::control::{Session, Stage};
use super::objective::{Detail, Objective};
use super::parameters::{Parameter, Parameters};
use crate::engine::RunError;

const MOMENTUM: f32 = 0.9;
const MEMORY: f32 = 0.99;
/// The steps of a fit that has no limit.
const USUAL_STEPS: usize = 2000;
/// The first step's length, in the wires' scales.
const FIRST_RATE: f32 = 0.02;
/// Steps between looks at the loss.
const ROUND: usize = 25;

/// Running means of each parameter's gradient and of its square.
pub struct Adam {
    moments: Vec<Moments>,
}

#[derive(Clone, Copy, Default)]
struct Moments {
    mean: f32,
    square: f32,
    /// How much of each mean is made of gradients rather than of its start at zero.
    filled: [f32; 2],
}

impl Adam {
    pub fn new(parameters: usize) -> Adam {
        Adam {
            moments: vec![Moments::default(); parameters],
        }
    }

    /// Moves each parameter by up to about `rate` times its scale. `gradient` is by wire.
    pub fn step(
        &mut self,
        parameters: &[Parameter],
        values: &mut [f32],
        gradient: &[f64],
        rate: f32,
    ) {
        for (
            parameter,
            Moments {
                mean,
                square,
                filled,
            },
        ) in parameters.iter().zip(&mut self.moments)
        {
            let slope = (gradient[parameter.wire] as f32 * parameter.scale).clamp(-1e9, 1e9);
            *mean += (1.0 - MOMENTUM) * (slope - *mean);
            *square += (1.0 - MEMORY) * (slope * slope - *square);
            *filled = [
                filled[0] + (1.0 - MOMENTUM) * (1.0 - filled[0]),
                filled[1] + (1.0 - MEMORY) * (1.0 - filled[1]),
            ];
            let direction = *mean / filled[0] / ((*square / filled[1]).sqrt() + 1e-12);
            values[parameter.wire] =
                parameter.clamp(values[parameter.wire] - rate * parameter.scale * direction);
        }
    }
}

/// Leaves the best values found in `best`, also when it is interrupted.
pub fn run(
    objective: &Objective,
    parameters: &Parameters,
    session: &Session,
    best: &mut Vec<f32>,
) -> Result<(), RunError> {
    // Enough samples for each wire to have its own.
    let samples = (32 * parameters.len()).max(128 * 128);
    let judge = objective.level(Detail::sharp(4 * samples), session.settings.seed);
    let mut best_score = objective.score(&judge, best)?;
    let (mut adam, mut values) = (Adam::new(parameters.len()), best.clone());
    let used = || {
        session
            .used()
            .unwrap_or(session.steps() as f64 / USUAL_STEPS as f64) as f32
    };
    while used() < 1.0 && best_score.error > super::search::FLOOR {
        session.report(Stage::Descending, best, best_score.error);
        let level = objective.level(
            Detail::sharp(samples),
            session.settings.seed + session.steps() as u64,
        );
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
            adam.step(
                parameters,
                &mut values,
                &gradient.by_wire,
                FIRST_RATE * (left * left + 0.002),
            );
            session.count_steps(1);
        }
        let score = objective.score(&judge, &values)?;
        if score.loss < best_score.loss {
            (*best, best_score) = (values.clone(), score);
        }
    }
    Ok(())
}
