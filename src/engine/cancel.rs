//! The one way to end work early, and the clock that budgets are measured on.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// A source of time. The default is the system's.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Duration + Send + Sync>);

impl Clock {
    /// A clock that reads `now`, which must never go back. With it, a test decides when a budget ends.
    pub fn new(now: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Clock(Arc::new(now))
    }
}

impl Default for Clock {
    fn default() -> Self {
        let began = Instant::now();
        Clock::new(move || began.elapsed())
    }
}

/// A cancellation token. Work that holds one ends soon after it is stopped, or its deadline passes.
/// Clones are the same token, and the default has no deadline.
#[derive(Clone, Default)]
pub struct Cancel {
    shared: Arc<Shared>,
    own: Arc<Limits>,
}

/// What a token shares with those that are made from it.
#[derive(Default)]
struct Shared {
    clock: Clock,
    /// Time that counts towards no budget.
    paused: AtomicDuration,
    is_stopped: Arc<AtomicBool>,
    /// When the stop was first noticed.
    stopped_at: OnceLock<Duration>,
}

struct Limits {
    began: Duration,
    budget: Duration,
    /// Counted from `began`. It starts out as the budget.
    deadline: AtomicDuration,
    /// How long work may go on after a stop.
    grace: AtomicDuration,
}

impl Limits {
    fn new(began: Duration, budget: Duration) -> Self {
        let (deadline, grace) = <(AtomicDuration, _)>::default();
        deadline.set(budget);
        Limits {
            began,
            budget,
            deadline,
            grace,
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Limits::new(Duration::ZERO, Duration::MAX)
    }
}

/// The time that some work has had, and the time that it may have in all.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub used: Duration,
    pub total: Duration,
}

impl Default for Allowance {
    fn default() -> Self {
        Cancel::default().allowance()
    }
}

impl Cancel {
    pub(crate) fn on(clock: Clock) -> Self {
        let shared = Arc::new(Shared {
            clock,
            ..Shared::default()
        });
        Cancel {
            shared,
            ..Cancel::default()
        }
        .limited_to(None)
    }

    /// A token that is stopped with this one, and has its own budget, counted from now.
    #[must_use]
    pub fn limited_to(&self, budget: Option<Duration>) -> Self {
        Cancel {
            shared: self.shared.clone(),
            own: Arc::new(Limits::new(self.now(), budget.unwrap_or(Duration::MAX))),
        }
    }

    /// Ends the work. It can be called from any thread.
    pub fn stop(&self) {
        self.shared.is_stopped.store(true, Relaxed);
        self.since_stop();
    }

    /// A flag that stops the work when it is set, for a signal handler.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        self.shared.is_stopped.clone()
    }

    /// Whether the work must end.
    pub fn is_cancelled(&self) -> bool {
        let deadline = self.deadline();
        self.since_stop()
            .is_some_and(|since| since >= self.own.grace.get())
            || deadline < AtomicDuration::NEVER && self.elapsed() >= deadline
    }

    pub(crate) fn since_stop(&self) -> Option<Duration> {
        let now = (self.shared.is_stopped.load(Relaxed)).then(&*self.shared.clock.0)?;
        Some(now.saturating_sub(*self.shared.stopped_at.get_or_init(|| now)))
    }

    /// The time since the token was made, without pauses.
    pub fn elapsed(&self) -> Duration {
        self.now().saturating_sub(self.own.began)
    }

    fn now(&self) -> Duration {
        (self.shared.clock.0)().saturating_sub(self.shared.paused.get())
    }

    /// How long `work` takes at best, in a few runs, of which the first may also compile.
    pub fn time<T, E>(&self, work: impl Fn() -> Result<T, E>) -> Result<Duration, E> {
        (0..3).try_fold(Duration::MAX, |best, _| {
            let began = self.elapsed();
            work().map(|_| best.min(self.elapsed().saturating_sub(began)))
        })
    }

    pub(crate) fn deadline(&self) -> Duration {
        self.own.deadline.get()
    }

    /// From now on, work ends when [`Self::elapsed`] reaches `deadline`, or `grace` after a stop.
    pub fn set_deadline(&self, deadline: Duration, grace: Duration) {
        self.own.deadline.set(deadline);
        self.own.grace.set(grace);
    }

    /// Sleeps for a time that counts towards no budget. Only one thread may call this at once.
    pub(crate) fn pause(&self, time: Duration) {
        let Shared { clock, paused, .. } = &*self.shared;
        let before = clock.0();
        std::thread::sleep(time);
        paused.set(paused.get() + clock.0().saturating_sub(before));
    }

    /// Work that is stopped has no time left, even if it may still finish.
    pub(crate) fn allowance(&self) -> Allowance {
        Allowance {
            used: self.elapsed(),
            total: self
                .since_stop()
                .map_or(self.own.budget, |_| Duration::ZERO),
        }
    }
}

/// In nanoseconds, which reach for five centuries.
#[derive(Default)]
struct AtomicDuration(AtomicU64);

impl AtomicDuration {
    const NEVER: Duration = Duration::from_nanos(u64::MAX);

    fn get(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }

    fn set(&self, time: Duration) {
        self.0
            .store(time.min(Self::NEVER).as_nanos() as u64, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// A token on a clock that moves by a second after each reading.
    fn ticking() -> Cancel {
        let readings = AtomicU64::new(0);
        Cancel::on(Clock::new(move || {
            Duration::from_secs(readings.fetch_add(1, Relaxed))
        }))
    }

    #[test]
    fn a_pause_counts_towards_no_budget() {
        let cancel = ticking().limited_to(Some(100 * SECOND));
        // Of a pause's two readings, the second between them is the sleep.
        (0..10).for_each(|_| cancel.pause(Duration::ZERO));
        assert_eq!(cancel.elapsed(), (21 - 10) * SECOND);
    }

    #[test]
    fn a_stop_reaches_every_token_once_its_grace_is_over() {
        let first = ticking();
        let (prompt, patient) = (first.limited_to(None), first.limited_to(None));
        patient.set_deadline(Duration::MAX, 3 * SECOND);
        first.stop();
        assert!(prompt.is_cancelled());
        assert_eq!([(); 2].map(|()| patient.is_cancelled()), [false, true]);
    }
}
