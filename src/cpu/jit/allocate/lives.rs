//! Where each value is defined, read and last needed.

use smallvec::SmallVec;

use crate::cpu::jit::emitter::Register;
use crate::cpu::jit::flat::{Flat, Instruction};

#[derive(Clone, Default)]
pub struct Life {
    pub born: Option<u32>,
    pub end: u32,
    /// Where it is yet to be read, last first.
    pub reads: SmallVec<[u32; 4]>,
    /// A read after which it is overwritten before any branch.
    pub spent: Option<u32>,
    pub register: Option<Register>,
    pub spill_slot: Option<u32>,
    /// Its register holds something that its spill slot does not.
    pub dirty: bool,
}

/// Each value's life, and for each `Loop` where it closes.
pub fn lives(flat: &Flat) -> (Vec<Life>, Vec<u32>) {
    let mut closers = vec![0; flat.instructions.len()];
    let mut open = vec![];
    for (now, instruction) in (0..).zip(&flat.instructions) {
        match instruction {
            Instruction::Loop(_) => open.push(now),
            Instruction::EndLoop => closers[open.pop().expect("it was opened") as usize] = now,
            _ => {}
        }
    }
    let mut lives = vec![Life::default(); flat.virtuals as usize];
    let mut last_branch = 0;
    for (now, instruction) in (0..).zip(&flat.instructions) {
        match instruction {
            Instruction::Loop(_) => open.push(now),
            Instruction::EndLoop => drop(open.pop()),
            _ => {}
        }
        if instruction.branches() {
            last_branch = now;
        }
        instruction
            .reads()
            .iter()
            .for_each(|&value| lives[value as usize].reads.push(now));
        if let Some(life) = instruction.writes().map(|value| &mut lives[value as usize]) {
            life.spent = life
                .reads
                .last()
                .copied()
                .filter(|&read| last_branch < read && read < now);
        }
        for value in instruction
            .reads()
            .iter()
            .copied()
            .chain(instruction.writes())
        {
            let life = &mut lives[value as usize];
            let born = *life.born.get_or_insert(now);
            // A value from outside a loop is needed again on its next iteration.
            let outermost = open.iter().find(|&&start| start > born);
            life.end = life
                .end
                .max(outermost.map_or(now, |&start| closers[start as usize]));
        }
    }
    lives.iter_mut().for_each(|life| life.reads.reverse());
    (lives, closers)
}
