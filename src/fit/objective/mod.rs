//! The error of a render against its targets, and that error's derivatives.
//!
//! Everything is measured on a [`Level`]: the exact, hard render at some of a target's pixels. So
//! the true wires are a zero of the error at every level, and only derivatives are ever softened.

mod curvature;
mod inspect;
mod judge;
mod level;
mod loss;
mod normal;
mod sampling;
mod view;
mod whole;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use level::{Detail, Level, spread};
pub use loss::Loss;
pub(crate) use normal::Normal;

use crate::autodiff::PerFamily;
use crate::engine::{Cancel, RunError, TILE};
use crate::picture::{Film, PictureError};
use crate::render::{At, Clamping, Edge, Estimator, Sampling, Temperatures};
use crate::{Error, Inputs, Picture, Runtime, Shader};
use loss::COLOUR;
use sampling::Window;
use view::View;
use whole::Whole;

/// A picture to match, with the inputs under which the shader should draw it. Alpha is a weight,
/// unless [`Shader::fits_alpha`] holds: then it is matched too.
#[derive(Clone, Debug)]
pub struct Target {
    /// The picture, whose size is also that of the render.
    pub picture: Arc<Picture>,
    /// The time, the mouse and the channels.
    pub inputs: Inputs,
}

impl<P: Into<Arc<Picture>>> From<P> for Target {
    fn from(picture: P) -> Target {
        Target {
            picture: picture.into(),
            inputs: Inputs::default(),
        }
    }
}

impl Target {
    /// A target for each frame of an animation, whose time counts from that of `inputs`. `prepare`
    /// may mask or scale a frame. Long animations are [thinned](Film::thinned).
    pub fn frames(
        film: &Film,
        inputs: &Inputs,
        prepare: impl Fn(Picture) -> Picture,
    ) -> Result<Vec<Target>, PictureError> {
        let target = |(picture, &start): (Picture, &f32)| Target {
            picture: picture.into(),
            inputs: inputs.later(start),
        };
        let frames = film.thinned(prepare)?.into_iter().zip(film.starts());
        Ok(frames.map(target).collect())
    }
}

/// How an [`Objective`] measures. A fit's settings convert to it.
#[derive(Clone, Default)]
pub struct Measure {
    /// What is made small.
    pub loss: Loss,
    /// How jumps get a gradient.
    pub estimator: Estimator,
    /// The time that a fit has. In a short one, a loss on the whole picture takes fewer samples.
    pub budget: Option<Duration>,
    /// The device that does the work.
    pub runtime: Runtime,
}

/// Weighted means over pixels and channels.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Score {
    pub loss: f64,
    /// The squared error of displayed values, whatever the loss.
    pub error: f64,
}

/// A loss, and its derivatives.
#[derive(Clone, Debug)]
pub struct Gradient {
    /// The mean over pixels and channels.
    pub loss: f64,
    /// One for each wire, 0 for the fixed.
    pub by_wire: Vec<f64>,
}

/// The peak signal-to-noise ratio in dB for a mean squared error, at most 100.
pub fn psnr(error: f64) -> f64 {
    -10.0 * error.max(1e-10).log10()
}

/// A loss of a shader against its targets, as a function of one value for each wire.
pub struct Objective {
    shader: Shader,
    views: Vec<View>,
    estimator: Estimator,
    /// A loss on the whole picture stands in for the pixels' own on every level.
    whole: Option<Whole>,
    every_pixel: std::sync::OnceLock<Level>,
    cancel: Cancel,
}

impl Objective {
    /// `free` says for each wire whether derivatives are taken against it.
    pub fn new(
        shader: &Shader,
        free: &[bool],
        targets: &[Target],
        measure: impl Into<Measure>,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let measure = measure.into();
        let mut objective = Objective {
            shader: shader.clone(),
            whole: None,
            views: view::views(shader, free, targets, &measure, cancel)?,
            estimator: measure.estimator,
            every_pixel: Default::default(),
            cancel: cancel.clone(),
        };
        let whole = |parts| Whole::new(&objective, parts, measure.budget);
        objective.whole = measure.loss.parts().map(whole).transpose()?;
        Ok(objective)
    }

    /// The loss over every pixel, and its gradient.
    pub fn gradient(
        &self,
        values: &[f32],
        temperatures: Temperatures,
    ) -> Result<Gradient, RunError> {
        let level = self
            .every_pixel
            .get_or_init(|| self.level(Detail::sharp(usize::MAX), 0));
        let temperatures = self.estimator.held_or_usual(temperatures);
        let clamping = Clamping::Exact;
        self.gradient_at(
            level,
            At {
                values,
                temperatures,
                clamping,
            },
        )
    }

    /// The edges in the first target that the free wires move, among about so many samples.
    pub fn edges(&self, values: &[f32], samples: usize) -> Result<Vec<Edge>, RunError> {
        let view = &self.views[0];
        let sampling = Sampling::new(&view.picture, &view.window, samples, None);
        view.derivatives.edges(&sampling, values)
    }

    /// The program that [`Self::gradient`] runs on the first target, edges aside.
    pub fn gradient_program(&self) -> crate::ir::Program {
        self.views[0].derivatives.vjp_program()
    }

    pub(crate) fn level(&self, detail: Detail, seed: u64) -> Level {
        let chosen = detail.views_among(self.views.len());
        let each = detail.samples.div_ceil(chosen.len());
        let sampling = |view: &View| Sampling::new(&view.picture, &view.window, each, Some(seed));
        let samplings = chosen
            .iter()
            .map(|&view| sampling(&self.views[view]))
            .collect();
        Level::new(detail, chosen, samplings)
    }

    /// The views that a level's samplings are of.
    fn views_of(&self, level: &Level) -> impl Iterator<Item = &View> {
        level.views.iter().map(|&view| &self.views[view])
    }

    /// From now on, only the strongest edges are looked for where there are many.
    pub(crate) fn skip_faint_edges(&mut self) {
        for view in &mut self.views {
            view.derivatives.skips_faint_edges = true;
        }
    }

    /// The pixels that have weight, or about that many.
    pub(crate) fn pixels(&self) -> usize {
        self.views.iter().map(|view| view.window.area()).sum()
    }

    /// The temperatures for a level: those held, and otherwise the schedule's.
    pub(crate) fn temperatures(&self, level: &Level, held: Temperatures) -> PerFamily<f32> {
        let scheduled = match self.estimator {
            Estimator::Edges => f32::MIN_POSITIVE,
            Estimator::Sigmoid => 0.5 * level.cell_size(),
        };
        PerFamily(held.0.map(|held| held.unwrap_or(scheduled)))
    }

    /// The temperature at which a jump is felt over a fraction of the picture's side.
    pub(crate) fn temperature_of_width(&self, level: &Level, fraction: f32) -> f32 {
        let Sampling { grid, stride, .. } = &level.samplings[0];
        match self.estimator {
            Estimator::Edges => fraction * (grid.height as f32 * stride[1]),
            Estimator::Sigmoid => fraction,
        }
    }

    /// As [`Self::gradient`], for going downhill: a channel that is clamped still feels its target.
    pub(crate) fn steering_gradient(
        &self,
        level: &Level,
        values: &[f32],
        temperatures: PerFamily<f32>,
    ) -> Result<Gradient, RunError> {
        self.gradient_at(level, steering(values, temperatures))
    }

    fn gradient_at(&self, level: &Level, at: At) -> Result<Gradient, RunError> {
        match &self.whole {
            Some(whole) => whole.gradient(self, at),
            None => self.pixel_gradient(level, at),
        }
    }

    fn pixel_gradient(&self, level: &Level, at: At) -> Result<Gradient, RunError> {
        let (mut sum, mut by_wire) = (0.0, vec![0.0; at.values.len()]);
        for (view, sampling) in self.views_of(level).zip(&level.samplings) {
            sum += view.derivatives.vjp(sampling, at, &mut by_wire)?;
        }
        let mean = 1.0 / level.weight();
        by_wire
            .iter_mut()
            .for_each(|partial| *partial *= 2.0 * mean);
        let loss = mean * sum;
        Ok(Gradient { loss, by_wire })
    }

    /// The level's own loss, pooled and blurred as it is, and the plain error of its samples.
    pub(crate) fn score(&self, level: &Level, values: &[f32]) -> Result<Score, RunError> {
        let mut score = self.pixel_score(level, values)?;
        if let Some(whole) = &self.whole {
            score.loss = whole.loss(self, values)?;
        }
        Ok(score)
    }

    fn pixel_score(&self, level: &Level, values: &[f32]) -> Result<Score, RunError> {
        let mut score = Score::default();
        for (index, (view, sampling)) in self.views_of(level).zip(&level.samplings).enumerate() {
            let outputs = view.derivatives.evaluate(values, &sampling.batch)?;
            score.loss += level.squared_residual(index, &outputs) / level.weight();
            score.error += sampling.squared_error(&outputs) / level.weight();
        }
        Ok(score)
    }

    /// The displayed colours at a level's samples of the first target.
    pub(crate) fn colours(&self, level: &Level, values: &[f32]) -> Result<Vec<[f32; 3]>, RunError> {
        self.colours_in(0, level, values)
    }

    /// The pictures that are matched: each target's, or two where its alpha is fitted.
    pub(crate) fn pictures(&self) -> Vec<&Picture> {
        self.views.iter().map(|view| &*view.picture).collect()
    }

    /// The displayed colours at a level's samples of one of [`Self::pictures`].
    pub(crate) fn colours_in(
        &self,
        view: usize,
        level: &Level,
        values: &[f32],
    ) -> Result<Vec<[f32; 3]>, RunError> {
        let outputs = (self.views[level.views[view]].derivatives)
            .evaluate(values, &level.samplings[view].batch)?;
        let samples = 0..outputs.tiles() * TILE;
        Ok(samples.map(|sample| outputs.read(sample, COLOUR)).collect())
    }
}

fn steering(values: &[f32], temperatures: PerFamily<f32>) -> At<'_> {
    At {
        values,
        temperatures,
        clamping: Clamping::Leaky,
    }
}
