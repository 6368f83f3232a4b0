//! A kind of shape to paint with, and what its numbers mean.

pub struct Brush {
    pub name: &'static str,
    /// The shader, with two shapes.
    pub text: &'static str,
    /// A shape's fields, in the order of the shader's tables.
    pub fields: &'static [Field],
    /// The count when none is given. It keeps the text short enough to paste.
    pub usual_count: usize,
    /// How much larger than a patch of the picture a shape must be to stand for it.
    pub spread: f32,
    /// The least radius, in pixels, given that of shapes which cover the picture evenly.
    pub least_radius: fn(f32) -> f32,
}

impl Brush {
    /// Each field with the place of its first number.
    pub fn fields(&self) -> impl Iterator<Item = (Field, usize)> {
        self.fields.iter().scan(0, |next, &field| {
            Some((field, std::mem::replace(next, *next + field.len())))
        })
    }

    pub fn place_of(&self, wanted: Field) -> Option<usize> {
        self.fields()
            .find_map(|(field, place)| (field == wanted).then_some(place))
    }
}

/// Some consecutive numbers of a shape. Lengths are in pixels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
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
