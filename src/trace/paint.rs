//! Flat colours and gradients.

use kurbo::{Affine, Point, Vec2};

use super::colour::{self, Colour, Rgba};

/// One coat of paint on a shape. A shape's coats lie one over another, within the same outline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paint {
    pub ramp: Ramp,
    /// The colours at the two ends of the ramp. As in SVG, they blend with straight alpha.
    pub stops: [Rgba; 2],
}

/// How far a paint has gone from its first colour to its second at each point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ramp {
    Flat,
    Linear {
        start: Point,
        along: Vec2,
    },
    /// An ellipse with one radius `axis`, and the other `squash` times shorter. The first colour
    /// reaches to the share `inner` of it.
    Radial {
        centre: Point,
        axis: Vec2,
        squash: f64,
        inner: f64,
    },
}

impl Ramp {
    /// Below 0 and above 1, the paint keeps the colour of that end.
    pub fn at(&self, point: Point) -> f64 {
        match *self {
            Ramp::Flat => 0.0,
            Ramp::Linear { start, along } => (point - start).dot(along) / along.hypot2(),
            Ramp::Radial {
                centre,
                axis,
                squash,
                inner,
            } => {
                let away = point - centre;
                let radius =
                    Vec2::new(axis.dot(away), axis.cross(away) * squash).length() / axis.hypot2();
                (radius - inner) / (1.0 - inner)
            }
        }
    }

    pub fn scaled(self, scale: f64) -> Ramp {
        let grow = Affine::scale(scale);
        match self {
            Ramp::Flat => self,
            Ramp::Linear { start, along } => Ramp::Linear {
                start: grow * start,
                along: along * scale,
            },
            Ramp::Radial {
                centre,
                axis,
                squash,
                inner,
            } => Ramp::Radial {
                centre: grow * centre,
                axis: axis * scale,
                squash,
                inner,
            },
        }
    }
}

impl Paint {
    pub fn flat(colour: Rgba) -> Paint {
        Paint {
            ramp: Ramp::Flat,
            stops: [colour; 2],
        }
    }

    pub fn at(&self, point: Point) -> Colour {
        let share = self.ramp.at(point).clamp(0.0, 1.0) as f32;
        colour::premultiplied(self.stops[0].lerp(&self.stops[1], share))
    }

    pub fn is_opaque(&self) -> bool {
        self.stops.iter().all(|stop| stop.w == 1.0)
    }

    pub fn numbers(&self) -> usize {
        let channels = if self.is_opaque() { 3 } else { 4 };
        match self.ramp {
            Ramp::Flat => channels,
            Ramp::Linear { .. } => 2 * channels + 6,
            Ramp::Radial { .. } => 2 * channels + 9,
        }
    }
}

/// What coats of paint make of the colour below them.
pub fn painted(paints: &[Paint], point: Point, below: Colour) -> Colour {
    paints
        .iter()
        .fold(below, |below, paint| colour::over(paint.at(point), below))
}
