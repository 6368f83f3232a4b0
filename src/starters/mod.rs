//! Fits a picture with no shader given, by making one for it.
//!
//! This file lists the starters. Each is a variant of [`Starter`], and a `Method` that does the work.
//! Those that paint with a table of shapes share one method, `painting`, and differ in their `brush`.

mod blobs;
mod brush;
mod canvas;
mod drawing;
mod growth;
mod painting;
mod shape;
mod tracing;
mod vector;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, VariantArray};

use crate::fit::Session;
use crate::{Control, Error, Fitted, Settings, Target};
use brush::Brush;
use brush::Field::*;
pub(crate) use vector::svg;

/// More shapes than this would pass the limits on a shader's text.
pub const MOST_SHAPES: usize = 50_000;

/// A way to make a shader for a picture.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumMessage,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Starter {
    /// Gaussian splats, added up.
    Splats,
    /// Translucent ellipses, each crisp or soft.
    Ellipses,
    /// Translucent triangles.
    Triangles,
    /// Curved brush strokes.
    Strokes,
    /// Voronoi cells.
    Cells,
    /// A smooth blend of colour stops.
    Gradient,
    /// Outlines with flat colours and gradients, for logos and icons.
    Trace,
}

/// What a starter does.
pub(crate) trait Method: Sync {
    /// Makes a shader of at most `count` shapes, named `STARTER.glsl`.
    fn fit(
        &'static self,
        target: &Target,
        count: Option<usize>,
        session: &Session,
    ) -> Result<Fitted, Error>;

    /// Whether it should be used for this target when no starter is named.
    fn suits(&self, _: &Target) -> bool {
        false
    }
}

impl Starter {
    fn method(self) -> &'static dyn Method {
        match self {
            Starter::Splats => &SPLATS,
            Starter::Ellipses => &ELLIPSES,
            Starter::Triangles => &TRIANGLES,
            Starter::Strokes => &STROKES,
            Starter::Cells => &CELLS,
            Starter::Gradient => &GRADIENT,
            Starter::Trace => &tracing::Tracing,
        }
    }
}

/// The brushes that are tried on a picture which no starter claims. The others are a look to ask for.
const CONTENDERS: [&Brush; 4] = [&ELLIPSES, &SPLATS, &TRIANGLES, &STROKES];

const ELLIPSES: Brush = Brush {
    name: "ellipses",
    text: include_str!("../../shaders/starters/ellipses.glsl"),
    fields: &[Centre, Axis, Width, Blur, Colour, Opacity],
    usual_count: 400,
    spread: 1.0,
    least_radius: |_| 0.3,
};
const SPLATS: Brush = Brush {
    name: "splats",
    text: include_str!("../../shaders/starters/splats.glsl"),
    fields: &[Centre, Axis, Width, Tint],
    usual_count: 500,
    spread: 2.2,
    // A smaller splat could hide between two pixels.
    least_radius: |_| 1.0,
};
const TRIANGLES: Brush = Brush {
    name: "triangles",
    text: include_str!("../../shaders/starters/triangles.glsl"),
    fields: &[Corner(0), Corner(1), Corner(2), Colour, Opacity],
    spread: std::f32::consts::SQRT_2,
    ..ELLIPSES
};
const STROKES: Brush = Brush {
    name: "strokes",
    text: include_str!("../../shaders/starters/strokes.glsl"),
    fields: &[Centre, Axis, Width, Bend, Colour, Opacity],
    spread: 0.8,
    ..ELLIPSES
};
const CELLS: Brush = Brush {
    name: "cells",
    text: include_str!("../../shaders/starters/cells.glsl"),
    fields: &[Centre, Colour],
    usual_count: 700,
    ..ELLIPSES
};
const GRADIENT: Brush = Brush {
    name: "gradient",
    text: include_str!("../../shaders/starters/gradient.glsl"),
    fields: &[Centre, Width, Colour],
    usual_count: 24,
    spread: 3.0,
    // A stop that does not reach its neighbours shows as a spot.
    least_radius: |usual_radius| 3.0 * usual_radius,
};

/// Draws the target with up to `count` shapes of a starter. Left out, the picture decides the
/// starter, and the count is its usual one. The shader is named after the starter, and is never
/// worse than a flat colour, whose error is `error_before`.
///
/// Transparency is kept, unless the shapes have no opacity: those are painted on white or black.
/// [`crate::fit::Progress::shader`] holds the shader that is being fitted.
pub fn fit(
    target: &Target,
    starter: Option<Starter>,
    count: Option<usize>,
    settings: &Settings,
    control: &Control,
) -> Result<Fitted, Error> {
    if !settings.loss.compares_pixels() {
        return Err(Error::TextureWithoutShader);
    }
    // A starter leaves transparent what a mask leaves out.
    let target = &Target {
        picture: target.picture.cut_out().into(),
        ..target.clone()
    };
    let session = Session::new(settings, control);
    let count = count.map(|count| count.clamp(1, MOST_SHAPES));
    let suited =
        || (Starter::VARIANTS.iter().copied()).find(|starter| starter.method().suits(target));
    // Within the pool, handing out work is much cheaper.
    rayon::scope(|_| match starter.or_else(suited) {
        Some(starter) => starter.method().fit(target, count, &session),
        None => painting::paint(target, &CONTENDERS, count, &session),
    })
}
