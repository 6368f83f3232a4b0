//! A scene that counts, in place of drawing, how near a shader comes to undefined behaviour.

use std::sync::Arc;

use super::Scene;
use crate::engine::{Batch, Cancel, Kernel, RunError, SlotMode};
use crate::front::{Check, Inputs};
use crate::ir::{
    Builder, Copier, Def, Func, Node, NodeMap, Op, Outline, Pass, Program, Slots, Value,
};
use crate::{Error, Runtime, Shader, Size};

pub struct Checks {
    scene: Scene,
    kernel: Arc<dyn Kernel>,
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
        let (program, kinds) = shader.lower_checks(free, inputs)?;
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
        let scene = Scene::uncullable(shader, &program, inputs, size, &runtime);
        let kernel = (runtime.engine).load(&scene.plan(false, SlotMode::Summed, Program::clone))?;
        Ok(Some(Checks {
            scene,
            kernel,
            kinds: keep.kept,
        }))
    }

    /// One count for each of [`Self::kinds`], summed over the samples.
    pub fn counts(
        &self,
        values: &[f32],
        batch: &Batch,
        cancel: &Cancel,
    ) -> Result<Vec<f64>, RunError> {
        Ok(self
            .scene
            .run(&*self.kernel, values, &[], batch, cancel)?
            .sums)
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
