//! What a shader is given besides its wires.

use super::bindings::CHANNELS;
use super::{Binding, Bindings};
use crate::picture::{Channel, Media, MediumName};
use crate::source::Source;

/// Shadertoy's inputs. Shaders of the other forms get theirs from these.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// In seconds.
    pub time: f32,
    /// `iTimeDelta`, in seconds.
    pub time_delta: f32,
    /// `iFrame`. Buffers run every frame from 0 to this one, `1 / frame_rate` apart, the last at `time`.
    pub frame: i32,
    /// `iFrameRate`, in frames a second.
    pub frame_rate: f32,
    /// In pixels from the bottom left: the pointer, then where it was pressed.
    pub mouse: [f32; 4],
    /// Year, month, day, and seconds since midnight.
    pub date: [f32; 4],
    /// `iSampleRate`, in samples a second.
    pub sample_rate: f32,
    /// The picture of each `iChannel`, in every pass where that is not a buffer, a cube map or a volume.
    pub channels: [Option<Channel>; CHANNELS],
    /// The files that a Shadertoy export names.
    pub media: Media,
}

impl Default for Inputs {
    /// The first frame, with Shadertoy's 60 frames and 44,100 sound samples a second.
    fn default() -> Self {
        Self {
            time: 0.0,
            time_delta: 1.0 / 60.0,
            frame: 0,
            frame_rate: 60.0,
            mouse: [0.0; 4],
            date: [0.0; 4],
            sample_rate: 44_100.0,
            channels: Default::default(),
            media: Media::default(),
        }
    }
}

/// The members of the uniform struct, in GLSL and in WGSL, in the order of [`Inputs::words`].
pub(super) const GLSL_MEMBERS: &str = "vec3 resolution; float time; vec4 mouse; vec4 date; \
    float time_delta; float frame_rate; int frame; float sample_rate; vec3 channel_resolution[4];";
pub(super) const WGSL_MEMBERS: &str = "resolution: vec3f, time: f32, mouse: vec4f, date: vec4f, \
    time_delta: f32, frame_rate: f32, frame: i32, sample_rate: f32, channel_resolution: array<vec3f, 4>";

impl Inputs {
    /// The length of the uniform buffer.
    pub const WORDS: usize = 16 + 4 * CHANNELS;

    /// The default inputs at a time and a frame. One that is left out is 0, but for a shader that
    /// `has_buffers` it follows from the other, as if the shader had run since time 0.
    pub fn at(time: Option<f32>, frame: Option<i32>, has_buffers: bool) -> Inputs {
        let inputs = Inputs::default();
        let rate = has_buffers.then_some(inputs.frame_rate);
        let implied_time = frame.zip(rate).map(|(frame, rate)| frame as f32 / rate);
        // Rounding down keeps the first frame from coming before time 0.
        let implied_frame =
            (time.zip(rate)).map(|(time, rate)| (time * rate + 0.01).max(0.0) as i32);
        Inputs {
            time: time.or(implied_time).unwrap_or(0.0),
            frame: frame.or(implied_frame).unwrap_or(0),
            ..inputs
        }
    }

    /// The same inputs when so many seconds, and the frames in them, have passed.
    pub fn later(&self, seconds: f32) -> Inputs {
        let frames = (seconds * self.frame_rate).round() as i32;
        Inputs {
            time: self.time + seconds,
            frame: self.frame.saturating_add(frames),
            ..self.clone()
        }
    }

    /// The files that a shader asks for and does not get here, each of which has a stand-in.
    pub fn absent_media(&self, source: &Source) -> Vec<MediumName> {
        let mut wanted = source.media_beside(self.channels.each_ref().map(Option::is_some));
        wanted.retain(|name| !self.media.has(name));
        wanted
    }

    /// The contents of the uniform buffer for a pass of this width and height.
    pub(super) fn words(&self, [width, height]: [u32; 2], bindings: &Bindings) -> Vec<u32> {
        let resolution =
            |[x, y, z]: [u32; 3], last: f32| [x as f32, y as f32, z as f32, last].map(f32::to_bits);
        let mut rows = vec![
            resolution([width, height, 1], self.time),
            self.mouse.map(f32::to_bits),
            self.date.map(f32::to_bits),
            [
                self.time_delta.to_bits(),
                self.frame_rate.to_bits(),
                self.frame.cast_unsigned(),
                self.sample_rate.to_bits(),
            ],
        ];
        let sides = |binding: &Option<_>| binding.as_ref().map(|it: &Binding| it.resolution);
        rows.extend(
            (bindings.0.iter()).map(|binding| resolution(sides(binding).unwrap_or_default(), 0.0)),
        );
        rows.into_flattened()
    }
}
