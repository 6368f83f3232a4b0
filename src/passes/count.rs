//! Counts the iterations of a loop whose exit depends on constants alone.

use std::collections::BTreeMap;

use crate::ir::{Builder, Def, FALSE, Folding, Graph, Node, Region};

/// An exit test longer than this is taken to depend on the picture.
const LONGEST_TEST: usize = 48;

pub struct Count {
    /// The full iterations. One more follows, which only runs the exit test.
    pub iterations: usize,
    /// The carried values that decide the exit, each with its value on every iteration.
    pub counters: Vec<(Node, Vec<u32>)>,
}

impl Count {
    /// A carried value on every iteration, if it is a counter.
    pub fn history(&self, carried: Node) -> Option<&[u32]> {
        self.counters
            .iter()
            .find(|counter| counter.0 == carried)
            .map(|counter| &counter.1[..])
    }
}

pub fn count(graph: &Graph, region: Region, most_iterations: usize) -> Option<Count> {
    let scratch = Builder::new(Folding::default());
    let mut values = BTreeMap::new();
    let mut pending = vec![graph[region].again];
    while let Some(node) = pending.pop() {
        let value = match graph[node] {
            _ if values.contains_key(&node) => continue,
            _ if values.len() > LONGEST_TEST => return None,
            Def::Const(bits) => bits,
            Def::Carried(owner, _) if owner == region => {
                let [first, next] = graph.carried(node);
                pending.push(next);
                graph.constant(first)?
            }
            def @ (Def::Op(..) | Def::Call(..)) => {
                pending.extend(def.operands());
                0
            }
            _ => return None,
        };
        values.insert(node, value);
    }

    let (carried, computed): (Vec<Node>, Vec<Node>) = values
        .keys()
        .partition(|&&node| matches!(graph[node], Def::Carried(..)));
    let mut counters: Vec<_> = carried.into_iter().map(|node| (node, vec![])).collect();
    for iterations in 0..=most_iterations {
        for &node in &computed {
            let bits = match graph[node] {
                Def::Op(op, operands) => op.eval(operands.map(|operand| values[&operand])),
                def => scratch
                    .add(def.map(|operand| scratch.bits(values[&operand]).node))
                    .constant()?,
            };
            values.insert(node, bits);
        }
        for (node, history) in &mut counters {
            history.push(values[node]);
        }
        if values[&graph[region].again] == FALSE {
            return Some(Count {
                iterations,
                counters,
            });
        }
        let next: Vec<_> = counters
            .iter()
            .map(|&(node, _)| (node, values[&graph.carried(node)[1]]))
            .collect();
        values.extend(next);
    }
    None
}
