//! Additions to slots.

use std::ops::Range;

use super::{COLUMN_BYTES, Flattener};
use crate::cpu::jit::emitter::{Address, Aim, Aimed, Base, Control, Limit};
use crate::cpu::jit::flat::{Instruction, Virtual};
use crate::cpu::jit::frame::Field;
use crate::cpu::machine::Line;
use crate::engine::SlotMode;
use crate::ir::{Op, Slots};
use crate::passes::Var;

impl Flattener<'_> {
    /// Where a slot lies. One that is picked by an index is marked as touched.
    pub(super) fn slot(&mut self, slots: Slots, index: Option<Var>) -> Address {
        let summed = self.shape.mode == SlotMode::Summed;
        let stride = if summed {
            size_of::<Line>() as u32
        } else {
            COLUMN_BYTES
        };
        let (index, last) = (
            index.map(|index| self.index(index)),
            Limit::Fixed(slots.len - 1),
        );
        if summed && index.is_some() {
            let base = self.aim(
                Aimed::Touched,
                Aim {
                    pointer: Field::TOUCHED,
                    last,
                    stride: 1,
                },
                index,
            );
            self.push(Instruction::Scalar(Control::Flag(Address {
                base,
                offset: slots.first,
            })));
        }
        Address {
            base: index.map_or(Base::Slots, |_| {
                self.aim(
                    Aimed::Slot,
                    Aim {
                        pointer: Field::SLOTS,
                        last,
                        stride,
                    },
                    index,
                )
            }),
            offset: slots.first * stride,
        }
    }

    pub(super) fn accumulate(
        &mut self,
        slot: Address,
        value: Var,
        factor: Option<Var>,
        scale: Option<Var>,
    ) {
        let sums: Vec<(Address, Range<u32>)> = match self.shape.mode {
            SlotMode::Summed => vec![(slot, self.part.clone())],
            SlotMode::PerSample => self
                .part
                .clone()
                .map(|k| (self.address(slot.base, slot.offset, k), k..k + 1))
                .collect(),
        };
        for (address, vectors) in sums {
            let before = self.temporary(|to| Instruction::Load(to, address));
            let sum = vectors.fold(scale.is_none().then_some(before), |sum, k| {
                Some(self.multiply_add(
                    self.vector(value, k),
                    factor.map(|factor| self.vector(factor, k)),
                    sum,
                ))
            });
            let sum = sum.expect("there is a vector");
            let after = scale.map_or(sum, |scale| {
                self.multiply_add(sum, Some(self.vector(scale, 0)), Some(before))
            });
            self.push(Instruction::Store(address, after));
        }
    }

    fn multiply_add(
        &mut self,
        value: Virtual,
        factor: Option<Virtual>,
        term: Option<Virtual>,
    ) -> Virtual {
        let (op, operands) = match (factor, term) {
            (Some(factor), Some(term)) => (Op::Fma, [value, factor, term]),
            (Some(factor), None) => (Op::Mul, [value, factor, value]),
            (None, Some(term)) => (Op::Add, [term, value, term]),
            (None, None) => return value,
        };
        self.temporary(|to| Instruction::Op(op, to, operands))
    }
}
