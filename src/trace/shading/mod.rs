//! Fits the paints of one shape: a flat colour or a gradient, and over it as many translucent
//! gradients as pay for their numbers.

mod descent;

use kurbo::{Point, Vec2};
use nalgebra::{Matrix2, Vector2};

use super::colour::{self, Colour, Rgba};
use super::paint::{Paint, Ramp, painted};
use descent::fit;

/// Rival paints are compared on about so many samples, and the winner is fitted on the larger count.
const TRIAL_SAMPLES: usize = 400;
const FIT_SAMPLES: usize = 2500;
const MOST_COATS: usize = 24;

/// A pixel at which the shape shows.
#[derive(Clone, Copy)]
pub struct Sample {
    pub point: Point,
    /// The error is this weight times the squared distance from the colour wanted.
    pub weight: f32,
    pub wanted: Colour,
    /// What lies under the paint.
    pub below: Colour,
}

/// Fits the paints that there are. With `may_add`, also tries other kinds, and further coats.
pub fn improve(
    paints: &mut Vec<Paint>,
    samples: &[Sample],
    price: f64,
    may_add: bool,
    go_on: &dyn Fn() -> bool,
) {
    if samples.is_empty() {
        return;
    }
    let is_plain = paints.len() == 1 && paints[0].ramp == Ramp::Flat;
    if is_plain {
        paints[0] = fit(paints[0], paints[0].is_opaque(), samples, 2).0;
        if !may_add || error(paints, samples) < 12.0 * price {
            return;
        }
    }
    let samples = &thinned(samples, FIT_SAMPLES);
    refit(paints, samples, price);
    if !may_add {
        return;
    }
    let total = |paints: &[Paint]| {
        error(paints, samples) + price * paints.iter().map(Paint::numbers).sum::<usize>() as f64
    };
    if paints.len() == 1 {
        let rival = best_of(bases(paints[0], samples), paints[0].is_opaque(), samples);
        if total(&[rival]) < total(paints) {
            paints[0] = rival;
        }
    }
    while paints.len() < MOST_COATS && error(paints, samples) > 20.0 * price && go_on() {
        let on_top = beneath(paints, paints.len(), samples);
        let mut more = paints.clone();
        more.push(best_of(glazes(&on_top), false, &on_top));
        refit(&mut more, samples, 0.0);
        if total(&more) >= total(paints) {
            break;
        }
        *paints = more;
    }
}

fn error(paints: &[Paint], samples: &[Sample]) -> f64 {
    let miss = |sample: &Sample| {
        (painted(paints, sample.point, sample.below) - sample.wanted).norm_squared()
    };
    samples
        .iter()
        .map(|sample| f64::from(sample.weight * miss(sample)))
        .sum()
}

/// About `count` of the samples, which stand for the weight of all.
fn thinned(samples: &[Sample], count: usize) -> Vec<Sample> {
    if samples.len() <= count {
        return samples.to_vec();
    }
    // One from each run, at a place that follows the golden ratio, so that they form no columns.
    let stride = samples.len() as f64 / count as f64;
    let place =
        |index: usize| ((index as f64 + (index as f64 * 0.618_034).fract()) * stride) as usize;
    (0..count)
        .map(|index| samples[place(index)])
        .map(|sample| Sample {
            weight: sample.weight * stride as f32,
            ..sample
        })
        .collect()
}

/// Fits each coat in turn with the others held still, and drops or flattens those that do not pay.
fn refit(paints: &mut Vec<Paint>, samples: &[Sample], price: f64) {
    for coat in (0..paints.len()).rev() {
        let own = beneath(paints, coat, samples);
        let is_opaque = coat == 0 && paints[0].is_opaque();
        let (paint, with) = fit(paints[coat], is_opaque, &own, 3);
        paints[coat] = paint;
        if coat > 0 && error(&[], &own) - with < price * paint.numbers() as f64 {
            paints.remove(coat);
        } else if coat == 0 && paint.ramp != Ramp::Flat {
            let (flat, without) = fit(
                Paint::flat(paint.stops[0].lerp(&paint.stops[1], 0.5)),
                is_opaque,
                &own,
                3,
            );
            if without - with < price * (paint.numbers() - flat.numbers()) as f64 {
                paints[0] = flat;
            }
        }
    }
}

/// The samples as one coat sees them, between the coats below it and those above.
fn beneath(paints: &[Paint], coat: usize, samples: &[Sample]) -> Vec<Sample> {
    let above = paints.get(coat + 1..).unwrap_or_default();
    let seen = |sample: &Sample| {
        let veil = painted(above, sample.point, Colour::zeros());
        let clear = (1.0 - colour::alpha(veil)).max(1e-3);
        Sample {
            point: sample.point,
            weight: sample.weight * clear * clear,
            wanted: (sample.wanted - veil) / clear,
            below: painted(&paints[..coat], sample.point, sample.below),
        }
    };
    samples.iter().map(seen).collect()
}

fn best_of(guesses: Vec<Paint>, is_opaque: bool, samples: &[Sample]) -> Paint {
    let few = thinned(samples, TRIAL_SAMPLES);
    let mut tried: Vec<(Paint, f64)> = guesses
        .into_iter()
        .map(|guess| fit(guess, is_opaque, &few, 7))
        .collect();
    tried.sort_by(|a, b| a.1.total_cmp(&b.1));
    // An ellipse can mimic a linear gradient, which is simpler and so wins a near tie.
    let is_linear = |(paint, error): &&(Paint, f64)| {
        matches!(paint.ramp, Ramp::Linear { .. }) && *error < 1.03 * tried[0].1
    };
    fit(
        tried.iter().find(is_linear).unwrap_or(&tried[0]).0,
        is_opaque,
        samples,
        10,
    )
    .0
}

/// The centre of weighted points, and the two radii of the ellipse that has their spread.
fn ellipse(points: impl Iterator<Item = (Point, f32)>) -> (Point, Vec2, f64) {
    let (mut total, mut first, mut second) = (1e-12, Vector2::zeros(), Matrix2::zeros());
    for (point, weight) in points {
        let (point, weight) = (Vector2::new(point.x, point.y), f64::from(weight));
        (total, first, second) = (
            total + weight,
            first + point * weight,
            second + point * point.transpose() * weight,
        );
    }
    let centre = first / total;
    let axes = (second / total - centre * centre.transpose()).symmetric_eigen();
    let radii = axes
        .eigenvalues
        .map(|spread| 2.0 * (spread.max(0.0) + 0.25).sqrt());
    let axis = Vec2::new(axes.eigenvectors[(0, 0)], axes.eigenvectors[(1, 0)]) * radii.x;
    (Point::new(centre.x, centre.y), axis, radii.x / radii.y)
}

/// Linear ramps across the samples in two directions, and a radial one that fills them.
fn spanning(samples: &[Sample]) -> [Ramp; 3] {
    let (centre, axis, squash) =
        ellipse(samples.iter().map(|sample| (sample.point, sample.weight)));
    let linear = |half: Vec2| Ramp::Linear {
        start: centre - half,
        along: half * 2.0,
    };
    [
        linear(axis),
        linear(axis.turn_90() / squash),
        Ramp::Radial {
            centre,
            axis: axis * 1.2,
            squash,
            inner: 0.2,
        },
    ]
}

fn bases(paint: Paint, samples: &[Sample]) -> Vec<Paint> {
    let misses = beneath(&[paint], 1, samples);
    let ramps = spanning(samples)
        .into_iter()
        .chain(spots(&misses).into_iter().map(|spot| spot.ramp).take(3));
    ramps.map(|ramp| Paint { ramp, ..paint }).collect()
}

fn glazes(samples: &[Sample]) -> Vec<Paint> {
    let mut glazes = spots(samples);
    let [along, across, radial] = spanning(samples);
    // A rim, lighter or darker than the middle.
    let stops = glazes.first().map_or([Rgba::repeat(0.5); 2], |spot| {
        [
            spot.stops[1],
            spot.stops[0].component_mul(&Rgba::new(1.0, 1.0, 1.0, 0.3)),
        ]
    });
    glazes.extend([along, across, radial].map(|ramp| Paint { ramp, stops }));
    glazes
}

/// Soft spots over the patches where the colour below misses most, all in one direction.
fn spots(samples: &[Sample]) -> Vec<Paint> {
    let miss = |sample: &Sample| sample.wanted - sample.below;
    let extent = samples
        .iter()
        .map(|sample| f64::from(sample.weight))
        .sum::<f64>()
        .sqrt();
    let few = thinned(samples, 2 * TRIAL_SAMPLES);
    let mut left: Vec<f32> = few
        .iter()
        .map(|sample| sample.weight * miss(sample).norm_squared().min(0.05))
        .collect();
    let mut spots = vec![];
    for reach in [0.4, 0.15, 0.15, 0.07].map(|share| 1.5 + share * extent) {
        let near = |a: &Sample, b: &Sample| {
            (1.0 - (a.point - b.point).hypot2() / (reach * reach)).max(0.0) as f32
        };
        let mut seeds: Vec<usize> = (0..few.len()).collect();
        seeds.sort_unstable_by(|&a, &b| left[b].total_cmp(&left[a]));
        let pull = |seed: &Sample| {
            few.iter()
                .map(|sample| miss(sample) * (sample.weight * near(seed, sample)))
                .sum::<Colour>()
        };
        let pulls = seeds
            .iter()
            .step_by(3)
            .take(16)
            .map(|&seed| (few[seed], pull(&few[seed])));
        let Some((seed, pull)) =
            pulls.max_by(|a, b| a.1.norm_squared().total_cmp(&b.1.norm_squared()))
        else {
            break;
        };
        let share = |sample: &Sample| {
            let falloff =
                (-(sample.point - seed.point).hypot2() / (2.0 * reach * reach)).exp() as f32;
            sample.weight * falloff * miss(sample).dot(&pull).max(0.0).powi(2)
        };
        let (centre, axis, squash) =
            ellipse(few.iter().map(|sample| (sample.point, share(sample))));
        let ramp = Ramp::Radial {
            centre,
            axis: axis * 1.4,
            squash,
            inner: 0.1,
        };
        for (left, sample) in left.iter_mut().zip(&few) {
            *left *= ramp.at(sample.point).clamp(0.0, 1.0).powi(2) as f32;
        }
        let tint = colour::straight(seed.below + miss(&seed) * 2.0).xyz();
        spots.push(Paint {
            ramp,
            stops: [tint.push(0.4), tint.push(0.0)],
        });
    }
    spots
}
