//! Computes on the host what is the same for every sample.
//!
//! A kernel then reads such a value from uniform memory, where it takes no thread's time or register.

use rustc_hash::FxHashSet;

use crate::engine::Job;
use crate::passes::{Code, Memory, Source, Step, Var};

pub struct HostSetup {
    /// The steps that have left the code's set-up, and the loads that they may read, in order.
    steps: Vec<(Var, Source)>,
    /// Those of their variables that the code still reads. They follow its own uniforms.
    passed: Vec<Var>,
}

impl HostSetup {
    /// Takes the steps that need no loop, branch or texture.
    pub fn take(code: &mut Code) -> HostSetup {
        let (definitions, mut known, mut steps) =
            (code.definitions(), FxHashSet::default(), vec![]);
        code.setup.retain(|step| {
            let Step::Set(var, source) = *step else {
                return true;
            };
            if definitions[var.0 as usize].is_none()
                || !source.reads().all(|read| known.contains(&read))
            {
                return true;
            }
            let stays = match source {
                Source::Op(..) => false,
                Source::Load {
                    memory: Memory::Uniforms,
                    index,
                    ..
                } => index.is_none(),
                _ => return true,
            };
            known.insert(var);
            steps.push((var, source));
            stays
        });

        let mut read = FxHashSet::default();
        code.walk_all(&mut |step| read.extend(step.reads()));
        let is_passed = |&&(var, source): &&(Var, Source)| {
            read.contains(&var) && source.reads().next().is_some()
        };
        let passed: Vec<Var> = steps.iter().filter(is_passed).map(|step| step.0).collect();
        let load = |(first, &var)| {
            Step::Set(
                var,
                Source::Load {
                    memory: Memory::Uniforms,
                    first,
                    len: 1,
                    index: None,
                },
            )
        };
        code.setup
            .splice(..0, (code.uniforms.len() as u32..).zip(&passed).map(load));
        HostSetup { steps, passed }
    }

    /// How many words [`Self::uniforms`] gives.
    pub fn words(&self, code: &Code) -> usize {
        code.uniforms.len() + self.passed.len()
    }

    /// The uniform memory that the code reads, now that it has lost these steps.
    pub fn uniforms(&self, code: &Code, job: &Job) -> Vec<u32> {
        let mut uniforms = job.uniforms(code);
        let mut values = vec![0; code.varying.len()];
        for &(Var(var), source) in &self.steps {
            let value = |Var(var)| values[var as usize];
            values[var as usize] = match source {
                Source::Op(op, operands) => op.eval(operands.map(value)),
                Source::Load {
                    first, len, index, ..
                } => uniforms[(first + index.map_or(0, value).min(len - 1)) as usize],
                _ => unreachable!("no other step is taken"),
            };
        }
        uniforms.extend(self.passed.iter().map(|&Var(var)| values[var as usize]));
        uniforms
    }
}
