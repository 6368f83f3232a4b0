//! The operations that jump, and what the shape of a program says about them.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::ir::{Copier, Def, Func, Graph, Node, NodeMap, Op, Outline, Value};

/// A kind of jump. Each has its own temperature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Family {
    /// `step`.
    Step,
    /// `sign`.
    Sign,
    /// `floor`, `ceil`, `round` and `trunc`, and so `fract` and `mod`.
    Staircase,
    /// Comparisons and conversions to integers, and so `if`, `?:` and loop exits.
    Branch,
}

impl Family {
    /// Every family, in the order of a [`PerFamily`].
    pub const ALL: [Family; 4] = [
        Family::Step,
        Family::Sign,
        Family::Staircase,
        Family::Branch,
    ];

    /// Its name, as it is typed.
    pub fn name(self) -> &'static str {
        ["step", "sign", "staircase", "branch"][self as usize]
    }

    pub(super) fn of(def: Def) -> Option<Family> {
        match def {
            Def::Call(Func::Step, _) => Some(Family::Step),
            Def::Call(Func::Sign, _) => Some(Family::Sign),
            Def::Op(Op::Floor | Op::Ceil | Op::Round | Op::Trunc, _) => Some(Family::Staircase),
            Def::Op(Op::Less | Op::LessEq, _) | Def::Call(Func::ToInt | Func::ToUint, _) => {
                Some(Family::Branch)
            }
            _ => None,
        }
    }
}

/// One value for each family.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PerFamily<T>(pub [T; 4]);

impl<T> Index<Family> for PerFamily<T> {
    type Output = T;

    fn index(&self, family: Family) -> &T {
        &self.0[family as usize]
    }
}

impl<T> IndexMut<Family> for PerFamily<T> {
    fn index_mut(&mut self, family: Family) -> &mut T {
        &mut self.0[family as usize]
    }
}

/// How far past its nearest jump a jumping node is, in its argument's units. The node rises as this
/// does. It moves with the last operand, and against the first where there are two.
pub(super) fn past_jump<'b>(copier: &Copier<'b>, node: Node) -> Value<'b> {
    let def = copier.from.graph[node];
    let operands: Vec<Value> = def.operands().map(|operand| copier.get(operand)).collect();
    let x = operands[operands.len() - 1];
    x - match def {
        Def::Op(Op::Floor | Op::Ceil, _) => x.unary(Op::Round),
        Def::Op(Op::Round, _) => x.floor() + 0.5,
        // Truncation has no jump at zero.
        Def::Op(Op::Trunc, _) | Def::Call(Func::ToInt | Func::ToUint, _) => {
            x.less(0.0).select(-1.0, 1.0) * x.abs().max(1.0).unary(Op::Round)
        }
        Def::Call(Func::Sign, _) => return x,
        _ => operands[0],
    }
}

/// The nodes that are not 0 or 1 by construction. The others are masks.
pub(super) fn non_masks(outline: &Outline) -> NodeMap<bool> {
    let graph = outline.graph;
    outline.spread(|node, set| match graph[node] {
        Def::Const(bits) => ![0.0, 1.0].contains(&f32::from_bits(bits)),
        Def::Call(Func::Step, _) => false,
        Def::Op(Op::Select, [_, a, b]) | Def::Op(Op::Min | Op::Max | Op::Mul, [a, b, _]) => {
            set[a] || set[b]
        }
        Def::Op(Op::Sub, [one, a, _]) => float(graph, one) != Some(1.0) || set[a],
        Def::Call(Func::Abs, [a, _]) | Def::Result { value: a, .. } => set[a],
        Def::Carried(..) => outline.reads(node, set),
        _ => true,
    })
}

pub(super) fn float(graph: &Graph, node: Node) -> Option<f32> {
    graph.constant(node).map(f32::from_bits)
}

/// The nodes on the way to a hash: to the `fract` of a product that scrambles a staircase's steps.
pub(super) fn feeding_hashes(outline: &Outline) -> NodeMap<bool> {
    let graph = outline.graph;
    let is_staircase = |node| Family::of(graph[node]) == Some(Family::Staircase);
    let stepped = outline.spread(|node, set| is_staircase(node) || outline.reads(node, set));
    let scrambled =
        |node| stepped[node] && matches!(graph[node], Def::Call(Func::Sin | Func::Cos, _));
    let is_hash = |&node: &Node| match graph[node] {
        Def::Op(Op::Floor, [product, ..]) if let Def::Op(Op::Mul, [a, b, _]) = graph[product] => {
            scrambled(a) || scrambled(b) || stepped[a] && stepped[b]
        }
        _ => false,
    };
    outline.upstream(outline.live().iter().copied().filter(is_hash), |node| {
        graph[node].operands()
    })
}
