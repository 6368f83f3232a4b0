//! The starter for colour grades: a colourist's controls, with a cubic on top for what they cannot do.
//!
//! One photo shows a small part of all colours, and many grades agree on it. The prior chooses among
//! them: the first controls are cheap, bends in a curve are dearer, and the correction is dearest.

mod pairs;

use super::Method;
use super::posterior::{Point, Posterior, Prior, named, rounded, unless_interrupted};
use crate::engine::RunError;
use crate::fit::{Detail, Ending, Loss, Measure, Objective, Session, Stage};
use crate::{Error, Fitted, Shader, Target};
use pairs::Pairs;

const TEXT: &str = include_str!("../../../shaders/starters/grade.glsl");

/// How far each control usually moves.
const FIRST_CONTROLS: [(&str, f64); 8] = [
    ("EXPOSURE", 1.0),
    ("TEMPERATURE", 0.5),
    ("TINT", 0.4),
    ("ROLL_OFF", 0.15),
    ("GAMMA", 0.2),
    ("CONTRAST", 0.4),
    ("SATURATION", 0.4),
    ("VIBRANCE", 0.2),
];
const WHEELS: [(&str, f64); 3] = [("SHADOWS", 0.04), ("MIDTONES", 0.04), ("HIGHLIGHTS", 0.04)];
const LAST_CONTROLS: [(&str, f64); 3] = [
    ("MIX_NEXT", 0.06),
    ("MIX_LAST", 0.06),
    ("CORRECTION", 0.003),
];
/// The same for each curve's points, and for its bend at each.
const CURVES: [(&str, f64, f64); 4] = [
    ("CURVE", 0.08, 0.02),
    ("RED_CURVE", 0.03, 0.008),
    ("GREEN_CURVE", 0.03, 0.008),
    ("BLUE_CURVE", 0.03, 0.008),
];
/// What a pair counts for against the prior, and what another scene does.
const EVIDENCE: f64 = 100.0;
const PALETTE_EVIDENCE: f64 = 60.0;
/// The pixels on which a grade is refined, and those on which it is compared with the cubic.
const SAMPLES: [usize; 2] = [128 * 128, 512 * 512];
/// A grade within this factor of the cubic's loss, 0.02 dB, is as good. So is any past 70 dB,
/// where its four decimals begin to tell.
const AS_GOOD: f64 = 1.005;
const NEGLIGIBLE: f64 = 1e-7;
/// An error of 25 dB, at which the after is no grade of the before.
const UNRELATED: f64 = 3e-3;

pub struct Grade;

/// One grade's fit.
struct Grading<'a> {
    shader: &'a Shader,
    /// On the pictures themselves.
    objective: &'a Objective,
    prior: Prior,
    session: &'a Session<'a>,
    values: Vec<f32>,
    /// The least-squares cubic with every control at rest, if the targets are pairs.
    cubic: Option<Vec<f32>>,
}

impl Method for Grade {
    fn fit(
        &'static self,
        targets: &[Target],
        _: Option<usize>,
        session: &Session,
    ) -> Result<Fitted, Error> {
        let settings = session.settings;
        let channel = targets.first().and_then(before).ok_or(Error::NoBefore)?;
        let text = TEXT.replace("iChannel0", &format!("iChannel{channel}"));
        let shader = Shader::from_text("grade.glsl", text)?;
        let free = shader.unfixed();
        let objective = Objective::new(&shader, &free, targets, settings, session.cancel())?;
        let mut grading = Grading {
            shader: &shader,
            objective: &objective,
            prior: prior(&shader),
            session,
            values: shader.values(),
            cubic: None,
        };
        session.reserve(settings.budget.unwrap_or_default() / 16);
        unless_interrupted(if settings.loss.compares_pixels() {
            let pairs = Pairs::new(targets, channel);
            let measure = Measure {
                loss: Loss::L2,
                ..settings.into()
            };
            let chart = [pairs.chart(channel)];
            let chart = Objective::new(&shader, &free, &chart, measure, session.cancel())?;
            grading.match_pixels(&chart, &pairs)
        } else {
            grading.match_palette()
        })?;
        let mut ending = session.ending();
        session.finish();
        let values = grading
            .better_cubic()?
            .cloned()
            .unwrap_or_else(|| grading.written());
        let written = shader.with_values(&values)?;
        let verdict = objective.judge([&shader.values(), &values], session.time_left())?;
        let is_unrelated = settings.loss.compares_pixels() && verdict.scores[1].error > UNRELATED;
        if ending == Ending::Converged && is_unrelated {
            ending = Ending::Stuck;
        }
        Ok(Fitted::new(
            written,
            free,
            verdict.scores,
            verdict.every_pixel,
            session,
            ending,
        ))
    }

    fn suits(&self, target: &Target) -> bool {
        before(target).is_some()
    }

    fn loss(&self, asked: Loss) -> Option<Loss> {
        (asked != Loss::Texture).then_some(asked)
    }

    fn takes_several(&self) -> bool {
        true
    }
}

/// The channel that holds the picture to grade.
fn before(target: &Target) -> Option<usize> {
    target.inputs.channels.iter().position(Option::is_some)
}

fn prior(shader: &Shader) -> Prior {
    let mut prior = Prior::default();
    let curves = CURVES.map(|(name, spread, _)| (name, spread));
    for (name, spread) in [&FIRST_CONTROLS[..], &WHEELS, &curves, &LAST_CONTROLS].concat() {
        for wire in named(shader, name) {
            prior.expect(&[(wire, 1.0)], spread);
        }
    }
    for (name, _, bend) in CURVES {
        for &[a, b, c] in named(shader, name).array_windows() {
            prior.expect(&[(a, 1.0), (b, -2.0), (c, 1.0)], bend);
        }
    }
    prior
}

impl Grading<'_> {
    /// Fits the `chart` of the pairs, and then trusts the pictures more until the cubic is no better.
    fn match_pixels(&mut self, chart: &Objective, pairs: &Pairs) -> Result<(), RunError> {
        let mut cubic = self.shader.values();
        for (wire, value) in named(self.shader, "CORRECTION")
            .into_iter()
            .zip(pairs.cubic())
        {
            cubic[wire] = rounded(value, 5);
        }
        self.cubic = Some(cubic);
        let (first, mut rest) = (self.wires(&FIRST_CONTROLS), self.all_wires());
        self.descend(chart, &first, EVIDENCE, 8)?;
        self.descend(chart, &rest, EVIDENCE, 16)?;
        for &wire in &first {
            self.values[wire] = rounded(self.values[wire], 2);
        }
        rest.retain(|wire| !first.contains(wire));
        self.descend(chart, &rest, EVIDENCE, 2)?;
        // The chart is of means, which only the squared error asks for.
        if self.session.settings.loss != Loss::L2 {
            self.descend(self.objective, &rest, EVIDENCE, 6)?;
        }
        for trust in [1.0, 10.0, 100.0, 1e3, 1e5] {
            if self.better_cubic()?.is_none() {
                break;
            }
            self.descend(self.objective, &rest, trust * EVIDENCE, 3)?;
        }
        Ok(())
    }

    /// Another scene says little about single colours, so only the broad controls move.
    fn match_palette(&mut self) -> Result<(), RunError> {
        let controls = [&FIRST_CONTROLS[..], &WHEELS, &[(CURVES[0].0, CURVES[0].1)]].concat();
        self.descend(self.objective, &self.wires(&controls), PALETTE_EVIDENCE, 20)
    }

    /// The cubic, unless the grade is as good.
    fn better_cubic(&self) -> Result<Option<&Vec<f32>>, RunError> {
        let Some(cubic) = &self.cubic else {
            return Ok(None);
        };
        let level = self.objective.level(Detail::sharp(SAMPLES[1]), 1);
        let [bar, own] =
            [cubic, &self.written()].map(|values| self.objective.score(&level, values));
        Ok((own?.loss > NEGLIGIBLE.max(AS_GOOD * bar?.loss)).then_some(cubic))
    }

    fn written(&self) -> Vec<f32> {
        let mut values = self.values.clone();
        for wire in self.all_wires() {
            values[wire] = rounded(values[wire], 4);
        }
        values
    }

    fn descend(
        &mut self,
        objective: &Objective,
        wires: &[usize],
        evidence: f64,
        steps: usize,
    ) -> Result<(), RunError> {
        let session = self.session;
        let posterior = Posterior {
            shader: self.shader,
            objective,
            level: objective.level(Detail::sharp(SAMPLES[0]), 0),
            prior: &self.prior,
            evidence,
            session,
        };
        let mut point = posterior.at(self.values.clone())?;
        let go_on = |point: &Point| {
            session.report_on(
                Some(self.shader),
                Stage::Descending,
                &point.values,
                point.score,
            );
            session.take_step()
        };
        let outcome = posterior.descend(&mut point, wires, steps, go_on);
        self.values = point.values;
        outcome
    }

    fn wires(&self, controls: &[(&str, f64)]) -> Vec<usize> {
        (controls
            .iter()
            .flat_map(|(name, _)| named(self.shader, name)))
        .collect()
    }

    fn all_wires(&self) -> Vec<usize> {
        let free = self.shader.unfixed();
        (0..free.len()).filter(|&wire| free[wire]).collect()
    }
}
