//! How a fit went, in words or as JSON.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use shaderfit::fit::{Ending, Findings, Loss, Progress, psnr};
use shaderfit::source::Wire;
use shaderfit::{Choice, Fitted, Shader};

use crate::cli::{number, print};

/// The most moves that are listed in words.
const MOST_LISTED: usize = 12;

pub struct Report {
    pub shader: Shader,
    /// None if a starter made the shader.
    start: Option<Shader>,
    free: Vec<bool>,
    error: f64,
    /// The error before, and the loss before and after. A fit that was left behind has not measured them.
    measured: Option<[f64; 3]>,
    every_pixel: bool,
    steps: usize,
    ending: Ending,
    findings: Findings,
}

impl Report {
    pub fn of_fit(start: Option<Shader>, fitted: Fitted) -> Self {
        Self {
            shader: fitted.shader,
            start,
            free: fitted.free,
            error: fitted.error_after,
            measured: Some([fitted.error_before, fitted.loss_before, fitted.loss_after]),
            every_pixel: fitted.every_pixel,
            steps: fitted.steps,
            ending: fitted.ending,
            findings: fitted.findings,
        }
    }

    pub fn of_progress(start: Option<Shader>, best: &Progress) -> Result<Self> {
        let shader = best.shader.as_ref().or(start.as_ref());
        let shader = shader.context("the starter has made no shader")?;
        let wires = shader.wires().iter().zip(&*best.values);
        Ok(Self {
            free: wires
                .map(|(wire, &value)| wire.fixed.is_none() || wire.value != value)
                .collect(),
            shader: shader.with_values(&best.values)?,
            start,
            error: best.error,
            measured: None,
            every_pixel: false,
            steps: best.steps,
            ending: Ending::Stopped,
            findings: Findings::default(),
        })
    }

    pub fn print(&self, loss: Loss, elapsed: Duration, output: &Path) -> Result<()> {
        let gain = match (self.measured, loss) {
            (None, _) => "stopped".into(),
            (Some([_, before, after]), loss) if !loss.compares_pixels() => {
                format!("{} loss {before:.4} to {after:.4}", loss.label())
            }
            (Some([before, ..]), _) => {
                format!("{:.1} dB to {:.1} dB", psnr(before), psnr(self.error))
            }
        };
        let gained_wires = |start: &Shader| start.wires().len() < self.shader.wires().len();
        let change = match self.free_wires() {
            _ if self.start.as_ref().is_some_and(gained_wires) => {
                "its own colours cannot reach the palette, so a ramp was added at its end".into()
            }
            Some(free) => {
                let moved = free.iter().filter(|(start, end)| start.value != end.value);
                format!("{} of {} free wires moved", moved.count(), free.len())
            }
            None => format!("drawn with the starter `{}`", self.starter()),
        };
        let (seconds, output) = (elapsed.as_secs_f64(), output.display());
        let mut lines = vec![format!(
            "{gain} in {seconds:.2} s; {change}; wrote {output}"
        )];
        lines.extend(self.moves());
        if self.ending == Ending::Stuck {
            lines.push(
                "The fit is stuck: it finds nothing better, but this is not the picture.".into(),
            );
        }
        lines.extend(self.findings.advice(self.shader.wires()));
        print(lines.join("\n"))
    }

    /// A line for each of the wires that changed the picture most.
    fn moves(&self) -> Vec<String> {
        let (moves, after) = (&self.findings.moves, self.shader.wires());
        let before = self.start.as_ref().map_or(after, Shader::wires);
        let listed = moves
            .iter()
            .take(MOST_LISTED)
            .map(|moved| (&before[moved.wire], &after[moved.wire]));
        let width = listed
            .clone()
            .map(|(wire, _)| wire.label().chars().count())
            .max()
            .unwrap_or(0);
        let line = |(before, after): (&Wire, &Wire)| {
            let (label, line) = (before.label(), before.line);
            format!(
                "  line {line:<4} {label:width$}  {} to {}",
                before.value, after.value
            )
        };
        let more = moves
            .len()
            .checked_sub(MOST_LISTED)
            .filter(|&more| more > 0);
        let more = more.map(|more| format!("  and {more} more with smaller effects"));
        listed.map(line).chain(more).collect()
    }

    pub fn print_json(&self, elapsed: Duration) -> Result<()> {
        let [error_before, loss_before, loss] =
            self.measured.map_or([None; 3], |all| all.map(Some));
        let mut report = json!({
            "loss_before": error_before,
            "loss": self.error,
            "objective_before": loss_before,
            "objective": loss,
            "psnr_before": error_before.map(psnr),
            "psnr": psnr(self.error),
            "every_pixel": self.every_pixel,
            "seconds": elapsed.as_secs_f64(),
            "steps": self.steps,
            "ending": self.ending,
        });
        let entry = |(start, end): (&Wire, &Wire)| {
            let [before, after] = [start.value, end.value].map(number);
            json!({ "name": start.name, "line": start.line, "before": before, "after": after })
        };
        match self.free_wires() {
            Some(free) => {
                report["wires"] = free.into_iter().map(entry).collect();
                report["findings"] = self.findings_json();
            }
            None => report["starter"] = self.starter().into(),
        }
        print(report)
    }

    fn findings_json(&self) -> serde_json::Value {
        let (found, name) = (&self.findings, |wire: usize| {
            &self.shader.wires()[wire].name
        });
        let names = |wires: &[usize]| Vec::from_iter(wires.iter().map(|&wire| name(wire)));
        let moves = found
            .moves
            .iter()
            .map(|moved| json!({ "name": name(moved.wire), "effect": moved.effect }));
        json!({
            "moved": moves.collect::<Vec<_>>(),
            "worst": found.worst.map(|at| json!({ "column": at.column, "row": at.row, "fraction": at.fraction })),
            "at_bound": names(&found.at_bound),
            "idle": names(&found.idle),
            "most_promising": found.most_promising.map(|(wire, gain)| json!({ "name": name(wire), "gain": gain })),
        })
    }

    /// Each as it was given and as it is written, unless a starter made the shader.
    fn free_wires(&self) -> Option<Vec<(&Wire, &Wire)>> {
        let wires = self.start.as_ref()?.wires().iter().zip(self.shader.wires());
        Some(
            wires
                .zip(&self.free)
                .filter_map(|(wire, free)| free.then_some(wire))
                .collect(),
        )
    }

    fn starter(&self) -> &str {
        self.shader.source().name().trim_end_matches(".glsl")
    }
}
