//! Groups the nodes of one scope into as few blocks as their order allows.
//!
//! A block stays open, and gathers more nodes, until something outside it needs one of them.

use rustc_hash::FxHashMap;

use super::scopes::{Condition, Scope, ScopeId, Scopes};
use crate::ir::{Def, Node, Outline, Region};

pub enum Item {
    Node(Node),
    Block(Condition, Vec<Item>),
}

#[derive(Default)]
struct Block {
    items: Vec<Item>,
    open_within: Vec<ScopeId>,
    /// The first node of the block; any earlier node of its scope is in a closed block.
    first: Node,
}

/// The nodes of `region` that lie under `base`, in an order in which they can run.
pub fn arrange(outline: &Outline, scopes: &Scopes, region: Region, base: ScopeId) -> Vec<Item> {
    let graph = outline.graph;
    let is_here = |node: Node| {
        graph.owner(node) == region
            && !matches!(graph[node], Def::Carried(..) | Def::Iteration(_))
            && scopes.base_of(node) == Some(base)
    };
    let mut blocks = Blocks {
        scopes,
        is_here: &is_here,
        open: FxHashMap::from_iter([(base, Block::default())]),
    };
    for node in outline
        .of(region)
        .body
        .iter()
        .copied()
        .filter(|&node| is_here(node))
    {
        let captures = if let Def::Loop(inner) = graph[node] {
            &scopes.captures[inner.index()][..]
        } else {
            &[]
        };
        let scope = scopes.of(node);
        for operand in graph[node].operands().chain(captures.iter().copied()) {
            blocks.expose(operand, scope);
        }
        blocks.open(scope, node).items.push(Item::Node(node));
    }
    blocks.finish(base)
}

struct Blocks<'s> {
    scopes: &'s Scopes<'s>,
    is_here: &'s dyn Fn(Node) -> bool,
    open: FxHashMap<ScopeId, Block>,
}

impl Blocks<'_> {
    fn open(&mut self, scope: ScopeId, first: Node) -> &mut Block {
        if !self.open.contains_key(&scope) {
            let Scope {
                parent, condition, ..
            } = self.scopes.get(scope);
            condition
                .into_iter()
                .for_each(|condition| self.expose(condition.node, parent));
            self.open(parent, first).open_within.push(scope);
        }
        self.open.entry(scope).or_insert_with(|| Block {
            first,
            ..Block::default()
        })
    }

    /// Closes the block that holds `operand`, unless `user` lies within that block.
    fn expose(&mut self, operand: Node, user: ScopeId) {
        if !(self.is_here)(operand) {
            return;
        }
        let mut scope = self.scopes.of(operand);
        let common = self.scopes.ancestor(scope, user);
        if scope == common {
            return;
        }
        while self.scopes.get(scope).parent != common {
            scope = self.scopes.get(scope).parent;
        }
        if self
            .open
            .get(&scope)
            .is_some_and(|block| block.first <= operand)
        {
            let block = self.close(scope);
            let parent = self.open(common, operand);
            parent.open_within.retain(|&open| open != scope);
            parent.items.push(block);
        }
    }

    fn close(&mut self, scope: ScopeId) -> Item {
        Item::Block(
            self.scopes
                .get(scope)
                .condition
                .expect("only a base has no condition"),
            self.finish(scope),
        )
    }

    fn finish(&mut self, scope: ScopeId) -> Vec<Item> {
        let Block {
            mut items,
            open_within,
            ..
        } = self.open.remove(&scope).expect("the block is open");
        items.extend(open_within.into_iter().map(|inner| self.close(inner)));
        items
    }
}
