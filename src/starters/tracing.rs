//! The starter for flat art, which hands the picture to the tracer and measures the shader that it writes.

use std::time::Duration;

use super::Method;
use crate::fit::{Score, Session, Stage};
use crate::trace::{self, Drawing, Options, Raster, glsl};
use crate::{Error, Fitted, Picture, Scene, Shader, Size, Target};

/// About how many pixels can be traced for each second of a budget.
const PIXELS_PER_SECOND: f64 = 1e6;

/// On a large picture, the error is measured on as many pixels as this time allows.
const MOST_MEASURING: Duration = Duration::from_secs(1);
/// About how many of a drawing's numbers are drawn in a second, over all pixels, and how many a pixel costs besides.
const NUMBERS_PER_SECOND: f64 = 3e8;
const PIXEL_NUMBERS: usize = 100;

pub struct Tracing;

impl Method for Tracing {
    fn fit(
        &'static self,
        targets: &[Target],
        count: Option<usize>,
        session: &Session,
    ) -> Result<Fitted, Error> {
        let target = &targets[0];
        let (picture, settings) = (&target.picture, session.settings);
        if picture.pixels().iter().all(|pixel| pixel[3] == 0.0) {
            return Err(Error::EmptyTarget);
        }
        // The result must still be compiled and measured.
        session.reserve(settings.budget.unwrap_or_default() / 16);
        let go_on = || {
            session.wait_while_paused();
            !session.is_over() && session.steps_left() > 0
        };
        let report = |drawing: &Drawing, error: f64| {
            session.count_steps(1);
            if let Ok(shader) = shader(drawing) {
                session.report_on(
                    Some(&shader),
                    Stage::Polishing,
                    &shader.values(),
                    Score { loss: error, error },
                );
            }
        };
        let options = Options {
            detail: settings.detail(),
            count: count.unwrap_or(usize::MAX),
            pixels: settings.budget.map_or(usize::MAX, |budget| {
                (budget.as_secs_f64() * PIXELS_PER_SECOND) as usize
            }),
            go_on: &go_on,
            report: &report,
        };
        let drawing = trace::trace(raster(picture), &options);
        let ending = session.ending();
        session.finish();

        let flat = Drawing::plain(drawing.size, raster(picture).mean());
        let time = session
            .time_left()
            .unwrap_or(Duration::MAX)
            .min(MOST_MEASURING);
        let work = (drawing.numbers() + PIXEL_NUMBERS) as f64 * picture.size().area() as f64;
        let shrink = (time.as_secs_f64() * NUMBERS_PER_SECOND / work).sqrt();
        let longest = picture.size().width.max(picture.size().height);
        let samples = picture
            .size()
            .at_most(((f64::from(longest) * shrink) as u32).max(64));
        let (flat, traced) = (shader(&flat)?, shader(&drawing)?);
        let [before, after] =
            [&flat, &traced].map(|shader| measure(shader, target, samples, session));
        let (before, after) = (before?, after?);
        let (shader, after) = if after.error <= before.error {
            (traced, after)
        } else {
            (flat, before)
        };
        let (free, every_pixel) = (shader.unfixed(), samples == picture.size());
        Ok(Fitted::new(
            shader,
            free,
            [before, after],
            every_pixel,
            session,
            ending,
        ))
    }

    fn suits(&self, target: &Target) -> bool {
        trace::is_flat_art(raster(&target.picture))
    }
}

fn raster(picture: &Picture) -> Raster<'_> {
    Raster {
        width: picture.size().width as usize,
        pixels: picture.pixels(),
    }
}

fn shader(drawing: &Drawing) -> Result<Shader, Error> {
    Shader::from_text("trace.glsl", glsl::write(drawing))
}

/// The squared error over black and over white, at a grid of `samples` of the picture's own pixels.
/// An objective would hold two more copies of a transparent picture for this.
fn measure(
    shader: &Shader,
    target: &Target,
    samples: Size,
    session: &Session,
) -> Result<Score, Error> {
    let size = target.picture.size();
    let scene = Scene::transparent(
        shader,
        &shader.unfixed(),
        &target.inputs,
        size,
        &session.settings.runtime,
    )?;
    let drawn = scene.render_at(samples, &shader.values(), session.cancel())?;
    let nearest = |at: u32, count: u32, all: u32| {
        (u64::from(2 * at + 1) * u64::from(all) / u64::from(2 * count)) as u32
    };
    let mut sum = 0.0;
    for (x, y) in (0..samples.height).flat_map(|y| (0..samples.width).map(move |x| (x, y))) {
        // A scene counts its rows from the bottom.
        let ours = drawn.pixel(x, samples.height - 1 - y);
        let row = size.height - 1 - nearest(y, samples.height, size.height);
        let wanted = target
            .picture
            .pixel(nearest(x, samples.width, size.width), row);
        for channel in 0..3 {
            let on_black = ours[channel] - wanted[channel] * wanted[3];
            sum += f64::from(on_black.powi(2) + (on_black + wanted[3] - ours[3]).powi(2));
        }
    }
    let error = sum / (6 * samples.area()) as f64;
    Ok(Score { loss: error, error })
}
