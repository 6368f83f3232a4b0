//! What a grade is fitted to: the colours of the same pixels before and after.

use nalgebra::{SMatrix, SVector, Vector3};
use rustc_hash::FxHashMap;

use crate::picture::{Channel, Filter, Wrap};
use crate::{Inputs, Picture, Size, Target};

/// About how many pixels are looked at, and how many of those the cubic is fitted to.
const MOST_PAIRS: usize = 1 << 17;
const MOST_FOR_CUBIC: usize = 1 << 15;
/// Colours are gathered in cells, of which this many lie between black and white.
const CELLS: f32 = 28.0;
const TERMS: usize = 20;

#[derive(Clone, Copy, Default)]
struct Pair {
    before: Vector3<f32>,
    after: Vector3<f32>,
    weight: f32,
}

pub struct Pairs(Vec<Pair>);

impl Pairs {
    /// Each target's picture is an after, and its `channel` the before.
    pub fn new(targets: &[Target], channel: usize) -> Pairs {
        let (mut pairs, mut random) = (vec![], fastrand::Rng::with_seed(0));
        for Target { picture, inputs } in targets {
            let Some(Channel {
                picture: before, ..
            }) = &inputs.channels[channel]
            else {
                continue;
            };
            // The smaller of the two decides what a pixel is.
            let size = std::cmp::min_by_key(before.size(), picture.size(), |size| size.area());
            let scaled =
                [before, picture].map(|own| (own.size() != size).then(|| own.resized(size)));
            let before = scaled[0].as_ref().unwrap_or(before).pixels();
            let after = scaled[1].as_ref().unwrap_or(picture).pixels();
            let counted = after.iter().filter(|pixel| pixel[3] > 0.0).count();
            let share = (MOST_PAIRS / targets.len()) as f32 / counted as f32;
            let rgb = |[r, g, b, _]: [f32; 4]| Vector3::new(r, g, b);
            for (&before, &after) in before.iter().zip(after) {
                if after[3] > 0.0 && random.f32() < share {
                    pairs.push(Pair {
                        before: rgb(before),
                        after: rgb(after),
                        weight: after[3] / share.min(1.0),
                    });
                }
            }
        }
        Pairs(pairs)
    }

    /// A small target with one pixel for each colour that the before has. Averaging takes the noise
    /// away, and a rare colour counts for more than its share, as it may be common in the next photo.
    pub fn chart(&self, channel: usize) -> Target {
        let mut cells = FxHashMap::<[u32; 3], Pair>::default();
        for pair in &self.0 {
            let cell = pair.before.map(|value| (CELLS * value.sqrt()) as u32);
            let sum = cells.entry(cell.into()).or_default();
            sum.before += pair.weight * pair.before;
            sum.after += pair.weight * pair.after;
            sum.weight += pair.weight;
        }
        let sums: Vec<Pair> = cells.into_values().collect();
        let most = sums.iter().fold(0.0, |most, sum| sum.weight.max(most));
        let side = (sums.len() as u32).isqrt() + 1;
        let size = Size {
            width: side,
            height: side,
        };
        let chart = |colour: fn(&Pair) -> Vector3<f32>| {
            Picture::from_fn(size, |x, y| {
                sums.get((y * side + x) as usize).map_or([0.0; 4], |sum| {
                    (colour(sum) / sum.weight)
                        .push((sum.weight / most).sqrt())
                        .into()
                })
            })
        };
        let mut inputs = Inputs::default();
        inputs.channels[channel] = Some(Channel {
            picture: chart(|sum| sum.before).into(),
            wrap: Wrap::Clamp,
            filter: Filter::Nearest,
        });
        Target {
            picture: chart(|sum| sum.after).into(),
            inputs,
        }
    }

    /// The numbers of `CORRECTION` that come closest by least squares, with every control at rest.
    pub fn cubic(&self) -> Vec<f32> {
        let mut products = SMatrix::<f64, TERMS, TERMS>::identity() * 1e-9;
        let mut pulls = SMatrix::<f64, TERMS, 3>::zeros();
        for pair in self.0.iter().step_by(self.0.len() / MOST_FOR_CUBIC + 1) {
            let before = pair.before.map(|value| value.clamp(0.0, 1.0));
            let (terms, weight) = (terms(before), f64::from(pair.weight));
            products.ger(weight, &terms, &terms, 1.0);
            pulls.ger(weight, &terms, &(pair.after - before).cast(), 1.0);
        }
        // A grey photo leaves most terms open, and those stay at 0.
        products += SMatrix::identity() * 1e-11 * products.trace();
        let solved = products.cholesky().map(|factors| factors.solve(&pulls));
        let by_term = solved.unwrap_or_else(SMatrix::zeros).transpose();
        by_term.iter().map(|&value| value as f32).collect()
    }
}

/// In the order that the shader has them.
fn terms(colour: Vector3<f32>) -> SVector<f64, TERMS> {
    let x = (2.0 * colour.cast::<f64>())
        .add_scalar(-1.0)
        .insert_row(0, 1.0);
    let products =
        (0..4).flat_map(|i| (i..4).flat_map(move |j| (j..4).map(move |k| x[i] * x[j] * x[k])));
    SVector::from_iterator(products)
}
