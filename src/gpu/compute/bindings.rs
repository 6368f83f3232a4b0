//! How kernels see their buffers: in three groups, each of which lasts as long as its buffers do.
//!
//! A run whose buffers are already on the device therefore creates no new object in the driver.

use wgpu::{BindGroup, BindGroupLayout, Buffer, BufferBindingType, PipelineLayout};

use super::memory::NEAR_BYTES;
use crate::gpu::Gpu;

const UNIFORM: BufferBindingType = BufferBindingType::Uniform;
const READ: BufferBindingType = BufferBindingType::Storage { read_only: true };
const WRITTEN: BufferBindingType = BufferBindingType::Storage { read_only: false };

/// How many of the bindings are storage buffers.
pub const STORAGE_BUFFERS: u32 = 8;

/// `common.wgsl` names each binding.
pub struct Layouts {
    pub workspace: Group<6>,
    /// A batch's columns and boxes.
    pub samples: Group<2>,
    pub texels: Group<1>,
    pub pipeline: PipelineLayout,
}

/// One for each of the [`Layouts`], in their order.
pub type Bindings = [BindGroup; 3];

impl Layouts {
    pub fn new(gpu: &Gpu) -> Layouts {
        let workspace = Group::new(gpu, [UNIFORM, READ, WRITTEN, WRITTEN, WRITTEN, WRITTEN]);
        let (samples, texels) = (Group::new(gpu, [READ; 2]), Group::new(gpu, [READ]));
        let pipeline = gpu
            .device
            .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &[&workspace.layout, &samples.layout, &texels.layout].map(Some),
                ..Default::default()
            });
        Layouts {
            workspace,
            samples,
            texels,
            pipeline,
        }
    }
}

pub struct Group<const N: usize> {
    layout: BindGroupLayout,
    kinds: [BufferBindingType; N],
}

impl<const N: usize> Group<N> {
    fn new(gpu: &Gpu, kinds: [BufferBindingType; N]) -> Self {
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let layout = gpu
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: Some("compute"),
                entries: &(0..).zip(kinds).map(entry).collect::<Vec<_>>(),
            });
        Group { layout, kinds }
    }

    pub fn bind(&self, gpu: &Gpu, buffers: [&Buffer; N]) -> BindGroup {
        let entry = |((binding, buffer), kind)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer,
                offset: 0,
                size: wgpu::BufferSize::new(NEAR_BYTES).filter(|_| kind == UNIFORM),
            }),
        };
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("compute"),
            layout: &self.layout,
            entries: &(0..)
                .zip(buffers)
                .zip(self.kinds)
                .map(entry)
                .collect::<Vec<_>>(),
        })
    }
}
