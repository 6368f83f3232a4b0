//! How sharply the loss rises along each wire, for the price of a few gradients.
//!
//! Against a target that is the render plus noise, a wire's derivative is a random sum over the pixels
//! that it moves. The mean square of that is its entry on the diagonal of the normal equations.

use super::loss::COLOUR;
use super::{Level, Objective};
use crate::autodiff::PerFamily;
use crate::engine::RunError;
use crate::render::{GIVEN, Sampling};

/// With so many, an estimate is mostly within a factor of two.
const PROBES: usize = 6;
const NOISE: f32 = 0.01;

impl Objective {
    /// For each wire, roughly the rise of the loss for a move from its best value, over that move squared.
    pub(crate) fn curvatures(
        &self,
        level: &Level,
        values: &[f32],
        temperatures: PerFamily<f32>,
        seed: u64,
    ) -> Result<Vec<f64>, RunError> {
        let views = self.views_of(level).zip(&level.samplings);
        let renders = views
            .map(|(view, sampling)| view.derivatives.evaluate(values, &sampling.batch))
            .collect::<Result<Vec<_>, _>>()?;
        let mut noisy = Level::new(level.detail, level.views.clone(), level.samplings.clone());
        let (mut random, mut curvatures) =
            (fastrand::Rng::with_seed(seed), vec![0.0; values.len()]);
        let factor = level.weight() / (4.0 * f64::from(NOISE * NOISE) * PROBES as f64);
        for _ in 0..PROBES {
            for (Sampling { batch, .. }, render) in noisy.samplings.iter_mut().zip(&renders) {
                let width = batch.width();
                for (tile, columns) in batch.columns_mut().chunks_mut(width).enumerate() {
                    for (target, colour) in columns[GIVEN..][..3]
                        .iter_mut()
                        .zip(&render.tile(tile)[COLOUR..])
                    {
                        let signs = random.u64(..);
                        target.0 = std::array::from_fn(|lane| {
                            colour.0[lane] + NOISE * ((signs >> lane & 1) as f32 * 2.0 - 1.0)
                        });
                    }
                }
            }
            let gradient = self.steering_gradient(&noisy, values, temperatures)?;
            for (curvature, partial) in curvatures.iter_mut().zip(gradient.by_wire) {
                *curvature += factor * partial * partial;
            }
        }
        Ok(curvatures)
    }
}
