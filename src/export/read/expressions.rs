//! Reads expressions, and spells out the operations that some dialect lacks.

use naga::{
    BinaryOperator, Expression, Handle, MathFunction, SampleLevel, ScalarKind, TypeInner,
    UnaryOperator,
};

use super::Result;
use super::statements::FunctionReader;
use crate::export::ExportError;
use crate::export::tree::{Dialect, Expr, Lod, Op, Type};
use crate::front::bindings;
use crate::source::Language;

impl FunctionReader<'_, '_> {
    pub fn values<'h>(
        &mut self,
        handles: impl IntoIterator<Item = &'h Handle<Expression>>,
    ) -> Result<Vec<Expr>> {
        handles
            .into_iter()
            .map(|&handle| self.value(handle))
            .collect()
    }

    /// For a pointer, the place that it points to.
    pub fn value(&mut self, handle: Handle<Expression>) -> Result<Expr> {
        if let Some(&var) = self.kept.get(&handle) {
            return Ok(self.reader.program.value_of(var));
        }
        let ty = self.reader.resolved(&self.info[handle].ty)?;
        Ok(match self.function.expressions[handle] {
            Expression::Literal(literal) => Expr::literal(literal),
            Expression::Constant(constant) => self.reader.constant(constant)?,
            Expression::ZeroValue(_) if ty.is_aggregate() => {
                let var = self
                    .reader
                    .add_constant("ZERO", self.reader.program.zero(&ty));
                self.reader.program.value_of(var)
            }
            Expression::ZeroValue(_) => self.reader.program.zero(&ty),
            Expression::FunctionArgument(index) => self
                .reader
                .program
                .value_of(self.parameters[index as usize].var),
            Expression::LocalVariable(local) => {
                self.reader.program.value_of(self.locals[local.index()])
            }
            Expression::GlobalVariable(global) => self.reader.global(global)?,
            Expression::Load { pointer } => self.value(pointer)?,
            Expression::AccessIndex { base, index } => self.part(ty, base, index as usize)?,
            Expression::Access { base, index } => {
                match self.reader.fixed_index(self.function, index) {
                    Some(index) => self.part(ty, base, index)?,
                    None => Expr::new(ty, Op::Index, self.values(&[base, index])?),
                }
            }
            Expression::Swizzle {
                size,
                vector,
                pattern,
            } => self
                .value(vector)?
                .swizzle(&pattern.map(|at| at as usize)[..size as usize]),
            Expression::Splat { size, value } => self.value(value)?.splat(size as usize),
            Expression::Compose { ref components, .. } => construct(ty, self.values(components)?),
            Expression::As {
                expr,
                kind,
                convert,
            } => {
                let value = self.value(expr)?;
                let is_float = |kind| kind == Some(ScalarKind::Float);
                match convert {
                    _ if value.ty == ty => value,
                    None if is_float(ty.kind()) || is_float(value.ty.kind()) => {
                        Expr::new(ty, Op::Bitcast, [value])
                    }
                    _ => value.converted(kind),
                }
            }
            Expression::Unary {
                op: UnaryOperator::LogicalNot,
                expr,
            } => {
                let operand = self.value(expr)?;
                self.by_component(ty, [operand], |[operand]| operand.negated_condition())
            }
            Expression::Unary { op, expr } => self.value(expr)?.unary(op),
            Expression::Binary { op, left, right } => {
                let operands = [self.value(left)?, self.value(right)?];
                self.binary(ty, op, operands)
            }
            Expression::Select {
                condition,
                accept,
                reject,
            } => {
                let [condition, accept, reject] = [
                    self.value(condition)?,
                    self.value(accept)?,
                    self.value(reject)?,
                ];
                match (&condition.op, condition.operands.as_slice()) {
                    _ if condition.ty == Type::BOOL => condition.select(accept, reject),
                    (Op::Construct, [only]) if only.ty == Type::BOOL => {
                        only.clone().select(accept, reject)
                    }
                    _ => self
                        .by_component(ty, [condition, accept, reject], |[c, a, r]| c.select(a, r)),
                }
            }
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                arg3,
            } => {
                let operands = self.values([Some(arg), arg1, arg2, arg3].iter().flatten())?;
                math(ty, fun, operands)
            }
            Expression::Relational { fun, argument } => match self.value(argument)? {
                value if value.ty == Type::BOOL => value,
                value => Expr::new(ty, Op::Relational(fun), [value]),
            },
            Expression::Derivative { axis, expr, .. } => {
                Expr::new(ty, Op::Derivative(axis), [self.value(expr)?])
            }
            Expression::ImageSample {
                image,
                coordinate,
                level,
                ..
            } => {
                let (lod, more) = match level {
                    SampleLevel::Auto => (Lod::Implicit, vec![]),
                    SampleLevel::Bias(bias) => (Lod::Bias, vec![self.value(bias)?]),
                    SampleLevel::Zero => (Lod::Exact, vec![Expr::float(0.0)]),
                    SampleLevel::Exact(level) => (Lod::Exact, vec![self.value(level)?]),
                    SampleLevel::Gradient { x, y } => (Lod::Gradient, self.values([x, y].iter())?),
                };
                let operands = std::iter::once(self.value(coordinate)?).chain(more);
                Expr::new(ty, Op::Sample(self.channel(image)?, lod), operands)
            }
            Expression::ImageLoad {
                image,
                coordinate,
                level: Some(level),
                ..
            } => {
                let operands = self.values([coordinate, level].iter())?;
                Expr::new(ty, Op::Fetch(self.channel(image)?), operands)
            }
            _ => return Err(ExportError::lacking("one of the shader's operations")),
        })
    }

    fn part(&mut self, ty: Type, base: Handle<Expression>, index: usize) -> Result<Expr> {
        let module = &self.reader.module.naga;
        if self.reader.is_wire_buffer(self.function, base) {
            return Ok(self.reader.wires.value(index, &mut self.reader.program));
        }
        if let Expression::GlobalVariable(global) = self.function.expressions[base]
            && self.reader.binding(global) == Some(bindings::INPUTS)
            && let TypeInner::Struct { members, .. } =
                &module.types[module.global_variables[global].ty].inner
        {
            return self.reader.input(members, index);
        }
        let base = self.value(base)?;
        Ok(match base.ty {
            Type::Numbers(..) => base.swizzle(&[index]),
            Type::Struct(_) => Expr::new(ty, Op::Member(index), [base]),
            _ => Expr::new(
                ty,
                Op::Index,
                [base, Expr::number(ScalarKind::Sint, index as i32)],
            ),
        })
    }

    fn channel(&self, image: Handle<Expression>) -> Result<usize> {
        let binding = match self.function.expressions[image] {
            Expression::GlobalVariable(global) => self.reader.binding(global),
            _ => None,
        };
        let channel = binding.map(|binding| (binding - bindings::TEXTURES) as usize);
        channel.ok_or_else(|| ExportError::lacking("textures as arguments"))
    }

    fn binary(&mut self, ty: Type, operator: BinaryOperator, [left, right]: [Expr; 2]) -> Expr {
        use BinaryOperator::{
            And, Divide, InclusiveOr, LogicalAnd, LogicalOr, Modulo, Multiply, ShiftLeft,
            ShiftRight, Subtract,
        };
        let right = self.within_wgsl_rules(operator, right);
        match (operator, left.ty.kind()) {
            (And | LogicalAnd, Some(ScalarKind::Bool)) => {
                self.by_component(ty, [left, right], |[a, b]| a.binary(LogicalAnd, b))
            }
            (InclusiveOr | LogicalOr, Some(ScalarKind::Bool)) => {
                self.by_component(ty, [left, right], |[a, b]| a.binary(LogicalOr, b))
            }
            (Modulo, Some(ScalarKind::Float)) => {
                let [left, right] = [self.shared(left), self.shared(right)];
                let whole = Expr::math(
                    MathFunction::Trunc,
                    [left.clone().binary(Divide, right.clone())],
                );
                left.binary(Subtract, right.binary(Multiply, whole))
            }
            // Only WGSL says that the remainder of a negative number takes the dividend's sign.
            (Modulo, Some(ScalarKind::Sint)) if self.reader.dialect != Dialect::Wgsl => {
                let [left, right] = [self.shared(left), self.shared(right)];
                let whole = left.clone().binary(Divide, right.clone());
                left.binary(Subtract, right.binary(Multiply, whole))
            }
            // WGSL shifts by an unsigned count, and Godot by one of the same kind.
            (ShiftLeft | ShiftRight, Some(kind)) if self.reader.dialect != Dialect::Wgsl => {
                left.binary(operator, right.converted(kind))
            }
            _ => Expr::new(ty, Op::Binary(operator), [left, right]),
        }
    }

    /// The right operand of an integer operation. A WGSL shader may rely on a divisor of 0 acting
    /// as 1 and on shift counts wrapping at 32, which the other languages leave undefined.
    fn within_wgsl_rules(&mut self, operator: BinaryOperator, right: Expr) -> Expr {
        use BinaryOperator::{Add, And, Divide, Equal, Modulo, ShiftLeft, ShiftRight};
        let leaves_wgsl =
            self.reader.language == Language::Wgsl && self.reader.dialect != Dialect::Wgsl;
        let varies = || right.any(&|part| !matches!(part.op, Op::Literal(_) | Op::Construct));
        let kind = match right.ty.kind() {
            Some(kind @ (ScalarKind::Sint | ScalarKind::Uint)) if leaves_wgsl && varies() => kind,
            _ => return right,
        };
        let width = right.ty.width();
        let number = |value| Expr::number(kind, value).splat(width);
        match operator {
            Divide | Modulo => {
                let right = self.shared(right);
                let truth = right.ty.with_kind(ScalarKind::Bool);
                let is_zero = Expr::new(truth, Op::Binary(Equal), [right.clone(), number(0)]);
                right.binary(Add, is_zero.converted(kind))
            }
            ShiftLeft | ShiftRight => right.binary(And, number(31)),
            _ => right,
        }
    }

    /// An operation that takes only scalars, applied to each component.
    fn by_component<const N: usize>(
        &mut self,
        ty: Type,
        operands: [Expr; N],
        operation: impl Fn([Expr; N]) -> Expr,
    ) -> Expr {
        if ty.width() == 1 {
            return operation(operands);
        }
        let operands = operands.map(|operand| self.shared(operand));
        let components = (0..ty.width())
            .map(|at| operation(operands.clone().map(|operand| operand.swizzle(&[at]))));
        Expr::new(ty, Op::Construct, components)
    }
}

fn math(ty: Type, function: MathFunction, operands: Vec<Expr>) -> Expr {
    use BinaryOperator::{Add, Multiply, Subtract};
    let number = |value| Expr::float(value).splat(ty.width());
    match (function, operands.as_slice()) {
        (MathFunction::Length, [x]) if x.ty.width() == 1 => {
            Expr::math(MathFunction::Abs, [x.clone()])
        }
        (MathFunction::Distance, [a, b]) if a.ty.width() == 1 => {
            Expr::math(MathFunction::Abs, [a.clone().binary(Subtract, b.clone())])
        }
        (MathFunction::Saturate, [x]) => {
            Expr::math(MathFunction::Clamp, [x.clone(), number(0.0), number(1.0)])
        }
        (MathFunction::Fma, [a, b, c]) => {
            a.clone().binary(Multiply, b.clone()).binary(Add, c.clone())
        }
        (MathFunction::Ldexp, [x, exponent]) => {
            let scale = Expr::math(
                MathFunction::Exp2,
                [exponent.clone().converted(ScalarKind::Float)],
            );
            x.clone().binary(Multiply, scale)
        }
        _ => Expr::new(ty, Op::Math(function), operands),
    }
}

/// Builds a value as briefly as it can be written: `vec3(v.x, v.y, 1.0)` is `vec3(v.xy, 1.0)`.
pub fn construct(ty: Type, mut parts: Vec<Expr>) -> Expr {
    if ty.kind().is_none() {
        return Expr::new(ty, Op::Construct, parts);
    }
    if parts
        .iter()
        .all(|part| part.ty.width() == 1 && *part == parts[0])
    {
        return parts.remove(0).splat(ty.width());
    }
    parts.dedup_by(|next, previous| match (&next.op, &previous.op) {
        (Op::Swizzle(more), Op::Swizzle(components)) if next.operands == previous.operands => {
            let components = [components.as_slice(), more].concat();
            *previous = Expr::new(
                ty.with_width(components.len()),
                Op::Swizzle(components),
                previous.operands.clone(),
            );
            true
        }
        _ => false,
    });
    match parts.len() {
        1 => parts.remove(0),
        _ => Expr::new(ty, Op::Construct, parts),
    }
}
