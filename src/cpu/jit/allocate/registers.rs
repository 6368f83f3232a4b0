//! Where each value is: in a register, in its spill slot in the frame, or both.
//!
//! When registers run out, the value whose next use is furthest away is spilled.

use super::{Allocator, Life};
use crate::cpu::jit::emitter::{Address, Base, Emitter, Operand, Register};
use crate::cpu::jit::flat::Virtual;

/// A value in memory gets a register if it is read twice more within this many instructions.
const SOON: u32 = 48;

impl<E: Emitter> Allocator<'_, E> {
    pub(super) fn life(&self, value: Virtual) -> &Life {
        &self.lives[value as usize]
    }

    /// Where the values are for this instruction. Places past the last repeat the first.
    pub(super) fn read(&mut self, values: &[Virtual]) -> [Operand; 3] {
        values
            .iter()
            .for_each(|&value| _ = self.lives[value as usize].reads.pop());
        for &value in values {
            if self
                .life(value)
                .reads
                .iter()
                .nth_back(1)
                .is_some_and(|&read| read < self.now + SOON)
            {
                self.in_register(value, values);
            }
        }
        std::array::from_fn(|place| match values.get(place).or(values.first()) {
            Some(&value) => self.place(value),
            None => Operand::Register(0),
        })
    }

    pub(super) fn in_register(&mut self, value: Virtual, spare: &[Virtual]) -> Register {
        self.life(value).register.unwrap_or_else(|| {
            let (register, spill_slot) = (self.free_register(spare), self.spill_slot(value));
            self.emitter.copy(register, Operand::Memory(spill_slot));
            self.hold(register, value, false)
        })
    }

    /// A register for a new value: that of an operand which ends here, if there is one.
    pub(super) fn write(&mut self, value: Virtual, operands: &[Virtual]) -> Register {
        let spent = operands
            .iter()
            .filter(|&&operand| operand == value || self.life(operand).spent == Some(self.now));
        let ending = spent.chain(
            operands
                .iter()
                .rev()
                .filter(|&&operand| self.life(operand).end <= self.now),
        );
        let reused = ending
            .filter_map(|&operand| Some((operand, self.life(operand).register?)))
            .next();
        self.release(value);
        reused
            .into_iter()
            .for_each(|(operand, _)| self.release(operand));
        let register = reused.map_or_else(|| self.free_register(operands), |reused| reused.1);
        self.hold(register, value, true)
    }

    pub(super) fn hold(&mut self, register: Register, value: Virtual, dirty: bool) -> Register {
        self.registers[usize::from(register)] = Some(value);
        let life = &mut self.lives[value as usize];
        (life.register, life.dirty) = (Some(register), dirty);
        register
    }

    fn free_register(&mut self, spare: &[Virtual]) -> Register {
        if let Some(free) = self.registers.iter().position(Option::is_none) {
            return free as Register;
        }
        let held = self
            .registers
            .iter()
            .flatten()
            .copied()
            .filter(|value| !spare.contains(value));
        let victim = held
            .max_by_key(|&value| self.life(value).reads.last().copied().unwrap_or(u32::MAX))
            .expect("registers outnumber operands");
        let register = self.life(victim).register.expect("the value is held");
        self.evict(victim);
        register
    }

    pub(super) fn spill_slot(&mut self, value: Virtual) -> Address {
        let offset = *self.lives[value as usize]
            .spill_slot
            .get_or_insert_with(|| {
                self.free_spill_slots.pop().unwrap_or_else(|| {
                    self.frame_end += 4 * E::LANES as u32;
                    self.frame_end - 4 * E::LANES as u32
                })
            });
        Address {
            base: Base::Frame,
            offset,
        }
    }

    pub(super) fn evict(&mut self, value: Virtual) {
        if let Life {
            dirty: true,
            register: Some(register),
            ..
        } = *self.life(value)
        {
            let spill_slot = self.spill_slot(value);
            self.emitter.store(spill_slot, register);
        }
        self.release(value);
    }

    /// Spills every live value, and frees all the registers.
    pub(super) fn vacate(&mut self) {
        self.vacate_all_but(&[]);
    }

    pub(super) fn vacate_all_but(&mut self, kept: &[Virtual]) {
        for register in 0..self.registers.len() {
            if let Some(value) = self.registers[register].filter(|value| !kept.contains(value)) {
                self.evict(value);
            }
        }
    }

    pub(super) fn release(&mut self, value: Virtual) {
        if let Some(register) = self.lives[value as usize].register.take() {
            self.registers[usize::from(register)] = None;
        }
    }

    pub(super) fn transfer(&mut self, value: Virtual, to: Register) {
        let from = self.place(value);
        self.emitter.copy(to, from);
        self.release(value);
        self.hold(to, value, true);
    }

    pub(super) fn place(&mut self, value: Virtual) -> Operand {
        self.life(value).register.map_or_else(
            || Operand::Memory(self.spill_slot(value)),
            Operand::Register,
        )
    }
}
