//! A picture as a shader's texture.

use std::sync::Arc;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Picture;

/// What a shader reads through one `iChannel`.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub picture: Arc<Picture>,
    pub wrap: Wrap,
    pub filter: Filter,
}

/// What lies beyond the edge of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wrap {
    #[default]
    Repeat,
    Clamp,
}

/// What lies between the centres of texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Filter {
    #[default]
    Linear,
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
