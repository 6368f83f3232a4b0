//! The palette loss: the distribution of colour against that of a picture which shows something else.
//!
//! That alone would as soon swap two colours as keep them, and would settle for greyish means. So
//! each sample is also held to one of the picture's own colours, given out in the order of light and
//! dark that the shader has as written.

use nalgebra::{DMatrix, DVector, Matrix3};
use rustc_hash::FxHashMap;

use super::plane::{Colour, Place, Plane, Planes};
use super::sliced::{Sites, Sliced};
use super::{Comparison, Part, View};
use crate::engine::{Cancel, RunError};
use crate::fit::objective::Window;
use crate::picture::shown;
use crate::render::{GIVEN, Sampling};

/// From red, green and blue to luma and two tints.
#[rustfmt::skip]
const SPACE: Matrix3<f32> = Matrix3::new(
    0.3, 0.59, 0.11,
    0.8, -0.8, 0.0,
    0.3, 0.3, -0.6,
);
const SIDE: usize = 48;
/// The colours into which the picture is gathered.
const SWATCHES: usize = 12;
/// Of k-means, and of Sinkhorn's iteration.
const ROUNDS: usize = 12;
/// In giving out swatches: what a difference of luma counts beside one of tint, and the difference
/// that hardly matters.
const LUMA_GAIN: f32 = 2.5;
const SOFTNESS: f32 = 0.15;
/// One colour in this many, at either end, is no part of a range of tones.
const OUTLIERS: usize = 100;
/// How far a sample's luma goes towards the picture's of the same rank.
const BY_RANK: f32 = 0.3;
/// What the distribution counts beside the anchors.
const DISTRIBUTION_GAIN: f32 = 0.5;
/// Colours that are this close, in [`SPACE`], count as one in telling how rare they are.
const ALIKE: f32 = 0.125;

/// The colour in [`SPACE`] that each sample is held to, and the gain of its residuals.
struct Anchors(Vec<(Place, (Colour, f32))>);

/// The target's weights choose its colours. The shader is drawn on the whole frame.
pub fn parts(view: &View, written: &[f32], side: usize) -> Result<Vec<Part>, RunError> {
    let sample = |window, side: usize| Sampling::new(&view.picture, window, side * side, Some(0));
    let (frame, reference) = (Window::all(&view.picture), sample(&view.window, 4 * SIDE));
    let sites = Sites::new(&Plane::weights(&reference));
    let wanted = sites.colours(&Planes::of(&reference.grid, &reference.batch, GIVEN));
    let theirs: Vec<Colour> = wanted.iter().map(|colour| SPACE * colour).collect();

    let sampling = sample(&frame, side.min(SIDE));
    // A fit that is stopped at once must still be measured, so this small render is never cancelled.
    let drawn = (view.derivatives.scene).draw(written, &sampling.batch, &Cancel::default())?;
    let drawn = Planes::of(&sampling.grid, &drawn, 0);
    let in_space = |place: Place| (place, SPACE * drawn.at(place).map(shown));
    let mut samples: Vec<_> = drawn.0[0].places().map(in_space).collect();
    samples.sort_by(|a, b| a.1.x.total_cmp(&b.1.x));
    let (places, ours): (Vec<Place>, Vec<Colour>) = samples.into_iter().unzip();

    let anchors = anchors(&ours, &theirs, &sites.weights)
        .into_iter()
        .zip(gains(&ours));
    let anchors = Anchors(places.iter().copied().zip(anchors).collect());
    let weights = vec![1.0 / places.len() as f32; places.len()];
    let sliced = Sliced::new(
        Sites { places, weights },
        &wanted,
        &sites.weights,
        DISTRIBUTION_GAIN * SPACE,
    );
    Ok(vec![Part {
        sampling,
        comparison: Box::new((sliced, anchors)),
    }])
}

/// For each of `ours`, which go from dark to light, a colour like `theirs`.
fn anchors(ours: &[Colour], theirs: &[Colour], weights: &[f32]) -> Vec<Colour> {
    let (lumas, swatches) = (
        DVector::from_fn(ours.len(), |i, _| ours[i].x),
        swatches(theirs, weights),
    );
    let quantiles = quantiles(lumas.as_slice(), theirs, weights);
    let mean: Colour = swatches.iter().map(|&(colour, share)| share * colour).sum();
    let shift = mean - ours.iter().sum::<Colour>() / ours.len() as f32;
    let moved = |i: usize| Colour::new(quantiles[i], ours[i].y + shift.y, ours[i].z + shift.z);
    let chosen = transport(&Vec::from_iter((0..ours.len()).map(moved)), &swatches);
    // Matching quantiles would tear a quiet background apart, and take the contrast from what stands
    // on it. So luma mostly follows a plain curve.
    let curved = curved(&lumas, tone_range(theirs, weights), quantiles.mean());
    let lumas = curved.map_or(quantiles.clone(), |curved| curved.lerp(&quantiles, BY_RANK));
    let anchor = |(i, swatch): (usize, Colour)| Colour::new(lumas[i], swatch.y, swatch.z);
    chosen.into_iter().enumerate().map(anchor).collect()
}

/// Stretches sorted lumas from `low` to `high`, by the gamma from 1/2 to 2 that comes nearest to a
/// `mean`. None if they are all but equal.
fn curved(lumas: &DVector<f32>, [low, high]: [f32; 2], mean: f32) -> Option<DVector<f32>> {
    let outliers = lumas.len() / OUTLIERS;
    let span = lumas[lumas.len() - 1 - outliers] - lumas[outliers];
    let curve = |eighths: i8| {
        let gamma = (f32::from(eighths) / 8.0).exp2();
        lumas.map(|luma| low + (high - low) * shown((luma - lumas[outliers]) / span).powf(gamma))
    };
    let miss = |curved: &DVector<f32>| (curved.mean() - mean).abs();
    let curves = (-8..=8).filter(|_| span > 1e-3).map(curve);
    curves.min_by(|a, b| miss(a).total_cmp(&miss(b)))
}

/// A rare colour counts for more than its share, since a thin line is as much a shape as a wide field.
/// The squares add up to 1.
fn gains(colours: &[Colour]) -> Vec<f32> {
    let cell = |colour: &Colour| colour.map(|value| (value / ALIKE).round() as i32);
    let mut counts = FxHashMap::<_, f32>::default();
    colours
        .iter()
        .for_each(|colour| *counts.entry(cell(colour)).or_default() += 1.0);
    let total: f32 = counts.values().map(|count| count.sqrt()).sum();
    let gain = |colour| (total * counts[&cell(colour)].sqrt()).powf(-0.5);
    colours.iter().map(gain).collect()
}

/// The lumas of the darkest and the lightest colours, outliers aside.
fn tone_range(colours: &[Colour], weights: &[f32]) -> [f32; 2] {
    let ranks = Vec::from_iter((0..OUTLIERS).map(|rank| rank as f32));
    let tones = quantiles(&ranks, colours, weights);
    [tones[1], tones[OUTLIERS - 2]]
}

/// For each of some sorted lumas, that of the same rank among `colours`. Equal ones stay equal.
fn quantiles(lumas: &[f32], colours: &[Colour], weights: &[f32]) -> DVector<f32> {
    let mut tones: Vec<_> = colours.iter().map(|colour| colour.x).zip(weights).collect();
    tones.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut tones, mut tone, mut reached) = (tones.into_iter(), 0.0, 0.0);
    let mut by_rank = (0..lumas.len()).map(|rank| {
        while reached < (rank as f32 + 0.5) / lumas.len() as f32
            && let Some((next, weight)) = tones.next()
        {
            (tone, reached) = (next, reached + weight);
        }
        tone
    });
    let shared = lumas.chunk_by(|a, b| a == b).flat_map(|equal| {
        let sum: f32 = by_rank.by_ref().take(equal.len()).sum();
        std::iter::repeat_n(sum / equal.len() as f32, equal.len())
    });
    DVector::from_iterator(lumas.len(), shared)
}

/// The picture's main colours by k-means, each with its share.
fn swatches(colours: &[Colour], weights: &[f32]) -> Vec<(Colour, f32)> {
    let first = colours
        .iter()
        .step_by(colours.len().div_ceil(SWATCHES).max(1));
    let mut swatches: Vec<_> = first.map(|&colour| (colour, 0.0)).collect();
    for _ in 0..ROUNDS {
        let mut sums = vec![(Colour::zeros(), 0.0); swatches.len()];
        for (colour, &weight) in colours.iter().zip(weights) {
            let distances = swatches
                .iter()
                .map(|swatch| (swatch.0 - colour).norm_squared());
            let nearest = distances.zip(&mut sums).min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, sum)) = nearest {
                *sum = (sum.0 + weight * colour, sum.1 + weight);
            }
        }
        let kept = sums.into_iter().filter(|sum| sum.1 > 0.0);
        swatches = kept.map(|(sum, share)| (sum / share, share)).collect();
    }
    swatches
}

/// For each colour, the swatch that an optimal transport gives it most of. The mean of all that it
/// is given would be greyer than any of them.
fn transport(colours: &[Colour], swatches: &[(Colour, f32)]) -> Vec<Colour> {
    if swatches.is_empty() {
        return colours.to_vec();
    }
    let mut plan = DMatrix::from_fn(swatches.len(), colours.len(), |swatch, colour| {
        let apart = swatches[swatch].0 - colours[colour];
        let apart = Colour::new(LUMA_GAIN * apart.x, apart.y, apart.z) / SOFTNESS;
        f64::from(-apart.norm_squared()).max(-200.0).exp()
    });
    for _ in 0..ROUNDS {
        plan.column_iter_mut()
            .for_each(|mut given| given /= given.sum());
        for (mut taken, swatch) in plan.row_iter_mut().zip(swatches) {
            taken *= f64::from(swatch.1) / taken.sum();
        }
    }
    (plan.column_iter().map(|given| swatches[given.imax()].0)).collect()
}

impl Anchors {
    /// Each sample's residuals, with their gain.
    fn offsets(&self, picture: &Planes) -> impl Iterator<Item = (Place, Colour, f32)> {
        self.0.iter().map(|&(place, (anchor, gain))| {
            (place, gain * (SPACE * picture.at(place) - anchor), gain)
        })
    }
}

impl Comparison for Anchors {
    fn residuals(&self, picture: &Planes) -> Vec<f32> {
        (self.offsets(picture))
            .flat_map(|(_, offset, _)| <[f32; 3]>::from(offset))
            .collect()
    }

    fn cotangent(&self, picture: &Planes) -> Planes {
        let mut cotangent = picture.zeroed_like();
        for (place, offset, gain) in self.offsets(picture) {
            cotangent.add(place, 2.0 * gain * SPACE.tr_mul(&offset));
        }
        cotangent
    }
}
