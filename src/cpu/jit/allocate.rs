//! Register allocation, in one pass that emits as it goes.
//!
//! When registers run out, the value that is next needed last is dropped. Where control flow joins,
//! a value is in its home in the frame, unless both paths have it in the same register. A loop keeps
//! its carried values in registers, since a trip through memory would lengthen every turn.

use dynasmrt::DynamicLabel;

use super::emitter::{Address, Base, Control, Emitter, Operand, Register};
use super::flat::{Flat, Index, Instruction, Request, Virtual};
use super::frame::Field;
use super::lives::{Life, lives};

/// A value in memory gets a register if it is read twice more within this many instructions.
const SOON: u32 = 48;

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
        free_homes: vec![],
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
                .free_homes
                .extend(allocator.lives[dead as usize].home);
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
    free_homes: Vec<u32>,
    frame_end: u32,
    requests: Vec<(Request, usize)>,
    open: Vec<Open>,
}

/// For each register, the value in it and whether that is dirty.
type Snapshot = Vec<Option<(Virtual, bool)>>;

enum Open {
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
                Field::turn(id),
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

    fn open_loop(&mut self, id: Option<u32>) {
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
            at_start: self.registers.clone(),
            at_exit: vec![],
        });
    }

    /// Where the innermost loop goes when it is left here.
    fn exit(&mut self) -> DynamicLabel {
        let snapshot = self.snapshot();
        let Some(Open::Loop { end, at_exit, .. }) = self.open.last_mut() else {
            unreachable!("a loop is open")
        };
        *at_exit = snapshot;
        *end
    }

    fn close(&mut self) {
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
                    Control::Increment(Field::turn(id)),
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

    fn snapshot(&self) -> Snapshot {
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
            // What is born within is rubbish where the block is skipped, so any register will do.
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
            let home = self.home(value);
            self.emitter.store(home, register);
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

    fn transfer(&mut self, value: Virtual, to: Register) {
        let from = self.place(value);
        self.emitter.copy(to, from);
        self.release(value);
        self.hold(to, value, true);
    }

    fn place(&mut self, value: Virtual) -> Operand {
        self.life(value)
            .register
            .map_or_else(|| Operand::Memory(self.home(value)), Operand::Register)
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
        let held: Vec<(Register, Address)> = (0..)
            .zip(self.registers.clone())
            .filter_map(|(register, value)| Some((register, self.home(value?))))
            .collect();
        let held = if let Request::Endless = request {
            &[]
        } else {
            &held[..]
        };
        held.iter()
            .for_each(|&(register, home)| self.emitter.store(home, register));
        self.ask(request);
        held.iter()
            .for_each(|&(register, home)| self.emitter.copy(register, Operand::Memory(home)));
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

    fn in_register(&mut self, value: Virtual, spare: &[Virtual]) -> Register {
        self.life(value).register.unwrap_or_else(|| {
            let (register, home) = (self.free_register(spare), self.home(value));
            self.emitter.copy(register, Operand::Memory(home));
            self.hold(register, value, false)
        })
    }

    /// A register for a new value: that of an operand which ends here, if there is one.
    fn write(&mut self, value: Virtual, operands: &[Virtual]) -> Register {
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
        self.evict(victim);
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

    fn evict(&mut self, value: Virtual) {
        if let Life {
            dirty: true,
            register: Some(register),
            ..
        } = *self.life(value)
        {
            let home = self.home(value);
            self.emitter.store(home, register);
        }
        self.release(value);
    }

    /// Leaves every live value in its home alone.
    fn vacate(&mut self) {
        self.vacate_all_but(&[]);
    }

    fn vacate_all_but(&mut self, kept: &[Virtual]) {
        for register in 0..self.registers.len() {
            if let Some(value) = self.registers[register].filter(|value| !kept.contains(value)) {
                self.evict(value);
            }
        }
    }

    fn release(&mut self, value: Virtual) {
        if let Some(register) = self.lives[value as usize].register.take() {
            self.registers[usize::from(register)] = None;
        }
    }
}
