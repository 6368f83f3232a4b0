//! Grows a drawing: adds shapes where the error is, moves the useless ones, and optimises all
//! together. The shader is compiled once, for the full count.

use std::sync::Arc;

use nalgebra::{Vector2, Vector3};
use rayon::prelude::*;

use super::blobs::Errors;
use super::drawing::{Drawing, Wiring};
use super::shape::{self, COLOUR_STEP, Momentum, Stride};
use super::starter::{Field, Starter};
use crate::autodiff::PerFamily;
use crate::engine::RunError;
use crate::fit::{Detail, Level, Moments, Objective, Session, Stage};
use crate::{Error, Picture, Shader, Size, Target};

/// Edges are antialiased in the shader, so no jump needs a gradient.
const PLAIN: PerFamily<f32> = PerFamily([0.0; 4]);
/// An error below that of rounding to 8 bits ends the fit.
const FLOOR: f64 = 1.5e-6;

/// The picture at the size at which it is fitted.
pub struct Canvas {
    pub picture: Arc<Picture>,
    /// That size before rounding, which has the true aspect.
    size: Vector2<f32>,
}

impl Canvas {
    /// Scales the picture down to about so many pixels.
    pub fn new(picture: &Picture, pixels: usize) -> Canvas {
        let Size { width, height } = picture.size();
        let full = Vector2::new(width as f32, height as f32);
        let scale = (pixels as f32 / full.product()).sqrt().min(1.0);
        let size = full * (full.min() * scale).ceil() / full.min();
        let [width, height] = [size.x, size.y].map(|side| side.round() as u32);
        Canvas {
            picture: Arc::new(picture.resized(Size { width, height })),
            size,
        }
    }
}

/// The mean colour, by weight, and the mean weight.
pub fn mean(picture: &Picture) -> [f32; 4] {
    picture
        .resized(Size {
            width: 1,
            height: 1,
        })
        .pixel(0, 0)
}

pub fn flat_colour(picture: &Picture) -> [f32; 3] {
    let [red, green, blue, _] = mean(picture);
    [red, green, blue]
}

pub struct Attempt {
    pub drawing: Drawing,
    /// The loss on the canvas.
    pub error: f64,
}

/// Fits up to `count` shapes, until the session has used the share `until` of its time or steps.
pub fn grow(
    canvas: &Canvas,
    starter: Starter,
    count: usize,
    session: &Session,
    until: f64,
) -> Result<Attempt, Error> {
    let spacing = (canvas.size.product() / count as f32).sqrt();
    let drawing = Drawing {
        starter,
        size: canvas.size,
        softness: 0.0,
        reach: (3.0 * spacing).ceil(),
        background: flat_colour(&canvas.picture),
        shapes: vec![],
    };
    let mut best = Attempt {
        drawing: drawing.clone(),
        error: f64::INFINITY,
    };
    if session.is_over() {
        return Ok(best);
    }
    let (began, used_before) = (session.elapsed(), session.used().unwrap_or(0.0));
    let shader = drawing.shader(count)?;
    let wiring = Wiring::new(&shader, starter);
    let mut free = shader.unfixed();
    wiring
        .softness()
        .into_iter()
        .for_each(|wire| free[wire] = true);
    let target = Target {
        picture: canvas.picture.clone(),
        inputs: Default::default(),
    };
    let interrupted = || session.is_over();
    let objective = Objective::new(&shader, &free, &[target], session.settings, &interrupted)?;
    // Writing the result compiles as much again.
    session.reserve(session.elapsed() - began);
    let mut growth = Growth {
        session,
        canvas,
        level: objective.level(Detail::sharp(usize::MAX), 0),
        objective,
        shader,
        wiring,
        count,
        spacing,
        drawing,
        momenta: vec![],
        background_momentum: Default::default(),
        random: fastrand::Rng::with_seed(session.settings.seed),
    };
    match growth.run(until - used_before, &mut best) {
        Ok(()) | Err(RunError::Interrupted) => Ok(best),
        Err(error) => Err(error.into()),
    }
}

struct Growth<'a> {
    session: &'a Session<'a>,
    canvas: &'a Canvas,
    objective: Objective<'a>,
    level: Level,
    shader: Shader,
    wiring: Wiring,
    count: usize,
    /// Between shapes, were they spread evenly.
    spacing: f32,
    drawing: Drawing,
    /// One for each shape.
    momenta: Vec<Momentum>,
    background_momentum: [Moments; 3],
    random: fastrand::Rng,
}

impl Growth<'_> {
    /// Takes a `share` of the session's time or steps. Leaves its result in `best`, also when it is interrupted.
    fn run(&mut self, share: f64, best: &mut Attempt) -> Result<(), RunError> {
        let session = self.session;
        let used = || session.used().unwrap_or(0.0);
        let (start, end) = (used(), (used() + share).min(1.0));
        let (grown, settled) = (0.4, 0.8);
        let (mut last_round, mut last_weeding) = (f32::NEG_INFINITY, (0.0, session.steps()));
        while used() < end && best.error > FLOOR {
            let progress = ((used() - start) / (end - start)) as f32;
            if self.wiring.softness().is_some() {
                self.drawing.softness = 0.1 * self.spacing * (1.0 - progress / settled).max(0.0);
            }
            if last_round < settled && progress >= last_round + 0.01 {
                let weeds = progress > last_weeding.0 && session.steps() >= last_weeding.1 + 40;
                let share = ((progress + 0.02) / grown).min(1.0).powf(1.5);
                self.plant((share * self.count as f32).ceil() as usize, weeds)?;
                last_round = progress;
                if weeds {
                    last_weeding = (progress, session.steps());
                }
            }
            let values = self.wiring.values(&self.drawing);
            let gradient = self
                .objective
                .steering_gradient(&self.level, &values, PLAIN)?;
            // Blurred edges can score better, but are only a means to place crisp ones.
            if gradient.loss < best.error || self.drawing.softness < best.drawing.softness {
                *best = Attempt {
                    drawing: self.drawing.clone(),
                    error: gradient.loss,
                };
                let stage = if progress < settled {
                    Stage::Growing
                } else {
                    Stage::Polishing
                };
                session.report_on(Some(&self.shader), stage, &values, best.error);
            }
            session.wait_while_paused();
            self.step(&gradient.by_wire, ((1.0 - progress) / 0.7).min(1.0));
            session.count_steps(1);
        }
        Ok(())
    }

    fn step(&mut self, gradient: &[f64], rate: f32) {
        let Growth {
            drawing, wiring, ..
        } = self;
        let stride = Stride {
            starter: drawing.starter,
            size: drawing.size,
            usual_radius: self.spacing / 2.0,
            rate,
            length_step: 0.04,
            colour_step: COLOUR_STEP,
            opacity_step: COLOUR_STEP,
            power: 0.75,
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
            .zip(&mut self.background_momentum);
        for ((channel, moments), slope) in channels.zip(wiring.of_background(gradient)) {
            *channel =
                (*channel - rate * 0.3 * COLOUR_STEP * moments.direction(slope)).clamp(0.0, 1.0);
        }
    }

    /// Adds shapes on top until there are `wanted`. If it `weeds`, new ones also replace those that are worth less.
    fn plant(&mut self, wanted: usize, weeds: bool) -> Result<(), RunError> {
        let (starter, present) = (self.drawing.starter, self.drawing.shapes.len());
        let room = wanted.saturating_sub(present);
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
        let mut blobs =
            self.errors(&values)?
                .blobs(room + weakest.len(), largest, &mut self.random);
        // The best blobs fill the room, and the next challenge the weakest shapes.
        let mut beaten: Vec<usize> = (weakest.iter().zip(blobs.iter().skip(room)))
            .take_while(|((_, worth), blob)| *worth < 2.0 * blob.gain)
            .map(|((row, _), _)| *row)
            .collect();
        blobs.truncate(room + beaten.len());
        beaten.sort_unstable();
        for &row in beaten.iter().rev() {
            self.drawing.shapes.remove(row);
            self.momenta.remove(row);
        }
        self.drawing
            .shapes
            .extend(blobs.iter().map(|blob| shape::from_blob(starter, blob)));
        self.momenta
            .resize(self.drawing.shapes.len(), Momentum::default());
        Ok(())
    }

    /// The rows of the few shapes that do least, the weakest first, and what each is worth.
    fn weakest(&mut self, values: &[f32]) -> Result<Vec<(usize, f32)>, RunError> {
        let curvatures =
            self.objective
                .curvatures(&self.level, values, PLAIN, self.random.u64(..))?;
        let worth = |(row, numbers)| {
            let curvatures = self.wiring.of_shape(&curvatures, row);
            let mean = shape::worth(
                self.drawing.starter,
                numbers,
                &curvatures,
                self.spacing / 2.0,
            );
            (row, mean * self.level.weight() as f32)
        };
        let mut worths: Vec<_> = self.drawing.shapes.iter().enumerate().map(worth).collect();
        worths.sort_by(|a, b| a.1.total_cmp(&b.1));
        worths.truncate(worths.len().div_ceil(20));
        Ok(worths)
    }

    fn errors(&self, values: &[f32]) -> Result<Errors, RunError> {
        let (picture, starter) = (&self.canvas.picture, self.drawing.starter);
        let (colours, grid) = (
            self.objective.colours(&self.level, values)?,
            &self.level.samplings[0].grid,
        );
        let drawn: Vec<Vector3<f32>> = (0..grid.height)
            .flat_map(|y| (0..grid.width).map(move |x| grid.sample(x, y)))
            .map(|sample| colours[sample].into())
            .collect();
        let lacking = (picture.pixels().rchunks(grid.width).flatten().zip(&drawn))
            .map(|(&[red, green, blue, _], drawn)| Vector3::new(red, green, blue) - drawn)
            .collect();
        let opacities = match (
            starter.place_of(Field::Tint),
            starter.place_of(Field::Opacity),
        ) {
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
