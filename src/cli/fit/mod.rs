//! `shaderfit fit`: `watch` follows the fit, `record` makes its GIF, and `report` tells how it went.

mod given;
mod record;
mod report;
mod watch;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use shaderfit::export::too_large_to_paste;
use shaderfit::fit::{Loss, Optimizer};
use shaderfit::internals::files;
use shaderfit::project::{Project, Script};
use shaderfit::source::Source;
use shaderfit::starters::{self, Starter};
use shaderfit::{Control, FitHandle, FitJob, Outcome, Settings, Shader, Subject};

use self::given::Given;
use self::record::Recording;
use self::report::Report;
use super::options::{ObjectiveOptions, choice, seconds};
use super::{check_outputs, conclude, misuse};

/// How long the end of the command waits for the fit's thread.
const LAST_WAIT: Duration = Duration::from_millis(200);

/// Fits a shader's numbers to a picture, and writes the shader. Ctrl-C writes the best so far
#[derive(Args)]
#[command(
    after_help = "Examples:\n  shaderfit fit photo.jpg -o photo.glsl\n  shaderfit fit photo.jpg --starter triangles --count 200 -o photo.glsl\n  shaderfit fit logo.png --shader logo.glsl -o fitted.glsl --budget 5\n  shaderfit fit a.png b.png --time 0,0.5 --shader waves.glsl -o fitted.glsl\n  shaderfit fit after.png --channel 0=before.png -o grade.glsl\n  shaderfit fit oak.jpg --loss texture -o oak.glsl\n  shaderfit fit sunset.jpg --shader waves.glsl --loss palette -o warm.glsl"
)]
pub struct Fit {
    // First, since reading an option removes it from the matches.
    #[command(flatten)]
    given: Given,
    /// The picture or the animation to match, or a project that the window saved. Several pictures are matched at once, each with its own `--time` or `--channel`
    #[arg(required = true, value_name = "PICTURE")]
    pictures: Vec<PathBuf>,
    /// The shader to fit. Without one, a starter draws the picture
    #[arg(long, value_name = "FILE")]
    shader: Option<PathBuf>,
    /// What draws the picture. Left out, flat art is traced and a photo is painted; `--channel` gives a grade, and `--loss texture` a material
    #[arg(long, value_parser = choice::<Starter>(), value_name = "NAME", conflicts_with = "shader")]
    starter: Option<Starter>,
    /// The most shapes in a starter. Left out, the shader is short enough to paste
    #[arg(long, value_name = "N", conflicts_with = "shader", value_parser = RangedU64ValueParser::<usize>::new().range(1..=starters::MOST_SHAPES as u64))]
    count: Option<usize>,
    /// Trades numbers for closeness in a starter, from 0.05 to 10. Left out, it is 1
    #[arg(long, value_name = "X", conflicts_with = "shader", value_parser = detail)]
    detail: Option<f32>,
    /// Where to write the fitted shader, or with `--values` the fitted JSON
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
    #[arg(long, default_value = "auto", value_parser = choice::<Optimizer>())]
    optimizer: Optimizer,
    /// Also writes the fit's progress as a looping GIF, which takes a fifth of any budget
    #[arg(long, value_name = "FILE.gif", value_parser = gif)]
    record: Option<PathBuf>,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    objective: ObjectiveOptions,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        // The budget counts from here.
        let control = Control::default();
        let mut job = match self.pictures.iter().find(|path| Project::is_named_by(path)) {
            Some(path) => self.job_of_project(path)?,
            None => self.job_of_options()?,
        };
        let start = match &job.subject {
            Subject::Shader(shader) => Some(shader.clone()),
            Subject::Starter { .. } => None,
        };
        self.check_paths(start.as_ref())?;
        let mut recording =
            (self.record.as_ref()).map(|_| Recording::new(&job.targets[0], start.as_ref()));
        job.settings.loss = job.loss();
        let (budget, loss) = (self.budget.or(job.settings.budget), job.settings.loss);
        let for_recording = recording.as_ref().map_or(0.0, |_| record::FRACTION);
        job.settings.budget = budget.map(|budget| budget.mul_f64(1.0 - for_recording));
        job.settings.steps = self.steps;

        watch::stop_on_signals(&control)?;
        let show = watch::progress_bar(&job.settings);
        let handle = FitHandle::spawn(control, || Ok(job));
        let outcome = handle.wait(|progress| {
            show(progress);
            recording
                .iter_mut()
                .for_each(|recording| recording.add(progress));
        });
        drop(show);

        let write = || {
            let report = match outcome? {
                Outcome::Ended(fitted) => Report::of_fit(start, fitted),
                Outcome::Abandoned(best) => {
                    let best =
                        best.context("stopped before the first step: nothing was written")?;
                    Report::of_progress(start, &best)?
                }
            };
            let (source, cancel) = (report.shader.source(), handle.cancel());
            files::write(&self.output, source.bytes())
                .map_err(|cause| anyhow!("{cause}\n{}", rescue(source)))?;
            if let Some((recording, path)) = recording.zip(self.record.as_ref()) {
                let left = budget.map(|budget| budget.saturating_sub(cancel.elapsed()));
                recording.save(&report.shader, path, left, cancel)?;
            }
            let hashes = source.sine_hashes().map(|hashes| hashes.to_string());
            for warning in hashes.into_iter().chain(too_large_to_paste(source.bytes())) {
                eprintln!("warning: {warning}");
            }
            if self.json {
                report.print_json(cancel.elapsed())
            } else {
                report.print(loss, cancel.elapsed(), &self.output)
            }
        };
        let result = write();
        if !handle.join(LAST_WAIT) {
            // A driver's compiler can take a minute and cannot be interrupted. Returning from `main`
            // would run its exit handlers under it, and crash.
            signal_hook::low_level::exit(conclude(result).into());
        }
        result
    }

    /// The file that holds the wires alone may be written over, and only by its fit.
    fn check_paths(&self, shader: Option<&Shader>) -> Result<()> {
        let (output, record) = (&*self.output, self.record.as_deref());
        let includes = shader
            .into_iter()
            .flat_map(|shader| shader.source().includes());
        let pictures = self.pictures.iter().map(PathBuf::as_path);
        let values = self.objective.inputs.values.as_deref();
        let wired = values.or(self.shader.as_deref());
        // The shader is among its own includes when a values file holds the wires.
        let others = self.objective.files().filter(|&path| Some(path) != values);
        let inputs = pictures.chain(others).chain(includes);
        check_outputs(&Vec::from_iter([output].into_iter().chain(record)), inputs)?;
        check_outputs(record.as_slice(), wired.into_iter())
    }

    fn job_of_options(&self) -> Result<FitJob> {
        let has_channel = self.objective.inputs.has_channel();
        let is_material = self.objective.gradient.loss == Loss::Texture;
        let is_grade = has_channel
            && !is_material
            && self.starter.is_none_or(|starter| starter == Starter::Grade);
        if self.shader.is_none() && has_channel && !is_grade {
            return Err(misuse(
                "with no --shader, only a grade reads --channel: leave out --starter and --loss texture",
            ));
        }
        if self.shader.is_none() && self.pictures.len() > 1 && !is_grade {
            return Err(misuse(
                "a starter draws one picture: give --shader to fit several",
            ));
        }
        if self.shader.is_none() && self.objective.inputs.need_a_shader() {
            return Err(misuse(
                "--values, --vertex, --include and --alpha go with --shader",
            ));
        }
        let (shader, targets) = (self.objective).load(self.shader.as_deref(), &self.pictures)?;
        let (starter, count) = (self.starter, self.count);
        let mut settings = self.objective.settings()?;
        (settings.seed, settings.optimizer) = (self.seed, self.optimizer);
        settings.detail = self.detail;
        Ok(FitJob {
            subject: shader.map_or(Subject::Starter { starter, count }, Subject::Shader),
            targets,
            settings,
        })
    }

    /// Typed options replace the project's settings.
    fn job_of_project(&self, path: &Path) -> Result<FitJob> {
        let given = &self.given;
        let held = ["shader", "PictureOptions", "InputOptions"];
        if self.pictures.len() > 1 || held.iter().any(|name| given.has(name)) {
            return Err(misuse(
                "a project holds its own shader, picture and inputs: change those in the window",
            ));
        }
        let mut project = Project::open(path)?;
        let (gradient, device) = (&self.objective.gradient, &self.objective.device);
        let kept = &mut project.settings;
        given.replace("seed", &mut kept.seed, self.seed);
        given.replace("optimizer", &mut kept.optimizer, self.optimizer);
        given.replace("free", &mut kept.freedom, self.objective.wires.free);
        given.replace("loss", &mut kept.loss, gradient.loss);
        given.replace("estimator", &mut kept.estimator, gradient.estimator);
        given.replace(
            "temperature",
            &mut kept.temperatures,
            gradient.temperatures(),
        );
        given.replace("device", &mut kept.device, device.device);
        given.replace("starter", &mut kept.starter, self.starter);
        given.replace("count", &mut kept.count, self.count);
        given.replace("detail", &mut kept.detail, self.detail);
        if given.has("starter") || given.has("count") || given.has("detail") {
            project.shader = Script::default();
        }
        let mut job = project.job(&device.devices())?;
        job.settings.runtime.passes = device.passes();
        Ok(job)
    }
}

/// Keeps a fit that could not be written where it was wanted, and says where it is.
fn rescue(source: &Source) -> String {
    let keep = || -> std::io::Result<PathBuf> {
        let mut file = tempfile::NamedTempFile::with_prefix("shaderfit-")?;
        file.write_all(source.bytes())?;
        Ok(file.keep()?.1)
    };
    match keep() {
        Ok(path) => format!("The fitted shader is in {}", path.display()),
        Err(_) => format!("The fitted shader is:\n{}", source.text()),
    }
}

fn detail(text: &str) -> Result<f32, String> {
    let (least, most) = Settings::DETAILS.into_inner();
    (text.parse().ok())
        .filter(|detail| Settings::DETAILS.contains(detail))
        .ok_or_else(|| format!("`{text}` is not a number from {least} to {most}"))
}

fn gif(text: &str) -> Result<PathBuf, &'static str> {
    let is_gif = text.to_lowercase().ends_with(".gif");
    is_gif
        .then(|| text.into())
        .ok_or("the name must end in .gif")
}
