//! A fit's progress as a GIF. The fit only leaves its numbers here, and they are drawn afterwards.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use shaderfit::fit::Progress;
use shaderfit::picture::{Animation, Reel};
use shaderfit::{Cancel, Error, Runtime, Scene, Shader, Size, Target};

/// The fraction of a budget that is kept for drawing.
pub const FRACTION: f64 = 0.2;
/// How long drawing may go on after Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(750);
/// Frames are drawn at a lower resolution if there would be no time for this many.
const FEWEST_FRAMES: u32 = 4;
/// The longest side of the coarsest frame, on which the shader is timed.
const COARSEST: u32 = 32;

/// A shader, and one value for each of its wires.
type Moment = (Shader, Arc<[f32]>);

pub struct Recording {
    /// Frames are of its size, since a shader may count in pixels.
    target: Target,
    /// None if a starter makes the shader.
    start: Option<Shader>,
    moments: Reel<Moment>,
    last_error: f64,
}

impl Recording {
    pub fn new(target: &Target, start: Option<&Shader>) -> Self {
        let mut moments = Reel::default();
        start.inspect(|start| moments.push(as_written(start)));
        Self {
            target: target.clone(),
            start: start.cloned(),
            moments,
            last_error: f64::NAN,
        }
    }

    pub fn add(&mut self, progress: &Progress) {
        let is_new = std::mem::replace(&mut self.last_error, progress.error) != progress.error;
        if is_new && let Some(shader) = progress.shader.as_ref().or(self.start.as_ref()) {
            self.moments.push((shader.clone(), progress.values.clone()));
        }
    }

    /// Draws the last and the first frame, and as many between as there is `time` for.
    pub fn save(
        mut self,
        fitted: &Shader,
        path: &Path,
        time: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<()> {
        let (cancel, time) = (cancel.limited_to(None), time.unwrap_or(Duration::MAX));
        cancel.set_deadline(Duration::MAX, PATIENCE);
        self.moments.push(as_written(fitted));
        let size = self.affordable_size(fitted, time, &cancel).ok();
        let (began, mut drawn) = (cancel.elapsed(), 0);
        let animation = Animation::drawn(
            self.target.picture.frame(),
            &self.moments,
            |(shader, values)| {
                let now = cancel.elapsed();
                let is_late = drawn >= 2 && now + (now - began) / drawn > time;
                drawn += 1;
                let size = size.filter(|_| !is_late)?;
                self.scene(shader)
                    .ok()?
                    .render_at(size, values, &cancel)
                    .ok()
            },
        );
        if animation.is_empty() {
            eprintln!(
                "warning: no frame was drawn, so {} was not written",
                path.display()
            );
            return Ok(());
        }
        Ok(animation.save(path)?)
    }

    fn affordable_size(
        &self,
        shader: &Shader,
        time: Duration,
        cancel: &Cancel,
    ) -> Result<Size, Error> {
        let (scene, size) = (self.scene(shader)?, self.target.picture.frame());
        let took =
            cancel.time(|| scene.render_at(size.at_most(COARSEST), &shader.values(), cancel))?;
        let growth = (time / FEWEST_FRAMES)
            .div_duration_f64(took)
            .sqrt()
            .max(1.0);
        Ok(size.at_most((f64::from(COARSEST) * growth) as u32))
    }

    /// With every wire left free, all the frames of a shader share one kernel.
    fn scene(&self, shader: &Shader) -> Result<Scene, Error> {
        let free: Vec<bool> = shader.wires().iter().map(|wire| wire.lifted).collect();
        let Target { picture, inputs } = &self.target;
        Scene::new(shader, &free, inputs, picture.frame(), &Runtime::default())
    }
}

fn as_written(shader: &Shader) -> Moment {
    (shader.clone(), shader.values().into())
}
