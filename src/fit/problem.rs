//! What the optimisers work on: a vector of values, its bounds, and a cost.
//!
//! The cost is the loss, raised by what each move from the draft costs. So of two fits that are about
//! as close, the one nearer to the draft wins, while a much closer one may lie far away.

use std::f64::consts::LN_10;
use std::time::Duration;

use super::guard::Guard;
use super::objective::{Detail, Level, Normal, Objective};
use super::parameters::{Origin, Parameter, parameters};
use super::{Session, Target, Thinning};
use crate::engine::RunError;
use crate::source::Role;
use crate::{Error, Shader};

/// The natural logarithm of the factor that one decibel is.
pub const DECIBEL: f64 = LN_10 / 10.0;
/// Prices are paid on the loss plus this, 43 dB, so that no gain too small to see pays one.
const UNSEEN: f64 = 5e-5;

/// The same for the cost of drift, 50 dB, so that the nearer of two exact matches wins too.
const MATCHED: f64 = 1e-5;
/// At this many reaches a shape or a colour has become another, which costs this many stiffnesses more.
const FAR: f64 = 3.0;
const FAR_STEP: f64 = 8.0;

pub struct Problem<'a> {
    pub objective: Objective,
    pub guard: Guard,
    pub session: &'a Session<'a>,
    pub parameters: Vec<Parameter>,
    /// Every wire as it was typed, or at the nearer end of its range.
    pub start: Vec<f32>,
    /// Whether most wires are likely to be right as they are, as in a shader that has no marks.
    pub is_mostly_right: bool,
    /// How long it took to compile, which a second version of the shader will take again.
    pub preparation: Duration,
    pub thinning: Thinning,
}

impl<'a> Problem<'a> {
    /// `origins` says for each wire whether it is free, and why.
    pub fn new(
        shader: &Shader,
        origins: &[Option<Origin>],
        targets: &[Target],
        session: &'a Session<'a>,
    ) -> Result<Self, Error> {
        let (began, cancel) = (session.elapsed(), session.cancel());
        let free: Vec<bool> = origins.iter().map(Option::is_some).collect();
        let objective = Objective::new(shader, &free, targets, session.settings, cancel)?;
        let parameters = parameters(shader.wires(), origins, &objective.linear_wires(free.len()));
        let mut start = shader.values();
        for parameter in &parameters {
            start[parameter.wire] = parameter.start;
        }
        Ok(Problem {
            objective,
            guard: Guard::new(shader, &free, targets, cancel)?,
            session,
            parameters,
            start,
            is_mostly_right: !shader.source().has_marks(),
            preparation: session.elapsed() - began,
            thinning: Thinning::default(),
        })
    }

    /// A level with as many of the samples that are asked for as there is time for.
    pub fn level(&self, detail: Detail) -> Level {
        let samples = self.thinning.of(detail.samples);
        (self.objective).level(Detail { samples, ..detail }, self.session.settings.seed)
    }

    /// Values under which a loop never ends are simply bad ones.
    pub fn loss(&self, level: &Level, values: &[f32]) -> Result<f64, RunError> {
        match self.objective.score(level, values) {
            Err(RunError::Endless(_)) => Ok(f64::INFINITY),
            score => Ok(score?.loss),
        }
    }

    pub fn cost(&self, level: &Level, values: &[f32]) -> Result<f64, RunError> {
        Ok(self.cost_of(self.loss(level, values)?, values))
    }

    pub fn cost_of(&self, loss: f64, values: &[f32]) -> f64 {
        let unusual = (self.parameters.iter()).filter(|parameter| parameter.is_unusual(values));
        let price = DECIBEL * unusual.map(|parameter| parameter.price).sum::<f64>();
        let drifted = (loss + MATCHED) * self.drift(values) - MATCHED;
        drifted + (drifted + UNSEEN) * price.exp_m1()
    }

    /// The fall from `loss` that pays for taking a parameter out of its usual range.
    pub fn worth(&self, parameter: &Parameter, loss: f64) -> f64 {
        (loss + UNSEEN) * (DECIBEL * parameter.price).exp_m1()
    }

    /// The factor by which the moves from the start raise the loss. It grows ever more slowly with
    /// each, so that a number which is plainly wrong can still go a long way.
    pub fn drift(&self, values: &[f32]) -> f64 {
        let moved =
            (self.parameters.iter()).filter(|parameter| values[parameter.wire] != parameter.start);
        let decibels = moved.map(|parameter| {
            parameter.stiffness * penalty(parameter.drift(values[parameter.wire]).0).0
        });
        (DECIBEL * decibels.sum::<f64>()).exp()
    }

    /// Whether some colour has turned into another, as when two stripes have swapped theirs.
    pub fn has_strayed(&self, values: &[f32]) -> bool {
        let mut colours = self
            .parameters
            .iter()
            .filter(|parameter| parameter.role == Role::Colour);
        colours.any(|colour| colour.drift(values[colour.wire]).0.abs() > FAR / 2.0)
    }

    /// The quadratic model of the loss along some parameters, in their scales.
    pub fn normal(
        &self,
        level: &Level,
        values: &[f32],
        parameters: &[&Parameter],
    ) -> Result<Normal, RunError> {
        let column =
            |parameter: &&Parameter| (parameter.wire, parameter.scale_at(values[parameter.wire]));
        let columns: Vec<_> = parameters.iter().map(column).collect();
        let temperatures = (self.objective).temperatures(level, self.session.temperatures());
        self.objective.normal(level, values, &columns, temperatures)
    }

    /// The same for the loss times its [`Self::drift`], over the present drift.
    pub fn model(
        &self,
        level: &Level,
        values: &[f32],
        parameters: &[&Parameter],
    ) -> Result<Normal, RunError> {
        let mut normal = self.normal(level, values, parameters)?;
        for (place, parameter) in parameters.iter().enumerate() {
            let value = values[parameter.wire];
            let (drift, rate) = parameter.drift(value);
            let rate = rate * f64::from(parameter.scale_at(value));
            let weight = normal.loss * DECIBEL * parameter.stiffness * penalty(drift).1;
            normal.gradient[place] += weight * drift * rate;
            normal.curvature[(place, place)] += weight * rate * rate;
        }
        Ok(normal)
    }
}

/// What a drift of so many reaches costs, in stiffnesses, and the derivative of that by its square.
/// Besides growing slowly, it has a step where a shape or a colour turns into another.
fn penalty(drift: f64) -> (f64, f64) {
    let (far, step) = (FAR * FAR, FAR_STEP);
    let (squared, ratio) = (drift * drift, (drift * drift / far).powi(2));
    (
        squared.ln_1p() + step * ratio / (1.0 + ratio),
        1.0 / (1.0 + squared) + step * 2.0 * squared / (far * (1.0 + ratio)).powi(2),
    )
}
