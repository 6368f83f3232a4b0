//! A rectangle of samples, cut into tiles.

use rayon::prelude::*;

use super::{Batch, Column, TILE};

/// The samples along the side of a tile.
pub const SIDE: usize = TILE.isqrt();

/// Where each sample of a rectangle lies in a [`Batch`]. Tiles go in Z order, so runs are compact.
#[derive(Clone, Debug)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
    /// Each tile's first column and row, in the batch's order.
    corners: Vec<[usize; 2]>,
    /// Each tile's place in the batch, row by row.
    places: Vec<usize>,
}

impl Grid {
    pub fn new(width: usize, height: usize) -> Grid {
        let (across, up) = (width.div_ceil(SIDE), height.div_ceil(SIDE));
        let mut corners = Vec::with_capacity(across * up);
        let mut squares = vec![([0, 0], across.max(up).next_power_of_two() * SIDE)];
        while let Some(([x, y], side)) = squares.pop() {
            let half = side / 2;
            match side {
                _ if x >= width || y >= height => {}
                SIDE => corners.push([x, y]),
                _ => squares.extend(
                    [[x + half, y + half], [x, y + half], [x + half, y], [x, y]]
                        .map(|corner| (corner, half)),
                ),
            }
        }
        let mut places = vec![0; corners.len()];
        for (place, [x, y]) in corners.iter().enumerate() {
            places[y / SIDE * across + x / SIDE] = place;
        }
        Grid {
            width,
            height,
            corners,
            places,
        }
    }

    /// The batch's index of the sample in column `x` and row `y`.
    #[inline]
    pub fn sample(&self, x: usize, y: usize) -> usize {
        self.places[y / SIDE * self.width.div_ceil(SIDE) + x / SIDE] * TILE
            + y % SIDE * SIDE
            + x % SIDE
    }

    /// The sample that follows one along an axis. There must be one.
    #[inline]
    pub fn next(&self, sample: usize, axis: usize) -> usize {
        if [sample, sample / SIDE][axis] % SIDE + 1 < SIDE {
            return sample + [1, SIDE][axis];
        }
        let [x, y] = self.position(sample);
        self.sample(x + 1 - axis, y + axis)
    }

    /// The samples of some rows, each from left to right.
    pub fn along(&self, rows: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        rows.flat_map(move |y| (0..self.width).map(move |x| self.sample(x, y)))
    }

    /// The column and row of a sample.
    #[inline]
    pub fn position(&self, sample: usize) -> [usize; 2] {
        let [left, bottom] = self.corners[sample / TILE];
        [left + sample % SIDE, bottom + sample % TILE / SIDE]
    }

    /// Each tile's first column and row, in the batch's order.
    pub fn corners(&self) -> &[[usize; 2]] {
        &self.corners
    }

    /// The `fragCoord` of each sample, for a grid of pixels whose lowest row is `first_row`.
    pub fn centres(&self, first_row: usize) -> Batch {
        let mut batch = Batch::zeroed(self.corners.len(), 2);
        let centre =
            |at: usize, count: usize, first: usize| (first + at.min(count - 1)) as i32 as f32 + 0.5;
        for ([Column(x), Column(y)], [left, bottom]) in batch
            .columns_mut()
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(&self.corners)
        {
            let row: [f32; SIDE] =
                std::array::from_fn(|column| centre(left + column, self.width, 0));
            x.as_chunks_mut().0.fill(row);
            for (row, y) in y.as_chunks_mut().0.iter_mut().enumerate() {
                *y = [centre(bottom + row, self.height, first_row); SIDE];
            }
        }
        batch
    }

    /// A batch whose columns `fill` gives from a column and a row. Samples that pad a tile get the
    /// nearest position, and `false` as the last argument.
    pub fn batch<const N: usize>(
        &self,
        fill: impl Fn(usize, usize, bool) -> [f32; N] + Sync,
    ) -> Batch {
        let mut batch = Batch::zeroed(self.corners.len(), N);
        batch
            .columns_mut()
            .par_chunks_mut(N)
            .zip(&self.corners)
            .with_min_len(256)
            .for_each(|(tile, [left, bottom])| {
                for lane in 0..TILE {
                    let (x, y) = (left + lane % SIDE, bottom + lane / SIDE);
                    let values = fill(
                        x.min(self.width - 1),
                        y.min(self.height - 1),
                        x < self.width && y < self.height,
                    );
                    tile.iter_mut()
                        .zip(values)
                        .for_each(|(column, value)| column.0[lane] = value);
                }
            });
        batch
    }
}
