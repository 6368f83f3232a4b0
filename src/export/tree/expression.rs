//! Expressions, and the small simplifications made as they are built.

use naga::{
    BinaryOperator, DerivativeAxis, Literal, MathFunction, RelationalFunction, ScalarKind,
    UnaryOperator,
};

use super::{Type, Var};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub ty: Type,
    pub op: Op,
    pub operands: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Literal(Literal),
    Variable(Var),
    Index,
    Member(usize),
    Swizzle(Vec<usize>),
    /// Also a conversion, and a vector of one repeated scalar.
    Construct,
    /// Between floats and whole numbers.
    Bitcast,
    Unary(UnaryOperator),
    Binary(BinaryOperator),
    /// A scalar condition, the value if it holds, and the value if not.
    Select,
    Math(MathFunction),
    Relational(RelationalFunction),
    Derivative(DerivativeAxis),
    /// Of the function with this index.
    Call(usize),
    /// The filtered colour of a channel at a texture coordinate.
    Sample(usize, Lod),
    /// One texel of a channel, at a mip level.
    Fetch(usize),
    /// The width and height of a channel, as signed whole numbers.
    ChannelSize(usize),
}

/// How a sample's mip level is chosen, by the operands after its coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lod {
    Implicit,
    Bias,
    Exact,
    Gradient,
}

impl Expr {
    pub fn new(ty: Type, op: Op, operands: impl IntoIterator<Item = Self>) -> Self {
        let operands = operands.into_iter().collect();
        Self { ty, op, operands }
    }

    pub fn literal(literal: Literal) -> Self {
        Self::new(
            Type::Numbers(literal.scalar_kind(), 1),
            Op::Literal(literal),
            [],
        )
    }

    pub fn float(value: f32) -> Self {
        Self::literal(Literal::F32(value))
    }

    pub fn number(kind: ScalarKind, value: i32) -> Self {
        Self::literal(match kind {
            ScalarKind::Sint => Literal::I32(value),
            ScalarKind::Uint => Literal::U32(value.cast_unsigned()),
            ScalarKind::Bool => Literal::Bool(value != 0),
            _ => Literal::F32(value as f32),
        })
    }

    /// A vector of `parts`, which are scalars and vectors of one kind.
    pub fn vector<const N: usize>(parts: [Self; N]) -> Self {
        let width = parts.iter().map(|part| part.ty.width()).sum();
        Self::new(parts[0].ty.with_width(width), Op::Construct, parts)
    }

    /// This scalar in each of `width` components.
    pub fn splat(self, width: usize) -> Self {
        if self.ty.width() == width {
            return self;
        }
        Self::new(self.ty.with_width(width), Op::Construct, [self])
    }

    pub fn swizzle(mut self, components: &[usize]) -> Self {
        let is_all_of = |vector: &Self| components.iter().copied().eq(0..vector.ty.width());
        let ty = self.ty.with_width(components.len());
        match &self.op {
            _ if is_all_of(&self) => self,
            Op::Swizzle(inner) => {
                let composed: Vec<usize> = components.iter().map(|&at| inner[at]).collect();
                self.operands.remove(0).swizzle(&composed)
            }
            Op::Construct if self.operands[0].ty.width() == 1 && self.operands.len() == 1 => {
                self.operands.remove(0).splat(ty.width())
            }
            Op::Construct if is_all_of(&self.operands[0]) => self.operands.remove(0),
            _ => Self::new(ty, Op::Swizzle(components.to_vec()), [self]),
        }
    }

    /// The same numbers as another kind.
    pub fn converted(mut self, kind: ScalarKind) -> Self {
        let is_whole = |ty: &Type| matches!(ty.kind(), Some(ScalarKind::Sint | ScalarKind::Uint));
        let ty = self.ty.with_kind(kind);
        let keeps_bits = is_whole(&ty) && is_whole(&self.ty);
        match (&self.op, self.operands.as_slice()) {
            _ if ty == self.ty => self,
            (&Op::Literal(Literal::I32(value)), _) => Self::number(kind, value),
            (&Op::Literal(Literal::U32(value)), _) if keeps_bits => {
                Self::number(kind, value.cast_signed())
            }
            (Op::Construct, [only]) if keeps_bits && is_whole(&only.ty) => {
                self.operands.remove(0).converted(kind).splat(ty.width())
            }
            _ => Self::new(ty, Op::Construct, [self]),
        }
    }

    pub fn unary(self, operator: UnaryOperator) -> Self {
        Self::new(self.ty.clone(), Op::Unary(operator), [self])
    }

    pub fn negated_condition(mut self) -> Self {
        match self.op {
            Op::Unary(UnaryOperator::LogicalNot) => self.operands.remove(0),
            _ => self.unary(UnaryOperator::LogicalNot),
        }
    }

    /// An operation on scalars and vectors, whose result is of the wider operand's type.
    pub fn binary(self, operator: BinaryOperator, right: Self) -> Self {
        let ty = self.ty.with_width(self.ty.width().max(right.ty.width()));
        Self::new(ty, Op::Binary(operator), [self, right])
    }

    /// A function whose result is of its first operand's type.
    pub fn math<const N: usize>(function: MathFunction, operands: [Self; N]) -> Self {
        Self::new(operands[0].ty.clone(), Op::Math(function), operands)
    }

    pub fn select(self, accept: Self, reject: Self) -> Self {
        Self::new(accept.ty.clone(), Op::Select, [self, accept, reject])
    }

    pub fn as_variable(&self) -> Option<Var> {
        match self.op {
            Op::Variable(var) => Some(var),
            _ => None,
        }
    }

    /// The variable that this is, or is a part of.
    pub fn root(&self) -> Option<Var> {
        match self.op {
            Op::Index | Op::Member(_) | Op::Swizzle(_) => self.operands[0].root(),
            _ => self.as_variable(),
        }
    }

    /// Whether writing it twice costs a reader and a GPU no more than naming it would.
    pub fn is_trivial(&self) -> bool {
        match self.op {
            Op::Literal(_) | Op::Variable(_) | Op::Index | Op::Member(_) | Op::Swizzle(_) => {
                self.operands.iter().all(Self::is_trivial)
            }
            _ => false,
        }
    }

    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands.iter().any(|operand| operand.any(test))
    }

    pub fn mentions(&self, var: Var) -> bool {
        self.any(&|expr| expr.op == Op::Variable(var))
    }

    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        for operand in &self.operands {
            operand.walk(visit);
        }
        visit(self);
    }

    /// Visits operands first, so that what `visit` builds is not visited again.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        for operand in &mut self.operands {
            operand.walk_mut(visit);
        }
        visit(self);
    }

    /// Replaces this by something made from it.
    pub fn replace(&mut self, make: impl FnOnce(Self) -> Self) {
        *self = make(std::mem::replace(self, Self::float(0.0)));
    }
}
