//! The contours of a shape, and their fit to the picture.
//!
//! A `field` says what each pixel asks of an outline. `edits` reworks a path against it, a `chain`
//! of a few `segment`s at a time, and a `primitive` takes a path's place where it does as well.

mod chain;
mod edits;
mod field;
mod primitive;
mod segment;

use kurbo::{Point, Rect, Size};

pub use edits::Effort;
pub use field::{Demand, Field};
pub use primitive::{Primitive, Whole};
pub use segment::Segment;

use chain::Chain;
use field::{Figure, Lifted};

/// A closed curve. Clockwise on screen it adds to its shape, and the other way it cuts a hole.
#[derive(Clone, Debug, PartialEq)]
pub enum Contour {
    Path(Vec<Segment>),
    Whole(Whole),
}

impl Contour {
    pub fn polygon(corners: &[Point]) -> Contour {
        let next = corners.iter().cycle().skip(1);
        Contour::Path(
            corners
                .iter()
                .zip(next)
                .map(|(&from, &to)| Segment::new(&[from, to]))
                .collect(),
        )
    }

    pub fn frame(size: Size) -> Contour {
        Contour::solid(Primitive::Box {
            rect: size.to_rect(),
            radius: 0.0,
        })
    }

    pub fn solid(primitive: Primitive) -> Contour {
        Contour::Whole(Whole {
            primitive,
            is_hole: false,
        })
    }

    /// Its last vertex repeats its first.
    pub fn polyline(&self) -> Vec<Point> {
        match self {
            Contour::Path(ring) => segment::flatten(ring),
            Contour::Whole(whole) => whole.polyline(),
        }
    }

    pub fn numbers(&self) -> usize {
        match self {
            Contour::Path(ring) => 2 + 2 * ring.iter().map(Segment::degree).sum::<usize>(),
            Contour::Whole(whole) => whole.primitive.numbers(),
        }
    }

    pub fn bounds(&self) -> Rect {
        bounds(&self.polyline())
    }

    pub fn is_hole(&self) -> bool {
        let polyline = self.polyline();
        polyline
            .windows(2)
            .map(|edge| edge[0].to_vec2().cross(edge[1].to_vec2()))
            .sum::<f64>()
            < 0.0
    }

    pub fn improve(&mut self, field: &mut Field, effort: Effort, go_on: &dyn Fn() -> bool) {
        if let Contour::Path(ring) = self {
            edits::improve(ring, field, effort, go_on);
        }
        let (rivals, mut bar) = match self {
            Contour::Whole(whole) => (vec![whole.clone()], f64::INFINITY),
            Contour::Path(ring) if effort == Effort::Rework && go_on() => {
                let cost = 2.0
                    + Chain {
                        segments: ring.clone(),
                        tangents: None,
                    }
                    .cost();
                let is_hole = self.is_hole();
                let guesses = Primitive::guesses(&self.polyline()).into_iter();
                (
                    guesses
                        .map(|primitive| Whole { primitive, is_hole })
                        .collect(),
                    field.price * cost,
                )
            }
            Contour::Path(_) => return,
        };
        let old = Lifted::new(&self.polyline());
        for rival in rivals {
            if let Some((whole, total)) = field.fit(&old, rival, bar, 20) {
                (*self, bar) = (Contour::Whole(whole), total);
            }
        }
        field.replace(&old, &self.polyline());
    }

    /// Takes the contour out of the field, unless it saves more error than its numbers, and `extra` more, cost.
    pub fn earns_its_place(&self, field: &mut Field, extra: usize) -> bool {
        let old = Lifted::new(&self.polyline());
        let cost = field.price * (self.numbers() + extra) as f64;
        let earns = field.error_change(&old, &[]).is_none_or(|loss| loss > cost);
        if !earns {
            field.replace(&old, &[]);
        }
        earns
    }
}

pub fn bounds(polyline: &[Point]) -> Rect {
    let first = Rect::from_points(polyline[0], polyline[0]);
    polyline
        .iter()
        .fold(first, |rect, &point| rect.union_pt(point))
}
