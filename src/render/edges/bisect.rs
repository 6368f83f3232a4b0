//! Narrows down where the colour jumps between neighbouring samples.
//!
//! A step in colour is followed only while it is out of line with a smooth ramp: first by the steps
//! to either side of it, which cost nothing, and then by the colour at its middle.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::spans::{AXIS_SHIFT, COLOUR, FORKED, SAMPLE_SHIFT, Spans, TAG, Tile, end, middle};
use crate::engine::{Batch, Column, RunError, SIDE, TILE};
use crate::render::kernels::Derivatives;
use crate::render::lanes::{lanes_of, mask, vectorised};
use crate::render::{GIVEN, Sampling};

pub const HALVINGS: usize = 5;
/// Smaller jumps in colour are not followed.
const FAINTEST: f32 = 0.01;
/// Nor are those that are a smaller fraction of the whole step.
const OUT_OF_LINE: f32 = 0.25;
/// The lesser half may hold an edge of its own if it has this fraction of both halves' steps.
const SECOND_EDGE: f32 = 0.3;
/// Where faint edges are skipped, one span is followed for so many samples. That costs about as
/// much as the samples' own derivatives.
const SAMPLES_FOR_A_SPAN: usize = 4;
/// The spans of so many tiles are a part, which one thread works on.
const PART: usize = 64;

/// A batch, and the column at which a value for each channel starts.
pub type Columns<'a> = (&'a Batch, usize);

/// The short spans that hold a jump, in parts. `outputs` holds the colours at the samples.
pub fn find<const N: usize>(
    kernels: &Derivatives<N>,
    sampling: &Sampling,
    values: &[f32],
    outputs: &Batch,
) -> Result<Vec<Spans<N>>, RunError> {
    let (tiles, colour) = (outputs.tiles(), kernels.colour_column());
    let part = |first: usize| {
        let (mut spans, mut scratch) = (Spans::default(), Tile::zeroed());
        for tile in first..tiles.min(first + PART) {
            add_steps::<N, 1>(sampling, (outputs, colour), tile, &mut scratch, &mut spans);
            add_steps::<N, SIDE>(sampling, (outputs, colour), tile, &mut scratch, &mut spans);
        }
        spans
    };
    let firsts = (0..tiles).into_par_iter().step_by(PART);
    let mut parts: Vec<_> = firsts.map(part).collect();
    if kernels.skips_faint_edges {
        keep_strongest(&mut parts, tiles * TILE / SAMPLES_FOR_A_SPAN);
    }
    for _ in 0..HALVINGS {
        let (middles, starts) = middles(&parts, GIVEN + N, 0.0);
        if middles.tiles() == 0 {
            break;
        }
        let outputs = kernels.evaluate(values, &middles)?;
        let halved = |(spans, start)| halve(&spans, (&outputs, colour), start);
        parts = parts.into_par_iter().zip(starts).map(halved).collect();
    }
    Ok(parts)
}

/// Keeps about so many spans: those with the greatest steps.
fn keep_strongest<const N: usize>(parts: &mut [Spans<N>], most: usize) {
    let step = |tile: &[Column], lane: usize| {
        let colour = |which, channel: usize| tile[end::<N>(which) + COLOUR + channel].0[lane];
        let steps = (0..N).map(|channel| (colour(1, channel) - colour(0, channel)).abs());
        steps.fold(0.0, larger)
    };
    let tiles = parts.iter().flat_map(Spans::tiles);
    let steps = tiles.flat_map(|(tile, lanes)| lanes_of(lanes).map(move |lane| step(tile, lane)));
    let mut steps: Vec<f32> = steps.collect();
    if steps.len() > most {
        let least = *steps.select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1;
        for part in parts {
            let mut kept = Spans::default();
            for (tile, lanes) in part.tiles() {
                kept.append(tile, lanes & mask(|lane| step(tile, lane) >= least));
            }
            *part = kept;
        }
    }
}

/// A tile for each tile of spans, which `fill` writes, and the first tile of each part.
pub fn batch_of<const N: usize>(
    parts: &[Spans<N>],
    width: usize,
    reach: f32,
    fill: impl Fn(&[Column], u64, &mut [Column]) + Sync,
) -> (Batch, Vec<usize>) {
    let counts = || parts.iter().map(|part| part.tiles().len());
    let starts = counts().scan(0, |next, tiles| {
        Some(std::mem::replace(next, *next + tiles))
    });
    let mut batch = Batch::zeroed(counts().sum(), width).reaching(reach);
    let mut rest = batch.columns_mut();
    let chunks = counts().filter_map(|tiles| rest.split_off_mut(..tiles * width));
    let chunks: Vec<_> = chunks.zip(parts).collect();
    chunks.into_par_iter().for_each(|(chunk, part)| {
        for ((spans, lanes), tile) in part.tiles().zip(chunk.chunks_mut(width)) {
            fill(spans, lanes, tile);
        }
    });
    (batch, starts.collect())
}

/// The middle of each span, with zeros in the other columns.
pub fn middles<const N: usize>(
    parts: &[Spans<N>],
    width: usize,
    reach: f32,
) -> (Batch, Vec<usize>) {
    batch_of(parts, width, reach, |spans, lanes, tile| {
        for (axis, Column(middles)) in tile[..2].iter_mut().enumerate() {
            let [from, to] = [0, 1].map(|which| &spans[end::<N>(which) + axis].0);
            *middles = std::array::from_fn(|lane| middle(from[lane], to[lane]));
            // The spare lanes must not widen the tile's box, or take another path through the shader.
            let first = middles[0];
            middles[lanes.count_ones() as usize..].fill(first);
        }
    })
}

vectorised! {
    /// Adds the spans from a tile's samples to those `STEP` lanes on, where they may hold a jump.
    fn add_steps<const N: usize, const STEP: usize>(
        sampling: &Sampling,
        colours: Columns,
        tile: usize,
        scratch: &mut Tile,
        spans: &mut Spans<N>,
    ) {
        let (grid, (outputs, first)) = (&sampling.grid, colours);
        let ([left, bottom], [x, y]) = (grid.corners()[tile], [1, SIDE].map(|step| usize::from(step == STEP)));
        let before = grid.sample(left.saturating_sub(x), bottom.saturating_sub(y)) / TILE;
        let beyond = grid.sample((left + x * SIDE).min(grid.width - 1), (bottom + y * SIDE).min(grid.height - 1)) / TILE;
        let colour = |tile: usize, channel: usize| &outputs.tile(tile)[first + channel].0;
        let (starts, ends) = scratch[end::<N>(0)..].split_at_mut(COLOUR + N);

        let mut steps = [0.0; TILE];
        for (channel, Column(next)) in ends[COLOUR..][..N].iter_mut().enumerate() {
            let here = colour(tile, channel);
            shift::<STEP, 1>(here, colour(beyond, channel), next);
            for lane in 0..TILE {
                steps[lane] = larger(steps[lane], (here[lane] - next[lane]).abs());
            }
        }
        let [columns, rows] = [grid.width - left - x, grid.height - bottom - y].map(|left| left.min(SIDE));
        let real = (0..rows).fold(0, |real, row| real | ((1 << columns) - 1) << (SIDE * row));
        let differing = real & mask(|lane| steps[lane] > FAINTEST);
        if differing == 0 {
            return;
        }

        let [mut excess, mut last, mut after] = [[0.0; TILE]; 3];
        for (channel, Column(next)) in ends[COLOUR..][..N].iter().enumerate() {
            let here = colour(tile, channel);
            shift::<STEP, { SIDE - 1 }>(colour(before, channel), here, &mut last);
            shift::<STEP, 2>(here, colour(beyond, channel), &mut after);
            for lane in 0..TILE {
                // The step, less the mean of its two neighbours.
                let own = 1.5 * (next[lane] - here[lane]) - 0.5 * (after[lane] - last[lane]);
                excess[lane] = larger(excess[lane], own.abs());
            }
        }
        let suspects = differing & mask(|lane| is_jump(excess[lane], steps[lane]));
        if suspects == 0 {
            return;
        }

        starts[..COLOUR].copy_from_slice(&sampling.batch.tile(tile)[..COLOUR]);
        starts[COLOUR..].copy_from_slice(&outputs.tile(tile)[first..first + N]);
        for axis in 0..COLOUR {
            shift::<STEP, 1>(&starts[axis].0, &sampling.batch.tile(beyond)[axis].0, &mut ends[axis].0);
        }
        for (lane, tag) in scratch[TAG].0.iter_mut().enumerate() {
            *tag = f32::from_bits(((tile * TILE + lane) as u32) << SAMPLE_SHIFT | (y as u32) << AXIS_SHIFT);
        }
        spans.append(scratch, suspects);
    }

    /// The halves that hold a jump. The colours of the middles start at a tile of `outputs`.
    fn halve<const N: usize>(spans: &Spans<N>, colours: Columns, start: usize) -> Spans<N> {
        let (mut halves, mut scratch, (outputs, first)) = (Spans::with_room_for(spans), Tile::zeroed(), colours);
        for (index, (tile, lanes)) in spans.tiles().enumerate() {
            let middles = &outputs.tile(start + index)[first..first + N];
            let [mut below, mut above, mut whole, mut excess] = [[0.0; TILE]; 4];
            for (channel, Column(middle)) in middles.iter().enumerate() {
                let (low, high) = (&tile[end::<N>(0) + COLOUR + channel].0, &tile[end::<N>(1) + COLOUR + channel].0);
                for lane in 0..TILE {
                    let (first, second) = (middle[lane] - low[lane], high[lane] - middle[lane]);
                    below[lane] = larger(below[lane], first.abs());
                    above[lane] = larger(above[lane], second.abs());
                    whole[lane] = larger(whole[lane], (first + second).abs());
                    excess[lane] = larger(excess[lane], (first - second).abs());
                }
            }
            let mut forks = [0; TILE];
            for lane in 0..TILE {
                let least = larger(FAINTEST, SECOND_EDGE * (below[lane] + above[lane]));
                forks[lane] = u32::from((below[lane] > least) & (above[lane] > least)) * FORKED;
            }
            // Two edges may lie between two samples. Where both halves split again, it is noise.
            let is_noise = |lane: usize| tile[TAG].0[lane].to_bits() & forks[lane] != 0;
            let kept = lanes & mask(|lane| is_jump(excess[lane], whole[lane]) & !is_noise(lane));
            let forked = kept & mask(|lane| forks[lane] != 0);
            for ((new, old), fork) in scratch[TAG].0.iter_mut().zip(&tile[TAG].0).zip(&forks) {
                *new = f32::from_bits(old.to_bits() & !FORKED | fork);
            }
            for (picked, is_greater) in [(kept, true), (forked, false)] {
                if picked != 0 {
                    cut::<N>(tile, middles, |lane| (above[lane] > below[lane]) == is_greater, &mut scratch);
                    halves.append(&scratch, picked);
                }
            }
        }
        halves
    }
}

/// Writes the ends of one half of each span.
#[inline(always)]
fn cut<const N: usize>(
    tile: &[Column],
    middles: &[Column],
    is_second: impl Fn(usize) -> bool,
    half: &mut Tile,
) {
    let (starts, ends) = half[end::<N>(0)..].split_at_mut(COLOUR + N);
    for (place, (Column(start), Column(finish))) in starts.iter_mut().zip(ends).enumerate() {
        let (from, to) = (&tile[end::<N>(0) + place].0, &tile[end::<N>(1) + place].0);
        let mut point = [0.0; TILE];
        let between = match place.checked_sub(COLOUR) {
            Some(channel) => &middles[channel].0,
            None => {
                for lane in 0..TILE {
                    point[lane] = middle(from[lane], to[lane]);
                }
                &point
            }
        };
        for lane in 0..TILE {
            let (from, between, to) = (from[lane], between[lane], to[lane]);
            start[lane] = if is_second(lane) { between } else { from };
            finish[lane] = if is_second(lane) { to } else { between };
        }
    }
}

/// Writes the tile that starts `BY` samples into `first` and runs on into `second`, along the axis
/// whose samples are `STEP` lanes apart.
#[inline(always)]
fn shift<const STEP: usize, const BY: usize>(
    first: &[f32; TILE],
    second: &[f32; TILE],
    to: &mut [f32; TILE],
) {
    for row in 0..SIDE {
        let mut values = [0.0; SIDE];
        for (column, value) in values.iter_mut().enumerate() {
            let (lane, along) = (row * SIDE + column, if STEP == 1 { column } else { row });
            *value = match along + BY < SIDE {
                true => first[lane + BY * STEP],
                false => second[lane - (SIDE - BY) * STEP],
            };
        }
        to.as_chunks_mut().0[row] = values;
    }
}

/// Whether a step is worth following, given the part of it that no smooth ramp explains.
#[inline(always)]
fn is_jump(excess: f32, step: f32) -> bool {
    excess > larger(FAINTEST, OUT_OF_LINE * step)
}

/// For numbers that are not negative, whose bits are in their order. `f32::max` takes several
/// instructions to look for a NaN, and a choice between floats becomes a masked store, which is slow.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    f32::from_bits(a.to_bits().max(b.to_bits()))
}
