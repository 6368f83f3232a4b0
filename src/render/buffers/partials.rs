//! The derivatives of one pass in one frame, against the wires and against the texels that it read.

use super::super::edges::{self, Found};
use super::super::kernels::Wanted;
use super::super::lanes::{lanes_of, nonzero_lanes};
use super::super::{At, Derivatives, Estimator, Sampling};
use crate::autodiff::{Header, Slot};
use crate::engine::{Batch, Outcome, RunError, TILE};

/// The derivatives of a picture are taken in runs of tiles that have about this many numbers.
const RUN_NUMBERS: usize = 1 << 21;
const FEWEST_TILES: usize = 16;

/// What a sweep gave for some samples: a log, if the pass reads others, and then the wires' slots.
pub struct Partials<'a> {
    pub batch: &'a Batch,
    /// The column of the first slot.
    pub first: usize,
    pub meanings: &'a [Option<Slot>],
    pub has_log: bool,
}

/// One of the four numbers of a texel that a channel reads.
#[derive(Clone, Copy)]
pub struct Number {
    pub channel: usize,
    pub texel: usize,
    pub part: usize,
}

impl Partials<'_> {
    /// Visits each lane of a tile with each of its derivatives against a wire that is not zero.
    #[inline(always)]
    pub fn against_wires(&self, tile: usize, mut visit: impl FnMut(usize, Slot, f32)) {
        for (meaning, column) in self
            .meanings
            .iter()
            .zip(&self.batch.tile(tile)[self.first..])
        {
            if let Some(slot) = *meaning {
                lanes_of(nonzero_lanes(column)).for_each(|lane| visit(lane, slot, column.0[lane]));
            }
        }
    }

    /// Visits each derivative of a sample against a texel that is not zero, with its row.
    #[inline(always)]
    pub fn against_texels(&self, sample: usize, mut visit: impl FnMut(usize, Number, f32)) {
        let (log, lane) = (&self.batch.tile(sample / TILE)[self.first..], sample % TILE);
        let length = if self.has_log { log[0].0[lane] } else { 0.0 };
        let mut at = 1;
        while at <= length as usize {
            let (header, texel) = (Header::of(log[at].0[lane]), log[at + 1].0[lane] as usize);
            at += 2;
            for (row, part) in header.entries() {
                let (derivative, channel) = (log[at].0[lane], header.channel());
                if derivative != 0.0 {
                    visit(
                        row,
                        Number {
                            channel,
                            texel,
                            part,
                        },
                        derivative,
                    );
                }
                at += 1;
            }
        }
    }
}

impl<const N: usize> Derivatives<N> {
    /// Hands `smooth` the partials of each run of tiles, with the first of those. Gives what
    /// [`Self::evaluate`] would, and the edges.
    pub(super) fn partials(
        &self,
        sampling: &Sampling,
        at: At,
        mut smooth: impl FnMut(usize, Partials),
    ) -> Result<(Batch, Option<Found<N>>), RunError> {
        let (all, first) = (&sampling.batch, self.colour_column() + N);
        let mut outputs = Batch::zeroed(all.tiles(), first);
        let (mut start, mut tiles) = (0, FEWEST_TILES);
        while start < all.tiles() {
            let mut run = Batch::zeroed(tiles.min(all.tiles() - start), all.width());
            let length = run.columns().len();
            (run.columns_mut()).copy_from_slice(&all.columns()[start * all.width()..][..length]);
            let (Outcome { samples, .. }, meanings) = self.sweep(Wanted::Rows, at, &run)?;
            let kept = outputs.columns_mut().chunks_mut(first).skip(start);
            for (kept, tile) in kept.zip(0..run.tiles()) {
                kept.copy_from_slice(&samples.tile(tile)[..first]);
            }
            smooth(start, self.view(&samples, first, &meanings));
            start += run.tiles();
            tiles = (RUN_NUMBERS / (TILE * samples.width())).max(FEWEST_TILES);
        }
        let find = || edges::find(self, sampling, at.values, &outputs);
        let found = self.has_edges(at).then(find).transpose()?;
        Ok((outputs, found))
    }

    /// The partials of the arguments of the jumps that make some edges.
    pub(super) fn of_edges<'f>(&self, found: &'f Found<N>) -> Partials<'f> {
        let (blames, first) = found.blames();
        self.view(blames, first, &found.meanings)
    }

    fn view<'a>(
        &self,
        batch: &'a Batch,
        first: usize,
        meanings: &'a [Option<Slot>],
    ) -> Partials<'a> {
        Partials {
            batch,
            first,
            meanings,
            has_log: self.has_log(),
        }
    }

    /// The rules for the buffers behind a sampling. An edge in them is spread over the distance
    /// between the samples, which would otherwise miss it.
    pub(super) fn behind<'a>(&self, sampling: &Sampling, mut at: At<'a>) -> At<'a> {
        let stride = sampling.stride[0].max(sampling.stride[1]);
        for temperature in &mut at.temperatures.0 {
            if self.estimator == Estimator::Edges && *temperature > 0.0 {
                *temperature = temperature.max(stride);
            }
        }
        at
    }
}
