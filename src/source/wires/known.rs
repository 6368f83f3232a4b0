//! Numbers that are known by their value: constants of mathematics, of hashes and of standard formulas.

use std::f32::consts::{
    E, FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, GOLDEN_RATIO, LN_2,
    PI, SQRT_2, TAU,
};

use crate::source::code::Code;
use crate::source::flow::{Expr, is_near};

const SQRT_3: f32 = 1.732_050_8;
/// People shorten these as far as 3.14, 6.28 and 1.57.
const TURNS: [f32; 3] = [PI, TAU, FRAC_PI_2];
/// And these, which lay out hexagons and diagonals, as far as 0.866.
const ROOTS: [f32; 5] = [SQRT_2, FRAC_1_SQRT_2, SQRT_3, SQRT_3 / 2.0, 1.0 / SQRT_3];
const THREE_DIGITS: f32 = 6e-4;
const OTHER_CONSTANTS: [f32; 11] = [
    FRAC_PI_3,
    FRAC_PI_4,
    FRAC_PI_6,
    2.0 * TAU,
    FRAC_1_PI,
    1.0 / TAU,
    PI / 180.0,
    180.0 / PI,
    E,
    LN_2,
    GOLDEN_RATIO,
];
const FIVE_DIGITS: f32 = 2e-5;
/// The least factor that makes noise of `fract(sin(x) * factor)`.
const HASH_FACTOR: f32 = 1000.0;

/// The numbers of formulas that are copied whole. Each counts only where all of its set are.
pub(super) const FORMULAS: [&[f32]; 9] = [
    // The luma of Rec. 601 and of Rec. 709.
    &[0.299, 0.587, 0.114],
    &[0.3, 0.59, 0.11],
    &[0.2126, 0.7152, 0.0722],
    // The sRGB curve.
    &[12.92, 1.055, 0.055, 0.040_45],
    &[12.92, 1.055, 0.055, 0.003_130_8],
    // The usual fit to the ACES tone curve.
    &[2.51, 0.03, 2.43, 0.59, 0.14],
    // The quintic ease, a hue's six sectors, and the polynomial of simplex noise.
    &[6.0, 15.0, 10.0],
    &[6.0, 4.0, 2.0, 3.0, 1.0],
    &[289.0, 34.0],
];

/// Whether a literal is a constant such as π, or spells one as `acos(-1.0)` does.
pub(super) fn is_math_constant(value: f32, expr: Expr) -> bool {
    let call = expr.parent();
    let in_list = call.is_some_and(|call| call.constructs() && call.arity() > 2);
    let spells_pi = match call.filter(|call| call.arity() == 1).map(Expr::word) {
        Some("acos" | "asin" | "atan") => [-1.0, 0.0, 1.0].contains(&value),
        Some("radians") => [180.0, 360.0].contains(&value),
        Some("sqrt") => [2.0, 3.0, 5.0].contains(&value),
        _ => false,
    };
    let near = |constants: &[f32], tolerance| is_near(value.abs(), constants, tolerance);
    spells_pi
        || near(&TURNS, if in_list { FIVE_DIGITS } else { THREE_DIGITS })
        || !in_list && (near(&OTHER_CONSTANTS, FIVE_DIGITS) || near(&ROOTS, FIVE_DIGITS))
}

/// Whether a literal may be a square root in three digits, though it could be a design's own.
pub(super) fn may_be_a_root(value: f32) -> bool {
    is_near(value.abs(), &ROOTS, THREE_DIGITS)
}

/// Whether the `fract` whose bracket is at `open` holds a sine times a large number.
pub(in crate::source) fn scrambles_a_sine(code: &Code, open: usize) -> bool {
    let factors = || code.outermost(code.inside(open));
    let is_large = |at: usize| {
        code.text(at)
            .parse()
            .is_ok_and(|factor: f32| factor >= HASH_FACTOR)
            && !code.is_word(at)
    };
    let multiplies = |at: usize| code.before(at) == "*" || code.is(at + 1, "*");
    factors().any(|at| matches!(code.text(at), "sin" | "cos"))
        && factors().any(|at| is_large(at) && multiplies(at))
}
