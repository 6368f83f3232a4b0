//! The buffers that a run works in, and how kernels see them.

use bytemuck::{Pod, Zeroable};
use wgpu::{Buffer, BufferUsages};

use crate::gpu::Gpu;

/// What comes before the uniforms. `common.wgsl` says what each field is.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub one: f32,
    pub minus_zero: f32,
    pub tiles: u32,
    pub share: u32,
    pub first_tile: u32,
    pub width: u32,
    pub rows: u32,
    pub slots: u32,
}

pub const HEADER_WORDS: usize = size_of::<Header>() / 4;
/// The uniforms that fit the smallest uniform buffer that a device may have.
pub const NEAR_WORDS: usize = 4096 - HEADER_WORDS;
const NEAR_BYTES: u64 = bytes(HEADER_WORDS + NEAR_WORDS);

/// The summary starts with these words, all zero after a good run, and the sums follow. The first
/// says that loops were cut short. The others hold the turns of loops whose tapes were too short.
pub const STATUS_WORDS: usize = 64;

pub const fn bytes(words: usize) -> u64 {
    4 * words as u64
}

/// The status word of a loop's tape, which several loops may share.
pub fn tape_status(id: usize) -> usize {
    1 + id % (STATUS_WORDS - 1)
}

pub fn bind_group_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    let entry = |binding| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: match binding {
                0 => wgpu::BufferBindingType::Uniform,
                _ => wgpu::BufferBindingType::Storage {
                    read_only: binding <= 4,
                },
            },
            has_dynamic_offset: false,
            min_binding_size: None,
        },
        count: None,
    };
    gpu.device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some("compute"),
            entries: &(0..=8).map(entry).collect::<Vec<_>>(),
        })
}

pub fn upload(gpu: &Gpu, contents: &[u8]) -> Buffer {
    let buffer = allocate(gpu, contents.len() as u64, BufferUsages::STORAGE);
    gpu.queue.write_buffer(&buffer, 0, contents);
    buffer
}

/// `old` if it holds so many words, and otherwise a new buffer with room to spare.
pub fn enlarged(gpu: &Gpu, old: Option<&Buffer>, words: usize, usage: BufferUsages) -> Buffer {
    let size = bytes(words).next_power_of_two().max(NEAR_BYTES);
    let kept = old.filter(|old| old.size() >= size);
    kept.cloned().unwrap_or_else(|| allocate(gpu, size, usage))
}

fn allocate(gpu: &Gpu, size: u64, usage: BufferUsages) -> Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("kernel memory"),
        size,
        usage: usage | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}

/// What kernels only read, and so stays on the device from run to run.
pub struct Resident {
    pub texels: Buffer,
    pub columns: Buffer,
    pub boxes: Buffer,
}

/// The buffers of one run. Between runs, the status words and the partial sums are zero.
#[derive(Clone)]
pub struct Workspace {
    pub uniforms: Buffer,
    pub live_turns: Buffer,
    pub outputs: Buffer,
    pub partial_sums: Buffer,
    pub summary: Buffer,
}

/// The words that a run needs in each buffer.
pub struct Needs {
    pub uniforms: usize,
    pub live_turns: usize,
    pub outputs: usize,
    pub partial_sums: usize,
    pub summary: usize,
}

impl Workspace {
    /// Keeps each buffer of `old` that is large enough.
    pub fn new(gpu: &Gpu, needs: &Needs, old: Option<Workspace>) -> Workspace {
        let buffer = |pick: fn(&Workspace) -> &Buffer, words: usize, usage| {
            enlarged(gpu, old.as_ref().map(pick), words, usage)
        };
        let storage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        Workspace {
            uniforms: buffer(
                |old| &old.uniforms,
                needs.uniforms,
                storage | BufferUsages::UNIFORM,
            ),
            live_turns: buffer(|old| &old.live_turns, needs.live_turns, storage),
            outputs: buffer(|old| &old.outputs, needs.outputs, storage),
            partial_sums: buffer(|old| &old.partial_sums, needs.partial_sums, storage),
            summary: buffer(|old| &old.summary, needs.summary, storage),
        }
    }

    pub fn bind(
        &self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        resident: &Resident,
    ) -> wgpu::BindGroup {
        let buffers = [
            &self.uniforms,
            &self.uniforms,
            &resident.texels,
            &resident.columns,
            &resident.boxes,
            &self.live_turns,
            &self.outputs,
            &self.partial_sums,
            &self.summary,
        ];
        let entry = |(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: 0,
                size: wgpu::BufferSize::new(NEAR_BYTES).filter(|_| binding == 0),
            }),
        };
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("compute"),
            layout,
            entries: &(0..).zip(buffers).map(entry).collect::<Vec<_>>(),
        })
    }
}
