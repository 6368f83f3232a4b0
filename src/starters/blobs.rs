//! Finds the patches of a picture where one more shape would help most.
//!
//! A patch is flooded from a pixel with a large error, over the neighbours that want the same
//! colour. Its moments give an oval, and a regression within that gives the colour and the gain.

use std::ops::RangeInclusive;

use nalgebra::{Complex, Matrix2, Vector2, Vector3};
use rayon::prelude::*;

use crate::Cancel;

/// A gain below this, as a sum of squares over pixels and channels, is not worth a shape.
pub const LEAST_GAIN: f32 = 0.003;
/// The candidates for each blob that is wanted, and the fewest in all.
const TRIES_FOR_EACH: usize = 8;
const FEWEST_TRIES: usize = 200;
/// They are tried in so many batches, whatever the number of threads.
const BATCHES: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Oval {
    pub centre: Vector2<f32>,
    /// The unit vector of the first radius.
    pub along: Vector2<f32>,
    pub radii: Vector2<f32>,
}

impl Oval {
    /// The unit vectors of the two radii, as columns.
    pub fn axes(&self) -> Matrix2<f32> {
        Matrix2::new(self.along.x, -self.along.y, self.along.y, self.along.x)
    }

    /// A point in the frame where the oval is the unit circle.
    fn local(&self, point: Vector2<f32>) -> Vector2<f32> {
        (self.axes().tr_mul(&(point - self.centre))).component_div(&self.radii)
    }

    /// The oval with the mean and the covariance of some pixels.
    fn around(points: &[Vector2<f32>]) -> Oval {
        let count = points.len() as f32;
        let centre = points.iter().sum::<Vector2<f32>>() / count;
        let squares = points
            .iter()
            .map(|point| (point - centre) * (point - centre).transpose());
        // A pixel is a square, which has a variance of its own.
        let spread = squares.sum::<Matrix2<f32>>() / count + Matrix2::identity() / 12.0;
        let (sin, cos) = (0.5 * (2.0 * spread.m12).atan2(spread.m11 - spread.m22)).sin_cos();
        let radius = |axis: Vector2<f32>| 2.0 * axis.dot(&(spread * axis)).max(1.0 / 12.0).sqrt();
        let along = Vector2::new(cos, sin);
        Oval {
            centre,
            along,
            radii: Vector2::new(radius(along), radius(Vector2::new(-sin, cos))),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Blob {
    pub oval: Oval,
    /// In the oval's frame, the angle of one corner of the triangle that is most like the patch.
    pub pointing: f32,
    /// At an opacity of 0, the colour is added.
    pub colour: Vector3<f32>,
    pub opacity: f32,
    /// By how much the sum of squared errors would fall.
    pub gain: f32,
}

/// What is drawn, and what it lacks of the target, with the bottom row first.
pub struct Errors {
    pub width: usize,
    pub drawn: Vec<Vector3<f32>>,
    pub lacking: Vec<Vector3<f32>>,
    /// Those that a new shape may have.
    pub opacities: RangeInclusive<f32>,
}

impl Errors {
    /// Up to `wanted` blobs of at most `largest` pixels that hardly overlap, the best first.
    /// Fewer are tried once the work is cancelled.
    pub fn blobs(
        &self,
        wanted: usize,
        largest: usize,
        random: &mut fastrand::Rng,
        cancel: &Cancel,
    ) -> Vec<Blob> {
        let running: Vec<f64> = (self.lacking.iter())
            .scan(0.0, |sum, lack| {
                *sum += f64::from(lack.norm_squared());
                Some(*sum)
            })
            .collect();
        let tries = (TRIES_FOR_EACH * wanted)
            .max(FEWEST_TRIES)
            .div_ceil(BATCHES);
        let batch = |mut random: fastrand::Rng| {
            let mut flooded = vec![false; running.len()];
            let candidate = |_| {
                let drawn = random.f64() * running[running.len() - 1];
                let seed = running.partition_point(|&sum| sum < drawn);
                // Small patches are tried as often as large ones, and loose matches as close ones.
                let most = 8.0 * (largest as f32 / 8.0).powf(random.f32());
                let strictness = 0.5 * random.f32();
                self.blob(&self.flood(seed, most as usize, strictness, &mut flooded))
            };
            (0..tries)
                .take_while(|_| !cancel.is_cancelled())
                .map(candidate)
                .collect::<Vec<_>>()
        };
        let randoms: Vec<_> = (0..BATCHES).map(|_| random.fork()).collect();
        let mut blobs: Vec<Blob> = randoms.into_par_iter().flat_map_iter(batch).collect();
        blobs.retain(|blob| blob.gain > LEAST_GAIN);
        blobs.sort_by(|a, b| b.gain.total_cmp(&a.gain));

        let mut taken = vec![false; running.len()];
        let is_apart = |blob: &Blob| {
            let pixels: Vec<usize> = self.within(blob.oval).collect();
            let is_apart = 4 * pixels.iter().filter(|&&pixel| taken[pixel]).count() < pixels.len();
            pixels.iter().for_each(|&pixel| taken[pixel] |= is_apart);
            is_apart
        };
        blobs
            .into_iter()
            .take_while(|_| !cancel.is_cancelled())
            .filter(is_apart)
            .take(wanted)
            .collect()
    }

    /// The centres of about `most` pixels around `seed` that one colour would improve, each by a
    /// fraction of the seed's error. `flooded` is all false, before and after.
    fn flood(
        &self,
        seed: usize,
        most: usize,
        strictness: f32,
        flooded: &mut [bool],
    ) -> Vec<Vector2<f32>> {
        let wanted = |pixel: usize| self.lacking[pixel] + self.drawn[pixel] * *self.opacities.end();
        let least = strictness * self.lacking[seed].norm_squared();
        let (mut patch, mut sum, mut next) = (vec![seed], wanted(seed), 0);
        flooded[seed] = true;
        while next < patch.len() && patch.len() < most {
            let colour = sum / patch.len() as f32;
            let (x, y) = (patch[next] % self.width, patch[next] / self.width);
            for row in y.saturating_sub(1)..(y + 2).min(self.height()) {
                for column in x.saturating_sub(1)..(x + 2).min(self.width) {
                    let pixel = row * self.width + column;
                    let gain = || {
                        self.lacking[pixel].norm_squared() - (wanted(pixel) - colour).norm_squared()
                    };
                    if !flooded[pixel] && gain() > least {
                        flooded[pixel] = true;
                        sum += wanted(pixel);
                        patch.push(pixel);
                    }
                }
            }
            next += 1;
        }
        patch.iter().for_each(|&pixel| flooded[pixel] = false);
        let centre =
            |pixel| Vector2::new(pixel % self.width, pixel / self.width).map(|at| at as f32 + 0.5);
        patch.into_iter().map(centre).collect()
    }

    fn blob(&self, patch: &[Vector2<f32>]) -> Blob {
        let oval = Oval::around(patch);
        let cubes = patch.iter().map(|&point| {
            let local = oval.local(point);
            Complex::new(local.x, local.y).powu(3)
        });
        let skew: Complex<f32> = cubes.sum();

        // Painting adds `opacity * (colour - drawn)`, which should be what is lacking.
        let pixels: Vec<usize> = self.within(oval).collect();
        let count = pixels.len().max(1) as f32;
        let mean = |of: &[Vector3<f32>]| {
            pixels.iter().map(|&pixel| of[pixel]).sum::<Vector3<f32>>() / count
        };
        let (drawn, lacking) = (mean(&self.drawn), mean(&self.lacking));
        let (mut variance, mut covariance) = (0.0, 0.0);
        for &pixel in &pixels {
            let deviation = self.drawn[pixel] - drawn;
            variance += deviation.norm_squared();
            covariance += deviation.dot(&(self.lacking[pixel] - lacking));
        }
        let opacity =
            (-covariance / (variance + 1e-6)).clamp(*self.opacities.start(), *self.opacities.end());
        let (colour, opacity) = if opacity == 0.0 {
            (lacking, opacity)
        } else {
            // No colour beyond black or white can make up for too little opacity.
            let room = drawn.zip_map(
                &lacking,
                |drawn, lack| if lack > 0.0 { 1.0 - drawn } else { drawn },
            );
            let needed = lacking.abs().component_div(&room.add_scalar(1e-3)).max();
            let opacity = opacity.max(needed).min(1.0);
            (
                (drawn + lacking / opacity).map(|channel| channel.clamp(0.0, 1.0)),
                opacity,
            )
        };
        Blob {
            oval,
            pointing: skew.im.atan2(skew.re) / 3.0,
            colour,
            opacity,
            gain: count * lacking.norm_squared()
                - opacity * (2.0 * covariance + opacity * variance),
        }
    }

    /// The pixels whose centres lie in an oval.
    fn within(&self, oval: Oval) -> impl Iterator<Item = usize> {
        let tips = oval.axes() * Matrix2::from_diagonal(&oval.radii);
        let span = |axis: usize, end: usize| {
            let (centre, reach) = (oval.centre[axis], tips.row(axis).norm());
            (centre - reach) as usize..end.min((centre + reach) as usize + 1)
        };
        let (columns, width) = (span(0, self.width), self.width);
        span(1, self.height()).flat_map(move |y| {
            let is_inside = move |&x: &usize| {
                oval.local(Vector2::new(x as f32 + 0.5, y as f32 + 0.5))
                    .norm_squared()
                    <= 1.0
            };
            columns
                .clone()
                .filter(is_inside)
                .map(move |x| y * width + x)
        })
    }

    fn height(&self) -> usize {
        self.drawn.len() / self.width
    }
}
