//! What a person can choose about a fit.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, VariantArray};

use super::{Estimator, Loss, Measure, Temperatures};
use crate::source::{Reason, Role, Wire};
use crate::{Runtime, Shader};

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
    /// Which wires may move.
    pub freedom: Freedom,
    /// For each wire, whether it may move, or None to let `freedom` decide.
    /// If the list is empty, that decides for all.
    pub free: Vec<Option<bool>>,
    /// How many numbers a starter spends on closeness, within [`Settings::DETAILS`]. Left out, it is 1.
    pub detail: Option<f32>,
    /// The device that does the work.
    pub runtime: Runtime,
}

impl Settings {
    /// The least and the most detail.
    pub const DETAILS: RangeInclusive<f32> = 0.05..=10.0;

    pub(crate) fn detail(&self) -> f64 {
        let detail = self.detail.filter(|detail| !detail.is_nan()).unwrap_or(1.0);
        detail
            .clamp(*Self::DETAILS.start(), *Self::DETAILS.end())
            .into()
    }
}

impl From<&Settings> for Measure {
    fn from(settings: &Settings) -> Measure {
        Measure {
            loss: settings.loss,
            estimator: settings.estimator,
            budget: settings.budget,
            runtime: settings.runtime.clone(),
        }
    }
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

/// Which wires a fit may move.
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
pub enum Freedom {
    /// The marked numbers, or with no marks, those that are not structure.
    #[default]
    Auto,
    /// Of those, only the colours.
    Colours,
    /// Of those, only what has a name or is a parameter.
    Named,
    /// Structure too: all that is not marked `@fixed`.
    All,
}

impl Freedom {
    /// What this means under a loss: a palette says nothing of shapes, so it moves only colours unless told otherwise.
    pub fn under(self, loss: Loss) -> Freedom {
        match (self, loss) {
            (Freedom::Auto, Loss::Palette) => Freedom::Colours,
            _ => self,
        }
    }

    /// Whether the wires that this frees in a shader are tried out, to fix those that do nothing.
    pub(crate) fn needs_trial(self, shader: &Shader) -> bool {
        !shader.source().has_marks() || self == Freedom::All
    }

    /// Why a wire is fixed before any trial, if it is. `given` is a person's own choice for it.
    pub fn reason(self, wire: &Wire, given: Option<bool>) -> Option<Reason> {
        let is_asked = match self {
            Freedom::Colours => wire.role == Role::Colour,
            Freedom::Named => wire.is_named,
            Freedom::Auto | Freedom::All => true,
        };
        match (given, wire.fixed) {
            _ if !wire.lifted => wire.fixed.or(Some(Reason::Structural)),
            (Some(true), _) => None,
            (Some(false), _) => Some(Reason::Locked),
            (None, Some(Reason::MarkedFixed | Reason::Unused)) => wire.fixed,
            _ if self == Freedom::All => None,
            (None, fixed) => fixed.or((!is_asked).then_some(Reason::NotAsked)),
        }
    }
}
