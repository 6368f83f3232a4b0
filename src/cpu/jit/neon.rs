//! The emitter for 64-bit Arm (4 lanes).
//!
//! The code needs no prologue: it leaves alone v8 to v15, which a function must restore, and of the
//! scalar registers it uses only x0 to x11. So it also keeps off x18, which Apple and Windows reserve.

#![allow(
    clippy::useless_conversion,
    reason = "dynasm converts every register's number"
)]

use dynasmrt::aarch64::Aarch64Relocation;
use dynasmrt::relocations::Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use super::emitter::{Address, Aim, Aimed, Base, Control, Emitter, Limit, Operand, Register};
use super::frame::Field;
use crate::ir::Op;

/// One for each operand that may be in memory.
const SCRATCH: [u8; 3] = [29, 30, 31];
/// The scalar register for an address that no instruction's own offset reaches.
const FAR: u8 = 11;

macro_rules! arm {
    ($emitter:ident; $($code:tt)*) => {
        dynasm!($emitter.0; .arch aarch64; $($code)*)
    };
}

pub struct Neon(VecAssembler<Aarch64Relocation>);

fn scalar(base: Base) -> u8 {
    match base {
        Base::Frame => 0,
        Base::Columns => 1,
        Base::Outputs => 2,
        Base::Slots => 3,
        Base::Aimed(which) => 4 + which as u8,
    }
}

fn vector(register: Register) -> u8 {
    if register < 8 { register } else { register + 8 }
}

impl Neon {
    pub fn new() -> Self {
        Neon(VecAssembler::new(0))
    }

    fn set_word(&mut self, to: u8, word: u32) {
        arm!(self; movz W(to), word & 0xffff);
        if word > 0xffff {
            arm!(self; movk W(to), word >> 16, lsl 16);
        }
    }

    /// A register and an offset for an access of so many bytes, which can skip up to 4095 like it.
    fn reach(&mut self, Address { base, offset }: Address, bytes: u32) -> (u8, u32) {
        if offset % bytes == 0 && offset / bytes < 4096 {
            return (scalar(base), offset);
        }
        self.set_word(FAR, offset);
        arm!(self; add X(FAR), X(scalar(base)), X(FAR));
        (FAR, 0)
    }

    fn load_word(&mut self, to: u8, from: Address) {
        let (base, offset) = self.reach(from, 4);
        arm!(self; ldr W(to), [XSP(base), offset]);
    }

    fn store_word(&mut self, to: Field, from: u8) {
        let (base, offset) = self.reach(to.address(), 4);
        arm!(self; str W(from), [XSP(base), offset]);
    }

    fn fetch(&mut self, to: u8, from: Operand) {
        match from {
            Operand::Register(from) => self.transfer(to, vector(from)),
            Operand::Memory(address) => {
                let (base, offset) = self.reach(address, 16);
                arm!(self; ldr Q(to), [XSP(base), offset]);
            }
        }
    }

    fn transfer(&mut self, to: u8, from: u8) {
        if to != from {
            arm!(self; mov V(to).B16, V(from).B16);
        }
    }

    fn register(&mut self, operand: Operand, scratch: usize) -> u8 {
        if let Operand::Register(register) = operand {
            return vector(register);
        }
        self.fetch(SCRATCH[scratch], operand);
        SCRATCH[scratch]
    }

    fn unary(&mut self, op: Op, to: u8, a: u8) {
        match op {
            Op::Sqrt => arm!(self; fsqrt V(to).S4, V(a).S4),
            Op::Floor => arm!(self; frintm V(to).S4, V(a).S4),
            Op::Ceil => arm!(self; frintp V(to).S4, V(a).S4),
            Op::Round => arm!(self; frintn V(to).S4, V(a).S4),
            Op::Trunc => arm!(self; frintz V(to).S4, V(a).S4),
            Op::Not => arm!(self; not V(to).B16, V(a).B16),
            Op::FromInt => arm!(self; scvtf V(to).S4, V(a).S4),
            Op::Convert => {
                // The instruction saturates, and makes NaN 0. Both must give `i32::MIN`.
                let [_, fits, least] = SCRATCH;
                arm!(self
                    ; movi V(fits).S4, 0x4f, lsl 24
                    ; fcmgt V(fits).S4, V(fits).S4, V(a).S4
                    ; movi V(least).S4, 0x80, lsl 24
                    ; fcvtzs V(to).S4, V(a).S4
                    ; bif V(to).B16, V(least).B16, V(fits).B16
                );
            }
            _ => unreachable!("{op:?} is not unary"),
        }
    }

    fn binary(&mut self, op: Op, to: u8, a: u8, b: u8) {
        let spare = SCRATCH[2];
        match op {
            Op::Add => arm!(self; fadd V(to).S4, V(a).S4, V(b).S4),
            Op::Sub => arm!(self; fsub V(to).S4, V(a).S4, V(b).S4),
            Op::Mul => arm!(self; fmul V(to).S4, V(a).S4, V(b).S4),
            Op::Div => arm!(self; fdiv V(to).S4, V(a).S4, V(b).S4),
            // `fmin` and `fmax` have other rules for NaN and for the sign of zero.
            Op::Min | Op::Max => {
                let (lesser, greater) = if op == Op::Min { (a, b) } else { (b, a) };
                self.binary(Op::Less, spare, lesser, greater);
                self.select(to, [spare, a, b]);
            }
            Op::Less => arm!(self; fcmgt V(to).S4, V(b).S4, V(a).S4),
            Op::LessEq => arm!(self; fcmge V(to).S4, V(b).S4, V(a).S4),
            Op::Equal => arm!(self; fcmeq V(to).S4, V(a).S4, V(b).S4),
            Op::And | Op::BitAnd => arm!(self; and V(to).B16, V(a).B16, V(b).B16),
            Op::Or | Op::BitOr => arm!(self; orr V(to).B16, V(a).B16, V(b).B16),
            Op::BitXor => arm!(self; eor V(to).B16, V(a).B16, V(b).B16),
            Op::IntAdd => arm!(self; add V(to).S4, V(a).S4, V(b).S4),
            Op::IntSub => arm!(self; sub V(to).S4, V(a).S4, V(b).S4),
            Op::IntMul => arm!(self; mul V(to).S4, V(a).S4, V(b).S4),
            Op::IntLess => arm!(self; cmgt V(to).S4, V(b).S4, V(a).S4),
            Op::IntEqual => arm!(self; cmeq V(to).S4, V(a).S4, V(b).S4),
            Op::ShiftLeft => arm!(self; ushl V(to).S4, V(a).S4, V(b).S4),
            Op::ShiftRight => arm!(self
                ; neg V(spare).S4, V(b).S4
                ; ushl V(to).S4, V(a).S4, V(spare).S4
            ),
            Op::ShiftRightSigned => arm!(self
                ; neg V(spare).S4, V(b).S4
                ; sshl V(to).S4, V(a).S4, V(spare).S4
            ),
            _ => {
                unreachable!("the caller divides integers, and {op:?} is no other binary operation")
            }
        }
    }

    /// There is a form that overwrites each of the three operands.
    fn select(&mut self, to: u8, [mask, yes, no]: [u8; 3]) {
        if to == no {
            arm!(self; bit V(to).B16, V(yes).B16, V(mask).B16);
        } else if to == yes {
            arm!(self; bif V(to).B16, V(no).B16, V(mask).B16);
        } else {
            self.transfer(to, mask);
            arm!(self; bsl V(to).B16, V(yes).B16, V(no).B16);
        }
    }

    /// The instruction overwrites the addend, so the sum is made aside if `to` holds a factor.
    fn fused(&mut self, op: Op, to: u8, a: u8, b: u8, addend: Operand) {
        let sum = if to == a || to == b { SCRATCH[2] } else { to };
        self.fetch(sum, addend);
        if op == Op::Fma {
            arm!(self; fmla V(sum).S4, V(a).S4, V(b).S4);
        } else {
            arm!(self; fmls V(sum).S4, V(a).S4, V(b).S4);
        }
        self.transfer(to, sum);
    }
}

// A conditional jump reaches only 1 MB, so each one here skips a plain jump, which reaches 128 MB.
impl Emitter for Neon {
    const LANES: usize = 4;
    const REGISTERS: Register = SCRATCH[0] - 8;

    fn assembler(&mut self) -> &mut VecAssembler<impl Relocation> {
        &mut self.0
    }

    fn copy(&mut self, to: Register, from: Operand) {
        self.fetch(vector(to), from);
    }

    fn store(&mut self, to: Address, from: Register) {
        let (base, offset) = self.reach(to, 16);
        arm!(self; str Q(vector(from)), [XSP(base), offset]);
    }

    fn broadcast(&mut self, to: Register, from: Address) {
        let (to, (base, offset)) = (vector(to), self.reach(from, 4));
        arm!(self
            ; ldr S(to), [XSP(base), offset]
            ; dup V(to).S4, V(to).S[0]
        );
    }

    fn spread(&mut self, to: Register, from: Operand, lane: u8) {
        let from = self.register(from, 0);
        arm!(self; dup V(vector(to)).S4, V(from).S[u32::from(lane)]);
    }

    fn gather(&mut self, to: Register, table: Address, index: Operand, last: u32) {
        let (to, index, [_, clamped, _]) = (vector(to), self.register(index, 0), SCRATCH);
        self.set_word(10, last);
        self.set_word(FAR, table.offset);
        arm!(self
            ; dup V(clamped).S4, w10
            ; umin V(clamped).S4, V(clamped).S4, V(index).S4
            ; add X(FAR), X(scalar(table.base)), X(FAR)
        );
        for lane in 0..4 {
            arm!(self
                ; umov w9, V(clamped).S[lane]
                ; ldr w9, [XSP(FAR), w9, uxtw 2]
                ; ins V(to).S[lane], w9
            );
        }
    }

    fn op(&mut self, op: Op, to: Register, [a, b, c]: [Operand; 3]) {
        let (to, a) = (vector(to), self.register(a, 0));
        if op.arity() == 1 {
            return self.unary(op, to, a);
        }
        let b = self.register(b, 1);
        match op {
            Op::Fma | Op::Fnma => self.fused(op, to, a, b, c),
            Op::Select => {
                let c = self.register(c, 2);
                self.select(to, [a, b, c]);
            }
            _ => self.binary(op, to, a, b),
        }
    }

    fn jump_if_none(&mut self, mask: Operand, to: DynamicLabel) {
        let (mask, pairs) = (self.register(mask, 0), SCRATCH[0]);
        arm!(self
            ; umaxp V(pairs).S4, V(mask).S4, V(mask).S4
            ; fmov x9, D(pairs)
            ; cbnz x9, 8
            ; b =>to
        );
    }

    fn aim(
        &mut self,
        which: Aimed,
        Aim {
            pointer,
            last,
            stride,
        }: Aim,
        index: Option<Operand>,
    ) {
        let (aimed, (base, offset)) =
            (scalar(Base::Aimed(which)), self.reach(pointer.address(), 8));
        arm!(self; ldr X(aimed), [XSP(base), offset]);
        match index {
            None => return,
            Some(Operand::Register(index)) => arm!(self; fmov w9, S(vector(index))),
            Some(Operand::Memory(address)) => self.load_word(9, address),
        }
        match last {
            Limit::Fixed(last) => self.set_word(10, last),
            Limit::In(field) => self.load_word(10, field.address()),
        }
        arm!(self
            ; cmp w9, w10
            ; csel w9, w9, w10, ls
        );
        self.set_word(10, stride);
        arm!(self; umaddl X(aimed), w9, w10, X(aimed));
    }

    fn control(&mut self, control: Control) {
        match control {
            Control::Label(label) => arm!(self; =>label),
            Control::Jump(label) => arm!(self; b =>label),
            Control::Clear(field) => {
                let (base, offset) = self.reach(field.address(), 4);
                arm!(self; str wzr, [XSP(base), offset]);
            }
            Control::Increment(field) => {
                let (base, offset) = self.reach(field.address(), 4);
                arm!(self
                    ; ldr w9, [XSP(base), offset]
                    ; add w9, w9, 1
                    ; str w9, [XSP(base), offset]
                );
            }
            Control::Copy(to, from) => {
                self.load_word(9, from);
                self.store_word(to, 9);
            }
            Control::Sum {
                to,
                terms: [a, b],
                subtracts,
            } => {
                self.load_word(9, a.address());
                self.load_word(10, b.address());
                if subtracts {
                    arm!(self; sub w9, w9, w10);
                } else {
                    arm!(self; add w9, w9, w10);
                }
                self.store_word(to, 9);
            }
            Control::JumpIfAtMost(counter, limit, label) => {
                self.load_word(9, counter.address());
                self.load_word(10, limit.address());
                arm!(self
                    ; cmp w9, w10
                    ; b.gt 8
                    ; b =>label
                );
            }
            // Arm's own prefetchers are left to it.
            Control::Prefetch(_) => {}
            Control::Flag(address) => {
                let (base, offset) = self.reach(address, 1);
                arm!(self
                    ; movz w9, 1
                    ; strb w9, [XSP(base), offset]
                );
            }
            Control::Return(number) => {
                self.set_word(0, number);
                arm!(self; ret);
            }
        }
    }
}
