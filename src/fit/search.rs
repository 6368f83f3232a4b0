//! Basin hopping: quick descents from changed copies of the best, and careful ones from the winners.
//!
//! Hops go in batches of a fixed size, each with its own seed, so the threads do not affect the result.

use std::time::Duration;

use fastrand::Rng;
use rayon::prelude::*;

use super::control::{Session, Stage};
use super::descent::{Descent, loss_or_infinity};
use super::objective::{Detail, Level, Objective};
use super::parameters::{Parameter, Parameters};
use super::tune;
use crate::engine::RunError;

const BATCH: usize = 8;
/// Rounding to 8 bits alone leaves an error of 1.3e-6.
pub const FLOOR: f64 = 2e-6;
/// The most numbers in a Jacobian, which bounds the memory of a fit.
const LARGEST_JACOBIAN: usize = 12 << 20;

/// Levels from coarse to fine.
pub struct Pyramid {
    probes: Vec<Level>,
    refine: Vec<Level>,
    polish: Vec<Level>,
}

/// The finest level that a Jacobian against so many parameters has room for.
pub fn finest(parameters: usize) -> Detail {
    Detail::sharp((LARGEST_JACOBIAN / (3 * (parameters + 1))).min(320 * 320))
}

#[derive(Clone)]
struct Candidate {
    values: Vec<f32>,
    /// On the last probe level, and on the last refining one.
    probed: f64,
    refined: f64,
}

struct Search<'a> {
    objective: &'a Objective<'a>,
    session: &'a Session<'a>,
    parameters: &'a Parameters,
    pyramid: Pyramid,
    start: Vec<f32>,
    groups: Vec<Vec<&'a Parameter>>,
}

/// Leaves the best values found in `best`, also when it is interrupted.
pub fn run(
    objective: &Objective,
    parameters: &mut Parameters,
    session: &Session,
    best: &mut Vec<f32>,
) -> Result<(), RunError> {
    let levels = |details: &[Detail]| {
        details
            .iter()
            .map(|&detail| objective.level(detail, session.settings.seed))
            .collect::<Vec<_>>()
    };
    let probe = tune("PROBE", 32.0).powi(2) as usize;
    let finest = finest(parameters.len());
    let pyramid = Pyramid {
        probes: levels(&[
            Detail::blurred(probe, 4),
            Detail::blurred(probe, 2),
            Detail::blurred(probe, 1),
        ]),
        refine: levels(&[Detail::blurred(4 * probe, 2), Detail::blurred(4 * probe, 1)]),
        polish: levels(&[Detail::sharp(finest.samples.min(128 * 128)), finest]),
    };
    let temperatures = objective.temperatures(&pyramid.refine[0], session.temperatures());
    let effects = objective
        .normal(&pyramid.refine[0], best, parameters, temperatures)?
        .curvature
        .diagonal();
    parameters.rescale(effects.iter().map(|squared| squared.sqrt()));
    let mut groups = std::collections::BTreeMap::<usize, Vec<&Parameter>>::new();
    parameters
        .iter()
        .for_each(|parameter| groups.entry(parameter.group).or_default().push(parameter));
    Search {
        objective,
        session,
        parameters,
        pyramid,
        start: best.clone(),
        groups: groups.into_values().collect(),
    }
    .run(best)
}

impl Search<'_> {
    fn run(&self, best: &mut Vec<f32>) -> Result<(), RunError> {
        let judge = self.pyramid.polish.first().expect("a level");
        let mut best_score = self.objective.score(judge, best)?;
        self.session
            .report(Stage::Descending, best, best_score.error);
        let mut current = self.candidate(self.start.clone())?;
        let (mut hops, mut fruitless, mut since_restart, mut polished) = (0, 0, 0, f64::INFINITY);
        let mut last_gain = Duration::ZERO;
        let mut dead = vec![];
        while self.session.steps_left() > 0 {
            let (batch, share) = if hops == 0 { (2, 2) } else { (BATCH, BATCH) };
            let steps = self.session.steps_left().div_ceil(share);
            let hop = |index: usize| match self.hop(hops + index, &current, &dead, steps) {
                Err(RunError::Endless | RunError::TapeFull) if hops > 0 => Ok(None),
                outcome => outcome,
            };
            let found: Vec<_> = (0..batch)
                .into_par_iter()
                .with_max_len(1)
                .map(hop)
                .collect::<Result<_, _>>()?;
            hops += batch;
            (fruitless, since_restart) = (fruitless + batch, since_restart + batch);
            if let Some(winner) = found
                .into_iter()
                .flatten()
                .filter(|found| found.refined < current.refined)
                .min_by(|a, b| a.refined.total_cmp(&b.refined))
            {
                if winner.refined < 0.95 * current.refined {
                    since_restart = 0;
                }
                current = winner;
                let mut descent = self.descent(current.values.clone(), self.session.steps_left());
                let effects = descent
                    .normal(&self.pyramid.refine[0])?
                    .curvature
                    .diagonal();
                dead = self
                    .parameters
                    .iter()
                    .zip(&effects)
                    .filter(|(_, effect)| **effect == 0.0)
                    .map(|(parameter, _)| parameter)
                    .collect();
                let mut keep = |values: &[f32], stage| {
                    let score = self.objective.score(judge, values)?;
                    if score.loss < 0.97 * best_score.loss {
                        (fruitless, last_gain) = (0, self.session.elapsed());
                    }
                    if score.loss < best_score.loss {
                        (*best, best_score) = (values.to_vec(), score);
                    }
                    self.session.report(stage, best, best_score.error);
                    Ok::<_, RunError>(score)
                };
                keep(&current.values, Stage::Searching)?;
                if current.refined < 0.7 * polished {
                    polished = current.refined;
                    descent.run(judge, 10, 0.02)?;
                    keep(&descent.values, Stage::Polishing)?;
                }
                if tune("V", 0.0) > 0.0 {
                    eprintln!(
                        "{:.3} hops {hops} steps {} refined {:.1} best {:.1}",
                        self.session.elapsed().as_secs_f64(),
                        self.session.steps(),
                        super::psnr(current.refined),
                        super::psnr(best_score.error)
                    );
                }
            }
            self.session
                .report(Stage::Searching, best, best_score.error);
            let limited = self.session.used();
            let bored = limited.is_none()
                && self.session.elapsed() > 2 * last_gain + Duration::from_secs(2);
            // What is left is noise if blurring takes nearly all of it away.
            let only_noise = current.refined < 0.1 * best_score.loss && fruitless > 50 && false;
            if best_score.error < FLOOR * 10.0
                || bored
                || only_noise
                || fruitless > 3000
                || limited.is_some_and(|used| used > 0.9)
            {
                break;
            }
            if since_restart > tune("RESTART", 150.0) as usize {
                (current, since_restart) = (self.candidate(self.start.clone())?, 0);
            }
        }
        let mut descent = self.descent(best.clone(), self.session.steps_left());
        let outcome = self
            .pyramid
            .polish
            .iter()
            .try_for_each(|level| descent.run(level, 12, 0.01));
        *best = descent.values;
        outcome
    }

    fn descent(&self, values: Vec<f32>, steps_left: usize) -> Descent<'_> {
        Descent {
            objective: self.objective,
            session: self.session,
            parameters: self.parameters,
            values,
            steps_left,
        }
    }

    fn candidate(&self, values: Vec<f32>) -> Result<Candidate, RunError> {
        let [probed, refined] = [&self.pyramid.probes, &self.pyramid.refine].map(|levels| {
            loss_or_infinity(self.objective, levels.last().expect("a level"), &values)
        });
        Ok(Candidate {
            probed: probed?,
            refined: refined?,
            values,
        })
    }

    fn hop(
        &self,
        number: usize,
        current: &Candidate,
        dead: &[&Parameter],
        steps: usize,
    ) -> Result<Option<Candidate>, RunError> {
        let mut random = Rng::with_seed(self.session.settings.seed << 32 ^ number as u64);
        let (values, skipped) = match number {
            0 | 1 => (self.start.clone(), 2 * number),
            _ => (
                self.changed(&current.values, dead, &mut random),
                random
                    .usize(0..3)
                    .saturating_sub(tune("SKIP", 0.0) as usize),
            ),
        };
        let mut descent = self.descent(values, steps);
        for level in &self.pyramid.probes[skipped..] {
            descent.run(level, tune("PSTEPS", 6.0) as usize, tune("PEN", 0.02))?;
        }
        let probed = loss_or_infinity(
            self.objective,
            self.pyramid.probes.last().expect("a level"),
            &descent.values,
        )?;
        if number > 1 && probed > tune("GATE", 1.0) * current.probed {
            return Ok(None);
        }
        self.pyramid
            .refine
            .iter()
            .try_for_each(|level| descent.run(level, 10, 0.02))?;
        self.candidate(descent.values).map(Some)
    }

    fn changed(&self, current: &[f32], dead: &[&Parameter], random: &mut Rng) -> Vec<f32> {
        let mut values = current.to_vec();
        let spread = 0.15 + 0.55 * random.f32();
        let redraw = |values: &mut [f32], parameter: &Parameter, random: &mut Rng| {
            let amount = spread * (2.0 * random.f32() - 1.0);
            let drawn = if parameter.scale > parameter.start.abs() {
                parameter.start + amount * parameter.scale
            } else {
                parameter.start * amount.exp()
            };
            values[parameter.wire] = parameter.clamp(drawn);
        };
        let group = |random: &mut Rng| &self.groups[random.usize(..self.groups.len())];
        let kind = random.f64();
        if kind < tune("ALL", 0.2) {
            self.parameters
                .iter()
                .for_each(|parameter| redraw(&mut values, parameter, random));
            return values;
        }
        if kind < tune("ALL", 0.2) + tune("SWAP", 0.15) {
            let first = group(random);
            let alike: Vec<_> = self
                .groups
                .iter()
                .filter(|other| other.len() == first.len() && other[0].wire != first[0].wire)
                .collect();
            if let Some(second) = random.choice(alike) {
                for (a, b) in first.iter().zip(second) {
                    (values[a.wire], values[b.wire]) =
                        (a.clamp(values[b.wire]), b.clamp(values[a.wire]));
                }
                return values;
            }
        }
        for _ in 0..random.usize(1..=3) {
            group(random)
                .iter()
                .for_each(|parameter| redraw(&mut values, parameter, random));
        }
        dead.iter()
            .for_each(|parameter| redraw(&mut values, parameter, random));
        values
    }
}
