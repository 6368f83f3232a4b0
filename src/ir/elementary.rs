//! Each [`Func`] written in [`Op`]s, so that every back end can give the same bits.
//!
//! The polynomials are minimax fits, good to about 1e-7.

use std::f32::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, PI};

use super::{Def, Func, Op, Value};

const SIGN: u32 = 1 << 31;
/// Adding this rounds a float to an integer, and leaves that integer in the low bits.
const ROUNDER: f32 = 12_582_912.0;

impl Func {
    pub(super) fn expand<'b>(self, a: Value<'b>, b: Value<'b>) -> Value<'b> {
        match self {
            Func::Neg => a.binary(Op::BitXor, SIGN),
            Func::Abs => a.binary(Op::BitAnd, !SIGN),
            Func::Sign => only(a.greater(0.0), 1.0).binary(Op::BitOr, only(a.less(0.0), -1.0)),
            Func::Step => only(a.at_most(b), 1.0),
            Func::Sin | Func::Cos => sinusoid(self, a),
            Func::Exp2 => exp2(a),
            Func::Log2 => log2(a),
            Func::Pow => (b * a.call(Func::Log2)).call(Func::Exp2),
            Func::Atan2 => atan2(a, b),
            Func::ToInt => at_most(a, 2_147_483_520.0).unary(Op::Convert),
            Func::ToUint => to_uint(a),
            Func::FromUint => from_uint(a),
            Func::Detach | Func::Surrogate | Func::Taped => a,
            Func::AcrossX | Func::AcrossY => unreachable!("the `quads` pass runs first"),
        }
    }
}

/// `value` where `condition` holds, and zero elsewhere.
fn only(condition: Value, value: f32) -> Value {
    condition.binary(Op::BitAnd, value)
}

/// Unlike `x.min(limit)`, this and [`within`] keep a NaN.
fn at_most(x: Value, limit: f32) -> Value {
    x.builder.float(limit).min(x)
}

fn within(x: Value, low: f32, high: f32) -> Value {
    at_most(x.builder.float(low).max(x), high)
}

/// Coefficients from the constant term up.
fn polynomial<'b>(x: Value<'b>, coefficients: &[f32]) -> Value<'b> {
    let terms = coefficients
        .iter()
        .rev()
        .map(|&coefficient| x.builder.float(coefficient));
    terms
        .reduce(|sum, term| sum.fma(x, term))
        .expect("a coefficient")
}

/// Sine and cosine share the reduction to half a period, since a derivative needs both.
fn sinusoid(func: Func, x: Value) -> Value {
    let rounded = x.fma(FRAC_1_PI, ROUNDER);
    let half_periods = rounded - ROUNDER;
    let r = half_periods.fma(8.742_278e-8, half_periods.fma(-PI, x));
    let square = r * r;
    let value = if func == Func::Sin {
        (r * square).fma(
            polynomial(
                square,
                &[
                    -0.166_666_57,
                    0.008_333_017,
                    -0.000_198_066_13,
                    2.600_051_6e-6,
                ],
            ),
            r,
        )
    } else {
        polynomial(
            square,
            &[
                1.0,
                -0.499_999_3,
                0.041_663_99,
                -0.001_385_592_5,
                2.319_434_9e-5,
            ],
        )
    };
    within(value, -1.0, 1.0).binary(Op::BitXor, rounded.binary(Op::ShiftLeft, 31))
}

/// Exactly 0 below -126.5.
fn exp2(x: Value) -> Value {
    let x = within(x, -127.0, 128.0);
    let rounded = x + (ROUNDER + 127.0);
    let fraction = x - (rounded - (ROUNDER + 127.0));
    polynomial(
        fraction,
        &[
            1.0,
            0.693_146_94,
            0.240_222_42,
            0.055_507_336,
            0.009_671_517,
            0.001_326_473_8,
        ],
    ) * rounded.binary(Op::ShiftLeft, 23)
}

/// Like a GPU, this takes a subnormal number as 0.
fn log2(x: Value) -> Value {
    let shifted = x.binary(Op::IntSub, FRAC_1_SQRT_2);
    let exponent = shifted.binary(Op::ShiftRightSigned, 23).unary(Op::FromInt);
    let mantissa = shifted
        .binary(Op::BitAnd, 0x007f_ffff)
        .binary(Op::IntAdd, FRAC_1_SQRT_2);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let value = s.fma(
        polynomial(s * s, &[2.885_39, 0.961_798_85, 0.576_713_56, 0.431_755_5]),
        exponent,
    );
    let small = only(x.less(0.0), f32::NAN).binary(Op::BitOr, f32::NEG_INFINITY);
    x.less(f32::MIN_POSITIVE)
        .select(small, x.less(f32::INFINITY).select(value, x))
}

fn atan2<'b>(y: Value<'b>, x: Value<'b>) -> Value<'b> {
    let (rise, run) = (y.abs(), x.abs());
    // As on GPUs, sides that have both overflowed, or are NaN, lie on a diagonal.
    let ratio = (run.min(rise) / rise.max(run).max(f32::MIN_POSITIVE)).min(1.0);
    let square = ratio * ratio;
    let series = [
        -0.333_316_6,
        0.199_627_03,
        -0.139_765_74,
        0.097_942_11,
        -0.057_773_22,
        0.023_039_857,
        -0.004_355_322_6,
    ];
    let angle = (ratio * square).fma(polynomial(square, &series), ratio);
    let angle = run.less(rise).select(FRAC_PI_2 - angle, angle);
    let angle = x.less(0.0).select(PI - angle, angle);
    angle.binary(Op::BitXor, y.less(0.0).binary(Op::BitAnd, SIGN))
}

fn to_uint(x: Value) -> Value {
    const HALF: f32 = 2_147_483_648.0;
    let x = x.max(0.0).min(4_294_967_040.0);
    let high = x.builder.float(HALF).at_most(x);
    (x - only(high, HALF))
        .unary(Op::Convert)
        .binary(Op::BitOr, high.binary(Op::BitAnd, SIGN))
}

fn from_uint(n: Value) -> Value {
    let constant = |node| n.builder.at(node).constant();
    let fits_an_int = match n.def() {
        Def::Op(Op::ShiftRight, [_, count, _]) => constant(count).is_some_and(|count| count > 0),
        Def::Op(Op::BitAnd, [_, mask, _]) => constant(mask).is_some_and(|mask| mask < SIGN),
        _ => false,
    };
    if fits_an_int {
        return n.unary(Op::FromInt);
    }
    let [high, low] = [n.binary(Op::ShiftRight, 16), n.binary(Op::BitAnd, 0xffff)]
        .map(|half| half.unary(Op::FromInt));
    high.fma(65_536.0, low)
}
