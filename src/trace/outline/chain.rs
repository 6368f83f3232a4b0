//! A few segments of a path, whose inner points move while the two ends stay.

use kurbo::{Point, Vec2};
use nalgebra::{DMatrix, DVector, Vector2};

use super::field::{Figure, Strain};
use super::segment::{Segment, flatten};

/// A turn of more than this many radians is a corner. A smaller one is a kink, and is pulled smooth.
const CORNER: f64 = 0.2;
/// What a corner costs, in numbers.
const CORNER_COST: f64 = 1.0;
/// What a pixel of length costs, in numbers. It keeps spikes and loops out of hidden parts.
pub const LENGTH_COST: f64 = 0.01;

pub struct Chain {
    pub segments: Vec<Segment>,
    /// The directions of the path just before and just after. A whole ring has none.
    pub tangents: Option<[Vec2; 2]>,
}

/// The two directions that meet at a node, and the node's place among the chain's points.
struct Joint {
    node: usize,
    arriving: Vec2,
    leaving: Vec2,
}

impl Joint {
    fn turn(&self) -> f64 {
        let (cross, dot) = (
            self.arriving.cross(self.leaving),
            self.arriving.dot(self.leaving),
        );
        if cross.abs() < CORNER * dot {
            cross / dot
        } else {
            CORNER
        }
    }
}

impl Chain {
    /// How many points follow the first.
    fn last(&self) -> usize {
        self.segments.iter().map(Segment::degree).sum()
    }

    /// Where a point's two coordinates lie among the unknowns, if it moves.
    fn unknown(&self, point: isize, last: usize) -> Option<usize> {
        match self.tangents {
            None => Some(2 * point.rem_euclid(last as isize) as usize),
            Some(_) => (1..last as isize)
                .contains(&point)
                .then(|| 2 * (point as usize - 1)),
        }
    }

    fn joints(&self) -> impl Iterator<Item = Joint> {
        let end = self.segments[self.segments.len() - 1].arriving();
        let mut arriving = self.tangents.map_or(end, |[before, _]| before);
        let mut node = 0;
        let starts = self.segments.iter().map(move |segment| {
            let joint = Joint {
                node,
                arriving,
                leaving: segment.leaving(),
            };
            (node, arriving) = (node + segment.degree(), segment.arriving());
            joint
        });
        starts.chain(self.tangents.map(|[_, leaving]| Joint {
            node: self.last(),
            arriving: end,
            leaving,
        }))
    }
}

impl Figure for Chain {
    fn polyline(&self) -> Vec<Point> {
        flatten(&self.segments)
    }

    fn cost(&self) -> f64 {
        let turns: f64 = self
            .joints()
            .map(|joint| (joint.turn() / CORNER).powi(2))
            .sum();
        let length: f64 = self.segments.iter().map(Segment::reach).sum();
        2.0 * self.last() as f64 + CORNER_COST * turns + LENGTH_COST * length
    }

    fn equations(&self, strains: &[Strain], price: f64) -> (DMatrix<f64>, DVector<f64>) {
        let last = self.last();
        let count = 2 * (last - usize::from(self.tangents.is_some()));
        let (mut matrix, mut gradient) = (DMatrix::zeros(count, count), DVector::zeros(count));
        let (mut strains, mut first) = (strains.iter(), 0);
        let start = strains.next().map(|strain| ([1.0, 0.0, 0.0, 0.0], strain));
        for segment in &self.segments {
            let mut sums = [[Strain::default(); 4]; 4];
            let vertices = segment.vertex_weights().zip(strains.by_ref());
            for (weights, strain) in vertices.chain(start.filter(|_| first == 0)) {
                for i in 0..=segment.degree() {
                    sums[i][i].slope += strain.slope * weights[i];
                    for j in 0..=i {
                        sums[i][j].stiffness += strain.stiffness * (weights[i] * weights[j]);
                    }
                }
            }
            let moving = (0..=segment.degree())
                .filter_map(|i| Some((i, self.unknown((first + i) as isize, last)?)));
            for (i, row) in moving.clone() {
                let mut slope = gradient.fixed_rows_mut::<2>(row);
                slope += sums[i][i].slope;
                for (j, column) in moving.clone() {
                    let mut block = matrix.fixed_view_mut::<2, 2>(row, column);
                    block += sums[i.max(j)][i.min(j)].stiffness;
                }
            }
            first += segment.degree();
        }
        let weight = price * CORNER_COST / (CORNER * CORNER);
        for joint in self.joints().filter(|joint| joint.turn() != CORNER) {
            let [before, after] = [joint.arriving, joint.leaving]
                .map(|side| Vector2::new(-side.y, side.x) / (side.hypot2() + 1e-3));
            let moving =
                (-1..)
                    .zip([before, -before - after, after])
                    .filter_map(|(offset, slope)| {
                        Some((self.unknown(joint.node as isize + offset, last)?, slope))
                    });
            for (row, a) in moving.clone() {
                let mut slope = gradient.fixed_rows_mut::<2>(row);
                slope += a * (weight * joint.turn());
                for (column, b) in moving.clone() {
                    let mut block = matrix.fixed_view_mut::<2, 2>(row, column);
                    block += a * b.transpose() * weight;
                }
            }
        }
        (matrix, gradient)
    }

    fn moved(&self, step: &[f64]) -> Chain {
        let (mut segments, mut first, last) = (self.segments.clone(), 0, self.last());
        for segment in &mut segments {
            for (index, point) in (first..).zip(segment.points_mut()) {
                if let Some(at) = self.unknown(index, last) {
                    *point += Vec2::new(step[at], step[at + 1]);
                }
            }
            first += segment.degree() as isize;
        }
        Chain {
            segments,
            tangents: self.tangents,
        }
    }
}
