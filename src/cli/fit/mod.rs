//! `shaderfit fit`: `watch` follows the fit, `record` makes its GIF, and `report` tells how it went.

mod given;
mod record;
mod report;
mod watch;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use clap::builder::RangedU64ValueParser;
use shaderfit::export::too_large_to_paste;
use shaderfit::fit::Optimizer;
use shaderfit::project::{Project, Script};
use shaderfit::source::Source;
use shaderfit::starters::{self, Starter};
use shaderfit::{Control, Settings, Shader, Target, files};

use self::given::Given;
use self::record::Recording;
use self::report::Report;
use self::watch::{Outcome, Watch};
use super::misuse;
use super::options::ObjectiveOptions;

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
    pub fn run(mut self) -> Result<()> {
        let began = Instant::now();
        self.check_paths()?;
        let project = self.project()?;
        let (shader, targets) = self.load(project.as_ref())?;
        let deadline = self.budget.and_then(|budget| began.checked_add(budget));
        let settings = self.settings(project.as_ref(), deadline)?;
        // Dropping the last runtime waits for a GPU's compiler, so this one outlives the writing.
        let _runtime = settings.runtime.clone();
        let mut recording =
            (self.record.as_ref()).map(|_| Recording::new(&targets[0], shader.as_ref()));

        let (start, starter, count) = (shader.clone(), self.starter, self.count);
        let fit = move |settings: Settings, control: &Control| match (project, start) {
            (Some(project), _) => project.fit(settings, control),
            (None, Some(shader)) => shaderfit::fit(&shader, &targets, &settings, control),
            (None, None) => starters::fit(&targets[0], starter, count, &settings, control),
        };
        let watch = Watch::new()?;
        let outcome = watch.follow(settings, fit, |progress| {
            recording
                .iter_mut()
                .for_each(|recording| recording.add(progress))
        })?;
        let report = match outcome {
            Outcome::Ended(fitted) => Report::of_fit(shader, fitted),
            Outcome::LeftBehind(best) => {
                let best = best.context("stopped before the first step: nothing was written")?;
                Report::of_progress(shader, &best)?
            }
        };

        let source = report.shader.source();
        files::write(&self.output, source.bytes())
            .map_err(|cause| anyhow!("{cause}\n{}", rescue(source)))?;
        if let Some((recording, path)) = recording.zip(self.record.as_ref()) {
            recording.save(&report.shader, path, deadline, &|| watch.is_overdue())?;
        }
        let hashes = source.sine_hashes().map(|hashes| hashes.to_string());
        for warning in hashes.into_iter().chain(too_large_to_paste(source.bytes())) {
            eprintln!("warning: {warning}");
        }
        if self.json {
            report.print_json(began.elapsed())?;
        } else {
            report.print(self.objective.gradient.loss, began.elapsed(), &self.output)?;
        }
        // If dropping the runtime takes long, the process ends without the exit handlers, which would crash it.
        std::thread::spawn(|| {
            std::thread::sleep(Duration::from_millis(200));
            signal_hook::low_level::exit(0)
        });
        Ok(())
    }

    /// Finds out before any work whether its result can be written, and would spare the pictures.
    fn check_paths(&self) -> Result<()> {
        for output in self.record.iter().chain([&self.output]) {
            files::check_writable(output)?;
            let real = output.canonicalize().ok();
            let is_output =
                |picture: &PathBuf| real.is_some() && picture.canonicalize().ok() == real;
            if self.pictures.iter().any(is_output) {
                let output = output.display();
                return Err(misuse(&format!(
                    "{output} is what is being fitted: write to another file"
                )));
            }
        }
        Ok(())
    }

    /// The shader, unless a starter is to make one, and the targets.
    fn load(&self, project: Option<&Project>) -> Result<(Option<Shader>, Vec<Target>)> {
        if let Some(project) = project {
            let shader = (!project.shader.is_blank()).then(|| project.compile());
            return Ok((shader.transpose()?, vec![project.target()?]));
        }
        if self.shader.is_none() && self.pictures.len() > 1 {
            return Err(misuse(
                "a starter draws one picture: give --shader to fit several",
            ));
        }
        let options = &self.objective;
        let source = self.shader.as_ref().map(|path| options.inputs.source(path));
        let source = source.transpose()?;
        let (shader, targets) = rayon::join(
            || source.clone().map(Shader::new),
            || options.targets(source.as_ref(), &self.pictures),
        );
        Ok((shader.transpose()?, targets?))
    }

    fn settings(&self, project: Option<&Project>, deadline: Option<Instant>) -> Result<Settings> {
        let typed = self.objective.settings(deadline)?;
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let for_recording = self.record.as_ref().map_or(0.0, |_| record::SHARE);
        Ok(Settings {
            budget: left.map(|left| left.mul_f64(1.0 - for_recording)),
            steps: self.steps,
            seed: self.seed,
            optimizer: self.optimizer,
            temperatures: project.map_or(typed.temperatures, |kept| kept.settings.temperatures),
            ..typed
        })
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
        let ObjectiveOptions {
            gradient, device, ..
        } = &mut self.objective;
        given.agree("seed", &mut self.seed, &mut kept.seed);
        given.agree("optimizer", &mut self.optimizer, &mut kept.optimizer);
        given.agree("loss", &mut gradient.loss, &mut kept.loss);
        given.agree("estimator", &mut gradient.estimator, &mut kept.estimator);
        given.agree(
            "temperature",
            &mut gradient.temperatures(),
            &mut kept.temperatures,
        );
        given.agree("device", &mut device.device, &mut kept.device);
        given.agree("starter", &mut self.starter, &mut kept.starter);
        given.agree("count", &mut self.count, &mut kept.count);
        self.budget = self.budget.or(kept.time_limit());
        if given.has("starter") || given.has("count") {
            project.shader = Script::default();
        }
        Ok(Some(project))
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
