//! Following a fit while it runs: a progress bar, and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use shaderfit::fit::{Loss, Progress, psnr};
use shaderfit::{Control, Error, Fitted, Settings};

const POLL: Duration = Duration::from_millis(10);
const BAR_LENGTH: u64 = 1000;

pub enum Outcome {
    Ended(Fitted),
    /// The fit did not answer Ctrl-C in time. This is the best that it had reported.
    LeftBehind(Option<Progress>),
}

/// Takes over Ctrl-C for the rest of the process.
pub struct Watch {
    pressed: Arc<AtomicBool>,
    noticed_at: OnceLock<Instant>,
}

impl Watch {
    pub fn new() -> Result<Self> {
        let (pressed, noticed_at) = Default::default();
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&pressed))?;
        Ok(Self {
            pressed,
            noticed_at,
        })
    }

    /// Whether whoever pressed Ctrl-C has waited long enough.
    pub fn is_overdue(&self) -> bool {
        self.pressed.load(Relaxed)
            && self.noticed_at.get_or_init(Instant::now).elapsed() > Control::PATIENCE
    }

    /// Runs `fit` with a progress bar on a terminal, and lets `see` each new best that it is in time for.
    pub fn follow(
        &self,
        settings: Settings,
        fit: impl FnOnce(Settings, &Control) -> Result<Fitted, Error> + Send + 'static,
        mut see: impl FnMut(&Progress),
    ) -> Result<Outcome> {
        let (outbox, inbox) = mpsc::channel();
        let control = Arc::new(Control::default());
        let (own, shared) = (settings.clone(), control.clone());
        std::thread::spawn(move || _ = outbox.send(fit(own, &shared)));

        let (bar, mut seen) = (bar(&settings), None);
        loop {
            match inbox.recv_timeout(POLL) {
                Ok(fitted) => return Ok(Outcome::Ended(fitted?)),
                Err(RecvTimeoutError::Disconnected) => {
                    bail!("the fit failed on a fault in shaderfit")
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            if self.pressed.load(Relaxed) {
                control.stop();
            }
            let progress = control.progress();
            if self.is_overdue() {
                return Ok(Outcome::LeftBehind(progress));
            }
            if let Some(progress) = progress {
                show(&bar, &settings, &progress);
                if seen.replace(progress.error) != Some(progress.error) {
                    see(&progress);
                }
            }
        }
    }
}

/// It is cleared when it is dropped.
fn bar(settings: &Settings) -> ProgressBar {
    let template = if settings.budget.is_some() || settings.steps.is_some() {
        "{bar:30} {elapsed} {msg}"
    } else {
        "{spinner} {elapsed} {msg}"
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(BAR_LENGTH).with_style(style)
}

fn show(bar: &ProgressBar, settings: &Settings, progress: &Progress) {
    let by_time = settings
        .budget
        .map_or(0.0, |budget| progress.elapsed.div_duration_f64(budget));
    let by_steps = settings
        .steps
        .map_or(0.0, |most| progress.steps as f64 / most as f64);
    bar.set_position((BAR_LENGTH as f64 * by_time.max(by_steps)) as u64);
    let figure = match settings.loss {
        // Decibels compare pixels, which this loss does not try to line up.
        Loss::Texture => format!("texture loss {:.4}", progress.loss),
        _ => format!("{:.1} dB", psnr(progress.error)),
    };
    let stage = format!("{:?}", progress.stage).to_lowercase();
    bar.set_message(format!("{figure}, {} steps, {stage}", progress.steps));
}

#[cfg(test)]
mod tests {
    use shaderfit::fit::Stage;

    use super::*;

    #[test]
    fn the_bar_shows_the_figure_that_suits_the_loss() {
        let progress = Progress {
            shader: None,
            values: Arc::default(),
            error: 0.01,
            loss: 0.25,
            stage: Stage::Searching,
            steps: 7,
            elapsed: Duration::ZERO,
        };
        for (loss, expected) in [
            (Loss::L2, "20.0 dB, 7 steps, searching"),
            (Loss::Texture, "texture loss 0.2500, 7 steps, searching"),
        ] {
            let (bar, settings) = (
                ProgressBar::hidden(),
                Settings {
                    loss,
                    ..Settings::default()
                },
            );
            show(&bar, &settings, &progress);
            assert_eq!(bar.message(), expected);
        }
    }
}
