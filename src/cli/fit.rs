use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use shaderfit::export::too_large_to_paste;
use shaderfit::fit::{Loss, Optimizer, Progress, psnr};
use shaderfit::project::{Project, Script};
use shaderfit::source::Source;
use shaderfit::starters::{self, Starter};
use shaderfit::{Control, Fitted, Settings, Shader, Target, files};

use super::given::Given;
use super::options::{DeviceOptions, GradientOptions, InputOptions, PictureOptions};
use super::watch::{Recording, watched};
use super::{misuse, number, print};

/// Fits a shader's numbers to a picture, and writes the shader. Ctrl-C writes the best so far
#[derive(Args)]
#[command(
    after_help = "Examples:\n  shaderfit fit photo.jpg -o photo.glsl\n  shaderfit fit photo.jpg --starter triangles --count 200 -o photo.glsl\n  shaderfit fit logo.png --shader logo.glsl -o fitted.glsl --budget 5\n  shaderfit fit a.png b.png --time 0,0.5 --shader waves.glsl -o fitted.glsl"
)]
pub struct Fit {
    // First, since reading an option removes it from the matches.
    #[command(flatten)]
    given: Given,
    /// The picture to match, or a project that the window saved. Several pictures are matched at once, each with its own `--time` or `--channel`
    #[arg(required = true, value_name = "PICTURE")]
    pictures: Vec<PathBuf>,
    /// The shader to fit. Without one, a starter draws the picture
    #[arg(long, value_name = "FILE")]
    shader: Option<PathBuf>,
    /// The kind of shape to draw the picture with. Left out, short trials choose
    #[arg(long, value_enum, value_name = "NAME", conflicts_with = "shader")]
    starter: Option<Starter>,
    /// The most shapes in a starter. Left out, the shader is short enough to paste
    #[arg(long, value_name = "N", conflicts_with = "shader", value_parser = RangedU64ValueParser::<usize>::new().range(1..=starters::MOST_SHAPES as u64))]
    count: Option<usize>,
    /// Where to write the fitted shader
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The longest wall time, loading and compiling included. A fit that has converged stops sooner
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    /// The most steps of the optimiser. With a seed, a device and no budget, every run writes the same bytes
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Seeds the search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How to go downhill
    #[arg(long, value_enum, default_value_t)]
    optimizer: Optimizer,
    /// Also writes the fit's progress as a looping GIF, once the shader is written
    #[arg(long, value_name = "FILE.gif", value_parser = gif)]
    record: Option<PathBuf>,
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

impl Fit {
    pub fn run(mut self) -> Result<()> {
        let began = Instant::now();
        let project = self.project()?;
        if self.shader.is_none() && self.pictures.len() > 1 {
            return Err(misuse(
                "a starter draws one picture: give --shader to fit several",
            ));
        }
        files::check_writable(&self.output)?;
        self.record.iter().try_for_each(files::check_writable)?;
        let control = Arc::new(Control::default());
        let stopper = control.clone();
        ctrlc::set_handler(move || stopper.stop())?;
        let (shader, targets) = match &project {
            Some(project) => (
                (!project.shader.is_blank())
                    .then(|| project.compile())
                    .transpose(),
                project
                    .target()
                    .map(|target| vec![target])
                    .map_err(Into::into),
            ),
            None => {
                let source = self.shader.as_ref().map(|path| self.inputs.source(path));
                let source = source.transpose()?;
                rayon::join(
                    || source.clone().map(Shader::new).transpose(),
                    || self.targets(source.as_ref()),
                )
            }
        };
        let deadline = self.budget.and_then(|budget| began.checked_add(budget));
        let (shader, targets, runtime) = (shader?, targets?, self.device.runtime_until(deadline)?);
        let settings = Settings {
            budget: self
                .budget
                .map(|budget| budget.saturating_sub(began.elapsed())),
            steps: self.steps,
            seed: self.seed,
            estimator: self.gradient.estimator,
            temperatures: project
                .as_ref()
                .map_or(self.gradient.temperatures(), |project| {
                    project.settings.temperatures
                }),
            optimizer: self.optimizer,
            loss: self.gradient.loss,
            free: None,
            runtime,
        };
        let mut recording = self.record.as_ref().map(|_| Recording::new(&targets[0]));
        if let (Some(recording), Some(shader)) = (&mut recording, &shader) {
            recording.add(shader)?;
        }
        let watch = |progress: &Progress| {
            if let Some(recording) = &mut recording {
                // A frame that cannot be drawn is no reason to lose the fit.
                _ = recording.add_progress(progress, shader.as_ref());
            }
        };
        let fitted = watched(&control, &settings, watch, || match (&project, &shader) {
            (Some(project), _) => project.fit(settings.clone(), &control),
            (None, Some(shader)) => shaderfit::fit(shader, &targets, &settings, &control),
            (None, None) => {
                starters::fit(&targets[0], self.starter, self.count, &settings, &control)
            }
        })?;
        // The work is not lost with the file.
        files::write(&self.output, fitted.shader.source().bytes()).map_err(|cause| {
            anyhow!(
                "{cause}\nThe fitted shader is:\n{}",
                fitted.shader.source().text()
            )
        })?;
        if let Some((mut recording, path)) = recording.zip(self.record.as_ref()) {
            recording.add(&fitted.shader)?;
            recording.animation.save(path)?;
        }
        if let Some(hashes) = fitted.shader.source().sine_hashes() {
            eprintln!("warning: {hashes}");
        }
        if let Some(warning) = too_large_to_paste(fitted.shader.source().bytes()) {
            eprintln!("warning: {warning}");
        }
        match &shader {
            Some(shader) => self.report(shader, &fitted, began.elapsed()),
            None => self.report_starter(&fitted, began.elapsed()),
        }
    }

    /// The project, if one is named. Typed options replace its settings, and it supplies the rest.
    fn project(&mut self) -> Result<Option<Project>> {
        let Some(path) = self.pictures.iter().find(|path| Project::is_named_by(path)) else {
            return Ok(None);
        };
        let given = &self.given;
        if self.pictures.len() > 1
            || ["shader", "PictureOptions", "InputOptions"]
                .iter()
                .any(|name| given.has(name))
        {
            return Err(misuse(
                "a project holds its own shader, picture and inputs: change those in the window",
            ));
        }
        let mut project = Project::open(path)?;
        let kept = &mut project.settings;
        given.agree("seed", &mut self.seed, &mut kept.seed);
        given.agree("optimizer", &mut self.optimizer, &mut kept.optimizer);
        given.agree("loss", &mut self.gradient.loss, &mut kept.loss);
        given.agree(
            "estimator",
            &mut self.gradient.estimator,
            &mut kept.estimator,
        );
        given.agree(
            "temperature",
            &mut self.gradient.temperatures(),
            &mut kept.temperatures,
        );
        given.agree("device", &mut self.device.device, &mut kept.device);
        given.agree("starter", &mut self.starter, &mut kept.starter);
        given.agree("count", &mut self.count, &mut kept.count);
        self.budget = self.budget.or(kept.time_limit());
        if given.has("starter") || given.has("count") {
            project.shader = Script::default();
        }
        Ok(Some(project))
    }

    fn targets(&self, source: Option<&Source>) -> Result<Vec<Target>> {
        let count = self.pictures.len();
        let target = |(nth, path): (usize, &PathBuf)| {
            self.target
                .target(path, self.inputs.inputs_of(source, nth, count)?)
        };
        self.pictures.iter().enumerate().map(target).collect()
    }

    fn report_starter(&self, fitted: &Fitted, elapsed: Duration) -> Result<()> {
        let starter = fitted.shader.source().name().trim_end_matches(".glsl");
        self.summarise(
            fitted,
            elapsed,
            format!("drawn with the starter `{starter}`"),
            ("starter", starter.into()),
        )
    }

    fn report(&self, start: &Shader, fitted: &Fitted, elapsed: Duration) -> Result<()> {
        let wires = start
            .wires()
            .iter()
            .zip(fitted.shader.wires())
            .zip(&fitted.free)
            .filter(|(_, free)| **free)
            .map(|(wire, _)| wire);
        let free = wires.clone().count();
        let moved = wires
            .clone()
            .filter(|(start, end)| start.value != end.value)
            .count();
        let moves = wires.map(|(start, end)| serde_json::json!({ "name": start.name, "line": start.line, "before": number(start.value), "after": number(end.value) }));
        self.summarise(
            fitted,
            elapsed,
            format!("{moved} of {free} free wires moved"),
            ("wires", moves.collect()),
        )
    }

    /// What is particular to the fit comes both in `words` and as an `entry` of the JSON object.
    fn summarise(
        &self,
        fitted: &Fitted,
        elapsed: Duration,
        words: String,
        entry: (&str, serde_json::Value),
    ) -> Result<()> {
        let [before, after] = [fitted.error_before, fitted.error_after].map(psnr);
        if !self.json {
            // Decibels compare pixels, which the texture loss does not try to line up.
            let gain = match self.gradient.loss {
                Loss::Texture => format!(
                    "texture loss {:.4} to {:.4}",
                    fitted.loss_before, fitted.loss_after
                ),
                _ => format!("{before:.1} dB to {after:.1} dB"),
            };
            return print(format!(
                "{gain} in {:.2} s; {words}; wrote {}",
                elapsed.as_secs_f64(),
                self.output.display()
            ));
        }
        print(serde_json::json!({
            "loss_before": fitted.error_before,
            "loss": fitted.error_after,
            "objective_before": fitted.loss_before,
            "objective": fitted.loss_after,
            "psnr_before": before,
            "psnr": after,
            "every_pixel": fitted.every_pixel,
            "seconds": elapsed.as_secs_f64(),
            "steps": fitted.steps,
            "ending": fitted.ending,
            entry.0: entry.1,
        }))
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| format!("`{text}` is not a number of seconds"))
}

fn gif(text: &str) -> Result<PathBuf, &'static str> {
    let is_gif = text.to_lowercase().ends_with(".gif");
    is_gif
        .then(|| text.into())
        .ok_or("the name must end in .gif")
}
