//! One shape of any brush: how it is made from a blob, how it moves, and what it is worth.

use std::f32::consts::TAU;

use nalgebra::Vector2;

use super::blobs::{Blob, Oval};
use super::brush::{Brush, Field};
use crate::fit::Moments;

const MOST_NUMBERS: usize = 10;
/// A shape's numbers, in the order of its brush's fields.
pub type Numbers = [f32; MOST_NUMBERS];
/// Adam's memory of each of them.
pub type Momentum = [Moments; MOST_NUMBERS];

/// The longest steps. That of a length grows with the shape.
const LENGTH_STEP: f32 = 0.1;
const COLOUR_STEP: f32 = 0.01;
const OPACITY_STEP: f32 = 0.025;

pub fn from_blob(brush: &'static Brush, blob: &Blob) -> Numbers {
    let Oval {
        centre,
        along,
        radii,
    } = blob.oval;
    let radii = radii * brush.spread;
    let mut numbers = Numbers::default();
    for (field, place) in brush.fields() {
        let mut set = |new: &[f32]| numbers[place..][..new.len()].copy_from_slice(new);
        match field {
            Field::Centre => set(centre.as_slice()),
            Field::Corner(corner) => {
                let (sin, cos) = (blob.pointing + f32::from(corner) * TAU / 3.0).sin_cos();
                let offset = Vector2::new(cos, sin).component_mul(&radii);
                set((centre + blob.oval.axes() * offset).as_slice());
            }
            Field::Axis => set((along * radii.x).as_slice()),
            Field::Width => set(&[radii.y]),
            Field::Blur => set(&[radii.y]),
            Field::Bend => set(&[0.0]),
            Field::Colour | Field::Tint => set(blob.colour.as_slice()),
            Field::Opacity => set(&[blob.opacity]),
        }
    }
    numbers
}

/// A shape far outside the picture, where culling makes it cost nothing.
pub fn parked(brush: &'static Brush) -> Numbers {
    let oval = Oval {
        centre: Vector2::repeat(-9999.0),
        along: Vector2::x(),
        radii: Vector2::repeat(1.0),
    };
    from_blob(
        brush,
        &Blob {
            oval,
            ..Blob::default()
        },
    )
}

/// How the shapes of one drawing move in one step.
pub struct Stride {
    pub brush: &'static Brush,
    /// The picture's, which shapes may not leave far behind.
    pub size: Vector2<f32>,
    /// The radius of a shape that has none of its own.
    pub usual_radius: f32,
    /// From 1 at the start down to 0.
    pub rate: f32,
}

impl Stride {
    /// One step of Adam. Points move along and across the shape, by a fraction of its size each way:
    /// a thin shape can then slide far along an edge without being shaken off it.
    pub fn take(&self, numbers: &mut Numbers, momentum: &mut Momentum, gradient: &Numbers) {
        let oval = self.oval(numbers);
        let (axes, least) = (oval.axes(), (self.brush.least_radius)(self.usual_radius));
        let steps = oval
            .radii
            .map(|radius| self.rate * LENGTH_STEP * (radius + 1.0).powf(0.75));
        let longest = 2.0 * self.size.max();
        for (field, place) in self.brush.fields() {
            let mut descend = |place: usize, step: f32, low: f32, high: f32| {
                let moved = numbers[place] - step * momentum[place].direction(gradient[place]);
                numbers[place] = moved.clamp(low, high);
            };
            let colour_step = self.rate * COLOUR_STEP;
            match field {
                Field::Width => descend(place, steps.y, least, longest),
                Field::Blur => descend(place, steps.y, 0.01, longest),
                Field::Bend => descend(place, steps.y, -oval.radii.x, oval.radii.x),
                Field::Colour => {
                    (place..place + 3).for_each(|at| descend(at, colour_step, 0.0, 1.0))
                }
                Field::Tint => {
                    (place..place + 3).for_each(|at| descend(at, colour_step, -2.0, 2.0))
                }
                Field::Opacity => descend(place, self.rate * OPACITY_STEP, 0.0, 1.0),
                Field::Centre | Field::Corner(_) | Field::Axis => {
                    let partials = axes.tr_mul(&pair(gradient, place));
                    let step = Vector2::from_fn(|axis, _| {
                        steps[axis] * momentum[place + axis].direction(partials[axis])
                    });
                    let moved = pair(numbers, place) - axes * step;
                    let kept = match field {
                        Field::Axis if moved.norm() < least => oval.along * least,
                        Field::Axis => moved.cap_magnitude(longest),
                        _ => moved.sup(&-self.size).inf(&(2.0 * self.size)),
                    };
                    numbers[place..][..2].copy_from_slice(kept.as_slice());
                }
            }
        }
    }

    /// Roughly where the shape lies.
    fn oval(&self, numbers: &Numbers) -> Oval {
        let place_of = |field| self.brush.place_of(field);
        let width = place_of(Field::Width).map_or(self.usual_radius, |place| numbers[place]);
        let (axis, width) = match (place_of(Field::Axis), place_of(Field::Corner(0))) {
            (Some(place), _) => (pair(numbers, place), width),
            (_, Some(place)) => {
                let [a, b, c] = [0, 2, 4].map(|corner| pair(numbers, place + corner));
                let longer =
                    |a: Vector2<f32>, b: Vector2<f32>| if a.norm() > b.norm() { a } else { b };
                let base = longer(longer(b - a, c - b), a - c);
                let height = (b - a).perp(&(c - a)).abs() / base.norm().max(1e-6);
                (base / 2.0, height / 2.0)
            }
            _ => (Vector2::x() * width, width),
        };
        Oval {
            centre: pair(numbers, 0),
            along: axis.try_normalize(1e-6).unwrap_or(Vector2::x()),
            radii: Vector2::new(axis.norm(), width),
        }
    }
}

/// About how much the error would rise without the shape, from its curvature along each number.
pub fn worth(
    brush: &'static Brush,
    numbers: &Numbers,
    curvatures: &Numbers,
    usual_radius: f32,
) -> f32 {
    let fading = |place: usize| curvatures[place] * numbers[place].powi(2);
    match (brush.place_of(Field::Opacity), brush.place_of(Field::Tint)) {
        (Some(place), _) => fading(place),
        (_, Some(place)) => (place..place + 3).map(fading).sum(),
        // A shape that cannot fade is worth little if it can move without showing.
        _ => {
            let radius = brush
                .place_of(Field::Width)
                .map_or(usual_radius.sqrt(), |place| numbers[place] / 3.0);
            pair(curvatures, 0).sum() * radius * radius
        }
    }
}

fn pair(numbers: &Numbers, place: usize) -> Vector2<f32> {
    Vector2::new(numbers[place], numbers[place + 1])
}
