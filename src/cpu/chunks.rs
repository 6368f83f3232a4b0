//! Deals the tiles of a batch out to the pool.
//!
//! Each worker starts on its own range of the batch, and then steals chunks from the others' ranges.
//! Threads therefore finish together, yet seldom touch the same memory, which is costly in a small job.

use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::engine::Column;

/// A batch is cut into about this many chunks, whatever the number of threads, so that sums are
/// always made in the same order.
const CHUNKS: usize = 64;
/// Lanes sum in f32 within a chunk, which limits its size.
const MOST_TILES: usize = 256;

pub struct Chunk<'a> {
    pub tiles: Range<usize>,
    pub outputs: &'a mut [Column],
}

/// What is left of one worker's stretch, on cache lines of its own.
#[repr(align(128))]
struct Stretch<'a>(Mutex<Chunk<'a>>);

/// Calls `work` on several threads, each with the chunks that it gets to. A chunk has a multiple of
/// `unit` tiles.
pub fn deal<T: Send>(
    whole: Chunk,
    unit: usize,
    work: impl Fn(&mut dyn Iterator<Item = Chunk>) -> T + Sync,
) -> Vec<T> {
    let (tiles, mut rest) = (whole.tiles.len(), whole);
    let size = tiles
        .div_ceil(CHUNKS)
        .clamp(1, MOST_TILES)
        .next_multiple_of(unit);
    let longest = tiles.div_ceil(size).div_ceil(rayon::current_num_threads()) * size;
    let stretches: Vec<_> = std::iter::from_fn(|| rest.take(longest))
        .map(|chunk| Stretch(chunk.into()))
        .collect();
    let worker = |own: usize| {
        let in_turn = stretches[own..].iter().chain(&stretches[..own]);
        work(&mut in_turn.flat_map(|Stretch(rest)| {
            std::iter::from_fn(|| {
                rest.lock()
                    .expect("nothing panics under this lock")
                    .take(size)
            })
        }))
    };
    (0..stretches.len())
        .into_par_iter()
        .with_max_len(1)
        .map(worker)
        .collect()
}

impl Chunk<'_> {
    /// Splits off the first tiles, if there are any.
    pub fn take(&mut self, most: usize) -> Option<Self> {
        let (count, width) = (
            most.min(self.tiles.len()),
            self.outputs.len().checked_div(self.tiles.len())?,
        );
        let first = self.tiles.start;
        self.tiles.start += count;
        Some(Chunk {
            tiles: first..first + count,
            outputs: self.outputs.split_off_mut(..count * width)?,
        })
    }
}
