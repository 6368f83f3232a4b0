//! The buffers, textures and samplers that a module binds.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use half::f16;
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{BindingResource, BindingType, BufferBindingType, BufferUsages};

use super::tiling::ORIGIN;
use crate::front::Inputs;
use crate::front::bindings::{CHANNELS, INPUTS, SAMPLERS, TEXTURES, WIRES};
use crate::gpu::{Gpu, GpuError};
use crate::picture::{Channel, Filter, Picture, Size, Wrap};

/// The widest format that every device can filter.
const CHANNEL_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

#[derive(Debug)]
pub(super) struct Resources {
    layout: wgpu::BindGroupLayout,
    /// Which channels the shader reads.
    read: [bool; CHANNELS],
    blank: wgpu::TextureView,
    /// The last picture of each channel, so that drawing again uploads nothing.
    uploaded: Mutex<[Option<Upload>; CHANNELS]>,
}

#[derive(Debug)]
struct Upload {
    picture: Weak<Picture>,
    view: wgpu::TextureView,
}

/// Everything that one render reads.
pub(super) struct Bound {
    pub group: wgpu::BindGroup,
    /// To be written before each tile is drawn.
    pub origin: wgpu::Buffer,
}

impl Resources {
    pub fn new(gpu: &Gpu, read: [bool; CHANNELS]) -> Self {
        let buffer = |ty| BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: None,
        };
        let picture = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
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
        types.extend(
            (TEXTURES..)
                .take(CHANNELS)
                .map(|binding| (binding, picture)),
        );
        types.extend((SAMPLERS..).take(CHANNELS).map(|binding| {
            (
                binding,
                BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
            )
        }));
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::FRAGMENT,
            ty,
            count: None,
        };
        let entries: Vec<_> = types.into_iter().map(entry).collect();
        let blank = texture(
            Size {
                width: 1,
                height: 1,
            },
            CHANNEL_FORMAT,
            wgpu::TextureUsages::TEXTURE_BINDING,
        );
        Self {
            layout: gpu
                .device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                    label: None,
                    entries: &entries,
                }),
            read,
            blank: gpu
                .device
                .create_texture(&blank)
                .create_view(&Default::default()),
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
        inputs: &Inputs,
        size: Size,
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
        let uniforms = buffer(
            bytemuck::cast_slice(&inputs.words(size)),
            BufferUsages::UNIFORM,
        );
        // A binding cannot be empty.
        let wires = buffer(
            bytemuck::cast_slice(if values.is_empty() { &[0.0] } else { values }),
            BufferUsages::STORAGE,
        );
        let origin = buffer(&[0; size_of::<[f32; 4]>()], BufferUsages::UNIFORM);
        let views: Vec<_> = (0..CHANNELS)
            .map(|index| self.view(gpu, index, inputs))
            .collect::<Result<_, _>>()?;
        let samplers = inputs.channels.each_ref().map(|channel| {
            gpu.device
                .create_sampler(&channel.as_ref().map(sampler).unwrap_or_default())
        });

        let buffers = [(INPUTS, &uniforms), (WIRES, &wires), (ORIGIN, &origin)]
            .map(|(binding, buffer)| (binding, buffer.as_entire_binding()));
        let entries: Vec<_> = buffers
            .into_iter()
            .chain((TEXTURES..).zip(views.iter().map(BindingResource::TextureView)))
            .chain((SAMPLERS..).zip(samplers.iter().map(BindingResource::Sampler)))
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
        index: usize,
        inputs: &Inputs,
    ) -> Result<wgpu::TextureView, GpuError> {
        let Some(Channel { picture, .. }) =
            inputs.channels[index].as_ref().filter(|_| self.read[index])
        else {
            return Ok(self.blank.clone());
        };
        let last = &mut self.uploaded.lock().unwrap_or_else(PoisonError::into_inner)[index];
        let upload = match last
            .take()
            .filter(|last| last.picture.as_ptr() == Arc::as_ptr(picture))
        {
            Some(same) => same,
            None => Upload {
                picture: Arc::downgrade(picture),
                view: upload(gpu, picture)?,
            },
        };
        Ok(last.insert(upload).view.clone())
    }
}

fn upload(gpu: &Gpu, picture: &Picture) -> Result<wgpu::TextureView, GpuError> {
    let (size, longest) = (picture.size(), gpu.device.limits().max_texture_dimension_2d);
    if size.width.max(size.height) > longest {
        return Err(GpuError::failed(format!(
            "a channel of {size} is too large for it: a side may have {longest} pixels"
        )));
    }
    let bottom_up = picture.pixels().chunks(size.width as usize).rev().flatten();
    let texels: Vec<[u16; 4]> = bottom_up
        .map(|pixel| pixel.map(|level| f16::from_f32(level).to_bits()))
        .collect();
    let descriptor = texture(size, CHANNEL_FORMAT, wgpu::TextureUsages::TEXTURE_BINDING);
    let texture = gpu.device.create_texture_with_data(
        &gpu.queue,
        &descriptor,
        TextureDataOrder::default(),
        bytemuck::cast_slice(&texels),
    );
    Ok(texture.create_view(&Default::default()))
}

pub(super) fn texture(
    size: Size,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width: size.width,
            height: size.height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

fn sampler(channel: &Channel) -> wgpu::SamplerDescriptor<'static> {
    let wrap = match channel.wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    };
    let filter = match channel.filter {
        Filter::Linear => wgpu::FilterMode::Linear,
        Filter::Nearest => wgpu::FilterMode::Nearest,
    };
    wgpu::SamplerDescriptor {
        address_mode_u: wrap,
        address_mode_v: wrap,
        mag_filter: filter,
        min_filter: filter,
        ..Default::default()
    }
}
