//! Register allocation, in one pass that emits as it goes.
//!
//! `lives` finds where values are needed, `registers` places them, and `flow` makes the paths through
//! blocks and loops agree on those places.

mod flow;
mod lives;
mod registers;

use super::emitter::{Control, Emitter, Operand};
use super::flat::{Flat, Index, Instruction, Request, Virtual};
use super::frame::Field;
use flow::Open;
use lives::{Life, lives};

pub struct Allocated {
    /// By number, each with the offset at which the code goes on.
    pub requests: Vec<(Request, usize)>,
    pub frame_bytes: usize,
}

pub fn allocate<E: Emitter>(flat: &Flat, emitter: &mut E) -> Allocated {
    let (lives, closers) = lives(flat);
    let mut allocator = Allocator {
        emitter,
        lives,
        closers,
        instructions: &flat.instructions,
        now: 0,
        registers: vec![None; E::REGISTERS.into()],
        free_spill_slots: vec![],
        frame_end: flat.first_spill,
        requests: vec![(Request::Done, 0)],
        open: vec![],
    };
    let mut deaths: Vec<Virtual> = (0..flat.virtuals)
        .filter(|&value| allocator.life(value).born.is_some())
        .collect();
    deaths.sort_unstable_by_key(|&value| allocator.life(value).end);
    let mut deaths = deaths.into_iter().peekable();
    for (now, &instruction) in (0..).zip(&flat.instructions) {
        allocator.now = now;
        allocator.emit(instruction);
        for &read in instruction.reads() {
            if allocator.life(read).spent == Some(now) {
                allocator.release(read);
            }
        }
        while let Some(dead) = deaths.next_if(|&value| allocator.life(value).end <= now) {
            allocator.release(dead);
            allocator
                .free_spill_slots
                .extend(allocator.lives[dead as usize].spill_slot);
        }
    }
    Allocated {
        requests: allocator.requests,
        frame_bytes: allocator.frame_end as usize,
    }
}

struct Allocator<'e, E> {
    emitter: &'e mut E,
    lives: Vec<Life>,
    closers: Vec<u32>,
    instructions: &'e [Instruction],
    now: u32,
    registers: Vec<Option<Virtual>>,
    free_spill_slots: Vec<u32>,
    frame_end: u32,
    requests: Vec<(Request, usize)>,
    open: Vec<Open>,
}

impl<E: Emitter> Allocator<'_, E> {
    fn emit(&mut self, instruction: Instruction) {
        let operands = self.read(instruction.reads());
        match instruction {
            Instruction::Op(op, to, reads) => {
                let to = self.write(to, &reads[..op.arity()]);
                self.emitter.op(op, to, operands);
            }
            Instruction::Copy(to, from) => {
                let to = self.write(to, &[from]);
                self.emitter.copy(to, operands[0]);
            }
            Instruction::Load(to, from) => {
                let to = self.write(to, &[]);
                self.emitter.copy(to, Operand::Memory(from));
            }
            Instruction::Broadcast(to, from) => {
                let to = self.write(to, &[]);
                self.emitter.broadcast(to, from);
            }
            Instruction::Gather {
                to,
                table,
                index,
                last,
            } => {
                let to = self.write(to, &[index]);
                self.emitter.gather(to, table, operands[0], last);
            }
            Instruction::Store(to, from) => {
                let from = self.in_register(from, &[]);
                self.emitter.store(to, from);
            }
            Instruction::Spread(to, from, lane) => {
                let to = self.write(to, &[from]);
                self.emitter.spread(to, operands[0], lane);
            }
            Instruction::Scalar(control) => self.emitter.control(control),
            Instruction::Aim(which, aim, index) => {
                let place = |index| {
                    if let Index::Word(word) = index {
                        Operand::Memory(word.address())
                    } else {
                        operands[0]
                    }
                };
                self.emitter.aim(which, aim, index.map(place))
            }
            Instruction::Reserve(id) => self.ask_unless_at_most(
                Field::iteration(id),
                Field::tape_end(id),
                Request::LongerTape(id),
            ),
            Instruction::Ask(request) => {
                self.vacate();
                self.ask(request);
            }
            Instruction::If(_) => {
                let skip = self.emitter.new_label();
                self.emitter.jump_if_none(operands[0], skip);
                self.open.push(Open::If {
                    opener: self.now,
                    skip,
                    on_entry: self.snapshot(),
                });
            }
            Instruction::While(_) => {
                let end = self.exit();
                self.emitter.jump_if_none(operands[0], end);
            }
            Instruction::WhileLess([counter, limit]) => {
                let end = self.exit();
                self.emitter
                    .control(Control::JumpIfAtMost(limit, counter, end));
            }
            Instruction::Loop(id) => self.open_loop(id),
            Instruction::EndIf | Instruction::EndLoop => self.close(),
        }
    }

    /// No register keeps its value past this.
    fn ask(&mut self, request: Request) {
        self.emitter
            .control(Control::Return(self.requests.len() as u32));
        self.requests.push((request, self.emitter.offset()));
    }

    fn ask_unless_at_most(&mut self, counter: Field, limit: Field, request: Request) {
        let within = self.emitter.new_label();
        self.emitter
            .control(Control::JumpIfAtMost(counter, limit, within));
        // What is saved on this rare path does not count as saved on the other.
        let resumes = !matches!(request, Request::Endless);
        let held = (0..).zip(self.registers.clone()).filter(|_| resumes);
        let held: Vec<_> = held
            .filter_map(|(register, value)| Some((register, self.spill_slot(value?))))
            .collect();
        held.iter()
            .for_each(|&(register, spill_slot)| self.emitter.store(spill_slot, register));
        self.ask(request);
        held.iter().for_each(|&(register, spill_slot)| {
            self.emitter.copy(register, Operand::Memory(spill_slot))
        });
        self.emitter.control(Control::Label(within));
    }
}
