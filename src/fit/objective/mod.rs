//! The error of a render against its targets, and that error's derivatives.
//!
//! Everything is measured on a [`Level`]: the exact, hard render at some of a target's pixels. So
//! the true wires are a zero of the error at every level, and only slopes are ever softened.

mod cells;
mod curvature;
mod edges;
mod kernels;
mod lanes;
mod level;
mod normal;
mod residual;
mod sampling;
mod texture;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub use edges::Edge;
pub(crate) use level::{Detail, Level};
pub(crate) use normal::Normal;
pub(crate) use sampling::Sampling;

use super::{Estimator, Loss, Settings, Temperatures};
use crate::autodiff::PerFamily;
use crate::engine::{Batch, RunError};
use crate::front::Inputs;
use crate::picture::Picture;

use crate::{Error, Scene, Shader};
use kernels::{Kernels, Sweep};
use residual::{COLOUR, Clamping};
use sampling::Window;
use texture::Texture;

/// The samples on which the errors before and after are measured, if there is no time for all.
const FEWEST_JUDGED: usize = 32 * 32;

/// A picture to match, with the inputs under which the shader should draw it. Alpha is a weight.
#[derive(Clone, Debug)]
pub struct Target {
    pub picture: Arc<Picture>,
    pub inputs: Inputs,
}

impl From<Picture> for Target {
    fn from(picture: Picture) -> Target {
        Target {
            picture: Arc::new(picture),
            inputs: Inputs::default(),
        }
    }
}

/// Weighted means over pixels and channels.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Score {
    pub loss: f64,
    /// The squared error of displayed values, whatever the loss.
    pub error: f64,
}

pub(crate) struct Verdict {
    pub scores: [Score; 2],
    pub every_pixel: bool,
}

#[derive(Clone, Debug)]
pub struct Gradient {
    pub loss: f64,
    /// One for each wire, 0 for the fixed.
    pub by_wire: Vec<f64>,
}

/// The peak signal-to-noise ratio in dB for a mean squared error, at most 100.
pub fn psnr(error: f64) -> f64 {
    -10.0 * error.max(1e-10).log10()
}

pub struct Objective<'a> {
    views: Vec<View<'a>>,
    estimator: Estimator,
    /// With the texture loss, it stands in for the pixels' own loss on every level.
    texture: Option<Texture>,
    every_pixel: std::sync::OnceLock<Level>,
}

/// One target, with the shader compiled for it.
pub(crate) struct View<'a> {
    pub picture: Arc<Picture>,
    /// The part of the picture that has weight.
    window: Window,
    kernels: Kernels<'a>,
}

impl<'a> Objective<'a> {
    /// `free` says for each wire whether derivatives are taken against it. Runs end once `interrupted` says so.
    pub fn new(
        shader: &Shader,
        free: &[bool],
        targets: &[Target],
        settings: &Settings,
        interrupted: &'a (dyn Fn() -> bool + Sync),
    ) -> Result<Self, Error> {
        let view = |target: &Target| {
            let scene = Scene::new(
                shader,
                free,
                &target.inputs,
                target.picture.size(),
                &settings.runtime,
            )?;
            let window = Window::of(&target.picture).ok_or(Error::EmptyTarget)?;
            Ok(View {
                picture: target.picture.clone(),
                window,
                kernels: Kernels::new(scene, settings.loss, interrupted),
            })
        };
        let views = targets
            .iter()
            .map(view)
            .collect::<Result<Vec<_>, Error>>()?;
        views.first().ok_or(Error::EmptyTarget)?;
        Ok(Objective {
            texture: (settings.loss == Loss::Texture).then(|| Texture::new(&views)),
            views,
            estimator: settings.estimator,
            every_pixel: Default::default(),
        })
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
        let temperatures = temperatures
            .0
            .map(|held| held.unwrap_or(self.estimator.usual_temperature()));
        self.gradient_with(level, values, PerFamily(temperatures), Clamping::Exact)
    }

    /// The edges in the first target that the free wires move, among about so many samples.
    pub fn edges(&self, values: &[f32], samples: usize) -> Result<Vec<Edge>, RunError> {
        let (view, sampling) = (
            &self.views[0],
            &Sampling::new(&self.views[0].picture, &self.views[0].window, samples, None),
        );
        let outputs = view.kernels.residuals(values, &sampling.batch)?;
        Ok(edges::find(&view.kernels, sampling, values, &outputs)?
            .edges()
            .copied()
            .collect())
    }

    /// The program that [`Self::gradient`] runs on the first target, edges aside.
    pub fn gradient_program(&self) -> crate::ir::Program {
        self.views[0].kernels.derive(Sweep::default()).0.program
    }

    pub(crate) fn level(&self, detail: Detail, seed: u64) -> Level {
        let share = detail.samples.div_ceil(self.views.len());
        Level::new(
            detail,
            self.views
                .iter()
                .map(|view| Sampling::new(&view.picture, &view.window, share, Some(seed)))
                .collect(),
        )
    }

    /// The pixels that have weight, or about that many.
    pub(crate) fn pixels(&self) -> usize {
        self.views.iter().map(|view| view.window.area()).sum()
    }

    /// The temperatures for a level: those held, and otherwise the schedule's.
    pub(crate) fn temperatures(&self, level: &Level, held: Temperatures) -> PerFamily<f32> {
        let scheduled = match self.estimator {
            Estimator::Edges => f32::MIN_POSITIVE,
            Estimator::Sigmoid => 0.5 * level.cell_share(),
        };
        PerFamily(held.0.map(|held| held.unwrap_or(scheduled)))
    }

    /// The temperature at which a jump is felt over a share of the picture's side.
    pub(crate) fn temperature_of_width(&self, level: &Level, share: f32) -> f32 {
        let Sampling { grid, stride, .. } = &level.samplings[0];
        share
            * if self.estimator == Estimator::Edges {
                grid.height as f32 * stride[1]
            } else {
                1.0
            }
    }

    /// As [`Self::gradient`], for going downhill: a channel that is clamped still feels its target.
    pub(crate) fn steering_gradient(
        &self,
        level: &Level,
        values: &[f32],
        temperatures: PerFamily<f32>,
    ) -> Result<Gradient, RunError> {
        self.gradient_with(level, values, temperatures, Clamping::Leaky)
    }

    fn gradient_with(
        &self,
        level: &Level,
        values: &[f32],
        temperatures: PerFamily<f32>,
        clamping: Clamping,
    ) -> Result<Gradient, RunError> {
        match &self.texture {
            Some(texture) => texture.gradient(self, values, temperatures, clamping),
            None => self.pixel_gradient(level, values, temperatures, clamping),
        }
    }

    fn pixel_gradient(
        &self,
        level: &Level,
        values: &[f32],
        temperatures: PerFamily<f32>,
        clamping: Clamping,
    ) -> Result<Gradient, RunError> {
        let mut total = Gradient {
            loss: 0.0,
            by_wire: vec![0.0; values.len()],
        };
        let mean = 1.0 / level.weight();
        for (view, sampling) in self.views.iter().zip(&level.samplings) {
            let with_edges = self.has_edges(view, temperatures);
            let sweep = Sweep {
                clamping,
                outputs: with_edges,
                ..self.sweep(temperatures)
            };
            let (outcome, slots) =
                view.kernels
                    .sweep(sweep, values, temperatures, &sampling.batch)?;
            total.loss += mean * outcome.sums[slots.len()];
            for (slot, sum) in slots.iter().zip(&outcome.sums) {
                slot.iter()
                    .for_each(|slot| total.by_wire[slot.wire as usize] += 2.0 * mean * sum);
            }
            if with_edges {
                let found = edges::find(&view.kernels, sampling, values, &outcome.samples)?;
                found.add_gradient(
                    sampling,
                    &outcome.samples,
                    temperatures,
                    2.0 * mean,
                    &mut total.by_wire,
                );
            }
        }
        Ok(total)
    }

    fn has_edges(&self, view: &View, temperatures: PerFamily<f32>) -> bool {
        self.estimator == Estimator::Edges
            && temperatures.0.iter().any(|&temperature| temperature > 0.0)
            && view.kernels.has_jumps()
    }

    fn sweep(&self, temperatures: PerFamily<f32>) -> Sweep {
        Sweep {
            kernels: PerFamily(
                temperatures
                    .0
                    .map(|temperature| self.estimator == Estimator::Sigmoid && temperature > 0.0),
            ),
            ..Sweep::default()
        }
    }

    /// The level's own loss, pooled and blurred as it is, and the plain error of its samples.
    pub(crate) fn score(&self, level: &Level, values: &[f32]) -> Result<Score, RunError> {
        self.with_texture(self.pixel_score(level, values)?, values)
    }

    /// A score of pixels, with the texture loss in place of theirs if that is the one in use.
    pub(crate) fn with_texture(&self, mut score: Score, values: &[f32]) -> Result<Score, RunError> {
        if let Some(texture) = &self.texture {
            score.loss = texture.loss(self, values)?;
        }
        Ok(score)
    }

    fn pixel_score(&self, level: &Level, values: &[f32]) -> Result<Score, RunError> {
        let mut score = Score::default();
        for (index, view) in self.views.iter().enumerate() {
            let outputs = view
                .kernels
                .residuals(values, &level.samplings[index].batch)?;
            score.loss += level.squared_residual(index, &outputs) / level.weight();
            score.error += level.samplings[index].squared_error(&outputs) / level.weight();
        }
        Ok(score)
    }

    /// The displayed colours at a level's samples of the first target.
    pub(crate) fn colours(&self, level: &Level, values: &[f32]) -> Result<Vec<[f32; 3]>, RunError> {
        let outputs: Batch = self.views[0]
            .kernels
            .residuals(values, &level.samplings[0].batch)?;
        Ok((0..outputs.tiles() * crate::engine::TILE)
            .map(|sample| outputs.read(sample, COLOUR))
            .collect())
    }

    /// About how long [`Self::judge`] takes on every pixel.
    pub(crate) fn time_to_judge(&self, values: &[f32]) -> Result<Duration, RunError> {
        let level = self.level(Detail::sharp(FEWEST_JUDGED), 0);
        self.pixel_score(&level, values)?;
        let began = Instant::now();
        self.pixel_score(&level, values)?;
        Ok(began
            .elapsed()
            .mul_f64(2.0 * self.pixels() as f64 / FEWEST_JUDGED as f64))
    }

    /// Scores two sets of values on every pixel, or on as many as there is time for.
    pub(crate) fn judge(
        &self,
        contenders: [&[f32]; 2],
        time: Option<Duration>,
    ) -> Result<Verdict, RunError> {
        // Scattered samples are several times slower than neighbours, so the estimate is high.
        let share = time.map_or(Ok(1.0), |time| {
            self.time_to_judge(contenders[0])
                .map(|needed| 2.0 * time.div_duration_f64(needed))
        })?;
        if share < 1.0 {
            let level = self.level(
                Detail::sharp(
                    FEWEST_JUDGED
                        .max((self.pixels() as f64 * share / 2.0) as usize)
                        .min(1 << 20),
                ),
                0,
            );
            return Ok(Verdict {
                scores: [
                    self.pixel_score(&level, contenders[0])?,
                    self.pixel_score(&level, contenders[1])?,
                ],
                every_pixel: false,
            });
        }
        let bands = self
            .views
            .iter()
            .flat_map(|view| view.window.bands().map(move |band| (view, band)));
        let judge_band = |(view, band): (&View, Window)| {
            let band = Sampling::new(&view.picture, &band, usize::MAX, None);
            let sums = |values| {
                let outputs = view.kernels.residuals(values, &band.batch)?;
                Ok::<_, RunError>([
                    level::sum_of_squares(&outputs),
                    band.squared_error(&outputs),
                ])
            };
            Ok((band.weight, [sums(contenders[0])?, sums(contenders[1])?]))
        };
        let judged: Vec<_> = bands
            .collect::<Vec<_>>()
            .into_par_iter()
            .map(judge_band)
            .collect::<Result<_, RunError>>()?;
        let weight: f64 = judged.iter().map(|band| band.0).sum();
        let mean = |contender: usize, measure: usize| {
            judged
                .iter()
                .map(|band| band.1[contender][measure])
                .sum::<f64>()
                / weight
        };
        Ok(Verdict {
            scores: [0, 1].map(|contender| Score {
                loss: mean(contender, 0),
                error: mean(contender, 1),
            }),
            every_pixel: true,
        })
    }
}
