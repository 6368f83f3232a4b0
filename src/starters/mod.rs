//! Fits a picture with no shader given, by making one for it.
//!
//! This file lists the starters. Each is a variant of [`Starter`], and a `Method` that does the work.
//! Those that paint with a table of shapes share one method, `painting`, and differ in their `brush`.
//! A `grade`, a `material` and the ramp of a `restyle` have named controls, which `posterior` fits.

mod blobs;
mod brush;
mod canvas;
mod drawing;
mod grade;
mod growth;
mod material;
mod painting;
mod posterior;
mod restyle;
mod shape;
mod tracing;
mod vector;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, VariantArray};

use crate::fit::{Loss, Session};
use crate::{Control, Error, Fitted, Settings, Target};
use brush::Brush;
use brush::Field::*;
pub(crate) use restyle::restyle;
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
    /// Voronoi cells. With the texture loss, a material such as pebbles or leather.
    Cells,
    /// A smooth blend of colour stops.
    Gradient,
    /// Outlines with flat colours and gradients, for logos and icons.
    Trace,
    /// A colour grade of the picture in a channel.
    Grade,
    /// A material: growth rings, in boards.
    Wood,
    /// A material: wandering veins.
    Marble,
    /// A material: broken faces and cracks.
    Stone,
    /// A material: bricks, tiles or hewn stones in courses.
    Bricks,
    /// A material: a plain weave.
    Cloth,
    /// A material: billows over a plain ground.
    Clouds,
}

/// What a starter does.
pub(crate) trait Method: Sync {
    /// Makes a shader of at most `count` shapes, named `STARTER.glsl`.
    fn fit(
        &'static self,
        targets: &[Target],
        count: Option<usize>,
        session: &Session,
    ) -> Result<Fitted, Error>;

    /// Whether it should be used for this target when no starter is named.
    fn suits(&self, _: &Target) -> bool {
        false
    }

    /// Whether it takes several targets. Otherwise it is given exactly one.
    fn takes_several(&self) -> bool {
        false
    }

    /// The loss that it lowers when it is `asked` for one, if it can work with that.
    fn loss(&self, asked: Loss) -> Option<Loss> {
        asked.compares_pixels().then_some(asked)
    }
}

impl Starter {
    /// The loss that it lowers when it is `asked` for one. That is another if it cannot lower that one.
    pub fn loss(self, asked: Loss) -> Loss {
        self.method(asked).loss(asked).unwrap_or_default()
    }

    fn method(self, loss: Loss) -> &'static dyn Method {
        match self {
            Starter::Cells if loss == Loss::Texture => &material::CELLS,
            Starter::Splats => &SPLATS,
            Starter::Ellipses => &ELLIPSES,
            Starter::Triangles => &TRIANGLES,
            Starter::Strokes => &STROKES,
            Starter::Cells => &CELLS,
            Starter::Gradient => &GRADIENT,
            Starter::Trace => &tracing::Tracing,
            Starter::Grade => &grade::Grade,
            Starter::Wood => &material::WOOD,
            Starter::Marble => &material::MARBLE,
            Starter::Stone => &material::STONE,
            Starter::Bricks => &material::BRICKS,
            Starter::Cloth => &material::CLOTH,
            Starter::Clouds => &material::CLOUDS,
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
/// A target with a channel gets a grade of that, and under the texture loss it gets a material.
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
    fit_all(
        std::slice::from_ref(target),
        starter,
        count,
        settings,
        control,
    )
}

/// The same for several targets, which only a grade takes.
pub(crate) fn fit_all(
    targets: &[Target],
    starter: Option<Starter>,
    count: Option<usize>,
    settings: &Settings,
    control: &Control,
) -> Result<Fitted, Error> {
    let (target, loss) = (targets.first().ok_or(Error::EmptyTarget)?, settings.loss);
    // A grade comes first, since its after may well look like flat art.
    let suited = || {
        let mut methods = Starter::VARIANTS
            .iter()
            .rev()
            .map(|starter| starter.method(loss));
        methods.find(|method| method.loss(loss).is_some() && method.suits(target))
    };
    let method = starter.map(|starter| starter.method(loss)).or_else(suited);
    if !method.is_some_and(Method::takes_several) {
        Error::check_length("targets for this starter", targets.len(), 1)?;
    }
    // A starter leaves transparent what a mask leaves out.
    let cut_out = |target: &Target| Target {
        picture: target.picture.cut_out().into(),
        ..target.clone()
    };
    let targets = &Vec::from_iter(targets.iter().map(cut_out));
    let session = Session::new(settings, control);
    let count = count.map(|count| count.clamp(1, MOST_SHAPES));
    // Within the pool, handing out work is much cheaper.
    rayon::scope(|_| match (method, loss) {
        (Some(method), _) if method.loss(loss).is_none() => Err(Error::LossForStarter(loss)),
        (Some(method), _) => method.fit(targets, count, &session),
        (None, Loss::Texture) => material::choose(&targets[0], &material::ALL, &session),
        (None, Loss::Palette) => Err(Error::NoBefore),
        (None, _) => painting::paint(&targets[0], &CONTENDERS, count, &session),
    })
}
