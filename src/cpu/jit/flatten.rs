//! From steps on variables to a flat list of instructions on single vectors.

use super::emitter::{Address, Aim, Base, Limit};
use super::frame::Field;
use crate::cpu::machine::Line;
use crate::engine::{Column, SlotMode};
use crate::ir::{Op, Slots};
use crate::passes::{Code, Memory, Source, Step, Var};

/// How many samples the code computes at once.
#[derive(Clone, Copy)]
pub struct Shape {
    pub mode: SlotMode,
    vector_lanes: usize,
    /// The vectors of a varying value. A uniform value has one.
    vectors: u32,
}

impl Shape {
    pub fn choose(code: &Code, mode: SlotMode, vector_lanes: usize, most_lanes: usize) -> Shape {
        // More vectors hide more latency, until the code and its spills outgrow the caches. Long
        // straight code does so sooner, since its whole tape is spills.
        let vectors = match code.varying.len() {
            ..1000 => 4,
            1000..4000 if !code.tapes.is_empty() => 4,
            1000..150_000 => 2,
            _ => 1,
        };
        Shape {
            mode,
            vector_lanes,
            vectors: vectors.min(most_lanes / vector_lanes) as u32,
        }
    }

    pub fn lanes(self) -> usize {
        self.vector_lanes * self.vectors as usize
    }

    fn vector_bytes(self) -> u32 {
        4 * self.vector_lanes as u32
    }

    fn count(self, code: &Code, var: Var) -> u32 {
        if code.varies(var) { self.vectors } else { 1 }
    }

    /// The byte offset of a column within one turn of a tape, or with none, the size of a turn.
    pub fn tape_offset(self, code: &Code, id: u32, column: Option<u32>) -> u32 {
        let before = code.tapes[id as usize]
            .iter()
            .take(column.map_or(usize::MAX, |column| column as usize));
        before
            .map(|&var| self.count(code, var) * self.vector_bytes())
            .sum()
    }
}

/// Why the code returns to its caller. Operands are in the frame's exchange area.
#[derive(Clone, Copy)]
pub enum Request {
    Done,
    Endless,
    LongerTape(u32),
    Op(Op),
    Gather {
        memory: Memory,
        first: u32,
        len: u32,
    },
    Scatter(Slots),
}

/// A vector-sized value, yet to be given a register.
pub type Virtual = u32;

#[derive(Clone, Copy)]
pub enum Instruction {
    Op(Op, Virtual, [Virtual; 3]),
    Copy(Virtual, Virtual),
    Load(Virtual, Address),
    Broadcast(Virtual, Address),
    Store(Address, Virtual),
    Flag(Address),
    /// With no index, at the first element.
    Aim(u8, Aim, Option<Virtual>),
    /// Aims pointer 0 at the current turn of a loop's tape, making room for it.
    AimAtTurn(u32, Aim),
    Ask(Request),
    /// Jumps past the matching `EndIf` if no lane holds.
    If(Virtual),
    EndIf,
    /// With no id, it stands around the code that runs for each bundle.
    Loop(Option<u32>),
    While(Virtual),
    EndLoop,
}

impl Instruction {
    pub fn reads(&self) -> &[Virtual] {
        match self {
            Self::Op(op, _, operands) => &operands[..op.arity()],
            Self::Copy(_, read)
            | Self::Store(_, read)
            | Self::Aim(.., Some(read))
            | Self::If(read)
            | Self::While(read) => std::slice::from_ref(read),
            _ => &[],
        }
    }

    pub fn writes(self) -> Option<Virtual> {
        match self {
            Self::Op(_, to, _) | Self::Copy(to, _) | Self::Load(to, _) | Self::Broadcast(to, _) => {
                Some(to)
            }
            _ => None,
        }
    }
}

pub struct Flat {
    pub instructions: Vec<Instruction>,
    pub virtuals: Virtual,
}

pub fn flatten(code: &Code, shape: Shape) -> Flat {
    let flat = Flat {
        instructions: vec![],
        virtuals: code.varying.len() as u32 * shape.vectors,
    };
    let mut flattener = Flattener {
        code,
        shape,
        flat,
        aims: [None; 3],
    };
    flattener.steps(&code.setup);
    flattener.push(Instruction::Loop(None));
    flattener.steps(&code.sample);
    flattener.push(Instruction::EndLoop);
    flattener.flat
}

struct Flattener<'c> {
    code: &'c Code,
    shape: Shape,
    flat: Flat,
    /// What each aimed pointer is known to hold.
    aims: [Option<(Aim, Option<Virtual>)>; 3],
}

impl Flattener<'_> {
    fn push(&mut self, instruction: Instruction) {
        use Instruction::*;
        for aim in &mut self.aims {
            let stale = matches!(instruction, Ask(_) | EndIf | Loop(_) | EndLoop)
                || aim.is_some_and(|aim| aim.1.is_some() && aim.1 == instruction.writes());
            *aim = aim.filter(|_| !stale);
        }
        self.flat.instructions.push(instruction);
    }

    fn vector(&self, var: Var, k: u32) -> Virtual {
        var.0 * self.shape.vectors + if self.code.varies(var) { k } else { 0 }
    }

    fn temporary(&mut self, instruction: impl FnOnce(Virtual) -> Instruction) -> Virtual {
        self.flat.virtuals += 1;
        self.push(instruction(self.flat.virtuals - 1));
        self.flat.virtuals - 1
    }

    /// The address of vector `k` of a value that starts at `offset`.
    fn address(&self, base: Base, offset: u32, k: u32) -> Address {
        Address {
            base,
            offset: offset + k * self.shape.vector_bytes(),
        }
    }

    fn aim(&mut self, which: u8, aim: Aim, index: Option<Var>) -> Base {
        let index = index.map(|index| self.vector(index, 0));
        if self.aims[which as usize] != Some((aim, index)) {
            self.push(Instruction::Aim(which, aim, index));
            self.aims[which as usize] = Some((aim, index));
        }
        Base::Aimed(which)
    }

    fn load(&mut self, var: Var, base: Base, offset: u32) {
        for k in 0..self.shape.count(self.code, var) {
            self.push(Instruction::Load(
                self.vector(var, k),
                self.address(base, offset, k),
            ));
        }
    }

    fn store(&mut self, base: Base, offset: u32, var: Var, vectors: u32) {
        for k in 0..vectors {
            self.push(Instruction::Store(
                self.address(base, offset, k),
                self.vector(var, k),
            ));
        }
    }

    fn any(&mut self, mask: Var) -> Virtual {
        (1..self.shape.count(self.code, mask)).fold(self.vector(mask, 0), |any, k| {
            let next = self.vector(mask, k);
            self.temporary(|to| Instruction::Op(Op::Or, to, [any, next, any]))
        })
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match *step {
                Step::Set(var, source) => self.set(var, source),
                Step::Output { column, value } => self.store(
                    Base::Outputs,
                    column * size_of::<Column>() as u32,
                    value,
                    self.shape.vectors,
                ),
                Step::Accumulate {
                    slots,
                    index,
                    value,
                    factor,
                } => self.accumulate(slots, index, value, factor),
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
                    self.record(id);
                    self.steps(test);
                    let again = self.any(again);
                    self.push(Instruction::While(again));
                    self.steps(body);
                    self.push(Instruction::EndLoop);
                }
            }
        }
    }

    fn tape(&self, id: u32) -> Aim {
        Aim {
            pointer: Field::tape(id),
            last: Limit::In(Field::tape_end(id)),
            stride: self.shape.tape_offset(self.code, id, None),
        }
    }

    fn record(&mut self, id: u32) {
        for (column, &var) in (0..).zip(&self.code.tapes[id as usize]) {
            if column == 0 {
                self.push(Instruction::AimAtTurn(id, self.tape(id)));
            }
            self.store(
                Base::Aimed(0),
                self.shape.tape_offset(self.code, id, Some(column)),
                var,
                self.shape.count(self.code, var),
            );
        }
    }

    fn set(&mut self, var: Var, source: Source) {
        let (to, vectors) = (self.vector(var, 0), 0..self.shape.count(self.code, var));
        match source {
            Source::Op(op @ (Op::IntDiv | Op::IntRem | Op::UintDiv | Op::UintRem), [a, b, _]) => {
                self.ask(Request::Op(op), &[a, b], Some(var))
            }
            Source::Load {
                memory,
                first,
                len,
                index: Some(index),
            } if self.code.varies(index) => {
                self.ask(Request::Gather { memory, first, len }, &[index], Some(var))
            }
            Source::Copy(from) => {
                vectors.for_each(|k| self.push(Instruction::Copy(to + k, self.vector(from, k))))
            }
            Source::Op(op, operands) => vectors.for_each(|k| {
                self.push(Instruction::Op(
                    op,
                    to + k,
                    operands.map(|operand| self.vector(operand, k)),
                ))
            }),
            Source::Column(column) => {
                self.load(var, Base::Columns, column * size_of::<Column>() as u32)
            }
            Source::Load {
                memory,
                first,
                len,
                index,
            } => {
                let base = self.aim(
                    0,
                    Aim {
                        pointer: Field::memory(memory),
                        last: Limit::Fixed(len - 1),
                        stride: 4,
                    },
                    index,
                );
                // A table of one entry has no index, yet its value may count as varying.
                let offset = 4 * first;
                vectors.for_each(|k| {
                    self.push(Instruction::Broadcast(to + k, Address { base, offset }))
                });
            }
            Source::Turn(id) => self.push(Instruction::Broadcast(
                to,
                Address {
                    base: Base::Frame,
                    offset: Field::turn(id).0,
                },
            )),
            Source::Recall { id, column, turn } => {
                let base = self.aim(0, self.tape(id), Some(turn));
                self.load(
                    var,
                    base,
                    self.shape.tape_offset(self.code, id, Some(column)),
                );
            }
        }
    }

    fn ask(&mut self, request: Request, operands: &[Var], answer: Option<Var>) {
        for (place, &operand) in (0..).zip(operands) {
            self.store(
                Base::Frame,
                Field::exchange(place),
                operand,
                self.shape.vectors,
            );
        }
        self.push(Instruction::Ask(request));
        answer
            .into_iter()
            .for_each(|answer| self.load(answer, Base::Frame, Field::exchange(0)));
    }

    fn accumulate(&mut self, slots: Slots, index: Option<Var>, value: Var, factor: Option<Var>) {
        let summed = self.shape.mode == SlotMode::Summed;
        let stride = if summed {
            size_of::<Line>()
        } else {
            size_of::<Column>()
        } as u32;
        let last = Limit::Fixed(slots.len - 1);
        let base = match index {
            Some(index) if self.code.varies(index) => {
                return self.ask(Request::Scatter(slots), &[index, value], None);
            }
            Some(index) => {
                if summed {
                    let base = self.aim(
                        2,
                        Aim {
                            pointer: Field::TOUCHED,
                            last,
                            stride: 1,
                        },
                        Some(index),
                    );
                    self.push(Instruction::Flag(Address {
                        base,
                        offset: slots.first,
                    }));
                }
                self.aim(
                    1,
                    Aim {
                        pointer: Field::SLOTS,
                        last,
                        stride,
                    },
                    Some(index),
                )
            }
            None => Base::Slots,
        };
        let mut sum = None;
        for k in 0..self.shape.vectors {
            let address = self.address(base, slots.first * stride, if summed { 0 } else { k });
            let before = sum
                .take()
                .unwrap_or_else(|| self.temporary(|to| Instruction::Load(to, address)));
            let value = self.vector(value, k);
            let (op, operands) = factor.map_or((Op::Add, [before, value, before]), |factor| {
                (Op::Fma, [value, self.vector(factor, k), before])
            });
            let after = self.temporary(|to| Instruction::Op(op, to, operands));
            if summed && k + 1 < self.shape.vectors {
                sum = Some(after);
            } else {
                self.push(Instruction::Store(address, after));
            }
        }
    }
}
