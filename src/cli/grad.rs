use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use shaderfit::fit::{Objective, choose_wires};
use shaderfit::{Settings, Shader};

use super::options::{DeviceOptions, GradientOptions, InputOptions, PictureOptions};
use super::print;

/// Prints the loss, and its gradient against the free wires in source order
#[derive(Args)]
#[command(
    after_help = "Example:\n  shaderfit grad logo.png --shader logo.glsl --temperature 0 --json"
)]
pub struct Grad {
    picture: PathBuf,
    /// The shader to differentiate
    #[arg(long, value_name = "FILE")]
    shader: PathBuf,
    /// Evaluates this many times in full, for timing
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    repeat: u64,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gradient: GradientOptions,
    #[command(flatten)]
    target: PictureOptions,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

impl Grad {
    pub fn run(self) -> Result<()> {
        let source = self.inputs.source(&self.shader)?;
        let (shader, target) = rayon::join(
            || Shader::new(source.clone()),
            || {
                self.target
                    .target(&self.picture, self.inputs.inputs(&source)?)
            },
        );
        let (shader, target) = (shader?, target?);
        let settings = Settings {
            loss: self.gradient.loss,
            estimator: self.gradient.estimator,
            runtime: self.device.runtime()?,
            ..Settings::default()
        };
        let free: Vec<bool> = choose_wires(&shader, &target, &settings.runtime)?
            .iter()
            .map(Option::is_none)
            .collect();
        let objective = Objective::new(
            &shader,
            &free,
            std::slice::from_ref(&target),
            &settings,
            &|| false,
        )?;
        let (values, temperatures) = (shader.values(), self.gradient.temperatures());
        let evaluate = || objective.gradient(&values, temperatures);
        let gradient = rayon::scope(|_| {
            (1..self.repeat)
                .try_for_each(|_| evaluate().map(drop))
                .and_then(|()| evaluate())
        })
        .map_err(|error| {
            shader.with_loop_found(error.into(), target.picture.size(), &target.inputs)
        })?;

        let slopes = shader
            .wires()
            .iter()
            .zip(gradient.by_wire)
            .zip(free)
            .filter(|(_, free)| *free)
            .map(|(slope, _)| slope);
        if self.json {
            return print(
                serde_json::json!({ "loss": gradient.loss, "gradient": slopes.map(|(_, slope)| slope).collect::<Vec<_>>() }),
            );
        }
        print(
            format!("loss {:.6e}\n", gradient.loss)
                + &slopes
                    .map(|(wire, slope)| format!("{slope:>14.6e}  {}\n", wire.name))
                    .collect::<String>(),
        )
    }
}
