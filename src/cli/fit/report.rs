//! How a fit went, in words or as JSON.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use shaderfit::fit::{Ending, Loss, Progress, psnr};
use shaderfit::source::Wire;
use shaderfit::{Fitted, Shader};

use crate::cli::{number, print};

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
        })
    }

    pub fn print(&self, loss: Loss, elapsed: Duration, output: &Path) -> Result<()> {
        let gain = match (self.measured, loss) {
            (None, _) => "stopped".into(),
            (Some([_, before, after]), Loss::Texture) => {
                format!("texture loss {before:.4} to {after:.4}")
            }
            (Some([before, ..]), _) => {
                format!("{:.1} dB to {:.1} dB", psnr(before), psnr(self.error))
            }
        };
        let change = match self.free_wires() {
            Some(free) => {
                let moved = free.iter().filter(|(start, end)| start.value != end.value);
                format!("{} of {} free wires moved", moved.count(), free.len())
            }
            None => format!("drawn with the starter `{}`", self.starter()),
        };
        let (seconds, output) = (elapsed.as_secs_f64(), output.display());
        print(format!(
            "{gain} in {seconds:.2} s; {change}; wrote {output}"
        ))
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
            Some(free) => report["wires"] = free.into_iter().map(entry).collect(),
            None => report["starter"] = self.starter().into(),
        }
        print(report)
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
