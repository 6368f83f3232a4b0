//! Draws a shader with the GPU's own compiler. It never passes through the IR, so it is a second opinion.

mod resources;
mod textures;
mod tiling;

use std::borrow::Cow;
use std::sync::Arc;

use self::resources::Resources;
use super::{Gpu, GpuError};
use crate::front::{self, Drawn, Inputs, Module, Pipeline, Step};
use crate::picture::{Dimension, Picture, Shape, Size, Texture, shown};

/// Holds the bits of floats, since not every OpenGL driver can draw to a texture of floats.
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
const PIXEL_BYTES: u32 = size_of::<[f32; 4]>() as u32;
/// The side of what is read back at once. It is within every device's limits.
const TILE: u32 = 512;
/// The side of what one submission draws. A watchdog times each submission, and a slow GPU can run
/// millions of operations for each of these pixels within its 2 s.
const PATCH: u32 = 128;
/// Holds a triangle that covers the tile, unclipped. Clipping would cut it in two, and along a cut
/// lavapipe's helper pixels read zeros for wires, which spoils `dFdx` and `dFdy`.
const VIEWPORT: f32 = 4.0 * TILE as f32;

/// A driver writes every call out, and takes the process down if its memory does not suffice.
const LARGEST_SHADER: usize = 1_500_000;

const COVER_TILE: &str =
    "@vertex fn main(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1) * 2 - 1, 1 - f32(corner & 2), 0.5, 1);
}";

/// A shader compiled for a device.
#[derive(Debug)]
pub struct Native {
    module: Module,
    passes: Vec<Pass>,
}

#[derive(Debug)]
struct Pass {
    gpu: Gpu,
    pipeline: wgpu::RenderPipeline,
    resources: Resources,
}

impl Native {
    pub fn new(gpu: &Gpu, module: &Module) -> Result<Self, GpuError> {
        let passes = module.passes().map(|pass| Pass::new(gpu, pass));
        Ok(Native {
            passes: passes.collect::<Result<_, _>>()?,
            module: module.clone(),
        })
    }

    /// The picture as shown: opaque, clamped to 0..1, and black where the shader gives NaN or discards.
    /// `values` has one value for each wire. A channel without a picture reads as zero.
    pub fn render(&self, values: &[f32], inputs: &Inputs, size: Size) -> Result<Picture, GpuError> {
        let pipeline = Pipeline::new(&self.module, inputs, size).map_err(GpuError::failed)?;
        let read: Vec<_> = self.module.passes().map(Module::channels).collect();
        let mut drawn = pipeline.blank();
        for step in pipeline.steps(&read).map_err(GpuError::failed)? {
            let texels = self.passes[step.pass].render(values, &pipeline, step, &drawn)?;
            drawn[step.pass] = Some(Arc::new(Texture::new(
                pipeline.stages[step.pass].shape,
                texels,
            )));
        }
        let last = pipeline.shown();
        let mut pixels = self.passes[last.pass].render(values, &pipeline, last, &drawn)?;
        for pixel in &mut pixels {
            *pixel = [pixel[0], pixel[1], pixel[2], 1.0].map(shown);
        }
        Ok(Picture::new(size, pixels))
    }
}

impl Pass {
    fn new(gpu: &Gpu, module: &Module) -> Result<Self, GpuError> {
        gpu.require_storage_buffers(1)?;
        if module.inlined_size() > LARGEST_SHADER {
            return Err(GpuError::failed(format!(
                "the shader has more than {LARGEST_SHADER} operations and numbers once its calls are written out"
            )));
        }
        let build = || {
            gpu.checked(|| {
                let resources = Resources::new(gpu, module);
                let pipeline = pipeline(&gpu.device, module, resources.layout());
                Self {
                    gpu: gpu.clone(),
                    pipeline,
                    resources,
                }
            })
        };
        front::on_deep_stack(build)
            .ok_or_else(|| GpuError::failed("its compiler gave up on this shader"))?
    }

    /// The colours as the pass writes them, top row first.
    fn render(
        &self,
        values: &[f32],
        pipeline: &Pipeline,
        step: Step,
        drawn: &Drawn,
    ) -> Result<Vec<[f32; 4]>, GpuError> {
        let (stage, texels) = (
            &pipeline.stages[step.pass],
            pipeline.texels(step.pass, drawn),
        );
        let (size, words) = (stage.size(), pipeline.words(step));
        let bind = || (self.resources).bind(&self.gpu, values, &words, &stage.bindings, &texels);
        let bound = self.gpu.checked(bind)??;
        let mut pixels = vec![[0.0; 4]; size.area()];
        for bottom in (0..size.height).step_by(TILE as usize) {
            for left in (0..size.width).step_by(TILE as usize) {
                // Derivatives are taken within 2×2 blocks, so whole ones are drawn.
                let tile = Size {
                    width: TILE.min(size.width - left).next_multiple_of(2),
                    height: TILE.min(size.height - bottom).next_multiple_of(2),
                };
                let drawn = self
                    .gpu
                    .checked(|| self.draw(&bound, [left, bottom], tile))?;
                let bytes = self.gpu.checked(|| self.gpu.read(&drawn, drawn.size()))??;
                let rows = pixels
                    .chunks_mut(size.width as usize)
                    .rev()
                    .skip(bottom as usize);
                for (row, drawn) in rows.zip(bytes.chunks(row_bytes(tile) as usize)) {
                    let drawn = drawn
                        .chunks(PIXEL_BYTES as usize)
                        .take(tile.width as usize)
                        .map(bytemuck::pod_read_unaligned::<[f32; 4]>);
                    (row[left as usize..].iter_mut().zip(drawn))
                        .for_each(|(pixel, drawn)| *pixel = drawn);
                }
            }
        }
        Ok(pixels)
    }

    /// Starts drawing a tile, and gives the buffer that will hold it, bottom row first.
    fn draw(&self, bound: &resources::Bound, origin: [u32; 2], tile: Size) -> wgpu::Buffer {
        let Gpu { device, queue, .. } = &self.gpu;
        let target = device.create_texture(&textures::descriptor(
            Shape::stacked(Dimension::Flat, tile, 1),
            FORMAT,
            wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        ));
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("drawn tile"),
            size: u64::from(row_bytes(tile) * tile.height),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        queue.write_buffer(
            &bound.origin,
            0,
            bytemuck::bytes_of(&origin.map(|offset| offset as f32)),
        );

        let view = target.create_view(&Default::default());
        for bottom in (0..tile.height).step_by(PATCH as usize) {
            for left in (0..tile.width).step_by(PATCH as usize) {
                let [width, height] =
                    [tile.width - left, tile.height - bottom].map(|rest| rest.min(PATCH));
                queue.submit([self.draw_patch(bound, &view, [left, bottom, width, height])]);
            }
        }
        let mut encoder = device.create_command_encoder(&Default::default());
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(row_bytes(tile)),
            ..Default::default()
        };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo {
                buffer: &buffer,
                layout,
            },
            target.size(),
        );
        queue.submit([encoder.finish()]);
        buffer
    }

    /// A new texture is zero, so what the shader discards stays black.
    fn draw_patch(
        &self,
        bound: &resources::Bound,
        view: &wgpu::TextureView,
        [left, bottom, width, height]: [u32; 4],
    ) -> wgpu::CommandBuffer {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Load,
                    store: wgpu::StoreOp::Store,
                },
            })],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bound.group, &[]);
        pass.set_viewport(0.0, 0.0, VIEWPORT, VIEWPORT, 0.0, 1.0);
        pass.set_scissor_rect(left, bottom, width, height);
        pass.draw(0..3, 0..1);
        drop(pass);
        encoder.finish()
    }
}

fn row_bytes(tile: Size) -> u32 {
    (tile.width * PIXEL_BYTES).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}

fn pipeline(
    device: &wgpu::Device,
    module: &Module,
    bindings: &wgpu::BindGroupLayout,
) -> wgpu::RenderPipeline {
    let shader = |label, source| {
        device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source,
        })
    };
    let vertex = shader("cover tile", wgpu::ShaderSource::Wgsl(COVER_TILE.into()));
    let fragment = shader(
        "shader",
        wgpu::ShaderSource::Naga(Cow::Owned(tiling::with_origin(&module.naga))),
    );
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(bindings)],
        ..Default::default()
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("native render"),
        layout: Some(&layout),
        vertex: wgpu::VertexState {
            module: &vertex,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module: &fragment,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
