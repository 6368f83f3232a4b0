//! A texture's grain: how strongly some small filters answer at every octave, and how unevenly.
//!
//! The answers are summed up in norms, whose ratios tell thin dark lines from specks and both from
//! smooth noise. Norms are compared by their logarithms, so too little grain is as bad as too much.

use nalgebra::{Matrix5, Vector5};
use wide::f32x8;

use super::Comparison;
use super::plane::{Colour, Filter, Place, Plane, Planes};

pub const LIGHTNESS: Colour = Colour::new(0.3, 0.5, 0.2);
const TINTS: [Colour; 2] = [Colour::new(0.5, 0.0, -0.5), Colour::new(-0.35, 0.7, -0.35)];

const fn filter(taps: &'static [(Place, f32)], step: Place) -> Filter {
    Filter { taps, step }
}
const fn curvature(a: Place, b: Place, c: Place) -> [(Place, f32); 3] {
    [(a, -0.5), (b, 1.0), (c, -0.5)]
}
const fn blur([x, y]: Place) -> [(Place, f32); 4] {
    let (near, far) = (0.375, 0.125);
    [
        ([0, 0], far),
        ([x, y], near),
        ([2 * x, 2 * y], near),
        ([3 * x, 3 * y], far),
    ]
}
/// Across, and up.
const HALVINGS: [Filter; 2] = [filter(&blur([1, 0]), [2, 1]), filter(&blur([0, 1]), [1, 2])];
/// Curvature across, up and along the diagonals, then the slopes, which tell where light comes from.
const FILTERS: [Filter; 6] = [
    filter(&curvature([0, 0], [1, 0], [2, 0]), [1, 1]),
    filter(&curvature([0, 0], [0, 1], [0, 2]), [1, 1]),
    filter(&curvature([0, 0], [1, 1], [2, 2]), [1, 1]),
    filter(&curvature([0, 2], [1, 1], [2, 0]), [1, 1]),
    filter(&[([0, 0], -0.7), ([1, 0], 0.7)], [1, 1]),
    filter(&[([0, 0], -0.7), ([0, 1], 0.7)], [1, 1]),
];
/// Long lines, such as joints and threads, are what is left after so many halvings along them.
const LINE_HALVINGS: [usize; 2] = [2, 5];

/// From the logarithms of a band's norms to what is compared: its strength, its sparseness, the
/// weight of its tails, and twice how it leans to light or dark.
#[rustfmt::skip]
const TRAITS: Matrix5<f32> = Matrix5::new(
    0.0, 0.5, 0.5, 0.0, 0.0,
    2.5, -1.25, -1.25, 0.0, 0.0,
    0.0, -0.5, -0.5, 0.5, 0.5,
    0.0, 1.2, -1.2, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.5, -0.5,
);
const POWERS: Vector5<f32> = Vector5::new(1.0, 2.0, 2.0, 4.0, 4.0);
const GAIN: f32 = 0.4;
/// This is added to every norm, so that a photo's own noise is not worth chasing.
const FAINT: f32 = 0.0025;
/// A band that is measured at this many sites counts half: with fewer it is mostly chance.
const FEW_SITES: f32 = 300.0;
const SMALLEST_SIDE: usize = 8;

/// The grain of one target, and the means to take that of another picture of its size.
pub struct Grain {
    /// Each makes a plane, from the picture or from an earlier plane.
    steps: Vec<Step>,
    bands: Vec<Band>,
}

enum Step {
    Along(Colour),
    Filtered(usize, Filter),
}

/// A filter's answers on one plane.
struct Band {
    plane: usize,
    filter: Filter,
    /// One for each answer, adding up to 1.
    weights: Plane,
    wanted: Vector5<f32>,
    gain: f32,
}

/// A [`Grain`] in the making, with the weights of each plane.
struct Plan {
    grain: Grain,
    weights: Vec<Plane>,
}

impl Grain {
    /// Looks at so many `octaves` at most, from the finest on.
    pub fn new(target: &Planes, weights: &Plane, octaves: usize) -> Grain {
        let (steps, bands) = (vec![], vec![]);
        let mut plan = Plan {
            grain: Grain { steps, bands },
            weights: vec![],
        };
        for direction in [LIGHTNESS, TINTS[0], TINTS[1]] {
            let mut plane = plan.push(Step::Along(direction), weights.clone());
            for octave in 0..octaves {
                let Plane { width, height, .. } = plan.weights[plane];
                if width.min(height) < SMALLEST_SIDE {
                    break;
                }
                if direction == LIGHTNESS {
                    FILTERS
                        .iter()
                        .for_each(|filter| plan.measure(plane, filter));
                    (0..2).for_each(|axis| plan.measure_lines(plane, axis));
                } else if octave % 2 == 1 {
                    // Tints are seen more coarsely, as the eye sees them.
                    FILTERS[4..]
                        .iter()
                        .for_each(|slope| plan.measure(plane, slope));
                }
                plane = [1, 0]
                    .iter()
                    .fold(plane, |plane, &axis| plan.halve(plane, axis));
            }
        }
        let (planes, mut grain) = (plan.grain.planes(target), plan.grain);
        for band in &mut grain.bands {
            band.wanted = logarithms(band.moments(&band.filter.apply(&planes[band.plane])));
        }
        grain
    }

    fn planes(&self, picture: &Planes) -> Vec<Plane> {
        let mut planes: Vec<Plane> = vec![];
        for step in &self.steps {
            planes.push(match step {
                Step::Along(direction) => picture.along(*direction),
                Step::Filtered(source, filter) => filter.apply(&planes[*source]),
            });
        }
        planes
    }
}

impl Comparison for Grain {
    fn residuals(&self, picture: &Planes) -> Vec<f32> {
        let planes = self.planes(picture);
        let of_band = |band: &Band| -> [f32; 5] {
            let answers = band.filter.apply(&planes[band.plane]);
            band.residuals(band.moments(&answers)).into()
        };
        self.bands.iter().flat_map(of_band).collect()
    }

    fn cotangent(&self, picture: &Planes) -> Planes {
        let planes = self.planes(picture);
        let zeroed = |plane: &Plane| Plane::zeroed(plane.width, plane.height);
        let mut adjoints: Vec<Plane> = planes.iter().map(zeroed).collect();
        for band in &self.bands {
            let of_answers = band.adjoint(band.filter.apply(&planes[band.plane]));
            (band.filter).add_adjoint(&of_answers, &mut adjoints[band.plane]);
        }
        let mut cotangent = picture.zeroed_like();
        for step in self.steps.iter().rev() {
            let adjoint = adjoints.pop().expect("each step makes a plane");
            match step {
                Step::Along(direction) => (adjoint.places())
                    .for_each(|place| cotangent.add(place, direction * adjoint[place])),
                Step::Filtered(source, filter) => {
                    filter.add_adjoint(&adjoint, &mut adjoints[*source]);
                }
            }
        }
        cotangent
    }
}

impl Plan {
    fn push(&mut self, step: Step, weights: Plane) -> usize {
        self.grain.steps.push(step);
        self.weights.push(weights);
        self.weights.len() - 1
    }

    fn halve(&mut self, plane: usize, axis: usize) -> usize {
        let weights = HALVINGS[axis].weights(&self.weights[plane]);
        self.push(Step::Filtered(plane, HALVINGS[axis]), weights)
    }

    /// Measures the curvature across lines that run along an axis.
    fn measure_lines(&mut self, mut plane: usize, axis: usize) {
        for halvings in 1..=LINE_HALVINGS[1] {
            plane = self.halve(plane, axis);
            if LINE_HALVINGS.contains(&halvings) {
                self.measure(plane, &FILTERS[1 - axis]);
            }
        }
    }

    fn measure(&mut self, plane: usize, filter: &Filter) {
        let mut weights = filter.weights(&self.weights[plane]);
        let all: &mut [f32] = bytemuck::cast_slice_mut(weights.vectors_mut());
        let total: f32 = all.iter().sum();
        let sites = all.iter().filter(|&&weight| weight > 0.0).count() as f32;
        if total > 0.0 {
            all.iter_mut().for_each(|weight| *weight /= total);
            self.grain.bands.push(Band {
                plane,
                filter: *filter,
                weights,
                wanted: Vector5::zeros(),
                gain: GAIN * (sites / (sites + FEW_SITES)).sqrt(),
            });
        }
    }
}

impl Band {
    /// The means of the [`POWERS`]: of all answers, then of the light and the dark ones by turns.
    fn moments(&self, answers: &Plane) -> Vector5<f32> {
        let mut sums = [f32x8::ZERO; 5];
        for (&answer, &weight) in answers.vectors().iter().zip(self.weights.vectors()) {
            let light = answer.fast_max(f32x8::ZERO);
            let dark = light - answer;
            let (light2, dark2) = (light * light, dark * dark);
            let (weighted_light, weighted_dark) = (weight * light2, weight * dark2);
            sums[0] += weight * (light + dark);
            sums[1] += weighted_light;
            sums[2] += weighted_dark;
            sums[3] += weighted_light * light2;
            sums[4] += weighted_dark * dark2;
        }
        sums.map(|sum| sum.to_array().iter().sum()).into()
    }

    fn residuals(&self, moments: Vector5<f32>) -> Vector5<f32> {
        self.gain * TRAITS * (logarithms(moments) - self.wanted)
    }

    /// Turns the answers into the derivatives of the loss against them.
    fn adjoint(&self, mut answers: Plane) -> Plane {
        let moments = self.moments(&answers);
        let of_logarithms = 2.0 * self.gain * TRAITS.tr_mul(&self.residuals(moments));
        let of_powers = moments.zip_zip_map(&POWERS, &of_logarithms, |moment, power, adjoint| {
            let norm = moment.powf(power.recip());
            adjoint * norm / (norm + FAINT) / moment.max(1e-30)
        });
        for place in answers.places() {
            let (answer, side) = (answers[place], usize::from(answers[place] < 0.0));
            let sign = if answer == 0.0 { 0.0 } else { answer.signum() };
            answers[place] = self.weights[place]
                * (of_powers[0] * sign
                    + of_powers[1 + side] * answer
                    + of_powers[3 + side] * answer.powi(3));
        }
        answers
    }
}

fn logarithms(moments: Vector5<f32>) -> Vector5<f32> {
    moments.zip_map(&POWERS, |moment, power| {
        (moment.powf(power.recip()) + FAINT).ln()
    })
}
