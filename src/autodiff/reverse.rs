//! The backward sweep.
//!
//! Outside loops it reads the forward values where they stand. A loop keeps only its carried values
//! on a tape, and a second loop goes back through its turns, computing each again before sweeping it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::guards::{Guarded, Guards, Sum};
use super::rules::{Rules, Slopes};
use crate::ir::{
    Builder, Copier, Def, Entry, Node, NodeMap, Op, Outline, Pass, Region, Slots, Table, Value,
};

/// What a slot gathers: one wire's derivative in one row of the sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub wire: u32,
    pub row: usize,
}

/// A program that has been copied forward, ready to be swept back.
pub struct Reverse<'b> {
    pub outputs: Vec<Value<'b>>,
    copier: Copier<'b>,
    turns: Turns<'b>,
    rules: Rules<'b>,
    varying: NodeMap<bool>,
    /// The nodes that a wire moves, and for each row, those that move its outputs.
    wired: NodeMap<bool>,
    useful: Vec<NodeMap<bool>>,
    slots: Vec<Option<Slot>>,
    /// The slots of each wire and table, by row.
    sinks: FxHashMap<(Def, usize), Slots>,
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

    fn add(&mut self, node: Node, row: usize, term: Guarded<'b>, factor: Value<'b>) {
        self.guards
            .add(self.sums.entry((node, row)).or_default(), term, factor);
    }

    /// Adds `value` where `condition` holds.
    fn seed(&mut self, node: Node, row: usize, value: Value<'b>, condition: Value<'b>) {
        let term = self.guards.only(
            Guarded {
                value,
                guard: Guards::ALWAYS,
            },
            condition,
        );
        self.add(node, row, term, value.builder.float(1.0));
    }

    fn take(&mut self, node: Node, row: usize) -> Option<Guarded<'b>> {
        self.guards.total(self.sums.remove(&(node, row))?)
    }

    /// The adjoint as a plain value, zero outside its guard.
    fn take_everywhere(&mut self, node: Node, row: usize) -> Option<Value<'b>> {
        self.take(node, row)
            .map(|total| self.guards.widen(total, Guards::ALWAYS).value)
    }
}

/// Copies loops with a turn counter, for the sweep to know when each sample left.
#[derive(Default)]
struct Turns<'b>(FxHashMap<Region, Value<'b>>);

impl<'b> Pass<'b> for Turns<'b> {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        let Def::Loop(old) = copier.from.graph[node] else {
            return copier.copy(self, node);
        };
        let region = copier.to.open_loop();
        self.0.insert(old, copier.to.add(Def::Turn(region)));
        copier.carry(old, region);
        copier.region(self, old);
        copier.close(old)
    }
}

impl<'b> Reverse<'b> {
    pub fn new(outline: &'b Outline<'b>, builder: &'b Builder, slopes: Slopes) -> Self {
        let (mut copier, mut turns, rules) = (
            Copier::new(outline, builder),
            Turns::default(),
            Rules::new(outline, slopes),
        );
        Reverse {
            outputs: copier.outputs(&mut turns),
            varying: outline.varying(),
            wired: rules.moved_by(|node| outline.graph.reads_wire(node)),
            useful: vec![],
            slots: vec![],
            sinks: FxHashMap::default(),
            copier,
            turns,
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
        self.region(Region::SAMPLE, &mut adjoints);
        self.region(Region::SETUP, &mut adjoints);
        self.slots
    }

    fn region(&mut self, region: Region, adjoints: &mut Adjoints<'b>) {
        let outline = self.copier.from;
        for &node in outline.of(region).body.iter().rev() {
            match outline.graph[node] {
                Def::Loop(inner) => self.through_loop(inner, adjoints),
                Def::Result { .. } => {}
                Def::Wire(_) | Def::Load(..) => {
                    (0..self.useful.len()).for_each(|row| self.deposit(node, row, adjoints))
                }
                _ => (0..self.useful.len())
                    .for_each(|row| self.through_operation(node, row, adjoints)),
            }
        }
    }

    fn through_operation(&self, node: Node, row: usize, adjoints: &mut Adjoints<'b>) {
        let Some(mut adjoint) = adjoints.take(node, row) else {
            return;
        };
        let sources = self
            .rules
            .sources(node)
            .into_iter()
            .filter(|&(_, source)| self.wired[source]);
        let mut slopes = sources
            .map(|(place, source)| (source, self.rules.slope(&self.copier, node, place)))
            .peekable();
        let own = adjoint.value;
        while let Some((source, slope)) = slopes.next() {
            // Doubling for a square is shared by all the squares of a length.
            adjoint.value = if slopes.next_if_eq(&(source, slope)).is_some() {
                own + own
            } else {
                own
            };
            let term = slope
                .when
                .map_or(adjoint, |when| adjoints.guards.only(adjoint, when));
            adjoints.add(source, row, term, slope.factor);
        }
    }

    /// Hands the adjoint of a wire, or of a table's entry, to its slot.
    fn deposit(&mut self, node: Node, row: usize, adjoints: &mut Adjoints<'b>) {
        let Some(Guarded { mut value, guard }) = adjoints.take(node, row) else {
            return;
        };
        let (graph, builder) = (self.copier.from.graph, self.copier.to);
        if self.rules.slopes.careful {
            value = value.finite_or_zero();
        }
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
        builder.accumulate(slots, index, value, adjoints.guards.holds(guard));
    }

    fn through_loop(&mut self, region: Region, outside: &mut Adjoints<'b>) {
        let (outline, graph, builder) = (self.copier.from, self.copier.from.graph, self.copier.to);
        let rows = 0..self.useful.len();
        let results = outline
            .results(region)
            .flat_map(|result| rows.clone().map(move |row| (result, row)));
        let seeds: Vec<_> = results
            .filter_map(|((result, value), row)| Some((value, row, outside.take(result, row)?)))
            .collect();
        let Some(guard) = seeds
            .iter()
            .map(|seed| seed.2.guard)
            .reduce(|a, b| outside.guards.common(a, b))
        else {
            return;
        };
        let seeds = seeds
            .into_iter()
            .map(|(value, row, adjoint)| (value, row, outside.guards.widen(adjoint, guard).value));
        // The adjoint of a result that is a carried value simply starts the way back.
        let (starts, exits): (Vec<_>, Vec<_>) =
            seeds.partition(|seed| matches!(graph[seed.0], Def::Carried(..)));

        let forward = self.copier.get(graph[region].node);
        let enter =
            outside.guards.holds(guard) & self.copier.gate & self.copier.get(graph[region].enter);
        let last = builder.add(Def::LastTurn { of: forward.node });
        let diverges = self.varying[graph[region].again];
        let own_last = if diverges {
            forward.result(self.turns.0[&region])
        } else {
            last
        };
        let count = last.binary(Op::IntAdd, u32::from(!exits.is_empty()));

        let backward = builder.open_loop();
        let gone = builder.add(Def::Turn(backward));
        let turn = count.binary(Op::IntSub, 1).binary(Op::IntSub, gone);
        let went_on = if diverges || !exits.is_empty() {
            turn.binary(Op::IntLess, own_last)
        } else {
            builder.truth(true)
        };
        let left = if exits.is_empty() {
            builder.truth(false)
        } else {
            turn.binary(Op::IntEqual, own_last)
        };
        let outer_gate = std::mem::replace(&mut self.copier.gate, went_on | left);
        self.replay(region, forward, turn);

        let mut inside = Adjoints::new(builder);
        let mut carried = vec![];
        for (&node, row) in outline
            .of(region)
            .carried
            .iter()
            .flat_map(|node| rows.clone().map(move |row| (node, row)))
        {
            if self.wired[node] && self.useful[row][node] {
                let start = starts.iter().find(|seed| (seed.0, seed.1) == (node, row));
                let adjoint =
                    builder.carry(backward, start.map_or(builder.float(0.0), |seed| seed.2));
                if self.wired[graph.carried(node)[1]] {
                    inside.seed(graph.carried(node)[1], row, adjoint, went_on);
                }
                carried.push((node, row, adjoint));
            }
        }
        exits
            .iter()
            .for_each(|&(value, row, adjoint)| inside.seed(value, row, adjoint, left));
        self.region(region, &mut inside);
        self.copier.gate = outer_gate;

        let mut gathered = vec![];
        for (node, row, adjoint) in carried {
            if went_on.constant().is_none() {
                inside.seed(node, row, adjoint, !went_on);
            }
            adjoint.then(
                inside
                    .take_everywhere(node, row)
                    .unwrap_or(builder.float(0.0)),
            );
            gathered.push((graph.carried(node)[0], row, adjoint));
        }
        // What remains belongs to values from outside the loop, and is summed over its turns.
        while let Some((&(node, row), _)) = inside.sums.first_key_value() {
            if let Def::Wire(_) = graph[node] {
                self.deposit(node, row, &mut inside);
            } else if let Some(term) = inside.take_everywhere(node, row) {
                let sum = builder.carry(backward, builder.float(0.0));
                sum.then(sum + term);
                gathered.push((node, row, sum));
            }
        }
        let run = builder.close_loop(enter, gone.binary(Op::IntLess, count));
        for (node, row, value) in gathered
            .into_iter()
            .filter(|gathered| self.wired[gathered.0])
        {
            outside.add(
                node,
                row,
                Guarded {
                    value: run.result(value),
                    guard,
                },
                builder.float(1.0),
            );
        }
    }

    /// Computes one turn of a loop again, from the tape of its copy `forward`.
    fn replay(&mut self, region: Region, forward: Value<'b>, turn: Value<'b>) {
        let contents = self.copier.from.of(region);
        for &carried in &contents.carried {
            let recall = Def::Recall {
                of: forward.node,
                carried: self.copier.get(carried).node,
                turn: turn.node,
            };
            self.copier.set(carried, self.copier.to.add(recall));
        }
        if let Some(node) = contents.turn {
            self.copier.set(node, turn);
        }
        self.copier.region(&mut self.turns, region);
    }
}
