//! Chooses the wires of a shader that has no marks: its text rules some out, and a trial the rest.

use rayon::prelude::*;

use super::Settings;
use super::objective::{Detail, Level, Objective, Target};
use crate::engine::{Cancel, RunError};
use crate::source::Reason;
use crate::{Error, Runtime, Shader};

const SAMPLES: [usize; 3] = [8 * 8, 16 * 16, 48 * 48];
/// Each wire costs some renders. A shader with more than this is a table of shapes, all wanted.
const MOST_TRIED: usize = 1500;
/// Relative changes: one too small to see unless the wire feeds a hash, and one that should show.
const TINY: f32 = 1e-4;
const SMALL: f32 = 0.05;

/// For each wire, why a fit to this target leaves it alone, or None if it is free. Only the
/// target's size, weights and inputs matter.
pub fn choose_wires(
    shader: &Shader,
    target: &Target,
    runtime: &Runtime,
) -> Result<Vec<Option<Reason>>, Error> {
    choose_wires_until(shader, target, runtime, &Cancel::default())
}

/// For each wire, whether it is free in a fit to all the targets.
pub(super) fn free_wires(
    shader: &Shader,
    targets: &[Target],
    runtime: &Runtime,
    out_of_time: &Cancel,
) -> Result<Vec<bool>, Error> {
    // The first target on which a wire shows decides: a speed has no effect at time 0.
    let mut known = vec![Some(Reason::NoEffect); shader.wires().len()];
    for target in targets {
        if known.contains(&Some(Reason::NoEffect)) {
            let found =
                known
                    .iter_mut()
                    .zip(choose_wires_until(shader, target, runtime, out_of_time)?);
            found
                .filter(|(known, _)| **known == Some(Reason::NoEffect))
                .for_each(|(known, reason)| *known = reason);
        }
    }
    Ok(known.iter().map(Option::is_none).collect())
}

/// Wires that are not yet tried when time is up stay free.
pub(crate) fn choose_wires_until(
    shader: &Shader,
    target: &Target,
    runtime: &Runtime,
    out_of_time: &Cancel,
) -> Result<Vec<Option<Reason>>, Error> {
    let mut reasons: Vec<_> = shader.wires().iter().map(|wire| wire.fixed).collect();
    let mut unseen: Vec<usize> = (0..reasons.len())
        .filter(|&wire| reasons[wire].is_none())
        .collect();
    if shader.source().has_marks() || !(1..=MOST_TRIED).contains(&unseen.len()) {
        return Ok(reasons);
    }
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
        &shader.unfixed(),
        std::slice::from_ref(target),
        &settings,
        out_of_time,
    )?;
    let start = shader.values();
    // Most wires show in a few samples, and only the others are tried on more.
    for samples in SAMPLES {
        let level = objective.level(Detail::sharp(samples), 0);
        let trial = match objective.colours(&level, &start) {
            Err(RunError::Interrupted) => return Ok(reasons),
            base => Trial {
                objective: &objective,
                level,
                start: &start,
                base: base?,
            },
        };
        let idle = trial.idle(&unseen, samples == SAMPLES[0]);
        let seen = unseen.par_iter().filter(|wire| !idle.contains(wire));
        for wire in seen
            .filter(|&&wire| samples < SAMPLES[2] && trial.is_chaotic(wire))
            .collect::<Vec<_>>()
        {
            reasons[*wire] = Some(Reason::Chaotic);
        }
        unseen = idle;
    }
    unseen
        .into_iter()
        .for_each(|wire| reasons[wire] = Some(Reason::NoEffect));
    Ok(reasons)
}

struct Trial<'a> {
    objective: &'a Objective,
    level: Level,
    start: &'a [f32],
    base: Vec<[f32; 3]>,
}

impl Trial<'_> {
    /// How much each sample changes when wires move by about a share of their size.
    fn changes(&self, wires: &[usize], share: f32) -> Option<Vec<f32>> {
        let mut values = self.start.to_vec();
        // Unevenly, or two might cancel.
        for (index, &wire) in wires.iter().enumerate() {
            values[wire] += share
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
        let is_idle = |share| {
            self.changes(wires, share)
                .is_some_and(|changes| changes.iter().all(|&change| change == 0.0))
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

    fn is_chaotic(&self, wire: usize) -> bool {
        let Some(tiny) = self.changes(&[wire], TINY) else {
            return false;
        };
        let total = |changes: &[f32]| changes.iter().sum::<f32>();
        tiny.iter().filter(|&&change| change > 0.01).count() >= 4
            && self
                .changes(&[wire], SMALL)
                .is_some_and(|small| total(&tiny) > 0.5 * total(&small))
    }
}
