//! Simplifications made as each node is added. All but `absorb` preserve every bit.

use super::{Builder, Def, FALSE, Func, Op, Region, TRUE, Table, Value};

const ONE: u32 = 1f32.to_bits();
const MINUS_ONE: u32 = (-1f32).to_bits();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Folding {
    /// Computes what is constant, and drops what changes nothing, such as `x * 1`.
    pub identities: bool,
    /// Takes `x * 0` as 0 and `x + 0` as `x`, at the price of a NaN or of a zero's sign.
    pub absorb: bool,
}

impl Default for Folding {
    fn default() -> Self {
        Folding {
            identities: true,
            absorb: true,
        }
    }
}

impl Builder {
    pub(super) fn fold(&self, def: Def) -> Option<Value<'_>> {
        let at = |node| self.at(node);
        match def {
            Def::Result { of, value } | Def::Recall { of, value, .. } => self
                .with_graph(|graph| graph.owner(value) != graph.region_of(of))
                .then(|| at(value)),
            Def::Op(
                op @ (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned),
                [a, count, _],
            ) if !below_32(at(count)) => Some(at(a).binary(op, at(count).binary(Op::BitAnd, 31))),
            Def::Call(func, [a, b])
                if self.expands
                    && (!self.kept.contains(&func) || at(a).owner() == Region::SETUP) =>
            {
                Some(func.expand(at(a), at(b)))
            }
            _ if !self.folding.identities => None,
            Def::Op(op, nodes) => self.fold_op(op, nodes.map(at)),
            Def::Call(func, nodes) => fold_call(func, nodes.map(at)),
            Def::Load(table, index) => {
                let index = at(index).constant()? as usize;
                let Table::Values(entries) = self.with_graph(|graph| graph[table].clone()) else {
                    return None;
                };
                Some(self.intern(entries[index.min(entries.len() - 1)].def()))
            }
            _ => None,
        }
    }

    fn fold_op<'b>(&'b self, op: Op, [a, b, c]: [Value<'b>; 3]) -> Option<Value<'b>> {
        let known = [a, b, c].map(Value::constant);
        if let [Some(a), Some(b), Some(c)] = known {
            return Some(self.bits(op.eval([a, b, c])));
        }
        // Operands go in a canonical order, with a constant second, so that equal expressions share a node.
        if op.commutes() && (known[0].is_some(), a.node) > (known[1].is_some(), b.node) {
            return Some(b.ternary(op, a, if op.arity() == 3 { c } else { b }));
        }
        let absorb = self.folding.absorb;
        Some(match (op, known) {
            (Op::Mul | Op::Div, [_, Some(ONE), _]) | (Op::Sub, [_, Some(0), _]) => a,
            (Op::Mul, [_, Some(MINUS_ONE), _]) => -a,
            (Op::Mul, [_, Some(0), _]) if absorb => b,
            (Op::Add, [_, Some(0), _]) if absorb => a,
            (Op::Fma | Op::Fnma, [_, Some(0), _]) if absorb => c,
            (Op::Fma, [_, _, Some(0)]) if absorb => a * b,
            (Op::Fma, [_, Some(ONE), _]) | (Op::Fnma, [_, Some(MINUS_ONE), _]) => c + a,
            (Op::Fnma, [_, Some(ONE), _]) | (Op::Fma, [_, Some(MINUS_ONE), _]) => c - a,
            (Op::Div, [_, Some(bits), _]) if is_power_of_two(bits) => {
                a * f32::from_bits(bits).recip()
            }
            (Op::Add | Op::Sub, _)
                if self.expands
                    && let Some(fused) = fuse_exact_product(op, a, b) =>
            {
                fused
            }
            (Op::Add | Op::Sub | Op::Mul | Op::Fma | Op::Fnma, _) => {
                return fold_negation(op, [a, b, c]);
            }

            (Op::Select, [Some(TRUE), ..]) => b,
            (Op::Select, [Some(FALSE), ..]) => c,
            (Op::Select, _) if b == c => b,
            (Op::Select, _) => return fold_select(a, b, c),
            (Op::And, [Some(TRUE), ..]) | (Op::And, [_, Some(FALSE), _]) => b,
            (Op::And, [Some(FALSE), ..]) | (Op::And, [_, Some(TRUE), _]) => a,
            (Op::Or, [Some(FALSE), ..]) | (Op::Or, [_, Some(TRUE), _]) => b,
            (Op::Or, [Some(TRUE), ..]) | (Op::Or, [_, Some(FALSE), _]) => a,
            (Op::And | Op::Or | Op::Min | Op::Max, _) if a == b => a,
            (Op::And | Op::Or, _) if opposite(a) == Some(b) || opposite(b) == Some(a) => {
                self.truth(op == Op::Or)
            }
            (Op::Or, _) if let Some(either) = [(a, b), (b, a)].into_iter().find_map(or_else) => {
                either
            }
            // The two ways through a branch meet again.
            (Op::Or, _) => match (a.def(), b.def()) {
                (Def::Op(Op::And, [reach, yes, _]), Def::Op(Op::And, [same, no, _]))
                    if reach == same && (self.at(yes) | self.at(no)).constant() == Some(TRUE) =>
                {
                    self.at(reach)
                }
                _ => return None,
            },
            (Op::Not, _) => return opposite(a),

            (Op::IntAdd | Op::IntSub | Op::BitOr | Op::BitXor, [_, Some(0), _]) => a,
            (Op::ShiftLeft | Op::ShiftRight | Op::ShiftRightSigned, [_, Some(0), _]) => a,
            (Op::IntMul | Op::IntDiv | Op::UintDiv, [_, Some(1), _]) => a,
            (Op::IntMul | Op::BitAnd, [_, Some(0), _]) => b,
            (Op::IntLess, [_, Some(0), _]) if is_live_iteration(a) => self.truth(false),
            (Op::IntAdd | Op::IntMul, _) => return fold_offset(op, a, b),
            (Op::UintDiv, [_, Some(n), _]) if n.is_power_of_two() => {
                a.binary(Op::ShiftRight, n.ilog2())
            }
            (Op::UintRem, [_, Some(n), _]) if n.is_power_of_two() => a.binary(Op::BitAnd, n - 1),
            _ => return None,
        })
    }
}

fn fold_call<'b>(func: Func, [a, b]: [Value<'b>; 2]) -> Option<Value<'b>> {
    match func {
        Func::AcrossX | Func::AcrossY => (a.owner() == Region::SETUP).then_some(a),
        _ if a.constant().is_some() && b.constant().is_some() => Some(func.expand(a, b)),
        Func::Neg => negated(a),
        _ => None,
    }
}

/// Moves a negation into the operation that uses it, where it costs nothing.
fn fold_negation<'b>(op: Op, [a, b, c]: [Value<'b>; 3]) -> Option<Value<'b>> {
    let (other, positive) = match (negated(a), negated(b)) {
        (_, Some(b)) => (a, b),
        (Some(a), None) if op.commutes() => (b, a),
        _ => return None,
    };
    match op {
        Op::Add => Some(other - positive),
        Op::Sub => Some(other + positive),
        Op::Fma => Some(other.ternary(Op::Fnma, positive, c)),
        Op::Fnma => Some(other.fma(positive, c)),
        // A negation that is hoisted costs nothing already.
        _ => (positive.owner() == (other * positive).owner()).then(|| -(other * positive)),
    }
}

/// A constant plus or minus a number that is scaled up by a power of two, which rounds nothing.
fn fuse_exact_product<'b>(op: Op, a: Value<'b>, b: Value<'b>) -> Option<Value<'b>> {
    let (term, product, fused) = if op == Op::Sub {
        (a, b, Op::Fnma)
    } else {
        (b, a, Op::Fma)
    };
    let Def::Op(Op::Mul, [x, factor, _]) = product.def() else {
        return None;
    };
    let [x, factor] = [x, factor].map(|node| a.builder.at(node));
    let scales_up = factor
        .constant()
        .is_some_and(|bits| is_power_of_two(bits) && f32::from_bits(bits).abs() > 1.0);
    // A huge term could bring back a product that overflowed.
    (scales_up && f32::from_bits(term.constant()?).abs() < 1e30)
        .then(|| x.ternary(fused, factor, term))
}

/// Moves a constant that is added to an integer outward, so that the hashes of neighbouring cells
/// share their multiplications.
fn fold_offset<'b>(op: Op, a: Value<'b>, b: Value<'b>) -> Option<Value<'b>> {
    let split = |sum: Value<'b>| match sum.def() {
        Def::Op(Op::IntAdd, [rest, offset, _]) => {
            Some((a.builder.at(rest), a.builder.at(offset).constant()?))
        }
        _ => None,
    };
    let ((rest, offset), other) = split(a)
        .map(|parts| (parts, b))
        .or_else(|| Some((split(b)?, a)))?;
    Some(match (op, other.constant()) {
        (Op::IntAdd, Some(more)) => rest.binary(op, offset.wrapping_add(more)),
        (Op::IntAdd, None) if rest.owner() == rest.binary(op, other).owner() => {
            rest.binary(op, other).binary(op, offset)
        }
        (Op::IntMul, Some(factor)) => rest
            .binary(op, other)
            .binary(Op::IntAdd, offset.wrapping_mul(factor)),
        _ => return None,
    })
}

fn fold_select<'b>(condition: Value<'b>, yes: Value<'b>, no: Value<'b>) -> Option<Value<'b>> {
    if let Some(condition) = opposite(condition) {
        return Some(condition.select(no, yes));
    }
    let side = |value: Value<'b>, side: usize| match value.def() {
        Def::Op(Op::Select, nodes) if nodes[0] == condition.node => value.builder.at(nodes[side]),
        _ => value,
    };
    let sides = (side(yes, 1), side(no, 2));
    (sides != (yes, no)).then(|| condition.select(sides.0, sides.1))
}

fn negated(value: Value) -> Option<Value> {
    if let Def::Call(Func::Neg, [a, _]) = value.def() {
        Some(value.builder.at(a))
    } else {
        None
    }
}

fn opposite(value: Value) -> Option<Value> {
    if let Def::Op(Op::Not, [a, ..]) = value.def() {
        Some(value.builder.at(a))
    } else {
        None
    }
}

/// `a | !a & b` is `a | b`.
fn or_else<'b>((a, other): (Value<'b>, Value<'b>)) -> Option<Value<'b>> {
    let Def::Op(Op::And, [not, b, _]) = other.def() else {
        return None;
    };
    (opposite(a.builder.at(not)) == Some(a)).then(|| a | a.builder.at(b))
}

fn is_live_iteration(value: Value) -> bool {
    matches!(value.def(), Def::Load(table, _) if value.builder.with_graph(|graph| matches!(graph[table], Table::LiveIterations { .. })))
}

fn below_32(count: Value) -> bool {
    let small = |node| {
        count
            .builder
            .at(node)
            .constant()
            .is_some_and(|bits| bits < 32)
    };
    small(count.node)
        || matches!(count.def(), Def::Op(Op::BitAnd, [a, b, _]) if small(a) || small(b))
}

/// Whether a float's reciprocal is exact.
fn is_power_of_two(bits: u32) -> bool {
    bits.trailing_zeros() >= 23 && f32::from_bits(bits).is_normal()
}
