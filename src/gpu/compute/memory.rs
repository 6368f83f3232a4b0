//! The buffers that a run works in.

use bytemuck::{Pod, Zeroable};
use wgpu::{BindGroup, Buffer, BufferUsages};

use super::bindings::Layouts;
use crate::gpu::Gpu;
use crate::picture::CHANNELS;

/// What comes before the uniforms. `common.wgsl` says what each field is.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub one: f32,
    pub minus_zero: f32,
    pub tiles: u32,
    pub tiles_per_group: u32,
    pub spacing: u32,
    pub step: u32,
    pub first_group: u32,
    pub width: u32,
    pub rows: u32,
    pub slots: u32,
    pub allowance: u32,
    pub padding: u32,
    pub first_texels: [u32; CHANNELS],
}

pub const HEADER_WORDS: usize = size_of::<Header>() / 4;
/// The uniforms that fit the smallest uniform buffer that a device may have.
pub const NEAR_WORDS: usize = 4096 - HEADER_WORDS;
pub const NEAR_BYTES: u64 = bytes(HEADER_WORDS + NEAR_WORDS);

/// The summary starts with these words, all zero after a good run, and the sums follow. The first
/// says that loops were cut short. The others hold the iterations of loops whose tapes were too short.
pub const STATUS_WORDS: usize = 64;
/// The first status word when a thread has used up its allowance of work.
pub const OUT_OF_WORK: u32 = 1;
/// The first status word when the driver has stopped a thread's loops.
pub const LOOPS_CUT_SHORT: u32 = 2;

pub const fn bytes(words: usize) -> u64 {
    4 * words as u64
}

/// The status word of a loop's tape, which several loops may share.
pub fn tape_status(id: usize) -> usize {
    1 + id % (STATUS_WORDS - 1)
}

pub fn upload(gpu: &Gpu, contents: &[u8]) -> Buffer {
    let buffer = allocate(gpu, contents.len() as u64, BufferUsages::STORAGE);
    gpu.queue.write_buffer(&buffer, 0, contents);
    buffer
}

/// `old` if it has room for `words`, and otherwise a new buffer with room to spare.
pub fn enlarged(gpu: &Gpu, old: Option<&Buffer>, words: usize, usage: BufferUsages) -> Buffer {
    let size = bytes(words).next_power_of_two().max(NEAR_BYTES);
    let kept = old.filter(|old| old.size() >= size);
    kept.cloned().unwrap_or_else(|| allocate(gpu, size, usage))
}

pub fn allocate(gpu: &Gpu, size: u64, usage: BufferUsages) -> Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("kernel memory"),
        size,
        usage: usage | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// The buffers of one run. Between runs, the status words and the partial sums are zero.
#[derive(Clone)]
pub struct Workspace {
    pub buffers: Parts<Buffer>,
    pub bindings: BindGroup,
}

/// Something for each buffer of a workspace.
#[derive(Clone, PartialEq)]
pub struct Parts<T> {
    pub uniforms: T,
    pub live_iterations: T,
    pub outputs: T,
    pub partial_sums: T,
    pub summary: T,
}

impl Workspace {
    /// Keeps each buffer of `old` that holds the words that are needed.
    pub fn new(
        gpu: &Gpu,
        layouts: &Layouts,
        needs: &Parts<usize>,
        old: Option<Workspace>,
    ) -> Workspace {
        let buffer = |pick: fn(&Parts<Buffer>) -> &Buffer, words: usize, usage| {
            enlarged(
                gpu,
                old.as_ref().map(|old| pick(&old.buffers)),
                words,
                usage,
            )
        };
        let storage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let buffers = Parts {
            uniforms: buffer(
                |old| &old.uniforms,
                needs.uniforms,
                storage | BufferUsages::UNIFORM,
            ),
            live_iterations: buffer(|old| &old.live_iterations, needs.live_iterations, storage),
            outputs: buffer(|old| &old.outputs, needs.outputs, storage),
            partial_sums: buffer(|old| &old.partial_sums, needs.partial_sums, storage),
            summary: buffer(|old| &old.summary, needs.summary, storage),
        };
        old.filter(|old| old.buffers == buffers).unwrap_or_else(|| {
            let Parts {
                uniforms,
                live_iterations,
                outputs,
                partial_sums,
                summary,
            } = &buffers;
            let bound = [
                uniforms,
                uniforms,
                live_iterations,
                outputs,
                partial_sums,
                summary,
            ];
            Workspace {
                bindings: layouts.workspace.bind(gpu, bound),
                buffers,
            }
        })
    }
}
