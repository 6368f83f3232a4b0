//! Spot checks of a GPU against the CPU.
//!
//! WGSL leaves infinities, NaNs and subnormal numbers to the driver, so only its results can show
//! that a shader depends on them.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::engine::{Outcome, TILE};
use crate::gpu::lock;

/// Each check comes after this many times as many runs as the last.
const SPACING: u64 = 16;
const TOLERANCE: f64 = 0.01;
/// What rounding may leave of a sample that should be zero.
const NOISE: f64 = 1e-6;

/// For each size of job that a kernel has run, when it is checked next. The first always is.
#[derive(Default)]
pub struct Audit(Mutex<FxHashMap<u32, Tally>>);

#[derive(Default)]
struct Tally {
    runs: u64,
    next_check: u64,
}

impl Audit {
    /// Counts a run. Checks stay due until one is passed.
    pub fn is_due(&self, size: u32) -> bool {
        let mut tallies = lock(&self.0);
        let tally = tallies.entry(size).or_default();
        tally.runs += 1;
        tally.runs >= tally.next_check
    }

    pub fn pass(&self, size: u32) {
        let mut tallies = lock(&self.0);
        let tally = tallies.entry(size).or_default();
        tally.next_check = SPACING * tally.runs;
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The sums, and the samples, are each near what is expected, and finite in the same places.
    Agrees,
    Differs,
    /// Not all that is expected is finite. How far a NaN spreads in a sweep depends on which lanes
    /// branch together, and such a sweep is done again with more care.
    Unclear,
}

pub fn verdict(got: &Outcome, expected: &Outcome) -> Verdict {
    let [a, b] =
        [got, expected].map(|outcome| bytemuck::cast_slice::<_, f32>(outcome.samples.columns()));
    let samples = (expected.samples.tiles() * TILE) as f64;
    if is_near(&got.sums, &expected.sums, NOISE * samples)
        && is_near(a, b, NOISE * (b.len() as f64).sqrt())
    {
        Verdict::Agrees
    } else if expected.sums.iter().all(|sum| sum.is_finite()) && b.iter().all(|b| b.is_finite()) {
        Verdict::Differs
    } else {
        Verdict::Unclear
    }
}

fn is_near<T: Copy + Into<f64>>(got: &[T], expected: &[T], noise: f64) -> bool {
    let (mut error, mut size) = (0.0, 0.0);
    for (&got, &expected) in got.iter().zip(expected) {
        let (got, expected): (f64, f64) = (got.into(), expected.into());
        if got.is_finite() != expected.is_finite() {
            return false;
        }
        if expected.is_finite() {
            error += (got - expected).powi(2);
            size += expected.powi(2);
        }
    }
    f64::sqrt(error) <= TOLERANCE * f64::sqrt(size) + noise
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_agree_only_within_a_hundredth_or_the_noise() {
        let outcome = |(sample, sum): (f32, f64)| Outcome {
            samples: crate::engine::Batch::of_points(&[[sample]], 0.0),
            sums: vec![sum],
        };
        let cases = [
            ((1.001, 2.002), (1.0, 2.0), Verdict::Agrees),
            ((1e-7, 1e-6), (0.0, 0.0), Verdict::Agrees),
            ((f32::NAN, 2.0), (f32::NAN, 2.0), Verdict::Agrees),
            ((1.1, 2.0), (1.0, 2.0), Verdict::Differs),
            ((1.0, 2.2), (1.0, 2.0), Verdict::Differs),
            ((f32::NAN, 2.0), (1.0, 2.0), Verdict::Differs),
            ((1.0, 2.0), (1.0, f64::NAN), Verdict::Unclear),
        ];
        for (got, expected, wanted) in cases {
            assert_eq!(verdict(&outcome(got), &outcome(expected)), wanted);
        }
    }

    #[test]
    fn checks_grow_rarer_for_each_size_of_job() {
        let audit = Audit::default();
        for size in [3, 7] {
            let checked = (1..1000).filter(|_| audit.is_due(size));
            let checked: Vec<_> = checked.inspect(|_| audit.pass(size)).collect();
            assert_eq!(checked, [1, 16, 256]);
        }
    }
}
