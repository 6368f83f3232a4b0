//! Register allocation, in one pass that emits as it goes.
//!
//! When registers run out, the value that is next needed last is dropped. Where control flow joins,
//! every live value is in its home in the frame, so paths never have to agree on registers.

use dynasmrt::DynamicLabel;

use super::emitter::{Address, Base, Control, Emitter, Operand, Register};
use super::flatten::{Flat, Instruction, Request, Virtual};
use super::frame::Field;

/// A value in memory gets a register if it is read twice more within this many instructions.
const SOON: usize = 48;

pub struct Allocated {
    /// By number, each with the offset at which the code goes on.
    pub requests: Vec<(Request, usize)>,
    pub frame_bytes: usize,
}

pub fn allocate<E: Emitter>(flat: &Flat, first_spill: u32, emitter: &mut E) -> Allocated {
    let (lives, closers) = lifetimes(flat);
    let mut allocator = Allocator {
        emitter,
        lives,
        closers,
        now: 0,
        registers: vec![None; E::REGISTERS.into()],
        free_homes: vec![],
        frame_end: first_spill,
        requests: vec![(Request::Done, 0)],
        open: vec![],
    };
    let mut deaths: Vec<Virtual> = (0..flat.virtuals)
        .filter(|&value| allocator.life(value).born.is_some())
        .collect();
    deaths.sort_unstable_by_key(|&value| allocator.life(value).end);
    let mut deaths = deaths.into_iter().peekable();
    for (now, &instruction) in flat.instructions.iter().enumerate() {
        allocator.now = now;
        allocator.emit(instruction);
        while let Some(dead) = deaths.next_if(|&value| allocator.life(value).end <= now) {
            allocator.release(dead);
            allocator
                .free_homes
                .extend(allocator.lives[dead as usize].home);
        }
    }
    Allocated {
        requests: allocator.requests,
        frame_bytes: allocator.frame_end as usize,
    }
}

#[derive(Clone, Default)]
struct Life {
    born: Option<usize>,
    end: usize,
    /// Where it is yet to be read, last first.
    reads: smallvec::SmallVec<[u32; 4]>,
    register: Option<Register>,
    home: Option<u32>,
    /// Its register holds something that its home does not.
    dirty: bool,
}

/// Each value's life, and for each `If` and `Loop` where it closes.
fn lifetimes(flat: &Flat) -> (Vec<Life>, Vec<usize>) {
    let mut closers = vec![0; flat.instructions.len()];
    let mut open = vec![];
    for (now, instruction) in flat.instructions.iter().enumerate() {
        match instruction {
            Instruction::If(_) | Instruction::Loop(_) => open.push(now),
            Instruction::EndIf | Instruction::EndLoop => {
                closers[open.pop().expect("it was opened")] = now
            }
            _ => {}
        }
    }
    let mut lives = vec![Life::default(); flat.virtuals as usize];
    for (now, instruction) in flat.instructions.iter().enumerate() {
        match instruction {
            Instruction::Loop(_) => open.push(now),
            Instruction::EndLoop => drop(open.pop()),
            _ => {}
        }
        instruction
            .reads()
            .iter()
            .for_each(|&value| lives[value as usize].reads.push(now as u32));
        for value in instruction
            .reads()
            .iter()
            .copied()
            .chain(instruction.writes())
        {
            let life = &mut lives[value as usize];
            let born = *life.born.get_or_insert(now);
            // A value from outside a loop is needed again on its next turn.
            life.end = life.end.max(
                open.iter()
                    .find(|&&start| start > born)
                    .map_or(now, |&start| closers[start]),
            );
        }
    }
    lives.iter_mut().for_each(|life| life.reads.reverse());
    (lives, closers)
}

struct Allocator<'e, E> {
    emitter: &'e mut E,
    lives: Vec<Life>,
    closers: Vec<usize>,
    now: usize,
    registers: Vec<Option<Virtual>>,
    free_homes: Vec<u32>,
    frame_end: u32,
    requests: Vec<(Request, usize)>,
    open: Vec<Open>,
}

enum Open {
    If {
        end: DynamicLabel,
        registers: Vec<Option<Virtual>>,
    },
    Loop {
        id: u32,
        start: DynamicLabel,
        end: DynamicLabel,
        closer: usize,
    },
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
            Instruction::Store(to, from) => {
                let from = self.in_register(from, &[]);
                self.emitter.store(to, from);
            }
            Instruction::Flag(address) => self.emitter.control(Control::Flag(address)),
            Instruction::Aim(which, aim, index) => {
                self.emitter.aim(which, aim, index.map(|_| operands[0]))
            }
            Instruction::AimAtTurn(id, aim) => {
                self.ask_unless_at_most(
                    Field::turn(id),
                    Field::tape_end(id),
                    Request::LongerTape(id),
                );
                self.emitter.aim(
                    0,
                    aim,
                    Some(Operand::Memory(Address {
                        base: Base::Frame,
                        offset: Field::turn(id).0,
                    })),
                );
            }
            Instruction::Ask(request) => {
                self.vacate();
                self.ask(request);
            }
            Instruction::If(_) => {
                let end = self.emitter.new_label();
                self.save_beyond(self.closers[self.now]);
                self.emitter.jump_if_none(operands[0], end);
                self.open.push(Open::If {
                    end,
                    registers: self.registers.clone(),
                });
            }
            Instruction::While(_) => {
                let Some(&Open::Loop { end, closer, .. }) = self.open.last() else {
                    unreachable!("a loop is open")
                };
                self.save_beyond(closer);
                self.emitter.jump_if_none(operands[0], end);
            }
            Instruction::Loop(id) => self.open_loop(id),
            Instruction::EndIf | Instruction::EndLoop => self.close(),
        }
    }

    fn open_loop(&mut self, id: Option<u32>) {
        self.vacate();
        let Some(id) = id else {
            self.emitter.control(Control::Return(0));
            self.requests[0].1 = self.emitter.offset();
            return;
        };
        let (start, end) = (self.emitter.new_label(), self.emitter.new_label());
        for control in [
            Control::Clear(Field::turn(id)),
            Control::Label(start),
            Control::Increment(Field::TURNS_IN_ALL),
        ] {
            self.emitter.control(control);
        }
        self.ask_unless_at_most(Field::TURNS_IN_ALL, Field::TURN_LIMIT, Request::Endless);
        self.open.push(Open::Loop {
            id,
            start,
            end,
            closer: self.closers[self.now],
        });
    }

    fn close(&mut self) {
        match self.open.pop() {
            Some(Open::If { end, registers }) => {
                self.save_beyond(self.now);
                for (register, on_entry) in registers.into_iter().enumerate() {
                    if let Some(value) =
                        self.registers[register].filter(|&value| Some(value) != on_entry)
                    {
                        self.release(value);
                    }
                }
                self.emitter.control(Control::Label(end));
            }
            Some(Open::Loop { id, start, end, .. }) => {
                self.vacate();
                for control in [
                    Control::Increment(Field::turn(id)),
                    Control::Jump(start),
                    Control::Label(end),
                ] {
                    self.emitter.control(control);
                }
            }
            None => self.emitter.control(Control::Return(0)),
        }
    }

    /// No register may hold a value here.
    fn ask(&mut self, request: Request) {
        self.emitter
            .control(Control::Return(self.requests.len() as u32));
        self.requests.push((request, self.emitter.offset()));
    }

    fn ask_unless_at_most(&mut self, counter: Field, limit: Field, request: Request) {
        let within = self.emitter.new_label();
        self.emitter
            .control(Control::JumpIfAtMost(counter, limit, within));
        self.ask(request);
        self.emitter.control(Control::Label(within));
    }

    fn life(&self, value: Virtual) -> &Life {
        &self.lives[value as usize]
    }

    /// Where the values are for this instruction. Places past the last repeat the first.
    fn read(&mut self, values: &[Virtual]) -> [Operand; 3] {
        values
            .iter()
            .for_each(|&value| _ = self.lives[value as usize].reads.pop());
        for &value in values {
            if self
                .life(value)
                .reads
                .iter()
                .nth_back(1)
                .is_some_and(|&read| (read as usize) < self.now + SOON)
            {
                self.in_register(value, values);
            }
        }
        std::array::from_fn(|place| match values.get(place).or(values.first()) {
            Some(&value) => self
                .life(value)
                .register
                .map_or_else(|| Operand::Memory(self.home(value)), Operand::Register),
            None => Operand::Register(0),
        })
    }

    fn in_register(&mut self, value: Virtual, spare: &[Virtual]) -> Register {
        self.life(value).register.unwrap_or_else(|| {
            let (register, home) = (self.free_register(spare), self.home(value));
            self.emitter.copy(register, Operand::Memory(home));
            self.hold(register, value, false)
        })
    }

    /// A register for a new value: that of an operand which ends here, if there is one.
    fn write(&mut self, value: Virtual, operands: &[Virtual]) -> Register {
        let ending = operands
            .iter()
            .rev()
            .filter(|&&operand| operand == value || self.life(operand).end <= self.now);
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

    fn hold(&mut self, register: Register, value: Virtual, dirty: bool) -> Register {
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
        self.save(victim);
        self.release(victim);
        register
    }

    fn home(&mut self, value: Virtual) -> Address {
        let offset = *self.lives[value as usize].home.get_or_insert_with(|| {
            self.free_homes.pop().unwrap_or_else(|| {
                self.frame_end += 4 * E::LANES as u32;
                self.frame_end - 4 * E::LANES as u32
            })
        });
        Address {
            base: Base::Frame,
            offset,
        }
    }

    fn save(&mut self, value: Virtual) {
        if let Life {
            dirty: true,
            register: Some(register),
            ..
        } = *self.life(value)
        {
            let home = self.home(value);
            self.emitter.store(home, register);
            self.lives[value as usize].dirty = false;
        }
    }

    /// Brings the homes of the values that live beyond an instruction up to date.
    fn save_beyond(&mut self, position: usize) {
        for register in 0..self.registers.len() {
            if let Some(value) =
                self.registers[register].filter(|&value| self.life(value).end > position)
            {
                self.save(value);
            }
        }
    }

    /// Leaves every live value in its home alone.
    fn vacate(&mut self) {
        for register in 0..self.registers.len() {
            if let Some(value) = self.registers[register] {
                self.save(value);
                self.release(value);
            }
        }
    }

    fn release(&mut self, value: Virtual) {
        if let Some(register) = self.lives[value as usize].register.take() {
            self.registers[usize::from(register)] = None;
        }
    }
}
