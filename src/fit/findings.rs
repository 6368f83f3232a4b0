//! What a fit can tell its user beside the numbers: what moved, and what stands in the way of more.

use std::fmt;

use rayon::prelude::*;

use super::descent::{Descent, Gait};
use super::hops::Survey;
use super::objective::Detail;
use super::parameters::{Origin, Parameter};
use super::problem::Problem;
use super::{MOST_DENSE_WIRES, Session, Target};
use crate::engine::RunError;
use crate::source::{Reason, Wire};
use crate::{Error, Shader};

/// An error of 30 dB. Above it, a fit says what stands in its way.
const POOR: f64 = 1e-3;
const SAMPLES: usize = 64 * 64;
/// The least gain in decibels for which a fixed wire is named, and how many are tried.
const WORTH_NAMING: f64 = 0.2;
const MOST_TRIED: usize = 3;
/// The most wires that one sentence names.
const MOST_LISTED: usize = 4;

/// What a fit found out. Wires go by their index. What there was no time to find is left out.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The wires that moved, the one with the largest effect first.
    pub moves: Vec<Move>,
    /// If the fit is poor, the part of the picture that holds most of the error.
    pub worst: Option<Region>,
    /// If the fit is poor, the free wires that a bound holds back.
    pub at_bound: Vec<usize>,
    /// If the fit is poor, the free wires that ended with no effect.
    pub idle: Vec<usize>,
    /// If the fit is poor, the fixed or doubtful wire that gains most when it is freed, and that gain in dB.
    pub most_promising: Option<(usize, f64)>,
}

/// A wire that moved.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// Its index.
    pub wire: usize,
    /// The root mean square change of the picture, from 0 to 1, if it alone is put back.
    pub effect: Option<f64>,
}

/// A ninth of the first target. It displays as `the top left`.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// From 0 at the left to 2.
    pub column: usize,
    /// From 0 at the top to 2.
    pub row: usize,
    /// How much of the squared error lies in it, from 0 to 1.
    pub fraction: f64,
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const NAMES: [[&str; 3]; 3] = [
            ["top left", "top", "top right"],
            ["left", "middle", "right"],
            ["bottom left", "bottom", "bottom right"],
        ];
        write!(f, "the {}", NAMES[self.row][self.column])
    }
}

impl Findings {
    /// What stands in the way of a better fit, in sentences. `wires` are those of the fitted shader.
    pub fn advice(&self, wires: &[Wire]) -> Vec<String> {
        let call = |wire: usize| format!("`{}` (line {})", wires[wire].label(), wires[wire].line);
        let list = |found: &[usize]| {
            let named: Vec<String> = found
                .iter()
                .take(MOST_LISTED)
                .map(|&wire| call(wire))
                .collect();
            let more = found
                .len()
                .checked_sub(MOST_LISTED)
                .filter(|&more| more > 0);
            let more = more.map_or(String::new(), |more| format!(" and {more} more"));
            (!found.is_empty()).then(|| named.join(", ") + &more)
        };
        let worst = self.worst.map(|region| {
            let percent = 100.0 * region.fraction;
            format!(
                "The error is largest in {region} of the picture, which holds {percent:.0}% of it."
            )
        });
        let promising = self.most_promising.map(|(wire, gain)| {
            format!(
                "Freeing the {:?} of {} would gain {gain:.1} dB.",
                wires[wire].value,
                call(wire)
            )
        });
        let at_bound = list(&self.at_bound).map(|wires| format!("Held back by a bound: {wires}."));
        let idle = list(&self.idle).map(|wires| format!("Without effect: {wires}."));
        [worst, at_bound, idle, promising]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Finds what there is time for. `fitted` is the shader with the values written in.
    pub(super) fn new(
        problem: &Problem,
        typed: &Shader,
        fitted: &Shader,
        targets: &[Target],
        is_stopped: bool,
    ) -> Findings {
        let (typed, values) = (typed.values(), fitted.values());
        let moved = (0..values.len()).filter(|&wire| values[wire] != typed[wire]);
        let mut findings = Findings {
            moves: moved.map(|wire| Move { wire, effect: None }).collect(),
            ..Findings::default()
        };
        // Whatever goes wrong here, the fit itself stands.
        if problem.parameters.len() <= MOST_DENSE_WIRES && !is_stopped {
            _ = findings.measure(problem, &typed, fitted, targets);
        }
        findings
    }

    fn measure(
        &mut self,
        problem: &Problem,
        typed: &[f32],
        fitted: &Shader,
        targets: &[Target],
    ) -> Result<(), Error> {
        let (objective, values) = (&problem.objective, fitted.values());
        let level = problem.level(Detail::sharp(SAMPLES));
        let drawn = objective.colours(&level, &values)?;
        self.moves
            .par_iter_mut()
            .try_for_each(|Move { wire, effect }| {
                let mut undone = values.clone();
                undone[*wire] = typed[*wire];
                let other = objective.colours(&level, &undone)?;
                let differences = other.as_flattened().iter().zip(drawn.as_flattened());
                let sum: f32 = differences.map(|(a, b)| (a - b).powi(2)).sum();
                *effect = Some(f64::from(sum / (3 * drawn.len()) as f32).sqrt());
                Ok::<_, RunError>(())
            })?;
        self.moves
            .sort_by(|a, b| b.effect.unwrap_or(0.0).total_cmp(&a.effect.unwrap_or(0.0)));

        let score = objective.score(&level, &values)?;
        if score.error < POOR || !problem.session.settings.loss.compares_pixels() {
            return Ok(());
        }
        let errors = objective.errors_by_ninth(&level, &values)?;
        self.worst = (0..9)
            .max_by(|&a, &b| errors[a].total_cmp(&errors[b]))
            .map(|ninth| Region {
                column: ninth % 3,
                row: ninth / 3,
                fraction: errors[ninth] / errors.iter().sum::<f64>(),
            });
        let is_knob = |parameter: &&Parameter| !parameter.is_doubtful() && !parameter.is_whole();
        let knobs: Vec<&Parameter> = problem.parameters.iter().filter(is_knob).collect();
        let normal = problem.normal(&level, &values, &knobs)?;
        for (place, knob) in knobs.iter().enumerate() {
            let (gradient, curvature) = (normal.gradient[place], normal.curvature[(place, place)]);
            let bounds = knob.bounds(&values);
            let limit = if gradient > 0.0 {
                bounds.start()
            } else {
                bounds.end()
            };
            if curvature == 0.0 {
                self.idle.push(knob.wire);
            } else if values[knob.wire] == *limit
                && gradient.powi(2) / curvature > 0.005 * normal.loss
            {
                self.at_bound.push(knob.wire);
            }
        }
        if problem.session.has_time_for(3 * problem.preparation) {
            self.most_promising = most_promising(problem, fitted, targets, problem.session)?;
        }
        Ok(())
    }
}

/// Frees the wires that were held, asks the model which may gain, and measures a few of those.
fn most_promising(
    fitted: &Problem,
    shader: &Shader,
    targets: &[Target],
    session: &Session,
) -> Result<Option<(usize, f64)>, Error> {
    let values = shader.values();
    let mut origins: Vec<Option<Origin>> = (shader.wires().iter())
        .map(|wire| {
            let is_hopeless = matches!(
                wire.fixed,
                Some(Reason::Hash | Reason::Unused | Reason::LoopConstant | Reason::Epsilon)
            );
            (wire.lifted && !is_hopeless).then_some(Origin::Withheld)
        })
        .collect();
    let had_moved =
        |parameter: &&Parameter| !parameter.is_doubtful() || parameter.is_unusual(&values);
    for parameter in fitted.parameters.iter().filter(had_moved) {
        origins[parameter.wire] = Some(Origin::Asked);
    }
    if !origins.contains(&Some(Origin::Withheld))
        || origins.iter().flatten().count() > MOST_DENSE_WIRES
    {
        return Ok(None);
    }
    let mut problem = Problem {
        thinning: fitted.thinning,
        ..Problem::new(shader, &origins, targets, session)?
    };
    problem.guard.calibrate(&values, problem.thinning)?;
    let level = problem.level(Detail::sharp(SAMPLES));
    let promising = Survey::new(&problem, &level, &values)?.promising;
    let is_withheld = |&wire: &usize| origins[wire] == Some(Origin::Withheld);
    let freed = promising
        .into_iter()
        .filter(is_withheld)
        .take(MOST_TRIED)
        .map(Some);
    let loss_with = |freed: Option<usize>| {
        let may_leave = |parameter: &Parameter| Some(parameter.wire) == freed;
        let mut descent =
            Descent::new(&problem, values.clone(), Gait::Dense, may_leave).uncounted();
        descent.run(&level, 5, 0.01)?;
        Ok((freed, problem.loss(&level, &descent.values)?))
    };
    let tried: Vec<Option<usize>> = [None].into_iter().chain(freed).collect();
    let losses = tried
        .into_par_iter()
        .map(loss_with)
        .collect::<Result<Vec<_>, RunError>>()?;
    let gains = (losses.iter())
        .filter_map(|&(wire, loss)| Some((wire?, 10.0 * (losses[0].1 / loss).log10())));
    Ok(gains
        .filter(|&(_, gain)| gain >= WORTH_NAMING)
        .max_by(|a, b| a.1.total_cmp(&b.1)))
}
