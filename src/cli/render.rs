use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use shaderfit::internals::gpu::{Gpu, Native};
use shaderfit::picture::{Depth, Footage};
use shaderfit::{Device, Disagreement, Inputs, Picture, Shader, Size};

use super::inputs::InputOptions;
use super::options::{DeviceOptions, seconds};

type Painter<'a> = Box<dyn FnMut(&Inputs) -> Result<Picture> + 'a>;

/// Draws a shader. With `--device gpu`, an opaque picture is drawn natively by wgpu
#[derive(Args)]
#[command(
    after_help = "Examples:\n  shaderfit render logo.glsl -o logo.png --size 1024x1024 --supersample 4\n  shaderfit render waves.glsl -o waves.gif --duration 2"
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
    /// Writes an animation of this length, from `--time` on, as a looping GIF, PNG or WebP
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "sixteen_bits")]
    duration: Option<Duration>,
    /// The frames in each second of that animation
    #[arg(long, value_name = "N", default_value_t = 25, requires = "duration", value_parser = clap::value_parser!(u32).range(1..=60))]
    fps: u32,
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
        let plan = |seconds| Footage::new(&self.output, self.size, seconds, self.fps);
        let footage = self.duration.map(plan).transpose()?;
        if footage.is_none() {
            Picture::check_savable(&self.output, depth)?;
        }
        let shader = self.inputs.shader(&self.shader)?;
        (self.inputs).check_output(&self.output, &self.shader, &shader)?;
        let inputs = self.inputs.inputs(shader.source())?;
        let mut draw = self.painter(&shader, &inputs)?;
        match footage {
            Some(footage) => footage.save(|seconds| draw(&inputs.later(seconds))),
            None => Ok(draw(&inputs)?
                .resized(self.size)
                .save_with(&self.output, depth)?),
        }
    }

    /// What draws the shader, supersampled, at any time. It is compiled once.
    fn painter<'a>(&self, shader: &'a Shader, inputs: &Inputs) -> Result<Painter<'a>> {
        let size = Size::new(
            self.size.width.saturating_mul(self.supersample),
            self.size.height.saturating_mul(self.supersample),
        )?;
        if self.device.device == Device::Gpu && !self.transparent {
            shader.check_channels(inputs)?;
            let gpu = Gpu::open(self.device.adapter.as_deref())?;
            let (native, mut is_first) = (Native::new(&gpu, shader.module())?, true);
            return Ok(Box::new(move |inputs| {
                let picture = native.render(&shader.values(), inputs, size)?;
                // A shader that only a GPU can draw is no reason to lose its picture.
                if std::mem::take(&mut is_first)
                    && let Ok(Some(disagreement)) = Disagreement::find(shader, inputs, &picture)
                {
                    eprintln!("warning: {disagreement}");
                }
                Ok(picture)
            }));
        }
        let paint = shader.painter(&self.device.runtime()?, size, inputs, self.transparent)?;
        Ok(Box::new(move |inputs| Ok(paint(inputs)?)))
    }
}
