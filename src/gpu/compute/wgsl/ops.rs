//! Each [`Op`], and each [`Func`] that is kept whole, as a WGSL expression.

use super::variables::Expression::{self, Truth, Word};
use super::variables::Variables;
use crate::gpu::compute::program::Arithmetic;
use crate::ir::{Func, Op};
use crate::passes::Var;

fn float(value: String) -> Expression {
    Word(format!("bitcast<u32>({value})"))
}

pub fn operation(
    op: Op,
    operands: [Var; 3],
    variables: &Variables,
    arithmetic: Arithmetic,
) -> Expression {
    let special = match arithmetic {
        Arithmetic::Exact => None,
        Arithmetic::Approximate => approximate(op, operands, variables),
    };
    (special.or_else(|| logical(op, operands, variables)))
        .unwrap_or_else(|| exact(op, operands, variables))
}

pub fn call(func: Func, operand: Var, variables: &Variables) -> Expression {
    let x = variables.float(operand);
    match func {
        Func::Neg => float(format!("-{x}")),
        Func::Abs => float(format!("abs({x})")),
        Func::Sin => float(format!("sin({x})")),
        Func::Cos => float(format!("cos({x})")),
        Func::Exp2 => float(format!("exp2({x})")),
        Func::Log2 => float(format!("log2({x})")),
        Func::ToInt => Word(format!("bitcast<u32>(i32({x}))")),
        _ => unreachable!("no arithmetic keeps {func:?} whole"),
    }
}

fn approximate(op: Op, [a, b, _]: [Var; 3], variables: &Variables) -> Option<Expression> {
    let [x, y] = [a, b].map(|var| variables.float(var));
    Some(float(match op {
        Op::Add => format!("{x} + {y}"),
        Op::Sub => format!("{x} - {y}"),
        Op::Mul => format!("{x} * {y}"),
        Op::Min => format!("min({x}, {y})"),
        Op::Max => format!("max({x}, {y})"),
        _ => return None,
    }))
}

/// What operations on bits come to where their operands are truth values.
fn logical(op: Op, operands: [Var; 3], variables: &Variables) -> Option<Expression> {
    let [p, q, r] = operands.map(|var| variables.truth(var));
    let masked = |value: Var, mask| {
        // Mesa would take a choice between 0 and -1 for a negated 0 or 1, and give -0.
        let is_safe = variables.constants.get(&value) != Some(&(-1f32).to_bits());
        is_safe.then(|| Word(format!("select(0u, {}, {mask})", variables.word(value))))
    };
    Some(match (op, operands.map(|var| variables.is_truth(var))) {
        (Op::And | Op::BitAnd, [true, true, _]) => Truth(format!("{p} & {q}")),
        (Op::And | Op::BitAnd, [true, ..]) => masked(operands[1], p)?,
        (Op::And | Op::BitAnd, [_, true, _]) => masked(operands[0], q)?,
        (Op::Or | Op::BitOr, [true, true, _]) => Truth(format!("{p} | {q}")),
        (Op::Not, [true, ..]) => Truth(format!("!{p}")),
        (Op::Select, [_, true, true]) => Truth(format!("select({r}, {q}, {p})")),
        _ => return None,
    })
}

/// Sums and products go through `fma` with a `one` or a `minus_zero` that is only known at run
/// time, which keeps a compiler from fusing and reordering them.
fn exact(op: Op, operands: [Var; 3], variables: &Variables) -> Expression {
    // Compilers refuse a quotient with a zero that they can see, or take it as undefined.
    let divides = op == Op::Div || op.divides_integers();
    let [a, b, c] = operands.map(|var| match variables.constants.get(&var) {
        Some(0) if divides => "(bitcast<u32>(minus_zero) << 1u)".into(),
        _ => variables.word(var),
    });
    let [x, y, z] = [&a, &b, &c].map(|word| format!("bitcast<f32>({word})"));
    let [i, j] = [&a, &b].map(|word| format!("bitcast<i32>({word})"));
    // A compiler that saw a minimum or a maximum would ignore a NaN on either side.
    let first = match variables.constants.get(&operands[1]) {
        Some(&bits) if !f32::from_bits(bits).is_nan() => x.clone(),
        _ => format!("{x} * one"),
    };
    // One that saw the same value on both sides would forget that a NaN does not equal itself.
    let left = if a == b { &first } else { &x };
    match op {
        Op::Add => float(format!("fma({x}, one, {y})")),
        Op::Sub => float(format!("fma(-{y}, one, {x})")),
        Op::Mul => float(format!("fma({x}, {y}, minus_zero)")),
        Op::Div => float(format!("divide({x}, {y})")),
        Op::Min => Word(format!("select({b}, {a}, {first} < {y})")),
        Op::Max => Word(format!("select({b}, {a}, {y} < {first})")),
        Op::Fma => float(format!("fma({x}, {y}, {z})")),
        Op::Fnma => float(format!("fma(-{x}, {y}, {z})")),
        Op::Sqrt => float(format!("root({x})")),
        Op::Floor => float(format!("floor({x})")),
        Op::Ceil => float(format!("ceil({x})")),
        Op::Round => float(format!("round({x})")),
        Op::Trunc => float(format!("trunc({x})")),
        Op::Less => Truth(format!("{x} < {y}")),
        Op::LessEq => Truth(format!("{left} <= {y}")),
        Op::Equal => Truth(format!("{left} == {y}")),
        Op::And | Op::BitAnd => Word(format!("{a} & {b}")),
        Op::Or | Op::BitOr => Word(format!("{a} | {b}")),
        Op::Not => Word(format!("~{a}")),
        Op::Select => Word(format!(
            "select({c}, {b}, {})",
            variables.truth(operands[0])
        )),
        Op::IntAdd => Word(format!("{a} + {b}")),
        Op::IntSub => Word(format!("{a} - {b}")),
        Op::IntMul => Word(format!("{a} * {b}")),
        Op::IntDiv => Word(format!("bitcast<u32>({i} / {j})")),
        // Vulkan leaves `%` of negative numbers undefined.
        Op::IntRem => Word(format!(
            "select({a} - {b} * bitcast<u32>({i} / {j}), 0u, {b} == 0u)"
        )),
        Op::UintDiv => Word(format!("{a} / {b}")),
        Op::UintRem => Word(format!("{a} % {b}")),
        Op::IntLess => Truth(format!("{i} < {j}")),
        Op::IntEqual => Truth(format!("{a} == {b}")),
        Op::BitXor => Word(format!("{a} ^ {b}")),
        Op::ShiftLeft => Word(format!("{a} << ({b} & 31u)")),
        Op::ShiftRight => Word(format!("{a} >> ({b} & 31u)")),
        Op::ShiftRightSigned => Word(format!("bitcast<u32>({i} >> ({b} & 31u))")),
        Op::Convert => Word(format!(
            "select(0x80000000u, bitcast<u32>(i32({x})), {x} < 2147483648.0)"
        )),
        Op::FromInt => float(format!("f32({i})")),
    }
}

/// Software adapters keep such tests anyway, so running them proves nothing.
#[test]
fn a_test_for_nan_is_hidden_from_the_compiler() {
    let variables = Variables::of(&Default::default());
    for (op, sign) in [(Op::Equal, " == "), (Op::LessEq, " <= ")] {
        for arithmetic in [Arithmetic::Exact, Arithmetic::Approximate] {
            let test = operation(op, [Var(1); 3], &variables, arithmetic);
            assert!(matches!(test, Truth(text) if text.contains(&format!("* one{sign}"))));
        }
    }
}
