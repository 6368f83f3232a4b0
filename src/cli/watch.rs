//! Following a fit while it runs: a progress bar, and a recording.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use shaderfit::fit::{Progress, psnr};
use shaderfit::picture::Animation;
use shaderfit::{Control, Error, Settings, Shader, Target};

const SHORTEST_WAIT: Duration = Duration::from_millis(10);

/// Does the work with a progress bar on a terminal, and shows `watch` each new report that it is in time for.
pub fn watched<T>(
    control: &Control,
    settings: &Settings,
    mut watch: impl FnMut(&Progress) + Send,
    work: impl FnOnce() -> T,
) -> T {
    let is_limited = settings.budget.is_some() || settings.steps.is_some();
    let template = if is_limited {
        "{bar:30} {elapsed} {msg}"
    } else {
        "{spinner} {elapsed} {msg}"
    };
    let bar = &ProgressBar::new(1000)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"));
    let (working, done) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            let (mut wait, mut seen) = (SHORTEST_WAIT, None);
            while done.recv_timeout(wait) == Err(mpsc::RecvTimeoutError::Timeout) {
                let Some(progress) = control.progress() else {
                    continue;
                };
                let began = Instant::now();
                show(bar, settings, &progress);
                if seen.as_ref() != Some(&progress.values) {
                    watch(&progress);
                    seen = Some(progress.values);
                }
                // Watching takes at most a fifth of the time.
                wait = SHORTEST_WAIT.max(4 * began.elapsed());
            }
        });
        let _working = working;
        work()
    });
    bar.finish_and_clear();
    result
}

fn show(bar: &ProgressBar, settings: &Settings, progress: &Progress) {
    let Progress {
        error,
        stage,
        steps,
        elapsed,
        ..
    } = *progress;
    let by_time = settings
        .budget
        .map_or(0.0, |budget| elapsed.div_duration_f64(budget));
    let by_steps = settings
        .steps
        .map_or(0.0, |most| steps as f64 / most as f64);
    bar.set_position((1000.0 * by_time.max(by_steps)) as u64);
    let stage = format!("{stage:?}").to_lowercase();
    bar.set_message(format!("{:.1} dB, {steps} steps, {stage}", psnr(error)));
}

/// A shader on its way to a target, frame by frame.
pub struct Recording<'a> {
    pub animation: Animation,
    target: &'a Target,
}

impl<'a> Recording<'a> {
    pub fn new(target: &'a Target) -> Self {
        Recording {
            animation: Animation::new(target.picture.size()),
            target,
        }
    }

    /// Draws at the target's size, since a shader may count in pixels.
    pub fn add(&mut self, shader: &Shader) -> Result<(), Error> {
        self.animation
            .record(&shader.render(self.target.picture.size(), &self.target.inputs)?);
        Ok(())
    }

    /// `given` is the shader that is being fitted, unless a starter makes it.
    pub fn add_progress(
        &mut self,
        progress: &Progress,
        given: Option<&Shader>,
    ) -> Result<(), Error> {
        let shader = progress.shader.as_ref().or(given);
        shader.map_or(Ok(()), |shader| {
            self.add(&shader.with_values(&progress.values)?)
        })
    }
}
