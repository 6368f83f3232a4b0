//! Fewer samples for a shader that is slow to draw, so that its fit still takes many steps.

use std::time::Duration;

use super::Settings;

/// The samples of a search's finest level, where time allows. An edge is placed as well by these
/// samples of a large picture as by all those of a small one.
pub const MOST_SAMPLES: usize = 288 * 288;
const FEWEST_SAMPLES: usize = 16 * 16;
/// A budget should pay for so many renders of the finest level.
const RENDERS: u32 = 250;
/// However short the budget, a render that takes no longer than this keeps all its samples.
const QUICK: Duration = Duration::from_millis(25);
/// The budget to plan for when there is none.
const PATIENT: Duration = Duration::from_secs(30);

/// The most samples that one render may have.
#[derive(Clone, Copy, Debug, Default)]
pub struct Thinning(Option<usize>);

impl Thinning {
    /// A fit with a limit on its steps is never thinned, so that it gives the same result every time.
    pub fn new(seconds_a_sample: f64, settings: &Settings) -> Thinning {
        let render = QUICK.max(settings.budget.unwrap_or(PATIENT) / RENDERS);
        let most = (render.as_secs_f64() / seconds_a_sample) as usize;
        Thinning((settings.steps.is_none() && most < MOST_SAMPLES).then_some(most))
    }

    pub fn is_needed(self) -> bool {
        self.0.is_some()
    }

    /// How many to take where `samples` are wanted. Fine levels give up more than coarse ones.
    pub fn of(self, samples: usize) -> usize {
        let fraction = (samples as f64 / MOST_SAMPLES as f64).sqrt().min(1.0);
        let thinned = |most: usize| ((most as f64 * fraction) as usize).max(FEWEST_SAMPLES);
        samples.min(self.0.map_or(usize::MAX, thinned))
    }
}

#[test]
fn only_a_slow_shader_is_thinned_and_its_levels_keep_their_order() {
    let timed = Settings {
        budget: Some(Duration::from_secs(10)),
        ..Settings::default()
    };
    let counted = Settings {
        steps: Some(100),
        ..timed.clone()
    };
    let wanted = [64, 32 * 32, 64 * 64, MOST_SAMPLES];
    let levels = |seconds, settings| wanted.map(|all| Thinning::new(seconds, settings).of(all));
    assert_eq!(levels(1e-7, &timed), wanted);
    assert_eq!(levels(0.0, &timed), wanted);
    assert_eq!(levels(1e-5, &counted), wanted);
    let thinned = levels(1e-5, &timed);
    assert!(thinned.is_sorted() && thinned[0] == 64 && (3999..=4000).contains(&thinned[3]));
    assert_eq!(levels(1.0, &timed)[3], FEWEST_SAMPLES);
}
