//! The functions that pack several floats into one word, and unpack them.

use naga::MathFunction;

use super::data::{Data, Kind};
use crate::ir::{Func, Op, Value};

/// Scales a float between the exponent of 32 bits and that of 16.
const HALF_BIAS: f32 = f32::from_bits((127 + 112) << 23);

#[derive(Clone, Copy)]
enum Format {
    Unorm,
    Snorm,
    Half,
}

/// None for a function that is not supported.
pub fn call<'b>(fun: MathFunction, argument: &Data<'b>) -> Option<Data<'b>> {
    use MathFunction::*;
    let (format, bits) = match fun {
        Pack4x8unorm | Unpack4x8unorm => (Format::Unorm, 8),
        Pack4x8snorm | Unpack4x8snorm => (Format::Snorm, 8),
        Pack2x16unorm | Unpack2x16unorm => (Format::Unorm, 16),
        Pack2x16snorm | Unpack2x16snorm => (Format::Snorm, 16),
        Pack2x16float | Unpack2x16float => (Format::Half, 16),
        _ => return None,
    };
    let shifts = (0..32).step_by(bits as usize);
    Some(match *argument {
        Data::Scalar(word, _) => Data::floats(
            shifts.map(|shift| unpack(format, bits, word.binary(Op::ShiftLeft, 32 - bits - shift))),
        ),
        _ => {
            let field = |(value, shift): (Value<'b>, u32)| {
                pack(format, bits, value)
                    .binary(Op::BitAnd, (1 << bits) - 1)
                    .binary(Op::ShiftLeft, shift)
            };
            Data::Scalar(
                argument
                    .values()
                    .into_iter()
                    .zip(shifts)
                    .map(field)
                    .reduce(|a, b| a.binary(Op::BitOr, b))?,
                Kind::Uint,
            )
        }
    })
}

fn pack(format: Format, bits: u32, value: Value) -> Value {
    let whole = |low: f32, bits: u32| {
        (value.max(low).min(1.0) * ((1 << bits) - 1) as f32)
            .unary(Op::Round)
            .call(Func::ToInt)
    };
    match format {
        Format::Unorm => whole(0.0, bits),
        Format::Snorm => whole(-1.0, bits - 1),
        Format::Half => {
            let magnitude = (value.abs().min(65_536.0) / HALF_BIAS)
                .binary(Op::IntAdd, 0x1000)
                .binary(Op::ShiftRight, 13);
            magnitude.binary(
                Op::BitOr,
                value.binary(Op::ShiftRight, 16).binary(Op::BitAnd, 0x8000),
            )
        }
    }
}

/// The field is in the top `bits` of `word`.
fn unpack(format: Format, bits: u32, word: Value) -> Value {
    let fraction = |shift: Op, top: u32| {
        word.binary(shift, 32 - bits).unary(Op::FromInt) / ((1 << top) - 1) as f32
    };
    match format {
        Format::Unorm => fraction(Op::ShiftRight, bits),
        Format::Snorm => fraction(Op::ShiftRightSigned, bits - 1).max(-1.0),
        Format::Half => {
            let magnitude = word
                .binary(Op::BitAnd, 0x7fff_0000)
                .binary(Op::ShiftRight, 3)
                * HALF_BIAS;
            magnitude
                .less(65_536.0)
                .select(magnitude, f32::INFINITY)
                .binary(Op::BitOr, word.binary(Op::BitAnd, 1 << 31))
        }
    }
}
