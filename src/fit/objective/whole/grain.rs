//! A texture's grain: how strongly some small filters answer at every octave, and how unevenly.
//!
//! The answers are summed up in norms, whose ratios tell thin dark lines from specks and both from
//! smooth noise. Norms are compared by their logarithms, so too little grain is as bad as too much.

use std::f32::consts::FRAC_1_SQRT_2;

use nalgebra::{Matrix5, Vector5};
use wide::f32x8;

use super::Comparison;
use super::plane::{Colour, Filter, Place, Plane, Planes};

pub const LIGHTNESS: Colour = Colour::new(0.3, 0.5, 0.2);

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
/// The slopes along the two diagonals.
const DIAGONALS: [Filter; 2] = [
    filter(&[([0, 0], -1.0), ([1, 1], 1.0)], [1, 1]),
    filter(&[([0, 1], -1.0), ([1, 0], 1.0)], [1, 1]),
];
const AS_IT_IS: Filter = filter(&[([0, 0], 1.0)], [1, 1]);
/// Long lines, such as joints and threads, are what is left after so many halvings along them.
const LINE_HALVINGS: [usize; 3] = [2, 4, 6];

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
/// What a band counts for, and how much more one of lines or of contours does.
const GAIN: f32 = 0.5;
const LINE_GAIN: f32 = 1.3;
const CONTOUR_GAIN: f32 = 2.5;
/// This is added to every norm, so that a photo's own noise is not worth chasing.
const FAINT: f32 = 0.0015;
/// A trait that is measured at this many sites counts half: with fewer it is mostly chance.
const FEW_SITES: Vector5<f32> = Vector5::new(100.0, 800.0, 1500.0, 800.0, 1500.0);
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
    /// From the planes of two slopes: how much steeper it is along a direction than across that.
    Bias([usize; 2], [f32; 2]),
}

/// A filter's answers on one plane.
struct Band {
    plane: usize,
    filter: Filter,
    /// One for each answer, adding up to 1.
    weights: Plane,
    wanted: Vector5<f32>,
    /// One for each trait.
    gains: Vector5<f32>,
}

/// A [`Grain`] in the making, with the weights of each plane.
struct Plan {
    grain: Grain,
    weights: Vec<Plane>,
}

impl Grain {
    /// Looks at lightness and at two `tints`. A close-up gives only its `finest` octaves, and is too
    /// small to tell of long lines.
    pub fn new(
        target: &Planes,
        weights: &Plane,
        tints: [Colour; 2],
        finest: Option<usize>,
    ) -> Grain {
        let (steps, bands) = (vec![], vec![]);
        let mut plan = Plan {
            grain: Grain { steps, bands },
            weights: vec![],
        };
        for direction in [LIGHTNESS, tints[0], tints[1]] {
            let mut plane = plan.push(Step::Along(direction), weights.clone());
            for octave in 0..finest.unwrap_or(usize::MAX) {
                let Plane { width, height, .. } = plan.weights[plane];
                if width.min(height) < SMALLEST_SIDE {
                    break;
                }
                if direction == LIGHTNESS {
                    FILTERS
                        .iter()
                        .for_each(|filter| plan.measure(plane, filter, 1.0));
                    if finest.is_none() {
                        (0..2).for_each(|axis| plan.measure_lines(plane, axis));
                    }
                    plan.measure_contours(plane);
                } else if octave > 0 {
                    // Tints are seen more coarsely, as the eye sees them.
                    FILTERS[4..]
                        .iter()
                        .for_each(|slope| plan.measure(plane, slope, 1.0));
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
                Step::Bias([first, second], direction) => {
                    let [x, y] = direction.map(f32x8::splat);
                    planes[*first].with(&planes[*second], |a, b| {
                        (x * a + y * b).abs() - (y * a - x * b).abs()
                    })
                }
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
                &Step::Bias([first, second], [x, y]) => {
                    for place in adjoint.places() {
                        let [a, b] = [first, second].map(|slopes| planes[slopes][place]);
                        let [along, across] = [x * a + y * b, y * a - x * b].map(sign);
                        adjoints[first][place] += adjoint[place] * (x * along - y * across);
                        adjoints[second][place] += adjoint[place] * (y * along + x * across);
                    }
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
        self.filtered(plane, HALVINGS[axis])
    }

    fn filtered(&mut self, plane: usize, filter: Filter) -> usize {
        self.push(
            Step::Filtered(plane, filter),
            filter.weights(&self.weights[plane]),
        )
    }

    /// Measures the curvature across lines that run along an axis.
    fn measure_lines(&mut self, mut plane: usize, axis: usize) {
        for halvings in 1..=LINE_HALVINGS[2] {
            plane = self.halve(plane, axis);
            if LINE_HALVINGS.contains(&halvings) {
                self.measure(plane, &FILTERS[1 - axis], LINE_GAIN);
            }
        }
    }

    /// A clean contour keeps its direction for a while, and noise does not. So it alone leaves a
    /// bias to some direction after blurring.
    fn measure_contours(&mut self, plane: usize) {
        let slopes = DIAGONALS.map(|slope| self.filtered(plane, slope));
        let weights = self.weights[slopes[0]].with(&self.weights[slopes[1]], f32x8::min);
        for direction in [[1.0, 0.0], [FRAC_1_SQRT_2; 2]] {
            let bias = self.push(Step::Bias(slopes, direction), weights.clone());
            let blurred = [1, 0, 1, 0]
                .iter()
                .fold(bias, |plane, &axis| self.halve(plane, axis));
            self.measure(blurred, &AS_IT_IS, CONTOUR_GAIN);
        }
    }

    fn measure(&mut self, plane: usize, filter: &Filter, gain: f32) {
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
                gains: FEW_SITES.map(|few| gain * GAIN * (sites / (sites + few)).sqrt()),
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
        (TRAITS * (logarithms(moments) - self.wanted)).component_mul(&self.gains)
    }

    /// Turns the answers into the derivatives of the loss against them.
    fn adjoint(&self, mut answers: Plane) -> Plane {
        let moments = self.moments(&answers);
        let of_logarithms =
            2.0 * TRAITS.tr_mul(&self.residuals(moments).component_mul(&self.gains));
        let of_powers = moments.zip_zip_map(&POWERS, &of_logarithms, |moment, power, adjoint| {
            let norm = moment.powf(power.recip());
            adjoint * norm / (norm + FAINT) / moment.max(1e-30)
        });
        for place in answers.places() {
            let (answer, side) = (answers[place], usize::from(answers[place] < 0.0));
            answers[place] = self.weights[place]
                * (of_powers[0] * sign(answer)
                    + of_powers[1 + side] * answer
                    + of_powers[3 + side] * answer.powi(3));
        }
        answers
    }
}

fn sign(value: f32) -> f32 {
    if value == 0.0 { 0.0 } else { value.signum() }
}

fn logarithms(moments: Vector5<f32>) -> Vector5<f32> {
    moments.zip_map(&POWERS, |moment, power| {
        (moment.powf(power.recip()) + FAINT).ln()
    })
}
