//! Where the inputs are, in the module's uniform struct.

use crate::source::Input;

impl Input {
    /// Its value, in words that are both GLSL and WGSL wherever WGSL can ask for it.
    pub(super) fn expression(self) -> &'static str {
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
            Self::One => "1.0",
            Self::UnitMouse => "sf_inputs.mouse / sf_inputs.resolution.xyxy",
            Self::Surface => "(sf_inputs.resolution.xy / sf_inputs.resolution.y)",
            Self::ChannelSizes | Self::SizeOf(_) => "sf_inputs.channel_resolution",
            // A still picture has no clock.
            Self::ChannelTimes => "float[4](0.0, 0.0, 0.0, 0.0)",
        }
    }
}
