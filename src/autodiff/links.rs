//! The partial derivatives between the nodes of one region, reduced by vertex elimination before the sweep.
//!
//! A node can be bypassed: each partial into it is multiplied by each partial out of it. Where that
//! costs less than sweeping through the node, for all rows together, it is done. A noise function, for
//! example, shrinks to two partials, which need no adjoint and can be computed on the way forward.

use smallvec::SmallVec;

use super::product::Kind;
use super::rules::Partial;
use crate::ir::{Graph, Node, NodeMap, Value};

/// No node with more sources or users than this is bypassed, or is given more sources.
const BUSIEST: usize = 12;
/// Bypassing one node can make it pay to bypass another that came before.
const ROUNDS: usize = 2;

#[derive(Clone, Copy)]
pub struct Link<'b> {
    pub source: Node,
    pub partial: Partial<'b>,
}

pub struct Links<'b>(NodeMap<Junction<'b>>);

#[derive(Clone, Default)]
struct Junction<'b> {
    links: Vec<Link<'b>>,
    /// The node at the far end of each link that has this one as its source. Some may have gone.
    users: SmallVec<[Node; 4]>,
    /// Kept up as links come and go, so that weighing a bypass need not go through the users.
    load: Load,
    /// The rows that are swept through it.
    rows: i32,
}

/// What a node's users add to its adjoint.
#[derive(Clone, Copy, Default)]
struct Load {
    terms: i32,
    /// Over all rows, the operations if each term stood alone, and if each were added to a sum.
    alone: i32,
    summed: i32,
    /// The terms that multiply by a constant at most, and so can start a sum for nothing.
    plain: i32,
}

impl Load {
    fn change(&mut self, sign: i32, rows: i32, kind: Kind) {
        self.terms += sign;
        self.alone += sign * rows * i32::from(kind.varying);
        self.summed += sign * rows * (1 + i32::from(kind.varying && kind.uniform));
        self.plain += sign * i32::from(!kind.varying && !kind.uniform);
    }

    fn cost(self, rows: i32) -> i32 {
        match self {
            Load { terms: 0 | 1, .. } => self.alone,
            Load { plain: 0, .. } => self.summed,
            _ => (self.summed - rows).max(0),
        }
    }
}

impl<'b> Links<'b> {
    pub fn new(graph: &Graph) -> Self {
        Links(NodeMap::new(graph, Junction::default()))
    }

    pub fn set_rows(&mut self, node: Node, rows: usize) {
        self.0[node].rows = rows as i32;
    }

    pub fn add(&mut self, node: Node, mut link: Link<'b>) {
        match self.parallel(node, link.source, link.partial.when) {
            Some(place) => {
                link.partial.factor = self.remove(node, place).partial.factor + link.partial.factor
            }
            None => self.0[link.source].users.push(node),
        }
        let rows = self.0[node].rows;
        self.0[link.source]
            .load
            .change(1, rows, link.partial.factor.kind());
        self.0[node].links.push(link);
    }

    /// Takes the links of a node out of the graph.
    pub fn take(&mut self, node: Node) -> SmallVec<[Link<'b>; 3]> {
        (0..self.0[node].links.len())
            .map(|_| self.remove(node, 0))
            .collect()
    }

    /// Bypasses those of `nodes` for which it pays. Nothing but links may give them an adjoint.
    pub fn shorten(&mut self, nodes: impl Iterator<Item = Node>) {
        let mut nodes: Vec<Node> = nodes.collect();
        for _ in 0..ROUNDS {
            nodes.retain(|&node| !self.try_bypass(node));
        }
    }

    fn try_bypass(&mut self, node: Node) -> bool {
        let mut users = std::mem::take(&mut self.0[node].users);
        users.sort_unstable();
        users.dedup();
        let onward: SmallVec<[(Node, Partial); 4]> = users
            .iter()
            .flat_map(|&user| {
                self.0[user]
                    .links
                    .iter()
                    .filter(|link| link.source == node)
                    .map(move |link| (user, link.partial))
            })
            .collect();
        if onward.len() > BUSIEST || self.saving(node, &onward).is_none_or(|saving| saving < 0) {
            self.0[node].users = users;
            return false;
        }
        let links = self.take(node);
        for (user, outer) in onward {
            let place = self
                .parallel(user, node, outer.when)
                .expect("the link was just found");
            self.remove(user, place);
            for &Link { source, partial } in &links {
                let partial = Partial {
                    factor: outer.factor * partial.factor,
                    when: outer.when.or(partial.when),
                };
                self.add(user, Link { source, partial });
            }
        }
        true
    }

    /// The operations that bypassing a node would save, if it can be done.
    fn saving(&self, node: Node, onward: &[(Node, Partial<'b>)]) -> Option<i32> {
        let junction = &self.0[node];
        let mut saving = junction.load.cost(junction.rows);
        for link in &junction.links {
            let source = &self.0[link.source];
            let (mut load, inner) = (source.load, link.partial.factor.kind());
            load.change(-1, junction.rows, inner);
            for &(user, outer) in onward {
                let Junction { links, rows, .. } = &self.0[user];
                if links.len() + junction.links.len() > BUSIEST
                    || outer.when.and(link.partial.when).is_some()
                {
                    return None;
                }
                let mut kind = inner | outer.factor.kind();
                match self.parallel(user, link.source, outer.when.or(link.partial.when)) {
                    Some(place) => {
                        load.change(-1, *rows, links[place].partial.factor.kind());
                        kind = kind | links[place].partial.factor.kind();
                        saving -= i32::from(kind.varying);
                    }
                    None => saving -= i32::from(inner.varying && outer.factor.kind().varying),
                }
                load.change(1, *rows, kind);
            }
            saving += source.load.cost(source.rows) - load.cost(source.rows);
        }
        Some(saving)
    }

    /// The place of a node's link from `source` under the same condition.
    fn parallel(&self, node: Node, source: Node, when: Option<Value<'b>>) -> Option<usize> {
        self.0[node]
            .links
            .iter()
            .position(|link| link.source == source && link.partial.when == when)
    }

    fn remove(&mut self, node: Node, place: usize) -> Link<'b> {
        let (link, rows) = (self.0[node].links.remove(place), self.0[node].rows);
        self.0[link.source]
            .load
            .change(-1, rows, link.partial.factor.kind());
        link
    }
}
