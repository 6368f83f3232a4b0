//! Basin hopping: quick descents from changed copies of the best, and careful ones from the winners.
//!
//! Hops go in batches of a fixed size, each with its own seed, so the threads do not affect the result.
//! Those that run at once share their submissions to a GPU.

use std::time::Duration;

use fastrand::Rng;
use rayon::prelude::*;

use super::Stage;
use super::descent::{Descent, Gait};
use super::guard::Rigour;
use super::hops::{Hop, Hops, Landing, Survey};
use super::objective::{Detail, Level, Score};
use super::parameters::Parameter;
use super::problem::Problem;
use super::thinning::MOST_SAMPLES;
use crate::engine::RunError;

/// An error of 50 dB, below which no hop could show. Rounding to 8 bits alone leaves 59 dB.
pub const GOOD_ENOUGH: f64 = 1e-5;
/// Batches without a gain before the best is polished, and before the search starts afresh.
const POLISH_AFTER: usize = 2;
const RESTART_AFTER: usize = 20;
/// With no limit, the search also ends after this long without a gain, plus as long as it took to get there.
const PATIENCE: Duration = Duration::from_secs(2);
/// With a limit, the hops end at this fraction of it, and the rest goes on polishing.
const LATE: f64 = 0.9;
/// The most numbers in a Jacobian, which bounds the memory of a fit.
const LARGEST_JACOBIAN: usize = 12 << 20;

/// The finest level that a Jacobian against so many parameters has room for.
pub fn finest(parameters: usize) -> Detail {
    Detail::sharp((LARGEST_JACOBIAN / (3 * (parameters + 1))).min(MOST_SAMPLES))
}

/// The levels of a search from coarse to fine, and its pace.
struct Pyramid {
    /// Every hop is tried on these, and only the winners go on to `refine`.
    probe: Vec<Level>,
    refine: [Level; 2],
    sharp: Level,
    finest: Level,
    batch: usize,
    /// The search ends after this many batches without a gain.
    most_fruitless: usize,
    /// Whether a step is so slow that each of the first descent's is worth keeping.
    is_slow: bool,
}

impl Pyramid {
    fn new(problem: &Problem) -> Pyramid {
        let settings = problem.session.settings;
        let level = |detail| problem.level(detail);
        if !settings.loss.compares_pixels() {
            // Such a loss has its own samples, and a level says only how wide its differences are.
            // Each step costs a render for each wire, which keeps all the threads busy.
            let samples = 48 * 48;
            return Pyramid {
                probe: vec![],
                refine: [4, 1].map(|pool| level(Detail::blurred(samples, pool))),
                sharp: level(Detail::sharp(samples)),
                finest: level(Detail::sharp(samples)),
                batch: 1,
                most_fruitless: 10,
                is_slow: true,
            };
        }
        let finest = finest(problem.parameters.len());
        Pyramid {
            probe: [4, 2, 1]
                .map(|pool| level(Detail::blurred(32 * 32, pool)))
                .into(),
            refine: [2, 1].map(|pool| level(Detail::blurred(64 * 64, pool))),
            sharp: level(Detail::sharp(finest.samples.min(128 * 128))),
            finest: level(finest),
            batch: 8,
            most_fruitless: 375,
            is_slow: false,
        }
    }

    /// The levels of a hop.
    fn coarse(&self) -> impl Iterator<Item = &Level> {
        self.probe.iter().chain(&self.refine)
    }

    fn last_probe(&self) -> &Level {
        self.probe.last().unwrap_or(&self.refine[1])
    }
}

/// The best values so far, which outlive an interrupted search.
pub struct Best {
    pub values: Vec<f32>,
    /// Whether the search had long stopped gaining when it ended.
    pub has_settled: bool,
}

/// The bottom of a basin, with its costs on the last probing and refining levels.
struct Basin {
    values: Vec<f32>,
    probed: f64,
    refined: f64,
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    pyramid: &'a Pyramid,
    hops: Hops<'a>,
    best: &'a mut Best,
    /// The best's score and cost on the finest level.
    score: Score,
    cost: f64,
    /// How many batches of hops have run, and how many had at the last move to a clearly better basin.
    batches: usize,
    moved_at: usize,
    /// The batch and the time of the last gain worth having.
    last_gain: (usize, Duration),
    /// The refined cost of the last basin that was sharpened, and of the last that was so thoroughly.
    sharpened: [f64; 2],
}

pub fn run(problem: &mut Problem, best: &mut Best) -> Result<(), RunError> {
    let pyramid = Pyramid::new(problem);
    let score = problem.objective.score(&pyramid.finest, &best.values)?;
    problem
        .session
        .report(Stage::Descending, &best.values, score);
    let all: Vec<&Parameter> = problem.parameters.iter().collect();
    let curvature = problem
        .normal(&pyramid.refine[0], &best.values, &all)?
        .curvature;
    for (parameter, squared) in problem.parameters.iter_mut().zip(&curvature.diagonal()) {
        parameter.rescale(squared.sqrt());
    }
    let mut search = Search {
        problem,
        pyramid: &pyramid,
        hops: Hops::new(problem),
        best,
        score,
        cost: score.loss,
        batches: 0,
        moved_at: 0,
        last_gain: (0, Duration::ZERO),
        sharpened: [f64::INFINITY; 2],
    };
    search.run()
}

impl<'a> Search<'a> {
    fn run(&mut self) -> Result<(), RunError> {
        let (problem, pyramid) = (self.problem, self.pyramid);
        let (mut basin, mut survey) = (self.first_descent()?, None);
        let mut used_before = problem.session.used();
        loop {
            let (fruitless, elapsed) = (self.batches - self.last_gain.0, problem.session.elapsed());
            let used = problem.session.used();
            let is_late = match used.zip(std::mem::replace(&mut used_before, used)) {
                // A batch that is cut short is lost, so the next must fit as the last did.
                Some((used, before)) => used + (used - before) > LATE,
                None => elapsed > 2 * self.last_gain.1 + PATIENCE,
            };
            let is_spent = is_late || fruitless > pyramid.most_fruitless;
            self.sharpen(
                &basin,
                is_spent || self.batches - self.moved_at >= POLISH_AFTER,
            )?;
            // A match that has strayed from the draft may have a twin that is nearer.
            let is_matched = self.score.error < GOOD_ENOUGH
                && (fruitless > RESTART_AFTER / 2 || !problem.has_strayed(&self.best.values));
            self.best.has_settled =
                is_matched || fruitless > self.last_gain.0.max(pyramid.most_fruitless / 16);
            if is_spent || is_matched || problem.session.steps_left() < pyramid.batch {
                return self.polish(self.best.values.clone());
            }
            if self.batches - self.moved_at > RESTART_AFTER {
                (basin, survey) = (self.basin(problem.start.clone())?, None);
                (self.moved_at, self.sharpened) =
                    (self.batches, self.sharpened.map(|cost| 1.2 * cost));
            }
            let surveyed = survey.map_or_else(
                || Survey::new(problem, &pyramid.refine[1], &basin.values),
                Ok,
            )?;
            (basin, survey) = match self.hop_batch(&basin, &surveyed)? {
                Some(better) => {
                    if self.moved_at == self.batches {
                        self.offer(&better.values, Stage::Searching)?;
                    }
                    (better, None)
                }
                None => (basin, Some(surveyed)),
            };
            (problem.session).report(Stage::Searching, &self.best.values, self.score);
        }
    }

    /// It is kept level by level, in case it is all that there is time for.
    fn first_descent(&mut self) -> Result<Basin, RunError> {
        let (problem, pyramid) = (self.problem, self.pyramid);
        let is_sparse = problem.is_mostly_right && !pyramid.is_slow;
        let gait = if is_sparse { Gait::Sparse } else { Gait::Dense };
        let mut descent = Descent::new(
            problem,
            problem.start.clone(),
            gait,
            Parameter::looks_edited,
        );
        // Buffers are drawn in full at every level, so no step is quick.
        let keeps_steps = pyramid.is_slow || problem.objective.has_buffers();
        for level in pyramid.coarse().skip(usize::from(is_sparse)) {
            descent.run_and_tell(level, 10, 0.02, |values| match keeps_steps {
                true => self.offer(values, Stage::Descending),
                false => Ok(()),
            })?;
            self.offer(&descent.values, Stage::Descending)?;
        }
        self.basin(descent.values)
    }

    /// Takes a basin to the sharp level if it is much better than the last that was, or somewhat
    /// better once the hops have stopped finding more.
    fn sharpen(&mut self, basin: &Basin, is_quiet: bool) -> Result<(), RunError> {
        let (problem, sharp) = (self.problem, &self.pyramid.sharp);
        let [any, thorough] = self.sharpened;
        if basin.refined >= if is_quiet { 0.97 * thorough } else { 0.5 * any } {
            return Ok(());
        }
        self.sharpened = [
            basin.refined,
            if is_quiet { basin.refined } else { thorough },
        ];
        let (before, mut descent) = (
            self.cost,
            Descent::new(problem, basin.values.clone(), Gait::Dense, |_| false),
        );
        descent.run(sharp, 10, 0.03)?;
        descent.economise(sharp)?;
        self.offer(&descent.values, Stage::Searching)?;
        if is_quiet && !self.pyramid.is_slow && self.score.error >= GOOD_ENOUGH {
            // What pays only in sharp detail, such as the width of an edge, does not show on blurred levels.
            let promising = Survey::new(problem, sharp, &descent.values)?.promising;
            descent.venture(sharp, Gait::Dense, |parameter| {
                promising.contains(&parameter.wire)
            })?;
            descent.venture(sharp, Gait::Linear, Parameter::is_cheap)?;
            self.offer(&descent.values, Stage::Searching)?;
        }
        // The finest level is slow, so before the end it is only for what may turn out to be a match.
        let near_enough = GOOD_ENOUGH * if is_quiet { 300.0 } else { 10.0 };
        if self.score.error < near_enough && (is_quiet || self.cost < before) {
            self.polish(descent.values)?;
        }
        Ok(())
    }

    /// Keeps each step, as these are the slow ones.
    fn polish(&mut self, values: Vec<f32>) -> Result<(), RunError> {
        let mut descent = Descent::new(self.problem, values, Gait::Dense, |_| false);
        descent.run_and_tell(&self.pyramid.finest, 20, 0.02, |values| {
            self.offer(values, Stage::Polishing)
        })
    }

    fn offer(&mut self, values: &[f32], stage: Stage) -> Result<(), RunError> {
        let (problem, mut values) = (self.problem, values.to_vec());
        let judge = |values: &[f32]| {
            let score = problem.objective.score(&self.pyramid.finest, values);
            score.map(|score| (score, problem.cost_of(score.loss, values)))
        };
        let (mut score, mut cost) = judge(&values)?;
        if cost < self.cost
            && !problem
                .guard
                .mend(&mut values, &self.best.values, Rigour::Thorough)?
                .is_empty()
        {
            (score, cost) = judge(&values)?;
        }
        if cost < 0.97 * self.cost {
            self.last_gain = (self.batches, problem.session.elapsed());
        }
        if cost < self.cost {
            (self.best.values, self.score, self.cost) = (values, score, cost);
        }
        problem.session.report(stage, &self.best.values, self.score);
        Ok(())
    }

    fn basin(&self, values: Vec<f32>) -> Result<Basin, RunError> {
        Ok(Basin {
            probed: self.problem.cost(self.pyramid.last_probe(), &values)?,
            refined: self.problem.cost(&self.pyramid.refine[1], &values)?,
            values,
        })
    }

    /// The best basin that a batch of hops finds, if it beats the one that they start from.
    fn hop_batch(&mut self, from: &Basin, survey: &Survey) -> Result<Option<Basin>, RunError> {
        let batch = self.pyramid.batch;
        let steps = self.problem.session.steps_left() / batch;
        let numbers = (self.batches * batch..(self.batches + 1) * batch).into_par_iter();
        let found =
            numbers
                .with_max_len(1)
                .map(|number| match self.hop(number, from, survey, steps) {
                    Err(RunError::Endless(_) | RunError::TapeFull) => Ok((None, None)),
                    outcome => outcome,
                });
        let found = found.collect::<Result<Vec<_>, _>>()?;
        self.batches += 1;
        let beats = |basin: &Basin, margin: f64| basin.refined < margin * from.refined;
        for (hop, basin) in &found {
            let has_gained = basin.as_ref().is_some_and(|basin| beats(basin, 0.97));
            hop.iter().for_each(|&hop| self.hops.note(hop, has_gained));
        }
        let basins = found.into_iter().filter_map(|(_, basin)| basin);
        let best = basins.min_by(|a, b| a.refined.total_cmp(&b.refined));
        if best.as_ref().is_some_and(|best| beats(best, 0.9)) {
            self.moved_at = self.batches;
        }
        Ok(best.filter(|best| beats(best, 1.0)))
    }

    /// The first hops are descents from the draft itself, of each gait and from each level.
    fn landing_at_start(&self, number: usize) -> Option<Landing> {
        use Gait::{Dense, Sparse};
        let ways: &[(Gait, usize, bool)] = match self.problem.is_mostly_right {
            _ if self.pyramid.is_slow => &[(Dense, 0, true)],
            true => &[
                (Dense, 0, false),
                (Dense, 0, true),
                (Dense, 2, true),
                (Dense, 3, false),
                (Sparse, 0, false),
                (Sparse, 2, false),
                (Sparse, 3, false),
                (Sparse, 4, false),
                (Dense, 4, true),
            ],
            false => &[
                (Dense, 1, false),
                (Dense, 2, true),
                (Dense, 3, false),
                (Dense, 4, false),
            ],
        };
        ways.get(number).map(|&(gait, skipped, is_bold)| Landing {
            values: self.problem.start.clone(),
            gait,
            released: self.hops.cheap().filter(|_| is_bold).collect(),
            skipped,
        })
    }

    /// Gives the kind of hop, and the basin that it finds unless the probes show that to be no better.
    fn hop(
        &self,
        number: usize,
        from: &Basin,
        survey: &Survey,
        steps_left: usize,
    ) -> Result<(Option<Hop>, Option<Basin>), RunError> {
        let (problem, Pyramid { probe, refine, .. }) = (self.problem, self.pyramid);
        let mut random = Rng::with_seed(problem.session.settings.seed << 32 ^ number as u64);
        let (hop, mut landing) = match self.landing_at_start(number) {
            Some(landing) => (None, landing),
            None => {
                let hop = self.hops.choose(&from.values, survey, &mut random);
                let level = self.pyramid.last_probe();
                (
                    Some(hop),
                    self.hops.land(
                        hop,
                        [&from.values, &self.best.values],
                        survey,
                        level,
                        &mut random,
                    )?,
                )
            }
        };
        problem
            .guard
            .mend(&mut landing.values, &problem.start, Rigour::Quick)?;
        let is_released = |parameter: &Parameter| {
            landing.released.contains(&parameter.wire)
                || parameter.looks_edited() && hop != Some(Hop::Restore)
        };
        let mut descent = Descent::new(problem, landing.values, landing.gait, is_released);
        descent.steps_left = steps_left;
        let skipped = if probe.is_empty() { 0 } else { landing.skipped };
        for level in probe.iter().skip(skipped) {
            descent.run(level, 6, 0.02)?;
        }
        if let Some(level) = probe
            .last()
            .filter(|_| skipped < probe.len() && hop.is_some())
        {
            // Prices are left out of this test, since some may yet be saved.
            let drifted = problem.loss(level, &descent.values)? * problem.drift(&descent.values);
            if drifted > from.probed {
                return Ok((hop, None));
            }
        }
        for level in refine.iter().skip(skipped.saturating_sub(probe.len())) {
            descent.run(level, 10, 0.02)?;
        }
        descent.economise(&refine[1])?;
        Ok((hop, Some(self.basin(descent.values)?)))
    }
}
