//! The uneven light on a photo of a material: a smooth factor, which is divided out of it.

use nalgebra::{DMatrix, DVector};

use super::grain::LIGHTNESS;
use super::plane::{Plane, Planes};
use crate::render::{GIVEN, Sampling};

/// The photo is averaged over so many blocks each way.
const BLOCKS: usize = 10;
/// Light is a cubic in x and y, which has this many terms.
const TERMS: usize = 10;
/// A material's own blotches look a little like light. It is believed in so far as each of its terms
/// explains this many times what a term would by chance.
const SIGNIFICANT: f32 = 8.0;
/// Added to lightness, so that black has a logarithm.
const TOE: f32 = 0.02;

pub struct Light {
    /// The coefficients of its logarithm, for a place from 0 to 1 between the `corners`.
    coefficients: DVector<f32>,
    corners: [[f32; 2]; 2],
}

impl Light {
    /// The light on the target of a sampling.
    pub fn on(sampling: &Sampling) -> Light {
        let Sampling { grid, batch, .. } = sampling;
        let corners = [[0, 0], [grid.width - 1, grid.height - 1]]
            .map(|[x, y]| batch.read(grid.sample(x, y), 0));
        let coefficients = logarithm(sampling).unwrap_or(DVector::zeros(TERMS));
        Light {
            coefficients,
            corners,
        }
    }

    /// The target of a sampling as it would be in even light.
    pub fn removed_from(&self, Sampling { grid, batch, .. }: &Sampling) -> Planes {
        let (mut target, [low, high]) = (Planes::of(grid, batch, GIVEN), self.corners);
        for place @ [x, y] in target.0[0].places() {
            let at: [f32; 2] = batch.read(grid.sample(x, y), 0);
            let at = [0, 1].map(|axis| (at[axis] - low[axis]) / (high[axis] - low[axis] + 1.0));
            let terms = terms(at).into_iter().zip(&self.coefficients);
            let factor = (-terms.map(|(term, by)| term * by).sum::<f32>()).exp();
            for plane in &mut target.0 {
                plane[place] = (plane[place] * factor).min(1.0);
            }
        }
        target
    }
}

/// Fits the cubic to the blocks. None if the photo shows no more light than chance would.
fn logarithm(sampling: &Sampling) -> Option<DVector<f32>> {
    let (grid, weights) = (&sampling.grid, Plane::weights(sampling));
    let lightness = Planes::of(grid, &sampling.batch, GIVEN).along(LIGHTNESS);
    // Each block's weight, then its weighted sums of x, y and lightness.
    let mut blocks = [[0.0; 4]; BLOCKS * BLOCKS];
    for place @ [x, y] in weights.places() {
        let [x, y] = [x as f32 / grid.width as f32, y as f32 / grid.height as f32];
        let block = (y * BLOCKS as f32) as usize * BLOCKS + (x * BLOCKS as f32) as usize;
        for (sum, value) in blocks[block].iter_mut().zip([1.0, x, y, lightness[place]]) {
            *sum += weights[place] * value;
        }
    }
    let means = blocks.iter().filter(|block| block[0] > 0.0);
    let means: Vec<_> = means.map(|block| block.map(|sum| sum / block[0])).collect();
    let spare = means.len().checked_sub(2 * TERMS)? + TERMS;
    let design = DMatrix::from_fn(means.len(), TERMS, |row, term| {
        terms([means[row][1], means[row][2]])[term]
    });
    let logarithms = DVector::from_fn(means.len(), |row, _| (means[row][3] + TOE).ln());
    let logarithms = logarithms.add_scalar(-logarithms.mean());
    let normal = design.tr_mul(&design) + DMatrix::identity(TERMS, TERMS) * 1e-3;
    let coefficients = normal.cholesky()?.solve(&design.tr_mul(&logarithms));
    let light = design * &coefficients;
    let explained = light.norm_squared() / (TERMS - 1) as f32;
    let by_chance = (&logarithms - &light).norm_squared() / spare as f32;
    let belief = 1.0 - (SIGNIFICANT * by_chance / explained).powi(2);
    (belief > 0.0).then(|| belief * coefficients)
}

fn terms(place: [f32; 2]) -> [f32; TERMS] {
    let [x, y] = place.map(|at| 2.0 * at - 1.0);
    let [xx, xy, yy] = [x * x, x * y, y * y];
    [1.0, x, y, xx, xy, yy, xx * x, xx * y, yy * x, yy * y]
}
