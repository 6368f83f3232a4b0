//! The partial derivatives of each operation.

use std::f32::consts::LN_2;

use smallvec::SmallVec;

use super::jumps::{Family, PerFamily, feeding_hashes, float, non_masks, past_jump};
use super::product::Product;
use crate::ir::{Copier, Def, Func, Node, NodeMap, Op, Outline, Value};

/// How derivatives are taken. The default is the plain derivative of the path taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RuleOptions {
    /// For each family whose jumps get the `sigmoid` estimator's derivative, the input with its temperature.
    pub sigmoids: PerFamily<Option<u32>>,
    /// Takes a partial that is infinite or NaN as 0, and multiplies partials into adjoints one by one,
    /// since their products could overflow. It is slower.
    pub careful: bool,
    /// The slots for the log of derivatives against texels. It is 0 for a program that reads no other pass.
    pub log_length: u32,
}

/// A node's partial derivative with respect to one operand: `factor` where `when` holds, and nothing at all elsewhere.
#[derive(Clone, Copy)]
pub struct Partial<'b> {
    pub factor: Product<'b>,
    pub when: Option<Value<'b>>,
}

pub struct Rules<'p> {
    outline: &'p Outline<'p>,
    pub options: RuleOptions,
    pub varying: NodeMap<bool>,
    /// Only for the `sigmoid` estimator: the nodes that are not masks, and those that feed a hash.
    shape: Option<[NodeMap<bool>; 2]>,
}

impl<'p> Rules<'p> {
    pub fn new(outline: &'p Outline<'p>, options: RuleOptions) -> Self {
        let shape = (options.sigmoids != PerFamily::default())
            .then(|| [non_masks(outline), feeding_hashes(outline)]);
        Rules {
            outline,
            options,
            varying: outline.varying(),
            shape,
        }
    }

    /// The nodes against which `node` has a partial, each with its place among the operands.
    pub fn sources(&self, node: Node) -> SmallVec<[(usize, Node); 3]> {
        use {Func::*, Op::*};
        let graph = self.outline.graph;
        let branches = self.options.sigmoids[Family::Branch].is_some();
        let skipped = match graph[node] {
            Def::Carried(..) => return graph.carried(node).into_iter().enumerate().collect(),
            Def::Op(Add | Sub | Mul | Div | Min | Max | Fma | Fnma | Sqrt, _) => 0,
            Def::Call(Neg | Abs | Sin | Cos | Exp2 | Log2 | Pow | Atan2, _) => 0,
            Def::Op(Select, _) => usize::from(!branches),
            Def::Result { .. } | Def::Call(Surrogate, _) => 1,
            Def::Op(And | Or | Not, _) if branches => 0,
            Def::Op(FromInt, [int, ..]) | Def::Call(FromUint, [int, _])
                if branches && matches!(graph[int], Def::Call(ToInt | ToUint, _)) =>
            {
                0
            }
            _ if self.temperature(node).is_some() => 0,
            _ => 3,
        };
        graph[node].operands().enumerate().skip(skipped).collect()
    }

    /// The nodes whose derivative against some of the `origins` can be other than zero.
    pub fn moved_by(&self, origins: impl Fn(Node) -> bool) -> NodeMap<bool> {
        self.outline.spread(|node, set| {
            origins(node) || self.sources(node).iter().any(|&(_, source)| set[source])
        })
    }

    /// The partial of an operation against one of its [`Self::sources`], over the latest copies.
    pub fn partial<'b>(&self, copier: &Copier<'b>, node: Node, place: usize) -> Partial<'b> {
        let def = self.outline.graph[node];
        let (builder, y) = (copier.to, copier.get(node));
        let operands = match def {
            Def::Op(_, operands) => operands,
            Def::Call(_, [a, b]) => [a, b, a],
            _ => unreachable!("loops and their results have no partial derivative"),
        };
        let [a, b, c] = operands.map(|operand| copier.get(operand));
        let (first, one) = (place == 0, Product::one(builder));
        let other = if first { b } else { a };
        // A factor made from the node, or from one operand alone.
        let like = |node, value| Product::of(value, self.options.careful || self.varying[node]);
        let factor = |value| like(node, value);
        let of = |place: usize, value| like(operands[place], value);
        let number = |truth: Value<'b>| factor(truth.select(1.0, 0.0));
        // Exactly on a kink, each side takes half.
        let tie = |side: f32| {
            factor(match b.constant() {
                Some(0) => a.fma(side * f32::MAX, 0.5).min(1.0),
                _ => a.equals(b).select(0.5, 1.0),
            })
        };

        let (factor, when) = match def {
            _ if Family::of(def).is_some() => {
                (factor(self.jump_partial(copier, node, place)), None)
            }
            Def::Op(Op::Fma | Op::Fnma, _) if place == 2 => (one, None),
            Def::Op(Op::Add | Op::FromInt, _) | Def::Call(Func::FromUint | Func::Surrogate, _) => {
                (one, None)
            }
            Def::Op(Op::Sub, _) => (if first { one } else { one * -1.0 }, None),
            Def::Op(Op::Not, _) | Def::Call(Func::Neg, _) => (one * -1.0, None),
            Def::Op(Op::Mul | Op::Fma, _) => (of(1 - place, other), None),
            Def::Op(Op::Fnma, _) => (of(1 - place, other) * -1.0, None),
            Def::Op(Op::Div, _) if first => (of(1, 1.0 / b), None),
            Def::Op(Op::Div, _) => (factor(y) * of(1, 1.0 / b) * -1.0, None),
            // The second also wins over a NaN in the first.
            Def::Op(Op::Min, _) => (
                tie(-1.0),
                Some(if first { a.at_most(b) } else { !a.less(b) }),
            ),
            Def::Op(Op::Max, _) => (
                tie(1.0),
                Some(if first { b.at_most(a) } else { !b.less(a) }),
            ),
            // Where a length is 0, so are the partials of its squares.
            Def::Op(Op::Sqrt, _) if !self.options.careful && self.sums_squares(operands[0]) => {
                (factor(1.0 / y.max(1e-19)) * 0.5, None)
            }
            Def::Op(Op::Sqrt, _) => (
                factor(y.greater(0.0).binary(Op::BitAnd, 1.0 / y)) * 0.5,
                None,
            ),
            Def::Op(Op::Select, _) if first => (factor((b - c).finite_or_zero()), None),
            Def::Op(Op::Select, _) => (one, Some(if place == 1 { a } else { !a })),
            Def::Op(Op::And, _) => (number(other), None),
            Def::Op(Op::Or, _) => (number(!other), None),
            Def::Call(Func::Abs, [operand, _]) if self.is_mask(operand) => (one, None),
            // The sign, in fewer operations than `Func::Sign` takes to be right for subnormals.
            Def::Call(Func::Abs, _) => (factor((a * f32::MAX).max(-1.0).min(1.0)), None),
            Def::Call(Func::Sin, _) => (factor(a.call(Func::Cos)), None),
            Def::Call(Func::Cos, _) => (factor(a.call(Func::Sin)) * -1.0, None),
            Def::Call(Func::Exp2, _) => (factor(y) * LN_2, None),
            Def::Call(Func::Log2, _) => (factor(1.0 / a) * LN_2.recip(), None),
            Def::Call(Func::Pow, _) if first => {
                (of(1, b) * factor(y) * of(0, 1.0 / a), Some(a.greater(0.0)))
            }
            Def::Call(Func::Pow, _) => (
                factor(y) * of(0, a.call(Func::Log2)) * LN_2,
                Some(a.greater(0.0)),
            ),
            Def::Call(Func::Atan2, _) => {
                let inverse = factor(1.0 / a.fma(a, b * b).max(1e-30));
                (
                    of(1 - place, other) * inverse * if first { 1.0 } else { -1.0 },
                    None,
                )
            }
            _ => unreachable!("{def} has no sources"),
        };
        Partial {
            factor: if self.options.careful {
                factor.finite_or_zero()
            } else {
                factor
            },
            when,
        }
    }

    /// `height · K(u)`, with `K(u) = sech²(u / 2t) / 4t`.
    fn jump_partial<'b>(&self, copier: &Copier<'b>, node: Node, place: usize) -> Value<'b> {
        let (graph, def) = (self.outline.graph, self.outline.graph[node]);
        let operands: SmallVec<[Node; 2]> = def.operands().collect();
        let direction = if place + 1 == operands.len() {
            1.0
        } else {
            -1.0
        };
        // Cutting a mask between 0 and 1 gives the mask again, which must not be charged twice.
        if let [a, b] = operands[..]
            && let (this, edge) = if place == 0 { (a, b) } else { (b, a) }
            && self.is_mask(this)
            && float(graph, edge).is_some_and(|edge| 0.0 < edge && edge < 1.0)
        {
            return copier.to.float(direction);
        }
        let height = if Family::of(def) == Some(Family::Sign) {
            2.0
        } else {
            1.0
        };
        let coldness = 1.0
            / copier.to.add(Def::Input(
                self.temperature(node).expect("the jump has a sigmoid"),
            ));
        let decay = (past_jump(copier, node).abs() * -coldness).exp();
        (decay / ((decay + 1.0) * (decay + 1.0)) * coldness).finite_or_zero() * (direction * height)
    }

    fn temperature(&self, node: Node) -> Option<u32> {
        let family = Family::of(self.outline.graph[node])?;
        let [_, feeding_hashes] = self.shape.as_ref()?;
        self.options.sigmoids[family].filter(|_| !feeding_hashes[node])
    }

    fn sums_squares(&self, node: Node) -> bool {
        let graph = self.outline.graph;
        let before = |&sum: &Node| match graph[sum] {
            Def::Op(Op::Fma, [a, b, rest]) if a == b => Some(rest),
            _ => None,
        };
        let first = std::iter::successors(Some(node), before).last();
        first.is_some_and(|first| matches!(graph[first], Def::Op(Op::Mul, [a, b, _]) if a == b))
    }

    fn is_mask(&self, node: Node) -> bool {
        self.shape
            .as_ref()
            .is_some_and(|[non_masks, _]| !non_masks[node])
    }
}
