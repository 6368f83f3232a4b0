//! Writes the steps: gives nodes variables, and blocks and loops their lane masks.

mod loops;

use rustc_hash::FxHashMap;

use super::blocks::{Item, arrange};
use super::scopes::{Condition, Scopes};
use super::{Code, Memory, Source, Step, Uniform, Var};
use crate::ir::{Def, Entry, FALSE, Node, NodeMap, Op, Outline, Region, TRUE, Table, TableId};

/// A block cheaper than this many operations is not worth a test and a jump.
const WORTH_SKIPPING: usize = 20;

pub fn emit(outline: &Outline, scopes: &Scopes, branches: bool) -> Code {
    let mut emitter = Emitter {
        outline,
        scopes,
        branches,
        varying: &scopes.varying,
        vars: NodeMap::new(outline.graph, Var(0)),
        fused: NodeMap::new(outline.graph, false),
        tables: FxHashMap::default(),
        loops: FxHashMap::default(),
        taped: FxHashMap::default(),
        code: Code::default(),
        steps: vec![],
        truths: [Var(0); 2],
    };
    emitter.truths = [FALSE, TRUE].map(|bits| {
        let source = emitter.uniform(Uniform::Const(bits));
        emitter.set(false, source)
    });
    for &node in outline.live() {
        if let Def::Accumulate { value, index, .. } = outline.graph[node]
            && !emitter.varying[index]
        {
            emitter.fused[value] =
                matches!(outline.graph[value], Def::Op(Op::Mul, _)) && scopes.uses[value] == 1;
        }
    }
    emitter.part(Region::SETUP, 0, None);
    emitter.code.setup = std::mem::take(&mut emitter.steps);
    emitter.part(Region::SAMPLE, 0, None);
    for (column, &output) in (0..).zip(&outline.program.outputs) {
        emitter.steps.push(Step::Output {
            column,
            value: emitter.vars[output],
        });
    }
    Code {
        sample: emitter.steps,
        outputs: outline.program.outputs.len(),
        ..emitter.code
    }
}

struct Emitter<'p> {
    outline: &'p Outline<'p>,
    scopes: &'p Scopes<'p>,
    branches: bool,
    varying: &'p NodeMap<bool>,
    vars: NodeMap<Var>,
    /// Products that their one `Accumulate` computes itself.
    fused: NodeMap<bool>,
    /// Where each table starts among the uniforms.
    tables: FxHashMap<TableId, u32>,
    loops: FxHashMap<Region, u32>,
    /// The loop and the column of each value that goes on a tape.
    taped: FxHashMap<Node, (u32, u32)>,
    code: Code,
    steps: Vec<Step>,
    /// False, which is also zero, and true.
    truths: [Var; 2],
}

/// The lanes for which the current steps run, worked out only as far as something needs them.
struct Mask {
    /// Outside all blocks; None is every lane.
    base: Option<Var>,
    /// For each block around the current step, its condition and its lanes.
    blocks: Vec<(Condition, Option<Var>)>,
}

impl Emitter<'_> {
    fn part(&mut self, region: Region, part: usize, base: Option<Var>) {
        let items = arrange(
            self.outline,
            self.scopes,
            region,
            self.scopes.parts[region.index()][part],
        );
        self.items(
            &items,
            &mut Mask {
                base,
                blocks: vec![],
            },
        );
    }

    fn items(&mut self, items: &[Item], mask: &mut Mask) {
        for item in items {
            match item {
                Item::Node(node) => self.node(*node, mask),
                Item::Block(condition, items) => {
                    mask.blocks.push((*condition, None));
                    // Where a block holds little but another, one test serves both.
                    let largest = items
                        .iter()
                        .filter(|item| matches!(item, Item::Block(..)))
                        .map(|block| self.cost(block))
                        .max();
                    if self.branches && self.cost(item) - largest.unwrap_or(0) >= WORTH_SKIPPING {
                        let any = self.lanes(mask).expect("the mask has a condition");
                        let body = self.nested(|emitter| emitter.items(items, mask));
                        self.steps.push(Step::If { any, body });
                    } else {
                        self.items(items, mask);
                    }
                    mask.blocks.pop();
                }
            }
        }
    }

    fn cost(&self, item: &Item) -> usize {
        match item {
            Item::Block(_, items) => items.iter().map(|item| self.cost(item)).sum(),
            Item::Node(node) => match self.outline.graph[*node] {
                Def::Op(Op::Div | Op::Sqrt, _) | Def::Call(..) | Def::Accumulate { .. } => 3,
                Def::Op(op, _) if op.divides_integers() => WORTH_SKIPPING,
                Def::Load(_, index) if self.varying[index] => 10,
                _ => 1,
            },
        }
    }

    fn lanes(&mut self, mask: &mut Mask) -> Option<Var> {
        mask.blocks
            .iter_mut()
            .fold(mask.base, |outer, (Condition { node, holds }, lanes)| {
                Some(*lanes.get_or_insert_with(|| {
                    let test = if *holds {
                        self.vars[*node]
                    } else {
                        self.op(Op::Not, [self.vars[*node]; 3])
                    };
                    self.within(outer, test)
                }))
            })
    }

    /// `value` in some lanes, and zero or false in the others.
    fn within(&mut self, lanes: Option<Var>, value: Var) -> Var {
        lanes.map_or(value, |lanes| self.op(Op::BitAnd, [lanes, value, lanes]))
    }

    /// The lanes of the current block in which `when` holds.
    fn lanes_of_effect(&mut self, node: Node, when: Node, mask: &mut Mask) -> Option<Var> {
        let lanes = self.lanes(mask);
        if self.scopes.proves(self.scopes.of(node), when) {
            lanes
        } else {
            Some(self.within(lanes, self.vars[when]))
        }
    }

    fn accumulate(&mut self, node: Node, mask: &mut Mask) {
        let Def::Accumulate {
            slots,
            index,
            value,
            scale,
            when,
        } = self.outline.graph[node]
        else {
            return;
        };
        let lanes = self.lanes_of_effect(node, when, mask);
        let is_early = self.varying[scale] || self.varying[index];
        let mut scale =
            (self.outline.graph.constant(scale) != Some(1f32.to_bits())).then(|| self.vars[scale]);
        let early_scale = scale.take_if(|_| is_early);
        let (value, factor) = match self.outline.graph[value] {
            Def::Op(_, [a, b, _]) if self.fused[value] && lanes.is_none() => {
                (self.vars[a], Some(self.vars[b]))
            }
            Def::Op(op, operands) if self.fused[value] => (
                self.op(op, operands.map(|operand| self.vars[operand])),
                None,
            ),
            _ => (self.vars[value], None),
        };
        let value = early_scale.map_or(value, |scale| self.op(Op::Mul, [value, scale, value]));
        let value = self.within(lanes, value);
        self.code.slots = self.code.slots.max((slots.first + slots.len) as usize);
        self.steps.push(Step::Accumulate {
            slots,
            index: (slots.len > 1).then(|| self.vars[index]),
            value,
            factor,
            scale,
        });
    }

    fn node(&mut self, node: Node, mask: &mut Mask) {
        let graph = self.outline.graph;
        let var = |node| self.vars[node];
        let source = match graph[node] {
            Def::Const(bits) => self.uniform(Uniform::Const(bits)),
            Def::Wire(wire) => self.uniform(Uniform::Wire(wire)),
            Def::Input(input) => self.uniform(Uniform::Input(input)),
            Def::Column(column) => {
                self.code.columns = self.code.columns.max(column as usize + 1);
                Source::Column(column)
            }
            Def::Op(..) if self.fused[node] => return,
            Def::Op(_, [when, value, carried]) if self.scopes.updates[node].is_some() => {
                let [value, carried] = [value, carried].map(var);
                let lanes = self
                    .lanes_of_effect(node, when, mask)
                    .unwrap_or(self.truths[1]);
                return self.steps.push(Step::Set(
                    carried,
                    Source::Op(Op::Select, [lanes, value, carried]),
                ));
            }
            Def::Op(Op::Select, [test, yes, no]) if graph.constant(no) == Some(0) => {
                Source::Op(Op::BitAnd, [test, yes, test].map(var))
            }
            Def::Op(op, operands) => Source::Op(op, operands.map(var)),
            Def::Load(table, index) => self.load(table, var(index)),
            Def::LastIteration { of } => Source::Iteration(
                *self
                    .code
                    .revisited
                    .push_mut(self.loops[&graph.region_of(of)]),
            ),
            Def::Recall {
                value, iteration, ..
            } => {
                let (id, column) = self.taped[&value];
                Source::Recall {
                    id,
                    column,
                    iteration: var(iteration),
                }
            }
            Def::Accumulate { .. } => return self.accumulate(node, mask),
            Def::Loop(region) => return self.repeat(region, mask),
            Def::Result { .. } => return self.record(node),
            Def::Carried(..) | Def::Iteration(_) => return,
            Def::Call(func, [operand, _]) => Source::Call(func, var(operand)),
        };
        self.vars[node] = self.set(self.varying[node], source);
        self.record(node);
    }

    fn load(&mut self, table: TableId, index: Var) -> Source {
        let (memory, first, len) = match self.outline.graph[table] {
            Table::Texels {
                channel,
                first,
                len,
                ..
            } => (Memory::Texels(channel), first, len),
            Table::LiveIterations { first, len } => (Memory::LiveIterations, first, len),
            Table::Values(ref entries) => {
                let uniforms = &mut self.code.uniforms;
                let first = *self.tables.entry(table).or_insert_with(|| {
                    uniforms.extend(entries.iter().map(|entry| match *entry {
                        Entry::Const(bits) => Uniform::Const(bits),
                        Entry::Wire(wire) => Uniform::Wire(wire),
                    }));
                    (uniforms.len() - entries.len()) as u32
                });
                (Memory::Uniforms, first, entries.len() as u32)
            }
        };
        Source::Load {
            memory,
            first,
            len,
            index: (len > 1).then_some(index),
        }
    }

    fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Step> {
        let outer = std::mem::take(&mut self.steps);
        write(self);
        std::mem::replace(&mut self.steps, outer)
    }

    fn uniform(&mut self, uniform: Uniform) -> Source {
        self.code.uniforms.push(uniform);
        Source::Load {
            memory: Memory::Uniforms,
            first: self.code.uniforms.len() as u32 - 1,
            len: 1,
            index: None,
        }
    }

    fn op(&mut self, op: Op, operands: [Var; 3]) -> Var {
        self.set(
            operands.iter().any(|&var| self.code.varies(var)),
            Source::Op(op, operands),
        )
    }

    fn set(&mut self, varying: bool, source: Source) -> Var {
        let var = Var(self.code.varying.len() as u32);
        self.code.varying.push(varying);
        if let Source::Load {
            memory, first, len, ..
        } = source
        {
            let extent = &mut self.code.extents[memory.index()];
            *extent = (first as usize + len as usize).max(*extent);
        }
        self.steps.push(Step::Set(var, source));
        var
    }
}
