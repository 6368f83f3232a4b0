//! Instructions on single vectors, which are yet to be given registers.

use super::emitter::{Address, Aim, Aimed, Control};
use super::frame::Field;
use crate::ir::{Op, Slots};

/// Why the code returns to its caller. Operands are in the frame's exchange area.
#[derive(Clone, Copy)]
pub enum Request {
    Done,
    Endless,
    LongerTape(u32),
    Op(Op),
    Scatter(Slots),
}

/// A vector-sized value.
pub type Virtual = u32;

/// An integer that is the same in all lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Index {
    Vector(Virtual),
    Word(Field),
}

#[derive(Clone, Copy)]
pub enum Instruction {
    Op(Op, Virtual, [Virtual; 3]),
    Copy(Virtual, Virtual),
    /// Gives each four lanes the value of one among them.
    Spread(Virtual, Virtual, u8),
    Load(Virtual, Address),
    Broadcast(Virtual, Address),
    Gather {
        to: Virtual,
        table: Address,
        index: Virtual,
        last: u32,
    },
    Store(Address, Virtual),
    Scalar(Control),
    /// With no index, at the first element.
    Aim(Aimed, Aim, Option<Index>),
    /// Makes room for the current iteration on a loop's tape.
    Reserve(u32),
    Ask(Request),
    /// Jumps past the matching `EndIf` if no lane holds.
    If(Virtual),
    EndIf,
    /// With no id, it stands around the code that runs for each bundle.
    Loop(Option<u32>),
    While(Virtual),
    WhileLess([Field; 2]),
    EndLoop,
}

impl Instruction {
    pub fn reads(&self) -> &[Virtual] {
        match self {
            Self::Op(op, _, operands) => &operands[..op.arity()],
            Self::Copy(_, read)
            | Self::Spread(_, read, _)
            | Self::Gather { index: read, .. }
            | Self::Store(_, read)
            | Self::Aim(.., Some(Index::Vector(read)))
            | Self::If(read)
            | Self::While(read) => std::slice::from_ref(read),
            _ => &[],
        }
    }

    pub fn writes(self) -> Option<Virtual> {
        match self {
            Self::Op(_, to, _)
            | Self::Copy(to, _)
            | Self::Spread(to, ..)
            | Self::Load(to, _)
            | Self::Gather { to, .. }
            | Self::Broadcast(to, _) => Some(to),
            _ => None,
        }
    }

    pub fn branches(self) -> bool {
        matches!(
            self,
            Self::If(_)
                | Self::EndIf
                | Self::Loop(_)
                | Self::While(_)
                | Self::WhileLess(_)
                | Self::EndLoop
        )
    }
}

pub struct Flat {
    pub instructions: Vec<Instruction>,
    pub virtuals: Virtual,
    /// The byte offset in the frame from which vectors can be spilled.
    pub first_spill: u32,
}

impl Flat {
    /// Drops the vectors that nothing reads, such as those for which a word stands in.
    pub fn prune(&mut self) {
        let mut reads = vec![0u32; self.virtuals as usize];
        self.instructions
            .iter()
            .flat_map(Instruction::reads)
            .for_each(|&read| reads[read as usize] += 1);
        self.instructions.reverse();
        self.instructions.retain(|instruction| {
            let is_dead = instruction
                .writes()
                .is_some_and(|to| reads[to as usize] == 0);
            instruction
                .reads()
                .iter()
                .for_each(|&read| reads[read as usize] -= u32::from(is_dead));
            !is_dead
        });
        self.instructions.reverse();
    }
}
