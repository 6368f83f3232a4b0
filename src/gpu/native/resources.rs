//! The buffers, textures and samplers that a module binds.

use std::sync::{Arc, Mutex};

use wgpu::{BindingResource, BindingType, BufferBindingType, BufferUsages};

use super::textures::{sampler, upload, view_dimension};
use super::tiling::ORIGIN;
use crate::front::bindings::{CHANNELS, INPUTS, SAMPLERS, TEXTURES, WIRES};
use crate::front::{Binding, Bindings, Module};
use crate::gpu::{Gpu, GpuError, lock};
use crate::picture::{Dimension, Shape, Texels, Texture};

#[derive(Debug)]
pub(super) struct Resources {
    layout: wgpu::BindGroupLayout,
    /// The channels whose textures the pass declares.
    read: Vec<usize>,
    /// The last texture of each channel, so that drawing again uploads nothing.
    uploaded: Mutex<[Option<Upload>; CHANNELS]>,
}

#[derive(Debug)]
struct Upload {
    texture: Arc<Texture>,
    view: wgpu::TextureView,
}

/// Everything that one render reads.
pub(super) struct Bound {
    pub group: wgpu::BindGroup,
    /// To be written before each tile is drawn.
    pub origin: wgpu::Buffer,
}

impl Resources {
    pub fn new(gpu: &Gpu, module: &Module) -> Self {
        let buffer = |ty| BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let picture = |channel: usize| BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: view_dimension(module.pass.feeds[channel].dimension()),
            multisampled: false,
        };
        let mut types = vec![
            (INPUTS, buffer(BufferBindingType::Uniform)),
            (
                WIRES,
                buffer(BufferBindingType::Storage { read_only: true }),
            ),
            (ORIGIN, buffer(BufferBindingType::Uniform)),
        ];
        let globals = module.naga.global_variables.iter();
        let bound = globals.filter_map(|(_, global)| global.binding?.binding.checked_sub(TEXTURES));
        let read = Vec::from_iter(bound.map(|at| at as usize).filter(|&at| at < CHANNELS));
        for &channel in &read {
            let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
            types.push((TEXTURES + channel as u32, picture(channel)));
            types.push((SAMPLERS + channel as u32, sampler));
        }
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::FRAGMENT,
            ty,
            count: None,
        };
        let entries: Vec<_> = types.into_iter().map(entry).collect();
        Self {
            layout: gpu
                .device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                    label: None,
                    entries: &entries,
                }),
            read,
            uploaded: Mutex::default(),
        }
    }

    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    pub fn bind(
        &self,
        gpu: &Gpu,
        values: &[f32],
        words: &[u32],
        bindings: &Bindings,
        texels: &Texels,
    ) -> Result<Bound, GpuError> {
        // `create_buffer_init` would panic on a device that has been lost.
        let buffer = |contents: &[u8], usage| {
            let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: contents.len() as u64,
                usage: usage | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            });
            gpu.queue.write_buffer(&buffer, 0, contents);
            buffer
        };
        let uniforms = buffer(bytemuck::cast_slice(words), BufferUsages::UNIFORM);
        // A binding cannot be empty.
        let wires = buffer(
            bytemuck::cast_slice(if values.is_empty() { &[0.0] } else { values }),
            BufferUsages::STORAGE,
        );
        let origin = buffer(&[0; size_of::<[f32; 4]>()], BufferUsages::UNIFORM);
        let mut channels = vec![];
        for &channel in &self.read {
            let (binding, texture) = (bindings.0[channel].as_ref(), texels.0[channel].as_ref());
            let sampler = (gpu.device).create_sampler(&binding.map(sampler).unwrap_or_default());
            channels.push((
                channel as u32,
                self.view(gpu, channel, binding.zip(texture))?,
                sampler,
            ));
        }
        let channels = channels.iter().flat_map(|(channel, view, sampler)| {
            [
                (TEXTURES + channel, BindingResource::TextureView(view)),
                (SAMPLERS + channel, BindingResource::Sampler(sampler)),
            ]
        });

        let buffers = [(INPUTS, &uniforms), (WIRES, &wires), (ORIGIN, &origin)]
            .map(|(binding, buffer)| (binding, buffer.as_entire_binding()));
        let entries: Vec<_> = buffers
            .into_iter()
            .chain(channels)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout,
            entries: &entries,
        });
        Ok(Bound { group, origin })
    }

    fn view(
        &self,
        gpu: &Gpu,
        channel: usize,
        bound: Option<(&Binding, &Arc<Texture>)>,
    ) -> Result<wgpu::TextureView, GpuError> {
        let Some((binding, texture)) = bound else {
            let shape = Shape {
                dimension: Dimension::Flat,
                sides: [1; 3],
                levels: 1,
            };
            return upload(gpu, &Texture::new(shape, vec![]), 1, false);
        };
        let last = &mut lock(&self.uploaded)[channel];
        let upload = match last
            .take()
            .filter(|last| Arc::ptr_eq(&last.texture, texture))
        {
            Some(same) => same,
            None => Upload {
                texture: texture.clone(),
                view: upload(gpu, texture, binding.shape.levels, binding.is_drawn())?,
            },
        };
        Ok(last.insert(upload).view.clone())
    }
}
