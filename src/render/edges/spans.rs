//! Narrows down where the colour steps between neighbouring samples.

use rayon::prelude::*;

use super::super::kernels::Derivatives;
use super::super::lanes::{lanes_of, mask, vectorised};
use super::super::{GIVEN, Sampling};
use crate::engine::{Batch, Column, RunError, SIDE, TILE};

/// Smaller steps in colour are not followed.
const FAINTEST: f32 = 0.01;
pub const HALVINGS: usize = 5;
/// Not quite a half, which would land on the picture's centre and on every other point where a shader is singular.
const MIDDLE: f32 = 0.499;
/// A half with less than this fraction of a step looks like part of a smooth ramp.
const LOPSIDED: f32 = 0.7;
/// The spans of so many tiles are a part, which one thread works on.
const PART: usize = 64;

/// A batch, and the column at which a value for each channel starts.
pub type Columns<'a> = (&'a Batch, usize);

/// A stretch of the line from one sample to the next along an axis.
#[derive(Clone, Copy)]
pub struct Span<const N: usize> {
    pub samples: [u32; 2],
    pub axis: u8,
    /// Whether the last halving split its step evenly.
    was_even: bool,
    pub ends: [[f32; 2]; 2],
    pub colours: [[f32; N]; 2],
}

impl<const N: usize> Span<N> {
    pub fn middle(&self) -> [f32; 2] {
        let [a, b] = self.ends;
        [a[0] + MIDDLE * (b[0] - a[0]), a[1] + MIDDLE * (b[1] - a[1])]
    }
}

/// The short spans that hold a step, in parts. `outputs` holds the colours at the samples.
pub fn find<const N: usize>(
    kernels: &Derivatives<N>,
    sampling: &Sampling,
    values: &[f32],
    outputs: &Batch,
) -> Result<Vec<Vec<Span<N>>>, RunError> {
    let (tiles, colour) = (outputs.tiles(), kernels.colour_column());
    let part = |part: usize| {
        let mut spans = vec![];
        (part * PART..tiles.min((part + 1) * PART))
            .for_each(|tile| add_steps(sampling, (outputs, colour), tile, &mut spans));
        spans
    };
    let mut parts: Vec<_> = (0..tiles.div_ceil(PART))
        .into_par_iter()
        .map(part)
        .collect();
    for _ in 0..HALVINGS {
        let (middles, starts) = Batch::of_parts(&parts, GIVEN + N, 0.0, Span::middle);
        let outputs = kernels.evaluate(values, &middles)?;
        parts
            .par_iter_mut()
            .zip(starts)
            .for_each(|(spans, start)| halve(spans, (&outputs, colour), start));
    }
    Ok(parts)
}

/// Adds the neighbours whose colours differ, of which the first is in this tile.
fn add_steps<const N: usize>(
    sampling: &Sampling,
    (outputs, first): Columns,
    tile: usize,
    spans: &mut Vec<Span<N>>,
) {
    let (grid, colours) = (&sampling.grid, |tile| &outputs.tile(tile)[first..first + N]);
    let [left, bottom] = grid.corners()[tile];
    for (axis, [x, y]) in [[1, 0], [0, 1]].into_iter().enumerate() {
        let next_column = (left + x * SIDE).min(grid.width - 1);
        let beyond = grid.sample(next_column, (bottom + y * SIDE).min(grid.height - 1)) / TILE;
        let columns = SIDE.min(grid.width - left - x);
        let rows = SIDE.min(grid.height - bottom - y);
        let real = (0..rows).fold(0, |real, row| real | ((1 << columns) - 1) << (SIDE * row));
        let (step, differing) = ([1, SIDE][axis], [differing::<1>, differing::<SIDE>][axis]);
        for lane in lanes_of(real & differing(colours(tile), colours(beyond))) {
            let (this, along) = (tile * TILE + lane, [lane % SIDE, lane / SIDE][axis]);
            let next = if along + 1 < SIDE {
                this + step
            } else {
                beyond * TILE + lane - along * step
            };
            spans.push(Span {
                samples: [this as u32, next as u32],
                axis: axis as u8,
                was_even: false,
                ends: [sampling.batch.read(this, 0), sampling.batch.read(next, 0)],
                colours: [outputs.read(this, first), outputs.read(next, first)],
            });
        }
    }
}

vectorised! {
    /// The lanes whose colour differs from that `STEP` lanes on. The last ones look to the tile `beyond`.
    fn differing<const STEP: usize>(here: &[Column], beyond: &[Column]) -> u64 {
        let mut steps = [0.0; TILE];
        for (Column(here), Column(beyond)) in here.iter().zip(beyond) {
            let mut next = [0.0; TILE];
            next[..TILE - STEP].copy_from_slice(&here[STEP..]);
            for first in (0..TILE).step_by(STEP * SIDE) {
                next[first + (SIDE - 1) * STEP..][..STEP].copy_from_slice(&beyond[first..][..STEP]);
            }
            for lane in 0..TILE {
                steps[lane] = larger(steps[lane], (here[lane] - next[lane]).abs());
            }
        }
        mask(|lane| steps[lane] > FAINTEST)
    }
}

/// Keeps the halves that hold a step. The colours of the middles start at a tile of `outputs`.
fn halve<const N: usize>(spans: &mut Vec<Span<N>>, (outputs, first): Columns, start: usize) {
    let (mut kept, mut seconds) = (0, vec![]);
    for index in 0..spans.len() {
        let (span, colour) = (spans[index], outputs.read(start * TILE + index, first));
        let steps = [step(span.colours[0], colour), step(span.colours[1], colour)];
        let greater = usize::from(steps[1] > steps[0]);
        // An even split may be two edges, once. Twice in a row, it is a ramp.
        let was_even = steps[greater] < LOPSIDED * (steps[0] + steps[1]);
        let cut = |half: &mut Span<N>, end: usize| {
            (half.ends[end], half.colours[end], half.was_even) = (span.middle(), colour, was_even)
        };
        // Which half is kept cannot be predicted, so it takes no branch.
        spans[kept] = span;
        cut(&mut spans[kept], 1 - greater);
        kept += usize::from((steps[greater] > FAINTEST) & !(was_even & span.was_even));
        if was_even & !span.was_even & (steps[1 - greater] > FAINTEST) {
            cut(seconds.push_mut(span), greater);
        }
    }
    spans.truncate(kept);
    spans.append(&mut seconds);
}

#[inline(always)]
fn step<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    let along = |channel: usize| (a[channel] - b[channel]).abs();
    (1..N).fold(along(0), |step, channel| larger(step, along(channel)))
}

/// One instruction, where `f32::max` takes several to look for a NaN.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
