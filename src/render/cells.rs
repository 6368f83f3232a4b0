//! Pools the samples of a grid into cells, and blurs them.

use super::lanes::{any_bits, vectorised};
use crate::engine::{Batch, Grid, SIDE, TILE};

/// How far the blur reaches. So many cells of nothing follow each row, and so many rows each channel.
const MARGIN: usize = 2;

/// Where the cells of a grid lie in a plane, which holds the channels one after the other.
pub struct Cells {
    /// The samples along the side of a cell: 1, 2 or 4.
    pool: usize,
    /// Each tile's first cell, and the step from one row of cells to the next.
    tiles: Vec<usize>,
    pitch: usize,
    /// The step from one channel to the next.
    pub channel: usize,
    /// The length of a plane, in whole tiles.
    pub plane: usize,
    /// If the cells are blurred, 1 for each that lies in the picture, and 0 for the rest of a plane.
    inside: Option<Vec<f32>>,
}

impl Cells {
    pub fn new(grid: &Grid, channels: usize, pool: usize, blurred: bool) -> Cells {
        let (side, corners) = (SIDE / pool, grid.corners());
        if !blurred {
            // No cell needs its neighbours, so they stay in tiles.
            let channel = corners.len() * side * side;
            let tiles = (0..channel).step_by(side * side).collect();
            return Cells {
                pool,
                tiles,
                pitch: side,
                channel,
                plane: (channels * channel).next_multiple_of(TILE),
                inside: None,
            };
        }
        let [pitch, rows] =
            [grid.width, grid.height].map(|samples| samples.div_ceil(SIDE) * side + MARGIN);
        let (channel, plane) = (
            pitch * rows,
            (MARGIN + channels * pitch * rows).next_multiple_of(TILE),
        );
        let mut inside = vec![0.0; plane];
        for channel in inside[MARGIN..].chunks_exact_mut(channel).take(channels) {
            let rows = channel.chunks_mut(pitch).take(grid.height.div_ceil(pool));
            rows.for_each(|row| row[..grid.width.div_ceil(pool)].fill(1.0));
        }
        let tiles = corners
            .iter()
            .map(|[x, y]| MARGIN + y / pool * pitch + x / pool)
            .collect();
        Cells {
            pool,
            tiles,
            pitch,
            channel,
            plane,
            inside: Some(inside),
        }
    }

    /// The cell of a sample, in the first channel.
    #[inline]
    pub fn of(&self, sample: usize) -> usize {
        let [x, y] =
            [sample % SIDE, sample % TILE / SIDE].map(|at| at >> self.pool.trailing_zeros());
        self.tiles[sample / TILE] + y * self.pitch + x
    }

    /// What a sample counts for in its cell, so that a flat residual has one loss at every level.
    pub fn sample_weight(&self) -> f32 {
        1.0 / self.pool as f32
    }

    /// Adds one column of a batch to a channel: each value times `scale`, and at most `limit` in size.
    pub fn add(
        &self,
        plane: &mut [f32],
        channel: usize,
        batch: &Batch,
        column: usize,
        [scale, limit]: [f32; 2],
    ) {
        let add = match self.pool {
            1 => pooled::<1>,
            2 => pooled::<2>,
            4 => pooled::<4>,
            pool => unreachable!("no level has cells of {pool} samples a side"),
        };
        add(
            self,
            &mut plane[channel * self.channel..],
            batch,
            column,
            [scale, limit].map(|factor| factor * self.sample_weight()),
        );
    }

    /// Blurs a plane by 1 4 6 4 1 each way, with zeros beyond the border, unless the cells are sharp.
    pub fn blur(&self, plane: &mut [f32], scratch: &mut Vec<f32>) {
        if let Some(inside) = &self.inside {
            scratch.resize(self.plane + 2 * MARGIN * self.pitch, 0.0);
            blur(plane, &mut scratch[..], self.pitch, inside);
        }
    }
}

vectorised! {
    fn pooled<const POOL: usize>(cells: &Cells, channel: &mut [f32], batch: &Batch, column: usize, factors: [f32; 2]) {
        let [scale, limit] = factors;
        for (tile, &first) in cells.tiles.iter().enumerate() {
            let mut values = batch.tile(tile)[column].0;
            if !any_bits(&values) {
                continue;
            }
            for value in &mut values {
                let scaled = *value * scale;
                let capped = if scaled > limit { limit } else { scaled };
                *value = if capped < -limit { -limit } else { capped };
            }
            for (row, samples) in values.as_chunks::<SIDE>().0.chunks_exact(POOL).enumerate() {
                let mut sums = samples[0];
                for samples in &samples[1..] {
                    sums = std::array::from_fn(|x| sums[x] + samples[x]);
                }
                let row = &mut channel[first + row * cells.pitch..][..SIDE / POOL];
                for (cell, sums) in row.iter_mut().zip(sums.as_chunks::<POOL>().0) {
                    *cell += sums.iter().sum::<f32>();
                }
            }
        }
    }

    /// With margins of zeros, each direction is one pass over the whole plane.
    fn blur(plane: &mut [f32], scratch: &mut [f32], pitch: usize, inside: &[f32]) {
        let across = &mut scratch[MARGIN * pitch + MARGIN..];
        for (cell, blurred) in across.iter_mut().zip(blurred(plane, 1)) {
            *cell = blurred;
        }
        for ((cell, blurred), inside) in plane.iter_mut().zip(blurred(scratch, pitch)).zip(inside) {
            *cell = blurred * inside;
        }
    }
}

/// The result starts two steps in.
#[inline(always)]
fn blurred(values: &[f32], step: usize) -> impl Iterator<Item = f32> {
    let tap = |index: usize| &values[index * step..];
    let taps = tap(0)
        .iter()
        .zip(tap(1))
        .zip(tap(2))
        .zip(tap(3))
        .zip(tap(4));
    taps.map(|((((a, b), c), d), e)| (a + e) * 0.0625 + (b + d) * 0.25 + c * 0.375)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_blurred_about_its_own_cell_and_channel_and_lost_at_the_border() {
        let (grid, taps) = (Grid::new(21, 10), [6.0, 4.0, 1.0].map(|tap| tap / 16.0));
        for (pool, [x, y], channel) in [
            (1, [20, 9], 0),
            (2, [0, 0], 1),
            (4, [9, 4], 2),
            (1, [8, 7], 2),
        ] {
            let cells = Cells::new(&grid, 3, pool, true);
            let batch =
                grid.batch(|column, row, real| [f32::from(real && [column, row] == [x, y])]);
            let (mut plane, mut expected) = (vec![0.0; cells.plane], vec![0.0; cells.plane]);
            cells.add(&mut plane, channel, &batch, 0, [8.0, 2.0]);
            cells.blur(&mut plane, &mut vec![]);
            let tap = |a: usize, b: usize| taps.get((a / pool).abs_diff(b / pool)).unwrap_or(&0.0);
            for (column, row) in (0..21).flat_map(|column| (0..10).map(move |row| (column, row))) {
                expected[channel * cells.channel + cells.of(grid.sample(column, row))] =
                    2.0 * cells.sample_weight() * tap(column, x) * tap(row, y);
            }
            assert_eq!(plane, expected, "{pool} at {x}, {y}");
        }
    }
}
