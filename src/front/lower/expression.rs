//! Expressions and operators.

use naga::common::wgsl::TryToWgsl;
use naga::{
    BinaryOperator, DerivativeAxis, Expression, Handle, Literal, RelationalFunction, SampleLevel,
    TypeInner, UnaryOperator,
};

use super::builtins::{self, dot, transpose};
use super::data::{Data, Kind, unsigned_less};
use super::texture::{Lod, Sampler};
use super::{Lowered, Lowering, unsupported, work};
use crate::ir::{Def, Func, Op, Value, X, Y};

/// Where an expression's operands come from: a call, or the module's constants.
pub trait Scope<'b> {
    fn operand(&mut self, handle: Handle<Expression>) -> Lowered<Data<'b>>;
    fn lowering(&mut self) -> &mut Lowering<'b>;
    fn place(&self) -> &str;
}

impl<'b> Scope<'b> for Lowering<'b> {
    fn operand(&mut self, handle: Handle<Expression>) -> Lowered<Data<'b>> {
        Ok(self.constants[handle.index()].clone())
    }

    fn lowering(&mut self) -> &mut Lowering<'b> {
        self
    }

    fn place(&self) -> &str {
        "a constant"
    }
}

pub fn compute<'b>(scope: &mut impl Scope<'b>, expression: &Expression) -> Lowered<Data<'b>> {
    let (builder, module, channels) = (
        scope.lowering().builder,
        scope.lowering().module,
        scope.lowering().channels,
    );
    work::count(1);
    scope.lowering().check_size()?;
    Ok(match *expression {
        Expression::Literal(Literal::F32(value)) => Data::float(builder.float(value)),
        Expression::Literal(Literal::I32(value)) => {
            Data::Scalar(builder.bits(value.cast_unsigned()), Kind::Int)
        }
        Expression::Literal(Literal::U32(value)) => Data::Scalar(builder.bits(value), Kind::Uint),
        Expression::Literal(Literal::Bool(value)) => Data::truth(builder.truth(value)),
        Expression::Constant(constant) => {
            scope.lowering().constants[module.constants[constant].init.index()].clone()
        }
        Expression::GlobalVariable(global) => scope.lowering().globals[global.index()].clone(),
        Expression::ZeroValue(ty) => scope.lowering().zero(ty)?,
        Expression::Compose { ty, ref components } => {
            scope.lowering().check_type(ty)?;
            let parts = components
                .iter()
                .map(|&part| scope.operand(part))
                .collect::<Lowered<Data>>()?;
            match module.types[ty].inner {
                TypeInner::Vector { scalar, .. } => parts
                    .values()
                    .into_iter()
                    .map(|value| Data::Scalar(value, Kind::of(scalar.kind)))
                    .collect(),
                _ => parts,
            }
        }
        Expression::Splat { size, value } => {
            std::iter::repeat_n(scope.operand(value)?, size as usize).collect()
        }
        Expression::Swizzle {
            size,
            vector,
            pattern,
        } => {
            let vector = scope.operand(vector)?;
            pattern[..size as usize]
                .iter()
                .map(|&part| vector.parts()[part as usize].clone())
                .collect()
        }
        Expression::Access { base, index } => {
            access(scope.operand(base)?, scope.operand(index)?.value())
        }
        Expression::AccessIndex { base, index } => {
            access(scope.operand(base)?, builder.bits(index))
        }
        Expression::Load { pointer } => match scope.operand(pointer)? {
            Data::Pointer(place) => scope.lowering().load(&place),
            handle => handle,
        },
        Expression::Unary { op, expr } => Data::zip([&scope.operand(expr)?], &|[a], kind| {
            Data::Scalar(unary(op, a, kind), kind)
        }),
        Expression::Binary { op, left, right } => {
            let (left, right) = (scope.operand(left)?, scope.operand(right)?);
            if matches!(op, BinaryOperator::Divide | BinaryOperator::Modulo) {
                scope.lowering().check_divisor(&right);
            }
            operator(op, &left, &right)
        }
        Expression::Select {
            condition,
            accept,
            reject,
        } => match (
            scope.operand(condition)?,
            scope.operand(accept)?,
            scope.operand(reject)?,
        ) {
            (Data::Scalar(condition, _), yes, no) => Data::select(condition, &yes, &no),
            (conditions, yes, no) => {
                Data::zip([&yes, &no, &conditions], &|[yes, no, condition], kind| {
                    Data::select(condition, &Data::Scalar(yes, kind), &Data::Scalar(no, kind))
                })
            }
        },
        Expression::Derivative { axis, expr, .. } => scope
            .operand(expr)?
            .map(&mut |value| derivative(axis, value)),
        Expression::Relational { fun, argument } => relation(fun, &scope.operand(argument)?),
        Expression::Math {
            fun,
            arg,
            arg1,
            arg2,
            ..
        } => {
            let [a, b, c] =
                [Some(arg), arg1, arg2].map(|operand| scope.operand(operand.unwrap_or(arg)));
            let operands = [&a?, &b?, &c?];
            scope.lowering().check_call(fun, operands);
            builtins::call(fun, operands).ok_or_else(|| {
                unsupported(
                    format!("`{}`", fun.to_wgsl_for_diagnostics()),
                    scope.place(),
                )
            })?
        }
        Expression::As {
            expr,
            kind,
            convert,
        } => {
            let to = Kind::of(kind);
            Data::zip([&scope.operand(expr)?], &|[value], from| {
                Data::Scalar(
                    if convert.is_some() {
                        conversion(value, from, to)
                    } else {
                        value
                    },
                    to,
                )
            })
        }
        Expression::ImageSample {
            image,
            coordinate,
            level,
            offset: None,
            gather: None,
            ..
        } => {
            let lod = match level {
                SampleLevel::Auto => Lod::Bias(builder.float(0.0)),
                SampleLevel::Zero => Lod::Exact(builder.float(0.0)),
                SampleLevel::Exact(level) => Lod::Exact(scope.operand(level)?.value()),
                SampleLevel::Bias(bias) => Lod::Bias(scope.operand(bias)?.value()),
                SampleLevel::Gradient { x, y } => {
                    Lod::Gradient([scope.operand(x)?.values(), scope.operand(y)?.values()])
                }
            };
            Sampler::of(builder, channels, &scope.operand(image)?)?
                .sample(&scope.operand(coordinate)?.values(), lod)
        }
        Expression::ImageLoad {
            image,
            coordinate,
            level,
            ..
        } => {
            let level = level.map(|level| scope.operand(level)).transpose()?;
            Sampler::of(builder, channels, &scope.operand(image)?)?.fetch(
                &scope.operand(coordinate)?.values(),
                level.map(|level| level.value()),
            )
        }
        ref other => {
            let description = format!("{other:?}");
            return Err(unsupported(
                format!(
                    "an expression of the kind {}",
                    description.split([' ', '(']).next().unwrap_or_default()
                ),
                scope.place(),
            ));
        }
    })
}

fn access<'b>(base: Data<'b>, index: Value<'b>) -> Data<'b> {
    let Data::Pointer(mut place) = base else {
        return base.pick(index);
    };
    place.path.push(index);
    Data::Pointer(place)
}

pub fn unary(op: UnaryOperator, a: Value, kind: Kind) -> Value {
    match (op, kind) {
        (UnaryOperator::Negate, Kind::Float) => -a,
        (UnaryOperator::Negate, _) => a.builder.bits(0).binary(Op::IntSub, a),
        (UnaryOperator::LogicalNot, _) => !a,
        (UnaryOperator::BitwiseNot, _) => a.binary(Op::BitXor, u32::MAX),
    }
}

pub fn operator<'b>(op: BinaryOperator, a: &Data<'b>, b: &Data<'b>) -> Data<'b> {
    let by_columns = |vector: &Data<'b>, matrix: &Data<'b>| {
        matrix
            .parts()
            .iter()
            .map(|column| dot(vector, column))
            .collect()
    };
    let is_product =
        op == BinaryOperator::Multiply && !a.parts().is_empty() && !b.parts().is_empty();
    match (a.is_matrix(), b.is_matrix()) {
        (true, true) if is_product => b
            .parts()
            .iter()
            .map(|column| operator(op, a, column))
            .collect(),
        (true, false) if is_product => by_columns(b, &transpose(a)),
        (false, true) if is_product => by_columns(a, b),
        _ => Data::zip([a, b], &|[a, b], kind| scalar_operator(op, a, b, kind)),
    }
}

pub fn less<'b>(a: Value<'b>, b: Value<'b>, kind: Kind) -> Value<'b> {
    match kind {
        Kind::Float => a.less(b),
        Kind::Int => a.binary(Op::IntLess, b),
        Kind::Uint | Kind::Bool => unsigned_less(a, b),
    }
}

fn scalar_operator<'b>(op: BinaryOperator, a: Value<'b>, b: Value<'b>, kind: Kind) -> Data<'b> {
    use BinaryOperator::*;
    let equal = || {
        a.binary(
            if kind == Kind::Float {
                Op::Equal
            } else {
                Op::IntEqual
            },
            b,
        )
    };
    let at_most = |a: Value<'b>, b| {
        if kind == Kind::Float {
            a.at_most(b)
        } else {
            !less(b, a, kind)
        }
    };
    let op = match (op, kind) {
        (Equal, _) => return Data::truth(equal()),
        (NotEqual, _) | (ExclusiveOr, Kind::Bool) => return Data::truth(!equal()),
        (Less, _) => return Data::truth(less(a, b, kind)),
        (Greater, _) => return Data::truth(less(b, a, kind)),
        (LessEqual, _) => return Data::truth(at_most(a, b)),
        (GreaterEqual, _) => return Data::truth(at_most(b, a)),
        (Modulo, Kind::Float) => return Data::float(a - b * (a / b).unary(Op::Trunc)),
        (Add, Kind::Float) => Op::Add,
        (Subtract, Kind::Float) => Op::Sub,
        (Multiply, Kind::Float) => Op::Mul,
        (Divide, Kind::Float) => Op::Div,
        (Add, _) => Op::IntAdd,
        (Subtract, _) => Op::IntSub,
        (Multiply, _) => Op::IntMul,
        (Divide, Kind::Int) => Op::IntDiv,
        (Divide, _) => Op::UintDiv,
        (Modulo, Kind::Int) => Op::IntRem,
        (Modulo, _) => Op::UintRem,
        (LogicalAnd, _) | (And, Kind::Bool) => Op::And,
        (LogicalOr, _) | (InclusiveOr, Kind::Bool) => Op::Or,
        (And, _) => Op::BitAnd,
        (InclusiveOr, _) => Op::BitOr,
        (ExclusiveOr, _) => Op::BitXor,
        (ShiftLeft, _) => Op::ShiftLeft,
        (ShiftRight, Kind::Int) => Op::ShiftRightSigned,
        (ShiftRight, _) => Op::ShiftRight,
    };
    Data::Scalar(a.binary(op, b), kind)
}

fn conversion(value: Value, from: Kind, to: Kind) -> Value {
    match (from, to) {
        (Kind::Float, Kind::Int) => value.call(Func::ToInt),
        (Kind::Float, Kind::Uint) => value.call(Func::ToUint),
        (Kind::Int, Kind::Float) => value.unary(Op::FromInt),
        (Kind::Uint, Kind::Float) => value.call(Func::FromUint),
        (Kind::Float, Kind::Bool) => !value.equals(0.0),
        (Kind::Int | Kind::Uint, Kind::Bool) => !value.binary(Op::IntEqual, 0),
        (Kind::Bool, Kind::Float) => value.select(1.0, 0.0),
        (Kind::Bool, Kind::Int | Kind::Uint) => value.select(1, 0),
        _ => value,
    }
}

pub fn derivative(axis: DerivativeAxis, value: Value) -> Value {
    let along = |across: Func, column: u32| {
        let coordinate = value.builder.add(Def::Column(column));
        (value.call(across) - value) * (coordinate.call(across) - coordinate).call(Func::Detach)
    };
    match axis {
        DerivativeAxis::X => along(Func::AcrossX, X),
        DerivativeAxis::Y => along(Func::AcrossY, Y),
        DerivativeAxis::Width => {
            (value.call(Func::AcrossX) - value).abs() + (value.call(Func::AcrossY) - value).abs()
        }
    }
}

fn relation<'b>(fun: RelationalFunction, argument: &Data<'b>) -> Data<'b> {
    let reduced = |op| {
        Data::truth(
            argument
                .values()
                .into_iter()
                .reduce(|a, b| a.binary(op, b))
                .expect("a vector has parts"),
        )
    };
    match fun {
        RelationalFunction::All => reduced(Op::And),
        RelationalFunction::Any => reduced(Op::Or),
        RelationalFunction::IsNan => Data::zip([argument], &|[x], _| Data::truth(!x.equals(x))),
        RelationalFunction::IsInf => Data::zip([argument], &|[x], _| {
            Data::truth(x.abs().equals(f32::INFINITY))
        }),
    }
}
