//! Nodes, loops and tables.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::{Func, Op};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub(super) u32);

/// A part of the program that runs at one rate: once, once per sample, or once per loop iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region(pub(super) u32);

impl Region {
    /// Work that is the same for the whole picture.
    pub const SETUP: Region = Region(0);
    pub const SAMPLE: Region = Region(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TableId(pub(super) u32);

/// Read-only values that are picked by a computed index. An index out of range picks the last.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    /// A constant array of the shader, which no pixel copies.
    Values(Arc<[Entry]>),
    /// A range of the words of one channel's texture. One that a pass has drawn moves with the wires.
    Texels {
        channel: u8,
        first: u32,
        len: u32,
        is_drawn: bool,
    },
    /// A range within the lists of loop iterations that matter in the sample's tile.
    LiveIterations { first: u32, len: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Const(u32),
    Wire(u32),
}

impl Entry {
    pub fn def(self) -> Def {
        match self {
            Entry::Const(bits) => Def::Const(bits),
            Entry::Wire(wire) => Def::Wire(wire),
        }
    }
}

/// A range of slots: the accumulators that derivatives are added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slots {
    pub first: u32,
    pub len: u32,
}

/// How a node gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    Const(u32),
    Wire(u32),
    /// A value that is the same for the whole picture and has no derivative, such as the time.
    Input(u32),
    /// A value given for each sample.
    Column(u32),
    /// Operands past the arity repeat the first.
    Op(Op, [Node; 3]),
    Call(Func, [Node; 2]),
    Load(TableId, Node),
    /// The n-th value that a loop carries from iteration to iteration.
    Carried(Region, u32),
    /// How many iterations of the loop came before this one.
    Iteration(Region),
    /// Runs the loop. It has no value: the next three read what it did.
    Loop(Region),
    /// `value` on the iteration when this sample left the loop `of`; zero if it never entered.
    Result {
        of: Node,
        value: Node,
    },
    /// The last iteration that any of the samples computed together took.
    LastIteration {
        of: Node,
    },
    /// What `value` was on a past iteration, from the loop's tape. `iteration` is the same for all samples.
    /// Unless the value is carried, that iteration must not be the one that left the loop.
    Recall {
        of: Node,
        value: Node,
        iteration: Node,
    },
    /// Adds `value * scale` to the slot at `index`, `when` that holds. In a loop, it acts on the iterations
    /// that go on to another. The scale is read even where `when` fails, and is cheap if it does not vary.
    Accumulate {
        slots: Slots,
        index: Node,
        value: Node,
        scale: Node,
        when: Node,
    },
}

impl Def {
    pub fn operands(self) -> impl Iterator<Item = Node> {
        let (nodes, count) = match self {
            Def::Op(op, [a, b, c]) => ([a, b, c, a], op.arity()),
            Def::Call(func, [a, b]) => ([a, b, a, a], func.arity()),
            Def::Load(_, a) | Def::LastIteration { of: a } => ([a; 4], 1),
            Def::Result { of, value } => ([of, value, of, of], 2),
            Def::Accumulate {
                index,
                value,
                scale,
                when,
                ..
            } => ([index, value, scale, when], 4),
            Def::Recall {
                of,
                value,
                iteration,
            } => ([of, value, iteration, of], 3),
            _ => ([Node(0); 4], 0),
        };
        nodes.into_iter().take(count)
    }

    /// The same definition over other operands.
    pub fn map(self, f: impl Fn(Node) -> Node) -> Def {
        match self {
            Def::Op(op, nodes) => Def::Op(op, nodes.map(f)),
            Def::Call(func, nodes) => Def::Call(func, nodes.map(f)),
            Def::Load(table, index) => Def::Load(table, f(index)),
            Def::Result { of, value } => Def::Result {
                of: f(of),
                value: f(value),
            },
            Def::LastIteration { of } => Def::LastIteration { of: f(of) },
            Def::Recall {
                of,
                value,
                iteration,
            } => Def::Recall {
                of: f(of),
                value: f(value),
                iteration: f(iteration),
            },
            Def::Accumulate {
                slots,
                index,
                value,
                scale,
                when,
            } => Def::Accumulate {
                slots,
                index: f(index),
                value: f(value),
                scale: f(scale),
                when: f(when),
            },
            leaf => leaf,
        }
    }
}

/// A sample for which `enter` holds runs iterations until `again` is false in one.
#[derive(Clone, Debug, Default, Hash)]
pub struct Loop {
    pub node: Node,
    pub enter: Node,
    pub again: Node,
    /// For each carried value, what it starts as and what it is on the next iteration.
    pub carried: Vec<[Node; 2]>,
}

#[derive(Clone, Debug, Hash)]
pub struct Graph {
    pub(super) defs: Vec<Def>,
    pub(super) owners: Vec<Region>,
    /// By region; the first two stand for the regions that are not loops.
    pub(super) loops: Vec<Loop>,
    pub(super) tables: Vec<Table>,
}

impl Graph {
    pub fn size(&self) -> usize {
        self.defs.len()
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        (0..self.defs.len() as u32).map(Node)
    }

    pub fn region_count(&self) -> usize {
        self.loops.len()
    }

    /// The innermost region on which `node` depends.
    pub fn owner(&self, node: Node) -> Region {
        self.owners[node.0 as usize]
    }

    pub fn constant(&self, node: Node) -> Option<u32> {
        if let Def::Const(bits) = self[node] {
            Some(bits)
        } else {
            None
        }
    }

    /// Whether `node` is a wire, or comes from a table with wires in it or from another pass.
    pub fn reads_wire(&self, node: Node) -> bool {
        match self[node] {
            Def::Load(table, _) if let Table::Values(entries) = &self[table] => {
                entries.iter().any(|entry| matches!(entry, Entry::Wire(_)))
            }
            def => matches!(def, Def::Wire(_)) || self.drawn_channel(node).is_some(),
        }
    }

    /// The channel through which `node` reads what a pass has drawn, if it does.
    pub fn drawn_channel(&self, node: Node) -> Option<usize> {
        match self[node] {
            Def::Load(table, _)
                if let Table::Texels {
                    channel,
                    is_drawn: true,
                    ..
                } = self[table] =>
            {
                Some(channel.into())
            }
            _ => None,
        }
    }

    /// What a carried value starts as, and what it is on the next iteration.
    pub fn carried(&self, node: Node) -> [Node; 2] {
        let Def::Carried(region, index) = self[node] else {
            panic!("{node} is not carried")
        };
        self[region].carried[index as usize]
    }

    /// The region that a [`Def::Loop`] node runs.
    pub fn region_of(&self, node: Node) -> Region {
        let Def::Loop(region) = self[node] else {
            panic!("{node} is not a loop")
        };
        region
    }
}

impl Index<Node> for Graph {
    type Output = Def;

    fn index(&self, node: Node) -> &Def {
        &self.defs[node.0 as usize]
    }
}

impl Index<Region> for Graph {
    type Output = Loop;

    fn index(&self, region: Region) -> &Loop {
        &self.loops[region.index()]
    }
}

impl Index<TableId> for Graph {
    type Output = Table;

    fn index(&self, table: TableId) -> &Table {
        &self.tables[table.0 as usize]
    }
}

/// A value for each node of a graph.
#[derive(Clone)]
pub struct NodeMap<T>(Vec<T>);

impl<T: Clone> NodeMap<T> {
    pub fn new(graph: &Graph, fill: T) -> Self {
        NodeMap(vec![fill; graph.size()])
    }
}

impl<T> Index<Node> for NodeMap<T> {
    type Output = T;

    fn index(&self, node: Node) -> &T {
        &self.0[node.0 as usize]
    }
}

impl<T> IndexMut<Node> for NodeMap<T> {
    fn index_mut(&mut self, node: Node) -> &mut T {
        &mut self.0[node.0 as usize]
    }
}
