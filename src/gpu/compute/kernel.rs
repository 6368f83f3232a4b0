//! A program's pipelines, and how a job is cut up for them.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::chunk::{Chunk, Ending};
use super::compiler::Pipelines;
use super::context::Context;
use super::memory::tape_status;
use super::pace::Pace;
use super::program::{Arithmetic, Program};
use super::wgsl;
use crate::engine::{Batch, FAN_OUT, Job, Kernel, Outcome, Plan, RunError, TILE};
use crate::gpu::{GpuError, lock};

/// Enough to fill a large GPU a few times over. Beyond that, each takes several tiles.
const MOST_WORKGROUPS: usize = 1 << 12;
/// No limit on a thread's memory is published, and NVIDIA's driver loses the device at about twice this.
const MOST_TAPE_WORDS: usize = 1 << 11;
/// Drivers take minutes over more, and then spill more registers than a thread has memory for.
const MOST_VARIABLES: usize = 24_000;

pub struct GpuKernel {
    pub(super) program: Program,
    /// `judge` and `gather`, if loops are culled.
    pub(super) cull: Option<Pipelines<2>>,
    pub(super) pace: Mutex<Pace>,
    sample: Mutex<Taped>,
    /// Dropped last, so that it does not wait for pipelines that nobody wants.
    pub(super) context: Arc<Context>,
}

/// The main pipeline, with the iterations that each of its tapes holds.
struct Taped {
    pipeline: Pipelines<1>,
    iterations: Vec<u32>,
}

impl Taped {
    fn new(context: &Context, program: &Program, iterations: Vec<u32>) -> Result<Taped, GpuError> {
        let tapes = program.code.tapes.iter().zip(&iterations);
        let words = tapes.map(|(vars, &iterations)| vars.len() * iterations as usize);
        if words.sum::<usize>() > MOST_TAPE_WORDS {
            return Err(GpuError::TapeFull);
        }
        let text = wgsl::sample(&context.gpu, program, &iterations);
        let pipeline = context.compiler.start(text, ["sample"])?;
        Ok(Taped {
            pipeline,
            iterations,
        })
    }
}

impl GpuKernel {
    pub(super) fn new(context: &Arc<Context>, plan: &Plan) -> Result<GpuKernel, GpuError> {
        let program = Program::new(plan, context.bundle);
        if program.code.varying.len() > MOST_VARIABLES {
            return Err(GpuError::TooLong);
        }
        let cull = program.lists.as_ref().map(|lists| {
            let text = wgsl::cull(&context.gpu, lists, program.first_test_word());
            context.compiler.start(text, ["judge", "gather"])
        });
        Ok(GpuKernel {
            context: context.clone(),
            cull: cull.transpose()?,
            pace: Mutex::new(Pace::new(context.submission_work)),
            sample: Mutex::new(Taped::new(context, &program, program.likely_iterations())?),
            program,
        })
    }

    /// Whether its results may differ from the CPU's in more than the order of their sums.
    pub fn approximates(&self) -> bool {
        self.program.arithmetic == Arithmetic::Approximate
    }

    /// Whether a job would have to wait long for the driver.
    pub fn is_held_up(&self) -> bool {
        let is_compiled =
            lock(&self.sample).pipeline.are_ready() && self.cull.iter().all(Pipelines::are_ready);
        !is_compiled || self.context.submitter.is_stalled()
    }

    /// The most workgroups whose partial sums fit: a power of two.
    pub(super) fn most_workgroups(&self) -> usize {
        let words = self.program.summed_slots() * self.program.bundle.most_in_a_tile();
        let fitting = self.context.buffer_words / 2 / words.max(1);
        1 << fitting.clamp(1, MOST_WORKGROUPS).ilog2()
    }

    /// Runs of tiles, each small enough for the device's buffers.
    fn chunks(&self, batch: &Batch) -> impl Iterator<Item = Range<usize>> {
        let columns = batch.width().max(self.program.output_width());
        let words = (columns * TILE).max(self.program.live_stride());
        let fitting = self.context.buffer_words / words.max(1);
        let tiles = 1
            << fitting
                .clamp(FAN_OUT, FAN_OUT * self.most_workgroups())
                .ilog2();
        let firsts = (0..batch.tiles()).step_by(tiles);
        firsts.map(move |first| first..batch.tiles().min(first + tiles))
    }

    /// Compiles again with tapes as long as a run's status asks, unless another run has done so.
    fn lengthen_tapes(&self, status: &[u32]) -> Result<(), GpuError> {
        let mut taped = lock(&self.sample);
        let lengthened = |spare: fn(u32) -> u32| -> Vec<u32> {
            let iterations = |(id, &iterations): (usize, &u32)| match status[tape_status(id)] {
                needed if needed > iterations => needed + spare(needed),
                _ => iterations,
            };
            taped
                .iterations
                .iter()
                .enumerate()
                .map(iterations)
                .collect()
        };
        let (roomy, tight) = (lengthened(|needed| needed / 4), lengthened(|_| 0));
        if tight != taped.iterations {
            let compile = |iterations| Taped::new(&self.context, &self.program, iterations);
            *taped = compile(roomy).or_else(|_| compile(tight))?;
        }
        Ok(())
    }
}

impl Kernel for GpuKernel {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        let mut outcome = Outcome {
            samples: Batch::zeroed(job.batch.tiles(), self.program.output_width()),
            sums: vec![0.0; self.program.summed_slots()],
        };
        let gpu = &self.context.gpu;
        for tiles in self.chunks(job.batch) {
            loop {
                let pipeline = lock(&self.sample).pipeline.clone();
                let [sample] = pipeline.wait(job.interrupted)?;
                let chunk = gpu.checked(|| Chunk::new(self, job, tiles.clone()))?;
                match chunk.run(&sample, &mut outcome)? {
                    Ending::Done => break,
                    Ending::PaceTooQuick => {}
                    Ending::TapesTooShort(status) => self.lengthen_tapes(&status)?,
                }
            }
        }
        Ok(outcome)
    }
}
