//! Checks a native picture against the CPU's, where the shader gives cause for doubt.

use super::Scene;
use crate::engine::{Batch, Cancel};
use crate::picture::{Picture, shown};
use crate::source::SineHashes;
use crate::{Error, Inputs, Runtime, Shader};

const SAMPLES: usize = 1024;
/// Pictures agree if all but this fraction of their pixels are within `VISIBLE` of each other.
const STRAYS: f64 = 0.01;
const VISIBLE: f32 = 3.0 / 255.0;

/// A sine hash has made the CPU and a GPU draw different pictures.
#[derive(Clone, Debug)]
pub struct Disagreement {
    /// Of the pixels that were compared, those that differ visibly.
    pub fraction: f64,
    /// Where the shader has such hashes.
    pub hashes: SineHashes,
}

impl Disagreement {
    /// `native` is the GPU's picture of the shader. The CPU draws a few of its pixels, and none if
    /// there is no sine hash.
    pub fn find(shader: &Shader, inputs: &Inputs, native: &Picture) -> Result<Option<Self>, Error> {
        let Some(hashes) = shader.source().sine_hashes() else {
            return Ok(None);
        };
        let (size, runtime) = (native.size(), Runtime::default());
        let mut random = fastrand::Rng::with_seed(0);
        let pixels: [_; SAMPLES] =
            std::array::from_fn(|_| [size.width, size.height].map(|side| random.u32(..side)));
        let batch = Batch::of_points(&pixels.map(|pixel| pixel.map(|at| at as f32 + 0.5)), 0.0);
        let scene = Scene::new(shader, &shader.unfixed(), inputs, size, &runtime)?;
        let drawn = scene.draw(&shader.values(), &batch, &Cancel::default())?;
        let differs = |&(sample, [x, y]): &(usize, [u32; 2])| {
            let exact = drawn.read::<3>(sample, 0).map(shown);
            let mut pairs = exact.into_iter().zip(native.pixel(x, size.height - 1 - y));
            pairs.any(|(exact, native)| (exact - native).abs() > VISIBLE)
        };
        let fraction =
            pixels.into_iter().enumerate().filter(differs).count() as f64 / SAMPLES as f64;
        Ok((fraction > STRAYS).then_some(Disagreement { fraction, hashes }))
    }
}

impl std::fmt::Display for Disagreement {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (percent, hashes) = (100.0 * self.fraction, &self.hashes);
        write!(
            f,
            "the CPU and this GPU disagree on {percent:.0}% of the pixels\n{hashes}"
        )
    }
}
