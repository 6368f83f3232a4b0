//! Chooses the wires of a shader that has no marks: its text rules some out, and a trial the rest.

use rayon::prelude::*;

use super::Settings;
use super::objective::{Detail, Objective, Target};
use crate::engine::RunError;
use crate::source::Reason;
use crate::{Error, Runtime, Shader};

const SAMPLES: usize = 48 * 48;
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
    reasons(shader, target, runtime, &|| false)
}

/// Wires that are not yet tried when time is up stay free.
pub(super) fn free_wires(
    shader: &Shader,
    targets: &[Target],
    runtime: &Runtime,
    out_of_time: &(dyn Fn() -> bool + Sync),
) -> Result<Vec<bool>, Error> {
    // The first target on which a wire shows decides: a speed has no effect at time 0.
    let mut known = vec![Some(Reason::NoEffect); shader.wires().len()];
    for target in targets {
        if known.contains(&Some(Reason::NoEffect)) {
            let found = known
                .iter_mut()
                .zip(reasons(shader, target, runtime, out_of_time)?);
            found
                .filter(|(known, _)| **known == Some(Reason::NoEffect))
                .for_each(|(known, reason)| *known = reason);
        }
    }
    Ok(known.iter().map(Option::is_none).collect())
}

fn reasons(
    shader: &Shader,
    target: &Target,
    runtime: &Runtime,
    out_of_time: &(dyn Fn() -> bool + Sync),
) -> Result<Vec<Option<Reason>>, Error> {
    let (from_text, free) = (
        shader.wires().iter().map(|wire| wire.fixed),
        shader.unfixed(),
    );
    if shader.source().has_marks()
        || !(1..=MOST_TRIED).contains(&free.iter().filter(|&&free| free).count())
    {
        return Ok(from_text.collect());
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
        &free,
        std::slice::from_ref(target),
        &settings,
        out_of_time,
    )?;
    let (level, start) = (objective.level(Detail::sharp(SAMPLES), 0), shader.values());
    let base = match objective.colours(&level, &start) {
        Err(RunError::Interrupted) => return Ok(from_text.collect()),
        base => base?,
    };
    // The mean change of the samples, and how many changed visibly.
    let change = |wire: usize, share: f32| {
        let mut values = start.clone();
        values[wire] += share * if start[wire] == 0.0 { 0.1 } else { start[wire] };
        let changed = objective.colours(&level, &values).ok()?;
        let changes = changed.iter().zip(&base).map(|(new, old)| {
            (0..3)
                .map(|channel| (new[channel] - old[channel]).abs())
                .sum::<f32>()
        });
        Some(changes.fold((0.0, 0), |(sum, visible), change| {
            (sum + change, visible + usize::from(change > 0.01))
        }))
    };
    let by_trial = |wire: usize| {
        let (small, _) = change(wire, SMALL)?;
        if small == 0.0 {
            return (change(wire, 1.0)?.0 == 0.0 && change(wire, -0.9)?.0 == 0.0)
                .then_some(Reason::NoEffect);
        }
        let (tiny, visible) = change(wire, TINY)?;
        (visible >= 8 && tiny > 0.5 * small).then_some(Reason::Chaotic)
    };
    Ok(from_text
        .collect::<Vec<_>>()
        .into_par_iter()
        .enumerate()
        .map(|(wire, reason)| reason.or_else(|| by_trial(wire)))
        .collect())
}
