//! Moves a shader's wires until its render matches a picture.
//!
//! `objective` measures the error and its derivatives. `descent` (Levenberg-Marquardt) and `adam`
//! go downhill, and `search` restarts descents to get out of local minima. `choice` decides which
//! wires are free, and `tidy` writes no more of them, and no more digits, than the fit needs.

mod adam;
mod choice;
mod control;
mod descent;
mod hops;
mod objective;
mod parameters;
mod search;
mod session;
mod settings;
mod texture;
mod tidy;

use std::time::Duration;

pub use choice::choose_wires;
pub use control::{Control, Progress, Stage};
pub use objective::{Gradient, Loss, Objective, Target, psnr};
pub use settings::{Optimizer, Settings};

pub use crate::autodiff::{Family, PerFamily};
pub use crate::render::{Edge, Estimator, Temperatures};

use crate::engine::RunError;
use crate::{Error, Shader};
pub(crate) use adam::Moments;
pub(crate) use choice::choose_wires_until;
pub(crate) use objective::{Detail, Level, Score};
use parameters::Parameters;
pub(crate) use session::Session;

/// Dense normal equations cost the square of the wires for each sample, so past this Adam is quicker.
const MOST_DENSE_WIRES: usize = 500;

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
        }
    }
}

/// Why a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// It found nothing more to gain.
    Converged,
    /// The time or the steps ran out.
    Budget,
    /// [`Control::stop`] was called.
    Stopped,
}

/// Fits the shader to all the targets at once. The result is never worse than the start.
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
    let (given, wires) = (&settings.free, shader.wires());
    if !given.is_empty() {
        Error::check_length(
            "entries in `free`, one for each wire",
            given.len(),
            wires.len(),
        )?;
    }
    let mut free = choice::free_wires(shader, targets, &settings.runtime, &session.until(0.3))?;
    for ((free, given), wire) in free.iter_mut().zip(given).zip(wires) {
        *free = wire.lifted && given.unwrap_or(*free);
    }
    let objective = Objective::new(shader, &free, targets, settings, session.cancel())?;
    let start = shader.values();
    let mut best = start.clone();
    let mut parameters = Parameters::new(shader, &free);

    let is_texture = settings.loss == Loss::Texture;
    let most_for_lm = if is_texture {
        texture::MOST_WIRES
    } else {
        MOST_DENSE_WIRES
    };
    let (sparse, mut judging) = (!shader.source().has_marks(), Duration::ZERO);
    let mut optimise = || {
        // Scattered samples are slower than neighbours, so the estimate is high.
        judging = objective.time_to_judge(&start)? / 2;
        session.reserve(judging + settings.budget.filter(|_| sparse).unwrap_or_default() / 16);
        match settings.optimizer {
            _ if parameters.is_empty() => Ok(()),
            Optimizer::Adam => adam::run(&objective, &parameters, &session, &mut best),
            Optimizer::Auto if parameters.len() > most_for_lm => {
                adam::run(&objective, &parameters, &session, &mut best)
            }
            _ if is_texture => texture::run(&objective, &parameters, &session, &mut best),
            Optimizer::Auto | Optimizer::Lm => {
                search::run(&objective, &mut parameters, &session, sparse, &mut best)
            }
        }
    };
    let ending = match optimise() {
        Ok(()) | Err(RunError::Interrupted) => session.ending(),
        // The way on leads to a loop that runs too long, which is no reason to lose the way so far.
        Err(RunError::Endless(_) | RunError::TapeFull) if best != start => session.ending(),
        Err(error) => return Err(error.into()),
    };

    session.begin_tidying(judging);
    let values = tidy::tidy(&objective, &parameters, &session, &best, sparse)?;
    session.finish();
    let verdict = objective.judge([&start, &values], session.time_left())?;
    let before = objective.with_texture(verdict.scores[0], &start)?;
    let after = objective.with_texture(verdict.scores[1], &values)?;
    let (shader, after) = if after.loss < before.loss {
        (shader.with_values(&values)?, after)
    } else {
        (shader.clone(), before)
    };
    Ok(Fitted::new(
        shader,
        free,
        [before, after],
        verdict.every_pixel,
        &session,
        ending,
    ))
}
