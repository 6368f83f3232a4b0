//! Lines, quadratics and cubics as one type.

use kurbo::{CubicBez, ParamCurve, PathSeg, Point, Vec2};
use nalgebra::{Matrix2, Vector2};

/// The farthest that a polyline strays from its curve, in pixels.
const FLATNESS: f64 = 0.04;

/// A Bézier curve of degree 1, 2 or 3.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    degree: usize,
    points: [Point; 4],
}

impl Segment {
    /// # Panics
    /// With more than four points.
    pub fn new(given: &[Point]) -> Segment {
        let mut points = [Point::ZERO; 4];
        points[..given.len()].copy_from_slice(given);
        Segment {
            degree: given.len() - 1,
            points,
        }
    }

    /// The curve of some degree, between the ends of a polyline, that passes closest to it.
    pub fn through(polyline: &[Point], degree: usize) -> Segment {
        let (start, end) = (polyline[0], polyline[polyline.len() - 1]);
        let mut segment = Segment::new(&[start, end]);
        segment.degree = degree;
        for index in 1..=degree {
            segment.points[index] = start.lerp(end, index as f64 / degree as f64);
        }
        segment.points[degree] = end;
        if degree == 1 {
            return segment;
        }
        let mut samples = evenly(polyline, 12);
        for _ in 0..4 {
            let (mut matrix, mut pulls) = (Matrix2::identity() * 1e-6, [Vec2::ZERO; 2]);
            for &(t, point) in &samples {
                let weights = bernstein(degree, t);
                let free = Vector2::new(weights[1], if degree == 3 { weights[2] } else { 0.0 });
                let miss = point - segment.at(t);
                matrix += free * free.transpose();
                pulls = [pulls[0] + miss * free.x, pulls[1] + miss * free.y];
            }
            let inverse = matrix.try_inverse().unwrap_or_default();
            for handle in 0..degree - 1 {
                segment.points[handle + 1] +=
                    pulls[0] * inverse[(handle, 0)] + pulls[1] * inverse[(handle, 1)];
            }
            for (t, point) in &mut samples {
                let speed = (segment.at(*t + 1e-4) - segment.at(*t)) * 1e4;
                *t = (*t + (*point - segment.at(*t)).dot(speed) / (speed.hypot2() + 1e-9))
                    .clamp(0.0, 1.0);
            }
        }
        segment
    }

    pub fn degree(&self) -> usize {
        self.degree
    }

    pub fn points(&self) -> &[Point] {
        &self.points[..=self.degree]
    }

    pub fn points_mut(&mut self) -> &mut [Point] {
        &mut self.points[..=self.degree]
    }

    pub fn start(&self) -> Point {
        self.points[0]
    }

    pub fn end(&self) -> Point {
        self.points[self.degree]
    }

    pub fn leaving(&self) -> Vec2 {
        self.points[1] - self.points[0]
    }

    pub fn arriving(&self) -> Vec2 {
        self.end() - self.points[self.degree - 1]
    }

    /// The length of the control polygon, which the curve's own never exceeds.
    pub fn reach(&self) -> f64 {
        self.points()
            .windows(2)
            .map(|pair| (pair[1] - pair[0]).length())
            .sum()
    }

    pub fn at(&self, t: f64) -> Point {
        self.blend(bernstein(self.degree, t))
    }

    pub fn halves(&self) -> [Segment; 2] {
        <[PathSeg; 2]>::from(PathSeg::from(*self).subdivide()).map(Segment::from)
    }

    pub fn reversed(mut self) -> Segment {
        self.points_mut().reverse();
        self
    }

    /// Adds the vertices that follow the start.
    pub fn flatten(&self, polyline: &mut Vec<Point>) {
        polyline.extend(self.vertex_weights().map(|weights| self.blend(weights)));
    }

    /// How much each control point counts in each vertex of the polyline, after the start.
    pub fn vertex_weights(&self) -> impl Iterator<Item = [f64; 4]> + use<> {
        let bend = (self.points().windows(3))
            .map(|three| ((three[2] - three[1]) - (three[1] - three[0])).hypot2())
            .fold(0.0, f64::max)
            .sqrt();
        let degree = self.degree;
        let sag = bend * (degree * (degree - 1)) as f64 / 8.0;
        let count = ((sag / FLATNESS).sqrt() as usize + 1).clamp(4, 200);
        let step = 1.0 / count as f64;
        (1..=count).map(move |index| {
            if index == count {
                return bernstein(degree, 1.0);
            }
            // Vertices lie a little outside the curve, so that the chords enclose its true area.
            let t = index as f64 * step;
            let second = match degree {
                1 => [0.0; 4],
                2 => [2.0, -4.0, 2.0, 0.0],
                _ => [6.0 - 6.0 * t, 18.0 * t - 12.0, 6.0 - 18.0 * t, 6.0 * t],
            };
            let weights = bernstein(degree, t);
            std::array::from_fn(|point| weights[point] - second[point] * step * step / 12.0)
        })
    }

    fn blend(&self, weights: [f64; 4]) -> Point {
        (0..4).fold(Point::ZERO, |sum, index| {
            sum + self.points[index].to_vec2() * weights[index]
        })
    }
}

fn bernstein(degree: usize, t: f64) -> [f64; 4] {
    let s = 1.0 - t;
    match degree {
        1 => [s, t, 0.0, 0.0],
        2 => [s * s, 2.0 * s * t, t * t, 0.0],
        _ => [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t],
    }
}

/// Points at equal distances along a polyline, each with the share of the length before it.
pub fn evenly(polyline: &[Point], count: usize) -> Vec<(f64, Point)> {
    let length: f64 = polyline
        .windows(2)
        .map(|edge| (edge[1] - edge[0]).length())
        .sum();
    let (mut samples, mut passed) = (Vec::with_capacity(count), 0.0);
    for edge in polyline.windows(2) {
        let stride = (edge[1] - edge[0]).length();
        loop {
            let share = (samples.len() as f64 + 0.5) / count as f64;
            if samples.len() == count || share * length > passed + stride {
                break;
            }
            samples.push((
                share,
                edge[0].lerp(edge[1], (share * length - passed) / stride.max(1e-12)),
            ));
        }
        passed += stride;
    }
    samples
}

/// The polyline of segments that follow one another.
pub fn flatten(segments: &[Segment]) -> Vec<Point> {
    let mut polyline = Vec::with_capacity(16 * segments.len());
    polyline.extend(segments.first().map(Segment::start));
    segments
        .iter()
        .for_each(|segment| segment.flatten(&mut polyline));
    polyline
}

impl From<Segment> for PathSeg {
    fn from(
        Segment {
            degree,
            points: [a, b, c, d],
        }: Segment,
    ) -> PathSeg {
        match degree {
            1 => kurbo::Line::new(a, b).into(),
            2 => kurbo::QuadBez::new(a, b, c).into(),
            _ => CubicBez::new(a, b, c, d).into(),
        }
    }
}

impl From<PathSeg> for Segment {
    fn from(segment: PathSeg) -> Segment {
        match segment {
            PathSeg::Line(line) => Segment::new(&[line.p0, line.p1]),
            PathSeg::Quad(quad) => Segment::new(&[quad.p0, quad.p1, quad.p2]),
            PathSeg::Cubic(cubic) => Segment::new(&[cubic.p0, cubic.p1, cubic.p2, cubic.p3]),
        }
    }
}
