//! A channel's texture and sampler on the device.

use half::f16;
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{TextureFormat, TextureUsages, TextureViewDimension};

use crate::front::Binding;
use crate::gpu::{Gpu, GpuError};
use crate::picture::{Dimension, Filter, Shape, Texture, Wrap};

pub(super) fn view_dimension(dimension: Dimension) -> TextureViewDimension {
    match dimension {
        Dimension::Flat => TextureViewDimension::D2,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::Volume => TextureViewDimension::D3,
    }
}

pub(super) fn descriptor(
    shape: Shape,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    let [width, height, depth_or_array_layers] = shape.sides;
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers,
        },
        mip_level_count: shape.levels,
        sample_count: 1,
        dimension: view_dimension(shape.dimension).compatible_texture_dimension(),
        format,
        usage,
        view_formats: &[],
    }
}

/// The first `levels` of a texture. Unless they are to be `exact`, they are half floats, the widest
/// that every device can filter.
pub(super) fn upload(
    gpu: &Gpu,
    texture: &Texture,
    levels: u32,
    exact: bool,
) -> Result<wgpu::TextureView, GpuError> {
    let shape = Shape {
        levels,
        ..texture.shape()
    };
    let ([width, height, _], longest) = (shape.sides, gpu.device.limits().max_texture_dimension_2d);
    if width.max(height) > longest {
        return Err(GpuError::failed(format!(
            "a channel of {width}x{height} is too large for it: a side may have {longest} pixels"
        )));
    }
    if exact && !(gpu.device.features()).contains(wgpu::Features::FLOAT32_FILTERABLE) {
        return Err(GpuError::failed(
            "it cannot filter a buffer of 32-bit floats",
        ));
    }
    let bottom_up = (0..levels).flat_map(|level| {
        let [width, height, _] = shape.sides_at(level).map(|side| side as usize);
        let texels = &texture.texels()[shape.first(level)..shape.first(level + 1)];
        (texels.chunks(width * height)).flat_map(move |layer| layer.rchunks(width))
    });
    let (mut bytes, numbers) = (vec![], bottom_up.flat_map(<[_]>::as_flattened));
    let format = if exact {
        bytes.extend(numbers.flat_map(|number| number.to_ne_bytes()));
        TextureFormat::Rgba32Float
    } else {
        bytes.extend(numbers.flat_map(|&number| f16::from_f32(number).to_ne_bytes()));
        TextureFormat::Rgba16Float
    };
    let descriptor = descriptor(shape, format, TextureUsages::TEXTURE_BINDING);
    let uploaded = (gpu.device).create_texture_with_data(
        &gpu.queue,
        &descriptor,
        TextureDataOrder::MipMajor,
        &bytes,
    );
    Ok(uploaded.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(view_dimension(shape.dimension)),
        ..Default::default()
    }))
}

pub(super) fn sampler(binding: &Binding) -> wgpu::SamplerDescriptor<'static> {
    let wrap = match binding.wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    };
    let (filter, mipmap_filter) = match binding.filter {
        Filter::Mipmap => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear),
        Filter::Linear => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Nearest),
        Filter::Nearest => (wgpu::FilterMode::Nearest, wgpu::MipmapFilterMode::Nearest),
    };
    wgpu::SamplerDescriptor {
        address_mode_u: wrap,
        address_mode_v: wrap,
        address_mode_w: wrap,
        mag_filter: filter,
        min_filter: filter,
        mipmap_filter,
        ..Default::default()
    }
}
