//! The names under which shaders ask for the inputs, and for pictures.

use super::bindings::CHANNELS;
use crate::source::outline::Variable;
use crate::source::{Code, Diagnostic};

/// An input that a declared uniform stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Input {
    Resolution,
    Width,
    Height,
    Time,
    TimeDelta,
    Frame,
    FrameRate,
    SampleRate,
    Mouse,
    Date,
}

impl Input {
    /// `iTime`, `u_time`, `uTime`, `TIME` and `time` are all the same input.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('_', "");
        let bare = |name: &str| match name {
            "resolution" | "res" | "rendersize" | "screensize" | "size" => Some(Self::Resolution),
            "width" => Some(Self::Width),
            "height" => Some(Self::Height),
            "time" | "globaltime" => Some(Self::Time),
            "timedelta" | "deltatime" | "delta" => Some(Self::TimeDelta),
            "frame" | "frameindex" => Some(Self::Frame),
            "framerate" => Some(Self::FrameRate),
            "samplerate" => Some(Self::SampleRate),
            "mouse" => Some(Self::Mouse),
            "date" => Some(Self::Date),
            _ => None,
        };
        bare(&name).or_else(|| bare(name.strip_prefix(['u', 'i'])?))
    }

    /// Its value, in words that are both GLSL and WGSL.
    pub fn expression(self) -> &'static str {
        match self {
            Self::Resolution => "sf_inputs.resolution",
            Self::Width => "sf_inputs.resolution.x",
            Self::Height => "sf_inputs.resolution.y",
            Self::Time => "sf_inputs.time",
            Self::TimeDelta => "sf_inputs.time_delta",
            Self::Frame => "sf_inputs.frame",
            Self::FrameRate => "sf_inputs.frame_rate",
            Self::SampleRate => "sf_inputs.sample_rate",
            Self::Mouse => "sf_inputs.mouse",
            Self::Date => "sf_inputs.date",
        }
    }
}

/// A channel for each texture: the digit that its name ends in, or else the first one left.
pub(super) fn assign_channels(
    code: &Code,
    textures: &[&Variable],
) -> Result<Vec<usize>, Diagnostic> {
    let mut taken = [false; CHANNELS];
    let mut take = |channel: usize| {
        taken
            .get_mut(channel)
            .is_some_and(|taken| !std::mem::replace(taken, true))
    };
    let digit =
        |texture: &&Variable| Some(code.text(texture.name).chars().last()?.to_digit(10)? as usize);
    let numbered: Vec<Option<usize>> = textures
        .iter()
        .map(|texture| digit(texture).filter(|&channel| take(channel)))
        .collect();
    let too_many = |texture: &Variable| {
        code.fault_at(
            texture.name,
            format!("a shader can read at most {CHANNELS} pictures"),
        )
    };
    std::iter::zip(textures, numbered)
        .map(|(texture, numbered)| {
            numbered
                .or_else(|| (0..CHANNELS).find(|&channel| take(channel)))
                .ok_or_else(|| too_many(texture))
        })
        .collect()
}
