use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use shaderfit::Cancel;
use shaderfit::fit::{Gradient, Objective, choose_wires};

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
        let (shader, targets) = self.objective.load(Some(&self.shader), &[self.picture])?;
        let (shader, settings) = (shader.expect("it was named"), self.objective.settings()?);
        let reasons = choose_wires(&shader, &targets, &settings)?;
        let free: Vec<bool> = reasons.iter().map(Option::is_none).collect();
        let objective = Objective::new(&shader, &free, &targets, &settings, &Cancel::default())?;
        let values = shader.values();
        let evaluate = || objective.gradient(&values, settings.temperatures);
        let repeat = || (1..self.repeat).try_fold(evaluate()?, |_, _| evaluate());
        let Gradient { loss, by_wire } = rayon::scope(|_| repeat())?;

        let wires = (0..free.len()).filter(|&wire| free[wire]);
        if self.json {
            let gradient: Vec<f64> = wires.map(|wire| by_wire[wire]).collect();
            return print(serde_json::json!({ "loss": loss, "gradient": gradient }));
        }
        let line =
            |wire: usize| format!("{:>14.6e}  {}\n", by_wire[wire], shader.wires()[wire].name);
        print(format!("loss {loss:.6e}\n") + &wires.map(line).collect::<String>())
    }
}
