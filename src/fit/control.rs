//! Watching and steering a fit from another thread.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::engine::{Cancel, Clock, lock};
use crate::{Shader, render::Temperatures};

/// What a running fit shares with other threads: its best so far, pause, stop and temperatures.
#[derive(Default)]
pub struct Control {
    cancel: Cancel,
    pub(super) paused: AtomicBool,
    pub(super) temperatures: Mutex<Option<Temperatures>>,
    pub(super) progress: Mutex<Option<Progress>>,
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
    /// What the fit is doing.
    pub stage: Stage,
    /// The optimiser's steps so far.
    pub steps: usize,
    /// The time so far, without pauses.
    pub elapsed: Duration,
}

/// What a fit is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// A starter is gaining shapes.
    Growing,
    /// It is going downhill from the start.
    Descending,
    /// It is looking for a better minimum.
    Searching,
    /// It is refining the best that it has found.
    Polishing,
}

impl Control {
    /// A control whose fits measure their budget on `clock`.
    pub fn with_clock(clock: Clock) -> Self {
        Control {
            cancel: Cancel::on(clock),
            ..Control::default()
        }
    }

    /// The token that [`Self::stop`] stops, for other work that should end with the fit.
    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    /// The fit ends soon, with the best that it has.
    pub fn stop(&self) {
        self.cancel.stop();
    }

    /// Whether the fit has been told to stop.
    pub fn is_stopped(&self) -> bool {
        self.cancel.since_stop().is_some()
    }

    /// A paused fit waits between two steps, and its budget with it.
    pub fn set_paused(&self, paused: bool) {
        self.paused.store(paused, Relaxed);
    }

    /// Takes effect from the next step.
    pub fn set_temperatures(&self, temperatures: Temperatures) {
        *lock(&self.temperatures) = Some(temperatures);
    }

    /// The best so far, once the fit has measured anything.
    pub fn progress(&self) -> Option<Progress> {
        lock(&self.progress).clone()
    }
}
