//! Runs programs on the processor: tile by tile on the rayon pool, in machine code where the JIT
//! knows the instruction set, and in the interpreter elsewhere.

mod culling;
mod interpreter;
mod jit;
mod machine;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::engine::{
    Batch, Column, Engine, FAN_OUT, Job, Kernel, KernelCache, Outcome, Plan, RunError, SlotMode,
    TILE,
};
use crate::passes::{Code, schedule};
use culling::{Culled, Culler};
pub use jit::InstructionSet;
use jit::Jit;
use machine::{Executable, Form};

/// A batch is cut into about this many shares, whatever the number of threads, so that sums are
/// always made in the same order.
const SHARES: usize = 64;
/// Lanes sum in f32 within a share, which limits its size.
const MOST_TILES_IN_A_SHARE: usize = 256;
const FEWEST_TILES_IN_A_SHARE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cpu {
    /// None is the interpreter.
    pub instructions: Option<InstructionSet>,
}

impl Default for Cpu {
    fn default() -> Self {
        Cpu {
            instructions: InstructionSet::available().next(),
        }
    }
}

impl Engine for Cpu {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        static KERNELS: KernelCache<CpuKernel> = KernelCache::new();
        static CULLERS: KernelCache<Culler> = KernelCache::new();
        let load = || {
            let culler = plan.culling.as_ref().map(|culling| {
                CULLERS.get_or_load((self, culling), || Culler::new(*self, culling, plan.passes))
            });
            let code = Arc::new(schedule(&plan.program, plan.passes));
            Ok(CpuKernel {
                cpu: *self,
                mode: plan.slots,
                gains_from_rows: Jit::gains_from_rows(&code),
                code,
                executables: Default::default(),
                culler: culler.transpose()?,
            })
        };
        Ok(KERNELS.get_or_load::<RunError>((self, plan), load)?)
    }
}

struct CpuKernel {
    cpu: Cpu,
    code: Arc<Code>,
    mode: SlotMode,
    gains_from_rows: bool,
    /// For any samples, and for those in rows and columns. Each is compiled when it is first run.
    executables: [OnceLock<Result<Executable, RunError>>; 2],
    culler: Option<Arc<Culler>>,
}

impl CpuKernel {
    fn executable(&self, batch: &Batch) -> Result<&Executable, RunError> {
        let form = Form {
            mode: self.mode,
            lanes: TILE,
            in_rows: self.gains_from_rows && batch.is_in_rows(),
        };
        let compile = || Executable::new(self.cpu, self.code.clone(), form);
        self.executables[usize::from(form.in_rows)]
            .get_or_init(compile)
            .as_ref()
            .map_err(RunError::clone)
    }
}

impl Kernel for CpuKernel {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        let (code, tiles) = (&self.code, job.batch.tiles());
        let summed = self.mode == SlotMode::Summed;
        let width = code.outputs + if summed { 0 } else { code.slots };
        let widths = [job.batch.width(), width];
        let mut samples = Batch::zeroed(tiles, width);
        let run = self.executable(job.batch)?.start(job);
        let culled = self
            .culler
            .as_ref()
            .map(|culler| culler.start(job))
            .transpose()?;

        let unit = if culled.is_some() {
            FAN_OUT
        } else {
            FEWEST_TILES_IN_A_SHARE
        };
        let share = tiles
            .div_ceil(SHARES)
            .clamp(1, MOST_TILES_IN_A_SHARE)
            .next_multiple_of(unit);
        let mut outputs = samples.columns_mut().chunks_mut((share * width).max(1));
        let shares: Vec<(usize, &mut [Column])> = (0..tiles)
            .step_by(share)
            .map(|first| (first, outputs.next().unwrap_or_default()))
            .collect();
        let run_share = |(first, outputs): (usize, &mut [Column])| {
            let mut machine = run.machine(culled.as_ref().map_or(0, Culled::room))?;
            for group in (first..tiles.min(first + share)).step_by(FAN_OUT) {
                if (job.interrupted)() {
                    return Err(RunError::Interrupted);
                }
                let verdicts = culled
                    .as_ref()
                    .map(|culled| culled.group(group / FAN_OUT))
                    .transpose()?;
                let end = tiles.min(group + FAN_OUT).min(first + share);
                // Tiles that have lists of their own go one at a time.
                let together = if verdicts.is_some() { 1 } else { end - group };
                for tile in (group..end).step_by(together) {
                    if let Some(verdicts) = &verdicts {
                        verdicts.install(tile - group, &mut machine.live_turns);
                    }
                    let columns = &job.batch.columns()[tile * widths[0]..][..together * widths[0]];
                    run.tiles(
                        &mut machine,
                        columns,
                        &mut outputs[(tile - first) * width..],
                        widths,
                    )?;
                }
            }
            Ok(run.take_sums(&mut machine))
        };
        let partial: Vec<_> = shares
            .into_par_iter()
            .map(run_share)
            .collect::<Result<_, _>>()?;

        let mut sums = vec![0.0; if summed { code.slots } else { 0 }];
        partial
            .into_iter()
            .flatten()
            .for_each(|(slot, sum)| sums[slot as usize] += f64::from(sum));
        Ok(Outcome { samples, sums })
    }
}

#[cfg(test)]
mod tests;
