//! Grows a drawing: adds shapes where the error is, moves the useless ones, and optimises all
//! together. The shader is compiled once, for the full count.

use std::sync::Arc;
use std::time::Duration;

use nalgebra::Vector3;
use rayon::prelude::*;

use super::blobs::{Errors, LEAST_GAIN};
use super::brush::{Brush, Field};
use super::canvas::Canvas;
use super::drawing::{Drawing, Wiring};
use super::shape::{self, Momentum, Stride};
use crate::autodiff::PerFamily;
use crate::engine::RunError;
use crate::fit::{Detail, Level, Moments, Objective, Session, Stage};
use crate::{Error, Picture, Shader};

/// Edges are antialiased in the shader, so no jump needs a gradient.
const PLAIN: PerFamily<f32> = PerFamily([0.0; 4]);
/// An error like that of rounding to 8 bits ends the fit.
const FLOOR: f64 = 1.5e-6;

/// Fractions of a fit: by when it has all its shapes, when it has last replaced one, and for how long
/// before its end the steps shrink.
const GROWN: f32 = 0.35;
const SETTLED: f32 = 0.8;
const SLOWING: f32 = 0.65;
/// Judging the shapes costs about ten steps.
const STEPS_BETWEEN_WEEDINGS: usize = 40;
/// Once it is optimised, a new shape is worth about this many times its first gain.
const PROMISE: f32 = 3.0;
/// Every pixel feels the background, so it moves gently.
const BACKGROUND_STEP: f32 = 0.003;
/// Progress is measured on this many pixels, with a rest of this many times as long in between.
const GAUGE_SAMPLES: usize = 128 * 128;
const GAUGE_REST: u32 = 30;

pub struct Attempt {
    pub drawing: Drawing,
    /// On the canvas.
    pub loss: f64,
    /// The mean time of a step, for each pixel of the canvas, in seconds.
    pub pace: f64,
}

/// Fits up to `count` shapes, in a `fraction` of the session's time or steps, or what is left of them.
pub fn grow(
    canvas: &Canvas,
    brush: &'static Brush,
    count: usize,
    session: &Session,
    fraction: f64,
) -> Result<Attempt, Error> {
    let spacing = (canvas.size.product() / count as f32).sqrt();
    let drawing = Drawing {
        brush,
        size: canvas.size,
        reach: (2.5 * spacing).ceil(),
        background: canvas.background,
        shapes: vec![],
    };
    let mut best = Attempt {
        drawing: drawing.clone(),
        loss: f64::INFINITY,
        pace: 0.0,
    };
    if session.is_over() {
        return Ok(best);
    }
    let began = session.elapsed();
    let shader = drawing.shader(count)?;
    let objective = |picture: &Arc<Picture>| {
        let targets = [picture.clone().into()];
        Objective::new(
            &shader,
            &shader.unfixed(),
            &targets,
            session.settings,
            session.cancel(),
        )
    };
    let (objective, full) = rayon::join(|| objective(&canvas.picture), || objective(&canvas.full));
    let (objective, full) = (objective?, full?);
    // Writing the result compiles as much again.
    session.reserve(session.elapsed() - began);
    let mut growth = Growth {
        session,
        canvas,
        level: objective.level(Detail::sharp(usize::MAX), 0),
        objective,
        gauge: Gauge {
            level: full.level(Detail::sharp(GAUGE_SAMPLES), 0),
            objective: full,
            next: Duration::ZERO,
        },
        wiring: Wiring::new(&shader, brush),
        shader,
        count,
        usual_radius: spacing / 2.0,
        drawing,
        momenta: vec![],
        view: 0,
        background_momentum: Default::default(),
        random: fastrand::Rng::with_seed(session.settings.seed),
    };
    let (began, first_step) = (session.elapsed(), session.steps());
    if let Err(error) = growth.run(fraction, &mut best)
        && error != RunError::Interrupted
    {
        return Err(error.into());
    }
    let work = (session.steps() - first_step).max(1) * canvas.picture.size().area();
    best.pace = session.elapsed().saturating_sub(began).as_secs_f64() / work as f64;
    Ok(best)
}

/// Measures progress against the picture at its own size, as the result will be. The error on the
/// smaller canvas can be many decibels better.
struct Gauge {
    objective: Objective,
    level: Level,
    /// When it may next be used.
    next: Duration,
}

struct Growth<'a> {
    session: &'a Session<'a>,
    canvas: &'a Canvas,
    objective: Objective,
    level: Level,
    gauge: Gauge,
    shader: Shader,
    wiring: Wiring,
    count: usize,
    /// That of shapes which cover the picture evenly.
    usual_radius: f32,
    drawing: Drawing,
    /// One for each shape.
    momenta: Vec<Momentum>,
    background_momentum: [Moments; 3],
    /// Which of the objective's pictures was last searched for blobs.
    view: usize,
    random: fastrand::Rng,
}

impl Growth<'_> {
    /// Leaves its result in `best`, also when it is interrupted.
    fn run(&mut self, fraction: f64, best: &mut Attempt) -> Result<(), RunError> {
        let session = self.session;
        let used = || session.used().unwrap_or(0.0);
        let start = used();
        let end = (start + fraction).min(1.0);
        let (mut planted_at, mut steps_since_planting, mut steps_since_weeding) = (-1.0, 0, 0);
        while used() < end && best.loss > FLOOR {
            let progress = (((used() - start) / (end - start)) as f32).min(1.0);
            // A long fit plants a hundred times, and a short one ten.
            let pause = if steps_since_planting < 5 {
                0.08
            } else {
                0.008
            };
            if planted_at < SETTLED && progress >= planted_at + pause {
                // Slowly at first, since the first shapes are the largest and have farthest to go.
                let grown = ((progress + 0.02) / GROWN).min(1.0).powf(1.5);
                let weeds = steps_since_weeding >= STEPS_BETWEEN_WEEDINGS;
                self.plant((grown * self.count as f32).ceil() as usize, weeds)?;
                (planted_at, steps_since_planting) = (progress, 0);
                if weeds {
                    steps_since_weeding = 0;
                }
            }
            let values = self.wiring.values(&self.drawing);
            let gradient = self
                .objective
                .steering_gradient(&self.level, &values, PLAIN)?;
            session.count_steps(1);
            if gradient.loss < best.loss {
                (best.drawing, best.loss) = (self.drawing.clone(), gradient.loss);
                let stage = if progress < SETTLED {
                    Stage::Growing
                } else {
                    Stage::Polishing
                };
                self.report(stage, &values)?;
            }
            session.wait_while_paused();
            self.step(&gradient.by_wire, ((1.0 - progress) / SLOWING).min(1.0));
            steps_since_planting += 1;
            steps_since_weeding += 1;
        }
        Ok(())
    }

    fn report(&mut self, stage: Stage, values: &[f32]) -> Result<(), RunError> {
        let (began, gauge) = (self.session.elapsed(), &mut self.gauge);
        if began >= gauge.next {
            let score = gauge.objective.score(&gauge.level, values)?;
            (self.session).report_on(Some(&self.shader), stage, values, score);
            gauge.next = began + GAUGE_REST * self.session.elapsed().saturating_sub(began);
        }
        Ok(())
    }

    fn step(&mut self, gradient: &[f64], rate: f32) {
        let Growth {
            drawing, wiring, ..
        } = self;
        let stride = Stride {
            brush: drawing.brush,
            size: drawing.size,
            usual_radius: self.usual_radius,
            rate,
        };
        let shapes = drawing.shapes.par_iter_mut().zip(&mut self.momenta);
        shapes
            .enumerate()
            .with_min_len(512)
            .for_each(|(row, (numbers, momentum))| {
                stride.take(numbers, momentum, &wiring.of_shape(gradient, row));
            });
        let channels = drawing
            .background
            .iter_mut()
            .flatten()
            .zip(&mut self.background_momentum);
        for ((channel, moments), partial) in channels.zip(wiring.of_background(gradient)) {
            *channel =
                (*channel - rate * BACKGROUND_STEP * moments.direction(partial)).clamp(0.0, 1.0);
        }
    }

    /// Adds shapes on top until there are `wanted`. If it `weeds`, it also drops those that do
    /// nothing, and replaces those that are worth less than a new one.
    fn plant(&mut self, wanted: usize, weeds: bool) -> Result<(), RunError> {
        let room = wanted.saturating_sub(self.drawing.shapes.len());
        let values = self.wiring.values(&self.drawing);
        let weakest = if weeds {
            self.weakest(&values)?
        } else {
            vec![]
        };
        if room + weakest.len() == 0 {
            return Ok(());
        }
        let largest = 20 * self.canvas.picture.size().area() / wanted;
        let blobs = self.errors(&values)?.blobs(
            room + weakest.len(),
            largest,
            &mut self.random,
            self.session.cancel(),
        );
        // The best blobs fill the room, and the next challenge the weakest shapes.
        let challenges = blobs.iter().skip(room).map(|blob| PROMISE * blob.gain);
        let mut beaten: Vec<usize> = (weakest.into_iter())
            .zip(challenges.chain(std::iter::repeat(LEAST_GAIN)))
            .map_while(|((row, worth), challenge)| (worth < challenge).then_some(row))
            .collect();
        beaten.sort_unstable();
        for &row in beaten.iter().rev() {
            self.drawing.shapes.remove(row);
            self.momenta.remove(row);
        }
        let Drawing { brush, shapes, .. } = &mut self.drawing;
        let born = blobs.iter().take(room + beaten.len());
        shapes.extend(born.map(|blob| shape::from_blob(brush, blob)));
        self.momenta.resize(shapes.len(), Momentum::default());
        Ok(())
    }

    /// The rows of the twentieth of the shapes that do least, the weakest first, each with its worth.
    fn weakest(&mut self, values: &[f32]) -> Result<Vec<(usize, f32)>, RunError> {
        let curvatures =
            self.objective
                .curvatures(&self.level, values, PLAIN, self.random.u64(..))?;
        let worth = |(row, numbers)| {
            let curvatures = self.wiring.of_shape(&curvatures, row);
            let mean = shape::worth(self.drawing.brush, numbers, &curvatures, self.usual_radius);
            (row, mean * self.level.weight() as f32)
        };
        let mut worths: Vec<_> = self.drawing.shapes.iter().enumerate().map(worth).collect();
        worths.sort_by(|a, b| a.1.total_cmp(&b.1));
        worths.truncate(worths.len().div_ceil(20));
        Ok(worths)
    }

    /// A transparent picture is seen on black and on white by turns, since each hides some shapes.
    fn errors(&mut self, values: &[f32]) -> Result<Errors, RunError> {
        let pictures = self.objective.pictures();
        self.view = (self.view + 1) % pictures.len();
        let (picture, brush) = (pictures[self.view], self.drawing.brush);
        let colours = self.objective.colours_in(self.view, &self.level, values)?;
        let grid = &self.level.samplings[0].grid;
        let samples = grid.along(0..grid.height);
        let drawn: Vec<Vector3<f32>> = samples.map(|sample| colours[sample].into()).collect();
        let lacking = (picture.pixels().rchunks(grid.width).flatten().zip(&drawn))
            .map(|(&[red, green, blue, _], drawn)| Vector3::new(red, green, blue) - drawn)
            .collect();
        let opacities = match (brush.place_of(Field::Tint), brush.place_of(Field::Opacity)) {
            (Some(_), _) => 0.0..=0.0,
            (_, Some(_)) => 0.5..=1.0,
            _ => 1.0..=1.0,
        };
        Ok(Errors {
            width: grid.width,
            drawn,
            lacking,
            opacities,
        })
    }
}
