//! Derivatives against the texels that other passes have drawn.
//!
//! Which texels a sample reads is known only when it runs, so they get no slots of their own. The
//! first slots of each sample are a log instead: its length, and then a record for each texel read. A
//! record is a [`Header`], the texel's index, and a derivative for each entry that the header lists.

use std::collections::BTreeMap;

use super::{Adjoints, Reverse};
use crate::ir::{Def, Node, Op, Program, Slots, Table};

/// Starts a record. It is small enough to be held by a float.
#[derive(Clone, Copy)]
pub struct Header(u32);

impl Header {
    pub fn of(number: f32) -> Header {
        Header(number as u32)
    }

    pub fn channel(self) -> usize {
        self.0 as usize >> 16
    }

    /// For each derivative of the record, its row and which of the texel's four numbers it is against.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (usize, usize)> {
        let mut bits = self.0 as u16;
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some((bit / 4, bit % 4))
        })
    }
}

/// Room for a log that most samples of a program will find enough, or 0 if it needs none.
pub fn likely_log_length(program: &Program) -> u32 {
    let graph = &program.graph;
    let loads = graph
        .nodes()
        .filter(|&node| graph.drawn_channel(node).is_some());
    loads
        .map(|node| if graph.owner(node).index() > 1 { 24 } else { 3 })
        .sum()
}

impl<'b> Reverse<'b> {
    /// Writes a record for each texel among the nodes that has an adjoint.
    pub(super) fn log_texels(
        &mut self,
        nodes: impl Iterator<Item = Node>,
        adjoints: &mut Adjoints<'b>,
    ) {
        let (graph, builder) = (self.copier.from.graph, self.copier.to);
        let mut records = BTreeMap::<_, BTreeMap<u32, _>>::new();
        for node in nodes {
            if let Def::Load(table, index) = graph[node]
                && let Table::Texels { channel, first, .. } = graph[table]
            {
                for row in 0..self.useful.len() {
                    if let Some(adjoint) = adjoints.take(node, row) {
                        let record = records.entry((index, channel)).or_default();
                        record.insert(4 * row as u32 + first, adjoint);
                    }
                }
            }
        }
        let slots = Slots {
            first: 1,
            len: self.rules.options.log_length,
        };
        for ((index, channel), entries) in records {
            let guards = entries.values().map(|adjoint| adjoint.guard);
            let guard = guards.reduce(|a, b| adjoints.guards.common(a, b));
            let when = adjoints.guards.holds(guard.expect("a record has an entry"));
            let header =
                (entries.keys()).fold(u32::from(channel) << 16, |bits, bit| bits | 1 << bit);
            let texel = self.copier.get(index).binary(Op::ShiftRight, 2);
            let mut numbers = vec![
                (builder.float(header as f32), when),
                (texel.unary(Op::FromInt), when),
            ];
            for adjoint in entries.into_values() {
                let value = match self.rules.options.careful {
                    true => adjoint.value.value().finite_or_zero(),
                    false => adjoint.value.value(),
                };
                numbers.push((value, adjoints.guards.holds(adjoint.guard)));
            }
            let after = |count: usize| self.logged.binary(Op::IntAdd, count as u32);
            for (place, &(number, when)) in numbers.iter().enumerate() {
                builder.accumulate(slots, after(place), number, when);
            }
            self.logged = when.select(after(numbers.len()), self.logged);
        }
    }

    /// Writes the length that the log has come to, which may be more than it has room for.
    pub(super) fn close_log(&self) {
        let (builder, slots) = (self.copier.to, Slots { first: 0, len: 1 });
        if self.rules.options.log_length > 0 {
            let length = self.logged.unary(Op::FromInt);
            builder.accumulate(slots, builder.bits(0), length, builder.truth(true));
        }
    }
}
