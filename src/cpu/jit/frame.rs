//! The memory of running machine code: pointers and counters, an exchange area for requests, lane
//! masks, the state of each loop, scalar words, and spilled vectors.

use bytemuck::Zeroable;

use super::emitter::{Address, Base};
use super::flat::Request;
use super::shape::Shape;
use crate::cpu::machine::{Line, Ports, TAPE_LIMIT_BYTES};
use crate::engine::{ITERATION_LIMIT, RunError, TILE};
use crate::ir::TRUE;
use crate::passes::{Code, Memory};

/// The byte offset of a 64-bit field in the frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field(pub u32);

impl Field {
    /// A pointer to each [`Memory`] comes before it.
    pub const SLOTS: Field = Field(8 * Memory::COUNT as u32);
    pub const TOUCHED: Field = Field(Self::SLOTS.0 + 8);
    pub const ITERATIONS_IN_ALL: Field = Field(Self::SLOTS.0 + 16);
    pub const ITERATION_LIMIT: Field = Field(Self::SLOTS.0 + 24);
    const EXCHANGE: u32 = (Self::SLOTS.0 + 32).next_multiple_of(size_of::<Line>() as u32);
    const MASKS: u32 = Self::EXCHANGE + 2 * TILE as u32 * 4;
    const LOOPS: u32 = Self::MASKS + 4 * size_of::<Line>() as u32;

    pub fn memory(memory: Memory) -> Field {
        Field(8 * memory.index() as u32)
    }

    /// The byte offset of a request's first or second operand. The answer replaces the first.
    pub fn exchange(operand: u32) -> u32 {
        Self::EXCHANGE + operand * TILE as u32 * 4
    }

    pub fn iteration(id: u32) -> Field {
        Field(Self::LOOPS + 24 * id)
    }

    pub fn tape(id: u32) -> Field {
        Field(Self::iteration(id).0 + 8)
    }

    /// The last iteration for which a tape has room.
    pub fn tape_end(id: u32) -> Field {
        Field(Self::iteration(id).0 + 16)
    }

    /// One of the words that scalar code computes.
    pub fn word(code: &Code, number: usize) -> Field {
        Field(Self::iteration(code.tapes.len() as u32).0 + 8 * number as u32)
    }

    /// A vector that is true in lanes `first`, `first + 4` and so on.
    pub fn every_fourth_lane(first: u32) -> Field {
        Field(Self::MASKS + first * size_of::<Line>() as u32)
    }

    pub fn address(self) -> Address {
        Address {
            base: Base::Frame,
            offset: self.0,
        }
    }
}

#[derive(Default)]
pub struct Frame {
    pub(super) lines: Vec<Line>,
    tapes: Vec<Vec<Line>>,
}

impl Frame {
    pub(super) fn prepare(&mut self, code: &Code, shape: Shape, lines: usize) {
        if self.lines.is_empty() {
            self.lines = vec![Line::zeroed(); lines];
            self.tapes = vec![vec![]; code.tapes.len()];
            for first in 0..4 {
                let line =
                    &mut self.lines[Field::every_fourth_lane(first).0 as usize / size_of::<Line>()];
                line.0
                    .iter_mut()
                    .skip(first as usize)
                    .step_by(4)
                    .for_each(|lane| *lane = f32::from_bits(TRUE));
            }
            self.set(Field::ITERATION_LIMIT, ITERATION_LIMIT.into());
            (0..code.tapes.len() as u32).for_each(|id| self.resize_tape(code, shape, id, 16));
        }
    }

    #[inline]
    pub(super) fn set(&mut self, field: Field, value: u64) {
        bytemuck::cast_slice_mut::<Line, u64>(&mut self.lines)[field.0 as usize / 8] = value;
    }

    #[inline]
    pub(super) fn point_at(&mut self, ports: &mut Ports) {
        for (index, memory) in (0..).zip(ports.memories) {
            self.set(Field(8 * index), memory.as_ptr() as u64);
        }
        self.set(Field::TOUCHED, ports.touched.as_mut_ptr() as u64);
    }

    /// Does what the code asked for the bundle that starts at `first_lane` of its tile.
    pub(super) fn answer(
        &mut self,
        request: Request,
        code: &Code,
        shape: Shape,
        ports: &mut Ports,
        first_lane: usize,
    ) -> Result<(), RunError> {
        let words = &mut bytemuck::cast_slice_mut::<Line, u32>(&mut self.lines)
            [Field::exchange(0) as usize / 4..];
        let (first, second) = words.split_at_mut(TILE);
        let operands = first.iter_mut().zip(second).take(shape.lanes());
        match request {
            Request::Done => {}
            Request::Endless => return Err(RunError::Endless(Default::default())),
            Request::Op(op) => operands.for_each(|(a, b)| *a = op.eval([*a, *b, 0])),
            Request::Scatter(slots) => {
                for (lane, (index, value)) in (first_lane..).zip(operands) {
                    ports.accumulate(
                        code,
                        (slots.first + (*index).min(slots.len - 1)) as usize,
                        lane,
                        f32::from_bits(*value),
                        1.0,
                    );
                }
            }
            Request::LongerTape(id) => {
                let bytes = 2 * size_of_val(&self.tapes[id as usize][..]);
                if bytes > TAPE_LIMIT_BYTES {
                    return Err(RunError::TapeFull);
                }
                self.resize_tape(
                    code,
                    shape,
                    id,
                    bytes / shape.tape_offset(code, id, None) as usize,
                );
            }
        }
        Ok(())
    }

    fn resize_tape(&mut self, code: &Code, shape: Shape, id: u32, iterations: usize) {
        let tape = &mut self.tapes[id as usize];
        tape.resize(
            (iterations * shape.tape_offset(code, id, None) as usize).div_ceil(size_of::<Line>()),
            Line::zeroed(),
        );
        let address = tape.as_mut_ptr() as u64;
        self.set(Field::tape(id), address);
        self.set(Field::tape_end(id), iterations as u64 - 1);
    }
}
