//! A shader with its alpha: drawn transparent, or laid over a backdrop so that a loss can see its alpha.

use super::Scene;
use crate::front::Inputs;
use crate::ir::{Builder, Copier, Outline, Verbatim};
use crate::picture::Size;
use crate::source::Alpha;
use crate::{Error, Picture, Runtime, Shader};

impl Shader {
    /// Whether a fit to `picture` matches alpha too. It does if the picture has transparency of its
    /// own, and the shader's alpha is neither ignored nor always 1 or 0, as one that is never written is.
    pub fn fits_alpha(&self, picture: &Picture, inputs: &Inputs) -> Result<bool, Error> {
        if self.source().alpha() == Alpha::Ignore || !picture.has_transparency() {
            return Ok(false);
        }
        let pipeline = self.pipeline(inputs, picture.frame())?;
        let shown = &pipeline.stages[pipeline.shown().pass];
        let program = self.lower(&self.unfixed(), &shown.bindings)?;
        let constant = program.graph.constant(program.outputs[3]);
        Ok(constant.is_none_or(|bits| (f32::MIN_POSITIVE..1.0).contains(&f32::from_bits(bits))))
    }
}

impl Scene {
    /// A shader as it shows over a grey `backdrop`.
    pub(crate) fn over(
        backdrop: f32,
        shader: &Shader,
        free: &[bool],
        inputs: &Inputs,
        size: Size,
        runtime: &Runtime,
    ) -> Result<Scene, Error> {
        Scene::shown(shader, free, inputs, size, runtime, |program| {
            let builder = Builder::after(&program.graph, runtime.passes.folding());
            let outline = Outline::new(&program);
            let rgba = Copier::new(&outline, &builder).outputs(&mut Verbatim);
            // Blending clamps each factor first.
            let clamped = |channel: usize| rgba[channel].max(0.0).min(1.0);
            let shown = |channel: usize| {
                let (colour, alpha) = match shader.source().alpha() {
                    Alpha::Premultiplied => (rgba[channel], rgba[3]),
                    _ => (clamped(channel) * clamped(3), clamped(3)),
                };
                match backdrop {
                    0.0 => colour,
                    _ => colour - alpha * backdrop + backdrop,
                }
            };
            builder.finish((0..3).map(shown))
        })
    }
}
