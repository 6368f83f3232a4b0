//! Making graphs. A [`Value`] has the arithmetic operators, so that rules read as formulas.

use std::cell::RefCell;
use std::ops;

use rustc_hash::FxHashMap;

use super::{
    Def, FALSE, Folding, Func, Graph, Loop, Node, Op, Program, Region, Slots, TRUE, Table, TableId,
};

pub struct Builder {
    pub(super) folding: Folding,
    /// Whether each function is replaced by its operations as it is added.
    pub(super) expands: bool,
    /// The functions that stay whole even so, where they differ between samples or iterations.
    pub(super) kept: &'static [Func],
    state: RefCell<State>,
}

struct State {
    graph: Graph,
    known: FxHashMap<Def, Node>,
    /// For each node, one bit for each of the regions in `open` on which it depends.
    depends: Vec<u64>,
    /// The sample region and the loops being built, each with the regions on which it depends.
    open: Vec<(Region, u64)>,
}

impl Builder {
    /// The most loops that can be open at once.
    pub const DEEPEST: usize = 62;

    pub fn new(folding: Folding) -> Builder {
        let graph = Graph {
            defs: vec![],
            owners: vec![],
            loops: vec![Loop::default(); 2],
            tables: vec![],
        };
        let state = State {
            graph,
            known: FxHashMap::default(),
            depends: vec![],
            open: vec![(Region::SAMPLE, 0)],
        };
        Builder {
            folding,
            expands: false,
            kept: &[],
            state: RefCell::new(state),
        }
    }

    /// A builder in which the tables of `graph` keep their ids.
    pub fn after(graph: &Graph, folding: Folding) -> Builder {
        let builder = Builder::new(folding);
        builder
            .state
            .borrow_mut()
            .graph
            .tables
            .clone_from(&graph.tables);
        builder
    }

    /// The builder for a program with no [`Def::Call`] in it.
    pub fn expanding(self) -> Builder {
        Builder {
            expands: true,
            ..self
        }
    }

    /// Makes exceptions to [`Self::expanding`].
    pub fn keeping(self, kept: &'static [Func]) -> Builder {
        Builder { kept, ..self }
    }

    pub fn finish<'b>(&'b self, outputs: impl IntoIterator<Item = Value<'b>>) -> Program {
        let outputs = outputs.into_iter().map(|value| value.node).collect();
        Program {
            graph: self.state.borrow().graph.clone(),
            outputs,
        }
    }

    pub fn size(&self) -> usize {
        self.state.borrow().graph.size()
    }

    pub fn at(&self, node: Node) -> Value<'_> {
        Value {
            builder: self,
            node,
        }
    }

    /// The node for `def`: a simpler one if folding finds it, and an existing one if there is one.
    pub fn add(&self, def: Def) -> Value<'_> {
        self.fold(def).unwrap_or_else(|| self.intern(def))
    }

    pub(super) fn intern(&self, def: Def) -> Value<'_> {
        let state = &mut *self.state.borrow_mut();
        if let Some(&node) = state.known.get(&def) {
            return self.at(node);
        }
        let of = |node: Node| state.depends[node.0 as usize];
        let depends = match def {
            Def::Column(_) => 1,
            Def::Load(table, index)
                if matches!(state.graph[table], Table::LiveIterations { .. }) =>
            {
                1 | of(index)
            }
            Def::Carried(region, _) | Def::Iteration(region) => state.bit(region),
            Def::Result { of: run, .. } => of(run),
            Def::Recall {
                of: run, iteration, ..
            } => of(run) | of(iteration),
            _ => def.operands().fold(0, |all, node| all | of(node)),
        };
        let node = state.push(def, depends);
        state.known.insert(def, node);
        self.at(node)
    }

    pub fn bits(&self, bits: u32) -> Value<'_> {
        self.intern(Def::Const(bits))
    }

    pub fn float(&self, value: f32) -> Value<'_> {
        self.bits(value.to_bits())
    }

    pub fn truth(&self, holds: bool) -> Value<'_> {
        self.bits(if holds { TRUE } else { FALSE })
    }

    pub fn table(&self, table: Table) -> TableId {
        let tables = &mut self.state.borrow_mut().graph.tables;
        let index = tables
            .iter()
            .position(|known| *known == table)
            .unwrap_or_else(|| {
                tables.push(table);
                tables.len() - 1
            });
        TableId(index as u32)
    }

    pub(super) fn with_graph<T>(&self, read: impl FnOnce(&Graph) -> T) -> T {
        read(&self.state.borrow().graph)
    }

    /// Adds `value` to a slot, on each iteration of the loops that are open.
    pub fn accumulate(&self, slots: Slots, index: Value, value: Value, when: Value) {
        self.accumulate_scaled(slots, index, [value, self.float(1.0)], when);
    }

    pub fn accumulate_scaled(
        &self,
        slots: Slots,
        index: Value,
        [value, scale]: [Value; 2],
        when: Value,
    ) {
        let state = &mut *self.state.borrow_mut();
        let every_open = (1 << state.open.len()) - 1;
        state.push(
            Def::Accumulate {
                slots,
                index: index.node,
                value: value.node,
                scale: scale.node,
                when: when.node,
            },
            every_open,
        );
    }

    pub fn open_loops(&self) -> usize {
        self.state.borrow().open.len() - 1
    }

    pub fn open_loop(&self) -> Region {
        let state = &mut *self.state.borrow_mut();
        let region = Region(state.graph.loops.len() as u32);
        state.graph.loops.push(Loop::default());
        state.open.push((region, 0));
        region
    }

    /// A value that an open loop carries. It stays `first` unless given to [`Value::then`].
    pub fn carry(&self, region: Region, first: Value) -> Value<'_> {
        let index = self.state.borrow().graph[region].carried.len() as u32;
        let carried = self.intern(Def::Carried(region, index));
        self.state.borrow_mut().graph.loops[region.index()]
            .carried
            .push([first.node, carried.node]);
        carried
    }

    /// Closes the innermost open loop, and gives the node that runs it.
    pub fn close_loop(&self, enter: Value, again: Value) -> Value<'_> {
        let state = &mut *self.state.borrow_mut();
        let (region, body) = state.open.pop().expect("a loop is open");
        let edges = state.graph[region]
            .carried
            .iter()
            .flatten()
            .chain([&enter.node, &again.node]);
        let depends = edges.fold(body, |all, node| all | state.depends[node.0 as usize]);
        let node = state.push(Def::Loop(region), depends & !(1 << state.open.len()));
        let closed = &mut state.graph.loops[region.index()];
        (closed.node, closed.enter, closed.again) = (node, enter.node, again.node);
        self.at(node)
    }
}

impl State {
    fn bit(&self, region: Region) -> u64 {
        1 << self
            .open
            .iter()
            .position(|open| open.0 == region)
            .expect("the loop is open")
    }

    fn push(&mut self, def: Def, depends: u64) -> Node {
        let owner = depends.checked_ilog2().map_or(Region::SETUP, |depth| {
            let (region, needs) = &mut self.open[depth as usize];
            *needs |= depends;
            *region
        });
        self.graph.defs.push(def);
        self.graph.owners.push(owner);
        self.depends.push(depends);
        Node(self.graph.defs.len() as u32 - 1)
    }
}

/// A node of a graph that is being built. `+ - * /` are float arithmetic, and `& | !` logic.
#[derive(Clone, Copy)]
pub struct Value<'b> {
    pub builder: &'b Builder,
    pub node: Node,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node
    }
}

/// A value, or a Rust number that stands for a constant.
pub trait Operand<'b>: Copy {
    fn value(self, builder: &'b Builder) -> Value<'b>;
}

impl<'b> Operand<'b> for Value<'b> {
    fn value(self, _: &'b Builder) -> Value<'b> {
        self
    }
}

impl<'b> Operand<'b> for f32 {
    fn value(self, builder: &'b Builder) -> Value<'b> {
        builder.float(self)
    }
}

impl<'b> Operand<'b> for u32 {
    fn value(self, builder: &'b Builder) -> Value<'b> {
        builder.bits(self)
    }
}

impl<'b> Value<'b> {
    pub fn def(self) -> Def {
        self.builder.with_graph(|graph| graph[self.node])
    }

    pub fn owner(self) -> Region {
        self.builder.with_graph(|graph| graph.owner(self.node))
    }

    pub fn constant(self) -> Option<u32> {
        self.builder.with_graph(|graph| graph.constant(self.node))
    }

    pub fn unary(self, op: Op) -> Self {
        self.builder.add(Def::Op(op, [self.node; 3]))
    }

    pub fn binary(self, op: Op, other: impl Operand<'b>) -> Self {
        self.ternary(op, other, self)
    }

    pub fn ternary(self, op: Op, second: impl Operand<'b>, third: impl Operand<'b>) -> Self {
        self.builder.add(Def::Op(
            op,
            [
                self.node,
                second.value(self.builder).node,
                third.value(self.builder).node,
            ],
        ))
    }

    pub fn call(self, func: Func) -> Self {
        self.call_with(func, self)
    }

    pub fn call_with(self, func: Func, other: impl Operand<'b>) -> Self {
        self.builder
            .add(Def::Call(func, [self.node, other.value(self.builder).node]))
    }

    /// `self * factor + term`, rounded once.
    pub fn fma(self, factor: impl Operand<'b>, term: impl Operand<'b>) -> Self {
        self.ternary(Op::Fma, factor, term)
    }

    pub fn select(self, yes: impl Operand<'b>, no: impl Operand<'b>) -> Self {
        self.ternary(Op::Select, yes, no)
    }

    pub fn min(self, other: impl Operand<'b>) -> Self {
        self.binary(Op::Min, other)
    }

    pub fn max(self, other: impl Operand<'b>) -> Self {
        self.binary(Op::Max, other)
    }

    pub fn less(self, other: impl Operand<'b>) -> Self {
        self.binary(Op::Less, other)
    }

    pub fn greater(self, other: impl Operand<'b>) -> Self {
        other.value(self.builder).less(self)
    }

    pub fn at_most(self, other: impl Operand<'b>) -> Self {
        self.binary(Op::LessEq, other)
    }

    pub fn equals(self, other: impl Operand<'b>) -> Self {
        self.binary(Op::Equal, other)
    }

    pub fn abs(self) -> Self {
        self.call(Func::Abs)
    }

    pub fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    pub fn floor(self) -> Self {
        self.unary(Op::Floor)
    }

    pub fn exp(self) -> Self {
        (self * std::f32::consts::LOG2_E).call(Func::Exp2)
    }

    pub fn ln(self) -> Self {
        self.call(Func::Log2) * std::f32::consts::LN_2
    }

    /// Zero in place of a NaN, or of a number so large that a sum of many would overflow.
    pub fn finite_or_zero(self) -> Self {
        self.abs().less(1e30).binary(Op::BitAnd, self)
    }

    /// Sets what this carried value is on the next iteration.
    pub fn then(self, next: Value) {
        let Def::Carried(region, index) = self.def() else {
            panic!("{} is not carried", self.node)
        };
        self.builder.state.borrow_mut().graph.loops[region.index()].carried[index as usize][1] =
            next.node;
    }

    /// What `value` was when the sample left this loop.
    pub fn result(self, value: Value) -> Self {
        self.builder.add(Def::Result {
            of: self.node,
            value: value.node,
        })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<'b, T: Operand<'b>> ops::$name<T> for Value<'b> {
            type Output = Value<'b>;

            fn $method(self, other: T) -> Value<'b> {
                self.binary(Op::$op, other)
            }
        }

        impl<'b> ops::$name<Value<'b>> for f32 {
            type Output = Value<'b>;

            fn $method(self, other: Value<'b>) -> Value<'b> {
                other.builder.float(self).binary(Op::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);

impl ops::Neg for Value<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.call(Func::Neg)
    }
}

impl ops::Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Op::Not)
    }
}
