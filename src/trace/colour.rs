//! Colours in a space where distance is visible error.

use nalgebra::Vector4;

/// A premultiplied colour, laid out so that a squared distance is the squared error of RGB, averaged
/// over a white and a black background. The map is linear, so colours blend as they do in RGBA.
pub type Colour = Vector4<f32>;

/// Red, green, blue and straight alpha.
pub type Rgba = Vector4<f32>;

/// The last component of an opaque colour: half the root of three.
const OPAQUE: f32 = 0.866_025_4;

pub fn premultiplied(rgba: Rgba) -> Colour {
    Colour::new(rgba.x - 0.5, rgba.y - 0.5, rgba.z - 0.5, OPAQUE) * rgba.w
}

pub fn straight(colour: Colour) -> Rgba {
    let alpha = alpha(colour);
    let rgb = colour / alpha.max(1e-6);
    Rgba::new(rgb.x + 0.5, rgb.y + 0.5, rgb.z + 0.5, alpha).map(|part| part.clamp(0.0, 1.0))
}

pub fn alpha(colour: Colour) -> f32 {
    colour.w / OPAQUE
}

pub fn over(top: Colour, bottom: Colour) -> Colour {
    top + bottom * (1.0 - alpha(top))
}

/// The blend of `a` and `b` that is nearest to `colour`, and the share of `b` in it.
pub fn unmix(colour: Colour, a: Colour, b: Colour) -> (Colour, f32) {
    let span = b - a;
    let share = ((colour - a).dot(&span) / span.norm_squared().max(1e-12)).clamp(0.0, 1.0);
    (a + span * share, share)
}
