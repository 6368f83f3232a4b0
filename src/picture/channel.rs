//! A picture as a shader's texture.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, VariantArray};

use super::Picture;

/// How many pictures a shader can read.
pub const CHANNELS: usize = 4;

/// What a shader reads through one `iChannel`.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// The texels.
    pub picture: Arc<Picture>,
    /// What lies beyond its edges.
    pub wrap: Wrap,
    /// What lies between its texels.
    pub filter: Filter,
}

/// What lies beyond the edge of a texture.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumMessage,
    VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// The nearest texel of its edge.
    Clamp,
}

/// What lies between the centres of texels.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumMessage,
    VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    /// A blend of the four nearest texels.
    #[default]
    Linear,
    /// The nearest texel.
    Nearest,
}

impl From<Picture> for Channel {
    fn from(picture: Picture) -> Self {
        Self {
            picture: Arc::new(picture),
            wrap: Wrap::default(),
            filter: Filter::default(),
        }
    }
}

/// The memory that kernels read textures from. It is the channels' own pictures, so a texture is
/// held once however many scenes read it.
#[derive(Clone, Debug, Default)]
pub struct Texels(pub [Option<Arc<Picture>>; CHANNELS]);

impl Texels {
    /// The bits of each channel's RGBA values, top row first. A channel with no picture has none.
    pub fn words(&self) -> [&[u32]; CHANNELS] {
        self.0.each_ref().map(|picture| {
            picture
                .as_ref()
                .map_or(&[][..], |picture| bytemuck::cast_slice(picture.pixels()))
        })
    }
}
