//! Pictures as planes of numbers, and the small filters that make one plane from another.

use nalgebra::Vector3;
use wide::f32x8;

use crate::engine::{Batch, Grid, SIDE};
use crate::render::{Sampling, WEIGHT};

pub type Colour = Vector3<f32>;
/// A column and a row.
pub type Place = [usize; 2];

/// One number for each cell of a rectangle, row by row. A row is padded to whole vectors, with
/// numbers that mean nothing.
#[derive(Clone)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    vectors: Vec<f32x8>,
}

/// Red, green and blue.
pub struct Planes(pub [Plane; 3]);

/// A weighted sum of cells, which is taken wherever all of them lie inside a plane.
#[derive(Clone, Copy)]
pub struct Filter {
    /// Offsets, each with its factor.
    pub taps: &'static [(Place, f32)],
    /// The cells from one sum to the next, across and up: 1 or 2.
    pub step: Place,
}

/// Vectors after the last row, into which a filter's padding may read.
const SPARE: usize = 3;

impl Plane {
    pub fn zeroed(width: usize, height: usize) -> Plane {
        Plane {
            width,
            height,
            vectors: bytemuck::zeroed_vec(width.div_ceil(SIDE) * height + SPARE),
        }
    }

    /// One column of a batch.
    pub fn of(grid: &Grid, batch: &Batch, column: usize) -> Plane {
        let mut plane = Plane::zeroed(grid.width, grid.height);
        let across = plane.across();
        for (tile, &[left, bottom]) in grid.corners().iter().enumerate() {
            let rows: &[f32x8] = bytemuck::cast_slice(&batch.tile(tile)[column].0);
            for (y, row) in (bottom..grid.height).zip(rows) {
                plane.vectors[y * across + left / SIDE] = *row;
            }
        }
        plane
    }

    /// How much each sample counts. The padding counts for nothing.
    pub fn weights(sampling: &Sampling) -> Plane {
        let mut plane = Plane::of(&sampling.grid, &sampling.batch, WEIGHT);
        plane.vectors.iter_mut().for_each(|root| *root *= *root);
        plane
    }

    /// Combines it with another of its size, cell by cell.
    pub fn with(&self, other: &Plane, combine: impl Fn(f32x8, f32x8) -> f32x8) -> Plane {
        let pairs = self.vectors.iter().zip(&other.vectors);
        Plane {
            vectors: pairs.map(|(&a, &b)| combine(a, b)).collect(),
            ..*self
        }
    }

    pub fn vectors(&self) -> &[f32x8] {
        &self.vectors
    }

    pub fn vectors_mut(&mut self) -> &mut [f32x8] {
        &mut self.vectors
    }

    pub fn places(&self) -> impl Iterator<Item = Place> + use<> {
        let width = self.width;
        (0..self.height).flat_map(move |y| (0..width).map(move |x| [x, y]))
    }

    fn across(&self) -> usize {
        self.width.div_ceil(SIDE)
    }

    fn offset(&self, [x, y]: Place) -> usize {
        y * self.across() * SIDE + x
    }
}

impl std::ops::Index<Place> for Plane {
    type Output = f32;

    #[inline]
    fn index(&self, place: Place) -> &f32 {
        &bytemuck::cast_slice(&self.vectors)[self.offset(place)]
    }
}

impl std::ops::IndexMut<Place> for Plane {
    fn index_mut(&mut self, place: Place) -> &mut f32 {
        let offset = self.offset(place);
        &mut bytemuck::cast_slice_mut(&mut self.vectors)[offset]
    }
}

impl Planes {
    /// Three columns of a batch, from `first` on.
    pub fn of(grid: &Grid, batch: &Batch, first: usize) -> Planes {
        Planes([0, 1, 2].map(|channel| Plane::of(grid, batch, first + channel)))
    }

    pub fn zeroed_like(&self) -> Planes {
        Planes([(); 3].map(|()| Plane::zeroed(self.0[0].width, self.0[0].height)))
    }

    #[inline]
    pub fn at(&self, place: Place) -> Colour {
        Colour::new(self.0[0][place], self.0[1][place], self.0[2][place])
    }

    pub fn add(&mut self, place: Place, colour: Colour) {
        for (plane, value) in self.0.iter_mut().zip(&colour) {
            plane[place] += value;
        }
    }

    /// Each colour's product with `direction`.
    pub fn along(&self, direction: Colour) -> Plane {
        let [red, green, blue] = &self.0;
        let [r, g, b] = <[f32; 3]>::from(direction).map(f32x8::splat);
        let channels = red.vectors.iter().zip(&green.vectors).zip(&blue.vectors);
        Plane {
            vectors: (channels.map(|((&x, &y), &z)| r * x + g * y + b * z)).collect(),
            ..*red
        }
    }
}

impl Filter {
    pub fn apply(&self, source: &Plane) -> Plane {
        let mut plane = self.zeroed_output(source);
        self.gather(source, &mut plane, |sum, factor, cells| {
            sum + factor * cells
        });
        plane
    }

    /// Folds each tap's factor and cells into the output.
    fn gather(
        &self,
        source: &Plane,
        output: &mut Plane,
        fold: impl Fn(f32x8, f32x8, f32x8) -> f32x8,
    ) {
        let (numbers, across): (&[f32], _) =
            (bytemuck::cast_slice(&source.vectors), output.across());
        for y in 0..output.height {
            let sums = &mut output.vectors[y * across..][..across];
            for &(tap, factor) in self.taps {
                let row = &numbers[source.offset(self.source_of([0, y], tap))..];
                let factor = f32x8::splat(factor);
                if self.step[0] == 1 {
                    for (sum, &cells) in sums.iter_mut().zip(row.as_chunks().0) {
                        *sum = fold(*sum, factor, f32x8::from_array(cells));
                    }
                } else {
                    for (sum, c) in sums.iter_mut().zip(row.as_chunks::<16>().0) {
                        let even = [c[0], c[2], c[4], c[6], c[8], c[10], c[12], c[14]];
                        *sum = fold(*sum, factor, f32x8::from_array(even));
                    }
                }
            }
        }
    }

    /// Adds to the adjoint of the source what the adjoint of the output says.
    pub fn add_adjoint(&self, of_output: &Plane, of_source: &mut Plane) {
        for place in of_output.places() {
            for &(tap, factor) in self.taps {
                of_source[self.source_of(place, tap)] += factor * of_output[place];
            }
        }
    }

    /// A sum counts as much as the least of its cells, so hidden colours never show.
    pub fn weights(&self, of_source: &Plane) -> Plane {
        let mut weights = self.zeroed_output(of_source);
        weights.vectors.fill(f32x8::splat(f32::MAX));
        self.gather(of_source, &mut weights, |least, _, cells| least.min(cells));
        let (width, across) = (weights.width, weights.across());
        let (rows, spare) = weights.vectors.split_at_mut(across * weights.height);
        spare.fill(f32x8::ZERO);
        for row in rows.chunks_mut(across.max(1)) {
            bytemuck::cast_slice_mut::<_, f32>(row)[width..].fill(0.0);
        }
        weights
    }

    fn source_of(&self, [x, y]: Place, [right, up]: Place) -> Place {
        [x * self.step[0] + right, y * self.step[1] + up]
    }

    fn zeroed_output(&self, source: &Plane) -> Plane {
        let count = |axis: usize, cells: usize| {
            let reach = self.taps.iter().map(|(tap, _)| tap[axis]).max();
            (cells.saturating_sub(reach.unwrap_or(0))).div_ceil(self.step[axis])
        };
        match [count(0, source.width), count(1, source.height)] {
            [0, _] | [_, 0] => Plane::zeroed(0, 0),
            [width, height] => Plane::zeroed(width, height),
        }
    }
}
