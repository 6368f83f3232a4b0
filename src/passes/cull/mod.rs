//! Makes loops over many shapes cost only what the shapes that touch a tile do.
//!
//! An iteration is idle in a box of samples when interval arithmetic shows that it hands on every carried
//! value as it got it, with no derivative and no edge. A counted loop is rewritten to take only the
//! iterations on a list, and a second program, whose samples are boxes, says which of a list's iterations
//! are not idle. The engine applies that to nested boxes, down to the tile.

mod bounds;

use rustc_hash::FxHashMap;

use super::count::{Count, count};
use super::{PassName, Passes};
use crate::ir::{
    Builder, Copier, Def, Entry, FALSE, Node, Op, Outline, Pass, Program, Region, Slots, Table,
    Value, Verbatim,
};
use bounds::Bounds;

pub(super) const FEWEST_ITERATIONS: usize = 8;
const MOST_ITERATIONS: usize = 1 << 17;
const MOST_CARRIED: usize = 16;

/// How to find the lists that a culled program reads.
#[derive(Clone, Debug, Hash)]
pub struct Culling {
    /// Its columns are a box's least x and y, then its greatest. It reads the lists of an enclosing
    /// box, and for each place in them that matters here, adds 1 to the slot of the same number.
    pub test: Program,
    pub lists: Vec<IterationList>,
}

/// Where a loop's list lies in the memory of live iterations: its length at `at`, and then its iterations.
#[derive(Clone, Copy, Debug, Hash)]
pub struct IterationList {
    pub at: u32,
    pub iterations: u32,
}

impl IterationList {
    /// The words that all of a program's lists take when they are full.
    pub fn words(lists: &[IterationList]) -> usize {
        lists.iter().map(|list| 1 + list.iterations as usize).sum()
    }
}

/// The program with its loops culled, if any can be.
pub fn cull(program: &Program, passes: Passes) -> Option<(Program, Culling)> {
    if ![PassName::Cull, PassName::Absorb, PassName::Fold]
        .iter()
        .all(|&pass| passes.has(pass))
    {
        return None;
    }
    let (outline, graph) = (Outline::new(program), &program.graph);
    let mut candidates = outline
        .of(Region::SAMPLE)
        .body
        .iter()
        .filter_map(|&node| candidate(&outline, node))
        .peekable();
    candidates.peek()?;

    let builder = Builder::after(graph, passes.folding());
    let mut bounds = Bounds::new(Copier::new(&outline, &builder));
    let (mut culled, mut lists, mut at) = (Culled::default(), vec![], 0);
    for (region, count) in candidates {
        let list = IterationList {
            at,
            iterations: count.iterations as u32,
        };
        let (_, place, again) = open(&mut bounds.exact, &count, list);
        let idle = bounds.idle(region, &count);
        if idle.constant() != Some(FALSE) {
            builder.accumulate(
                Slots {
                    first: at + 1,
                    len: list.iterations,
                },
                place,
                idle.select(0.0, 1.0),
                builder.truth(true),
            );
            culled.insert(region, (count, list));
            lists.push(list);
            at += 1 + list.iterations;
        }
        builder.close_loop(builder.truth(true), again);
    }
    let test = builder.finish([]);
    let builder = Builder::after(graph, passes.folding());
    (!lists.is_empty()).then(|| {
        (
            Copier::new(&outline, &builder).run(&mut culled),
            Culling { test, lists },
        )
    })
}

fn candidate(outline: &Outline, node: Node) -> Option<(Region, Count)> {
    let Def::Loop(region) = outline.graph[node] else {
        return None;
    };
    let carried = &outline.of(region).carried;
    if carried.len() > MOST_CARRIED
        || !outline
            .results(region)
            .all(|(_, value)| carried.contains(&value))
    {
        return None;
    }
    count(outline.graph, region, MOST_ITERATIONS)
        .filter(|count| count.iterations >= FEWEST_ITERATIONS)
        .map(|count| (region, count))
}

/// Opens a loop over a list, with the old loop's counters set from it.
/// Gives the loop, the place in the list, and whether that place is within it.
fn open<'b>(
    copier: &mut Copier<'b>,
    count: &Count,
    list: IterationList,
) -> (Region, Value<'b>, Value<'b>) {
    let builder = copier.to;
    let load = |table, index: Value| builder.add(Def::Load(builder.table(table), index.node));
    let length = load(
        Table::LiveIterations {
            first: list.at,
            len: 1,
        },
        builder.bits(0),
    );
    let region = builder.open_loop();
    let place = builder.add(Def::Iteration(region));
    let iteration = load(
        Table::LiveIterations {
            first: list.at + 1,
            len: list.iterations,
        },
        place,
    );
    for (counter, values) in &count.counters {
        let is_iteration = values.iter().copied().eq(0..=list.iterations);
        copier.set(
            *counter,
            if is_iteration {
                iteration
            } else {
                load(
                    Table::Values(values.iter().copied().map(Entry::Const).collect()),
                    iteration,
                )
            },
        );
    }
    (region, place, place.binary(Op::IntLess, length))
}

type Culled = FxHashMap<Region, (Count, IterationList)>;

impl<'b> Pass<'b> for Culled {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        let graph = copier.from.graph;
        match graph[node] {
            Def::Loop(old) if let Some((count, list)) = self.get(&old) => {
                let (region, _, again) = open(copier, count, *list);
                let kept: Vec<_> = copier
                    .from
                    .of(old)
                    .carried
                    .iter()
                    .filter(|&&node| count.history(node).is_none())
                    .collect();
                for &&carried in &kept {
                    copier.set(
                        carried,
                        copier
                            .to
                            .carry(region, copier.get(graph.carried(carried)[0])),
                    );
                }
                copier.region(&mut Verbatim, old);
                for &&carried in &kept {
                    copier
                        .get(carried)
                        .then(copier.get(graph.carried(carried)[1]));
                }
                copier.to.close_loop(copier.get(graph[old].enter), again)
            }
            Def::Result { of, value }
                if let Some((count, _)) = self.get(&graph.region_of(of))
                    && let Some(history) = count.history(value) =>
            {
                copier.to.bits(history[count.iterations])
            }
            _ => copier.copy(&mut Verbatim, node),
        }
    }
}
