//! Finds the loop that made a run pass the limit on iterations.

use super::Scene;
use crate::engine::{Batch, Cancel, ITERATION_LIMIT, LoopPlace};
use crate::source::Diagnostic;
use crate::{Runtime, Shader};

/// Far fewer than the limit, so that looking takes less time than the run that failed.
const MOST_ITERATIONS: u32 = ITERATION_LIMIT / 16;
/// The pixels that are tried at once, all of which may take that many iterations.
const PIXELS: usize = 256;
/// A larger picture is tried at this many pixels each way.
const LONGEST_SIDE: u32 = 512;

impl Scene {
    /// The place of the loop that does not end at these values.
    pub(super) fn loop_place(&self, values: &[f32]) -> LoopPlace {
        let (scene, values) = (self.clone(), values.to_vec());
        LoopPlace::new(move || find(&scene, &values))
    }
}

/// Draws a version of the shader that gives, in place of a colour, the token of the loop's keyword.
fn find(failed: &Scene, values: &[f32]) -> Option<Diagnostic> {
    let watched =
        Shader::watching_loops(failed.source.with_values(values), MOST_ITERATIONS).ok()?;
    let fixed = vec![false; watched.wires().len()];
    let (
        Scene {
            pipeline,
            pass,
            size,
            ..
        },
        cpu,
    ) = (failed, Runtime::default());
    let mut scene = Scene::of_pass(&watched, &fixed, pipeline, *pass, &cpu, |rgba| rgba).ok()?;
    (scene.words, scene.texels) = (failed.words.clone(), failed.texels.clone());
    let along = |side: u32| {
        let tried = (0..side).step_by(side.div_ceil(LONGEST_SIDE) as usize);
        tried.map(|pixel| pixel as f32 + 0.5)
    };
    let pixels: Vec<[f32; 2]> = along(size.height)
        .flat_map(|y| along(size.width).map(move |x| [x, y]))
        .collect();
    for pixels in pixels.chunks(PIXELS) {
        let batch = Batch::of_points(pixels, 0.0);
        let drawn = scene.draw(&[], &batch, &Cancel::default()).ok()?;
        let mut tokens = (0..pixels.len()).map(|pixel| drawn.get(pixel, 0));
        if let Some(keyword) = tokens.find(|&token| token != 0.0) {
            let cause = format!("this loop does not end within {ITERATION_LIMIT} iterations");
            return Some(scene.source.syntax().code.fault_at(keyword as usize, cause));
        }
    }
    None
}
