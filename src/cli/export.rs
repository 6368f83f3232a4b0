use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use shaderfit::Size;
use shaderfit::export::{ExportError, Format, Options, export, too_large_to_paste};
use shaderfit::internals::files;

use super::inputs::InputOptions;
use super::options::choice;

/// Writes a shader for another engine, as a web page with sliders, or as its wires or colour table
#[derive(Args)]
#[command(after_help = "\
Examples:
  shaderfit export fitted.glsl --to godot --uniforms -o fitted.gdshader
  shaderfit export grade.glsl --to html --channel 0=photo.jpg -o grade.html")]
pub struct Export {
    /// The shader to export
    shader: PathBuf,
    /// The form to write; by default, the one that the output's extension names
    #[arg(long, value_parser = choice::<Format>(), value_name = "FORMAT")]
    to: Option<Format>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Makes the free wires uniforms in place of numbers
    #[arg(long)]
    uniforms: bool,
    /// Gives linear light, for a render target that applies the sRGB curve itself
    #[arg(long)]
    linear: bool,
    /// The size of a page's canvas, and Godot's first `iResolution`
    #[arg(long, value_name = "WxH", default_value_t = Options::default().size)]
    size: Size,
    #[command(flatten)]
    inputs: InputOptions,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let format = self
            .to
            .or(Format::of_path(&self.output))
            .context("the output's extension names no format: add `--to FORMAT`")?;
        let shader = self.inputs.shader(&self.shader)?;
        (self.inputs).check_output(&self.output, &self.shader, &shader)?;
        let options = Options {
            uniforms: self.uniforms,
            linear: self.linear,
            size: self.size,
            inputs: self.inputs.inputs(shader.source())?,
        };
        let bytes = export(shader.source(), format, &options).map_err(|error| match error {
            ExportError::NoPicture(channel) => {
                anyhow!("{error}: add `--channel {channel}=PICTURE`")
            }
            ExportError::Shader(error) => error.into(),
            _ => anyhow!("{}: {error}", self.shader.display()),
        })?;
        files::write(&self.output, &bytes)?;
        if format == Format::Glsl
            && let Some(warning) = too_large_to_paste(&bytes)
        {
            eprintln!("warning: {warning}");
        }
        Ok(())
    }
}
