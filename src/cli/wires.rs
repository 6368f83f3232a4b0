use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use shaderfit::fit::choose_wires;
use shaderfit::source::{Reason, Wire};
use shaderfit::{Picture, Runtime, Size, Target};

use super::options::InputOptions;
use super::print;

/// Lists the wires: name, line, value, range, and whether a fit moves each, or why not
#[derive(Args)]
#[command(after_help = "Example:\n  shaderfit wires logo.glsl")]
pub struct Wires {
    /// The shader to read
    shader: PathBuf,
    /// The size at which to try the wires of a shader that has no marks
    #[arg(long, value_name = "WxH", default_value = "800x450")]
    size: Size,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: InputOptions,
}

impl Wires {
    pub fn run(self) -> Result<()> {
        let shader = self.inputs.shader(&self.shader)?;
        let target = Target {
            inputs: self.inputs.inputs(shader.source())?,
            ..Picture::from_fn(self.size, |_, _| [1.0; 4]).into()
        };
        let wires = shader
            .wires()
            .iter()
            .zip(choose_wires(&shader, &target, &Runtime::default())?);
        if self.json {
            let entry = |(wire, reason): (&Wire, Option<Reason>)| {
                serde_json::json!({
                    "name": wire.name,
                    "line": wire.line,
                    "value": super::number(wire.value),
                    "range": wire.range.as_ref().map(|range| [*range.start(), *range.end()].map(super::number)),
                    "colour": wire.colour.is_some(),
                    "free": reason.is_none(),
                    "reason": reason.map(|reason| reason.to_string()),
                })
            };
            return print(serde_json::json!({ "wires": wires.map(entry).collect::<Vec<_>>() }));
        }
        let names = shader
            .wires()
            .iter()
            .map(|wire| wire.name.chars().count())
            .max()
            .unwrap_or(0)
            .max(4);
        let row = |cells: [&dyn std::fmt::Display; 5]| {
            format!(
                "{:names$}  {:>5}  {:>12}  {:12}  {}\n",
                cells[0], cells[1], cells[2], cells[3], cells[4]
            )
        };
        let line = |(wire, reason): (&Wire, Option<Reason>)| {
            let range = wire.range.as_ref().map_or(String::new(), |range| {
                format!("{}..{}", range.start(), range.end())
            });
            row([
                &wire.name,
                &wire.line,
                &format!("{:?}", wire.value),
                &range,
                &reason.map_or("free".into(), |reason| format!("fixed: {reason}")),
            ])
        };
        print(
            row([&"name", &"line", &"value", &"range", &"fit"])
                + &wires.map(line).collect::<String>(),
        )
    }
}
