//! Ellipses, boxes and strokes: whole contours that take fewer numbers than a path does.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use kurbo::{Affine, ParamCurve, ParamCurveDeriv, PathSeg, Point, Rect, Vec2};
use nalgebra::{DMatrix, DVector, Matrix2, Vector2};

use super::chain::LENGTH_COST;
use super::field::{Figure, Strain};
use super::segment::{Segment, evenly};

#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    Circle {
        centre: Point,
        radius: f64,
    },
    /// The angle turns the first radius from the x axis, in radians.
    Ellipse {
        centre: Point,
        radii: Vec2,
        angle: f64,
    },
    /// Upright, with corners of one radius.
    Box {
        rect: Rect,
        radius: f64,
    },
    /// An open path of even width, with round ends.
    Stroke {
        spine: Vec<Segment>,
        width: f64,
    },
}

impl Primitive {
    /// First guesses at the primitives that a closed polyline might be.
    pub fn guesses(polyline: &[Point]) -> Vec<Primitive> {
        let (signed_area, centre, spread) = moments(polyline);
        let area = signed_area.abs();
        if area < 0.3 {
            return vec![];
        }
        let axes = spread.symmetric_eigen();
        let radii = Vec2::new(axes.eigenvalues.x, axes.eigenvalues.y);
        let radii = Vec2::new(radii.x.abs().sqrt(), radii.y.abs().sqrt()) * 2.0;
        let angle = axes.eigenvectors[(1, 0)].atan2(axes.eigenvectors[(0, 0)]);
        let mut guesses = vec![];
        if area > 0.9 * PI * radii.x * radii.y {
            guesses.push(Primitive::Circle {
                centre,
                radius: (area / PI).sqrt(),
            });
            guesses.push(Primitive::Ellipse {
                centre,
                radii,
                angle,
            });
        }
        let rect = super::bounds(polyline);
        if area > 0.75 * rect.area() {
            let radius = ((rect.area() - area).max(0.0) / (4.0 - PI)).sqrt();
            guesses.extend([0.0, radius].map(|radius| Primitive::Box { rect, radius }));
        }
        if signed_area > 0.0 {
            guesses.extend(strokes(polyline, area));
        }
        guesses
    }

    pub fn numbers(&self) -> usize {
        self.clone().unknowns().len()
    }

    fn unknowns(&mut self) -> Vec<&mut f64> {
        match self {
            Primitive::Circle { centre, radius } => vec![&mut centre.x, &mut centre.y, radius],
            Primitive::Ellipse {
                centre,
                radii,
                angle,
            } => vec![
                &mut centre.x,
                &mut centre.y,
                &mut radii.x,
                &mut radii.y,
                angle,
            ],
            Primitive::Box { rect, radius } => {
                let mut unknowns = vec![&mut rect.x0, &mut rect.y0, &mut rect.x1, &mut rect.y1];
                unknowns.extend((*radius > 0.0).then_some(radius));
                unknowns
            }
            Primitive::Stroke { spine, width } => {
                let points = (spine.iter_mut().enumerate())
                    .flat_map(|(index, segment)| &mut segment.points_mut()[index.min(1)..]);
                points
                    .flat_map(|point| [&mut point.x, &mut point.y])
                    .chain([width])
                    .collect()
            }
        }
    }

    fn moved(&self, step: &[f64]) -> Primitive {
        let mut moved = self.clone();
        moved
            .unknowns()
            .into_iter()
            .zip(step)
            .for_each(|(unknown, change)| *unknown += change);
        match &mut moved {
            Primitive::Circle { radius, .. } | Primitive::Stroke { width: radius, .. } => {
                *radius = radius.max(0.05)
            }
            Primitive::Ellipse { radii, .. } => {
                *radii = Vec2::new(radii.x.max(0.05), radii.y.max(0.05))
            }
            Primitive::Box { rect, radius } => {
                *rect = rect.abs();
                *radius = radius.clamp(0.0, rect.size().min_side() / 2.0);
            }
        }
        if let Primitive::Stroke { spine, .. } = &mut moved {
            (1..spine.len())
                .for_each(|index| spine[index].points_mut()[0] = spine[index - 1].end());
        }
        moved
    }

    /// A clockwise polyline, whose count of vertices depends only on the kind and a spine's segments.
    pub fn polyline(&self) -> Vec<Point> {
        let mut polyline: Vec<Point> = match *self {
            Primitive::Circle { centre, radius } => arc(centre, radius, 0.0, TAU, 96).collect(),
            Primitive::Ellipse {
                centre,
                radii,
                angle,
            } => {
                let place = Affine::translate(centre.to_vec2())
                    * Affine::rotate(angle)
                    * Affine::scale_non_uniform(radii.x, radii.y);
                arc(Point::ZERO, 1.0, 0.0, TAU, 96)
                    .map(|point| place * point)
                    .collect()
            }
            Primitive::Box { rect, radius } => {
                let Rect { x0, y0, x1, y1 } = rect.inset(-radius);
                let corners = (0..).zip([(x1, y1), (x0, y1), (x0, y0), (x1, y0)]);
                corners
                    .flat_map(|(index, corner)| {
                        arc(
                            corner.into(),
                            radius,
                            f64::from(index) * FRAC_PI_2,
                            FRAC_PI_2,
                            16,
                        )
                    })
                    .collect()
            }
            Primitive::Stroke { ref spine, width } => {
                let back: Vec<Segment> = spine
                    .iter()
                    .rev()
                    .map(|segment| segment.reversed())
                    .collect();
                [side(spine, width / 2.0), side(&back, width / 2.0)].concat()
            }
        };
        polyline.push(polyline[0]);
        polyline
    }

    pub fn scaled(&self, scale: f64) -> Primitive {
        let mut scaled = self.clone();
        scaled
            .unknowns()
            .into_iter()
            .for_each(|unknown| *unknown *= scale);
        if let Primitive::Ellipse { angle, .. } = &mut scaled {
            *angle /= scale;
        }
        scaled.moved(&[])
    }
}

/// Vertices lie a little outside the circle, so that the chords enclose its true area.
fn arc(
    centre: Point,
    radius: f64,
    start: f64,
    sweep: f64,
    chords: u32,
) -> impl Iterator<Item = Point> {
    let step = sweep / f64::from(chords);
    let (turn, mut spoke) = (Affine::rotate(step), Vec2::from_angle(start).to_point());
    (0..=chords).map(move |index| {
        let is_end = sweep < TAU && index % chords == 0;
        let point = centre
            + spoke.to_vec2()
                * radius
                * if is_end {
                    1.0
                } else {
                    1.0 + step * step / 12.0
                };
        spoke = turn * spoke;
        point
    })
}

/// One side of a stroke, and the cap at its end.
fn side(spine: &[Segment], radius: f64) -> Vec<Point> {
    const CHORDS: u32 = 32;
    let (mut polyline, mut outward) = (vec![], Vec2::ZERO);
    for &segment in spine {
        let cubic = PathSeg::from(segment).to_cubic();
        let speed = cubic.deriv();
        for t in (0..=CHORDS).map(|index| f64::from(index) / f64::from(CHORDS)) {
            let along = speed.eval(t.clamp(1e-3, 0.999)).to_vec2();
            outward = -along.turn_90() / (along.length() + 1e-12);
            polyline.push(segment.at(t) + outward * radius);
        }
    }
    polyline.extend(arc(
        spine[spine.len() - 1].end(),
        radius,
        outward.atan2(),
        PI,
        12,
    ));
    polyline
}

/// The signed area, the centroid and the covariance of what a closed polyline encloses.
fn moments(polyline: &[Point]) -> (f64, Point, Matrix2<f64>) {
    let (mut area, mut first, mut second) = (0.0, Vector2::zeros(), Matrix2::zeros());
    for edge in polyline.windows(2) {
        let [a, b] = [edge[0], edge[1]].map(|point| Vector2::new(point.x, point.y));
        let triangle = a.perp(&b) / 2.0;
        area += triangle;
        first += (a + b) * (triangle / 3.0);
        second += (a * a.transpose() + b * b.transpose() + (a + b) * (a + b).transpose())
            * (triangle / 12.0);
    }
    let centre = first / area;
    (
        area,
        Point::new(centre.x, centre.y),
        second / area - centre * centre.transpose(),
    )
}

/// Strokes along the middle of a long contour, with spines of rising cost.
fn strokes(polyline: &[Point], area: f64) -> Vec<Primitive> {
    const COUNT: usize = 192;
    let points: Vec<Point> = evenly(polyline, COUNT)
        .into_iter()
        .map(|(_, point)| point)
        .collect();
    let half: f64 = polyline
        .windows(2)
        .map(|edge| edge[0].distance(edge[1]))
        .sum::<f64>()
        / 2.0;
    // The width at which a stroke has this perimeter and this area.
    let width = (half - (half * half - PI * area).max(0.0).sqrt()) * 2.0 / PI;
    if points.len() < COUNT || half < 1.9 * width {
        return vec![];
    }
    // Folded at a tip, the two sides lie against each other.
    let pair = |tip: usize, along: usize| {
        (
            points[(tip + along) % COUNT],
            points[(tip + COUNT - along) % COUNT],
        )
    };
    let gap = |tip| {
        (0..COUNT / 2)
            .map(|along| pair(tip, along))
            .map(|(a, b)| a.distance(b))
            .sum::<f64>()
            / (COUNT / 2) as f64
    };
    let tip = (0..COUNT / 2)
        .min_by(|&a, &b| gap(a).total_cmp(&gap(b)))
        .unwrap_or(0);
    if gap(tip) > 1.5 * width + half / 100.0 {
        return vec![];
    }
    let cap = (PI / 4.0 * width / half * (COUNT / 2) as f64).round() as usize;
    let middle: Vec<Point> = (cap..=COUNT / 2 - cap)
        .map(|along| pair(tip, along))
        .map(|(a, b)| a.midpoint(b))
        .collect();
    let spine = |parts: usize, degree| {
        let cut = |part| part * (middle.len() - 1) / parts;
        (0..parts)
            .map(|part| Segment::through(&middle[cut(part)..=cut(part + 1)], degree))
            .collect()
    };
    [(1, 1), (1, 2), (1, 3), (2, 3), (3, 3)]
        .map(|(parts, degree)| Primitive::Stroke {
            spine: spine(parts, degree),
            width,
        })
        .into()
}

/// A primitive as a whole contour, which adds to its shape or is cut out of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Whole {
    pub primitive: Primitive,
    pub is_hole: bool,
}

impl Figure for Whole {
    fn polyline(&self) -> Vec<Point> {
        let mut polyline = self.primitive.polyline();
        if self.is_hole {
            polyline.reverse();
        }
        polyline
    }

    fn cost(&self) -> f64 {
        let length: f64 = self
            .polyline()
            .windows(2)
            .map(|edge| (edge[1] - edge[0]).length())
            .sum();
        self.primitive.numbers() as f64 + LENGTH_COST * length
    }

    fn equations(&self, strains: &[Strain], _price: f64) -> (DMatrix<f64>, DVector<f64>) {
        const NUDGE: f64 = 1e-5;
        let (count, polyline) = (self.primitive.numbers(), self.polyline());
        let mut slopes = DMatrix::zeros(2 * polyline.len(), count);
        for unknown in 0..count {
            let mut step = vec![0.0; count];
            step[unknown] = NUDGE;
            for (vertex, (nudged, point)) in self
                .moved(&step)
                .polyline()
                .into_iter()
                .zip(&polyline)
                .enumerate()
            {
                slopes[(2 * vertex, unknown)] = (nudged.x - point.x) / NUDGE;
                slopes[(2 * vertex + 1, unknown)] = (nudged.y - point.y) / NUDGE;
            }
        }
        let mut stiffened = slopes.clone();
        for (vertex, strain) in strains.iter().enumerate() {
            for unknown in 0..count {
                let mut slope = stiffened.fixed_view_mut::<2, 1>(2 * vertex, unknown);
                slope.copy_from(&(strain.stiffness * &slope));
            }
        }
        let forces = DVector::from_iterator(
            2 * strains.len(),
            strains
                .iter()
                .flat_map(|strain| [strain.slope.x, strain.slope.y]),
        );
        (slopes.tr_mul(&stiffened), slopes.tr_mul(&forces))
    }

    fn moved(&self, step: &[f64]) -> Whole {
        Whole {
            primitive: self.primitive.moved(step),
            is_hole: self.is_hole,
        }
    }
}
