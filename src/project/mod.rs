//! Everything that a fit needs, in one value and one file: the window edits it, and `fit` runs it.

mod embedded;
mod file;
mod mask;
mod media;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::embedded::{PictureFile, Script};
pub use self::file::{EXTENSION, ProjectError, VERSION};
pub use self::mask::{Mask, Stroke};
pub use self::media::MediaFiles;
use crate::fit::{Estimator, Freedom, Loss, Optimizer, Temperatures};
use crate::front::bindings::CHANNELS;
use crate::gallery::Example;
use crate::picture::{Channel, Filter, PictureError, Wrap};
use crate::source::{Source, Wire};
use crate::starters::Starter;
use crate::{Device, Devices, Error, FitJob, Inputs, Picture, Settings, Shader, Subject, Target};

/// Clones share their text and pictures, so they are cheap enough to undo with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    /// How the fit is run.
    pub settings: FitChoices,
    /// By [`Wire::anchor`], the wires that a person has locked, freed or bounded.
    pub wires: BTreeMap<String, WireChoice>,
    /// The names under which a version 1 file has choices that match no wire. A fit is refused until
    /// somebody has seen them and cleared this.
    #[serde(skip)]
    pub unmatched: Vec<String>,
    /// Which pixels count.
    pub mask: Mask,
    /// The time, the mouse and the channels.
    pub inputs: InputChoices,
    /// The shader, which is blank if a starter is to make one.
    pub shader: Script,
    /// The picture to match.
    pub picture: Option<PictureFile>,
}

/// The part of [`Settings`] that is worth keeping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FitChoices {
    /// How jumps get a gradient.
    pub estimator: Estimator,
    /// The temperatures that are held.
    pub temperatures: Temperatures,
    /// How to go downhill.
    pub optimizer: Optimizer,
    /// Which wires may move.
    pub freedom: Freedom,
    /// What is made small.
    pub loss: Loss,
    /// In seconds.
    pub budget: Option<f32>,
    /// Seeds the search.
    pub seed: u64,
    /// What does the work.
    pub device: Device,
    /// What draws the picture if there is no shader. Left out, the picture decides.
    pub starter: Option<Starter>,
    /// The most shapes in that starter.
    pub count: Option<usize>,
    /// How many numbers that starter spends on closeness. Left out, it is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<f32>,
}

/// What is left out is as the shader's text has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WireChoice {
    /// Whether a fit may move the wire.
    pub free: Option<bool>,
    /// Its least and its greatest value.
    pub range: Option<[f32; 2]>,
}

/// The part of [`Inputs`] that a person sets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct InputChoices {
    /// `iTime`, in seconds.
    pub time: f32,
    /// `iFrame`. Left out, it follows from the time if the shader has buffers, and is 0 if not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<i32>,
    /// In pixels from the bottom left.
    pub mouse: [f32; 2],
    /// `iMouse.zw`: where the mouse was pressed. Left out, it is where the mouse is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub press: Option<[f32; 2]>,
    /// The picture of each `iChannel`.
    pub channels: [Option<ChannelFile>; CHANNELS],
    /// The files that a Shadertoy export names.
    #[serde(skip_serializing_if = "MediaFiles::is_empty")]
    pub media: MediaFiles,
}

/// A channel's picture, and how it is sampled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChannelFile {
    /// What lies beyond its edges.
    pub wrap: Wrap,
    /// What lies between its texels.
    pub filter: Filter,
    /// The texels.
    pub picture: PictureFile,
}

impl Project {
    #[doc(hidden)]
    pub fn of_example(example: &Example) -> Result<Self, PictureError> {
        let name = example.name;
        let mut project = Self {
            shader: Script::new(&format!("{name}.glsl"), example.shader.as_bytes()),
            picture: Some(PictureFile::new(&format!("{name}.png"), example.target)?),
            ..Self::default()
        };
        project.inputs.time = example.time;
        if let Some(bytes) = example.channel {
            project.inputs.channels[0] = Some(PictureFile::new("before.png", bytes)?.into());
        }
        Ok(project)
    }

    /// The shader, with the ranges chosen here.
    pub fn compile(&self) -> Result<Shader, Error> {
        Shader::new(self.shader.source()?.with_ranges(|wire| self.range(wire)))
    }

    /// The picture with its mask applied, and the inputs.
    pub fn target(&self) -> Result<Target, Error> {
        let file = self.picture.as_ref().ok_or(Error::NoPicture)?;
        Ok(Target {
            picture: self.mask.apply(file.picture()),
            inputs: self.inputs(),
        })
    }

    /// That target, or for a shader, one for each frame of an animation.
    fn targets(&self) -> Result<Vec<Target>, Error> {
        let film = self.picture.as_ref().and_then(PictureFile::film);
        let masked = |frame: Picture| {
            let masked = self.mask.apply(&frame.into());
            Arc::unwrap_or_clone(masked)
        };
        Ok(match film.filter(|_| !self.shader.is_blank()) {
            Some(film) => Target::frames(film, &self.inputs(), masked)?,
            None => vec![self.target()?],
        })
    }

    /// The inputs for a render of its shader.
    pub fn inputs(&self) -> Inputs {
        let source = self.shader.source();
        source.map_or_else(
            |_| self.inputs.inputs(),
            |source| self.inputs.inputs_of(&source),
        )
    }

    /// What a person has chosen for a wire.
    pub fn choice(&self, wire: &Wire) -> WireChoice {
        let turned = || {
            let anchor = (!self.wires.is_empty()).then(|| wire.turned_anchor())??;
            let choice = *self.wires.get(&anchor)?;
            let range = choice.range.map(|[low, high]| [-high, -low]);
            Some(WireChoice { range, ..choice })
        };
        let own = self.wires.get(wire.anchor()).copied();
        own.or_else(turned).unwrap_or_default()
    }

    /// Locks, frees or bounds a wire.
    pub fn choose(&mut self, wire: &Wire, choice: WireChoice) {
        if let Some(anchor) = wire.turned_anchor() {
            self.wires.remove(&anchor);
        }
        if choice == WireChoice::default() {
            self.wires.remove(wire.anchor());
        } else {
            self.wires.insert(wire.anchor().to_owned(), choice);
        }
    }

    /// The range chosen here, or else the one that the text gives.
    pub fn range(&self, wire: &Wire) -> Option<RangeInclusive<f32>> {
        let chosen = self.choice(wire).range.filter(|[low, high]| low < high);
        chosen.map(|[low, high]| low..=high).or(wire.range.clone())
    }

    /// The fit that the project describes: its shader with the locks and ranges chosen here, or a
    /// starter if it has no shader.
    pub fn job(&self, devices: &Devices) -> Result<FitJob, Error> {
        if !self.unmatched.is_empty() {
            return Err(Error::UnmatchedChoices(self.unmatched.clone()));
        }
        let FitChoices { starter, count, .. } = self.settings;
        let (targets, mut free) = (self.targets()?, vec![]);
        let subject = if self.shader.is_blank() {
            Subject::Starter { starter, count }
        } else {
            let shader = self.compile()?;
            free.extend(shader.wires().iter().map(|wire| self.choice(wire).free));
            Subject::Shader(shader)
        };
        let settings = Settings {
            budget: (self.settings.budget)
                .and_then(|budget| Duration::try_from_secs_f32(budget).ok()),
            seed: self.settings.seed,
            detail: self.settings.detail,
            estimator: self.settings.estimator,
            temperatures: self.settings.temperatures,
            optimizer: self.settings.optimizer,
            loss: self.settings.loss,
            freedom: self.settings.freedom,
            free,
            runtime: devices.runtime(self.settings.device)?,
            ..Settings::default()
        };
        Ok(FitJob {
            subject,
            targets,
            settings,
        })
    }
}

impl InputChoices {
    /// The same when so many seconds have passed, as for a later frame of an animation.
    pub fn later(&self, seconds: f32, source: &Source) -> InputChoices {
        let Inputs { time, frame, .. } = self.inputs_of(source).later(seconds);
        InputChoices {
            time,
            frame: if seconds == 0.0 {
                self.frame
            } else {
                Some(frame)
            },
            ..self.clone()
        }
    }

    /// The inputs for a render of a shader, whose buffers, if it has any, have run since time 0.
    pub fn inputs_of(&self, source: &Source) -> Inputs {
        let Inputs { frame, .. } = Inputs::at(Some(self.time), self.frame, source.has_buffers());
        Inputs {
            frame,
            ..self.inputs()
        }
    }

    /// The inputs for a render of a shader that has no buffers.
    pub fn inputs(&self) -> Inputs {
        let ([x, y], [z, w]) = (self.mouse, self.press.unwrap_or(self.mouse));
        let channel = |file: &ChannelFile| Channel {
            picture: file.picture.texels().clone(),
            wrap: file.wrap,
            filter: file.filter,
        };
        Inputs {
            time: self.time,
            frame: self.frame.unwrap_or(0),
            media: self.media.media().clone(),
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
