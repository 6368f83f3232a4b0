//! Runs scheduled code a step at a time, a tile wide. It is the reference for the JIT.

use super::machine::{Ports, TAPE_LIMIT_BYTES};
use crate::engine::{ITERATION_LIMIT, RunError, TILE};
use crate::ir::Op;
use crate::passes::{Code, Source, Step, Var};

type Lanes = [u32; TILE];

#[derive(Default)]
pub struct Interpreter {
    vars: Vec<Lanes>,
    /// By loop.
    iterations: Vec<u32>,
    tapes: Vec<Vec<Lanes>>,
    iterations_in_all: u32,
}

impl Interpreter {
    /// Only the first `lanes` lanes add to slots.
    pub fn run(
        &mut self,
        code: &Code,
        steps: &[Step],
        lanes: usize,
        ports: &mut Ports,
    ) -> Result<(), RunError> {
        self.vars.resize(code.varying.len(), [0; TILE]);
        self.iterations.resize(code.tapes.len(), 0);
        self.tapes.resize(code.tapes.len(), vec![]);
        self.iterations_in_all = 0;
        self.steps(code, steps, lanes, ports)
    }

    fn var(&self, var: Var) -> &Lanes {
        &self.vars[var.0 as usize]
    }

    fn any(&self, var: Var) -> bool {
        self.var(var).iter().any(|&lane| lane != 0)
    }

    fn steps(
        &mut self,
        code: &Code,
        steps: &[Step],
        lanes: usize,
        ports: &mut Ports,
    ) -> Result<(), RunError> {
        for step in steps {
            match *step {
                Step::Set(var, source) => {
                    self.vars[var.0 as usize] = self.value(code, source, ports)
                }
                Step::Output { column, value } => {
                    ports.outputs[column as usize].0 = self.var(value).map(f32::from_bits)
                }
                Step::Accumulate {
                    slots,
                    index,
                    value,
                    factor,
                    scale,
                } => {
                    for lane in 0..lanes {
                        let float = |var| f32::from_bits(self.var(var)[lane]);
                        let slot = slots.first
                            + index.map_or(0, |index| self.var(index)[lane].min(slots.len - 1));
                        let (value, factor) = (float(value), factor.map_or(1.0, float));
                        let (value, factor) =
                            scale.map_or((value, factor), |scale| (value * factor, float(scale)));
                        ports.accumulate(code, slot as usize, lane, value, factor);
                    }
                }
                Step::Record { id, column, value } => {
                    let (id, lanes) = (id as usize, *self.var(value));
                    self.tapes[id]
                        [self.iterations[id] as usize * code.tapes[id].len() + column as usize] =
                        lanes;
                }
                Step::If { any, ref body } if self.any(any) => {
                    self.steps(code, body, lanes, ports)?
                }
                Step::If { .. } => {}
                Step::Loop {
                    id,
                    ref test,
                    again,
                    ref body,
                } => {
                    let id = id as usize;
                    self.tapes[id].clear();
                    for iteration in 0.. {
                        self.begin_turn(code, id, iteration)?;
                        self.steps(code, test, lanes, ports)?;
                        if !self.any(again) {
                            break;
                        }
                        self.steps(code, body, lanes, ports)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn begin_turn(&mut self, code: &Code, id: usize, iteration: u32) -> Result<(), RunError> {
        self.iterations[id] = iteration;
        self.iterations_in_all += 1;
        self.tapes[id].extend(code.tapes[id].iter().map(|_| [0; TILE]));
        match () {
            _ if self.iterations_in_all >= ITERATION_LIMIT => {
                Err(RunError::Endless(Default::default()))
            }
            _ if size_of_val(&self.tapes[id][..]) > TAPE_LIMIT_BYTES => Err(RunError::TapeFull),
            _ => Ok(()),
        }
    }

    fn value(&self, code: &Code, source: Source, ports: &Ports) -> Lanes {
        match source {
            Source::Copy(var) => *self.var(var),
            Source::Op(op, operands) => apply(op, operands.map(|var| self.var(var))),
            Source::Call(..) => unreachable!("the CPU keeps no function whole"),
            Source::Column(column) => ports.columns[column as usize].0.map(f32::to_bits),
            Source::Load {
                memory,
                first,
                len,
                index,
            } => index
                .map_or([0; TILE], |index| *self.var(index))
                .map(ports.table(memory, first, len)),
            Source::Iteration(id) => [self.iterations[id as usize]; TILE],
            Source::Recall {
                id,
                column,
                iteration,
            } => {
                let entry = self.var(iteration)[0] as usize * code.tapes[id as usize].len()
                    + column as usize;
                self.tapes[id as usize]
                    .get(entry)
                    .copied()
                    .unwrap_or([0; TILE])
            }
        }
    }
}

/// The commonest operations get a loop of their own, which the compiler can vectorise.
fn apply(op: Op, [a, b, c]: [&Lanes; 3]) -> Lanes {
    macro_rules! specialised {
        ($($name:ident)*) => {
            match op {
                $(Op::$name => std::array::from_fn(|lane| Op::$name.eval([a[lane], b[lane], c[lane]])),)*
                _ => std::array::from_fn(|lane| op.eval([a[lane], b[lane], c[lane]])),
            }
        };
    }
    specialised!(Add Sub Mul Div Min Max Fma Sqrt Less LessEq Equal And Not Select BitAnd BitXor)
}
