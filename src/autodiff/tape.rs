//! What a loop keeps for the backward sweep.
//!
//! Its carried values are enough to compute an iteration again. The most costly results are kept too, so that
//! a device which has the memory for it need not compute them twice.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Copier, Def, Func, Node, NodeMap, Op, Outline, Pass, Region, Value};

/// The most results that one loop keeps beside its carried values.
const MOST_KEPT: usize = 16;

/// Copies loops so that their iterations can be replayed in reverse.
#[derive(Default)]
pub struct Taping<'b> {
    iterations: FxHashMap<Region, Value<'b>>,
}

impl<'b> Pass<'b> for Taping<'b> {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        let Def::Loop(old) = copier.from.graph[node] else {
            return copier.copy(self, node);
        };
        let builder = copier.to;
        let region = builder.open_loop();
        let iteration = builder.add(Def::Iteration(region));
        copier.carry(old, region);
        copier.region(self, old);
        self.iterations.insert(old, iteration);
        copier.close(old)
    }
}

impl<'b> Taping<'b> {
    /// The iteration that the latest copy of a loop is on.
    pub fn iteration(&self, region: Region) -> Value<'b> {
        self.iterations[&region]
    }

    /// Computes one iteration of a loop again, from the tape of its latest copy. Only an iteration that went on
    /// to another is sure to have computed its results, so with `may_be_last` none is recalled.
    pub fn replay(
        &mut self,
        copier: &mut Copier<'b>,
        varying: &NodeMap<bool>,
        region: Region,
        iteration: Value<'b>,
        may_be_last: bool,
    ) {
        let (contents, builder) = (copier.from.of(region), copier.to);
        let of = copier.get(copier.from.graph[region].node).node;
        let recall = |value: Value| {
            builder.add(Def::Recall {
                of,
                value: value.node,
                iteration: iteration.node,
            })
        };
        let kept = if may_be_last {
            vec![]
        } else {
            Self::worth_keeping(copier.from, varying, region)
        };
        for &carried in &contents.carried {
            copier.set(carried, recall(copier.get(carried)));
        }
        if let Some(node) = contents.iteration {
            copier.set(node, iteration);
        }
        for &node in &contents.body {
            let recalled = kept.contains(&node).then(|| recall(copier.get(node)));
            let again = self.rewrite(copier, node);
            copier.set(
                node,
                recalled.map_or(again, |recalled| again.call_with(Func::Taped, recalled)),
            );
        }
    }

    /// Costly results that every iteration computes anyway. Keeping any other would undo a branch.
    fn worth_keeping(outline: &Outline, varying: &NodeMap<bool>, region: Region) -> Vec<Node> {
        let (graph, contents) = (outline.graph, outline.of(region));
        let mut always: FxHashSet<Node> = contents
            .carried
            .iter()
            .map(|&carried| graph.carried(carried)[1])
            .collect();
        let mut dear = vec![];
        for &node in contents.body.iter().rev() {
            if !always.contains(&node) {
                continue;
            }
            let def = graph[node];
            let unconditional = match def {
                Def::Op(Op::Select | Op::And | Op::Or, _) => 1,
                _ => 3,
            };
            always.extend(def.operands().take(unconditional));
            if varying[node]
                && matches!(
                    def,
                    Def::Load(..)
                        | Def::Op(Op::Sqrt | Op::Div, _)
                        | Def::Call(Func::Exp2 | Func::Log2 | Func::Pow | Func::Atan2, _)
                )
            {
                dear.push(node);
            }
        }
        dear.truncate(MOST_KEPT);
        dear
    }
}
