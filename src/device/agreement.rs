//! Whether a GPU's result is near enough to the CPU's.
//!
//! WGSL leaves infinities, NaNs and subnormal numbers to the driver, so only its results can show
//! that a shader depends on them.

use crate::engine::{Outcome, TILE};

/// What rounding may leave of a sample that should be zero.
const NOISE: f64 = 1e-6;

/// How far a result may be from the CPU's, as a fraction of its size.
#[derive(Clone, Copy)]
pub struct Tolerance(f64);

impl Tolerance {
    pub const EXACT: Tolerance = Tolerance(0.01);
    /// Such errors come and go with the wires, so this leaves room for the runs between checks.
    pub const APPROXIMATE: Tolerance = Tolerance(0.001);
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

pub fn verdict(got: &Outcome, expected: &Outcome, tolerance: Tolerance) -> Verdict {
    let [a, b] =
        [got, expected].map(|outcome| bytemuck::cast_slice::<_, f32>(outcome.samples.columns()));
    let samples = (expected.samples.tiles() * TILE) as f64;
    if is_near(&got.sums, &expected.sums, tolerance, NOISE * samples)
        && is_near(a, b, tolerance, NOISE * (b.len() as f64).sqrt())
    {
        Verdict::Agrees
    } else if expected.sums.iter().all(|sum| sum.is_finite()) && b.iter().all(|b| b.is_finite()) {
        Verdict::Differs
    } else {
        Verdict::Unclear
    }
}

/// The largest entry is judged apart, or a loss would hide the error of a gradient far below it.
fn is_near<T: Copy + Into<f64>>(
    got: &[T],
    expected: &[T],
    Tolerance(fraction): Tolerance,
    noise: f64,
) -> bool {
    let (mut largest, mut rest) = ([0.0; 2], [0.0; 2]);
    for (&got, &expected) in got.iter().zip(expected) {
        let (got, expected): (f64, f64) = (got.into(), expected.into());
        if got.is_finite() != expected.is_finite() {
            return false;
        }
        if expected.is_finite() {
            let mut squares = [(got - expected).powi(2), expected.powi(2)];
            if squares[1] > largest[1] {
                std::mem::swap(&mut squares, &mut largest);
            }
            rest = [rest[0] + squares[0], rest[1] + squares[1]];
        }
    }
    [largest, rest]
        .iter()
        .all(|[error, size]| error.sqrt() <= fraction * size.sqrt() + noise)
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
            assert_eq!(
                verdict(&outcome(got), &outcome(expected), Tolerance::EXACT),
                wanted
            );
        }
    }

    #[test]
    fn a_large_loss_hides_no_error_in_a_small_gradient() {
        let outcome = |partial| Outcome {
            samples: crate::engine::Batch::zeroed(1, 0),
            sums: vec![partial, 0.5, 900.0],
        };
        let judge = |partial, tolerance| verdict(&outcome(partial), &outcome(1.0), tolerance);
        assert_eq!(judge(1.1, Tolerance::EXACT), Verdict::Differs);
        assert_eq!(judge(1.005, Tolerance::EXACT), Verdict::Agrees);
        assert_eq!(judge(1.005, Tolerance::APPROXIMATE), Verdict::Differs);
    }
}
