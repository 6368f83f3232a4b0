//! From steps on variables to a flat list of instructions on single vectors.

mod slots;
mod vectors;
mod words;

use std::ops::Range;

use strum::EnumCount;

use super::emitter::{Address, Aim, Aimed, Base, Control, Limit};
use super::flat::{Flat, Index, Instruction, Request, Virtual};
use super::frame::Field;
use super::shape::{Rate, Shape};
use crate::cpu::machine::Line;
use crate::engine::Column;
use crate::ir::Op;
use crate::passes::{Code, Source, Step, Var};
use words::Words;

/// How far ahead a tile's columns are fetched into the cache.
const TILES_AHEAD: u32 = 2;
/// A block of more steps has work enough to hide its latency with two vectors.
const LONG_BLOCK: usize = 40;
const COLUMN_BYTES: u32 = size_of::<Column>() as u32;

pub fn flatten(code: &Code, shape: Shape, rates: &[Rate]) -> Flat {
    let words = Words::find(code);
    let flat = Flat {
        instructions: vec![],
        virtuals: code.varying.len() as u32 * (shape.vectors + 1),
        first_spill: Field::word(code, words.count())
            .0
            .next_multiple_of(size_of::<Line>() as u32),
    };
    let mut flattener = Flattener {
        code,
        shape,
        rates,
        words,
        flat,
        part: 0..shape.vectors,
        aims: [None; Aimed::COUNT],
    };
    flattener.steps(&code.setup);
    flattener.push(Instruction::Loop(None));
    flattener.steps(&code.sample);
    flattener.push(Instruction::EndLoop);
    flattener.flat.prune();
    flattener.flat
}

struct Flattener<'c> {
    code: &'c Code,
    shape: Shape,
    rates: &'c [Rate],
    words: Words,
    flat: Flat,
    /// The vectors of the bundle for which steps are being written.
    part: Range<u32>,
    /// What each aimed pointer is known to hold.
    aims: [Option<(Aim, Option<Index>)>; Aimed::COUNT],
}

impl Flattener<'_> {
    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            let whole = self.part.clone();
            let vectors = if self.is_worth_halving(step) {
                2
            } else {
                whole.len()
            };
            for first in whole.clone().step_by(vectors) {
                self.part = first..first + vectors as u32;
                self.step(step);
            }
            self.part = whole;
        }
    }

    /// With two vectors at a time, a long block spills less and is skipped more often. Requests, and
    /// the tape and count of a loop, serve a whole bundle, so they keep it together.
    fn is_worth_halving(&self, step: &Step) -> bool {
        let (mut size, mut is_whole) = (0, false);
        if let Step::If { any, body } = step
            && self.part.len() > 2
            && self.code.varies(*any)
        {
            Code::walk(body, &mut |step| {
                size += 1;
                is_whole |= match *step {
                    Step::Loop { id, .. } => self.code.revisited.contains(&id),
                    Step::Set(_, Source::Op(op, _)) => op.divides_integers(),
                    Step::Accumulate { index, .. } => {
                        index.is_some_and(|index| self.code.varies(index))
                    }
                    _ => false,
                };
            });
        }
        size > LONG_BLOCK && !is_whole
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Set(var, source) if let Rate::Row { .. } = self.rate(var) => {
                self.set_by_row(var, source)
            }
            Step::Set(var, source) => self.set(var, source),
            Step::Output { column, value } => self.store(
                Base::Outputs,
                column * COLUMN_BYTES,
                value,
                self.part.clone(),
            ),
            Step::Accumulate {
                slots,
                index: Some(index),
                value,
                ..
            } if self.code.varies(index) => {
                self.ask(Request::Scatter(slots), &[index, value], None)
            }
            Step::Accumulate {
                slots,
                index,
                value,
                factor,
                scale,
            } => {
                let slot = self.slot(slots, index);
                self.accumulate(slot, value, factor, scale);
            }
            Step::Record { id, column, value } => {
                let base = self.aim(
                    Aimed::Tape,
                    self.tape(id),
                    Some(Index::Word(Field::iteration(id))),
                );
                let vectors = if self.code.tapes[id as usize][column as usize] {
                    self.part.clone()
                } else {
                    0..1
                };
                self.store(
                    base,
                    self.shape.tape_offset(self.code, id, Some(column)),
                    value,
                    vectors,
                );
            }
            Step::If { any, ref body } => {
                let any = self.any(any);
                self.push(Instruction::If(any));
                self.steps(body);
                self.push(Instruction::EndIf);
            }
            Step::Loop {
                id,
                ref test,
                again,
                ref body,
            } => {
                self.push(Instruction::Loop(Some(id)));
                if !self.code.tapes[id as usize].is_empty() {
                    self.push(Instruction::Reserve(id));
                }
                self.steps(test);
                let exit = self.words.bounds(id).map_or_else(
                    || Instruction::While(self.any(again)),
                    Instruction::WhileLess,
                );
                self.push(exit);
                self.steps(body);
                self.push(Instruction::EndLoop);
            }
        }
    }

    fn set(&mut self, var: Var, source: Source) {
        let (to, vectors) = (self.vector(var, 0), self.vectors(var));
        match source {
            Source::Op(op, [a, b, _]) if op.divides_integers() => {
                self.ask(Request::Op(op), &[a, b], Some(var))
            }
            Source::Copy(from) => {
                vectors.for_each(|k| self.push(Instruction::Copy(to + k, self.vector(from, k))))
            }
            Source::Op(op, operands) => {
                if let [Some(to), Some(a), Some(b)] =
                    [var, operands[0], operands[1]].map(|var| self.words.field(var))
                {
                    self.push(Instruction::Scalar(Control::Sum {
                        to,
                        terms: [a, b],
                        subtracts: op == Op::IntSub,
                    }));
                }
                vectors.for_each(|k| {
                    self.push(Instruction::Op(
                        op,
                        to + k,
                        operands.map(|operand| self.vector(operand, k)),
                    ))
                })
            }
            Source::Call(..) => unreachable!("the CPU keeps no function whole"),
            Source::Column(column) => vectors.for_each(|k| self.load_column(to + k, column, k)),
            Source::Load {
                memory,
                first,
                len,
                index,
            } => {
                let (last, varying) = (len - 1, index.filter(|&index| self.code.varies(index)));
                let aim = Aim {
                    pointer: Field::memory(memory),
                    last: Limit::Fixed(last),
                    stride: 4,
                };
                let shared = index.filter(|_| varying.is_none());
                let table = Address {
                    base: self.aim(Aimed::Table, aim, shared.map(|index| self.index(index))),
                    offset: 4 * first,
                };
                match varying {
                    None => self.broadcast(var, table),
                    Some(index) => vectors.for_each(|k| {
                        self.push(Instruction::Gather {
                            to: to + k,
                            table,
                            index: self.vector(index, k),
                            last,
                        })
                    }),
                }
            }
            Source::Iteration(id) => self.broadcast(var, Field::iteration(id).address()),
            Source::Recall {
                id,
                column,
                iteration,
            } => {
                let base = self.aim(Aimed::Tape, self.tape(id), Some(self.index(iteration)));
                self.load(
                    var,
                    base,
                    self.shape.tape_offset(self.code, id, Some(column)),
                );
            }
        }
    }

    fn set_by_row(&mut self, var: Var, source: Source) {
        let to = self.packed(var);
        match source {
            Source::Op(op, operands) => self.push(Instruction::Op(
                op,
                to,
                operands.map(|operand| self.packed(operand)),
            )),
            Source::Column(column) => {
                self.load_column(to, column, 0);
                for k in 1..4 {
                    let lanes = self.temporary(|to| {
                        Instruction::Load(to, Field::every_fourth_lane(k).address())
                    });
                    let next = self.fresh();
                    self.load_column(next, column, k);
                    self.push(Instruction::Op(Op::Select, to, [lanes, next, to]));
                }
            }
            _ => unreachable!("nothing else is the same along a row"),
        }
        if self.rate(var) == (Rate::Row { spread: true }) {
            self.part
                .clone()
                .for_each(|k| self.push(Instruction::Spread(self.vector(var, k), to, k as u8)));
        }
    }

    fn load_column(&mut self, to: Virtual, column: u32, k: u32) {
        let [here, ahead] = [0, TILES_AHEAD].map(|tiles| {
            self.address(
                Base::Columns,
                (column + tiles * self.code.columns as u32) * COLUMN_BYTES,
                k,
            )
        });
        self.push(Instruction::Load(to, here));
        self.push(Instruction::Scalar(Control::Prefetch(ahead)));
    }

    fn broadcast(&mut self, var: Var, from: Address) {
        if let Some(word) = self.words.field(var) {
            self.push(Instruction::Scalar(Control::Copy(word, from)));
        }
        // A table of one entry has no index, yet its value may count as varying.
        self.vectors(var)
            .for_each(|k| self.push(Instruction::Broadcast(self.vector(var, k), from)));
    }

    fn tape(&self, id: u32) -> Aim {
        Aim {
            pointer: Field::tape(id),
            last: Limit::In(Field::tape_end(id)),
            stride: self.shape.tape_offset(self.code, id, None),
        }
    }

    fn ask(&mut self, request: Request, operands: &[Var], answer: Option<Var>) {
        for (place, &operand) in (0..).zip(operands) {
            self.store(
                Base::Frame,
                Field::exchange(place),
                operand,
                self.part.clone(),
            );
        }
        self.push(Instruction::Ask(request));
        answer
            .into_iter()
            .for_each(|answer| self.load(answer, Base::Frame, Field::exchange(0)));
    }

    fn any(&mut self, mask: Var) -> Virtual {
        let vectors: Vec<Virtual> = self.vectors(mask).map(|k| self.vector(mask, k)).collect();
        let either = |a, b| self.temporary(|to| Instruction::Op(Op::Or, to, [a, b, a]));
        vectors
            .into_iter()
            .reduce(either)
            .expect("there is a vector")
    }
}
