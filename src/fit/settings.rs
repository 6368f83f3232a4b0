//! What a person can choose about a fit.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, VariantArray};

use super::{Estimator, Loss, Temperatures};
use crate::Runtime;

/// What a person can choose about a fit.
#[derive(Clone, Default)]
pub struct Settings {
    /// The longest that the fit may take, compiling included.
    pub budget: Option<Duration>,
    /// The most steps of the optimiser. With this and no budget, a seed always gives the same fit.
    pub steps: Option<usize>,
    /// Seeds the search.
    pub seed: u64,
    /// How jumps get a gradient.
    pub estimator: Estimator,
    /// The temperatures to begin with; [`super::Control`] can change them on the way.
    pub temperatures: Temperatures,
    /// How to go downhill.
    pub optimizer: Optimizer,
    /// What is made small.
    pub loss: Loss,
    /// For each wire, whether it may move, or None to let the marks or [`super::choose_wires`] decide.
    /// If the list is empty, they decide for all.
    pub free: Vec<Option<bool>>,
    /// The device that does the work.
    pub runtime: Runtime,
}

/// How a fit goes downhill.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumMessage,
    VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Optimizer {
    /// `lm` for up to 500 wires, and `adam` beyond.
    #[default]
    Auto,
    /// Steps on the summed gradient alone.
    Adam,
    /// Levenberg-Marquardt, with a global search.
    Lm,
}
