//! A scene's colours at points that need not be pixels.

use super::Scene;
use crate::engine::{Batch, Cancel, RunError};
use crate::picture::shown;

impl Scene {
    /// The displayed RGBA at each `fragCoord`. Alpha is 1 in a scene that has none.
    pub(crate) fn colours_at(
        &self,
        values: &[f32],
        points: &[[f32; 2]],
        cancel: &Cancel,
    ) -> Result<Vec<[f32; 4]>, RunError> {
        let drawn = self.draw(values, &Batch::of_points(points, 0.0), cancel)?;
        let channel = |sample, channel| match channel < self.program.outputs.len() {
            true => shown(drawn.get(sample, channel)),
            false => 1.0,
        };
        let colour = |sample| std::array::from_fn(|index| channel(sample, index));
        Ok((0..points.len()).map(colour).collect())
    }
}
