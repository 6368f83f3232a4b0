//! Paints a picture with a table of shapes, in one of the shaders of `shaders/starters`, which the
//! compiler and the engine treat like any other.
//!
//! `growth` runs the fit on a `canvas`: `blobs` finds where a shape would help, `shape` moves one,
//! and `drawing` turns shapes into text and into wires.

use super::Method;
use super::brush::{Brush, Field};
use super::canvas::Canvas;
use super::drawing::{Drawing, Wiring};
use super::growth::{Attempt, grow};
use crate::fit::{Ending, Objective, Session};
use crate::{Error, Fitted, Target};

/// The steps of a fit that has no limit, and the most that one with a budget takes.
const USUAL_STEPS: usize = 2500;
const MOST_STEPS: usize = 10_000;
/// A picture is scaled down to this many pixels for each shape, since they could not draw more.
const PIXELS_PER_SHAPE: usize = 300;
const FEWEST_PIXELS: usize = 256 * 256;
/// With a large count, the picture and then the count are cut until a budget has room for this many
/// steps, with this many pixels for each shape. Placing the shapes takes the time of a good part of them.
const FEWEST_STEPS: f64 = 400.0;
const FEWEST_PIXELS_PER_SHAPE: usize = 30;
/// The fraction of the time or of the steps that each trial takes.
const TRIAL_FRACTION: f64 = 0.03;
const MOST_TRIAL_SHAPES: usize = 60;

impl Method for Brush {
    fn fit(
        &'static self,
        targets: &[Target],
        count: Option<usize>,
        session: &Session,
    ) -> Result<Fitted, Error> {
        paint(&targets[0], &[self], count, session)
    }
}

/// Paints with the one of `brushes` that does best in a short trial.
pub fn paint(
    target: &Target,
    brushes: &[&'static Brush],
    count: Option<usize>,
    session: &Session,
) -> Result<Fitted, Error> {
    session.plan_steps(session.settings.budget.map_or(USUAL_STEPS, |_| MOST_STEPS));
    // Where there is a choice, a transparent picture goes to a brush that can keep it so.
    let needs_alpha = brushes.iter().any(keeps_alpha) && !target.picture.is_opaque();
    let able = brushes
        .iter()
        .copied()
        .filter(|brush| !needs_alpha || keeps_alpha(brush));
    let brushes = &Vec::from_iter(able);
    let full = Canvas::new(&target.picture, needs_alpha)?;
    let usual = brushes[0].usual_count;
    let detailed = (usual as f64 * session.settings.detail()).ceil() as usize;
    let asked = count.or(session.settings.detail.map(|_| detailed));
    let mut canvas = full.at_most(pixels_for(asked.unwrap_or(usual)));
    // A count far above the usual may not fit the budget, so a trial also times the steps.
    let budget = session.settings.budget.filter(|_| asked > Some(2 * usual));
    let try_out = || best_trial(&canvas, brushes, asked.unwrap_or(usual), session);
    let trial = (brushes.len() > 1 || budget.is_some())
        .then(try_out)
        .transpose()?;
    let brush = (trial.as_ref()).map_or(brushes[0], |trial| trial.drawing.brush);
    let mut count = asked.unwrap_or(brush.usual_count);
    if let Some((budget, trial)) = budget.zip(trial.as_ref()) {
        let left = budget.saturating_sub(session.elapsed()).as_secs_f64();
        let affordable = (left / FEWEST_STEPS / trial.pace) as usize;
        // Any resampling loses the finest detail, which saving less than half the time does not repay.
        if canvas.picture.size().area() / 2 > affordable {
            canvas = canvas.at_most(affordable.max(pixels_for(usual)));
        }
        count = count.min((affordable / FEWEST_PIXELS_PER_SHAPE).max(usual));
    }
    let grown = grow(&canvas, brush, count, session, 1.0)?;
    let ending = session.ending();
    // A fit that is cut short may not have caught up with its trial.
    let is_ahead = |trial: &Attempt| {
        ending != Ending::Converged
            && grown.drawing.shapes.len() < trial.drawing.shapes.len()
            && grown.loss > trial.loss
    };
    write(
        &trial.filter(is_ahead).unwrap_or(grown).drawing,
        &full,
        session,
        ending,
    )
}

fn keeps_alpha(brush: &&Brush) -> bool {
    brush.place_of(Field::Opacity).is_some()
}

fn pixels_for(count: usize) -> usize {
    (count * PIXELS_PER_SHAPE).max(FEWEST_PIXELS)
}

/// Fits each brush in miniature: fewer shapes, with about as many pixels for each.
fn best_trial(
    canvas: &Canvas,
    brushes: &[&'static Brush],
    count: usize,
    session: &Session,
) -> Result<Attempt, Error> {
    let few = count.min(MOST_TRIAL_SHAPES);
    let pixels = canvas.picture.size().area() * few / count;
    let small = canvas.at_most(pixels.clamp(FEWEST_PIXELS / 8, FEWEST_PIXELS / 2));
    let trials = (brushes.iter())
        .map(|brush| grow(&small, brush, few, session, TRIAL_FRACTION))
        .collect::<Result<Vec<_>, _>>()?;
    let best = trials.into_iter().min_by(|a, b| a.loss.total_cmp(&b.loss));
    Ok(best.expect("there are brushes"))
}

/// Writes the shapes that are in use, and measures that text against the picture at its own size.
fn write(
    drawing: &Drawing,
    canvas: &Canvas,
    session: &Session,
    ending: Ending,
) -> Result<Fitted, Error> {
    session.finish();
    let flat = Drawing {
        background: canvas.background,
        shapes: vec![],
        ..drawing.clone()
    };
    let shader = drawing.shader(drawing.shapes.len())?;
    let targets = [canvas.picture.clone().into()];
    let objective = Objective::new(
        &shader,
        &shader.unfixed(),
        &targets,
        session.settings,
        session.cancel(),
    )?;
    let flat_values = Wiring::new(&shader, drawing.brush).values(&flat);
    let verdict = objective.judge([&flat_values, &shader.values()], session.time_left())?;
    let [before, after] = verdict.scores;
    let (shader, after) = if after.loss <= before.loss {
        (shader, after)
    } else {
        (flat.shader(0)?, before)
    };
    let free = shader.unfixed();
    Ok(Fitted::new(
        shader,
        free,
        [before, after],
        verdict.every_pixel,
        session,
        ending,
    ))
}
