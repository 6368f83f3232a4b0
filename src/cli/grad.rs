use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use shaderfit::fit::{Objective, choose_wires};
use shaderfit::{Cancel, Shader};

use super::options::ObjectiveOptions;
use super::print;

/// Prints the loss, and its gradient against the free wires in source order
#[derive(Args)]
#[command(
    after_help = "Example:\n  shaderfit grad logo.png --shader logo.glsl --temperature 0 --json"
)]
pub struct Grad {
    /// The picture to match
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
    objective: ObjectiveOptions,
}

impl Grad {
    pub fn run(self) -> Result<()> {
        let source = self.objective.inputs.source(&self.shader)?;
        let (shader, targets) = rayon::join(
            || Shader::new(source.clone()),
            || {
                self.objective
                    .targets(Some(&source), std::slice::from_ref(&self.picture))
            },
        );
        let (shader, targets, settings) = (shader?, targets?, self.objective.settings()?);
        let free: Vec<bool> = choose_wires(&shader, &targets, &settings)?
            .iter()
            .map(Option::is_none)
            .collect();
        let objective = Objective::new(&shader, &free, &targets, &settings, &Cancel::default())?;
        let values = shader.values();
        let evaluate = || objective.gradient(&values, settings.temperatures);
        let gradient = rayon::scope(|_| {
            (1..self.repeat)
                .try_for_each(|_| evaluate().map(drop))
                .and_then(|()| evaluate())
        })?;

        let partials = shader
            .wires()
            .iter()
            .zip(gradient.by_wire)
            .zip(free)
            .filter(|(_, free)| *free)
            .map(|(partial, _)| partial);
        if self.json {
            return print(
                serde_json::json!({ "loss": gradient.loss, "gradient": partials.map(|(_, partial)| partial).collect::<Vec<_>>() }),
            );
        }
        print(
            format!("loss {:.6e}\n", gradient.loss)
                + &partials
                    .map(|(wire, partial)| format!("{partial:>14.6e}  {}\n", wire.name))
                    .collect::<String>(),
        )
    }
}
