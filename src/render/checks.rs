//! A scene that counts, in place of drawing, how near a shader comes to undefined behaviour.

use std::sync::Arc;

use super::Scene;
use super::buffers::{Buffers, drawn_channels};
use crate::engine::{Batch, Cancel, Kernel, RunError, SlotMode};
use crate::front::{Check, Inputs, Pipeline, Step};
use crate::ir::{
    Builder, Copier, Def, Func, Node, NodeMap, Op, Outline, Pass, Program, Slots, Value,
};
use crate::{Error, Runtime, Shader, Size};

type Counter = (Scene, Arc<dyn Kernel>);

pub struct Checks {
    /// The passes that have checks. They are checked in the last frame.
    passes: Vec<Counter>,
    buffers: Option<Arc<Buffers>>,
    /// What each count is of.
    pub kinds: Vec<Check>,
}

impl Checks {
    /// The checks whose outcome a free wire can change, if there are any. They run on the CPU.
    pub fn new(
        shader: &Shader,
        free: &[bool],
        inputs: &Inputs,
        size: Size,
    ) -> Result<Option<Checks>, Error> {
        let pipeline = Arc::new(shader.pipeline(inputs, size)?);
        let (mut passes, mut kinds) = (vec![], vec![]);
        for (pass, shader) in shader.passes().enumerate() {
            if pass == pipeline.shown().pass || pipeline.is_read(pass) {
                passes.extend(Checks::of_pass(&shader, free, &pipeline, pass, &mut kinds)?);
            }
        }
        let reads_buffers = |(scene, _): &Counter| drawn_channels(&scene.program).contains(&true);
        let buffers = match passes.iter().any(reads_buffers) {
            true => Scene::new(shader, free, inputs, size, &Runtime::default())?.buffers,
            false => None,
        };
        Ok((!kinds.is_empty()).then_some(Checks {
            passes,
            buffers,
            kinds,
        }))
    }

    /// Appends what the pass counts to `counted`.
    fn of_pass(
        shader: &Shader,
        free: &[bool],
        pipeline: &Arc<Pipeline>,
        pass: usize,
        counted: &mut Vec<Check>,
    ) -> Result<Option<Counter>, Error> {
        let (program, kinds) = shader.lower_checks(free, &pipeline.stages[pass].bindings)?;
        let outline = Outline::new(&program);
        let (graph, runtime) = (outline.graph, Runtime::default());
        // A marked integer has its range from its author, who so allows the loops that it counts.
        let is_integer = |node| matches!(graph[node], Def::Call(Func::ToInt, [wire, _]) if graph.reads_wire(wire));
        let moves = outline.spread(|node, set| {
            !is_integer(node) && (graph.reads_wire(node) || outline.reads(node, set))
        });
        let mut keep = Keep {
            is_bounded: outline.spread(|node, set| match graph[node] {
                Def::Op(Op::And, [a, b, _]) => set[a] || set[b],
                Def::Op(Op::Or, [a, b, _]) => set[a] && set[b],
                _ => !moves[node],
            }),
            moves,
            all: kinds,
            kept: vec![],
        };
        let builder = Builder::after(graph, runtime.passes.folding());
        let program = Copier::new(&outline, &builder).run(&mut keep);
        if keep.kept.is_empty() {
            return Ok(None);
        }
        let scene = Scene::uncullable(shader, &program, pipeline, pass, &runtime);
        let kernel = (runtime.engine).load(&scene.plan(false, SlotMode::Summed, Program::clone))?;
        counted.extend(keep.kept);
        Ok(Some((scene, kernel)))
    }

    /// One count for each of [`Self::kinds`], summed over the samples.
    pub fn counts(
        &self,
        values: &[f32],
        batch: &Batch,
        cancel: &Cancel,
    ) -> Result<Vec<f64>, RunError> {
        let drawn = self.buffers.as_ref().map(|it| it.drawn(values, cancel));
        let (drawn, mut counts) = (drawn.transpose()?.unwrap_or_default(), vec![]);
        for (scene, kernel) in &self.passes {
            let step = Step {
                pass: scene.pass,
                age: 0,
            };
            let scene = scene.in_step(&scene.pipeline, step, &drawn);
            counts.extend(scene.run(&**kernel, values, &[], batch, cancel)?.sums);
        }
        Ok(counts)
    }
}

/// Drops the checks that no wire can change, and renumbers the others.
struct Keep {
    moves: NodeMap<bool>,
    /// The conditions that imply one which no wire moves. A loop that goes on under such a condition,
    /// as a ray marcher with a fixed count does, cannot be made longer than its author allowed.
    is_bounded: NodeMap<bool>,
    all: Vec<Check>,
    kept: Vec<Check>,
}

impl<'b> Pass<'b> for Keep {
    fn rewrite(&mut self, copier: &mut Copier<'b>, node: Node) -> Value<'b> {
        let (graph, to) = (copier.from.graph, copier.to);
        let Def::Accumulate {
            slots, value, when, ..
        } = graph[node]
        else {
            return copier.copy(self, node);
        };
        let check = self.all[slots.first as usize];
        let matters = match check {
            Check::Undefined => self.moves[value] || self.moves[when],
            Check::Below | Check::Above => self.moves[value],
            Check::Iterations => graph[value]
                .operands()
                .next()
                .is_some_and(|again| !self.is_bounded[again]),
        };
        if matters {
            let first = self.kept.len() as u32;
            self.kept.push(check);
            to.accumulate(
                Slots { first, len: 1 },
                to.bits(0),
                copier.get(value),
                copier.get(when),
            );
        }
        to.bits(0)
    }
}
