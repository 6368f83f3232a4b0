//! The starter for flat art, which hands the picture to the tracer and measures the shader that it writes.

use std::time::Duration;

use super::Method;
use crate::fit::{Objective, Score, Session, Stage};
use crate::trace::{self, Drawing, Options, Raster, glsl};
use crate::{Error, Fitted, Picture, Shader, Target};

/// About how many pixels can be traced for each second of a budget.
const PIXELS_PER_SECOND: f64 = 1e6;

/// On a large picture, the error is measured on as many pixels as this time allows.
const MOST_JUDGING: Duration = Duration::from_secs(2);

pub struct Tracing;

impl Method for Tracing {
    fn fit(
        &'static self,
        target: &Target,
        count: Option<usize>,
        session: &Session,
    ) -> Result<Fitted, Error> {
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

        let flat = shader(&Drawing::plain(drawing.size, raster(picture).mean()))?;
        let traced = shader(&drawing)?;
        let objective = |shader: &Shader| {
            let targets = std::slice::from_ref(target);
            Objective::new(
                shader,
                &shader.unfixed(),
                targets,
                settings,
                session.cancel(),
            )
        };
        let objectives = [objective(&traced)?, objective(&flat)?];
        let contenders = [
            (&objectives[0], &traced.values()[..]),
            (&objectives[1], &flat.values()[..]),
        ];
        let time = session
            .time_left()
            .map_or(MOST_JUDGING, |left| left.min(MOST_JUDGING));
        let verdict = objectives[0].judge_each(contenders, Some(time))?;
        let [after, before] = verdict.scores;
        let (shader, after) = if after.loss <= before.loss {
            (traced, after)
        } else {
            (flat, before)
        };
        let free = shader.unfixed();
        Ok(Fitted::new(
            shader,
            free,
            [before, after],
            verdict.every_pixel,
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
