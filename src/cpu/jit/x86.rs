//! The emitter for AVX2 (8 lanes) and AVX-512 (16).
//!
//! The two share their opcodes and differ in the prefix, which is written here since dynasm has no
//! AVX-512. The code uses only registers that the System V convention lets it overwrite.

#![expect(
    clippy::useless_conversion,
    reason = "dynasm converts each register number"
)]

use dynasmrt::relocations::Relocation;
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use super::emitter::{Address, Aim, Aimed, Base, Control, Emitter, Limit, Operand, Register};
use crate::ir::Op;

/// The implied prefix (none, 66, F3), the opcode map (0F, 0F38, 0F3A), and the opcode.
#[derive(Clone, Copy, PartialEq)]
struct Opcode(u8, u8, u8);

const LOAD: Opcode = Opcode(0, 1, 0x28);
const STORE: Opcode = Opcode(0, 1, 0x29);
const BROADCAST: Opcode = Opcode(1, 2, 0x18);
const LOW_WORD: Opcode = Opcode(1, 1, 0x7e);
const FROM_WORD: Opcode = Opcode(1, 1, 0x6e);
const LEAST_UNSIGNED: Opcode = Opcode(1, 2, 0x3b);
const GATHER: Opcode = Opcode(1, 2, 0x90);
const PERMUTE: Opcode = Opcode(1, 3, 0x04);
const ROUND: Opcode = Opcode(1, 3, 0x08);
const COMPARE: Opcode = Opcode(0, 1, 0xc2);
const INT_EQUAL: Opcode = Opcode(1, 1, 0x76);
const INT_GREATER: Opcode = Opcode(1, 1, 0x66);
const XOR: Opcode = Opcode(1, 1, 0xef);
const BLEND: Opcode = Opcode(1, 3, 0x4a);
const TEST: Opcode = Opcode(1, 2, 0x0e);
const TERNARY_LOGIC: Opcode = Opcode(1, 3, 0x25);
const TEST_TO_MASK: Opcode = Opcode(1, 2, 0x27);
const MASK_TO_LANES: Opcode = Opcode(2, 2, 0x38);
/// The one AVX-512 mask register in use.
const K1: u8 = 1;

pub struct X86<const LANES: usize>(VecAssembler<X64Relocation>);

fn scalar(base: Base) -> u8 {
    match base {
        Base::Frame => 7,
        Base::Columns => 6,
        Base::Outputs => 2,
        Base::Slots => 1,
        Base::Aimed(which) => 8 + which as u8,
    }
}

impl<const LANES: usize> X86<LANES> {
    const WIDE: bool = LANES == 16;
    const LENGTH: u8 = LANES.ilog2() as u8 - 2;
    const SCRATCH: [Register; 2] = [Self::REGISTERS, Self::REGISTERS + 1];

    pub fn new() -> Self {
        X86(VecAssembler::new(0))
    }

    fn encode(&mut self, opcode: Opcode, first: u8, second: u8, third: Operand) {
        self.encode_with_length(opcode, Self::LENGTH, first, second, third);
    }

    /// `length` is 0, 1 or 2 for 128, 256 or 512 bits.
    fn encode_with_length(
        &mut self,
        opcode: Opcode,
        length: u8,
        first: u8,
        second: u8,
        third: Operand,
    ) {
        let rm = match third {
            Operand::Register(register) => register,
            Operand::Memory(address) => scalar(address.base),
        };
        self.prefix(opcode, length, [first, second, rm, rm >> 1 & 8]);
        let Opcode(.., opcode) = opcode;
        let registers = (first & 7) << 3 | rm & 7;
        // AVX-512 counts a one-byte offset in units of what is read.
        let unit = match (Self::WIDE, opcode == BROADCAST.2) {
            (false, _) => 1,
            (true, true) => 4,
            (true, false) => 64,
        };
        match third {
            Operand::Register(_) => self.0.extend([opcode, 0xc0 | registers]),
            Operand::Memory(Address { offset, .. })
                if offset % unit == 0 && offset / unit < 128 =>
            {
                self.0
                    .extend([opcode, 0x40 | registers, (offset / unit) as u8])
            }
            Operand::Memory(Address { offset, .. }) => {
                self.0.extend([opcode, 0x80 | registers]);
                self.0.push_u32(offset);
            }
        }
    }

    /// What comes before an opcode. Of the registers, it has all of the second and the high bits of the
    /// others: the first, the third or its base, and an index. A masked instruction uses [`K1`].
    fn prefix(&mut self, opcode: Opcode, length: u8, [first, second, rm, index]: [u8; 4]) {
        let (Opcode(prefix, map, _), is_masked) = (opcode, opcode == GATHER);
        let clear = |register: u8, bit: u8| !register >> bit & 1;
        let extension = clear(first, 3) << 7 | clear(index, 3) << 6 | clear(rm, 3) << 5 | map;
        let source = (!second & 15) << 3 | prefix;
        if Self::WIDE {
            self.0.extend([
                0x62,
                extension | clear(first, 4) << 4,
                source | 4,
                length << 5 | clear(second, 4) << 3 | if is_masked { K1 } else { 0 },
            ]);
        } else if map == 1 && rm < 8 {
            // Long code runs only as fast as it can be fetched, so this byte matters.
            self.0
                .extend([0xc5, extension & 0x80 | source | length << 2]);
        } else {
            self.0.extend([0xc4, extension, source | length << 2]);
        }
    }

    fn register(&mut self, operand: Operand, scratch: usize) -> Register {
        if let Operand::Register(register) = operand {
            return register;
        }
        self.copy(Self::SCRATCH[scratch], operand);
        Self::SCRATCH[scratch]
    }

    fn binary(&mut self, opcode: Opcode, to: u8, a: Operand, b: Operand) {
        let a = self.register(a, 0);
        self.encode(opcode, to, a, b);
    }

    fn round(&mut self, to: Register, from: Operand, direction: u8) {
        self.encode(ROUND, to, 0, from);
        self.0.push(8 | direction);
    }

    fn compare(
        &mut self,
        opcode: Opcode,
        predicate: Option<u8>,
        to: Register,
        a: Operand,
        b: Operand,
    ) {
        self.binary(opcode, if Self::WIDE { K1 } else { to }, a, b);
        self.0.extend(predicate);
        if Self::WIDE {
            self.encode(MASK_TO_LANES, to, 0, Operand::Register(K1));
        }
    }

    /// For an instruction that overwrites one of its three operands. `form` gets the operands'
    /// places in the order of the instruction, and gives the opcode and any byte that follows.
    fn overwriting(
        &mut self,
        to: Register,
        operands: [Operand; 3],
        form: impl FnOnce([usize; 3]) -> (Opcode, Option<u8>),
    ) {
        let mut order = [0, 1, 2];
        let in_memory = |place: usize| matches!(operands[place], Operand::Memory(_));
        let overwritten = operands
            .iter()
            .position(|&operand| operand == Operand::Register(to))
            .or((0..3)
                .find(|&place| in_memory(place))
                .filter(|_| (0..3).filter(|&place| in_memory(place)).count() > 1));
        order.swap(
            0,
            overwritten
                .or((0..3).find(|&place| !in_memory(place)))
                .unwrap_or(0),
        );
        if in_memory(order[1]) {
            order.swap(1, 2);
        }
        self.copy(to, operands[order[0]]);
        let (opcode, immediate) = form(order);
        self.binary(opcode, to, operands[order[1]], operands[order[2]]);
        self.0.extend(immediate);
    }
}

impl<const LANES: usize> Emitter for X86<LANES> {
    const LANES: usize = LANES;
    const REGISTERS: Register = 2 * LANES as Register - 2;

    fn assembler(&mut self) -> &mut VecAssembler<impl Relocation> {
        &mut self.0
    }

    fn copy(&mut self, to: Register, from: Operand) {
        if from != Operand::Register(to) {
            self.encode(LOAD, to, 0, from);
        }
    }

    fn store(&mut self, to: Address, from: Register) {
        self.encode(STORE, from, 0, Operand::Memory(to));
    }

    fn broadcast(&mut self, to: Register, from: Address) {
        self.encode(BROADCAST, to, 0, Operand::Memory(from));
    }

    fn spread(&mut self, to: Register, from: Operand, lane: u8) {
        self.encode(PERMUTE, to, 0, from);
        self.0.push(lane * 0b0101_0101);
    }

    fn gather(&mut self, to: Register, table: Address, index: Operand, last: u32) {
        let ([clamped, mask], base) = (Self::SCRATCH, scalar(table.base));
        dynasm!(self.0; .arch x64; mov eax, last as i32);
        self.encode_with_length(FROM_WORD, 0, clamped, 0, Operand::Register(0));
        self.encode(BROADCAST, clamped, 0, Operand::Register(clamped));
        self.encode(LEAST_UNSIGNED, clamped, clamped, index);
        // A gather keeps the lanes that it does not load, so it would wait for the old value.
        self.encode(XOR, to, to, Operand::Register(to));
        let second = if Self::WIDE {
            // kxnorw k1, k0, k0
            self.0.extend([0xc5, 0xfc, 0x46, 0xc8]);
            // Here the highest bit of the second register is the index's.
            clamped & 16
        } else {
            self.encode(INT_EQUAL, mask, mask, Operand::Register(mask));
            mask
        };
        self.prefix(GATHER, Self::LENGTH, [to, second, base, clamped]);
        let scaled_by_four = 0x80 | (clamped & 7) << 3 | base & 7;
        self.0
            .extend([GATHER.2, 0x84 | (to & 7) << 3, scaled_by_four]);
        self.0.push_u32(table.offset);
    }

    fn op(&mut self, op: Op, to: Register, operands @ [a, b, c]: [Operand; 3]) {
        // The last operand may be in memory, and with a low register there the prefix is shorter.
        let rank = |operand| match operand {
            Operand::Memory(_) => 2,
            Operand::Register(register) => u8::from(register < 8),
        };
        let (a, b) = if op.commutes() && rank(a) > rank(b) {
            (b, a)
        } else {
            (a, b)
        };
        let opcode = match op {
            Op::Add => Opcode(0, 1, 0x58),
            Op::Mul => Opcode(0, 1, 0x59),
            Op::Sub => Opcode(0, 1, 0x5c),
            Op::Min => Opcode(0, 1, 0x5d),
            Op::Div => Opcode(0, 1, 0x5e),
            Op::Max => Opcode(0, 1, 0x5f),
            Op::And | Op::BitAnd => Opcode(1, 1, 0xdb),
            Op::Or | Op::BitOr => Opcode(1, 1, 0xeb),
            Op::BitXor => XOR,
            Op::IntAdd => Opcode(1, 1, 0xfe),
            Op::IntSub => Opcode(1, 1, 0xfa),
            Op::IntMul => Opcode(1, 2, 0x40),
            Op::ShiftRight => Opcode(1, 2, 0x45),
            Op::ShiftRightSigned => Opcode(1, 2, 0x46),
            Op::ShiftLeft => Opcode(1, 2, 0x47),
            Op::Sqrt => return self.encode(Opcode(0, 1, 0x51), to, 0, a),
            Op::FromInt => return self.encode(Opcode(0, 1, 0x5b), to, 0, a),
            Op::Convert => return self.encode(Opcode(2, 1, 0x5b), to, 0, a),
            Op::Round => return self.round(to, a, 0),
            Op::Floor => return self.round(to, a, 1),
            Op::Ceil => return self.round(to, a, 2),
            Op::Trunc => return self.round(to, a, 3),
            Op::Equal => return self.compare(COMPARE, Some(0), to, a, b),
            Op::Less => return self.compare(COMPARE, Some(1), to, a, b),
            Op::LessEq => return self.compare(COMPARE, Some(2), to, a, b),
            Op::IntEqual => return self.compare(INT_EQUAL, None, to, a, b),
            Op::IntLess => return self.compare(INT_GREATER, None, to, b, a),
            Op::Fma | Op::Fnma => {
                let negated = if op == Op::Fnma { 4 } else { 0 };
                let form = |order: [usize; 3]| {
                    order
                        .into_iter()
                        .zip([0xb8, 0x98, 0xa8])
                        .find(|&(place, _)| place == 2)
                        .map_or(0, |form| form.1)
                };
                return self.overwriting(to, operands, |order| {
                    (Opcode(1, 2, form(order) + negated), None)
                });
            }
            Op::Select | Op::Not if Self::WIDE => {
                // The instruction takes a truth table, which is the operation applied to these.
                let table = |order: [usize; 3]| {
                    let mut patterns = [0; 3];
                    order
                        .into_iter()
                        .zip([0xf0, 0xcc, 0xaa])
                        .for_each(|(place, pattern)| patterns[place] = pattern);
                    op.eval(patterns) as u8
                };
                return self.overwriting(to, operands, |order| (TERNARY_LOGIC, Some(table(order))));
            }
            Op::Select => {
                let mask = self.register(a, 1);
                self.binary(BLEND, to, c, b);
                return self.0.push(mask << 4);
            }
            Op::Not => {
                let ones = Self::SCRATCH[0];
                self.encode(INT_EQUAL, ones, ones, Operand::Register(ones));
                return self.encode(XOR, to, ones, a);
            }
            Op::IntDiv | Op::IntRem | Op::UintDiv | Op::UintRem => {
                unreachable!("the caller divides integers")
            }
        };
        self.binary(opcode, to, a, b);
    }

    fn jump_if_none(&mut self, mask: Operand, to: DynamicLabel) {
        let mask = self.register(mask, 0);
        if Self::WIDE {
            self.encode(TEST_TO_MASK, K1, mask, Operand::Register(mask));
            // kortestw k1, k1
            self.0.extend([0xc5, 0xf8, 0x98, 0xc9]);
        } else {
            self.encode(TEST, mask, 0, Operand::Register(mask));
        }
        dynasm!(self.0; .arch x64; jz =>to);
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
        let aimed = scalar(Base::Aimed(which));
        match index {
            None => return dynasm!(self.0; .arch x64; mov Rq(aimed), [rdi + pointer.0 as i32]),
            Some(Operand::Register(index)) => {
                self.encode_with_length(LOW_WORD, 0, index, 0, Operand::Register(0))
            }
            Some(Operand::Memory(Address { base, offset })) => {
                dynasm!(self.0; .arch x64; mov eax, [Rq(scalar(base)) + offset as i32])
            }
        }
        match last {
            Limit::Fixed(last) => dynasm!(self.0; .arch x64; mov Rd(aimed), last as i32),
            Limit::In(field) => dynasm!(self.0; .arch x64; mov Rd(aimed), [rdi + field.0 as i32]),
        }
        dynasm!(self.0; .arch x64
            ; cmp eax, Rd(aimed)
            ; cmova eax, Rd(aimed)
            ; imul Rq(aimed), rax, stride as i32
            ; add Rq(aimed), [rdi + pointer.0 as i32]
        );
    }

    fn control(&mut self, control: Control) {
        match control {
            Control::Label(label) => dynasm!(self.0; .arch x64; =>label),
            Control::Jump(label) => dynasm!(self.0; .arch x64; jmp =>label),
            Control::Clear(field) => {
                dynasm!(self.0; .arch x64; mov DWORD [rdi + field.0 as i32], 0)
            }
            Control::Increment(field) => {
                dynasm!(self.0; .arch x64; inc DWORD [rdi + field.0 as i32])
            }
            Control::Copy(to, Address { base, offset }) => dynasm!(self.0; .arch x64
                ; mov eax, [Rq(scalar(base)) + offset as i32]
                ; mov [rdi + to.0 as i32], eax
            ),
            Control::Sum {
                to,
                terms: [a, b],
                subtracts,
            } => {
                dynasm!(self.0; .arch x64; mov eax, [rdi + a.0 as i32]);
                if subtracts {
                    dynasm!(self.0; .arch x64; sub eax, [rdi + b.0 as i32]);
                } else {
                    dynasm!(self.0; .arch x64; add eax, [rdi + b.0 as i32]);
                }
                dynasm!(self.0; .arch x64; mov [rdi + to.0 as i32], eax);
            }
            Control::JumpIfAtMost(counter, limit, label) => dynasm!(self.0; .arch x64
                ; mov eax, [rdi + counter.0 as i32]
                ; cmp eax, [rdi + limit.0 as i32]
                ; jle =>label
            ),
            Control::Prefetch(Address { base, offset }) => {
                dynasm!(self.0; .arch x64; prefetcht0 [Rq(scalar(base)) + offset as i32])
            }
            Control::Flag(Address { base, offset }) => {
                dynasm!(self.0; .arch x64; mov BYTE [Rq(scalar(base)) + offset as i32], 1)
            }
            Control::Return(number) => dynasm!(self.0; .arch x64
                ; mov eax, number as i32
                ; vzeroupper
                ; ret
            ),
        }
    }
}
