//! The losses. Each gives residuals, whose squares add up to it, and these are compiled into the
//! shader's own kernels, unless it is a loss on the `whole` picture.

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, VariantArray};

use super::whole::{Parts, palette, texture};
use crate::ir::{Func, Value};
use crate::render::Residual;

/// The columns of what those kernels give: three residuals, then the displayed colour.
pub const RESIDUAL: usize = 0;
pub const COLOUR: usize = 3;

/// The difference at which the robust loss is half the squared one.
const OUTLIER: f32 = 0.1;

/// What is made small.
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
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Loss {
    /// The squared difference of displayed values.
    #[default]
    L2,
    /// Levels off at large differences, so that what the shader cannot draw does not pull on it.
    Robust,
    /// The squared distance in Oklab, where equal steps look about equal.
    Perceptual,
    /// Matches the statistics of colour and grain, not positions: for materials.
    Texture,
    /// Matches the distribution of colours, not their places, and keeps the order of light and dark.
    Palette,
}

impl Loss {
    /// Whether it compares each pixel with the one in its place. Otherwise decibels say little.
    pub fn compares_pixels(self) -> bool {
        self.parts().is_none()
    }

    pub(super) fn parts(self) -> Option<Parts> {
        match self {
            Loss::L2 | Loss::Robust | Loss::Perceptual => None,
            Loss::Texture => Some(texture::parts),
            Loss::Palette => Some(palette::parts),
        }
    }

    pub(super) fn residual(self) -> Residual<3> {
        match self {
            // A loss on the whole picture still reports the squared error.
            Loss::L2 | Loss::Texture | Loss::Palette => difference,
            Loss::Robust => robust,
            Loss::Perceptual => {
                |colour, target, weight| difference(oklab(colour), oklab(target), weight)
            }
        }
    }
}

fn difference<'b>(
    colour: [Value<'b>; 3],
    target: [Value<'b>; 3],
    weight: Value<'b>,
) -> [Value<'b>; 3] {
    [0, 1, 2].map(|channel| (colour[channel] - target[channel]) * weight)
}

fn robust<'b>(colour: [Value<'b>; 3], target: [Value<'b>; 3], weight: Value<'b>) -> [Value<'b>; 3] {
    let [r, g, b] = [0, 1, 2].map(|channel| colour[channel] - target[channel]);
    let squared = b.fma(b, g.fma(g, r * r));
    let damping = squared.fma(1.0 / (3.0 * OUTLIER * OUTLIER), 1.0).sqrt();
    difference(colour, target, weight / damping)
}

/// Björn Ottosson's Oklab, with a toe so that black has a finite derivative.
fn oklab(display: [Value; 3]) -> [Value; 3] {
    const CONES: [[f32; 3]; 3] = [
        [0.412_221_46, 0.536_332_55, 0.051_445_995],
        [0.211_903_5, 0.680_699_5, 0.107_396_96],
        [0.088_302_46, 0.281_718_85, 0.629_978_7],
    ];
    const AXES: [[f32; 3]; 3] = [
        [0.210_454_26, 0.793_617_8, -0.004_072_047],
        [1.977_998_5, -2.428_592_2, 0.450_593_7],
        [0.025_904_037, 0.782_771_77, -0.808_675_77],
    ];
    fn times<'b>(matrix: [[f32; 3]; 3], [a, b, c]: [Value<'b>; 3]) -> [Value<'b>; 3] {
        matrix.map(|row| a.fma(row[0], b.fma(row[1], c * row[2])))
    }
    let linear = display.map(|value| {
        value.at_most(0.040_45).select(
            value / 12.92,
            ((value + 0.055) / 1.055).call_with(Func::Pow, 2.4),
        )
    });
    times(
        AXES,
        times(CONES, linear).map(|cone| (cone + 0.003).call_with(Func::Pow, 1.0 / 3.0)),
    )
}
