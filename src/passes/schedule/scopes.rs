//! Finds, for each node, conditions that hold wherever its value is needed.
//!
//! A scope is a path of conditions from the root of a region. A select needs each side under one
//! more condition, and a node's scope has the conditions that all its uses share.

use rustc_hash::FxHashMap;

use super::updates::updates;
use crate::ir::{Def, Node, NodeMap, Op, Outline, Region, TRUE};

/// Conditions past this many are not tracked, which only costs a chance to skip.
const DEEPEST: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Condition {
    pub node: Node,
    pub holds: bool,
}

impl Condition {
    /// The operation for which this is a condition on both operands.
    fn splits_at(self) -> Op {
        if self.holds { Op::And } else { Op::Or }
    }
}

#[derive(Clone, Copy)]
pub struct Scope {
    pub parent: ScopeId,
    /// None for a region's root, and for the part of a loop after its exit test.
    pub condition: Option<Condition>,
    /// The nearest scope with no condition, this one included.
    pub base: ScopeId,
    depth: u32,
    /// The last node among the conditions below `base`: a node can only wait for earlier ones.
    latest: Node,
}

pub struct Scopes<'p> {
    outline: &'p Outline<'p>,
    scopes: Vec<Scope>,
    narrowed: FxHashMap<(ScopeId, Condition), ScopeId>,
    needed_in: NodeMap<Option<ScopeId>>,
    /// By region: the scope of the loop that is being visited within it, and that loop.
    visiting: Vec<(ScopeId, Region)>,
    /// By region: its root, and its part after the exit test.
    pub parts: Vec<[ScopeId; 2]>,
    /// By region: the nodes of the enclosing region that the loop reads.
    pub captures: Vec<Vec<Node>>,
    pub uses: NodeMap<u32>,
    pub varying: NodeMap<bool>,
    /// For each select that updates a carried value in place, that value.
    pub updates: NodeMap<Option<Node>>,
}

impl<'p> Scopes<'p> {
    pub fn find(outline: &'p Outline<'p>) -> Self {
        let (graph, regions) = (outline.graph, outline.graph.region_count());
        let varying = outline.varying();
        let mut scopes = Scopes {
            outline,
            updates: updates(outline, &varying),
            varying,
            scopes: vec![],
            narrowed: FxHashMap::default(),
            needed_in: NodeMap::new(graph, None),
            visiting: vec![(ScopeId(0), Region::SAMPLE); regions],
            parts: vec![[ScopeId(0); 2]; regions],
            captures: vec![vec![]; regions],
            uses: NodeMap::new(graph, 0),
        };
        let [setup, sample] = [Region::SETUP, Region::SAMPLE].map(|region| {
            let root = scopes.unconditional(None);
            scopes.parts[region.index()] = [root; 2];
            root
        });
        scopes.visiting[Region::SETUP.index()].0 = setup;
        outline
            .program
            .outputs
            .iter()
            .for_each(|&output| scopes.need(output, Region::SAMPLE, sample));
        scopes.visit(Region::SAMPLE);
        scopes.visit(Region::SETUP);
        scopes
    }

    pub fn of(&self, node: Node) -> ScopeId {
        self.needed_in[node].expect("the node is needed")
    }

    /// None for a node that nothing needs after all, such as a condition that a scope stands for.
    pub fn base_of(&self, node: Node) -> Option<ScopeId> {
        self.needed_in[node].map(|scope| self.get(scope).base)
    }

    pub fn get(&self, scope: ScopeId) -> Scope {
        self.scopes[scope.0]
    }

    /// The longest common prefix of two paths.
    pub fn ancestor(&self, mut a: ScopeId, mut b: ScopeId) -> ScopeId {
        while a != b {
            let deeper = if self.get(a).depth > self.get(b).depth {
                &mut a
            } else {
                &mut b
            };
            *deeper = self.get(*deeper).parent;
        }
        a
    }

    /// Goes from last node to first, so that all uses of a node come before it.
    fn visit(&mut self, region: Region) {
        let graph = self.outline.graph;
        let going_on = self.parts[region.index()][1];
        for &node in self.outline.of(region).body.iter().rev() {
            let effect = match graph[node] {
                Def::Accumulate { when, .. } => Some(when),
                Def::Op(Op::Select, [when, ..]) if self.updates[node].is_some() => Some(when),
                Def::Loop(inner) if self.accumulates(inner) => Some(graph[inner].enter),
                _ => None,
            };
            if let Some(when) = effect {
                let scope = self.narrow(region, going_on, when, true, 0);
                self.need(node, region, scope);
            }
            let Some(mut scope) = self.needed_in[node] else {
                continue;
            };
            if self.get(scope).latest >= node {
                scope = self.keep(region, self.get(scope).base, scope, &|_, condition| {
                    condition.node < node
                });
                self.needed_in[node] = Some(scope);
            }
            self.need_operands(node, region, scope);
        }
    }

    fn accumulates(&self, region: Region) -> bool {
        self.outline
            .of(region)
            .body
            .iter()
            .any(|&node| match self.outline.graph[node] {
                Def::Loop(inner) => self.accumulates(inner),
                def => matches!(def, Def::Accumulate { .. }),
            })
    }

    fn need_operands(&mut self, node: Node, region: Region, scope: ScopeId) {
        let graph = self.outline.graph;
        let is_update = self.updates[node].is_some();
        let mut need_if = |operand, test, holds| {
            let narrow = self.narrow(region, scope, test, holds, 0);
            self.need(operand, region, narrow);
        };
        match graph[node] {
            Def::Op(Op::Select, [when, value, _]) if is_update => {
                self.need_where(value, when, region, scope)
            }
            Def::Op(Op::Select, [test, yes, no]) => {
                need_if(yes, test, true);
                need_if(no, test, false);
                self.need(test, region, scope);
            }
            Def::Op(op @ (Op::And | Op::Or), [a, b, _]) => {
                need_if(b, a, op == Op::And);
                self.need(a, region, scope);
            }
            Def::Accumulate {
                index,
                value,
                scale,
                when,
                ..
            } => {
                self.need(scale, region, self.get(scope).base);
                self.need(index, region, scope);
                self.need_where(value, when, region, scope);
            }
            Def::Result { of, .. } => self.need(of, region, scope),
            Def::Recall { of, iteration, .. } => [of, iteration]
                .into_iter()
                .for_each(|operand| self.need(operand, region, scope)),
            Def::Loop(inner) => {
                self.visiting[region.index()] = (scope, inner);
                let root = self.unconditional(None);
                let again = self.narrow(inner, root, graph[inner].again, true, 0);
                let going_on = self.unconditional(Some(again));
                self.parts[inner.index()] = [root, going_on];
                self.need(graph[inner].enter, inner, root);
                self.need(graph[inner].again, inner, root);
                self.outline
                    .results(inner)
                    .for_each(|(_, value)| self.need(value, inner, root));
                for &carried in &self.outline.of(inner).carried {
                    for source in graph.carried(carried) {
                        if self.updates[source] != Some(carried) {
                            self.need(source, inner, going_on);
                        }
                    }
                }
                self.outline
                    .recalled(inner)
                    .for_each(|value| self.need(value, inner, going_on));
                self.visit(inner);
            }
            def => def
                .operands()
                .for_each(|operand| self.need(operand, region, scope)),
        }
    }

    /// For an effect that takes `value` where `when` holds, which its scope may show already.
    fn need_where(&mut self, value: Node, when: Node, region: Region, scope: ScopeId) {
        self.need(value, region, scope);
        if !self.proves(scope, when) {
            self.need(when, region, scope);
        }
    }

    /// Notes that `node` is needed in `scope`, which is a scope of `region`.
    fn need(&mut self, node: Node, region: Region, mut scope: ScopeId) {
        let owner = self.outline.graph.owner(node);
        if owner != region {
            let inner;
            (scope, inner) = self.visiting[owner.index()];
            self.captures[inner.index()].push(node);
        }
        self.uses[node] += 1;
        if let Some(other) = self.needed_in[node] {
            scope = self.keep(
                owner,
                self.ancestor(scope, other),
                scope,
                &|scopes, condition| scopes.implies(other, condition),
            );
        }
        self.needed_in[node] = Some(scope);
    }

    /// `scope` with only some of the conditions that it adds to its ancestor `start`.
    fn keep(
        &mut self,
        region: Region,
        start: ScopeId,
        scope: ScopeId,
        wanted: &dyn Fn(&Self, Condition) -> bool,
    ) -> ScopeId {
        if scope == start {
            return start;
        }
        let Scope {
            parent, condition, ..
        } = self.get(scope);
        let kept = self.keep(region, start, parent, wanted);
        match condition.filter(|&condition| wanted(self, condition)) {
            Some(Condition { node, holds }) => self.narrow(region, kept, node, holds, DEEPEST),
            None => kept,
        }
    }

    /// The scope within `scope` where `test` is as `holds` says.
    fn narrow(
        &mut self,
        region: Region,
        scope: ScopeId,
        test: Node,
        holds: bool,
        nesting: u32,
    ) -> ScopeId {
        let condition = Condition { node: test, holds };
        if let Some(&known) = self.narrowed.get(&(scope, condition)) {
            return known;
        }
        let outer = self.get(scope);
        let narrow = match self.outline.graph[test] {
            Def::Const(_) => scope,
            Def::Op(Op::Not, [a, ..]) => self.narrow(region, scope, a, !holds, nesting),
            Def::Op(op, [a, b, _]) if op == condition.splits_at() && nesting < DEEPEST => {
                let first = self.narrow(region, scope, a, holds, nesting + 1);
                self.narrow(region, first, b, holds, nesting + 1)
            }
            _ if outer.depth >= DEEPEST || self.implies(scope, condition) => scope,
            _ => {
                self.need(test, region, scope);
                let (depth, latest) = (outer.depth + 1, outer.latest.max(test));
                self.scopes.push(Scope {
                    parent: scope,
                    condition: Some(condition),
                    base: outer.base,
                    depth,
                    latest,
                });
                ScopeId(self.scopes.len() - 1)
            }
        };
        self.narrowed.insert((scope, condition), narrow);
        narrow
    }

    /// Whether `test` holds all over `scope`.
    pub fn proves(&self, scope: ScopeId, test: Node) -> bool {
        let mut pending = vec![Condition {
            node: test,
            holds: true,
        }];
        while let Some(condition @ Condition { node, holds }) = pending.pop() {
            match self.outline.graph[node] {
                Def::Const(bits) if (bits == TRUE) == holds => {}
                Def::Op(Op::Not, [node, ..]) => pending.push(Condition {
                    node,
                    holds: !holds,
                }),
                Def::Op(op, [a, b, _]) if op == condition.splits_at() => {
                    pending.extend([a, b].map(|node| Condition { node, holds }))
                }
                _ if self.implies(scope, condition) => {}
                _ => return false,
            }
        }
        true
    }

    fn implies(&self, scope: ScopeId, condition: Condition) -> bool {
        let outward = |scope: &Scope| (scope.depth > 0).then(|| self.get(scope.parent));
        std::iter::successors(Some(self.get(scope)), outward)
            .any(|scope| scope.condition == Some(condition))
    }

    fn unconditional(&mut self, parent: Option<ScopeId>) -> ScopeId {
        let id = ScopeId(self.scopes.len());
        let depth = parent.map_or(0, |parent| self.get(parent).depth + 1);
        self.scopes.push(Scope {
            parent: parent.unwrap_or(id),
            condition: None,
            base: id,
            depth,
            latest: Node::default(),
        });
        id
    }
}
