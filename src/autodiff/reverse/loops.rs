//! The backward sweep of a loop: a second loop, which computes each iteration again and sweeps it.

use super::{Adjoints, Reverse};
use crate::autodiff::guards::{Guard, Guarded};
use crate::autodiff::product::Product;
use crate::ir::{Def, Node, Op, Region, Value};

/// The adjoint of a node in one row.
#[derive(Clone, Copy)]
struct Seed<T> {
    node: Node,
    row: usize,
    adjoint: T,
}

impl<'b> Reverse<'b> {
    pub(super) fn through_loop(&mut self, region: Region, outside: &mut Adjoints<'b>) {
        let mut seeds = vec![];
        for (result, node) in self.copier.from.results(region) {
            seeds.extend(self.rows.iter().filter_map(|&row| {
                Some(Seed {
                    node,
                    row,
                    adjoint: outside.take(result, row)?,
                })
            }));
        }
        let Some(guard) = seeds
            .iter()
            .map(|seed| seed.adjoint.guard)
            .reduce(|a, b| outside.guards.common(a, b))
        else {
            return;
        };
        let enter = outside.guards.holds(guard);
        let term = |value, guard: Guard| Guarded {
            value: Product::of(value, true),
            guard,
        };

        // Where all rows pass through one result, such as the distance of a march, one sweep serves them.
        if let [Seed { node, row, .. }, _, ..] = seeds[..]
            && seeds.iter().all(|seed| seed.node == node)
            && !self.reads_wired_table(region)
        {
            let outer = (
                std::mem::replace(&mut self.rows, vec![row]),
                std::mem::replace(&mut self.deposits_in_loops, false),
            );
            let partials = self.go_back(
                region,
                enter,
                &[Seed {
                    node,
                    row,
                    adjoint: self.copier.to.float(1.0),
                }],
            );
            (self.rows, self.deposits_in_loops) = outer;
            for (partial, seed) in partials
                .iter()
                .flat_map(|partial| seeds.iter().map(move |seed| (partial, seed)))
            {
                let partial_term = term(partial.adjoint, seed.adjoint.guard);
                outside.add(
                    partial.node,
                    seed.row,
                    Guarded {
                        value: partial_term.value * seed.adjoint.value,
                        ..partial_term
                    },
                );
            }
            return;
        }
        let plain = |Seed { node, row, adjoint }| Seed {
            node,
            row,
            adjoint: outside.guards.widen(adjoint, guard).value.value(),
        };
        for Seed { node, row, adjoint } in self.go_back(
            region,
            enter,
            &seeds.into_iter().map(plain).collect::<Vec<_>>(),
        ) {
            outside.add(node, row, term(adjoint, guard));
        }
    }

    /// From the adjoints of the values that a loop gives, where `wanted` holds, to those of the
    /// values that it takes.
    fn go_back(
        &mut self,
        region: Region,
        wanted: Value<'b>,
        seeds: &[Seed<Value<'b>>],
    ) -> Vec<Seed<Value<'b>>> {
        let (outline, graph, builder) = (self.copier.from, self.copier.from.graph, self.copier.to);
        // The adjoint of a result that is a carried value is simply that value's first adjoint in the backward loop.
        let (starts, exits): (Vec<&Seed<_>>, Vec<_>) = seeds
            .iter()
            .partition(|seed| matches!(graph[seed.node], Def::Carried(..)));

        let forward = self.copier.get(graph[region].node);
        let enter = wanted & self.copier.gate & self.copier.get(graph[region].enter);
        let last = builder.add(Def::LastIteration { of: forward.node });
        let diverges = self.rules.varying[graph[region].again];
        let own_last = if diverges {
            forward.result(self.taping.iteration(region))
        } else {
            last
        };
        let count = last.binary(Op::IntAdd, u32::from(!exits.is_empty()));

        let backward = builder.open_loop();
        let gone = builder.add(Def::Iteration(backward));
        let has_log = self.rules.options.log_length > 0 && self.reads_wired_table(region);
        let log = has_log.then(|| [self.logged, builder.carry(backward, self.logged)]);
        self.logged = log.map_or(self.logged, |[_, carried]| carried);
        let iteration = count.binary(Op::IntSub, 1).binary(Op::IntSub, gone);
        let went_on = if diverges || !exits.is_empty() {
            iteration.binary(Op::IntLess, own_last)
        } else {
            builder.truth(true)
        };
        let left = if exits.is_empty() {
            builder.truth(false)
        } else {
            iteration.binary(Op::IntEqual, own_last)
        };
        let outer_gate = std::mem::replace(&mut self.copier.gate, went_on | left);
        self.taping.replay(
            &mut self.copier,
            &self.rules.varying,
            region,
            iteration,
            !exits.is_empty(),
        );

        let (mut inside, mut carried, zero) = (Adjoints::new(builder), vec![], builder.float(0.0));
        for &node in outline
            .of(region)
            .carried
            .iter()
            .filter(|&&node| self.wired[node])
        {
            for &row in self.rows.iter().filter(|&&row| self.useful[row][node]) {
                let start = starts
                    .iter()
                    .find(|seed| (seed.node, seed.row) == (node, row));
                let adjoint = builder.carry(backward, start.map_or(zero, |seed| seed.adjoint));
                if self.wired[graph.carried(node)[1]] {
                    inside.seed(graph.carried(node)[1], row, adjoint, went_on);
                }
                carried.push(Seed { node, row, adjoint });
            }
        }
        exits
            .iter()
            .for_each(|seed| inside.seed(seed.node, seed.row, seed.adjoint, left));
        self.regions(&[region], &mut inside);
        self.copier.gate = outer_gate;

        let mut taken = vec![];
        // What belongs to values from outside the loop is summed over its iterations.
        let outer = inside
            .sums
            .keys()
            .filter(|key| graph.owner(key.0) != region);
        for (node, row) in outer.copied().collect::<Vec<_>>() {
            if self.deposits_in_loops && matches!(graph[node], Def::Wire(_)) {
                self.deposit(node, row, &mut inside);
            } else if let Some(term) = inside.take(node, row) {
                let sum = builder.carry(backward, zero);
                let more = (Product::of(sum, true) + term.value).value();
                sum.then(inside.guards.holds(term.guard).select(more, sum));
                taken.push(Seed {
                    node,
                    row,
                    adjoint: sum,
                });
            }
        }
        for Seed { node, row, adjoint } in carried {
            if went_on.constant().is_none() {
                inside.seed(node, row, adjoint, !went_on);
            }
            adjoint.then(inside.take_everywhere(node, row).unwrap_or(zero));
            taken.push(Seed {
                node: graph.carried(node)[0],
                row,
                adjoint,
            });
        }
        log.inspect(|[_, carried]| carried.then(self.logged));
        let run = builder.close_loop(enter, gone.binary(Op::IntLess, count));
        if let Some([before, carried]) = log {
            self.logged = enter.select(run.result(carried), before);
        }
        let taken = taken.into_iter().filter(|seed| self.wired[seed.node]);
        taken
            .map(|seed| Seed {
                adjoint: run.result(seed.adjoint),
                ..seed
            })
            .collect()
    }

    /// The adjoint of a table's entry goes to its slot on the iteration that read it.
    fn reads_wired_table(&self, region: Region) -> bool {
        let outline = self.copier.from;
        outline
            .of(region)
            .body
            .iter()
            .any(|&node| match outline.graph[node] {
                Def::Loop(inner) => self.reads_wired_table(inner),
                _ => outline.graph.reads_wire(node),
            })
    }
}
