//! Stretches of the lines between neighbouring samples, laid out in tiles for vector code.

use bytemuck::Zeroable;

use crate::engine::{Column, TILE};
use crate::render::lanes::{lanes_of, vectorised};

/// The columns of a tile of spans. Each end has its x, its y and its colour.
pub const TAG: usize = 0;
pub const COLOUR: usize = 2;

pub const fn end<const N: usize>(which: usize) -> usize {
    1 + which * (COLOUR + N)
}

/// Room for a tile of spans in RGBA.
pub type Tile = [Column; end::<4>(2)];

/// The bits of a tag: whether the last halving kept both halves, the axis, and the sample at the start.
pub const FORKED: u32 = 1;
pub const AXIS_SHIFT: u32 = 1;
pub const SAMPLE_SHIFT: u32 = 2;

/// Not quite a half, which would land on the picture's centre and on every other point where a shader is singular.
const MIDDLE: f32 = 0.499;

#[inline(always)]
pub fn middle(from: f32, to: f32) -> f32 {
    from + MIDDLE * (to - from)
}

/// Spans with `N` channels of colour.
#[derive(Default)]
pub struct Spans<const N: usize> {
    columns: Vec<Column>,
    count: usize,
}

impl<const N: usize> Spans<N> {
    const WIDTH: usize = end::<N>(2);

    pub fn with_room_for(other: &Self) -> Self {
        Spans {
            columns: Vec::with_capacity(other.columns.len()),
            count: 0,
        }
    }

    /// Each tile, with a bit for each of its lanes that holds a span.
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = (&[Column], u64)> {
        let lanes = |tile: usize| u64::MAX >> TILE.saturating_sub(self.count - tile * TILE);
        let tiles = self.columns.chunks_exact(Self::WIDTH).enumerate();
        tiles.map(move |(tile, columns)| (columns, lanes(tile)))
    }

    /// Appends the lanes of a tile that `mask` picks.
    #[inline]
    pub fn append(&mut self, tile: &[Column], mask: u64) {
        let (first, added) = (self.count, mask.count_ones() as usize);
        self.count += added;
        let length = self.count.div_ceil(TILE) * Self::WIDTH;
        self.columns.resize(length, Column::zeroed());
        if added > 0 {
            let columns = &mut self.columns[first / TILE * Self::WIDTH..];
            pack(&tile[..Self::WIDTH], mask, columns, first % TILE);
        }
    }
}

vectorised! {
    /// Copies the lanes that `mask` picks to `to`, from its lane `first` on and into its second tile.
    fn pack(tile: &[Column], mask: u64, to: &mut [Column], first: usize) {
        let (head, tail) = to.split_at_mut(tile.len());
        let mut lanes = [0; TILE];
        lanes.iter_mut().zip(lanes_of(mask)).for_each(|(place, lane)| *place = lane as u8);
        let count = mask.count_ones() as usize;
        let (early, late) = lanes[..count].split_at(count.min(TILE - first));
        for (to, first, lanes) in [(head, first, early), (tail, 0, late)] {
            for (Column(to), Column(from)) in to.iter_mut().zip(tile) {
                let to = &mut to[first..][..lanes.len()];
                match lanes {
                    [start, ..] if mask == u64::MAX => to.copy_from_slice(&from[usize::from(*start)..][..lanes.len()]),
                    _ => to.iter_mut().zip(lanes).for_each(|(to, &lane)| *to = from[usize::from(lane) % TILE]),
                }
            }
        }
    }
}

#[test]
fn appended_lanes_follow_each_other_across_tiles() {
    let (random, mut spans, mut expected) = (
        &mut fastrand::Rng::with_seed(3),
        Spans::<3>::default(),
        vec![],
    );
    for round in 0..40 {
        let value = |column: usize, lane: usize| ((round * TILE + lane) * 16 + column) as f32;
        let tile: Tile =
            std::array::from_fn(|column| Column(std::array::from_fn(|lane| value(column, lane))));
        let mask = [0, u64::MAX, random.u64(..), 1 << 63][random.usize(..4)];
        spans.append(&tile, mask);
        expected.extend(lanes_of(mask).map(|lane| [value(0, lane), value(10, lane)]));
    }
    let of_tile = |(tile, lanes): (&[Column], u64)| -> Vec<_> {
        let ends = lanes_of(lanes).map(|lane| [tile[0].0[lane], tile[10].0[lane]]);
        ends.collect()
    };
    assert_eq!(
        spans.tiles().flat_map(of_tile).collect::<Vec<_>>(),
        expected
    );
}
