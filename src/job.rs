//! A fit as one value, and the handle that follows it. The commands, the window and projects all
//! turn what a person said into a [`FitJob`].

use std::ops::Deref;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use crate::fit::{Freedom, Loss, Progress};
use crate::starters::{self, Starter};
use crate::{Control, Error, Fitted, Settings, Shader, Target};

/// How long to wait for a stopped fit to tidy and measure its result. Compiling cannot be
/// interrupted, so after this the best that it has reported must do.
const PATIENCE: Duration = Duration::from_millis(750);
const POLL: Duration = Duration::from_millis(10);

/// Everything that a fit needs.
#[derive(Clone)]
pub struct FitJob {
    /// What is fitted.
    pub subject: Subject,
    /// The pictures to match, all at once. A starter takes one, unless it is the grade.
    pub targets: Vec<Target>,
    /// The budget, the loss, the locks and the device.
    pub settings: Settings,
}

/// What a [`FitJob`] fits.
#[derive(Clone)]
pub enum Subject {
    /// A shader, whose wires move. Under the palette loss, with the wires left to shaderfit, it gains
    /// a ramp of colours if its own cannot reach the palette.
    Shader(Shader),
    /// A shader that is made for the picture, as by [`starters::fit`].
    Starter {
        /// Left out, the picture decides.
        starter: Option<Starter>,
        /// The most shapes. Left out, the shader is short enough to paste.
        count: Option<usize>,
    },
}

impl FitJob {
    /// Runs the fit on this thread.
    pub fn run(&self, control: &Control) -> Result<Fitted, Error> {
        let FitJob {
            targets, settings, ..
        } = self;
        let is_restyle = settings.loss == Loss::Palette && settings.freedom == Freedom::Auto;
        match self.subject {
            Subject::Shader(ref shader) if is_restyle => {
                starters::restyle(shader, targets, settings, control)
            }
            Subject::Shader(ref shader) => crate::fit(shader, targets, settings, control),
            Subject::Starter { starter, count } => {
                starters::fit_all(targets, starter, count, settings, control)
            }
        }
    }

    /// The loss that the fit lowers, which for a material is not the settings' to choose.
    pub fn loss(&self) -> Loss {
        match self.subject {
            Subject::Starter {
                starter: Some(starter),
                ..
            } if starter.loss(Loss::L2) == Loss::Texture => Loss::Texture,
            _ => self.settings.loss,
        }
    }

    /// Runs the fit on a thread of its own.
    pub fn start(self) -> FitHandle {
        FitHandle::spawn(Control::default(), || Ok(self))
    }
}

/// How a fit on another thread came out.
pub enum Outcome {
    /// It ended, by itself or because it was stopped.
    Ended(Fitted),
    /// It was stopped, and did not end within 0.75 s. This is the best that it had reported.
    Abandoned(Option<Progress>),
}

/// A fit on another thread, which its [`Control`] watches and steers. Dropping the handle stops it.
pub struct FitHandle {
    control: Arc<Control>,
    /// It is disconnected once the thread has let go of the job and its devices.
    result: Receiver<Result<Fitted, Error>>,
}

impl FitHandle {
    /// Makes a job and runs it, both on a new thread. Its budget counts from when `control` was made.
    pub fn spawn(
        control: Control,
        prepare: impl FnOnce() -> Result<FitJob, Error> + Send + 'static,
    ) -> FitHandle {
        let (control, (sender, result)) = (Arc::new(control), channel());
        let shared = control.clone();
        // The result is sent before the job is dropped, which waits for a GPU's compiler.
        std::thread::spawn(move || match prepare() {
            Ok(mut job) => {
                let left = |budget: Duration| budget.saturating_sub(shared.cancel().elapsed());
                job.settings.budget = job.settings.budget.map(left);
                _ = sender.send(job.run(&shared));
            }
            Err(error) => _ = sender.send(Err(error)),
        });
        FitHandle { control, result }
    }

    /// The outcome, if there is one within `timeout`. It is given once.
    pub fn poll(&self, timeout: Duration) -> Option<Result<Outcome, Error>> {
        match self.result.recv_timeout(timeout) {
            Ok(result) => Some(result.map(Outcome::Ended)),
            Err(RecvTimeoutError::Disconnected) => Some(Err(Error::Panicked)),
            Err(RecvTimeoutError::Timeout) => (self.cancel().since_stop() > Some(PATIENCE))
                .then(|| Ok(Outcome::Abandoned(self.progress()))),
        }
    }

    /// Waits for the outcome, and meanwhile shows `watch` the best so far every 10 ms.
    pub fn wait(&self, mut watch: impl FnMut(&Progress)) -> Result<Outcome, Error> {
        loop {
            if let Some(outcome) = self.poll(POLL) {
                return outcome;
            }
            self.progress().iter().for_each(&mut watch);
        }
    }

    /// Stops the fit, and says whether its thread ends within `timeout`. One that does not is inside
    /// a compiler, and the exit handlers of a process that ends then can crash it.
    pub fn join(self, timeout: Duration) -> bool {
        self.stop();
        let mut answers = std::iter::repeat_with(|| self.result.recv_timeout(timeout));
        answers.find_map(Result::err) == Some(RecvTimeoutError::Disconnected)
    }
}

impl Deref for FitHandle {
    type Target = Control;

    fn deref(&self) -> &Control {
        &self.control
    }
}

impl Drop for FitHandle {
    fn drop(&mut self) {
        self.stop();
    }
}
