//! Finds the loop that made a run pass the iteration limit.

use std::sync::Arc;

use super::{Runtime, Scene, Shader};
use crate::engine::{Batch, ITERATION_LIMIT, RunError};
use crate::source::Diagnostic;
use crate::{Error, Inputs, Size, front};

/// Far fewer than the limit, so that looking takes less time than the run that failed.
const MOST_ITERATIONS: u32 = ITERATION_LIMIT / 16;
/// Pixels tried at once, all of which may take that many iterations.
const PIXELS: usize = 256;
/// A larger picture is tried at this many pixels each way.
const LONGEST_SIDE: u32 = 512;

impl Shader {
    /// Gives [`RunError::Endless`] the place of the loop, by drawing the shader as it is written.
    /// Any other error is left as it is.
    pub fn with_loop_found(&self, error: Error, size: Size, inputs: &Inputs) -> Error {
        match error {
            Error::Run(RunError::Endless) => {
                self.endless_loop(size, inputs).map_or(error, Error::Loop)
            }
            _ => error,
        }
    }

    fn endless_loop(&self, size: Size, inputs: &Inputs) -> Option<Diagnostic> {
        let watched = Shader {
            source: self.source.clone(),
            module: Arc::new(front::watch_loops(&self.source, MOST_ITERATIONS).ok()?),
        };
        let fixed = vec![false; self.wires().len()];
        let scene = Scene::new(&watched, &fixed, inputs, size, &Runtime::default()).ok()?;
        let along = |side: u32| {
            let tried = (0..side).step_by(side.div_ceil(LONGEST_SIDE) as usize);
            tried.map(|pixel| pixel as f32 + 0.5)
        };
        let pixels: Vec<[f32; 2]> = along(size.height)
            .flat_map(|y| along(size.width).map(move |x| [x, y]))
            .collect();
        for pixels in pixels.chunks(PIXELS) {
            let batch = Batch::of_points(pixels, 0.0);
            let drawn = scene.draw(&[], &batch, &|| false).ok()?;
            let mut tokens = (0..pixels.len()).map(|pixel| drawn.samples.read::<1>(pixel, 0)[0]);
            if let Some(keyword) = tokens.find(|&token| token != 0.0) {
                let cause = format!("this loop does not end within {ITERATION_LIMIT} iterations");
                return Some(self.source.syntax().code.fault_at(keyword as usize, cause));
            }
        }
        None
    }
}
