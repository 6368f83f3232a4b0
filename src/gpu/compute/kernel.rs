//! A program's pipelines, and how a job is cut up for them.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use wgpu::ComputePipeline;

use super::context::{Context, compile};
use super::memory::tape_status;
use super::piece::{Ending, FEWEST_WORKGROUPS, Piece};
use super::program::Program;
use super::{guarded, lock, wgsl};
use crate::engine::{Batch, FAN_OUT, Job, Kernel, Outcome, Plan, RunError, TILE};
use crate::gpu::GpuError;

/// Enough to fill a large GPU a few times over. Beyond that, each takes several tiles.
const MOST_WORKGROUPS: usize = 1 << 12;
/// No limit on a thread's memory is published, and NVIDIA's driver loses the device at about twice this.
const MOST_TAPE_WORDS: usize = 1 << 11;
/// Drivers take minutes over more, and then spill more registers than a thread has memory for.
const MOST_VARIABLES: usize = 24_000;

pub struct GpuKernel {
    pub context: Arc<Context>,
    pub program: Program,
    /// `judge` and `gather`, if loops are culled.
    pub cull: Option<[ComputePipeline; 2]>,
    /// How many workgroups were last found to take a short enough time.
    pub pace: AtomicUsize,
    sample: Mutex<Taped>,
}

/// The main pipeline, with the turns that each of its tapes holds.
struct Taped {
    pipeline: ComputePipeline,
    turns: Vec<u32>,
}

impl Taped {
    fn new(context: &Context, program: &Program, turns: Vec<u32>) -> Result<Taped, GpuError> {
        let tapes = program.code.tapes.iter().zip(&turns);
        let words = tapes.map(|(vars, &turns)| vars.len() * turns as usize);
        if words.sum::<usize>() > MOST_TAPE_WORDS {
            return Err(GpuError::TapeFull);
        }
        let text = wgsl::sample(&context.gpu, program, &turns);
        let [pipeline] = compile(&context.gpu, &context.layout, &text, ["sample"])?;
        Ok(Taped { pipeline, turns })
    }
}

impl GpuKernel {
    pub fn new(context: &Arc<Context>, plan: &Plan) -> Result<GpuKernel, GpuError> {
        let program = Program::new(plan, context.bundle);
        if program.code.varying.len() > MOST_VARIABLES {
            return Err(GpuError::TooLong);
        }
        let cull = program.lists.as_ref().map(|lists| {
            let text = wgsl::cull(&context.gpu, lists, program.code.uniforms.len());
            compile(&context.gpu, &context.layout, &text, ["judge", "gather"])
        });
        Ok(GpuKernel {
            context: context.clone(),
            cull: cull.transpose()?,
            pace: AtomicUsize::new(FEWEST_WORKGROUPS),
            sample: Mutex::new(Taped::new(context, &program, program.likely_turns())?),
            program,
        })
    }

    /// The most workgroups whose partial sums fit: a power of two.
    pub fn most_workgroups(&self) -> usize {
        let words = self.program.summed_slots() * self.program.bundle.most_in_a_tile();
        let fitting = self.context.buffer_words / 2 / words.max(1);
        1 << fitting.clamp(1, MOST_WORKGROUPS).ilog2()
    }

    /// Runs of tiles, each small enough for the device's buffers.
    fn pieces(&self, batch: &Batch) -> impl Iterator<Item = Range<usize>> {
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
        let lengthened = |(id, &turns): (usize, &u32)| match status[tape_status(id)] {
            needed if needed > turns => needed + needed / 4,
            _ => turns,
        };
        let turns: Vec<u32> = taped.turns.iter().enumerate().map(lengthened).collect();
        if turns != taped.turns {
            *taped = Taped::new(&self.context, &self.program, turns)?;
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
        for tiles in self.pieces(job.batch) {
            loop {
                let pipeline = lock(&self.sample).pipeline.clone();
                let run = || Piece::new(self, job, tiles.clone()).run(&pipeline, &mut outcome);
                match guarded(&self.context.gpu, run)? {
                    Ending::Done(workspace) => {
                        break lock(&self.context.workspaces).push(workspace);
                    }
                    Ending::Interrupted => return Err(RunError::Interrupted),
                    Ending::TapesTooShort(status) => self.lengthen_tapes(&status)?,
                }
            }
        }
        Ok(outcome)
    }
}
