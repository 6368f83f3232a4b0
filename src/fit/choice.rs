//! Chooses the wires of a shader that has no marks: its text rules some out, and a trial the rest.

use rayon::prelude::*;

use super::Settings;
use super::objective::{Detail, Level, Objective, Target, spread};
use crate::engine::{Cancel, RunError};
use crate::source::Reason;
use crate::{Error, Runtime, Shader};

const SAMPLES: [usize; 3] = [8 * 8, 16 * 16, 48 * 48];
const SHAKEN_ROUNDS: usize = 4;
/// Each wire costs some renders. A shader with more than this is a table of shapes, all wanted.
const MOST_TRIED: usize = 1500;
/// The same for the frames of an animation.
const MOST_TARGETS: usize = 8;
/// Relative changes: one too small to see unless the wire feeds a hash, and one that should show.
const TINY: f32 = 1e-4;
const SMALL: f32 = 0.05;

/// For each wire, why a fit with these settings leaves it alone, or None if it is free. Only the
/// targets' sizes, weights and inputs matter.
pub fn choose_wires(
    shader: &Shader,
    targets: &[Target],
    settings: &Settings,
) -> Result<Vec<Option<Reason>>, Error> {
    choose_wires_until(shader, targets, settings, &Cancel::default())
}

/// Wires that are not yet tried when time is up stay free.
pub(crate) fn choose_wires_until(
    shader: &Shader,
    targets: &[Target],
    settings: &Settings,
    cancel: &Cancel,
) -> Result<Vec<Option<Reason>>, Error> {
    let (wires, given) = (shader.wires(), &settings.free);
    if !given.is_empty() {
        Error::check_length(
            "entries in `free`, one for each wire",
            given.len(),
            wires.len(),
        )?;
    }
    let given = |wire: usize| given.get(wire).copied().flatten();
    let mut reasons: Vec<_> = (0..wires.len())
        .map(|wire| {
            settings
                .freedom
                .under(settings.loss)
                .reason(&wires[wire], given(wire))
        })
        .collect();
    let is_guess = settings.freedom.needs_trial(shader);
    let mut unseen: Vec<usize> = (0..wires.len())
        .filter(|&wire| is_guess && reasons[wire].is_none() && given(wire).is_none())
        .collect();
    if unseen.len() > MOST_TRIED {
        return Ok(reasons);
    }
    // The first target on which a wire shows decides: a speed has no effect at time 0.
    let free: Vec<bool> = reasons.iter().map(Option::is_none).collect();
    for target in spread(targets.len(), MOST_TARGETS)
        .into_iter()
        .map(|nth| &targets[nth])
    {
        if !unseen.is_empty() {
            // Under a loss on the whole picture, a crop chooses what to imitate and not where.
            let uncropped = (!settings.loss.compares_pixels()).then(|| Target {
                picture: target.picture.over([0.0; 3]).into(),
                inputs: target.inputs.clone(),
            });
            let chaotic = try_out(
                shader,
                &free,
                uncropped.as_ref().unwrap_or(target),
                &settings.runtime,
                cancel,
                &mut unseen,
            )?;
            chaotic
                .into_iter()
                .for_each(|wire| reasons[wire] = Some(Reason::Chaotic));
        }
    }
    unseen
        .into_iter()
        .for_each(|wire| reasons[wire] = Some(Reason::NoEffect));
    Ok(reasons)
}

/// Keeps in `unseen` the wires that have no effect on this target, and gives those that are chaotic.
fn try_out(
    shader: &Shader,
    free: &[bool],
    target: &Target,
    runtime: &Runtime,
    cancel: &Cancel,
    unseen: &mut Vec<usize>,
) -> Result<Vec<usize>, Error> {
    let settings = Settings {
        // The trials are many and small, and their verdict must not depend on the device.
        runtime: Runtime {
            passes: runtime.passes,
            ..Runtime::default()
        },
        ..Settings::default()
    };
    let objective = Objective::new(
        shader,
        free,
        std::slice::from_ref(target),
        &settings,
        cancel,
    )?;
    let mut chaotic = vec![];
    // Most wires show in a few samples, and only the others are tried on more. The last rounds change
    // the other wires too, since a shape that the draft hides by accident will come out in a fit.
    let rounds = SAMPLES.into_iter().chain([SAMPLES[1]; SHAKEN_ROUNDS]);
    for (round, samples) in rounds.enumerate() {
        // An idle wire that stays free does no harm, so only the first round is worth a long wait.
        if cancel.is_cancelled() || round > 0 && cancel.elapsed() > cancel.deadline() / 10 {
            unseen.clear();
            break;
        }
        let (mut random, mut start) = (fastrand::Rng::with_seed(round as u64), shader.values());
        for (value, _) in start
            .iter_mut()
            .zip(free)
            .filter(|&(_, &free)| free && round >= SAMPLES.len())
        {
            *value *= (0.8 * random.f32() - 0.4).exp();
        }
        let level = objective.level(Detail::sharp(samples), round as u64);
        let base = match objective.colours(&level, &start) {
            Err(RunError::Interrupted) => break,
            Err(RunError::Endless(_)) if round >= SAMPLES.len() => continue,
            base => base?,
        };
        let trial = Trial {
            objective: &objective,
            level,
            start: &start,
            base,
        };
        // One render tells of most wires both that they show and that they are smooth.
        let nudged = |&wire: &usize| (round == 0).then(|| trial.nudge(wire)).flatten();
        let mut nudges: Vec<_> = unseen.par_iter().map(nudged).collect();
        let is_unseen = |nudge: &Option<Vec<f32>>| nudge.as_deref().is_none_or(is_unchanged);
        let quiet = unseen
            .iter()
            .zip(&nudges)
            .filter(|(_, nudge)| is_unseen(nudge));
        let idle = trial.idle(
            &quiet.map(|(&wire, _)| wire).collect::<Vec<_>>(),
            round == 0,
        );
        let is_chaotic = |(&wire, nudge): (&usize, &mut Option<Vec<f32>>)| {
            let nudge = nudge.take().or_else(|| trial.nudge(wire))?;
            trial.is_chaotic(wire, &nudge).then_some(wire)
        };
        let seen = (unseen.par_iter().zip(&mut nudges))
            .filter(|(wire, _)| round < 2 && !idle.contains(wire));
        chaotic.par_extend(seen.filter_map(is_chaotic));
        *unseen = idle;
        if unseen.is_empty() {
            break;
        }
    }
    if cancel.is_cancelled() {
        unseen.clear();
    }
    Ok(chaotic)
}

struct Trial<'a> {
    objective: &'a Objective,
    level: Level,
    start: &'a [f32],
    base: Vec<[f32; 3]>,
}

impl Trial<'_> {
    /// How much each sample changes when wires move by about a fraction of their size.
    fn changes(&self, wires: &[usize], fraction: f32) -> Option<Vec<f32>> {
        let mut values = self.start.to_vec();
        // Unevenly, or two might cancel.
        for (index, &wire) in wires.iter().enumerate() {
            values[wire] += fraction
                * (1.0 - 0.3 * (index as f32 * 0.618).fract())
                * if values[wire] == 0.0 {
                    0.1
                } else {
                    values[wire]
                };
        }
        let changed = self.objective.colours(&self.level, &values).ok()?;
        Some(
            changed
                .iter()
                .zip(&self.base)
                .map(|(new, old)| {
                    (0..3)
                        .map(|channel| (new[channel] - old[channel]).abs())
                        .sum()
                })
                .collect(),
        )
    }

    /// The wires that change no sample. Unless they are tried `singly`, many are ruled out at once.
    fn idle(&self, wires: &[usize], singly: bool) -> Vec<usize> {
        let is_idle = |fraction| {
            self.changes(wires, fraction)
                .is_some_and(|changes| is_unchanged(&changes))
        };
        let is_one = wires.len() == 1;
        if wires.is_empty() || (is_one || !singly) && is_idle(1.0) && is_idle(-0.9) {
            return wires.to_vec();
        }
        if is_one {
            return vec![];
        }
        wires
            .par_chunks(wires.len().div_ceil(4))
            .flat_map_iter(|part| self.idle(part, singly))
            .collect()
    }

    fn nudge(&self, wire: usize) -> Option<Vec<f32>> {
        self.changes(&[wire], TINY)
    }

    /// `tiny` has the changes from a [`Self::nudge`].
    fn is_chaotic(&self, wire: usize, tiny: &[f32]) -> bool {
        let total = |changes: &[f32]| changes.iter().sum::<f32>();
        tiny.iter().filter(|&&change| change > 0.01).count() >= 4
            && self
                .changes(&[wire], SMALL)
                .is_some_and(|small| total(tiny) > 0.5 * total(&small))
    }
}

fn is_unchanged(changes: &[f32]) -> bool {
    changes.iter().all(|&change| change == 0.0)
}
