//! Runs as many tiles as fit the buffers, in dispatches short enough to keep a desktop smooth.
//!
//! Each workgroup has its own tiles and partial sums, so where the cuts fall changes no result.

use std::ops::Range;

use wgpu::ComputePipeline;

use super::bindings::Bindings;
use super::kernel::GpuKernel;
use super::memory::{
    HEADER_WORDS, Header, LOOPS_CUT_SHORT, OUT_OF_WORK, Parts, STATUS_WORDS, Workspace,
};
use super::pace::Pace;
use super::submitter::Dispatch;
use crate::engine::{FAN_OUT, Job, Outcome, RunError, SlotMode, TILE};
use crate::gpu::{GpuError, lock};

/// Within every device's limit on the workgroups along one axis.
const WIDEST_DISPATCH: usize = 1 << 15;

pub enum Ending {
    Done,
    /// A thread used up its allowance of work, and the pace now gives it more.
    PaceTooQuick,
    /// With the status words.
    TapesTooShort(Vec<u32>),
}

pub struct Chunk<'a> {
    kernel: &'a GpuKernel,
    job: &'a Job<'a>,
    tiles: Range<usize>,
    workgroups: usize,
    header: Header,
    uniforms: Vec<u32>,
    needs: Parts<usize>,
    workspace: Workspace,
    bindings: Bindings,
}

impl<'a> Chunk<'a> {
    pub fn new(kernel: &'a GpuKernel, job: &'a Job<'a>, tiles: Range<usize>) -> Self {
        let (context, program) = (&kernel.context, &kernel.program);
        let tiles_per_group = tiles.len().div_ceil(kernel.most_workgroups());
        let workgroups = tiles.len().div_ceil(tiles_per_group);
        let bundles = workgroups * program.bundle.most_in_a_tile();
        let (rows, slots) = (bundles.next_multiple_of(4), program.summed_slots());
        // Tiles from all over the picture give every workgroup about the same work, so that none
        // finishes late. With culling, neighbouring tiles are better: they add to the same slots.
        let (spacing, step) = match program.lists {
            None => (1, workgroups),
            Some(_) => (tiles_per_group, 1),
        };
        let uniforms = program.uniforms(job);
        let needs = Parts {
            uniforms: HEADER_WORDS + uniforms.len(),
            live_iterations: tiles.len() * program.live_stride(),
            outputs: tiles.len() * program.output_width() * TILE,
            partial_sums: rows * slots,
            summary: STATUS_WORDS + slots,
        };
        let old = lock(&context.workspaces).pop();
        let workspace = Workspace::new(&context.gpu, &context.layouts, &needs, old);
        let texels = (context.textures).get_or_upload(&context.gpu, &context.layouts, job.texels);
        let bindings = [
            workspace.bindings.clone(),
            context.samples(job.batch, &tiles, program.lists.is_some()),
            texels.bindings,
        ];
        Chunk {
            kernel,
            job,
            header: Header {
                one: 1.0,
                minus_zero: -0.0,
                tiles: tiles.len() as u32,
                tiles_per_group: tiles_per_group as u32,
                spacing: spacing as u32,
                step: step as u32,
                first_group: 0,
                width: job.batch.width() as u32,
                rows: rows as u32,
                slots: slots as u32,
                allowance: 0,
                padding: 0,
                first_texels: texels.first_words,
            },
            tiles,
            workgroups,
            uniforms,
            needs,
            bindings,
            workspace,
        }
    }

    /// Puts this chunk's part into `outcome` if it ends as done.
    pub fn run(self, sample: &ComputePipeline, outcome: &mut Outcome) -> Result<Ending, RunError> {
        let context = &self.kernel.context;
        let mut first = 0;
        while first < self.workgroups {
            let pace = *lock(&self.kernel.pace);
            let slice = first..self.workgroups.min(first + pace.workgroups);
            first = slice.end;
            let dispatch = self.dispatch(sample, &slice, pace)?;
            let response = context.submitter.run(dispatch, self.job.interrupted)?;
            let (status, results) = response.words().split_at(STATUS_WORDS);
            match status {
                [OUT_OF_WORK, ..] if lock(&self.kernel.pace).slow_down(pace) => {
                    return Ok(Ending::PaceTooQuick);
                }
                [OUT_OF_WORK | LOOPS_CUT_SHORT, ..] => return Err(GpuError::LoopsCutShort.into()),
                _ if status != [0; STATUS_WORDS] => {
                    return Ok(Ending::TapesTooShort(status.to_vec()));
                }
                _ if first == self.workgroups => self.collect_results(results, outcome),
                _ => {}
            }
            lock(&self.kernel.pace).measured(slice.len(), response.time);
        }
        // Only a run that finishes leaves the workspace zeroed, as the next run needs it.
        lock(&context.workspaces).push(self.workspace);
        Ok(Ending::Done)
    }

    /// Runs some workgroups and reads back the status, and after the last, the sums and outputs too.
    fn dispatch(
        &self,
        sample: &ComputePipeline,
        slice: &Range<usize>,
        pace: Pace,
    ) -> Result<Dispatch, RunError> {
        let (kernel, needs) = (self.kernel, &self.needs);
        let header = Header {
            first_group: slice.start as u32,
            allowance: pace.allowance(),
            ..self.header
        };
        let workgroups = slice.len();
        let mut stages = [None, None, Some((sample.clone(), [workgroups, 1])), None];
        if let (Some(cull), Some(lists)) = (&kernel.cull, &kernel.program.lists) {
            let [judge, gather] = cull.wait(self.job.interrupted)?;
            let [first, end] =
                [slice.start, slice.end].map(|group| group * header.tiles_per_group as usize);
            let groups = (end.min(self.tiles.len()) - first).div_ceil(FAN_OUT);
            stages[0] = Some((judge, [groups, lists.entries().div_ceil(TILE)]));
            stages[1] = Some((gather, [groups, 1]));
        }
        let (is_last, slots) = (slice.end == self.workgroups, header.slots as usize);
        if is_last && slots > 0 {
            let [total] = kernel.context.total.wait(self.job.interrupted)?;
            let up = slots.div_ceil(WIDEST_DISPATCH);
            stages[3] = Some((total, [slots.div_ceil(up), up]));
        }
        let (summary, outputs) = if is_last {
            (needs.summary, needs.outputs)
        } else {
            (STATUS_WORDS, 0)
        };
        let clears = slice.start == 0 && kernel.program.slots == SlotMode::PerSample;
        let memory = (summary + outputs) as f32 / kernel.context.buffer_words as f32;
        Ok(Dispatch {
            workspace: self.workspace.buffers.clone(),
            bindings: self.bindings.clone(),
            uniforms: [bytemuck::cast_slice(&[header]), &self.uniforms[..]].concat(),
            cleared: if clears { needs.outputs } else { 0 },
            stages,
            summary,
            outputs,
            load: memory.max(workgroups as f32 / pace.workgroups as f32),
        })
    }

    fn collect_results(&self, results: &[u32], outcome: &mut Outcome) {
        let (sums, outputs) = bytemuck::cast_slice::<_, f32>(results).split_at(outcome.sums.len());
        for (total, &sum) in outcome.sums.iter_mut().zip(sums) {
            *total += f64::from(sum);
        }
        let width = outcome.samples.width();
        let columns = &mut outcome.samples.columns_mut()[self.tiles.start * width..];
        bytemuck::cast_slice_mut(columns)[..outputs.len()].copy_from_slice(outputs);
    }
}
