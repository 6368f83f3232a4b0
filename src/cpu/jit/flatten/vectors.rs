//! Which vectors stand for a variable, and the pointers through which they are moved.

use std::ops::Range;

use super::Flattener;
use crate::cpu::jit::emitter::{Address, Aim, Aimed, Base};
use crate::cpu::jit::flat::{Index, Instruction, Virtual};
use crate::cpu::jit::shape::Rate;
use crate::passes::Var;

impl Flattener<'_> {
    pub(super) fn load(&mut self, var: Var, base: Base, offset: u32) {
        self.vectors(var).for_each(|k| {
            self.push(Instruction::Load(
                self.vector(var, k),
                self.address(base, offset, k),
            ))
        });
    }

    pub(super) fn store(&mut self, base: Base, offset: u32, var: Var, vectors: Range<u32>) {
        vectors.for_each(|k| {
            self.push(Instruction::Store(
                self.address(base, offset, k),
                self.vector(var, k),
            ))
        });
    }

    pub(super) fn aim(&mut self, which: Aimed, aim: Aim, index: Option<Index>) -> Base {
        if self.aims[which as usize] != Some((aim, index)) {
            self.push(Instruction::Aim(which, aim, index));
            self.aims[which as usize] = Some((aim, index));
        }
        Base::Aimed(which)
    }

    pub(super) fn push(&mut self, instruction: Instruction) {
        use Instruction::*;
        let written = instruction.writes().map(Index::Vector);
        for aim in &mut self.aims {
            aim.take_if(|aim| {
                matches!(instruction, Ask(_) | EndIf | Loop(_) | EndLoop)
                    || written.is_some() && aim.1 == written
            });
        }
        self.flat.instructions.push(instruction);
    }

    pub(super) fn rate(&self, var: Var) -> Rate {
        self.rates[var.0 as usize]
    }

    /// The vectors of a variable that the current part computes.
    pub(super) fn vectors(&self, var: Var) -> Range<u32> {
        match self.rate(var) {
            Rate::Tile => 0..1,
            Rate::Column => 0..self.shape.period(),
            Rate::Row { .. } | Rate::Sample => self.part.clone(),
        }
    }

    /// What holds a variable for the lanes of vector `k`.
    pub(super) fn vector(&self, var: Var, k: u32) -> Virtual {
        var.0 * (self.shape.vectors + 1)
            + match self.rate(var) {
                Rate::Tile => 0,
                Rate::Column => k % self.shape.period(),
                Rate::Row { .. } | Rate::Sample => k,
            }
    }

    /// The one vector of a value that is the same along each row.
    pub(super) fn packed(&self, var: Var) -> Virtual {
        self.vector(var, self.shape.vectors)
    }

    pub(super) fn index(&self, var: Var) -> Index {
        self.words
            .field(var)
            .map_or(Index::Vector(self.vector(var, 0)), Index::Word)
    }

    pub(super) fn fresh(&mut self) -> Virtual {
        self.flat.virtuals += 1;
        self.flat.virtuals - 1
    }

    pub(super) fn temporary(
        &mut self,
        instruction: impl FnOnce(Virtual) -> Instruction,
    ) -> Virtual {
        let to = self.fresh();
        self.push(instruction(to));
        to
    }

    /// The address of vector `k` of a value that starts at `offset`.
    pub(super) fn address(&self, base: Base, offset: u32, k: u32) -> Address {
        Address {
            base,
            offset: offset + k * self.shape.vector_bytes(),
        }
    }
}
