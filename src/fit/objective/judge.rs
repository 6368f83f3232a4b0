//! Measures a fit's result: on every pixel, or on as many as there is time for.

use std::time::Duration;

use rayon::prelude::*;

use super::level::sum_of_squares;
use super::{Detail, Objective, Score, Window};
use crate::engine::RunError;
use crate::render::Sampling;

/// The samples on which a result is measured if there is no time for all, and on which that time is estimated.
const FEWEST_SAMPLES: usize = 32 * 32;
const MOST_SAMPLES: usize = 1 << 20;

type Contenders<'a> = [(&'a Objective, &'a [f32]); 2];

pub(crate) struct Verdict {
    pub scores: [Score; 2],
    pub every_pixel: bool,
}

impl Objective {
    /// How long a render takes for each of its samples, with all threads at work. Neighbouring
    /// samples are quicker than these, which are scattered.
    pub(crate) fn seconds_a_sample(&self, values: &[f32]) -> Result<f64, RunError> {
        let sample = || self.pixel_score(&self.level(Detail::sharp(FEWEST_SAMPLES), 0), values);
        Ok(self.cancel.time(sample)?.as_secs_f64() / FEWEST_SAMPLES as f64)
    }

    /// About how long [`Self::judge`] takes on every pixel, at most.
    pub(crate) fn time_to_judge(&self, values: &[f32]) -> Result<Duration, RunError> {
        let seconds = 2.0 * self.pixels() as f64 * self.seconds_a_sample(values)?;
        Ok(Duration::from_secs_f64(seconds))
    }

    /// Scores two sets of values within `time`.
    pub(crate) fn judge(
        &self,
        contenders: [&[f32]; 2],
        time: Option<Duration>,
    ) -> Result<Verdict, RunError> {
        self.judge_each(contenders.map(|values| (self, values)), time)
    }

    /// The same where each contender is drawn by an objective of its own, for this one's targets.
    pub(crate) fn judge_each(
        &self,
        contenders: Contenders,
        time: Option<Duration>,
    ) -> Result<Verdict, RunError> {
        let mut verdict = self.judge_pixels(contenders, time)?;
        if let Some(whole) = &self.whole {
            for (score, (own, values)) in verdict.scores.iter_mut().zip(contenders) {
                score.loss = whole.loss(own, values)?;
            }
        }
        Ok(verdict)
    }

    fn judge_pixels(
        &self,
        contenders: Contenders,
        time: Option<Duration>,
    ) -> Result<Verdict, RunError> {
        let mut affordable = match time {
            Some(time) => time.div_duration_f64(self.time_to_judge(contenders[0].1)?),
            None => 1.0,
        };
        if affordable >= 0.5 || self.pixels() <= FEWEST_SAMPLES {
            if let Some(scores) = self.score_every_pixel(contenders, time)? {
                return Ok(Verdict {
                    scores,
                    every_pixel: true,
                });
            }
            // The estimate was wrong, and the time is gone.
            affordable = affordable.min(1.0) / 50.0;
        }
        let samples = (self.pixels() as f64 * affordable / 2.0) as usize;
        let level = self.level(
            Detail::sharp(samples.clamp(FEWEST_SAMPLES, MOST_SAMPLES)),
            0,
        );
        let [first, second] = contenders.map(|(own, values)| own.pixel_score(&level, values));
        Ok(Verdict {
            scores: [first?, second?],
            every_pixel: false,
        })
    }

    /// None if it would take longer than `time`.
    fn score_every_pixel(
        &self,
        contenders: Contenders,
        time: Option<Duration>,
    ) -> Result<Option<[Score; 2]>, RunError> {
        let end = time.map(|time| self.cancel.elapsed() + time);
        let bands: Vec<_> = (self.views.iter().enumerate())
            .flat_map(|(index, view)| view.window.bands().map(move |band| (index, band)))
            .collect();
        // The weight of a band, then each contender's loss and error, all as sums.
        let sums_of = |(index, band): (usize, Window)| {
            if end.is_some_and(|end| self.cancel.elapsed() > end) {
                return Err(RunError::Interrupted);
            }
            let band = Sampling::new(&self.views[index].picture, &band, usize::MAX, None);
            let mut sums = vec![band.weight()];
            for (own, values) in contenders {
                let outputs = own.views[index].derivatives.evaluate(values, &band.batch)?;
                sums.extend([sum_of_squares(&outputs), band.squared_error(&outputs)]);
            }
            Ok(sums)
        };
        let sums: Vec<_> = match bands.into_par_iter().map(sums_of).collect() {
            Err(RunError::Interrupted) => return Ok(None),
            sums => sums?,
        };
        let total = |place: usize| sums.iter().map(|sums| sums[place]).sum::<f64>();
        Ok(Some([1, 3].map(|place| Score {
            loss: total(place) / total(0),
            error: total(place + 1) / total(0),
        })))
    }
}
