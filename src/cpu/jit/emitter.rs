//! What an instruction set must provide.

use dynasmrt::relocations::Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, VecAssembler};

use super::frame::Field;
use crate::ir::Op;

/// A vector register, counted from 0 among those that the allocator may use.
pub type Register = u8;

/// A pointer held in a scalar register. The first four are the arguments of the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Frame,
    Columns,
    Outputs,
    Slots,
    Aimed(Aimed),
}

/// The pointers that [`Emitter::aim`] sets. Each use has its own, so that it stays aimed through the others.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumCount)]
pub enum Aimed {
    Table,
    Slot,
    Touched,
    Tape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    pub offset: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Address),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Fixed(u32),
    In(Field),
}

/// `pointer + min(index, last) * stride`, with an unsigned 32-bit index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Aim {
    pub pointer: Field,
    pub last: Limit,
    pub stride: u32,
}

/// Scalar work on the 32-bit words in the frame, and jumps.
#[derive(Clone, Copy)]
pub enum Control {
    Label(DynamicLabel),
    Jump(DynamicLabel),
    Clear(Field),
    Increment(Field),
    Copy(Field, Address),
    Sum {
        to: Field,
        terms: [Field; 2],
        subtracts: bool,
    },
    /// Jumps if the first word is no greater than the second, with their signs.
    JumpIfAtMost(Field, Field, DynamicLabel),
    /// Sets a byte to 1.
    Flag(Address),
    /// Hints that the address will be read soon. It need not be valid.
    Prefetch(Address),
    /// Returns a number to the caller. What follows is an entry point.
    Return(u32),
}

pub trait Emitter {
    /// The lanes in a vector.
    const LANES: usize;
    const REGISTERS: Register;

    fn assembler(&mut self) -> &mut VecAssembler<impl Relocation>;

    fn new_label(&mut self) -> DynamicLabel {
        self.assembler().new_dynamic_label()
    }

    fn offset(&mut self) -> usize {
        self.assembler().offset().0
    }

    fn copy(&mut self, to: Register, from: Operand);
    fn store(&mut self, to: Address, from: Register);
    /// Loads one word into every lane.
    fn broadcast(&mut self, to: Register, from: Address);
    /// Gives each four lanes the value of one among them.
    fn spread(&mut self, to: Register, from: Operand, lane: u8);
    /// Loads into each lane the word of a table that its index picks, or word `last` if that is less.
    fn gather(&mut self, to: Register, table: Address, index: Operand, last: u32);
    /// Any operation but integer division. `to` may be among the operands.
    fn op(&mut self, op: Op, to: Register, operands: [Operand; 3]);
    fn jump_if_none(&mut self, mask: Operand, to: DynamicLabel);
    /// Sets `Base::Aimed(which)`. The index is the first lane of a vector, a word of memory, or 0.
    fn aim(&mut self, which: Aimed, aim: Aim, index: Option<Operand>);
    fn control(&mut self, control: Control);
}
