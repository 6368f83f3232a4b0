//! The program representation: a pure, hash-consed graph of 32-bit scalars.
//!
//! A value is 32 bits, and the operation that reads it says whether they are a float, an integer
//! or a truth value (all ones or all zeros). Every node comes after its operands.
//!
//! A branch is an [`Op::Select`]: both sides are in the graph, and scheduling sinks whatever only
//! one side needs into an `if` region. A [`Loop`] is a region with carried values. A node belongs
//! to the innermost [`Region`] that it depends on, which hoists invariant work by construction.
//!
//! Read `op` for what operations mean, `graph` for the nodes, `build` for how to make them, and
//! `copy` for how passes rewrite them.

mod build;
mod copy;
mod elementary;
mod fold;
mod graph;
mod op;
mod outline;
mod print;
#[cfg(test)]
pub mod random;

pub use build::{Builder, Value};
pub use copy::{Copier, Pass, Verbatim};
pub use fold::Folding;
pub use graph::{Def, Entry, Graph, Loop, Node, NodeMap, Region, Slots, Table, TableId};
pub use op::{FALSE, Func, Op, TRUE};
pub use outline::Outline;

/// The input column that holds a sample's `fragCoord.x`.
pub const X: u32 = 0;
/// The input column that holds a sample's `fragCoord.y`.
pub const Y: u32 = 1;

/// What is computed for each sample: its outputs, and what it adds to the slots.
#[derive(Clone, Debug, Hash)]
pub struct Program {
    pub graph: Graph,
    pub outputs: Vec<Node>,
}
