//! Gives a palette to a shader whose own colours cannot reach it, as when it has none.
//!
//! A ramp from tone to colour is put after its `mainImage` and fitted. The shader's own colours are
//! fitted too, and they are preferred unless the ramp comes much closer.

use super::posterior::{Point, Posterior, Prior, named, rounded, unless_interrupted};
use crate::fit::{Detail, Objective, Session};
use crate::source::{Form, Wire};
use crate::{Control, Error, Fitted, Settings, Shader, Target};

const RAMP: &str = include_str!("../../shaders/starters/ramp.glsl");
const STOPS: &str = "RAMP_COLORS";
/// The share of the budget and of the steps that the ramp may take.
const SHARE: f64 = 0.35;
const MOST_STEPS: usize = 12;
/// What the picture counts for against the ramp's prior.
const EVIDENCE: f64 = 80.0;
/// The ramp is used if the shader's own colours leave more loss than this, and it leaves less than
/// this fraction of theirs.
const VISIBLE: f64 = 0.02;
const WORTH_ADDING: f64 = 0.6;

/// Fits under the palette loss. The result may have more wires than `shader`, after its own.
pub(crate) fn restyle(
    shader: &Shader,
    targets: &[Target],
    settings: &Settings,
    control: &Control,
) -> Result<Fitted, Error> {
    let whole = Session::new(settings, control);
    let left = || {
        settings
            .budget
            .map(|budget| budget.saturating_sub(whole.elapsed()))
    };
    // A ramp would change a colour that somebody has locked.
    let has_locks = settings.free.contains(&Some(false));
    let Some(ramped) = with_ramp(shader).filter(|_| !has_locks) else {
        return crate::fit(shader, targets, settings, control);
    };
    let share = Settings {
        budget: settings.budget.map(|budget| budget.mul_f64(SHARE)),
        steps: settings.steps.map(|steps| (steps as f64 * SHARE) as usize),
        ..settings.clone()
    };
    let ramp = rayon::scope(|_| fit_ramp(&ramped, targets, &Session::new(&share, control)))?;
    let rest = Settings {
        budget: left(),
        steps: settings.steps.map(|steps| steps - ramp.steps),
        ..settings.clone()
    };
    let own = crate::fit(shader, targets, &rest, control)?;
    let (steps, elapsed, ending) = (own.steps + ramp.steps, whole.elapsed(), own.ending);
    let is_worth_it = own.loss_after > VISIBLE && ramp.loss_after < WORTH_ADDING * own.loss_after;
    Ok(Fitted {
        steps,
        elapsed,
        ending,
        ..if is_worth_it { ramp } else { own }
    })
}

/// The shader with a ramp that changes nothing. None if it has one, or is of a kind that cannot.
fn with_ramp(shader: &Shader) -> Option<Shader> {
    let source = shader.source();
    if source.form() != Form::Shadertoy
        || source.is_premultiplied()
        || !named(shader, STOPS).is_empty()
    {
        return None;
    }
    // Bytes, since comments may be in any encoding.
    let (mut bytes, entry) = (source.bytes().to_vec(), b"mainImage");
    while let Some(at) = bytes.windows(entry.len()).position(|word| word == entry) {
        bytes.splice(at..at + entry.len(), *b"unstyledImage");
    }
    let line_end = if bytes.windows(2).any(|end| end == b"\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    bytes.extend(RAMP.replace('\n', line_end).bytes());
    let range = |wire: &Wire| match wire.name.starts_with(STOPS) {
        true => Some(0.0..=1.0),
        false => wire.range.clone(),
    };
    // A macro of the shader's may spoil the ramp's code.
    Shader::new(source.with_bytes(bytes).ok()?.with_ranges(range)).ok()
}

fn fit_ramp(shader: &Shader, targets: &[Target], session: &Session) -> Result<Fitted, Error> {
    let (mut prior, stops) = (Prior::default(), named(shader, STOPS));
    // A tone that the shader does not show at this time follows its neighbours.
    for (&darker, &lighter) in stops.iter().zip(stops.iter().skip(3)) {
        prior.expect(&[(darker, -1.0), (lighter, 1.0)], 0.25);
    }
    let tints = [
        named(shader, "RAMP_FROM_RED"),
        named(shader, "RAMP_FROM_BLUE"),
    ]
    .concat();
    tints
        .iter()
        .for_each(|&wire| prior.expect(&[(wire, 1.0)], 0.6));
    let wires = [stops, tints].concat();
    let free: Vec<bool> = (0..shader.wires().len())
        .map(|wire| wires.contains(&wire))
        .collect();
    let objective = Objective::new(shader, &free, targets, session.settings, session.cancel())?;
    let posterior = Posterior {
        shader,
        objective: &objective,
        level: objective.level(Detail::sharp(16 * 16), 0),
        prior: &prior,
        evidence: EVIDENCE,
        session,
    };
    let mut values = shader.values();
    unless_interrupted(posterior.at(values.clone()).and_then(|mut point: Point| {
        let outcome = posterior.descend(&mut point, &wires, MOST_STEPS, |_| session.take_step());
        wires
            .iter()
            .for_each(|&wire| values[wire] = rounded(point.values[wire], 3));
        outcome
    }))?;
    let ending = session.ending();
    session.finish();
    let verdict = objective.judge([&shader.values(), &values], session.time_left())?;
    let written = shader.with_values(&values)?;
    Ok(Fitted::new(
        written,
        free,
        verdict.scores,
        verdict.every_pixel,
        session,
        ending,
    ))
}
