//! The starters, and what the numbers of their shapes mean.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

/// A kind of shape to draw a picture with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
}

/// Some consecutive numbers of a shape. Lengths are in pixels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Centre,
    /// One of a triangle's three.
    Corner(u8),
    /// From the centre to a tip.
    Axis,
    /// From the centre to the side.
    Width,
    /// The width of the edge.
    Blur,
    /// How far the tips lie off the axis.
    Bend,
    Colour,
    /// A colour that is added, and so has a sign.
    Tint,
    Opacity,
}

impl Field {
    pub fn len(self) -> usize {
        match self {
            Field::Width | Field::Blur | Field::Bend | Field::Opacity => 1,
            Field::Centre | Field::Corner(_) | Field::Axis => 2,
            Field::Colour | Field::Tint => 3,
        }
    }

    pub fn decimals(self) -> usize {
        match self {
            Field::Colour | Field::Tint | Field::Opacity => 3,
            _ => 2,
        }
    }
}

impl Starter {
    /// The count when none is given. It keeps the text short enough to paste.
    pub fn usual_count(self) -> usize {
        match self {
            Starter::Splats => 500,
            Starter::Ellipses | Starter::Triangles | Starter::Strokes => 400,
            Starter::Cells => 700,
            Starter::Gradient => 24,
        }
    }

    /// The shader, with two shapes.
    pub fn text(self) -> &'static str {
        match self {
            Starter::Splats => include_str!("../../shaders/starters/splats.glsl"),
            Starter::Ellipses => include_str!("../../shaders/starters/ellipses.glsl"),
            Starter::Triangles => include_str!("../../shaders/starters/triangles.glsl"),
            Starter::Strokes => include_str!("../../shaders/starters/strokes.glsl"),
            Starter::Cells => include_str!("../../shaders/starters/cells.glsl"),
            Starter::Gradient => include_str!("../../shaders/starters/gradient.glsl"),
        }
    }

    /// A shape's fields in the order of the shader's tables, each with the place of its first number.
    pub(super) fn fields(self) -> impl Iterator<Item = (Field, usize)> {
        use Field::*;
        let fields: &[Field] = match self {
            Starter::Splats => &[Centre, Axis, Width, Tint],
            Starter::Ellipses => &[Centre, Axis, Width, Blur, Colour, Opacity],
            Starter::Triangles => &[Corner(0), Corner(1), Corner(2), Colour, Opacity],
            Starter::Strokes => &[Centre, Axis, Width, Bend, Colour, Opacity],
            Starter::Cells => &[Centre, Colour],
            Starter::Gradient => &[Centre, Width, Colour],
        };
        fields.iter().scan(0, |next, &field| {
            Some((field, std::mem::replace(next, *next + field.len())))
        })
    }

    pub(super) fn place_of(self, wanted: Field) -> Option<usize> {
        self.fields()
            .find_map(|(field, place)| (field == wanted).then_some(place))
    }

    /// How much larger than a patch of the picture a shape must be to stand for it.
    pub(super) fn spread(self) -> f32 {
        match self {
            Starter::Splats => 2.2,
            Starter::Ellipses | Starter::Cells => 1.0,
            Starter::Triangles => std::f32::consts::SQRT_2,
            Starter::Strokes => 0.8,
            Starter::Gradient => 3.0,
        }
    }

    /// The least radius, in pixels, given that of shapes which share the picture evenly.
    pub(super) fn least_radius(self, usual_radius: f32) -> f32 {
        match self {
            // A smaller splat could hide between two pixels.
            Starter::Splats => 1.0,
            // A stop that does not reach its neighbours shows as a spot.
            Starter::Gradient => 3.0 * usual_radius,
            _ => 0.3,
        }
    }
}

impl fmt::Display for Starter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
