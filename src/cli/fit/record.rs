//! A fit's progress as a GIF. The fit only leaves its numbers here, and they are drawn afterwards.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use shaderfit::fit::Progress;
use shaderfit::picture::{Animation, Reel};
use shaderfit::{Error, Inputs, Picture, Runtime, Scene, Shader, Size, Target};

/// The share of a budget that is kept for drawing.
pub const SHARE: f64 = 0.2;

/// A shader, and one value for each of its wires.
type Moment = (Shader, Arc<[f32]>);

pub struct Recording {
    /// The target's, since a shader may count in pixels.
    size: Size,
    inputs: Inputs,
    /// None if a starter makes the shader.
    start: Option<Shader>,
    moments: Reel<Moment>,
}

impl Recording {
    pub fn new(target: &Target, start: Option<&Shader>) -> Self {
        let mut moments = Reel::default();
        start
            .into_iter()
            .for_each(|start| moments.push(as_written(start)));
        Self {
            size: target.picture.size(),
            inputs: target.inputs.clone(),
            start: start.cloned(),
            moments,
        }
    }

    pub fn add(&mut self, progress: &Progress) {
        if let Some(shader) = progress.shader.as_ref().or(self.start.as_ref()) {
            self.moments.push((shader.clone(), progress.values.clone()));
        }
    }

    /// Draws the first and the last frame, and as many between as there is time for.
    pub fn save(
        mut self,
        fitted: &Shader,
        path: &Path,
        deadline: Option<Instant>,
        interrupted: &(dyn Fn() -> bool + Sync),
    ) -> Result<()> {
        self.moments.push(as_written(fitted));
        let (began, mut drawn) = (Instant::now(), 0);
        let animation = Animation::drawn(self.size, &self.moments, |moment| {
            let is_late = drawn >= 2
                && deadline.is_some_and(|end| Instant::now() + began.elapsed() / drawn > end);
            drawn += 1;
            (!is_late && !interrupted()).then(|| self.draw(moment, interrupted).ok())?
        });
        if animation.is_empty() {
            eprintln!(
                "warning: no frame was drawn, so {} was not written",
                path.display()
            );
            return Ok(());
        }
        Ok(animation.save(path)?)
    }

    fn draw(
        &self,
        (shader, values): &Moment,
        interrupted: &(dyn Fn() -> bool + Sync),
    ) -> Result<Picture, Error> {
        // With every wire left free, all the frames of a shader share one kernel.
        let free: Vec<bool> = shader.wires().iter().map(|wire| wire.lifted).collect();
        let scene = Scene::new(shader, &free, &self.inputs, self.size, &Runtime::default())?;
        Ok(scene.render(values, interrupted)?)
    }
}

fn as_written(shader: &Shader) -> Moment {
    (shader.clone(), shader.values().into())
}
