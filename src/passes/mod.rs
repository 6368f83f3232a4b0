//! Rewrites of a program that keep its picture, and its scheduling into steps.
//!
//! A shader goes through [`simplify`] once. Each program derived from it, for its render or its
//! derivatives, then goes through [`schedule`]. [`cull`] finds the loop iterations that a tile can skip.

mod count;
mod cull;
mod quads;
mod schedule;
mod unroll;

pub use cull::{Culling, IterationList, cull};
pub use schedule::{Code, Memory, Source, Step, Uniform, Var, schedule, schedule_keeping};

use crate::ir::{Builder, Copier, Folding, Outline, Program, Verbatim};

/// A pass that can be switched off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum PassName {
    /// Computes constants, and drops what changes nothing, such as `x * 1`.
    Fold,
    /// Takes `x * 0` as 0 and `x + 0` as `x`, at the price of a NaN or of a zero's sign.
    Absorb,
    /// Writes out short loops.
    Unroll,
    /// Jumps over the side of a branch that no sample nearby takes.
    Branch,
    /// Skips the iterations of a loop that change nothing in a tile. It rests on `absorb`.
    Cull,
    /// Reads a loop's most costly results from its tape in the backward sweep, in place of computing them again.
    Tape,
    /// Interleaves independent work, and ends values early.
    Order,
    /// Lets a GPU use its own functions and rounding for sums, while they stay near the CPU's.
    Approximate,
}

/// The passes that are on: all of them by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Passes {
    off: u8,
}

impl Passes {
    pub fn without(self, pass: PassName) -> Self {
        Passes {
            off: self.off | 1 << pass as u8,
        }
    }

    pub fn has(self, pass: PassName) -> bool {
        self.off & 1 << pass as u8 == 0
    }

    pub(crate) fn folding(self) -> Folding {
        Folding {
            identities: self.has(PassName::Fold),
            absorb: self.has(PassName::Absorb),
        }
    }
}

/// Unrolls short loops, resolves screen-space derivatives and drops dead code.
pub fn simplify(program: &Program, passes: Passes) -> Program {
    let mut program = compact(program, passes);
    if passes.has(PassName::Unroll) {
        while let Some(unrolled) = unroll::unroll(&program, passes) {
            program = unrolled;
        }
    }
    compact(
        quads::resolve(&program, passes)
            .as_ref()
            .unwrap_or(&program),
        passes,
    )
}

fn compact(program: &Program, passes: Passes) -> Program {
    let builder = Builder::after(&program.graph, passes.folding());
    Copier::new(&Outline::new(program), &builder).run(&mut Verbatim)
}
