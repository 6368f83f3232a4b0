//! Questions about an objective, other than its value and its derivatives.

use super::loss::COLOUR;
use super::{Level, Objective};
use crate::engine::{RunError, TILE};
use crate::ir::{Def, Entry, Func, Node, Op, Outline, Table};
use crate::render::{GIVEN, WEIGHT};

impl Objective {
    pub(crate) fn has_buffers(&self) -> bool {
        self.shader.source().has_buffers()
    }

    /// For each of so many wires, whether it reaches the picture through sums, products and clamps alone.
    pub(crate) fn linear_wires(&self, count: usize) -> Vec<bool> {
        let outline = Outline::new(&self.views[0].derivatives.scene.program);
        let graph = outline.graph;
        let bent_operands = |node: Node| match graph[node] {
            Def::Op(Op::Mul | Op::Fma | Op::Fnma, [a, b, _]) if a == b => vec![a],
            Def::Op(Op::Div, [_, divisor, _]) => vec![divisor],
            Def::Op(
                Op::Add | Op::Sub | Op::Mul | Op::Fma | Op::Fnma | Op::Min | Op::Max | Op::Select,
                _,
            )
            | Def::Call(Func::Neg | Func::Surrogate, _)
            | Def::Result { .. } => vec![],
            def => def.operands().collect(),
        };
        let sources = |node: Node| match graph[node] {
            Def::Carried(..) => graph.carried(node).to_vec().into_iter(),
            def => def.operands().collect::<Vec<_>>().into_iter(),
        };
        let bent = outline.upstream(
            outline.live().iter().copied().flat_map(bent_operands),
            sources,
        );
        let mut linear = vec![true; count];
        for &node in outline.live().iter().filter(|&&node| bent[node]) {
            match graph[node] {
                Def::Wire(wire) => linear[wire as usize] = false,
                Def::Load(table, _) if let Table::Values(entries) = &graph[table] => {
                    for entry in entries.iter() {
                        if let Entry::Wire(wire) = *entry {
                            linear[wire as usize] = false;
                        }
                    }
                }
                _ => {}
            }
        }
        let behind = self.views[0].derivatives.scene.buffer_wires();
        behind.iter().for_each(|&wire| linear[wire] = false);
        linear
    }

    /// The squared error in each ninth of the first target, row by row from the top.
    pub(crate) fn errors_by_ninth(
        &self,
        level: &Level,
        values: &[f32],
    ) -> Result<[f64; 9], RunError> {
        let (view, batch) = (&self.views[0], &level.samplings[0].batch);
        let (outputs, size) = (
            view.derivatives.evaluate(values, batch)?,
            view.picture.frame(),
        );
        let mut errors = [0.0; 9];
        for sample in 0..batch.tiles() * TILE {
            let [x, y] = batch.read(sample, 0);
            let third = |at: f32, pixels: u32| ((3.0 * at / pixels as f32) as usize).min(2);
            let channels = outputs
                .read::<3>(sample, COLOUR)
                .into_iter()
                .zip(batch.read::<3>(sample, GIVEN));
            let squared: f32 = channels.map(|(drawn, given)| (drawn - given).powi(2)).sum();
            errors[3 * (2 - third(y, size.height)) + third(x, size.width)] +=
                f64::from(squared * batch.get(sample, WEIGHT).powi(2));
        }
        Ok(errors)
    }
}
