//! What a shader is given besides its wires.

use super::bindings::CHANNELS;
use crate::picture::{Channel, Size};

/// Shadertoy's inputs. Shaders of the other forms get theirs from these.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// In seconds.
    pub time: f32,
    /// `iTimeDelta`, in seconds.
    pub time_delta: f32,
    /// `iFrame`.
    pub frame: i32,
    /// `iFrameRate`, in frames a second.
    pub frame_rate: f32,
    /// In pixels from the bottom left: the pointer, then where it was pressed.
    pub mouse: [f32; 4],
    /// Year, month, day, and seconds since midnight.
    pub date: [f32; 4],
    /// `iSampleRate`, in samples a second.
    pub sample_rate: f32,
    /// The picture of each `iChannel`.
    pub channels: [Option<Channel>; CHANNELS],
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
        }
    }
}

/// The members of the uniform struct, in GLSL and in WGSL, in the order of [`Inputs::words`].
pub(super) const GLSL_MEMBERS: &str = "vec3 resolution; float time; vec4 mouse; vec4 date; \
    float time_delta; float frame_rate; int frame; float sample_rate; vec3 channel_resolution[4];";
pub(super) const WGSL_MEMBERS: &str = "resolution: vec3f, time: f32, mouse: vec4f, date: vec4f, \
    time_delta: f32, frame_rate: f32, frame: i32, sample_rate: f32, channel_resolution: array<vec3f, 4>";

impl Inputs {
    /// The length of [`Self::words`].
    pub const WORDS: usize = 16 + 4 * CHANNELS;

    /// The contents of the uniform buffer for a picture of `size`.
    pub fn words(&self, size: Size) -> Vec<u32> {
        let resolution = |size: Size, last: f32| {
            [size.width as f32, size.height as f32, 1.0, last].map(f32::to_bits)
        };
        let mut rows = vec![
            resolution(size, self.time),
            self.mouse.map(f32::to_bits),
            self.date.map(f32::to_bits),
            [
                self.time_delta.to_bits(),
                self.frame_rate.to_bits(),
                self.frame.cast_unsigned(),
                self.sample_rate.to_bits(),
            ],
        ];
        rows.extend(self.channels.iter().map(|channel| {
            channel
                .as_ref()
                .map_or([0; 4], |channel| resolution(channel.picture.size(), 0.0))
        }));
        rows.into_flattened()
    }
}
