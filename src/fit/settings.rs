//! What a person can choose about a fit.

use std::time::Duration;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::Runtime;
use crate::autodiff::PerFamily;

#[derive(Clone, Default)]
pub struct Settings {
    /// The longest that the fit may take, compiling included.
    pub budget: Option<Duration>,
    /// The most steps of the optimiser. With this and no budget, a seed always gives the same fit.
    pub steps: Option<usize>,
    pub seed: u64,
    pub estimator: Estimator,
    /// The temperatures to begin with; [`super::Control`] can change them on the way.
    pub temperatures: Temperatures,
    pub optimizer: Optimizer,
    pub loss: Loss,
    /// For each wire, whether it may move. Left out, the marks or [`super::choose_wires`] decide.
    pub free: Option<Vec<bool>>,
    pub runtime: Runtime,
}

/// For each family of jumps, a temperature to hold, or None to follow the schedule. At 0 the
/// family's jumps have no gradient.
pub type Temperatures = PerFamily<Option<f32>>;

/// How jumps get a gradient.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Estimator {
    /// Finds the edges in the picture, and how the wires move them. Temperatures are in pixels.
    #[default]
    Edges,
    /// Gives each jump the slope of a soft one. Temperatures are in its argument's units.
    #[value(alias = "kernel")]
    #[serde(alias = "kernel")]
    Sigmoid,
}

impl Estimator {
    /// The temperature of a single gradient, where no schedule gives one.
    pub fn usual_temperature(self) -> f32 {
        if self == Estimator::Edges { 1.0 } else { 0.1 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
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

/// What is made small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    /// The squared difference of displayed values.
    #[default]
    L2,
    /// Levels off at large differences, so that what the shader cannot draw does not pull on it.
    Robust,
    /// The squared distance in Oklab, where equal steps look about equal.
    Perceptual,
    /// Matches the statistics of colour and grain, not positions: for materials.
    Texture,
}
