//! Finds the carried values that change only where a condition holds, such as a sum of hits.
//!
//! Such a value is updated in place within the block of its condition, and costs nothing where that
//! block is skipped.

use crate::ir::{Def, Node, NodeMap, Op, Outline};

/// For each select that is such an update, the carried value.
pub fn updates(outline: &Outline, varying: &NodeMap<bool>) -> NodeMap<Option<Node>> {
    let graph = outline.graph;
    let mut reads = NodeMap::new(graph, 0);
    for &node in outline.live() {
        match graph[node] {
            // A carried value is read as a result before any update of the same iteration.
            Def::Result { value, .. } if matches!(graph[value], Def::Carried(..)) => {}
            Def::Carried(..) => graph
                .carried(node)
                .into_iter()
                .for_each(|source| reads[source] += 1),
            Def::Loop(region) => [graph[region].enter, graph[region].again]
                .into_iter()
                .for_each(|test| reads[test] += 1),
            def => def.operands().for_each(|operand| reads[operand] += 1),
        }
    }
    let mut updates = NodeMap::new(graph, None);
    for &carried in outline
        .live()
        .iter()
        .filter(|&&node| matches!(graph[node], Def::Carried(..)) && varying[node])
    {
        let next = graph.carried(carried)[1];
        // Nothing else may see the value, or it would matter when the update is made.
        if let Def::Op(Op::Select, [_, changed, kept]) = graph[next]
            && kept == carried
            && matches!(graph[changed], Def::Op(_, operands) if operands.contains(&carried))
            && [reads[next], reads[changed], reads[carried]] == [1, 1, 2]
        {
            updates[next] = Some(carried);
        }
    }
    updates
}
