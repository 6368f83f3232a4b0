//! Runs programs on the processor: tile by tile on the rayon pool, in machine code where the JIT
//! knows the instruction set, and in the interpreter elsewhere or where the system refuses executable memory.

mod chunks;
mod culling;
mod interpreter;
mod jit;
mod machine;

use std::sync::{Arc, OnceLock};

use crate::engine::{
    Batch, Engine, FAN_OUT, Job, Kernel, KernelCache, Outcome, Plan, RunError, SlotMode, TILE,
};
use crate::passes::{Code, schedule};
use chunks::Chunk;
use culling::{Culled, Culler};
pub use jit::InstructionSet;
use jit::Jit;
use machine::{Executable, Form};

/// Collecting a chunk's sums has a cost, so in code with no loop a chunk runs at least this many steps.
const STEPS_IN_A_CHUNK: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cpu {
    /// None is the interpreter.
    pub instructions: Option<InstructionSet>,
}

impl Default for Cpu {
    /// With the [chosen](InstructionSet::chosen) instructions. If that choice is an error, `load` reports it.
    fn default() -> Self {
        Cpu {
            instructions: InstructionSet::chosen().ok().flatten(),
        }
    }
}

impl Engine for Cpu {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        static KERNELS: KernelCache<CpuKernel> = KernelCache::new();
        static CULLERS: KernelCache<Culler> = KernelCache::new();
        InstructionSet::chosen().map_err(RunError::Device)?;
        let load = || {
            let culler = plan.culling.as_ref().map(|culling| {
                CULLERS.get_or_load((self, culling), || {
                    Ok::<_, RunError>(Culler::new(*self, culling, plan.passes))
                })
            });
            let code = Arc::new(schedule(&plan.program, plan.passes));
            Ok(CpuKernel {
                cpu: *self,
                mode: plan.slots,
                gains_from_rows: Jit::gains_from_rows(&code),
                fewest_tiles: match () {
                    _ if culler.is_some() => FAN_OUT,
                    _ if code.tapes.is_empty() => {
                        STEPS_IN_A_CHUNK.div_ceil(code.varying.len()).min(FAN_OUT)
                    }
                    _ => 2,
                },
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
    fewest_tiles: usize,
    /// For any samples, and for those in rows and columns. Each is compiled when it is first run.
    executables: [OnceLock<Executable>; 2],
    culler: Option<Arc<Culler>>,
}

impl CpuKernel {
    fn executable(&self, batch: &Batch) -> &Executable {
        let form = Form {
            mode: self.mode,
            lanes: TILE,
            in_rows: self.gains_from_rows && batch.is_in_rows(),
        };
        let compile = || Executable::new(self.cpu, self.code.clone(), form);
        self.executables[usize::from(form.in_rows)].get_or_init(compile)
    }
}

impl Kernel for CpuKernel {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        let (code, tiles) = (&self.code, job.batch.tiles());
        let widths = [job.batch.width(), self.mode.output_width(code)];
        let mut samples = Batch::zeroed(tiles, widths[1]);
        let run = self.executable(job.batch).start(job);
        let culled = self.culler.as_ref().map(|culler| culler.start(job));

        let work = |chunks: &mut dyn Iterator<Item = Chunk>| {
            let mut machine = run.machine(culled.as_ref().map_or(0, Culled::room))?;
            let mut descent = culled.as_ref().map(Culled::descent).transpose()?;
            let (mut sums, mut done) = (vec![], vec![]);
            for mut chunk in chunks {
                let (first, before) = (chunk.tiles.start, sums.len());
                // Tiles that have lists of their own go one at a time.
                while let Some(Chunk { tiles, outputs }) = chunk.take(if descent.is_some() {
                    1
                } else {
                    self.fewest_tiles
                }) {
                    if tiles.start % self.fewest_tiles == 0 && (job.interrupted)() {
                        return Err(RunError::Interrupted);
                    }
                    if let Some(descent) = &mut descent {
                        descent.install(tiles.start, &mut machine.live_iterations)?;
                    }
                    let columns =
                        &job.batch.columns()[tiles.start * widths[0]..tiles.end * widths[0]];
                    run.tiles(&mut machine, columns, outputs, widths)?;
                }
                run.take_sums(&mut machine, &mut sums);
                done.push((first, before..sums.len()));
            }
            Ok((sums, done))
        };
        let whole = Chunk {
            tiles: 0..tiles,
            outputs: samples.columns_mut(),
        };
        let workers = chunks::deal(whole, self.fewest_tiles, work)
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;

        let mut chunks = vec![];
        for (sums, done) in &workers {
            chunks.extend(
                done.iter()
                    .map(|(first, range)| (first, &sums[range.clone()])),
            );
        }
        chunks.sort_unstable_by_key(|chunk| chunk.0);
        let mut sums = vec![0.0; self.mode.sums(code)];
        for &(slot, sum) in chunks.into_iter().flat_map(|chunk| chunk.1) {
            sums[slot as usize] += f64::from(sum);
        }
        Ok(Outcome { samples, sums })
    }
}

#[cfg(test)]
pub(crate) mod tests;
