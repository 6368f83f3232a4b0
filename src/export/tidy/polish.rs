//! Shortens expressions whose parts have only met through folding.

use naga::{BinaryOperator, Literal, UnaryOperator};

use crate::export::tree::{Expr, Op};

/// Godot writes two minus signs in a row as `--`, which is another operator.
pub fn polish(expr: &mut Expr) {
    match (
        expr.op.clone(),
        expr.operands.last().and_then(without_minus),
    ) {
        (Op::Swizzle(components), _) => {
            expr.replace(|mut swizzle| swizzle.operands.remove(0).swizzle(&components))
        }
        (Op::Unary(UnaryOperator::Negate), Some(positive)) => *expr = positive,
        (Op::Binary(BinaryOperator::Subtract), Some(positive)) => {
            expr.op = Op::Binary(BinaryOperator::Add);
            expr.operands[1] = positive;
        }
        _ => {}
    }
}

/// What follows the sign, if `expr` starts with one.
fn without_minus(expr: &Expr) -> Option<Expr> {
    match expr.op {
        Op::Unary(UnaryOperator::Negate) => Some(expr.operands[0].clone()),
        Op::Literal(Literal::F32(value)) if value.is_sign_negative() => Some(Expr::float(-value)),
        Op::Literal(Literal::I32(value @ ..0)) => {
            Some(Expr::literal(Literal::I32(value.checked_neg()?)))
        }
        _ => None,
    }
}
