//! One material's shader, compiled for a photo, and the descents that bring it closer.

use std::f32::consts::FRAC_PI_2;

use fastrand::Rng;
use nalgebra::{Matrix3, Vector3};
use rayon::prelude::*;

use super::Material;
use crate::engine::RunError;
use crate::fit::{Detail, Loss, Measure, Objective, Session, Stage};
use crate::source::Wire;
use crate::starters::posterior::{Point, Posterior, Prior, is_ratio, named, within};
use crate::{Error, Picture, Shader, Target};

const COLOURS: [&str; 4] = ["DARK", "MIDDLE", "LIGHT", "STAIN"];
/// The share of a plain grain's strength that a pattern starts with.
const GRAIN_KEPT: f32 = 0.5;
/// An octave that starts at 0 has no slope to leave it by.
const LEAST_GRAIN: f32 = 0.04;
/// How far the middle colour usually is from half way, as a share of the way from dark to light.
const RAMP_BEND: f32 = 0.1;
/// What the photo counts for against a pattern's prior.
const EVIDENCE: f64 = 25.0;

pub struct Candidate<'a> {
    pub material: &'static Material,
    pub shader: Shader,
    pub objective: Objective,
    /// The best so far, and their cost once that is measured.
    pub values: Vec<f32>,
    pub cost: f64,
    /// Holds the pattern near its nature. Without it any material could turn its pattern off, and tie.
    prior: Prior,
    session: &'a Session<'a>,
}

/// How far a descent may go.
#[derive(Clone, Copy)]
pub struct Leg {
    pub steps: usize,
    /// The fraction of the fit's budget by which it ends.
    pub until: f64,
    /// It is shown while its cost is below this.
    pub record: f64,
}

impl<'a> Candidate<'a> {
    /// A material as it is written, but in the photo's colours.
    pub fn new(
        material: &'static Material,
        tiles: bool,
        photo: &Target,
        session: &'a Session<'a>,
    ) -> Result<Self, Error> {
        let shader = material.shader(tiles)?;
        let measure = Measure {
            loss: Loss::Texture,
            // With a budget each would choose its own lattice, and their losses could not be compared.
            budget: None,
            ..session.settings.into()
        };
        let (targets, free) = (std::slice::from_ref(photo), shader.unfixed());
        let mut candidate = Candidate {
            material,
            objective: Objective::new(&shader, &free, targets, measure, session.cancel())?,
            values: shader.values(),
            cost: f64::INFINITY,
            shader,
            prior: Prior::default(),
            session,
        };
        for index in candidate.pattern() {
            let wire = &candidate.shader.wires()[index];
            if let Some(range) = wire.range.as_ref().filter(|_| !is_ratio(wire)) {
                let spread = (range.end() - range.start()) / 4.0;
                candidate.prior.expect(&[(index, 1.0)], spread.into());
            }
        }
        // Bold flecks would stand in for any sparse feature that the pattern lacks.
        candidate
            .prior
            .expect(&[(named(&candidate.shader, "FLECK_TONE")[0], 1.0)], 0.6);
        // A ramp that bends far would flatten all that is light, or all that is dark.
        let colours = colours(&photo.picture);
        let bend = RAMP_BEND * ((colours[2] - colours[0]).amax() + 0.01);
        let [dark, middle, light] = [0, 1, 2].map(|stop| named(&candidate.shader, COLOURS[stop]));
        for ((dark, middle), light) in dark.into_iter().zip(middle).zip(light) {
            candidate
                .prior
                .expect(&[(dark, 1.0), (middle, -2.0), (light, 1.0)], bend.into());
        }
        for (name, colour) in COLOURS.into_iter().zip(colours) {
            candidate.values = candidate.with(candidate.values.clone(), name, colour.as_slice());
        }
        Ok(candidate)
    }

    /// Takes all but the colours from the same material.
    pub fn take_shapes(&mut self, other: &Candidate) {
        for wire in self.wires(|wire| !is_colour(wire)) {
            self.values[wire] = other.values[wire];
        }
    }

    /// The free wires for which `is_wanted` holds.
    pub fn wires(&self, is_wanted: impl Fn(&Wire) -> bool) -> Vec<usize> {
        let wires = self.shader.wires();
        let is_chosen = |&wire: &usize| wires[wire].fixed.is_none() && is_wanted(&wires[wire]);
        (0..wires.len()).filter(is_chosen).collect()
    }

    /// The material's own wires, which stand before the common ones.
    fn pattern(&self) -> Vec<usize> {
        let first_common = named(&self.shader, COLOURS[0])[0];
        (self.wires(|_| true).into_iter())
            .take_while(|&wire| wire < first_common)
            .collect()
    }

    pub fn get(&self, name: &str) -> Vec<f32> {
        (named(&self.shader, name)
            .iter()
            .map(|&wire| self.values[wire]))
        .collect()
    }

    pub fn with(&self, mut values: Vec<f32>, name: &str, to: &[f32]) -> Vec<f32> {
        for (wire, &value) in named(&self.shader, name).into_iter().zip(to) {
            values[wire] = within(&self.shader.wires()[wire], value);
        }
        values
    }

    /// A pattern of random sizes, over a weaker copy of a `plain` grain.
    pub fn draw(&self, plain: &Candidate, random: &mut Rng) -> Vec<f32> {
        let (mut values, pattern) = (self.values.clone(), self.pattern());
        let first_group = self.shader.wires()[pattern[0]].group;
        for index in pattern {
            let wire = &self.shader.wires()[index];
            let (low, high) = wire.range.clone().unwrap_or(0.0..=0.0).into_inner();
            // A pattern is never drawn faint, as that would always be the safest guess.
            values[index] = match random.f32() {
                // The first is the count, which may be anything.
                drawn if wire.group == first_group => low * (high / low).powf(drawn),
                drawn if is_ratio(wire) => within(wire, wire.value * (1.6 * drawn - 0.8).exp()),
                ..0.25 if low < 0.0 => within(wire, -wire.value),
                _ => wire.value,
            };
        }
        let angle = plain.get("ANGLE")[0];
        let angle = [angle, angle, 0.0, FRAC_PI_2][random.usize(..4)];
        let grain = Vec::from_iter(
            plain
                .get("GRAIN")
                .iter()
                .map(|strength| (GRAIN_KEPT * strength).max(LEAST_GRAIN)),
        );
        let parts = [
            ("ANGLE", &[angle][..]),
            ("STRETCH", &plain.get("STRETCH")),
            ("GRAIN", &grain),
            ("GRIT", &plain.get("GRIT")),
            ("FLECK_TONE", &[-0.1]),
        ];
        (parts.into_iter()).fold(values, |values, (name, to)| self.with(values, name, to))
    }

    /// Descends with the colours held, from the closest of some values, each at its best brightness.
    pub fn start(&mut self, draws: Vec<Vec<f32>>, leg: Leg) -> Result<(), RunError> {
        let (posterior, brightness) = (self.posterior(), named(&self.shader, "BRIGHTNESS"));
        let levelled = |values| {
            let mut point = posterior.at(values)?;
            posterior.descend(&mut point, &brightness, 1, |_| true)?;
            Ok(point)
        };
        let points: Vec<Point> = draws
            .into_par_iter()
            .map(levelled)
            .collect::<Result<_, RunError>>()?;
        let best = points.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost));
        let wires = self.wires(is_of_tone);
        self.descend_from(
            best.map_or(self.values.clone(), |best| best.values),
            &wires,
            leg,
        )
    }

    pub fn descend(&mut self, wires: &[usize], leg: Leg) -> Result<(), RunError> {
        self.descend_from(self.values.clone(), wires, leg)
    }

    /// Keeps the outcome if it is better than the best so far, also when it is interrupted.
    fn descend_from(&mut self, start: Vec<f32>, wires: &[usize], leg: Leg) -> Result<(), RunError> {
        let (posterior, session) = (self.posterior(), self.session);
        let mut point = posterior.at(start)?;
        let go_on = |point: &Point| {
            if point.cost <= leg.record {
                session.report_on(
                    Some(&self.shader),
                    Stage::Searching,
                    &point.values,
                    point.score,
                );
            }
            session.used().is_none_or(|used| used < leg.until) && session.take_step()
        };
        // Any other wire deals the noise anew, whose luck hides the small gains that these can make.
        let linear = self.objective.linear_wires(self.values.len());
        let strengths = Vec::from_iter(wires.iter().copied().filter(|&wire| linear[wire]));
        let outcome = (0..leg.steps.div_ceil(3)).try_for_each(|_| {
            posterior.descend(&mut point, wires, 2, go_on)?;
            posterior.descend(&mut point, &strengths, 1, go_on)
        });
        if point.cost < self.cost {
            (self.values, self.cost) = (point.values, point.cost);
        }
        outcome
    }

    fn posterior(&self) -> Posterior<'_> {
        Posterior {
            shader: &self.shader,
            objective: &self.objective,
            level: self.objective.level(Detail::blurred(16 * 16, 4), 0),
            prior: &self.prior,
            evidence: EVIDENCE,
            session: self.session,
        }
    }
}

/// Whether a wire is one that a grey photo tells about, the colours aside.
pub fn is_of_tone(wire: &Wire) -> bool {
    !is_colour(wire) && !wire.name.contains("STAIN")
}

fn is_colour(wire: &Wire) -> bool {
    COLOURS
        .iter()
        .any(|name| wire.name.split('.').next() == Some(name))
}

/// The [`COLOURS`] of a photo: two standard deviations of lightness either side of its mean, and
/// the way in which its hue varies most besides.
fn colours(photo: &Picture) -> [Vector3<f32>; 4] {
    let pixels = photo
        .pixels()
        .iter()
        .step_by(photo.pixels().len() / 8000 * 2 + 1);
    let pixels = pixels.map(|&[r, g, b, weight]| (Vector3::new(r, g, b), weight));
    let total = pixels
        .clone()
        .map(|(_, weight)| weight)
        .sum::<f32>()
        .max(f32::MIN_POSITIVE);
    let mean = pixels
        .clone()
        .map(|(colour, weight)| weight * colour)
        .sum::<Vector3<f32>>()
        / total;
    let spread = |(colour, weight): (Vector3<f32>, f32)| {
        weight * (colour - mean) * (colour - mean).transpose()
    };
    let covariance = pixels.map(spread).sum::<Matrix3<f32>>() / total;
    let tone = covariance.column_sum() / covariance.sum().max(1e-9).sqrt();
    let rest = (covariance - tone * tone.transpose()).symmetric_eigen();
    let (axis, variance) = rest.eigenvalues.argmax();
    let stain = rest.eigenvectors.column(axis) * variance.abs().sqrt();
    [mean - 2.0 * tone, mean, mean + 2.0 * tone, stain]
}
