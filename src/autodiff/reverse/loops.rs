//! The way back through a loop: a second loop, which computes each turn again and sweeps it.

use super::{Adjoints, Reverse};
use crate::autodiff::guards::Guarded;
use crate::autodiff::product::Product;
use crate::ir::{Def, Op, Region};

impl<'b> Reverse<'b> {
    pub(super) fn through_loop(&mut self, region: Region, outside: &mut Adjoints<'b>) {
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
        let seeds = seeds.into_iter().map(|(value, row, adjoint)| {
            (
                value,
                row,
                outside.guards.widen(adjoint, guard).value.value(),
            )
        });
        // The adjoint of a result that is a carried value simply starts the way back.
        let (starts, exits): (Vec<_>, Vec<_>) =
            seeds.partition(|seed| matches!(graph[seed.0], Def::Carried(..)));

        let forward = self.copier.get(graph[region].node);
        let enter =
            outside.guards.holds(guard) & self.copier.gate & self.copier.get(graph[region].enter);
        let last = builder.add(Def::LastTurn { of: forward.node });
        let diverges = self.rules.varying[graph[region].again];
        let own_last = if diverges {
            forward.result(self.taping.turn(region))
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
        self.taping
            .replay(&mut self.copier, region, turn, !exits.is_empty());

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
        self.regions(&[region], &mut inside);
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
            } else if let Some(term) = inside.take(node, row) {
                let sum = builder.carry(backward, builder.float(0.0));
                let more = (Product::of(sum, true) + term.value).value();
                sum.then(inside.guards.holds(term.guard).select(more, sum));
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
                    value: Product::of(run.result(value), true),
                    guard,
                },
            );
        }
    }
}
