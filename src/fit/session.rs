//! One fit's budget of time and steps, which all its threads share.
//!
//! A fit has three phases: optimising, tidying and measuring its result. The session moves the
//! deadline of one cancellation token from each to the next.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::{Control, Ending, Progress, Score, Settings, Stage, Temperatures};
use crate::Shader;
use crate::engine::{Cancel, lock};

/// After its time is up or it is stopped, a fit may take this long to measure its result.
const GRACE: Duration = Duration::from_millis(400);
/// How often a paused fit looks whether it may go on.
const PAUSE_POLL: Duration = Duration::from_millis(20);

pub(crate) struct Session<'a> {
    pub settings: &'a Settings,
    control: &'a Control,
    cancel: Cancel,
    steps: AtomicUsize,
    /// The length of a schedule, for a fit that was given no number of steps.
    planned_steps: OnceLock<usize>,
}

impl<'a> Session<'a> {
    pub fn new(settings: &'a Settings, control: &'a Control) -> Self {
        Session {
            settings,
            control,
            cancel: control.cancel().limited_to(settings.budget),
            steps: AtomicUsize::new(0),
            planned_steps: OnceLock::new(),
        }
    }

    /// The token that ends the present phase.
    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    /// A token that ends once this fraction of the budget is used, or the fit is stopped.
    pub fn until(&self, fraction: f64) -> Cancel {
        let left = |budget: Duration| budget.mul_f64(fraction).saturating_sub(self.elapsed());
        self.cancel.limited_to(self.settings.budget.map(left))
    }

    pub fn elapsed(&self) -> Duration {
        self.cancel.elapsed()
    }

    /// Whether the present phase must end.
    pub fn is_over(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Whether this much time is left in the present phase.
    pub fn has_time_for(&self, work: Duration) -> bool {
        !self.is_over() && self.elapsed() + work < self.cancel.deadline()
    }

    /// How much of the time or of the steps is used, from 0 to 1, if either is limited.
    pub fn used(&self) -> Option<f64> {
        self.used_of(self.most_steps())
    }

    fn used_of(&self, steps: Option<usize>) -> Option<f64> {
        // With no time at all, 0 / 0 is NaN, which `min` drops.
        let time = (self.settings.budget).map(|_| {
            self.elapsed()
                .div_duration_f64(self.cancel.deadline())
                .min(1.0)
        });
        let steps = steps.map(|steps| (self.steps() as f64 / steps as f64).min(1.0));
        time.into_iter().chain(steps).reduce(f64::max)
    }

    /// Limits the steps, unless the settings do. A fit that takes them all has converged.
    pub fn plan_steps(&self, steps: usize) {
        self.planned_steps.get_or_init(|| steps);
    }

    fn most_steps(&self) -> Option<usize> {
        self.settings.steps.or(self.planned_steps.get().copied())
    }

    /// Keeps back some time to finish in, and some more for `work` that is still to come.
    pub fn reserve(&self, work: Duration) {
        if let Some(budget) = self.settings.budget {
            let kept = (budget / 25 + 2 * work).min(budget / 3);
            self.cancel.set_deadline(budget - kept, Duration::ZERO);
        }
    }

    /// Tidying ends in time for the result to be measured, which takes `judging`.
    pub fn begin_tidying(&self, judging: Duration) {
        let deadline =
            (self.settings.budget).map(|budget| budget.saturating_sub(budget / 50 + judging));
        self.cancel
            .set_deadline(deadline.unwrap_or(Duration::MAX), GRACE / 2);
    }

    /// From here on nothing is interrupted.
    pub fn finish(&self) {
        self.cancel.set_deadline(Duration::MAX, Duration::MAX);
    }

    /// The time for measuring the result, if that is limited.
    pub fn time_left(&self) -> Option<Duration> {
        let left =
            |budget: Duration| budget.saturating_sub(self.elapsed()) + (budget / 20).min(GRACE);
        let after_stop = self.control.is_stopped().then_some(GRACE);
        self.settings
            .budget
            .map(left)
            .into_iter()
            .chain(after_stop)
            .min()
    }

    /// Why the optimising ended. Ask before the next phase begins.
    pub fn ending(&self) -> Ending {
        match self.used_of(self.settings.steps) {
            _ if self.control.is_stopped() => Ending::Stopped,
            Some(1.0..) => Ending::Budget,
            _ => Ending::Converged,
        }
    }

    pub fn steps(&self) -> usize {
        self.steps.load(Relaxed)
    }

    pub fn steps_left(&self) -> usize {
        (self.most_steps()).map_or(usize::MAX, |steps| steps.saturating_sub(self.steps()))
    }

    pub fn count_steps(&self, steps: usize) {
        self.steps.fetch_add(steps, Relaxed);
    }

    /// Waits while the fit is paused, and counts a step if there is room for one.
    pub fn take_step(&self) -> bool {
        self.wait_while_paused();
        let has_room = self.steps_left() > 0 && !self.is_over();
        self.count_steps(usize::from(has_room));
        has_room
    }

    pub fn temperatures(&self) -> Temperatures {
        lock(&self.control.temperatures).unwrap_or(self.settings.temperatures)
    }

    /// Publishes the best so far, and waits here while the fit is paused. Only one thread calls this.
    pub fn report(&self, stage: Stage, values: &[f32], score: Score) {
        self.report_on(None, stage, values, score);
        self.wait_while_paused();
    }

    /// Publishes the best so far, with its shader if the fit made that itself.
    pub fn report_on(&self, shader: Option<&Shader>, stage: Stage, values: &[f32], score: Score) {
        *lock(&self.control.progress) = Some(Progress {
            shader: shader.cloned(),
            values: values.into(),
            error: score.error,
            loss: score.loss,
            stage,
            steps: self.steps(),
            elapsed: self.elapsed(),
        });
    }

    pub fn wait_while_paused(&self) {
        while self.control.paused.load(Relaxed) && !self.control.is_stopped() {
            self.cancel.pause(PAUSE_POLL);
        }
    }
}
