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
    /// The texture again, with every other copy reversed.
    Mirror,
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
    /// A blend of the nearest texels, in smaller copies of the picture where it is drawn small.
    #[default]
    Mipmap,
    /// A blend of the four nearest texels.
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
