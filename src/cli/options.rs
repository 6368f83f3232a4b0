//! Options that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use shaderfit::fit::{Estimator, Freedom, Loss, Temperatures};
use shaderfit::internals::autodiff::Family;
use shaderfit::internals::cpu::Cpu;
use shaderfit::internals::passes::{PassName, Passes};
use shaderfit::picture::{Crop, Film};
use shaderfit::{
    Choice, Device, Devices, Inputs, Picture, Runtime, Settings, Shader, Size, Target,
};

use super::inputs::InputOptions;

/// All that defines a loss, but for the shader and the pictures.
#[derive(Args)]
pub struct ObjectiveOptions {
    #[command(flatten)]
    pub wires: WireOptions,
    #[command(flatten)]
    pub gradient: GradientOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    pub inputs: InputOptions,
    #[command(flatten)]
    pub device: DeviceOptions,
}

impl ObjectiveOptions {
    /// Compiles the shader, if there is one, while the pictures are read.
    pub fn load(
        &self,
        shader: Option<&Path>,
        pictures: &[PathBuf],
    ) -> Result<(Option<Shader>, Vec<Target>)> {
        let source = shader.map(|path| self.inputs.source(path)).transpose()?;
        let target = |(nth, path): (usize, &PathBuf)| {
            let inputs = self
                .inputs
                .inputs_of(source.as_ref(), nth, pictures.len())?;
            self.picture.targets(path, inputs, source.is_some())
        };
        let (shader, targets): (_, Result<Vec<_>>) = rayon::join(
            || source.clone().map(Shader::new).transpose(),
            || pictures.iter().enumerate().map(target).collect(),
        );
        Ok((shader?, targets?.concat()))
    }

    /// The files that these options read.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.files().chain(self.picture.mask.as_deref())
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            freedom: self.wires.free,
            loss: self.gradient.loss,
            estimator: self.gradient.estimator,
            temperatures: self.gradient.temperatures(),
            runtime: self.device.runtime()?,
            ..Settings::default()
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "The picture")]
struct PictureOptions {
    /// Counts each pixel by how bright it is in this picture
    #[arg(long, value_name = "PICTURE")]
    mask: Option<PathBuf>,
    /// Counts only the pixels in this rectangle
    #[arg(long, value_name = "WxH+X+Y")]
    crop: Option<Crop>,
    /// Fills transparent pixels with this colour, in 0..1; otherwise they do not count
    #[arg(long, value_name = "R,G,B", value_parser = numbers::<3>)]
    background: Option<[f32; 3]>,
    /// Stretches the picture to this size first, for a shader that was written for another aspect
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
}

impl PictureOptions {
    /// One for a still picture, and one for each frame of an animation if that is for a shader.
    fn targets(&self, path: &Path, inputs: Inputs, has_shader: bool) -> Result<Vec<Target>> {
        let mask = self.mask.as_ref().map(Picture::open).transpose()?;
        let prepare = |mut picture: Picture| {
            if let Some(background) = self.background {
                picture = picture.over(background);
            }
            if let Some(mask) = &mask {
                picture = picture.masked(mask);
            }
            if let Some(crop) = self.crop {
                picture = picture.within(crop);
            }
            match self.size {
                Some(size) => picture.resized(size),
                None => picture,
            }
        };
        match Film::open(path)? {
            Some(film) if has_shader => {
                let targets = Target::frames(&film, &inputs, prepare);
                return targets.map_err(|cause| anyhow!("{}: {cause}", path.display()));
            }
            Some(_) => eprintln!(
                "warning: a starter draws only the first frame of {}: give --shader to fit them all",
                path.display()
            ),
            None => {}
        }
        let picture = prepare(Picture::open(path)?).into();
        Ok(vec![Target { picture, inputs }])
    }
}

#[derive(Args)]
#[command(next_help_heading = "The loss and its gradient")]
pub struct GradientOptions {
    /// What is made small
    #[arg(long, default_value = "l2", value_parser = choice::<Loss>())]
    pub loss: Loss,
    /// How jumps get a gradient
    #[arg(long, default_value = "edges", value_parser = choice::<Estimator>())]
    pub estimator: Estimator,
    /// For all jumps, or for one family: step, sign, staircase or branch. At 0 a jump has no gradient
    #[arg(long, value_name = "[FAMILY=]T", value_parser = temperature)]
    temperature: Vec<(Option<Family>, f32)>,
}

impl GradientOptions {
    pub fn temperatures(&self) -> Temperatures {
        let last_for = |family: Option<Family>| {
            self.temperature
                .iter()
                .rfind(|given| given.0 == family)
                .map(|given| given.1)
        };
        shaderfit::internals::autodiff::PerFamily(
            Family::ALL.map(|family| last_for(Some(family)).or(last_for(None))),
        )
    }
}

#[derive(Args)]
#[command(next_help_heading = "The device")]
pub struct DeviceOptions {
    /// What does the work
    #[arg(long, default_value = "auto", value_parser = choice::<Device>())]
    pub device: Device,
    /// The GPU whose name holds this text
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
    /// Runs the CPU's interpreter in place of machine code
    #[arg(long)]
    interpret: bool,
    /// Switches a pass of the compiler off
    #[arg(long, value_parser = choice::<PassName>(), value_name = "PASS", value_delimiter = ',')]
    without: Vec<PassName>,
}

impl DeviceOptions {
    pub fn devices(&self) -> Devices {
        Devices {
            cpu: if self.interpret {
                Cpu { instructions: None }
            } else {
                Cpu::default()
            },
            gpu: None,
            adapter: self.adapter.clone(),
            notify: Some(Arc::new(|notice| eprintln!("warning: {notice}"))),
        }
    }

    pub fn passes(&self) -> Passes {
        (self.without.iter().copied()).fold(Passes::default(), Passes::without)
    }

    pub fn runtime(&self) -> Result<Runtime> {
        Ok(Runtime {
            passes: self.passes(),
            ..self.devices().runtime(self.device)?
        })
    }
}

/// Reads one of an enum's names, and lists them in the help.
pub fn choice<T: Choice + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let listed = |value: &T| {
        PossibleValue::new(value.label())
            .aliases(&value.get_serializations()[1..])
            .help(value.help())
    };
    PossibleValuesParser::new(T::VARIANTS.iter().map(listed))
        .try_map(|name| T::named(&name).ok_or("no such name"))
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| format!("`{text}` is not a number of seconds"))
}

pub fn finite(text: &str) -> Result<f32, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f32| number.is_finite())
        .ok_or_else(|| format!("`{text}` is not a number"))
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
    text.split(',')
        .map(finite)
        .collect::<Result<Vec<_>, _>>()?
        .try_into()
        .map_err(|_| format!("give {N} numbers with commas between"))
}

fn temperature(text: &str) -> Result<(Option<Family>, f32), String> {
    let (family, number) = text
        .split_once('=')
        .map_or((None, text), |(family, number)| (Some(family), number));
    let family = family
        .map(|name| Family::named(name).ok_or("the families are step, sign, staircase and branch"))
        .transpose()?;
    Ok((
        family,
        Some(finite(number)?)
            .filter(|&number| number >= 0.0)
            .ok_or("a temperature cannot be negative")?,
    ))
}

#[derive(Args)]
pub struct WireOptions {
    /// Which numbers may move
    #[arg(long, value_name = "WHICH", default_value = "auto", value_parser = choice::<Freedom>())]
    pub free: Freedom,
}
