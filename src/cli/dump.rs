use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use shaderfit::fit::Objective;
use shaderfit::internals::passes::schedule;
use shaderfit::{Cancel, Picture, Scene, Settings, Size, Target};

use super::inputs::InputOptions;
use super::options::DeviceOptions;
use super::print;

/// Prints the compiler's view of a shader
#[derive(Args)]
#[command(after_help = "Example:\n  shaderfit dump logo.glsl --stage gradient --scheduled")]
pub struct Dump {
    /// The shader to compile
    shader: PathBuf,
    /// Which program to print
    #[arg(long, value_enum, default_value_t)]
    stage: Stage,
    /// Prints the steps that a device runs, with their `if` regions, in place of the graph
    #[arg(long)]
    scheduled: bool,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Stage {
    /// As it comes from the shader
    Lowered,
    /// After the passes
    #[default]
    Simplified,
    /// With the loss and the backward sweep
    Gradient,
}

impl Dump {
    pub fn run(self) -> Result<()> {
        let shader = self.inputs.shader(&self.shader)?;
        let (inputs, runtime) = (self.inputs.inputs(shader.source())?, self.device.runtime()?);
        let (free, size, passes) = (shader.unfixed(), Size::new(1, 1)?, runtime.passes);
        let program = match self.stage {
            Stage::Lowered if self.scheduled => {
                anyhow::bail!("only a program that has been through the passes can be scheduled")
            }
            Stage::Lowered => {
                let pipeline = shader.pipeline(&inputs, size)?;
                shader.lower(&free, &pipeline.stages[pipeline.shown().pass].bindings)?
            }
            Stage::Simplified => {
                (*Scene::new(&shader, &free, &inputs, size, &runtime)?.program).clone()
            }
            Stage::Gradient => {
                let target = Target {
                    inputs,
                    ..Picture::new(size, vec![[1.0; 4]]).into()
                };
                let settings = Settings {
                    runtime,
                    ..Settings::default()
                };
                Objective::new(&shader, &free, &[target], &settings, &Cancel::default())?
                    .gradient_program()
            }
        };
        if self.scheduled {
            print(schedule(&program, passes))
        } else {
            print(program)
        }
    }
}
