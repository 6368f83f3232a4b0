//! Finds the integers that are better computed by scalar code.
//!
//! A loop's iteration leads to an index, and that to the numbers which the iteration works on. In vectors,
//! that chain would wait in line behind the iteration before. As words in the frame, it runs far ahead.

use rustc_hash::FxHashMap;

use crate::cpu::jit::frame::Field;
use crate::ir::Op;
use crate::passes::{Code, Source, Step, Var};

pub struct Words {
    fields: FxHashMap<Var, Field>,
    /// For each loop that goes on while one word is less than another, those two.
    bounds: FxHashMap<u32, [Var; 2]>,
}

impl Words {
    pub fn find(code: &Code) -> Words {
        let definitions = code.definitions();
        let mut is_scalar = vec![false; definitions.len()];
        for (var, source) in definitions
            .iter()
            .enumerate()
            .filter(|&(var, _)| !code.varying[var])
        {
            is_scalar[var] = match *source {
                Some(Source::Iteration(_) | Source::Load { .. }) => true,
                Some(Source::Op(Op::IntAdd | Op::IntSub, [a, b, _])) => {
                    is_scalar[a.0 as usize] && is_scalar[b.0 as usize]
                }
                _ => false,
            };
        }
        let (mut wanted, mut bounds) = (vec![], FxHashMap::default());
        Code::walk(&code.sample, &mut |step| match *step {
            Step::Set(_, Source::Load { index, .. }) | Step::Accumulate { index, .. } => {
                wanted.extend(index)
            }
            Step::Set(_, Source::Recall { iteration, .. }) => wanted.push(iteration),
            Step::Loop { id, again, .. }
                if let Some(Source::Op(Op::IntLess, [a, b, _])) = definitions[again.0 as usize]
                    && is_scalar[a.0 as usize]
                    && is_scalar[b.0 as usize] =>
            {
                wanted.extend([a, b]);
                bounds.insert(id, [a, b]);
            }
            _ => {}
        });
        let mut fields = FxHashMap::default();
        while let Some(var) = wanted.pop() {
            if is_scalar[var.0 as usize] && !fields.contains_key(&var) {
                fields.insert(var, Field::word(code, fields.len()));
                wanted.extend(
                    definitions[var.0 as usize]
                        .into_iter()
                        .flat_map(Source::reads),
                );
            }
        }
        Words { fields, bounds }
    }

    pub fn count(&self) -> usize {
        self.fields.len()
    }

    pub fn field(&self, var: Var) -> Option<Field> {
        self.fields.get(&var).copied()
    }

    pub fn bounds(&self, id: u32) -> Option<[Field; 2]> {
        Some(self.bounds.get(&id)?.map(|var| self.fields[&var]))
    }
}
