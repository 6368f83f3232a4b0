//! Writes out short counted loops. Their indices fold, and the backward sweep needs no tape.

use rustc_hash::FxHashMap;

use super::Passes;
use super::count::count;
use super::cull::FEWEST_ITERATIONS;
use crate::ir::{Builder, Copier, Def, Node, Op, Outline, Pass, Program, Region, Value};

/// The most nodes that one loop may become, and that the whole program may grow to.
const LOOP_BUDGET: usize = 1200;
const PROGRAM_BUDGET: usize = 12_000;
const MOST_ITERATIONS: usize = 16;
/// An array that is indexed by the counter costs a select for each element, until unrolled.
const MOST_ITERATIONS_OVER_AN_ARRAY: usize = 128;

/// Unrolls the innermost loops that are worth it, if there are any.
pub fn unroll(program: &Program, passes: Passes) -> Option<Program> {
    let outline = Outline::new(program);
    let mut plan = Unroll {
        iterations: FxHashMap::default(),
        room: PROGRAM_BUDGET.saturating_sub(outline.live().len()),
    };
    plan.survey(&outline, Region::SETUP);
    plan.survey(&outline, Region::SAMPLE);
    let builder = Builder::after(&program.graph, passes.folding());
    (!plan.iterations.is_empty()).then(|| Copier::new(&outline, &builder).run(&mut plan))
}

struct Unroll {
    iterations: FxHashMap<Region, usize>,
    room: usize,
}

impl Unroll {
    /// Chooses among the loops in `region`, and gives the region's size.
    fn survey(&mut self, outline: &Outline, region: Region) -> usize {
        let graph = outline.graph;
        let chosen_before = self.iterations.len();
        let (mut size, mut picks, mut reads_table) = (0, 0, false);
        for &node in &outline.of(region).body {
            match graph[node] {
                Def::Loop(inner) => size += self.survey(outline, inner),
                Def::Op(Op::IntEqual, _) => picks += 1,
                Def::Op(Op::Select, [test, ..])
                    if matches!(graph[test], Def::Op(Op::IntEqual, _)) =>
                {
                    picks += 1
                }
                def => {
                    size += 1;
                    reads_table |= matches!(def, Def::Load(..));
                }
            }
        }
        let most_iterations = match () {
            _ if picks > size / 2 => MOST_ITERATIONS_OVER_AN_ARRAY,
            // A longer loop over a table of shapes is left for culling.
            _ if reads_table => FEWEST_ITERATIONS - 1,
            _ => MOST_ITERATIONS,
        };
        if !matches!(region, Region::SETUP | Region::SAMPLE)
            && self.iterations.len() == chosen_before
            && let Some(count) = count(graph, region, most_iterations)
            && let growth = count.iterations.saturating_sub(1) * size
            && growth <= self.room.min(LOOP_BUDGET.max(count.iterations * picks / 2))
        {
            self.room -= growth;
            self.iterations.insert(region, count.iterations);
        }
        size + picks
    }
}

impl<'b> Pass<'b> for Unroll {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        let graph = copier.from.graph;
        match graph[node] {
            Def::Loop(region) if self.iterations.contains_key(&region) => {
                let carried = &copier.from.of(region).carried;
                for iteration in 0..=self.iterations[&region] {
                    let values: Vec<_> = carried
                        .iter()
                        .map(|&node| copier.get(graph.carried(node)[iteration.min(1)]))
                        .collect();
                    carried
                        .iter()
                        .zip(values)
                        .for_each(|(&node, value)| copier.set(node, value));
                    copier.region(self, region);
                }
                copier.to.bits(0)
            }
            Def::Result { of, value } if self.iterations.contains_key(&graph.region_of(of)) => {
                copier.get(value)
            }
            _ => copier.copy(self, node),
        }
    }
}
