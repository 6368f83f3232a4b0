use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use shaderfit::fit::{Freedom, choose_wires};
use shaderfit::source::{Reason, Wire};
use shaderfit::{Picture, Settings, Size, Target};

use super::inputs::InputOptions;
use super::options::WireOptions;
use super::print;

/// Lists the wires: name, line, value, range, role, and whether a fit moves each, or why not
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
    wires: WireOptions,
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
        let settings = Settings {
            freedom: self.wires.free,
            ..Settings::default()
        };
        let doubt = |wire: &Wire| wire.doubt.filter(|_| settings.freedom != Freedom::All);
        let wires = shader
            .wires()
            .iter()
            .zip(choose_wires(&shader, &[target], &settings)?);
        if self.json {
            let entry = |(wire, reason): (&Wire, Option<Reason>)| {
                serde_json::json!({
                    "name": wire.name,
                    "label": wire.label(),
                    "role": wire.role.to_string(),
                    "line": wire.line,
                    "value": super::number(wire.value),
                    "range": wire.range.as_ref().map(|range| [*range.start(), *range.end()].map(super::number)),
                    "colour": wire.colour.is_some(),
                    "free": reason.is_none(),
                    "reason": reason.map(|reason| reason.to_string()),
                    "doubt": doubt(wire).filter(|_| reason.is_none()).map(|doubt| doubt.to_string()),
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
        let row = |cells: [&dyn std::fmt::Display; 6]| {
            format!(
                "{:names$}  {:>5}  {:>12}  {:12}  {:9}  {}\n",
                cells[0], cells[1], cells[2], cells[3], cells[4], cells[5]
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
                &wire.role,
                &match (reason, doubt(wire)) {
                    (Some(reason), _) => format!("fixed: {reason}"),
                    (None, Some(doubt)) => format!("doubtful: {doubt}"),
                    (None, None) => "free".into(),
                },
            ])
        };
        print(
            row([&"name", &"line", &"value", &"range", &"role", &"fit"])
                + &wires.map(line).collect::<String>(),
        )
    }
}
