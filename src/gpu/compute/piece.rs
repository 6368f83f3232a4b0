//! Runs as many tiles as fit the buffers, in submissions short enough to keep a desktop smooth.
//!
//! Each workgroup has its own tiles and partial sums, so where the cuts fall changes no result.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use wgpu::{CommandEncoder, ComputePipeline};

use super::kernel::GpuKernel;
use super::lock;
use super::memory::{HEADER_WORDS, Header, Needs, STATUS_WORDS, Workspace};
use crate::engine::{FAN_OUT, Job, Outcome, SlotMode, TILE};
use crate::gpu::GpuError;

/// Fewer would take no less time, since they run side by side.
pub const FEWEST_WORKGROUPS: usize = 256;
/// What a submission should take.
const SHORT: Duration = Duration::from_millis(25);
/// Within every device's limit on the workgroups along one axis.
const WIDEST_DISPATCH: usize = 1 << 15;

pub enum Ending {
    /// Only then is the workspace clean enough to be used again.
    Done(Workspace),
    Interrupted,
    /// With the status words.
    TapesTooShort(Vec<u32>),
}

pub struct Piece<'a> {
    kernel: &'a GpuKernel,
    job: &'a Job<'a>,
    tiles: Range<usize>,
    header: Header,
    uniforms: Vec<u32>,
    needs: Needs,
    workspace: Workspace,
    bindings: wgpu::BindGroup,
}

impl<'a> Piece<'a> {
    pub fn new(kernel: &'a GpuKernel, job: &'a Job<'a>, tiles: Range<usize>) -> Self {
        let (context, program) = (&kernel.context, &kernel.program);
        let share = tiles.len().div_ceil(kernel.most_workgroups());
        let bundles = tiles.len().div_ceil(share) * program.bundle.most_in_a_tile();
        let (rows, slots) = (bundles.next_multiple_of(4), program.summed_slots());
        let mut uniforms = job.uniforms(&program.code);
        let tests = program.lists.iter();
        uniforms.extend(tests.flat_map(|lists| job.uniforms(&lists.test)));
        let needs = Needs {
            uniforms: HEADER_WORDS + uniforms.len(),
            live_turns: tiles.len() * program.live_stride(),
            outputs: tiles.len() * program.output_width() * TILE,
            partial_sums: rows * slots,
            summary: STATUS_WORDS + slots,
        };
        let old = lock(&context.workspaces).pop();
        let workspace = Workspace::new(&context.gpu, &needs, old);
        let resident = context.resident(job, &tiles, program.lists.is_some());
        Piece {
            kernel,
            job,
            header: Header {
                one: 1.0,
                minus_zero: -0.0,
                tiles: tiles.len() as u32,
                share: share as u32,
                first_tile: 0,
                width: job.batch.width() as u32,
                rows: rows as u32,
                slots: slots as u32,
            },
            tiles,
            uniforms,
            needs,
            bindings: workspace.bind(&context.gpu, &context.layout, &resident),
            workspace,
        }
    }

    /// Puts this piece's part into `outcome` if it ends as done.
    pub fn run(self, sample: &ComputePipeline, outcome: &mut Outcome) -> Result<Ending, GpuError> {
        let (context, read_back) = (&self.kernel.context, &self.workspace.read_back);
        let (mut first, share) = (0, self.header.share as usize);
        while first < self.tiles.len() {
            if (self.job.interrupted)() {
                return Ok(Ending::Interrupted);
            }
            let (began, pace) = (Instant::now(), self.kernel.pace.load(Relaxed));
            let slice = first..self.tiles.len().min(first + pace * share);
            first = slice.end;
            let words = self.submit(sample, &slice);
            let view = context.gpu.read(read_back, 4 * words as u64)?;
            let (status, results) = bytemuck::cast_slice(&view).split_at(STATUS_WORDS);
            match status {
                [1, ..] => return Err(GpuError::LoopsCutShort),
                _ if status != [0; STATUS_WORDS] => {
                    return Ok(Ending::TapesTooShort(status.to_vec()));
                }
                _ if first == self.tiles.len() => self.deliver(results, outcome),
                _ => {}
            }
            drop(view);
            read_back.unmap();
            let pace = match began.elapsed() {
                time if time > 2 * SHORT => (pace / 2).max(FEWEST_WORKGROUPS),
                time if time < SHORT / 2 && slice.len() == pace * share => 2 * pace,
                _ => pace,
            };
            self.kernel.pace.store(pace, Relaxed);
        }
        Ok(Ending::Done(self.workspace))
    }

    /// Starts some tiles, and gives the words to read back: the status, and after the last, all.
    fn submit(&self, sample: &ComputePipeline, slice: &Range<usize>) -> usize {
        let (gpu, workspace, needs) = (&self.kernel.context.gpu, &self.workspace, &self.needs);
        let header = Header {
            first_tile: slice.start as u32,
            ..self.header
        };
        let uniforms = [
            bytemuck::bytes_of(&header),
            bytemuck::cast_slice(&self.uniforms),
        ];
        gpu.queue
            .write_buffer(&workspace.uniforms, 0, &uniforms.concat());
        let bytes = |words: usize| 4 * words as u64;
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        if slice.start == 0 && self.kernel.program.slots == SlotMode::PerSample {
            encoder.clear_buffer(&workspace.outputs, 0, Some(bytes(needs.outputs)));
        }
        let is_last = slice.end == self.tiles.len();
        self.dispatch(&mut encoder, sample, slice.len(), is_last);
        let (summary, outputs) = if is_last {
            (needs.summary, needs.outputs)
        } else {
            (STATUS_WORDS, 0)
        };
        let copies = [
            (&workspace.summary, 0, summary),
            (&workspace.outputs, summary, outputs),
        ];
        for (from, to, words) in copies.into_iter().filter(|copy| copy.2 > 0) {
            encoder.copy_buffer_to_buffer(from, 0, &workspace.read_back, bytes(to), bytes(words));
        }
        gpu.queue.submit([encoder.finish()]);
        summary + outputs
    }

    fn dispatch(
        &self,
        encoder: &mut CommandEncoder,
        sample: &ComputePipeline,
        tiles: usize,
        is_last: bool,
    ) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.bindings, &[]);
        let mut dispatch = |pipeline, across: usize, up: usize| {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(across as u32, up as u32, 1);
        };
        if let (Some([judge, gather]), Some(lists)) =
            (&self.kernel.cull, &self.kernel.program.lists)
        {
            let groups = tiles.div_ceil(FAN_OUT);
            dispatch(judge, groups, lists.entries().div_ceil(TILE));
            dispatch(gather, groups, 1);
        }
        dispatch(sample, tiles.div_ceil(self.header.share as usize), 1);
        let slots = self.header.slots as usize;
        if is_last && slots > 0 {
            let up = slots.div_ceil(WIDEST_DISPATCH);
            dispatch(&self.kernel.context.total, slots.div_ceil(up), up);
        }
    }

    fn deliver(&self, results: &[u32], outcome: &mut Outcome) {
        let (sums, outputs) = bytemuck::cast_slice::<_, f32>(results).split_at(outcome.sums.len());
        for (total, &sum) in outcome.sums.iter_mut().zip(sums) {
            *total += f64::from(sum);
        }
        let width = outcome.samples.width();
        let columns = &mut outcome.samples.columns_mut()[self.tiles.start * width..];
        bytemuck::cast_slice_mut(columns)[..outputs.len()].copy_from_slice(outputs);
    }
}
