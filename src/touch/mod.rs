//! From a place in the picture to the wires that draw it.
//!
//! A [`Touch`] nudges wires and watches a few samples, which needs no kernel but the one that draws.
//! `spot` ranks wires that way, and solves for a colour. For a drag, `outline` finds the edges around
//! a point and lays a `probe` across each, `lever` measures how each wire moves those, `grip` chooses
//! a few, and `drag` keeps them under the pointer. Points are in pixels, as `fragCoord` counts them.

mod drag;
mod grip;
mod lever;
mod outline;
mod probe;
mod spot;

use std::sync::Arc;

use nalgebra::{Vector2, Vector4};
use rayon::prelude::*;

pub use self::drag::Drag;
use crate::engine::{Cancel, RunError};
use crate::source::{Role, Source, Wire};
use crate::{Scene, Size};

type Point = Vector2<f32>;
type Colour = Vector4<f32>;

/// The fraction of its size by which a wire is moved to see where it acts.
const NUDGE: f32 = 0.05;
/// The size taken for a wire that is near zero.
const LEAST_SIZE: f32 = 0.2;
/// The samples along each side of a look at the whole picture.
const OVERVIEW: usize = 64;
/// A change of colour that counts as a change of the whole sample.
const PLAIN: f32 = 0.1;

/// A shader as it now stands, to be asked about places in its picture.
#[derive(Clone)]
pub struct Touch {
    /// It must not have compiled in any wire that [`Touch::reaches`].
    pub scene: Arc<Scene>,
    /// No wire is taken out of the range that it has here.
    pub source: Source,
    /// One for each wire.
    pub values: Vec<f32>,
    /// For each wire, whether it may be changed.
    pub free: Arc<[bool]>,
    pub cancel: Cancel,
}

impl Touch {
    /// Whether a wire is looked at. One that is only locked is, so that a click can find it.
    pub fn reaches(wire: &Wire, is_free: bool) -> bool {
        wire.lifted && (is_free || wire.role != Role::Structure)
    }

    fn wire(&self, wire: usize) -> &Wire {
        &self.source.wires()[wire]
    }

    fn is_length(&self, wire: usize) -> bool {
        matches!(self.wire(wire).role, Role::Position | Role::Size)
    }

    fn free_wires(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&wire| self.free[wire])
    }

    /// The length in which edges are measured: about a pixel of the picture as a screen shows it.
    fn unit(&self) -> f32 {
        let Size { width, height } = self.scene.size;
        (width.max(height) as f32 / 512.0).max(0.5)
    }

    fn extent(&self) -> Point {
        Point::new(self.scene.size.width as f32, self.scene.size.height as f32)
    }

    fn colours(&self, values: &[f32], points: &[Point]) -> Result<Vec<Colour>, RunError> {
        let points: Vec<[f32; 2]> = points.iter().map(|&point| point.into()).collect();
        let colours = self.scene.colours_at(values, &points, &self.cancel)?;
        Ok(colours.into_iter().map(Colour::from).collect())
    }

    /// The values, with one of them moved by `step`.
    fn moved(&self, wire: usize, step: f32) -> Vec<f32> {
        let mut values = self.values.clone();
        values[wire] += step;
        values
    }

    /// A small step for a wire. A bright channel goes down, where no clamp hides it.
    fn nudge(&self, wire: usize) -> f32 {
        let value = self.values[wire];
        match (self.wire(wire).role, self.wire(wire).unit) {
            (Role::Colour, Some(full)) => NUDGE * full.copysign(full / 2.0 - value),
            (Role::Angle, Some(period)) => NUDGE * period / 4.0,
            (Role::Count, _) => 1.0,
            _ => NUDGE * value.abs().max(LEAST_SIZE),
        }
    }

    /// The nearest to `value` that a wire may be.
    fn allowed(&self, wire: usize, value: f32) -> f32 {
        let wire = self.wire(wire);
        match (&wire.range, wire.role, wire.unit) {
            (Some(range), ..) => value.clamp(*range.start(), *range.end()),
            (_, Role::Colour, Some(full)) if (0.0..=full).contains(&wire.value) => {
                value.clamp(0.0, full)
            }
            (_, Role::Size | Role::Exponent, _) if value * wire.value < 0.0 => 0.0,
            _ => value,
        }
    }

    fn watch(&self, points: Vec<Point>) -> Result<Watch<'_>, RunError> {
        Ok(Watch {
            touch: self,
            colours: self.colours(&self.values, &points)?,
            points,
        })
    }

    /// Samples all over the picture.
    fn overview(&self) -> Result<Watch<'_>, RunError> {
        self.watch(scattered(Point::zeros(), self.extent(), OVERVIEW))
    }
}

/// Some samples, with the colours that they have now.
struct Watch<'t> {
    touch: &'t Touch,
    points: Vec<Point>,
    colours: Vec<Colour>,
}

impl Watch<'_> {
    /// How each sample changes with other values. Values that cannot be drawn change none.
    fn changes(&self, values: &[f32]) -> Vec<Colour> {
        let drawn = self.touch.colours(values, &self.points);
        let new = drawn.as_ref().unwrap_or(&self.colours).iter();
        new.zip(&self.colours).map(|(new, old)| new - old).collect()
    }

    /// The fraction of the samples that a nudge of a wire changes plainly, with less for a faint change.
    fn share(&self, wire: usize) -> f32 {
        let changes = self.changes(&self.touch.moved(wire, self.touch.nudge(wire)));
        let plainness = |change: &Colour| (change.norm() / PLAIN).min(1.0);
        changes.iter().map(plainness).sum::<f32>() / changes.len().max(1) as f32
    }

    /// Those of `wires` that change any sample. Many are ruled out at once, so a table of thousands is quick.
    fn acting(&self, wires: &[usize]) -> Vec<usize> {
        let mut values = self.touch.values.clone();
        for (place, &wire) in wires.iter().enumerate() {
            // Unevenly, or two might cancel.
            values[wire] += self.touch.nudge(wire) * (1.0 - 0.3 * (0.618 * place as f32).fract());
        }
        let drawn = self.touch.colours(&values, &self.points);
        match wires.len() {
            _ if self.touch.cancel.is_cancelled() => vec![],
            _ if drawn.is_ok_and(|drawn| drawn == self.colours) => vec![],
            0 | 1 => wires.to_vec(),
            count => (wires.par_chunks(count.div_ceil(4)))
                .flat_map_iter(|part| self.acting(part))
                .collect(),
        }
    }
}

/// One point in each cell of a grid over a rectangle, off centre so that no straight edge misses them all.
fn scattered(corner: Point, extent: Point, side: usize) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut point = |index: usize| {
        let cell = Point::new((index % side) as f32, (index / side) as f32);
        corner
            + (cell + Point::new(random.f32(), random.f32())).component_mul(&extent) / side as f32
    };
    (0..side * side).map(&mut point).collect()
}

/// The value with no more decimals than it takes to stay within `tolerance`.
pub fn rounded(value: f32, tolerance: f32) -> f32 {
    let decimals = (-(2.0 * tolerance).log10()).ceil().clamp(0.0, 12.0);
    let power = 10f64.powi(decimals as i32);
    ((f64::from(value) * power).round() / power) as f32 + 0.0
}
