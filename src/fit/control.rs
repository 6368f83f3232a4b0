//! Watching and steering a fit from another thread, and the fit's own clock.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Ending, Score, Settings, Temperatures};
use crate::Shader;

/// After its time is up or it is stopped, a fit may take this long to measure its result.
const GRACE: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Control {
    stopped: AtomicBool,
    paused: AtomicBool,
    temperatures: Mutex<Option<Temperatures>>,
    progress: Mutex<Option<Progress>>,
}

/// The best so far.
#[derive(Clone, Debug)]
pub struct Progress {
    /// The shader that a starter's fit has made, which changes from trial to trial. None for a given shader.
    pub shader: Option<Shader>,
    /// One for each wire.
    pub values: Arc<[f32]>,
    /// The mean squared error, over a sample of the pixels.
    pub error: f64,
    /// The loss that the fit lowers.
    pub loss: f64,
    pub stage: Stage,
    pub steps: usize,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// A starter is gaining shapes.
    Growing,
    Descending,
    Searching,
    Polishing,
}

impl Control {
    /// How long to wait for a stopped fit to tidy and measure its result. Compiling cannot be
    /// interrupted, so after this the caller does better to take [`Control::progress`].
    pub const PATIENCE: Duration = Duration::from_millis(750);

    /// The fit ends soon, with the best that it has.
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// A paused fit waits between two steps, and its budget with it.
    pub fn set_paused(&self, paused: bool) {
        self.paused.store(paused, Relaxed);
    }

    /// Takes effect from the next step.
    pub fn set_temperatures(&self, temperatures: Temperatures) {
        *self
            .temperatures
            .lock()
            .expect("nothing panics under this lock") = Some(temperatures);
    }

    pub fn progress(&self) -> Option<Progress> {
        self.progress
            .lock()
            .expect("nothing panics under this lock")
            .clone()
    }
}

/// One fit's clock and step count, which its threads share.
pub(crate) struct Session<'a> {
    pub settings: &'a Settings,
    control: &'a Control,
    began: Instant,
    /// In microseconds: how long it was paused, and on the clock without that, when the work at hand must end.
    paused: AtomicU64,
    deadline: AtomicU64,
    tidying: AtomicBool,
    steps: AtomicUsize,
}

impl<'a> Session<'a> {
    pub fn new(settings: &'a Settings, control: &'a Control, began: Instant) -> Self {
        let deadline = AtomicU64::new(settings.budget.map_or(u64::MAX, microseconds));
        Session {
            settings,
            control,
            began,
            paused: AtomicU64::new(0),
            deadline,
            tidying: AtomicBool::new(false),
            steps: AtomicUsize::new(0),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began
            .elapsed()
            .saturating_sub(Duration::from_micros(self.paused.load(Relaxed)))
    }

    /// Whether the work at hand must end.
    pub fn is_over(&self) -> bool {
        let deadline = self.deadline.load(Relaxed);
        self.control.is_stopped() && !self.tidying.load(Relaxed)
            || deadline < u64::MAX && microseconds(self.elapsed()) > deadline
    }

    /// Whether the fit is stopped, or has used this share of its budget.
    pub fn is_past(&self, share: f64) -> bool {
        self.control.is_stopped()
            || self
                .settings
                .budget
                .is_some_and(|budget| self.elapsed() > budget.mul_f64(share))
    }

    /// How much of the time or of the steps is used, from 0 to 1, if either is limited.
    pub fn used(&self) -> Option<f64> {
        let time = self.settings.budget.map(|_| {
            microseconds(self.elapsed()) as f64 / self.deadline.load(Relaxed).max(1) as f64
        });
        let steps = self
            .settings
            .steps
            .map(|steps| self.steps() as f64 / steps.max(1) as f64);
        time.into_iter().chain(steps).reduce(f64::max)
    }

    /// Keeps back some time to finish in, and some more for `work` that is still to come.
    pub fn reserve(&self, work: Duration) {
        if let Some(budget) = self.settings.budget {
            let kept = (budget / 25 + 2 * work).min(budget / 3);
            self.deadline.store(microseconds(budget - kept), Relaxed);
        }
    }

    /// Tidying ends in time for the result to be measured, which takes `judging`.
    pub fn begin_tidying(&self, judging: Duration) {
        let share = self
            .settings
            .budget
            .map(|budget| budget.saturating_sub(self.elapsed() + budget / 50 + judging));
        let time = share
            .into_iter()
            .chain(self.control.is_stopped().then_some(GRACE / 2))
            .min();
        self.deadline.store(
            time.map_or(u64::MAX, |time| microseconds(self.elapsed() + time)),
            Relaxed,
        );
        self.tidying.store(self.control.is_stopped(), Relaxed);
    }

    /// From here on nothing is interrupted.
    pub fn finish(&self) {
        self.deadline.store(u64::MAX, Relaxed);
        self.tidying.store(true, Relaxed);
    }

    pub fn time_left(&self) -> Option<Duration> {
        let left = self
            .settings
            .budget
            .map(|budget| budget.saturating_sub(self.elapsed()) + (budget / 20).min(GRACE));
        left.into_iter()
            .chain(self.control.is_stopped().then_some(GRACE))
            .min()
    }

    pub fn ending(&self) -> Ending {
        match self.used() {
            _ if self.control.is_stopped() => Ending::Stopped,
            Some(used) if used >= 1.0 => Ending::Budget,
            _ => Ending::Converged,
        }
    }

    pub fn steps(&self) -> usize {
        self.steps.load(Relaxed)
    }

    pub fn steps_left(&self) -> usize {
        self.settings
            .steps
            .map_or(usize::MAX, |steps| steps.saturating_sub(self.steps()))
    }

    pub fn count_steps(&self, steps: usize) {
        self.steps.fetch_add(steps, Relaxed);
    }

    pub fn temperatures(&self) -> Temperatures {
        self.control
            .temperatures
            .lock()
            .expect("nothing panics under this lock")
            .unwrap_or(self.settings.temperatures)
    }

    /// Publishes the best so far, and waits here while the fit is paused. Only one thread calls this.
    pub fn report(&self, stage: Stage, values: &[f32], score: Score) {
        self.report_on(None, stage, values, score);
        self.wait_while_paused();
    }

    /// Publishes the best so far, with its shader if the fit made that itself.
    pub fn report_on(&self, shader: Option<&Shader>, stage: Stage, values: &[f32], score: Score) {
        let progress = Progress {
            shader: shader.cloned(),
            values: values.into(),
            error: score.error,
            loss: score.loss,
            stage,
            steps: self.steps(),
            elapsed: self.elapsed(),
        };
        *self
            .control
            .progress
            .lock()
            .expect("nothing panics under this lock") = Some(progress);
    }

    pub fn wait_while_paused(&self) {
        while self.control.paused.load(Relaxed) && !self.control.is_stopped() {
            let asleep = Instant::now();
            std::thread::sleep(Duration::from_millis(20));
            self.paused
                .fetch_add(microseconds(asleep.elapsed()), Relaxed);
        }
    }
}

fn microseconds(duration: Duration) -> u64 {
    duration.as_micros().try_into().unwrap_or(u64::MAX)
}
