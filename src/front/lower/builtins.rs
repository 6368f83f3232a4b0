//! The built-in functions, in terms of the IR's few.

use std::f32::consts::PI;

use naga::BinaryOperator::{Add, Multiply, Subtract};
use naga::{MathFunction, UnaryOperator};

use super::data::{Data, Kind};
use super::expression::{less, operator, unary};
use super::packing;
use crate::front::TANH_REACH;
use crate::ir::{Def, Func, Op, Region, Value};

/// None for a function that is not supported.
pub fn call<'b>(fun: MathFunction, all @ [a, b, c]: [&Data<'b>; 3]) -> Option<Data<'b>> {
    use MathFunction::*;
    let scaled = |vector: &Data<'b>, factor: Value<'b>| vector.map(&mut |part| part * factor);
    Some(match fun {
        Dot => dot(a, b),
        Length => Data::float(length(a)),
        Distance => Data::float(length(&operator(Subtract, a, b))),
        Normalize => scaled(a, 1.0 / length(a)),
        Cross => {
            let (a, b) = (a.values(), b.values());
            Data::floats([(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]))
        }
        FaceForward => Data::select(dot(c, b).value().less(0.0), a, &a.map(&mut |part| -part)),
        Reflect => operator(Subtract, a, &scaled(b, 2.0 * dot(b, a).value())),
        Refract => {
            let (eta, cosine) = (c.value(), dot(b, a).value());
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            let bent = operator(
                Subtract,
                &scaled(a, eta),
                &scaled(b, eta * cosine + k.sqrt()),
            );
            bent.map(&mut |part| k.less(0.0).select(0.0, part))
        }
        Transpose => transpose(a),
        Determinant => Data::float(determinant(
            &a.parts().iter().map(Data::values).collect::<Vec<_>>(),
        )),
        Modf => {
            let whole = a.map(&mut |x| x.unary(Op::Trunc));
            Data::from_iter([operator(Subtract, a, &whole), whole])
        }
        _ if scalar(fun, all.map(Data::value), a.scalar().1).is_some() => {
            Data::zip(all, &|values, kind| {
                Data::Scalar(
                    scalar(fun, values, kind).expect("as for the first part"),
                    kind,
                )
            })
        }
        _ => return packing::call(fun, a),
    })
}

/// What WGSL calls a function, for those of GLSL that are not supported.
pub fn wgsl_name(function: &str) -> &str {
    match function {
        "bitCount" => "countOneBits",
        "bitfieldExtract" => "extractBits",
        "bitfieldInsert" => "insertBits",
        "bitfieldReverse" => "reverseBits",
        "findLSB" => "firstTrailingBit",
        "findMSB" => "firstLeadingBit",
        same => same,
    }
}

/// The functions that work part by part.
fn scalar<'b>(fun: MathFunction, [x, y, z]: [Value<'b>; 3], kind: Kind) -> Option<Value<'b>> {
    use MathFunction::*;
    let angle = |sine: Value<'b>| ((1.0 - sine) * (1.0 + sine)).sqrt();
    Some(match fun {
        Min => extreme(Op::Min, x, y, kind),
        Max => extreme(Op::Max, x, y, kind),
        Clamp => extreme(Op::Min, extreme(Op::Max, x, y, kind), z, kind),
        Abs if kind == Kind::Int => {
            extreme(Op::Max, x, unary(UnaryOperator::Negate, x, kind), kind)
        }
        Abs if kind == Kind::Uint => x,
        Sign if kind == Kind::Int => {
            less(x, x.builder.bits(0), kind).binary(Op::IntSub, less(x.builder.bits(0), x, kind))
        }
        Abs => x.abs(),
        Sign => x.call(Func::Sign),
        Saturate => x.max(0.0).min(1.0),
        Sin => x.call(Func::Sin),
        Cos => x.call(Func::Cos),
        Tan => x.call(Func::Sin) / x.call(Func::Cos),
        Asin => x.call_with(Func::Atan2, angle(x)),
        Acos => angle(x).call_with(Func::Atan2, x),
        Atan => x.call_with(Func::Atan2, 1.0),
        Atan2 => x.call_with(Func::Atan2, y),
        Sinh => (x.exp() - (-x).exp()) * 0.5,
        Cosh => (x.exp() + (-x).exp()) * 0.5,
        Tanh => 1.0 - 2.0 / ((x.max(-TANH_REACH).min(TANH_REACH) * 2.0).exp() + 1.0),
        Asinh => x.less(0.0).select(
            -(x.fma(x, 1.0).sqrt() - x).ln(),
            (x.fma(x, 1.0).sqrt() + x).ln(),
        ),
        Acosh => (x + x.fma(x, -1.0).sqrt()).ln(),
        Atanh => ((1.0 + x) / (1.0 - x)).ln() * 0.5,
        Radians => x * (PI / 180.0),
        Degrees => x * (180.0 / PI),
        Ceil => x.unary(Op::Ceil),
        Floor => x.floor(),
        Round => x.unary(Op::Round),
        Trunc => x.unary(Op::Trunc),
        Fract => x - x.floor(),
        Ldexp => x * y.unary(Op::FromInt).call(Func::Exp2),
        Exp => x.exp(),
        Exp2 => x.call(Func::Exp2),
        Log => x.ln(),
        Log2 => x.call(Func::Log2),
        Pow => power(x, y),
        Sqrt => x.sqrt(),
        InverseSqrt => 1.0 / x.sqrt(),
        Fma => x.fma(y, z),
        Mix => y.fma(z, x * (1.0 - z)),
        Step => x.call_with(Func::Step, y),
        SmoothStep => {
            let t = ((z - x) / (y - x)).max(0.0).min(1.0);
            t * t * t.fma(-2.0, 3.0)
        }
        _ => return None,
    })
}

/// GPUs ignore a NaN on either side. The IR ignores one in the first, so the second is kept clear of it.
fn extreme<'b>(op: Op, x: Value<'b>, y: Value<'b>, kind: Kind) -> Value<'b> {
    match kind {
        Kind::Float if y.owner() == Region::SETUP => x.binary(op, y),
        Kind::Float
            if x.owner() == Region::SETUP || matches!(x.def(), Def::Op(Op::Min | Op::Max, _)) =>
        {
            y.binary(op, x)
        }
        Kind::Float => {
            let loser = if op == Op::Min {
                f32::INFINITY
            } else {
                f32::NEG_INFINITY
            };
            y.binary(op, x.binary(op, loser).call_with(Func::Surrogate, x))
        }
        _ if op == Op::Min => less(y, x, kind).select(y, x),
        _ => less(x, y, kind).select(y, x),
    }
}

/// A small whole exponent is multiplied out, which is quicker and takes a negative base.
fn power<'b>(base: Value<'b>, exponent: Value<'b>) -> Value<'b> {
    fn multiplied(base: Value, times: u32) -> Value {
        match times {
            1 => base,
            _ if times % 2 == 1 => multiplied(base, times - 1) * base,
            _ => multiplied(base * base, times / 2),
        }
    }
    match exponent.constant().map(f32::from_bits) {
        Some(0.5) => base.sqrt(),
        Some(whole @ (1.0 | 2.0 | 3.0 | 4.0)) => multiplied(base, whole as u32),
        // A wire of 2 or 4 must draw what the same constant does.
        None if exponent.owner() == Region::SETUP => (exponent.equals(2.0) | exponent.equals(4.0))
            .select(base.abs(), base)
            .call_with(Func::Pow, exponent),
        _ => base.call_with(Func::Pow, exponent),
    }
}

/// Unfused and from the last part back, as Mesa has it: a hash hangs on the rounding.
pub fn dot<'b>(a: &Data<'b>, b: &Data<'b>) -> Data<'b> {
    let products = operator(Multiply, a, b);
    products
        .parts()
        .iter()
        .rev()
        .cloned()
        .reduce(|sum, product| operator(Add, &sum, &product))
        .unwrap_or(products)
}

fn length<'b>(vector: &Data<'b>) -> Value<'b> {
    match vector.values()[..] {
        [scalar] => scalar.abs(),
        ref parts => parts[1..]
            .iter()
            .fold(parts[0] * parts[0], |sum, part| part.fma(*part, sum))
            .sqrt(),
    }
}

pub fn transpose<'b>(matrix: &Data<'b>) -> Data<'b> {
    (0..matrix.parts()[0].parts().len())
        .map(|row| {
            matrix
                .parts()
                .iter()
                .map(|column| column.parts()[row].clone())
                .collect()
        })
        .collect()
}

fn determinant<'b>(columns: &[Vec<Value<'b>>]) -> Value<'b> {
    let minor = |row: usize| {
        columns[1..]
            .iter()
            .map(|column| [&column[..row], &column[row + 1..]].concat())
            .collect::<Vec<_>>()
    };
    let term = |(row, &entry): (usize, &Value<'b>)| {
        if columns.len() == 1 {
            entry
        } else {
            entry * determinant(&minor(row))
        }
    };
    columns[0]
        .iter()
        .enumerate()
        .map(term)
        .rev()
        .reduce(|later, term| term - later)
        .expect("a matrix has rows")
}
