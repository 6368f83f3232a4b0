//! Fits a picture with no shader given: a table of shapes, in one of the shaders of
//! `shaders/starters`, which the compiler and the engine treat like any other.
//!
//! `starter` says what each shader's numbers mean, and all else is written once for all of them.
//! `growth` runs the fit on a `canvas`: `blobs` finds where a shape would help, `shape` moves one,
//! and `drawing` turns shapes into text and into wires.

mod blobs;
mod canvas;
mod drawing;
mod growth;
mod shape;
mod starter;

use std::time::Instant;

pub use starter::Starter;

use crate::fit::{Ending, Loss, Objective, Session};
use crate::{Control, Error, Fitted, Settings, Target};
use canvas::Canvas;
use drawing::{Drawing, Wiring};
use growth::Attempt;

/// More shapes than this would pass the limits on a shader's text.
pub const MOST_SHAPES: usize = 50_000;

/// The steps of a fit that has no limit, and the most that one with a budget takes.
const USUAL_STEPS: usize = 2500;
const MOST_STEPS: usize = 10_000;
/// A picture is scaled down to this many pixels for each shape, since they could not draw more.
const PIXELS_PER_SHAPE: usize = 300;
const FEWEST_PIXELS: usize = 256 * 256;

/// Cells and gradients are a look to ask for: these come closer to a picture.
const CONTENDERS: [Starter; 4] = [
    Starter::Ellipses,
    Starter::Splats,
    Starter::Triangles,
    Starter::Strokes,
];
/// The share of the time or of the steps that each trial takes.
const TRIAL_SHARE: f64 = 0.03;
const MOST_TRIAL_SHAPES: usize = 60;

/// Draws the target with up to `count` shapes of a starter. Left out, short trials choose the
/// starter, and the count is its usual one. The shader is named after the starter, and is never
/// worse than a flat colour, whose error is `error_before`.
///
/// A picture with transparency is laid on white or black, so that its outline is drawn too.
/// [`crate::fit::Progress::shader`] holds the shader that is being fitted.
pub fn fit(
    target: &Target,
    starter: Option<Starter>,
    count: Option<usize>,
    settings: &Settings,
    control: &Control,
) -> Result<Fitted, Error> {
    if settings.loss == Loss::Texture {
        return Err(Error::TextureWithoutShader);
    }
    let usual_steps = settings.budget.map_or(USUAL_STEPS, |_| MOST_STEPS);
    let limited = Settings {
        steps: settings.steps.or(Some(usual_steps)),
        ..settings.clone()
    };
    let session = Session::new(&limited, control, Instant::now());
    let count = count.map(|count| count.clamp(1, MOST_SHAPES));
    // Within the pool, handing out work is much cheaper.
    rayon::scope(|_| {
        let canvas = Canvas::new(&target.picture)?;
        let drawing = draw(&canvas, starter, count, &session)?;
        let ending = match session.ending() {
            Ending::Budget if settings.steps.is_none() && session.steps() == usual_steps => {
                Ending::Converged
            }
            ending => ending,
        };
        write(&drawing, &canvas, &session, ending)
    })
}

fn draw(
    full: &Canvas,
    starter: Option<Starter>,
    count: Option<usize>,
    session: &Session,
) -> Result<Drawing, Error> {
    let count_of = |starter: Starter| count.unwrap_or(starter.usual_count());
    let about = count_of(starter.unwrap_or(CONTENDERS[0]));
    let canvas = full.at_most((about * PIXELS_PER_SHAPE).max(FEWEST_PIXELS));
    let grow = |starter| growth::grow(&canvas, starter, count_of(starter), session, 1.0);
    if let Some(starter) = starter {
        return Ok(grow(starter)?.drawing);
    }
    let trial = best_trial(&canvas, about, session)?;
    let grown = grow(trial.drawing.starter)?;
    // A fit that is cut short may not have caught up with its trial.
    let is_behind = session.ending() != Ending::Converged
        && grown.drawing.shapes.len() < trial.drawing.shapes.len()
        && grown.loss > trial.loss;
    Ok(if is_behind { trial } else { grown }.drawing)
}

/// Fits each contender in miniature: fewer shapes, with about as many pixels for each.
fn best_trial(canvas: &Canvas, count: usize, session: &Session) -> Result<Attempt, Error> {
    let few = count.min(MOST_TRIAL_SHAPES);
    let pixels = canvas.picture.size().area() * few / count;
    let small = canvas.at_most(pixels.clamp(FEWEST_PIXELS / 8, FEWEST_PIXELS / 2));
    let trials = (CONTENDERS.into_iter())
        .map(|starter| growth::grow(&small, starter, few, session, TRIAL_SHARE))
        .collect::<Result<Vec<_>, _>>()?;
    let best = trials.into_iter().min_by(|a, b| a.loss.total_cmp(&b.loss));
    Ok(best.expect("there are contenders"))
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
        background: canvas.mean_colour(),
        shapes: vec![],
        ..drawing.clone()
    };
    let shader = drawing.shader(drawing.shapes.len())?;
    let free = shader.unfixed();
    let objective = Objective::new(
        &shader,
        &free,
        &[canvas.target()],
        session.settings,
        &|| false,
    )?;
    let flat_values = Wiring::new(&shader, drawing.starter).values(&flat);
    let verdict = objective.judge([&flat_values, &shader.values()], session.time_left())?;
    let [before, after] = verdict.scores;
    let (shader, after) = if after.loss <= before.loss {
        (shader, after)
    } else {
        (flat.shader(0)?, before)
    };
    Ok(Fitted {
        free: shader.unfixed(),
        shader,
        error_before: before.error,
        error_after: after.error,
        loss_before: before.loss,
        loss_after: after.loss,
        every_pixel: verdict.every_pixel,
        steps: session.steps(),
        elapsed: session.elapsed(),
        ending,
    })
}
