use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use shaderfit::internals::gpu::{Gpu, Native};
use shaderfit::picture::Depth;
use shaderfit::{Device, Disagreement, Picture, Size};

use super::options::{DeviceOptions, InputOptions};

/// Draws a shader. With `--device gpu`, an opaque picture is drawn natively by wgpu
#[derive(Args)]
#[command(
    after_help = "Example:\n  shaderfit render logo.glsl -o logo.png --size 1024x1024 --supersample 4"
)]
pub struct Render {
    /// The shader to draw
    shader: PathBuf,
    /// The picture to write; its extension gives the format
    #[arg(short, long, value_name = "PICTURE")]
    output: PathBuf,
    /// In pixels
    #[arg(long, value_name = "WxH", default_value = "800x450")]
    size: Size,
    /// Draws N times as large each way, and averages
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=16))]
    supersample: u32,
    /// Writes 16 bits for each value in place of 8
    #[arg(long)]
    sixteen_bits: bool,
    /// Writes the shader's alpha too, which is taken as straight unless it is known to be premultiplied
    #[arg(long)]
    transparent: bool,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Render {
    pub fn run(self) -> Result<()> {
        let depth = if self.sixteen_bits {
            Depth::Sixteen
        } else {
            Depth::Eight
        };
        Picture::check_savable(&self.output, depth)?;
        let shader = self.inputs.shader(&self.shader)?;
        (self.inputs).check_output(&self.output, &self.shader, &shader)?;
        let inputs = self.inputs.inputs(shader.source())?;
        let size = Size::new(
            self.size.width.saturating_mul(self.supersample),
            self.size.height.saturating_mul(self.supersample),
        )?;
        let mut picture = if self.transparent {
            shader.render_transparent(&self.device.runtime()?, size, &inputs)?
        } else if self.device.device == Device::Gpu {
            shader.check_channels(&inputs)?;
            let gpu = Gpu::open(self.device.adapter.as_deref())?;
            let native =
                Native::new(&gpu, shader.module())?.render(&shader.values(), &inputs, size)?;
            // A shader that only a GPU can draw is no reason to lose its picture.
            if let Ok(Some(disagreement)) = Disagreement::find(&shader, &inputs, &native) {
                eprintln!("warning: {disagreement}");
            }
            native
        } else {
            shader.render_on(&self.device.runtime()?, size, &inputs)?
        };
        if size != self.size {
            picture = picture.resized(self.size);
        }
        Ok(picture.save_with(&self.output, depth)?)
    }
}
