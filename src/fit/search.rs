//! Basin hopping: quick descents from changed copies of the best, and careful ones from the winners.
//!
//! Hops go in batches of a fixed size, each with its own seed, so the threads do not affect the result.
//! Those that run at once share their trips to a GPU.

use std::time::Duration;

use fastrand::Rng;
use rayon::prelude::*;

use super::descent::{Descent, loss_or_infinity};
use super::hops::Hops;
use super::objective::{Detail, Level, Objective, Score};
use super::parameters::Parameters;
use super::{Session, Stage};
use crate::engine::RunError;

const BATCH: usize = 8;
/// The samples on which a hop is first tried.
const PROBES: usize = 32 * 32;
/// An error of 50 dB, below which no hop could show. Rounding to 8 bits alone leaves 59 dB.
pub const GOOD_ENOUGH: f64 = 1e-5;
/// Hops without a gain before the best is polished, before the search starts afresh, and before it ends.
const POLISH_AFTER: usize = 16;
const RESTART_AFTER: usize = 150;
const GIVE_UP_AFTER: usize = 3000;
/// With no limit, the search also ends after this long without a gain, plus as long as it took to get there.
const PATIENCE: Duration = Duration::from_secs(2);
/// The most numbers in a Jacobian, which bounds the memory of a fit.
const LARGEST_JACOBIAN: usize = 12 << 20;

/// The finest level that a Jacobian against so many parameters has room for. An edge is placed
/// as well by these samples of a large picture as by all those of a small one.
pub fn finest(parameters: usize) -> Detail {
    Detail::sharp((LARGEST_JACOBIAN / (3 * (parameters + 1))).min(288 * 288))
}

/// Leaves the best values found in `best`, also when it is interrupted. `sparse` says that most
/// wires are likely to be right as they are.
pub fn run(
    objective: &Objective,
    parameters: &mut Parameters,
    session: &Session,
    sparse: bool,
    best: &mut Vec<f32>,
) -> Result<(), RunError> {
    let level = |detail| objective.level(detail, session.settings.seed);
    let finest = finest(parameters.len());
    let pyramid = Pyramid {
        probe: [4, 2, 1].map(|pool| level(Detail::blurred(PROBES, pool))),
        refine: [2, 1].map(|pool| level(Detail::blurred(4 * PROBES, pool))),
        sharp: level(Detail::sharp(finest.samples.min(128 * 128))),
        finest: level(finest),
    };
    let (start, score) = (best.clone(), objective.score(&pyramid.finest, best)?);
    session.report(Stage::Descending, best, score);
    parameters.rescale(
        Descent::new(objective, session, parameters, start.clone()).effects(&pyramid.refine[0])?,
    );
    let search = Search {
        objective,
        session,
        parameters,
        hops: Hops::new(parameters, start),
        pyramid,
        sparse,
    };
    search.run(&mut Best {
        values: best,
        score,
        last_gain: (0, Duration::ZERO),
    })
}

/// Levels from coarse to fine.
struct Pyramid {
    probe: [Level; 3],
    refine: [Level; 2],
    sharp: Level,
    finest: Level,
}

struct Search<'a> {
    objective: &'a Objective,
    session: &'a Session<'a>,
    parameters: &'a Parameters,
    hops: Hops<'a>,
    pyramid: Pyramid,
    sparse: bool,
}

/// Where a hop's descent begins.
struct Landing {
    values: Vec<f32>,
    /// How many of the coarsest levels it leaves out.
    skipped: usize,
    sparse: bool,
}

/// The bottom of a basin, with its losses on the last probing and refining levels.
struct Basin {
    values: Vec<f32>,
    probed: f64,
    refined: f64,
}

struct Best<'a> {
    values: &'a mut Vec<f32>,
    /// On the finest level.
    score: Score,
    /// The hop and the time of the last gain worth having.
    last_gain: (usize, Duration),
}

impl<'a> Search<'a> {
    fn run(&self, best: &mut Best) -> Result<(), RunError> {
        let Pyramid {
            probe,
            refine,
            sharp,
            finest,
        } = &self.pyramid;
        // The first descent is kept level by level, in case it is all that there is time for.
        let mut descent = Descent {
            sparse: self.sparse,
            ..self.descent(self.hops.start.clone())
        };
        for level in probe.iter().chain(refine).skip(usize::from(self.sparse)) {
            descent.run(level, 10, 0.02)?;
            self.offer(best, &descent.values, 0, Stage::Descending)?;
        }
        let mut basin = self.basin(descent.values)?;
        let (mut hops, mut moved_at, mut idle) = (0, 0, None);
        // The refined loss of the last basin that was polished, and what waits for the finest level.
        let (mut polished, mut sharpest, mut unfinished) = (f64::INFINITY, f64::INFINITY, None);
        loop {
            let (used, fruitless) = (self.session.used(), hops - best.last_gain.0);
            let is_late = used.map_or(
                self.session.elapsed() > 2 * best.last_gain.1 + PATIENCE,
                |used| used > 0.85,
            ) || fruitless > GIVE_UP_AFTER;
            let has_settled = is_late || hops - moved_at >= POLISH_AFTER;
            if basin.refined < polished * if has_settled { 0.95 } else { 0.5 } {
                polished = basin.refined;
                let mut descent = self.descent(basin.values.clone());
                descent.run(sharp, 10, 0.03)?;
                let loss = self.objective.score(sharp, &descent.values)?.loss;
                self.offer(best, &descent.values, hops, Stage::Searching)?;
                if loss < sharpest {
                    (sharpest, unfinished) = (loss, Some(descent.values));
                }
            }
            if let Some(values) =
                unfinished.take_if(|_| has_settled || sharpest < 10.0 * GOOD_ENOUGH)
            {
                self.polish(best, values, finest, hops)?;
            }
            if is_late || best.score.error < GOOD_ENOUGH || self.session.steps_left() < BATCH {
                return self.polish(best, best.values.clone(), finest, hops);
            }
            if hops - moved_at > RESTART_AFTER {
                (basin, moved_at, idle, polished) = (
                    self.basin(self.hops.start.clone())?,
                    hops,
                    None,
                    2.0 * polished,
                );
            }

            let idle_now = idle.take().map_or_else(|| self.idle(&basin), Ok)?;
            let steps = self.session.steps_left() / BATCH;
            let found =
                (hops..hops + BATCH)
                    .into_par_iter()
                    .with_max_len(1)
                    .map(|number| match self.hop(number, &basin, &idle_now, steps) {
                        Err(RunError::Endless(_) | RunError::TapeFull) => Ok(None),
                        outcome => outcome,
                    });
            let found = found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
            hops += BATCH;
            match found
                .filter(|found| found.refined < basin.refined)
                .min_by(|a, b| a.refined.total_cmp(&b.refined))
            {
                Some(better) => {
                    if better.refined < 0.9 * basin.refined {
                        moved_at = hops;
                    }
                    basin = better;
                }
                None => idle = Some(idle_now),
            }
            self.session
                .report(Stage::Searching, best.values, best.score);
        }
    }

    /// Keeps each step, as these are the slow ones.
    fn polish(
        &self,
        best: &mut Best,
        values: Vec<f32>,
        level: &Level,
        hops: usize,
    ) -> Result<(), RunError> {
        let mut descent = self.descent(values);
        descent.run_and_tell(level, 20, 0.02, |values| {
            self.offer(best, values, hops, Stage::Polishing)
        })
    }

    fn offer(
        &self,
        best: &mut Best,
        values: &[f32],
        hops: usize,
        stage: Stage,
    ) -> Result<(), RunError> {
        let score = self.objective.score(&self.pyramid.finest, values)?;
        if score.loss < 0.97 * best.score.loss {
            best.last_gain = (hops, self.session.elapsed());
        }
        if score.loss < best.score.loss {
            (*best.values, best.score) = (values.to_vec(), score);
        }
        self.session.report(stage, best.values, best.score);
        Ok(())
    }

    fn descent(&self, values: Vec<f32>) -> Descent<'a> {
        Descent::new(self.objective, self.session, self.parameters, values)
    }

    fn basin(&self, values: Vec<f32>) -> Result<Basin, RunError> {
        let loss = |level| loss_or_infinity(self.objective, level, &values);
        Ok(Basin {
            probed: loss(&self.pyramid.probe[2])?,
            refined: loss(&self.pyramid.refine[1])?,
            values,
        })
    }

    /// The parameters that have lost their effect, such as those of a shape that has left the frame.
    fn idle(&self, basin: &Basin) -> Result<Vec<usize>, RunError> {
        let effects = self
            .descent(basin.values.clone())
            .effects(&self.pyramid.refine[0])?;
        Ok((0..effects.len())
            .filter(|&parameter| effects[parameter] == 0.0)
            .collect())
    }

    /// A fine pattern blurs away on coarse levels, so the first hops are descents from the start
    /// that skip them.
    fn landing_at_start(&self, number: usize) -> Option<Landing> {
        let skips: &[usize] = if self.sparse {
            &[0, 2, 3, 4, 0, 2, 3, 4]
        } else {
            &[1, 2, 3, 4]
        };
        Some(Landing {
            skipped: *skips.get(number)?,
            values: self.hops.start.clone(),
            sparse: number >= 4,
        })
    }

    fn landing_near(&self, number: usize, from: &Basin, idle: &[usize]) -> Landing {
        let mut random = Rng::with_seed(self.session.settings.seed << 32 ^ number as u64);
        let probes = self.pyramid.probe.len();
        if self.sparse && random.u32(..100) < 60 {
            Landing {
                values: self.hops.retreat(&from.values, &mut random),
                skipped: random.usize(..=probes),
                sparse: true,
            }
        } else {
            Landing {
                values: self.hops.change(&from.values, idle, &mut random),
                skipped: random.usize(..probes),
                sparse: self.sparse && random.bool(),
            }
        }
    }

    /// None if the probes show that it is no better than where it came from.
    fn hop(
        &self,
        number: usize,
        from: &Basin,
        idle: &[usize],
        steps_left: usize,
    ) -> Result<Option<Basin>, RunError> {
        let Pyramid { probe, refine, .. } = &self.pyramid;
        let at_start = self.landing_at_start(number);
        let is_from_start = at_start.is_some();
        let Landing {
            values,
            skipped,
            sparse,
        } = at_start.unwrap_or_else(|| self.landing_near(number, from, idle));
        let mut descent = Descent {
            steps_left,
            sparse,
            ..self.descent(values)
        };
        probe
            .iter()
            .skip(skipped)
            .try_for_each(|level| descent.run(level, 6, 0.02))?;
        if skipped < probe.len()
            && !is_from_start
            && loss_or_infinity(self.objective, &probe[2], &descent.values)? > from.probed
        {
            return Ok(None);
        }
        refine
            .iter()
            .skip(skipped.saturating_sub(probe.len()))
            .try_for_each(|level| descent.run(level, 10, 0.02))?;
        self.basin(descent.values).map(Some)
    }
}
