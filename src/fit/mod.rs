//! Moves a shader's wires until its render matches a picture.
//!
//! `choice` decides which wires are free, and `parameters` gives each its bounds and its price. With
//! the `objective`, which measures the error, and the `guard`, which keeps the program's meaning, they
//! make a `problem`. On that, `descent` (Levenberg-Marquardt) and `adam` go downhill, and `search` makes
//! `hops` out of local minima. `tidy` then undoes needless moves and digits, and `findings` explains.

mod adam;
mod choice;
mod control;
mod descent;
mod findings;
mod guard;
mod hops;
mod model;
mod objective;
mod parameters;
mod problem;
mod search;
mod session;
mod settings;
mod thinning;
mod tidy;

use std::time::Duration;

pub use choice::choose_wires;
pub use control::{Control, Progress, Stage};
pub use findings::{Findings, Move, Region};
pub use objective::{Gradient, Loss, Measure, Objective, Target, psnr};
pub use settings::{Freedom, Optimizer, Settings};

pub use crate::autodiff::{Family, PerFamily};
pub use crate::render::{Edge, Estimator, Temperatures};

use crate::engine::RunError;
use crate::source::Doubt;
use crate::{Error, Runtime, Shader};
pub(crate) use adam::Moments;
pub(crate) use choice::choose_wires_until;
pub(crate) use objective::{Detail, Level, Score};
use parameters::Origin;
use problem::Problem;
use search::Best;
pub(crate) use session::Session;
use thinning::Thinning;

/// Dense normal equations cost the square of the wires for each sample, so past this Adam is quicker.
const MOST_DENSE_WIRES: usize = 500;
/// The same for a loss on the whole picture, whose normal equations take a render for each wire.
const MOST_RENDERED_WIRES: usize = 200;
/// An error of 22 dB, at which the differences are plain to see.
const STUCK: f64 = 6.3e-3;

/// The result of a fit.
pub struct Fitted {
    /// The shader with better numbers.
    pub shader: Shader,
    /// For each wire, whether the fit was free to move it.
    pub free: Vec<bool>,
    /// Mean squared errors of the exact render, with the numbers as they stand in the text.
    pub error_before: f64,
    /// The same for the fitted shader.
    pub error_after: f64,
    /// The loss that was made small, which for `l2` is that error.
    pub loss_before: f64,
    /// The same for the fitted shader.
    pub loss_after: f64,
    /// Whether those are over every pixel. They are over a sample if there was no time for more.
    pub every_pixel: bool,
    /// The optimiser's steps.
    pub steps: usize,
    /// The time that the fit took, without pauses.
    pub elapsed: Duration,
    /// Why it ended.
    pub ending: Ending,
    /// What moved, and what stands in the way of a better fit. Empty for a starter.
    pub findings: Findings,
}

impl Fitted {
    /// `scores` are those before and after.
    pub(crate) fn new(
        shader: Shader,
        free: Vec<bool>,
        [before, after]: [Score; 2],
        every_pixel: bool,
        session: &Session,
        ending: Ending,
    ) -> Fitted {
        Fitted {
            shader,
            free,
            error_before: before.error,
            error_after: after.error,
            loss_before: before.loss,
            loss_after: after.loss,
            every_pixel,
            steps: session.steps(),
            elapsed: session.elapsed(),
            ending,
            findings: Findings::default(),
        }
    }
}

/// Why a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// It found nothing more to gain.
    Converged,
    /// It found nothing better, though the render is plainly not the picture. See [`Fitted::findings`].
    Stuck,
    /// The time or the steps ran out.
    Budget,
    /// [`Control::stop`] was called.
    Stopped,
}

/// Fits the shader to all the targets at once. The result is never worse than the start, unless
/// that lies outside a range.
pub fn fit(
    shader: &Shader,
    targets: &[Target],
    settings: &Settings,
    control: &Control,
) -> Result<Fitted, Error> {
    // Within the pool, handing out work is much cheaper.
    rayon::scope(|_| fit_within_pool(shader, targets, settings, control))
}

fn fit_within_pool(
    shader: &Shader,
    targets: &[Target],
    settings: &Settings,
    control: &Control,
) -> Result<Fitted, Error> {
    let session = Session::new(settings, control);
    let origins = origins(shader, targets, &session)?;
    let mut problem = Problem::new(shader, &origins, targets, &session)?;
    let mut best = Best {
        values: problem.start.clone(),
        has_settled: true,
    };
    let mut judging = Duration::ZERO;
    let ending = match optimise(&mut problem, &mut best, &mut judging) {
        Ok(()) | Err(RunError::Interrupted) => session.ending(),
        // The way on leads to a loop that runs too long, which is no reason to lose the way so far.
        Err(RunError::Endless(_) | RunError::TapeFull) if best.values != problem.start => {
            session.ending()
        }
        Err(error) => return Err(error.into()),
    };

    session.begin_tidying(judging);
    let mut written = shader.with_values(&tidy::tidy(&problem, &best.values)?)?;
    let mut findings = Findings::new(&problem, shader, &written, targets, control.is_stopped());
    session.finish();
    let ([before, mut after], every_pixel) = judge(&problem, [shader, &written], targets)?;
    if after.loss > before.loss && problem.start == shader.values() {
        (written, after) = (shader.clone(), before);
        findings.moves.clear();
    }
    let ending = match ending {
        Ending::Converged if !best.has_settled && session.used().is_some() => Ending::Budget,
        Ending::Converged if after.error > STUCK && settings.loss.compares_pixels() => {
            Ending::Stuck
        }
        ending => ending,
    };
    let free = origins.iter().map(Option::is_some).collect();
    Ok(Fitted {
        findings,
        ..Fitted::new(
            written,
            free,
            [before, after],
            every_pixel,
            &session,
            ending,
        )
    })
}

/// For each wire, whether it is free and why.
fn origins(
    shader: &Shader,
    targets: &[Target],
    session: &Session,
) -> Result<Vec<Option<Origin>>, Error> {
    let (settings, wires) = (session.settings, shader.wires());
    let reasons = choose_wires_until(shader, targets, settings, &session.until(0.3))?;
    let is_crowded =
        reasons.iter().filter(|reason| reason.is_none()).count() > most_for_lm(settings);
    let are_asked = shader.source().has_marks() || settings.freedom == Freedom::All;
    let origin = |wire: usize| match settings.free.get(wire) {
        _ if reasons[wire].is_some() => None,
        Some(Some(true)) => Some(Origin::Asked),
        _ if are_asked => Some(Origin::Asked),
        // These hardly ever move, and would rule out the better optimiser.
        _ if is_crowded && wires[wire].doubt == Some(Doubt::Strong) => None,
        _ => Some(Origin::Guessed),
    };
    Ok((0..wires.len()).map(origin).collect())
}

fn most_for_lm(settings: &Settings) -> usize {
    match settings.loss.compares_pixels() {
        true => MOST_DENSE_WIRES,
        false => MOST_RENDERED_WIRES,
    }
}

/// Leaves the best values in `best`, and the time that measuring them will take in `judging`, also
/// when it is interrupted.
fn optimise(
    problem: &mut Problem,
    best: &mut Best,
    judging: &mut Duration,
) -> Result<(), RunError> {
    let (session, settings) = (problem.session, problem.session.settings);
    let began = session.elapsed();
    let seconds = problem.objective.seconds_a_sample(&problem.start)?;
    // That drew any buffers once. Each picture that is judged needs them in full.
    let buffers = (session.elapsed() - began) * u32::from(problem.objective.has_buffers());
    problem.thinning = Thinning::new(seconds, settings);
    if problem.thinning.is_needed() {
        problem.objective.skip_faint_edges();
    }
    // Scattered samples are slower than neighbours, so this is enough to draw two pictures.
    let drawing = Duration::from_secs_f64(seconds * problem.objective.pixels() as f64);
    let longest = settings.budget.filter(|_| problem.thinning.is_needed());
    *judging = drawing.min(longest.map_or(Duration::MAX, |budget| budget / 25))
        + problem.preparation
        + 2 * buffers;
    let tidying = settings
        .budget
        .filter(|_| problem.is_mostly_right)
        .unwrap_or_default()
        / 16;
    session.reserve(*judging + tidying);
    problem.guard.calibrate(&problem.start, problem.thinning)?;
    match settings.optimizer {
        _ if problem.parameters.is_empty() => Ok(()),
        Optimizer::Auto if problem.parameters.len() <= most_for_lm(settings) => {
            search::run(problem, best)
        }
        Optimizer::Lm => search::run(problem, best),
        Optimizer::Auto | Optimizer::Adam => adam::run(problem, &mut best.values),
    }
}

/// Scores two texts as anybody would draw them, with every number compiled in, and says whether that
/// was on every pixel. A compiler treats some constants specially, such as a whole exponent.
fn judge(
    problem: &Problem,
    texts: [&Shader; 2],
    targets: &[Target],
) -> Result<([Score; 2], bool), Error> {
    let (session, fixed) = (problem.session, vec![false; problem.start.len()]);
    let measure = Measure {
        runtime: Runtime {
            passes: session.settings.runtime.passes,
            ..Runtime::default()
        },
        // The fit's own objective measures a loss on the whole picture, so that both are on its lattice.
        loss: (Some(session.settings.loss).filter(|loss| loss.compares_pixels()))
            .unwrap_or_default(),
        ..session.settings.into()
    };
    let compile =
        |text: &Shader| Objective::new(text, &fixed, targets, measure.clone(), session.cancel());
    let (typed, written) = rayon::join(|| compile(texts[0]), || compile(texts[1]));
    let ([typed, written], values) = ([typed?, written?], texts.map(Shader::values));
    let contenders = [(&typed, &values[0][..]), (&written, &values[1][..])];
    let verdict = problem
        .objective
        .judge_each(contenders, session.time_left())?;
    Ok((verdict.scores, verdict.every_pixel))
}
