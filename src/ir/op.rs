//! The operations, and the one scalar meaning of each.

pub const TRUE: u32 = !0;
pub const FALSE: u32 = 0;

/// An operation that every back end implements, to the bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    /// `a < b ? a : b`, so a NaN in `a` is ignored.
    Min,
    /// `a > b ? a : b`, so a NaN in `a` is ignored.
    Max,
    /// `c + a * b`, rounded once.
    Fma,
    /// `c - a * b`, rounded once.
    Fnma,
    Sqrt,
    Floor,
    Ceil,
    /// To the nearest integer, and to the even one at a tie.
    Round,
    Trunc,
    Less,
    LessEq,
    Equal,
    /// Of truth values; `b` is needed only where `a` holds.
    And,
    /// Of truth values; `b` is needed only where `a` does not hold.
    Or,
    Not,
    /// `a ? b : c`.
    Select,
    IntAdd,
    IntSub,
    IntMul,
    /// `a / 0` is `a`.
    IntDiv,
    /// Takes the sign of `a`; `a % 0` is 0.
    IntRem,
    UintDiv,
    UintRem,
    IntLess,
    IntEqual,
    BitAnd,
    BitOr,
    BitXor,
    /// The builder reduces every shift count modulo 32.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    /// Float to signed integer, towards zero; `i32::MIN` for what does not fit.
    Convert,
    FromInt,
}

impl Op {
    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            Sqrt | Floor | Ceil | Round | Trunc | Not | Convert | FromInt => 1,
            Fma | Fnma | Select => 3,
            _ => 2,
        }
    }

    pub fn gives_truth(self) -> bool {
        use Op::*;
        matches!(
            self,
            Less | LessEq | Equal | And | Or | Not | IntLess | IntEqual
        )
    }

    pub fn divides_integers(self) -> bool {
        matches!(self, Op::IntDiv | Op::IntRem | Op::UintDiv | Op::UintRem)
    }

    /// Whether the first two operands may be exchanged.
    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Mul | Fma | Fnma | Equal | IntAdd | IntMul | IntEqual | BitAnd | BitOr | BitXor
        )
    }

    /// The meaning of the operation, which folding and the interpreter share.
    #[inline(always)]
    pub fn eval(self, [a, b, c]: [u32; 3]) -> u32 {
        let [x, y, z] = [a, b, c].map(f32::from_bits);
        let (i, j) = (a.cast_signed(), b.cast_signed());
        let truth = |holds: bool| if holds { TRUE } else { FALSE };
        match self {
            Op::Add => (x + y).to_bits(),
            Op::Sub => (x - y).to_bits(),
            Op::Mul => (x * y).to_bits(),
            Op::Div => (x / y).to_bits(),
            Op::Min => choose(truth(x < y), a, b),
            Op::Max => choose(truth(x > y), a, b),
            Op::Fma => x.mul_add(y, z).to_bits(),
            Op::Fnma => (-x).mul_add(y, z).to_bits(),
            Op::Sqrt => x.sqrt().to_bits(),
            Op::Floor => x.floor().to_bits(),
            Op::Ceil => x.ceil().to_bits(),
            Op::Round => x.round_ties_even().to_bits(),
            Op::Trunc => x.trunc().to_bits(),
            Op::Less => truth(x < y),
            Op::LessEq => truth(x <= y),
            Op::Equal => truth(x == y),
            Op::And | Op::BitAnd => a & b,
            Op::Or | Op::BitOr => a | b,
            Op::Not => !a,
            Op::Select => choose(a, b, c),
            Op::IntAdd => a.wrapping_add(b),
            Op::IntSub => a.wrapping_sub(b),
            Op::IntMul => a.wrapping_mul(b),
            Op::IntDiv => i.checked_div(j).unwrap_or(i).cast_unsigned(),
            Op::IntRem => i.checked_rem(j).unwrap_or(0).cast_unsigned(),
            Op::UintDiv => a.checked_div(b).unwrap_or(a),
            Op::UintRem => a.checked_rem(b).unwrap_or(0),
            Op::IntLess => truth(i < j),
            Op::IntEqual => truth(a == b),
            Op::BitXor => a ^ b,
            Op::ShiftLeft => a.wrapping_shl(b),
            Op::ShiftRight => a.wrapping_shr(b),
            Op::ShiftRightSigned => i.wrapping_shr(b).cast_unsigned(),
            Op::Convert => choose(
                truth(x < 2_147_483_648.0),
                (x as i32).cast_unsigned(),
                1 << 31,
            ),
            Op::FromInt => (i as f32).to_bits(),
        }
    }
}

fn choose(mask: u32, yes: u32, no: u32) -> u32 {
    (mask & yes) | (!mask & no)
}

/// A function with a derivative rule of its own, which is expanded into [`Op`]s before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Func {
    Neg,
    Abs,
    Sign,
    /// `step(edge, x)`.
    Step,
    Sin,
    Cos,
    Exp2,
    Log2,
    Pow,
    /// `atan(y, x)`.
    Atan2,
    /// Float to signed integer, saturating.
    ToInt,
    /// Float to unsigned integer, saturating.
    ToUint,
    FromUint,
    /// The same value, with no derivative.
    Detach,
    /// The first operand's value, with the second's derivative.
    Surrogate,
    /// One value twice: computed again, and read from a tape. Scheduling picks.
    Taped,
    /// The operand's value at the other pixel of its 2×2 quad, sideways.
    AcrossX,
    /// The operand's value at the other pixel of its 2×2 quad, up or down.
    AcrossY,
}

impl Func {
    pub fn arity(self) -> usize {
        if matches!(
            self,
            Func::Step | Func::Pow | Func::Atan2 | Func::Surrogate | Func::Taped
        ) {
            2
        } else {
            1
        }
    }
}
