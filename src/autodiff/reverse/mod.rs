//! The backward sweep.
//!
//! Outside loops it reads the forward values where they stand. A loop keeps its carried values
//! on a tape, and a second loop goes back through its iterations, computing each again before sweeping it.

mod log;
mod loops;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use self::log::{Header, likely_log_length};
use super::guards::{Guarded, Guards, Sum};
use super::links::{Link, Links};
use super::product::Product;
use super::rules::{RuleOptions, Rules};
use super::tape::Taping;
use crate::ir::{
    Builder, Copier, Def, Entry, Folding, Node, NodeMap, Outline, Program, Region, Slots, Table,
    Value,
};

/// What a slot gathers: one wire's derivative in one row of the sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub wire: u32,
    pub row: usize,
}

/// Copies a program forward for `sweep` to go back through. That gives the new program's outputs.
pub fn differentiate(
    program: &Program,
    folding: Folding,
    options: RuleOptions,
    sweep: impl for<'b> FnOnce(&'b Builder, Reverse<'b>) -> Vec<Value<'b>>,
) -> Program {
    let (outline, builder) = (
        Outline::new(program),
        Builder::after(&program.graph, folding),
    );
    builder.finish(sweep(&builder, Reverse::new(&outline, &builder, options)))
}

/// A program that has been copied forward, ready to be swept back.
pub struct Reverse<'b> {
    pub outputs: Vec<Value<'b>>,
    copier: Copier<'b>,
    taping: Taping<'b>,
    rules: Rules<'b>,
    links: Links<'b>,
    /// The nodes that get an adjoint from outside their own region's links.
    exposed: NodeMap<bool>,
    /// The nodes that a wire moves, and for each row, those that move its outputs.
    wired: NodeMap<bool>,
    useful: Vec<NodeMap<bool>>,
    /// The rows that are being swept. Within a loop, one may stand for all; its adjoints then go to no slot.
    rows: Vec<usize>,
    deposits_in_loops: bool,
    slots: Vec<Option<Slot>>,
    /// The slots of each wire and table, by row.
    sinks: FxHashMap<(Def, usize), Slots>,
    /// How many numbers the sample has written to its log.
    logged: Value<'b>,
}

/// The adjoints of one region's sweep, by node and row.
struct Adjoints<'b> {
    guards: Guards<'b>,
    sums: BTreeMap<(Node, usize), Sum<'b>>,
}

impl<'b> Adjoints<'b> {
    fn new(builder: &'b Builder) -> Self {
        Adjoints {
            guards: Guards::new(builder),
            sums: BTreeMap::new(),
        }
    }

    fn add(&mut self, node: Node, row: usize, term: Guarded<'b>) {
        self.guards
            .add(self.sums.entry((node, row)).or_default(), term);
    }

    /// Adds `value` where `condition` holds.
    fn seed(&mut self, node: Node, row: usize, value: Value<'b>, condition: Value<'b>) {
        let term = self.guards.only(
            Guarded {
                value: Product::of(value, true),
                guard: Guards::ALWAYS,
            },
            condition,
        );
        self.add(node, row, term);
    }

    fn take(&mut self, node: Node, row: usize) -> Option<Guarded<'b>> {
        self.guards.total(self.sums.remove(&(node, row))?)
    }

    /// The adjoint as a plain value, zero outside its guard.
    fn take_everywhere(&mut self, node: Node, row: usize) -> Option<Value<'b>> {
        self.take(node, row)
            .map(|total| self.guards.widen(total, Guards::ALWAYS).value.value())
    }
}

impl<'b> Reverse<'b> {
    fn new(outline: &'b Outline<'b>, builder: &'b Builder, options: RuleOptions) -> Self {
        let (mut copier, mut taping, rules) = (
            Copier::new(outline, builder),
            Taping::default(),
            Rules::new(outline, options),
        );
        Reverse {
            outputs: copier.outputs(&mut taping),
            links: Links::new(outline.graph),
            exposed: exposed(outline),
            wired: rules.moved_by(|node| outline.graph.reads_wire(node)),
            useful: vec![],
            rows: vec![],
            deposits_in_loops: true,
            slots: vec![None; (options.log_length + options.log_length.min(1)) as usize],
            logged: builder.bits(0),
            sinks: FxHashMap::default(),
            copier,
            taping,
            rules,
        }
    }

    /// Sweeps once for each row. A row gives some outputs, by index, a weight; the derivative of
    /// their weighted sum goes to the slots. Gives what each slot, from the first on, then holds.
    pub fn sweep(mut self, rows: &[Vec<(usize, Value<'b>)>]) -> Vec<Option<Slot>> {
        let (outline, builder) = (self.copier.from, self.copier.to);
        let mut adjoints = Adjoints::new(builder);
        for (row, seeds) in rows.iter().enumerate() {
            let seeds = seeds
                .iter()
                .map(|&(output, weight)| (outline.program.outputs[output], weight));
            let sources = |node| self.rules.sources(node).into_iter().map(|source| source.1);
            self.useful
                .push(outline.upstream(seeds.clone().map(|seed| seed.0), sources));
            for (output, weight) in seeds.filter(|seed| self.wired[seed.0]) {
                adjoints.seed(output, row, weight, builder.truth(true));
            }
        }
        self.rows = (0..rows.len()).collect();
        self.regions(&[Region::SETUP, Region::SAMPLE], &mut adjoints);
        self.close_log();
        self.slots
    }

    /// Sweeps regions that run at the same time: a loop, or all that is outside loops.
    fn regions(&mut self, regions: &[Region], adjoints: &mut Adjoints<'b>) {
        let outline = self.copier.from;
        let nodes = || {
            regions
                .iter()
                .flat_map(|&region| &outline.of(region).body)
                .copied()
        };
        let operations: Vec<Node> = nodes().filter(|&node| self.link(node)).collect();
        if !self.rules.options.careful {
            self.links
                .shorten(operations.into_iter().filter(|&node| !self.exposed[node]));
        }
        for node in nodes().rev() {
            match outline.graph[node] {
                Def::Loop(inner) => self.through_loop(inner, adjoints),
                Def::Result { .. } => {}
                _ if outline.graph.drawn_channel(node).is_some() => {}
                Def::Wire(_) | Def::Load(..) => {
                    (0..self.useful.len()).for_each(|row| self.deposit(node, row, adjoints))
                }
                _ => self.through_operation(node, adjoints),
            }
        }
        self.log_texels(nodes(), adjoints);
    }

    /// Links a node to its sources, and tells whether it is an operation that is swept through.
    fn link(&mut self, node: Node) -> bool {
        let rows = self
            .rows
            .iter()
            .filter(|&&row| self.useful[row][node])
            .count();
        self.links.set_rows(node, rows);
        let is_swept = rows > 0
            && self.wired[node]
            && matches!(self.copier.from.graph[node], Def::Op(..) | Def::Call(..));
        for (place, source) in self.rules.sources(node) {
            if is_swept && self.wired[source] {
                let partial = self.rules.partial(&self.copier, node, place);
                self.links.add(node, Link { source, partial });
            }
        }
        is_swept
    }

    fn through_operation(&mut self, node: Node, adjoints: &mut Adjoints<'b>) {
        let links = self.links.take(node);
        for &row in &self.rows {
            let Some(adjoint) = adjoints.take(node, row) else {
                continue;
            };
            for &Link { source, partial } in &links {
                let term = partial
                    .when
                    .map_or(adjoint, |when| adjoints.guards.only(adjoint, when));
                let value = if self.rules.options.careful {
                    term.value.times_one_by_one(partial.factor)
                } else {
                    term.value * partial.factor
                };
                adjoints.add(source, row, Guarded { value, ..term });
            }
        }
    }

    /// Hands the adjoint of a wire, or of a table's entry, to its slot.
    fn deposit(&mut self, node: Node, row: usize, adjoints: &mut Adjoints<'b>) {
        let Some(Guarded { value, guard }) = adjoints.take(node, row) else {
            return;
        };
        let (graph, builder) = (self.copier.from.graph, self.copier.to);
        let factors = if self.rules.options.careful {
            [value.value().finite_or_zero(), builder.float(1.0)]
        } else {
            [value.core(), value.scale()]
        };
        let (sink, entries, index) = match graph[node] {
            Def::Wire(wire) => (graph[node], &[Entry::Wire(wire)][..], builder.bits(0)),
            Def::Load(table, index) if let Table::Values(entries) = &graph[table] => (
                Def::Load(table, Node::default()),
                &entries[..],
                self.copier.get(index),
            ),
            _ => unreachable!("only wires and their tables are wired leaves"),
        };
        let slots = *self.sinks.entry((sink, row)).or_insert_with(|| {
            // A gap keeps the slots that one iteration adds to, one in each table, in different sets of the cache.
            self.slots
                .extend(entries.len().is_multiple_of(8).then_some(None));
            let first = self.slots.len() as u32;
            self.slots.extend(entries.iter().map(|entry| {
                if let Entry::Wire(wire) = *entry {
                    Some(Slot { wire, row })
                } else {
                    None
                }
            }));

            Slots {
                first,
                len: entries.len() as u32,
            }
        });
        builder.accumulate_scaled(slots, index, factors, adjoints.guards.holds(guard));
    }
}

/// Outputs, and the nodes that a loop takes in or hands on.
fn exposed(outline: &Outline) -> NodeMap<bool> {
    let graph = outline.graph;
    let mut exposed = NodeMap::new(graph, false);
    outline
        .program
        .outputs
        .iter()
        .for_each(|&output| exposed[output] = true);
    for &node in outline.live() {
        let in_loop = !matches!(graph.owner(node), Region::SETUP | Region::SAMPLE);
        match graph[node] {
            Def::Carried(..) => graph
                .carried(node)
                .into_iter()
                .for_each(|source| exposed[source] = true),
            Def::Result { value, .. } => exposed[value] = true,
            def => def.operands().for_each(|operand| {
                exposed[operand] |= in_loop && graph.owner(operand) != graph.owner(node)
            }),
        }
    }
    exposed
}
