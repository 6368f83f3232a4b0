//! Partial derivatives and adjoints, with their multiplications deferred.
//!
//! A derivative need not keep the bits of any formula. So a factor that is the same for every sample
//! is carried beside the rest until a slot takes it, and a product waits to be fused into a sum.

use std::ops::{Add, BitOr, Mul};

use crate::ir::{Builder, Def, Func, Op, Value};

#[derive(Clone, Copy)]
pub struct Product<'b> {
    builder: &'b Builder,
    constant: f32,
    /// A factor that samples computed together share.
    uniform: Option<Value<'b>>,
    /// The factors that differ between samples, in the order in which they were multiplied in.
    varying: [Option<Value<'b>>; 2],
}

/// Which factors a product has beside its constant.
#[derive(Clone, Copy)]
pub struct Kind {
    pub varying: bool,
    pub uniform: bool,
}

impl BitOr for Kind {
    type Output = Kind;

    fn bitor(self, other: Kind) -> Kind {
        Kind {
            varying: self.varying | other.varying,
            uniform: self.uniform | other.uniform,
        }
    }
}

impl<'b> Product<'b> {
    pub fn one(builder: &'b Builder) -> Self {
        Product {
            builder,
            constant: 1.0,
            uniform: None,
            varying: [None; 2],
        }
    }

    /// `varies` decides only how fast the code is.
    pub fn of(value: Value<'b>, varies: bool) -> Self {
        let one = Product::one(value.builder);
        match value.def() {
            Def::Const(bits) if f32::from_bits(bits).is_normal() => one * f32::from_bits(bits),
            Def::Call(Func::Neg, [negated, _]) => {
                Product::of(value.builder.at(negated), varies) * -1.0
            }
            _ if varies => Product {
                varying: [Some(value), None],
                ..one
            },
            _ => Product {
                uniform: Some(value),
                ..one
            },
        }
    }

    pub fn kind(self) -> Kind {
        Kind {
            varying: self.varies(),
            uniform: self.uniform.is_some(),
        }
    }

    fn varies(self) -> bool {
        self.varying[0].is_some()
    }

    pub fn value(self) -> Value<'b> {
        self.core() * self.scale()
    }

    /// The factors that vary.
    pub fn core(self) -> Value<'b> {
        times(self.varying[0], self.varying[1]).unwrap_or(self.builder.float(1.0))
    }

    /// The factors that do not.
    pub fn scale(self) -> Value<'b> {
        let constant = self.builder.float(self.constant);
        self.uniform.map_or(constant, |uniform| uniform * constant)
    }

    /// Takes the factors of `other` one after the other, as a small adjoint may keep them in range.
    pub fn times_one_by_one(self, other: Self) -> Self {
        let [first, Some(second)] = other.varying else {
            return self * other;
        };
        let so_far = self
            * Product {
                varying: [first, None],
                ..other
            };
        Product::of(so_far.value(), true) * Product::of(second, true)
    }

    /// Zero where `test` fails, even if what varies is NaN there.
    pub fn only(self, test: Value<'b>) -> Self {
        self.with_core(test.select(self.core(), 0.0))
    }

    /// With 0 for each factor that is infinite or NaN.
    pub fn finite_or_zero(self) -> Self {
        let finite = |factor: Value<'b>| factor.abs().less(f32::MAX).binary(Op::BitAnd, factor);
        Product {
            uniform: self.uniform.map(finite),
            varying: self.varying.map(|factor| factor.map(finite)),
            ..self
        }
    }

    fn with_core(self, core: Value<'b>) -> Self {
        Product {
            varying: [Some(core), None],
            ..self
        }
    }

    /// `sum` plus the factors that vary, times `scale`.
    fn added_to(self, sum: Value<'b>, scale: Value<'b>) -> Value<'b> {
        match (self.varying, scale.constant().map(f32::from_bits)) {
            ([Some(a), Some(b)], Some(1.0)) => a.fma(b, sum),
            ([Some(a), Some(b)], Some(-1.0)) => a.ternary(Op::Fnma, b, sum),
            (_, Some(1.0)) => plus(sum, self.core()),
            _ => self.core().fma(scale, sum),
        }
    }
}

fn times<'b>(a: Option<Value<'b>>, b: Option<Value<'b>>) -> Option<Value<'b>> {
    a.into_iter().chain(b).reduce(Mul::mul)
}

impl Mul<f32> for Product<'_> {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Product {
            constant: self.constant * factor,
            ..self
        }
    }
}

impl Mul for Product<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Product {
            uniform: times(self.uniform, other.uniform),
            varying: match (self.varies(), other.varies()) {
                (true, true) => [Some(self.core()), Some(other.core())],
                (true, false) => self.varying,
                (false, _) => other.varying,
            },
            ..self * other.constant
        }
    }
}

impl Add for Product<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // The second term is fused into the sum, so it should be the one with most left to multiply.
        let backlog = |term: Self| {
            (
                term.uniform.is_some(),
                term.varying[1].is_some(),
                term.constant.abs() != 1.0,
            )
        };
        let (a, b) = if backlog(self) > backlog(other) {
            (other, self)
        } else {
            (self, other)
        };
        let (constant, ratio) = (a.constant + b.constant, b.constant / a.constant);
        let same_uniform = a.uniform == b.uniform;
        if same_uniform && a.varying == b.varying && constant.is_normal() {
            Product { constant, ..a }
        } else if !a.varies() && !b.varies() {
            Product::of(a.scale() + b.scale(), false)
        } else if (same_uniform || a.uniform.is_none()) && (1e-6..1e6).contains(&ratio.abs()) {
            let relative = Product {
                constant: ratio,
                uniform: b.uniform.filter(|_| !same_uniform),
                ..b
            };
            a.with_core(b.added_to(a.core(), relative.scale()))
        } else {
            Product::of(b.added_to(a.value(), b.scale()), true)
        }
    }
}

/// `a + b`, as one select where they are the two sides of one condition.
pub fn plus<'b>(a: Value<'b>, b: Value<'b>) -> Value<'b> {
    let at = |node| a.builder.at(node);
    let is_zero = |node| at(node).constant() == Some(0);
    match (a.def(), b.def()) {
        (Def::Op(Op::Select, [test, yes, zero]), Def::Op(Op::Select, [same, nought, no]))
        | (Def::Op(Op::Select, [same, nought, no]), Def::Op(Op::Select, [test, yes, zero]))
            if test == same && is_zero(zero) && is_zero(nought) =>
        {
            at(test).select(at(yes), at(no))
        }
        _ => a + b,
    }
}
