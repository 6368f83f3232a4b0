//! Each [`Op`] as a WGSL expression over `u32` values.

use crate::gpu::compute::program::Constants;
use crate::ir::Op;
use crate::passes::Var;

/// Sums and products go through `fma` with a `one` or a `minus_zero` that is only known at run
/// time. That costs a GPU nothing, and keeps its compiler from fusing and reordering them.
pub fn expression(op: Op, operands: [Var; 3], constants: &Constants) -> String {
    let [a, b, c] = operands;
    let [x, y, z] = operands.map(|var| format!("bitcast<f32>({var})"));
    let [i, j] = [a, b].map(|var| format!("bitcast<i32>({var})"));
    let bits = |value: String| format!("bitcast<u32>({value})");
    let truth = |holds: String| format!("select(0u, 0xffffffffu, {holds})");
    // A compiler that saw a minimum or a maximum would ignore a NaN on either side.
    let first = match constants.get(&b) {
        Some(&bits) if !f32::from_bits(bits).is_nan() => x.clone(),
        _ => format!("{x} * one"),
    };
    // One that saw the same value on both sides would forget that a NaN does not equal itself.
    let left = if a == b { &first } else { &x };
    match op {
        Op::Add => bits(format!("fma({x}, one, {y})")),
        Op::Sub => bits(format!("fma(-{y}, one, {x})")),
        Op::Mul => bits(format!("fma({x}, {y}, minus_zero)")),
        Op::Div => bits(format!("divide({x}, {y})")),
        Op::Min => format!("select({b}, {a}, {first} < {y})"),
        Op::Max => format!("select({b}, {a}, {y} < {first})"),
        Op::Fma => bits(format!("fma({x}, {y}, {z})")),
        Op::Fnma => bits(format!("fma(-{x}, {y}, {z})")),
        Op::Sqrt => bits(format!("root({x})")),
        Op::Floor => bits(format!("floor({x})")),
        Op::Ceil => bits(format!("ceil({x})")),
        Op::Round => bits(format!("round({x})")),
        Op::Trunc => bits(format!("trunc({x})")),
        Op::Less => truth(format!("{x} < {y}")),
        Op::LessEq => truth(format!("{left} <= {y}")),
        Op::Equal => truth(format!("{left} == {y}")),
        Op::And | Op::BitAnd => format!("{a} & {b}"),
        Op::Or | Op::BitOr => format!("{a} | {b}"),
        Op::Not => format!("~{a}"),
        Op::Select => format!("select({c}, {b}, {a} != 0u)"),
        Op::IntAdd => format!("{a} + {b}"),
        Op::IntSub => format!("{a} - {b}"),
        Op::IntMul => format!("{a} * {b}"),
        Op::IntDiv => bits(format!("{i} / {j}")),
        // Vulkan leaves `%` of negative numbers undefined.
        Op::IntRem => format!("select({a} - {b} * bitcast<u32>({i} / {j}), 0u, {b} == 0u)"),
        Op::UintDiv => format!("{a} / {b}"),
        Op::UintRem => format!("{a} % {b}"),
        Op::IntLess => truth(format!("{i} < {j}")),
        Op::IntEqual => truth(format!("{a} == {b}")),
        Op::BitXor => format!("{a} ^ {b}"),
        Op::ShiftLeft => format!("{a} << ({b} & 31u)"),
        Op::ShiftRight => format!("{a} >> ({b} & 31u)"),
        Op::ShiftRightSigned => bits(format!("{i} >> ({b} & 31u)")),
        Op::Convert => {
            format!("select(0x80000000u, bitcast<u32>(i32({x})), {x} < 2147483648.0)")
        }
        Op::FromInt => bits(format!("f32({i})")),
    }
}

/// Software adapters keep such tests anyway, so running them proves nothing.
#[test]
fn a_test_for_nan_is_hidden_from_the_compiler() {
    for (op, sign) in [(Op::Equal, " == "), (Op::LessEq, " <= ")] {
        let text = expression(op, [Var(1); 3], &Constants::default());
        assert!(text.contains(&format!("* one{sign}")), "{text}");
    }
}
