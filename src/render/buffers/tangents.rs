//! The Jacobian through the passes: each texel carries its derivative against every wire along with it.
//!
//! A pass is swept once in each frame, however many wires there are, and nothing is kept of past frames.

use rayon::prelude::*;

use super::super::lanes::vectorised;
use super::super::{At, Cells, Derivatives, Plane, Sampling};
use super::partials::Partials;
use super::{Buffer, Buffers};
use crate::engine::{Batch, RunError, TILE};
use crate::picture::CHANNELS;

/// The most numbers in the buffers' tangents together: 256 MiB. More wires go in several rounds.
const MOST_NUMBERS: usize = 1 << 26;
/// The tangents of one number fill whole vectors.
const VECTOR: usize = 8;

/// For each channel of each sample, one derivative for each wire of a round, side by side.
#[derive(Default)]
struct Tangents {
    numbers: Vec<f32>,
    width: usize,
}

/// What the partials of a pass are multiplied by.
struct Sources<'a> {
    /// For each wire, its place within a tangent.
    places: &'a [Option<usize>],
    /// None stands for zeros.
    channels: [Option<(&'a Buffer, &'a Tangents)>; CHANNELS],
}

impl<const N: usize> Derivatives<N> {
    /// [`Self::jacobian`], for a scene that has buffers.
    pub(in crate::render) fn jacobian_through(
        &self,
        buffers: &Buffers,
        (sampling, cells): (&Sampling, &Cells),
        at: At,
        columns: &[(usize, f32)],
        limit: f32,
    ) -> Result<Vec<Plane>, RunError> {
        let is_deep = |&column: &usize| buffers.wires.binary_search(&columns[column].0).is_ok();
        let (deep, mut shallow): (Vec<usize>, Vec<usize>) = (0..columns.len()).partition(is_deep);
        // One more buffer is being written while the others are read.
        let sizes = || buffers.buffers.iter().flatten().map(Buffer::places);
        let each = 4 * (sizes().sum::<usize>() + sizes().max().unwrap_or(1));
        let most = (MOST_NUMBERS / each).max(1);
        let most = if most < VECTOR {
            most
        } else {
            most / VECTOR * VECTOR
        };
        let width = |wires: usize| wires.next_multiple_of(if most < VECTOR { 1 } else { VECTOR });

        let mut planes = vec![vec![]; columns.len() + 1];
        let mut rounds = deep.chunks(most).collect::<Vec<_>>();
        rounds.resize(rounds.len().max(1), &[]);
        for deep in rounds {
            let round = [deep, &std::mem::take(&mut shallow)].concat();
            let mut places = vec![None; at.values.len()];
            for (place, &column) in round.iter().enumerate() {
                places[columns[column].0] = Some(place);
            }
            let mut tangents = Vec::from_iter(buffers.buffers.iter().map(|_| Tangents::default()));
            let (mut drawn, mut spare) = (buffers.pipeline.blank(), Tangents::default());
            if deep.is_empty() {
                drawn = buffers.drawn(at.values, &self.cancel)?;
            }
            for &step in buffers.steps.iter().filter(|_| !deep.is_empty()) {
                let buffer = buffers.buffer(step.pass);
                spare.clear(4 * buffer.places(), width(deep.len()));
                let sources = Sources::new(buffers, step.pass, &places, &tangents);
                let (pass, at) = (self.of_step(step, &drawn), self.behind(sampling, at));
                let colours = pass.push(&buffer.pixels, at, &sources, &mut spare)?;
                (buffer.shape).reduce(&mut spare.numbers, 4 * spare.width, |at| buffer.place(at));
                drawn[step.pass] = Some(buffer.texture(&colours));
                std::mem::swap(&mut tangents[step.pass], &mut spare);
            }
            let shown = buffers.pipeline.shown();
            spare.clear(N * TILE * sampling.batch.tiles(), width(round.len().max(1)));
            let sources = Sources::new(buffers, shown.pass, &places, &tangents);
            let signal = self
                .after(&drawn)
                .push(sampling, at, &sources, &mut spare)?;
            let plane = |(place, &column): (usize, &usize)| {
                let factors = [columns[column].1, limit];
                (
                    column,
                    pooled::<N>(cells, &spare.column::<N>(place), factors),
                )
            };
            let made: Vec<_> = round.par_iter().enumerate().map(plane).collect();
            (made.into_iter()).for_each(|(column, plane)| planes[column] = plane);
            planes[columns.len()] = pooled::<N>(cells, &signal, [1.0, limit]);
        }
        Ok(planes)
    }

    /// Adds the tangents of the signal at some samples to `tangents`, and gives the signal.
    fn push(
        &self,
        sampling: &Sampling,
        at: At,
        sources: &Sources,
        Tangents { numbers, width }: &mut Tangents,
    ) -> Result<Batch, RunError> {
        let (width, tile) = (*width, TILE * N * *width);
        let (signal, found) = self.partials(sampling, at, |first, partials| {
            let tiles =
                numbers[first * tile..][..partials.batch.tiles() * tile].par_chunks_mut(tile);
            (tiles.enumerate()).for_each(|(tile, sums)| chain(&partials, tile, sources, sums, N));
        })?;
        if let Some(found) = found {
            let (partials, mut speeds) = (self.of_edges(&found), vec![0.0; TILE * width]);
            let mut known = None;
            found.feel(sampling, at.temperatures, |blame, sample, gains| {
                if known.replace(blame / TILE) != Some(blame / TILE) {
                    speeds.fill(0.0);
                    chain(&partials, blame / TILE, sources, &mut speeds, 1);
                }
                let sums = &mut numbers[sample * N * width..];
                spread(sums, &gains, &speeds[blame % TILE * width..][..width]);
            });
        }
        Ok(signal)
    }
}

impl<'a> Sources<'a> {
    fn new(
        buffers: &'a Buffers,
        pass: usize,
        places: &'a [Option<usize>],
        of_passes: &'a [Tangents],
    ) -> Self {
        let channels = std::array::from_fn(|channel| {
            let source = buffers.pipeline.stages[pass].bindings.pass_in(channel)?;
            (of_passes[source].width > 0).then(|| (buffers.buffer(source), &of_passes[source]))
        });
        Sources { places, channels }
    }
}

impl Tangents {
    fn clear(&mut self, count: usize, width: usize) {
        self.numbers.clear();
        self.numbers.resize(count * width, 0.0);
        self.width = width;
    }

    /// The derivatives against one wire. Feedback can make them overflow, and then they count as 0.
    fn column<const N: usize>(&self, place: usize) -> Batch {
        let mut batch = Batch::zeroed(self.numbers.len() / (TILE * N * self.width), N);
        let tiles = batch.columns_mut().chunks_mut(N);
        for (columns, numbers) in tiles.zip(self.numbers.chunks(TILE * N * self.width)) {
            for (at, &number) in numbers[place..].iter().step_by(self.width).enumerate() {
                columns[at % N].0[at / N] = if number.is_finite() { number } else { 0.0 };
            }
        }
        batch
    }
}

/// The first `N` columns of a batch, as a plane.
fn pooled<const N: usize>(cells: &Cells, batch: &Batch, factors: [f32; 2]) -> Plane {
    let mut plane: Plane = bytemuck::zeroed_vec(cells.plane / TILE);
    let numbers = bytemuck::cast_slice_mut(&mut plane);
    (0..N).for_each(|channel| cells.add(numbers, channel, batch, channel, factors));
    cells.blur(numbers, &mut vec![]);
    plane
}

vectorised! {
    /// The chain rule for one tile, whose samples each have so many `rows`.
    fn chain(partials: &Partials, tile: usize, sources: &Sources, sums: &mut [f32], rows: usize) {
        let width = sums.len() / (TILE * rows);
        partials.against_wires(tile, |lane, slot, derivative| {
            // A wire that only the shown pass reads has no place in a buffer's tangents.
            if let Some(place) = sources.places[slot.wire as usize].filter(|&place| place < width) {
                sums[(lane * rows + slot.row) * width + place] += derivative;
            }
        });
        for (lane, sums) in sums.chunks_exact_mut(rows * width).enumerate() {
            partials.against_texels(tile * TILE + lane, |row, number, derivative| {
                if let Some((buffer, Tangents { numbers, width: inner })) = sources.channels[number.channel] {
                    let first = (4 * buffer.place(number.texel) + number.part) * inner;
                    add_scaled(&mut sums[row * width..], derivative, &numbers[first..][..*inner]);
                }
            });
        }
    }

    /// Adds each gain times the speeds to one row of a sample.
    fn spread(sums: &mut [f32], gains: &[f32], speeds: &[f32]) {
        for (sums, &gain) in sums.chunks_exact_mut(speeds.len()).zip(gains) {
            if gain != 0.0 && gain.is_finite() {
                add_scaled(sums, gain, speeds);
            }
        }
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], factor: f32, terms: &[f32]) {
    let (vectors, rest) = sums[..terms.len()].as_chunks_mut::<VECTOR>();
    let (whole, left) = terms.as_chunks::<VECTOR>();
    for (sums, terms) in vectors.iter_mut().zip(whole) {
        *sums = std::array::from_fn(|lane| sums[lane] + factor * terms[lane]);
    }
    (rest.iter_mut().zip(left)).for_each(|(sum, term)| *sum += factor * term);
}
