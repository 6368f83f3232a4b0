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
use crate::ir::{Builder, Copier, Def, Node, Outline, Pass, Program, Value};

pub fn schedule(program: &Program, passes: Passes) -> Code {
    let builder = Builder::after(&program.graph, passes.folding());
    let expanded = Copier::new(&Outline::new(program), &builder).run(&mut Expand);
    let outline = Outline::new(&expanded);
    emit::emit(
        &outline,
        &scopes::Scopes::find(&outline),
        passes.has(PassName::Branch),
    )
}

/// Replaces each function by the operations that compute it.
struct Expand;

impl<'b> Pass<'b> for Expand {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        match copier.from.graph[node] {
            Def::Call(func, [a, b]) => func.expand(copier.get(a), copier.get(b)),
            _ => copier.copy(self, node),
        }
    }
}
