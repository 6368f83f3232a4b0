//! Everything that a fit needs, in one value and one file: the window edits it, and `fit` runs it.

mod embedded;
mod file;
mod mask;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use self::embedded::{PictureFile, Script};
pub use self::file::{EXTENSION, ProjectError, VERSION};
pub use self::mask::{Mask, Stroke};
use crate::fit::{Estimator, Loss, Optimizer, Session, Temperatures, choose_wires_until};
use crate::front::bindings::CHANNELS;
use crate::gallery::Example;
use crate::picture::{Channel, Filter, PictureError, Wrap};
use crate::source::Wire;
use crate::starters::{self, Starter};
use crate::{Control, Device, Error, Fitted, Inputs, Runtime, Settings, Shader, Target};

/// The most of a budget that goes on trying the wires out.
const CHOOSING_SHARE: f64 = 0.3;

/// Clones share their text and pictures, so they are cheap enough to undo with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    pub settings: FitChoices,
    /// By name, the wires that a person has locked, freed or bounded.
    pub wires: BTreeMap<String, WireChoice>,
    pub mask: Mask,
    pub inputs: InputChoices,
    pub shader: Script,
    pub picture: Option<PictureFile>,
}

/// The part of [`Settings`] that is worth keeping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FitChoices {
    pub estimator: Estimator,
    pub temperatures: Temperatures,
    pub optimizer: Optimizer,
    pub loss: Loss,
    /// In seconds.
    pub budget: Option<f32>,
    pub seed: u64,
    pub device: Device,
    /// What draws the picture if there is no shader. Left out, short trials choose.
    pub starter: Option<Starter>,
    /// The most shapes in that starter.
    pub count: Option<usize>,
}

/// What is left out is as the shader's text has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WireChoice {
    pub free: Option<bool>,
    pub range: Option<[f32; 2]>,
}

/// The part of [`Inputs`] that a person sets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InputChoices {
    pub time: f32,
    /// In pixels from the bottom left.
    pub mouse: [f32; 2],
    /// `iMouse.zw`: where the mouse was pressed. Left out, it is where the mouse is.
    pub press: Option<[f32; 2]>,
    pub channels: [Option<ChannelFile>; CHANNELS],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChannelFile {
    pub wrap: Wrap,
    pub filter: Filter,
    pub picture: PictureFile,
}

impl Project {
    pub fn of_example(example: &Example) -> Result<Self, PictureError> {
        let name = example.name;
        let mut project = Self {
            shader: Script::new(&format!("{name}.glsl"), example.shader.as_bytes()),
            picture: Some(PictureFile::new(&format!("{name}.png"), example.target)?),
            ..Self::default()
        };
        if let Some(bytes) = example.channel {
            project.inputs.channels[0] = Some(PictureFile::new("before.png", bytes)?.into());
        }
        Ok(project)
    }

    /// The shader, with the ranges chosen here.
    pub fn compile(&self) -> Result<Shader, Error> {
        Shader::new(self.shader.source()?.with_ranges(|wire| self.range(wire)))
    }

    pub fn target(&self) -> Result<Target, Error> {
        let file = self.picture.as_ref().ok_or(Error::NoPicture)?;
        Ok(Target {
            picture: self.mask.apply(file.picture()),
            inputs: self.inputs.inputs(),
        })
    }

    pub fn choice(&self, wire: &Wire) -> WireChoice {
        self.wires.get(&wire.name).copied().unwrap_or_default()
    }

    pub fn choose(&mut self, wire: &Wire, choice: WireChoice) {
        if choice == WireChoice::default() {
            self.wires.remove(&wire.name);
        } else {
            self.wires.insert(wire.name.clone(), choice);
        }
    }

    pub fn range(&self, wire: &Wire) -> Option<RangeInclusive<f32>> {
        let chosen = self.choice(wire).range.filter(|[low, high]| low < high);
        chosen.map(|[low, high]| low..=high).or(wire.range.clone())
    }

    /// Whether a fit may move `wire`, given whether it would if nobody had chosen.
    pub fn is_free(&self, wire: &Wire, by_default: bool) -> bool {
        wire.lifted && self.choice(wire).free.unwrap_or(by_default)
    }

    /// Fits the shader with the locks and ranges chosen here, or a starter if there is no shader.
    pub fn fit(&self, mut settings: Settings, control: &Control) -> Result<Fitted, Error> {
        let began = Instant::now();
        let target = self.target()?;
        let shader = (!self.shader.is_blank())
            .then(|| self.compile())
            .transpose()?;
        if let Some(shader) = &shader
            && self.wires.values().any(|choice| choice.free.is_some())
        {
            let session = Session::new(&settings, control, began);
            let is_late = || session.is_past(CHOOSING_SHARE);
            let reasons = choose_wires_until(shader, &target, &settings.runtime, &is_late)
                .map_err(|error| {
                    shader.with_loop_found(error, target.picture.size(), &target.inputs)
                })?;
            let wires = shader.wires().iter().zip(reasons);
            let free = wires.map(|(wire, reason)| self.is_free(wire, reason.is_none()));
            settings.free = Some(free.collect());
        }
        settings.budget = (settings.budget).map(|budget| budget.saturating_sub(began.elapsed()));
        let FitChoices { starter, count, .. } = self.settings;
        match shader {
            Some(shader) => crate::fit(&shader, &[target], &settings, control),
            None => starters::fit(&target, starter, count, &settings, control),
        }
    }
}

impl FitChoices {
    pub fn time_limit(&self) -> Option<Duration> {
        Duration::try_from_secs_f32(self.budget?).ok()
    }

    pub fn settings(&self, runtime: Runtime) -> Settings {
        Settings {
            runtime,
            budget: self.time_limit(),
            seed: self.seed,
            estimator: self.estimator,
            temperatures: self.temperatures,
            optimizer: self.optimizer,
            loss: self.loss,
            ..Settings::default()
        }
    }
}

impl InputChoices {
    pub fn inputs(&self) -> Inputs {
        let ([x, y], [z, w]) = (self.mouse, self.press.unwrap_or(self.mouse));
        let channel = |file: &ChannelFile| Channel {
            picture: file.picture.picture().clone(),
            wrap: file.wrap,
            filter: file.filter,
        };
        Inputs {
            time: self.time,
            mouse: [x, y, z, w],
            channels: self
                .channels
                .each_ref()
                .map(|file| file.as_ref().map(channel)),
            ..Inputs::default()
        }
    }
}

impl From<PictureFile> for ChannelFile {
    fn from(picture: PictureFile) -> Self {
        Self {
            wrap: Wrap::default(),
            filter: Filter::default(),
            picture,
        }
    }
}
