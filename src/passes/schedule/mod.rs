//! From a graph to [`Code`]: ordered steps, with `if` regions around what only some samples need.
//!
//! `scopes` finds the conditions under which each node is needed, `blocks` groups the nodes by
//! them, and `emit` writes the steps.

mod blocks;
mod code;
mod emit;
mod scopes;

pub use code::{Code, Memory, Source, Step, Uniform, Var};

use super::{PassName, Passes};
use crate::ir::{Builder, Copier, Outline, Program, Verbatim};

pub fn schedule(program: &Program, passes: Passes) -> Code {
    let builder = Builder::after(&program.graph, passes.folding()).expanding();
    let expanded = Copier::new(&Outline::new(program), &builder).run(&mut Verbatim);
    let outline = Outline::new(&expanded);
    emit::emit(
        &outline,
        &scopes::Scopes::find(&outline),
        passes.has(PassName::Branch),
    )
}
