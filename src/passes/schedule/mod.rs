//! From a graph to [`Code`]: ordered steps, with `if` regions around what only some samples need.
//!
//! `scopes` finds the conditions under which each node is needed, `blocks` groups the nodes by
//! them, `emit` writes the steps, and `order` rearranges them for speed.

mod blocks;
mod code;
mod emit;
mod order;
mod scopes;
mod updates;

pub use code::{Code, Memory, Source, Step, Uniform, Var};

use super::{PassName, Passes};
use crate::ir::{Builder, Copier, Def, Func, Node, Outline, Pass, Program, Value};

pub fn schedule(program: &Program, passes: Passes) -> Code {
    schedule_keeping(program, passes, &[])
}

/// For a device that has its own way to compute some functions of one operand.
pub fn schedule_keeping(program: &Program, passes: Passes, kept: &'static [Func]) -> Code {
    let builder = Builder::after(&program.graph, passes.folding())
        .expanding()
        .keeping(kept);
    let expanded =
        Copier::new(&Outline::new(program), &builder).run(&mut Taped(passes.has(PassName::Tape)));
    let outline = Outline::new(&expanded);
    let mut code = emit::emit(
        &outline,
        &scopes::Scopes::find(&outline),
        passes.has(PassName::Branch),
    );
    if passes.has(PassName::Order) {
        order::order(&mut code);
    }
    code
}

/// Whether to take from a tape what can also be computed again.
struct Taped(bool);

impl<'b> Pass<'b> for Taped {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        match copier.from.graph[node] {
            Def::Call(Func::Taped, ways) => copier.get(ways[usize::from(self.0)]),
            _ => copier.copy(self, node),
        }
    }
}
