//! The result of a trace.

use std::f64::consts::FRAC_PI_2;

use kurbo::{Affine, Point, Rect, Size, Vec2};

use super::colour::Rgba;
use super::outline::{Contour, Primitive, Segment, Whole};
use super::paint::{Paint, Ramp};

/// Coordinates this close are taken to be meant as equal, in the pixels that were traced.
const SNAP: f64 = 0.06;
/// A point this near the frame is put on it.
const FRAME_SNAP: f64 = 0.08;

/// Shapes in a frame, in pixels from its top left.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawing {
    pub size: Size,
    /// From the bottom up.
    pub shapes: Vec<Shape>,
}

/// Contours, filled together by the nonzero rule.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    pub contours: Vec<Contour>,
    /// From the bottom up.
    pub paints: Vec<Paint>,
}

impl Drawing {
    /// A frame of one colour, which may be transparent.
    pub fn plain(size: Size, colour: Rgba) -> Drawing {
        let backdrop = Shape::flat(Contour::frame(size), colour);
        Drawing {
            size,
            shapes: Vec::from_iter((colour.w > 0.0).then_some(backdrop)),
        }
    }

    pub fn numbers(&self) -> usize {
        self.shapes.iter().map(Shape::numbers).sum()
    }

    /// The paints of the bottom shape, if that fills the frame.
    fn backdrop(&self) -> &[Paint] {
        let first = self
            .shapes
            .first()
            .filter(|shape| shape.contours == [Contour::frame(self.size)]);
        first.map_or(&[], |shape| &shape.paints)
    }

    pub fn is_opaque(&self) -> bool {
        self.backdrop().first().is_some_and(Paint::is_opaque)
    }

    /// The flat colour behind all else, and the other shapes.
    pub fn background(&self) -> (Rgba, &[Shape]) {
        match self.backdrop() {
            [paint] if paint.ramp == Ramp::Flat => (paint.stops[0], &self.shapes[1..]),
            [paint, ..] if paint.is_opaque() => (paint.stops[0], &self.shapes),
            _ => (Rgba::zeros(), &self.shapes),
        }
    }

    /// Whether any ink lies visibly beyond the frame.
    pub fn overflows(&self) -> bool {
        let frame = self.size.to_rect().inflate(0.25, 0.25);
        self.shapes
            .iter()
            .flat_map(|shape| &shape.contours)
            .any(|contour| !frame.contains_rect(contour.bounds()))
    }
}

impl Shape {
    pub fn flat(contour: Contour, colour: Rgba) -> Shape {
        Shape {
            contours: vec![contour],
            paints: vec![Paint::flat(colour)],
        }
    }

    pub fn numbers(&self) -> usize {
        self.contours
            .iter()
            .map(Contour::numbers)
            .chain(self.paints.iter().map(Paint::numbers))
            .sum()
    }

    /// The shape as it is written: level where it nearly is, within the frame, and `scale` times as large.
    pub fn finished(mut self, scale: f64, size: Size) -> Shape {
        let frame = size / scale;
        let framed = |at: f64, side: f64| {
            if at < FRAME_SNAP {
                0.0
            } else if at > side - FRAME_SNAP {
                side
            } else {
                at
            }
        };
        let framed =
            |point: Point| Point::new(framed(point.x, frame.width), framed(point.y, frame.height));
        for contour in &mut self.contours {
            match contour {
                Contour::Path(ring) => {
                    level(ring, framed);
                    ring.iter_mut()
                        .flat_map(Segment::points_mut)
                        .for_each(|point| *point = Affine::scale(scale) * *point);
                }
                Contour::Whole(Whole { primitive, .. }) => {
                    match primitive {
                        Primitive::Box { rect, .. } => {
                            *rect = Rect::from_points(
                                framed(rect.origin()),
                                framed(Point::new(rect.x1, rect.y1)),
                            )
                        }
                        Primitive::Ellipse { radii, angle, .. } => upright(radii, angle),
                        _ => {}
                    }
                    *primitive = primitive.scaled(scale);
                }
            }
        }
        self.paints
            .iter_mut()
            .for_each(|paint| paint.ramp = paint.ramp.scaled(scale));
        self
    }
}

/// Makes lines that are nearly level or upright exactly so, and puts each node where `place` says.
fn level(ring: &mut [Segment], place: impl Fn(Point) -> Point) {
    let mut nodes: Vec<Point> = ring.iter().map(|segment| place(segment.start())).collect();
    for (index, next) in (0..ring.len())
        .map(|index| (index, (index + 1) % ring.len()))
        .filter(|&(index, _)| ring[index].degree() == 1)
    {
        let (along, middle) = (
            nodes[next] - nodes[index],
            place(nodes[next].midpoint(nodes[index])),
        );
        if along.x.abs() < SNAP {
            (nodes[index].x, nodes[next].x) = (middle.x, middle.x);
        } else if along.y.abs() < SNAP {
            (nodes[index].y, nodes[next].y) = (middle.y, middle.y);
        }
    }
    for (index, segment) in ring.iter_mut().enumerate() {
        let degree = segment.degree();
        segment.points_mut()[0] = nodes[index];
        segment.points_mut()[degree] = nodes[(index + 1) % nodes.len()];
    }
}

/// Gives an ellipse its least angle, and none if that would not show.
fn upright(radii: &mut Vec2, angle: &mut f64) {
    let quarters = (*angle / FRAC_PI_2).round();
    if quarters % 2.0 != 0.0 {
        *radii = Vec2::new(radii.y, radii.x);
    }
    *angle -= quarters * FRAC_PI_2;
    if (*angle * (radii.x - radii.y)).abs() < SNAP / 2.0 {
        *angle = 0.0;
    }
}
