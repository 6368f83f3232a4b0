//! Blocks and loops.
//!
//! Where paths join, a value is in its spill slot unless both have it in the same register. A loop keeps
//! its carried values in registers, since a store and a load would lengthen every iteration.

use dynasmrt::DynamicLabel;

use super::Allocator;
use crate::cpu::jit::emitter::{Control, Emitter};
use crate::cpu::jit::flat::{Request, Virtual};
use crate::cpu::jit::frame::Field;

/// For each register, the value in it and whether that is dirty.
type Snapshot = Vec<Option<(Virtual, bool)>>;

pub enum Open {
    If {
        opener: u32,
        skip: DynamicLabel,
        on_entry: Snapshot,
    },
    Loop {
        id: u32,
        start: DynamicLabel,
        end: DynamicLabel,
        at_start: Vec<Option<Virtual>>,
        at_exit: Snapshot,
    },
}

impl<E: Emitter> Allocator<'_, E> {
    pub(super) fn open_loop(&mut self, id: Option<u32>) {
        let Some(id) = id else {
            self.vacate();
            self.emitter.control(Control::Return(0));
            self.requests[0].1 = self.emitter.offset();
            return;
        };
        let body = &self.instructions[self.now as usize..self.closers[self.now as usize] as usize];
        let written = body
            .iter()
            .rev()
            .filter_map(|instruction| instruction.writes());
        let carried: Vec<Virtual> = written
            .filter(|&value| self.life(value).born < Some(self.now))
            .take(self.registers.len() / 2)
            .collect();
        self.vacate_all_but(&carried);
        for &value in &carried {
            self.in_register(value, &carried);
            self.lives[value as usize].dirty = true;
        }
        let (start, end) = (self.emitter.new_label(), self.emitter.new_label());
        for control in [
            Control::Clear(Field::iteration(id)),
            Control::Label(start),
            Control::Increment(Field::ITERATIONS_IN_ALL),
        ] {
            self.emitter.control(control);
        }
        self.ask_unless_at_most(
            Field::ITERATIONS_IN_ALL,
            Field::ITERATION_LIMIT,
            Request::Endless,
        );
        self.open.push(Open::Loop {
            id,
            start,
            end,
            at_start: self.registers.clone(),
            at_exit: vec![],
        });
    }

    /// Where the innermost loop goes when it is left here.
    pub(super) fn exit(&mut self) -> DynamicLabel {
        let snapshot = self.snapshot();
        let Some(Open::Loop { end, at_exit, .. }) = self.open.last_mut() else {
            unreachable!("a loop is open")
        };
        *at_exit = snapshot;
        *end
    }

    pub(super) fn close(&mut self) {
        match self.open.pop() {
            Some(Open::If {
                opener,
                skip,
                on_entry,
            }) => self.join(opener, skip, on_entry),
            Some(Open::Loop {
                id,
                start,
                end,
                at_start,
                at_exit,
            }) => {
                self.restore(&at_start);
                for control in [
                    Control::Increment(Field::iteration(id)),
                    Control::Jump(start),
                    Control::Label(end),
                ] {
                    self.emitter.control(control);
                }
                for (register, held) in (0..).zip(at_exit) {
                    if let Some((value, dirty)) =
                        held.filter(|held| self.life(held.0).end > self.now)
                    {
                        self.hold(register, value, dirty);
                    }
                }
            }
            None => self.emitter.control(Control::Return(0)),
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        self.registers
            .iter()
            .map(|held| held.map(|value| (value, self.life(value).dirty)))
            .collect()
    }

    /// Ends a block. What it moved out of a register is saved on the path that skips it too.
    fn join(&mut self, opener: u32, skip: DynamicLabel, on_entry: Snapshot) {
        let mut unsaved = vec![];
        for (register, before) in (0..).zip(on_entry) {
            let before = before.filter(|before| self.life(before.0).end > self.now);
            // A value defined inside is undefined where the block is skipped, so any register will do.
            let after = self.registers[usize::from(register)]
                .filter(|&value| self.life(value).born < Some(opener));
            if let Some((value, dirty)) = before.filter(|before| Some(before.0) == after) {
                self.lives[value as usize].dirty |= dirty;
                continue;
            }
            after.into_iter().for_each(|value| self.evict(value));
            unsaved.extend(
                before
                    .filter(|before| before.1)
                    .map(|before| (before.0, register)),
            );
        }
        if unsaved.is_empty() {
            return self.emitter.control(Control::Label(skip));
        }
        let end = self.emitter.new_label();
        self.emitter.control(Control::Jump(end));
        self.emitter.control(Control::Label(skip));
        for (value, register) in unsaved {
            let spill_slot = self.spill_slot(value);
            self.emitter.store(spill_slot, register);
        }
        self.emitter.control(Control::Label(end));
    }

    /// Puts values back in the registers that they had at the start of a loop, and forgets them.
    fn restore(&mut self, registers: &[Option<Virtual>]) {
        self.vacate_all_but(&registers.iter().flatten().copied().collect::<Vec<_>>());
        for (register, &wanted) in (0..).zip(registers) {
            let Some(wanted) = wanted else { continue };
            if let Some(other) =
                self.registers[usize::from(register)].filter(|&held| held != wanted)
            {
                match (0..).zip(&self.registers).find(|&(free, held)| {
                    held.is_none()
                        && registers[usize::from(free)].is_none_or(|value| value == other)
                }) {
                    Some((free, _)) => self.transfer(other, free),
                    None => self.evict(other),
                }
            }
            self.transfer(wanted, register);
        }
        registers
            .iter()
            .flatten()
            .for_each(|&value| self.release(value));
    }
}
