//! The `edges` estimator: how moving a hard edge changes the picture.
//!
//! Where two neighbouring samples differ, `bisect` halves the line between them until the difference
//! is seen to be smooth, or is pinned to a point. There the shader says which jump is to blame, and
//! how fast each wire moves it. The picture then changes by the step in colour times that speed.

mod bisect;
mod spans;

use std::ops::Range;

use rayon::prelude::*;

use super::cells::Cells;
use super::kernels::{Derivatives, Meanings};
use super::lanes::{dot, lanes_of, nonzero_lanes};
use super::{GIVEN, Sampling, WEIGHT};
use crate::autodiff::{Blame, Family, PerFamily};
use crate::engine::{Batch, Column, Grid, Outcome, RunError, TILE};
use bisect::{Columns, HALVINGS};
use spans::{AXIS_SHIFT, COLOUR, SAMPLE_SHIFT, Spans, TAG, end};

/// The column of the blames at which their derivatives start.
const DERIVATIVES: usize = Blame::Family as usize + 1;

/// A point on a hard edge that a wire moves.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// As `fragCoord`.
    pub point: [f32; 2],
    /// The kind of jump that makes it.
    pub family: Family,
}

/// An edge where it passes between two samples.
pub struct Crossing<const N: usize> {
    pub edge: Edge,
    /// The samples before and after it, and the axis along which they lie.
    samples: [u32; 2],
    axis: u8,
    /// Its index in the batch of blames.
    index: u32,
    /// What the signals of the two samples gain, together, as the jump's argument grows by 1.
    gain: [f32; N],
}

pub struct Found<const N: usize> {
    /// The crossings in parts, each with its tiles among the blames.
    parts: Vec<(Vec<Crossing<N>>, Range<usize>)>,
    blames: Batch,
    pub meanings: Meanings,
}

/// `outputs` holds the colours at the samples.
pub fn find<const N: usize>(
    kernels: &Derivatives<N>,
    sampling: &Sampling,
    values: &[f32],
    outputs: &Batch,
) -> Result<Found<N>, RunError> {
    let parts = bisect::find(kernels, sampling, values, outputs)?;
    let reach = 4.0 * sampling.stride[0].max(sampling.stride[1]) / (1 << HALVINGS) as f32;
    let (middles, starts) = bisect::middles(&parts, 2, reach);
    let blamed = (middles.tiles() > 0).then(|| kernels.blame(values, &middles));
    let Some((
        Outcome {
            samples: blames, ..
        },
        meanings,
    )) = blamed.transpose()?.flatten()
    else {
        return Ok(Found {
            parts: vec![],
            blames: middles,
            meanings: Meanings::default(),
        });
    };
    let targets = kernels.residual.map(|_| sampling);
    let rises = kernels.rises(values, &sides(&parts, targets))?;

    let crossing = |spans: &[Column], tile: usize, lane: usize| {
        let (index, tag) = (tile * TILE + lane, spans[TAG].0[lane].to_bits());
        let [past, x, y, family] = blames.read::<DERIVATIVES>(index, 0);
        let (axis, steepness) = ((tag >> AXIS_SHIFT & 1) as usize, x * x + y * y);
        let side =
            |axis: usize| spans[end::<N>(1) + axis].0[lane] - spans[end::<N>(0) + axis].0[lane];
        let length = side(0).powi(2) + side(1).powi(2);
        // The edge moves against the argument's gradient, and each axis sees its own part of that.
        let speed = [x, y][axis] / (steepness * sampling.stride[axis]);
        let family = *Family::ALL.get(family.to_bits() as usize)?;
        (past * past < 2.0 * length * steepness && speed.abs() < 1e20).then(|| Crossing {
            edge: Edge {
                point: middles.read(index, 0),
                family,
            },
            samples: samples(&sampling.grid, tag).map(|sample| sample as u32),
            axis: axis as u8,
            index: index as u32,
            gain: rises.read(index, 0).map(|rise| rise * speed),
        })
    };
    let part = |(spans, start): (&Spans<N>, usize)| {
        let tiles = start..start + spans.tiles().len();
        let mut crossings = Vec::with_capacity(tiles.len() * TILE);
        for (tile, (spans, lanes)) in tiles.clone().zip(spans.tiles()) {
            let lanes = 0..lanes.count_ones() as usize;
            crossings.extend(lanes.filter_map(|lane| crossing(spans, tile, lane)));
        }
        (crossings, tiles)
    };
    let parts = parts.par_iter().zip(starts).map(part).collect();
    Ok(Found {
        parts,
        blames,
        meanings,
    })
}

/// The samples before and after the span that has this tag.
#[inline]
fn samples(grid: &Grid, tag: u32) -> [usize; 2] {
    let first = (tag >> SAMPLE_SHIFT) as usize;
    [first, grid.next(first, (tag >> AXIS_SHIFT & 1) as usize)]
}

/// What [`Derivatives::rises`] takes. Both sides get the same target, so that only the edge makes them differ.
fn sides<const N: usize>(parts: &[Spans<N>], targets: Option<&Sampling>) -> Batch {
    let fill = |spans: &[Column], lanes: u64, tile: &mut [Column]| {
        for which in 0..2 {
            tile[which * N..][..N].copy_from_slice(&spans[end::<N>(which) + COLOUR..][..N]);
        }
        let Some(sampling) = targets else { return };
        for lane in 0..lanes.count_ones() as usize {
            let [a, b] = samples(&sampling.grid, spans[TAG].0[lane].to_bits());
            let (a, b) = (
                sampling.batch.read::<N>(a, GIVEN),
                sampling.batch.read::<N>(b, GIVEN),
            );
            for (channel, Column(target)) in tile[2 * N..][..N].iter_mut().enumerate() {
                target[lane] = 0.5 * (a[channel] + b[channel]);
            }
        }
    };
    bisect::batch_of(parts, 3 * N, 0.0, fill).0
}

impl<const N: usize> Crossing<N> {
    /// Gives `feel` the samples that feel this edge, each with its weight: those within the
    /// temperature of it, and at least the two beside it.
    fn band(
        &self,
        sampling: &Sampling,
        temperatures: PerFamily<f32>,
        mut feel: impl FnMut(usize, f32),
    ) {
        let (axis, grid) = (usize::from(self.axis), &sampling.grid);
        let (temperature, side) = (
            temperatures[self.edge.family],
            [grid.width, grid.height][axis],
        );
        let reach = ((temperature / sampling.stride[axis] + 0.5) as usize).clamp(1, side);
        let fraction = 0.5 / reach as f32;
        let feel = |sample| feel(sample, sampling.batch.get(sample, WEIGHT) * fraction);
        if temperature > 0.0 && reach == 1 {
            self.samples
                .into_iter()
                .map(|sample| sample as usize)
                .for_each(feel);
        } else if temperature > 0.0 {
            let mut position = grid.position(self.samples[1] as usize);
            let band = position[axis].saturating_sub(reach)..side.min(position[axis] + reach);
            band.map(|along| {
                position[axis] = along;
                grid.sample(position[0], position[1])
            })
            .for_each(feel);
        }
    }
}

impl<const N: usize> Found<N> {
    pub fn crossings(&self) -> impl Iterator<Item = &Crossing<N>> {
        self.parts.iter().flat_map(|part| &part.0)
    }

    /// The blames, and the column of their first slot.
    pub fn blames(&self) -> Columns<'_> {
        (&self.blames, DERIVATIVES)
    }

    /// For each blame in order, gives `feel` the samples that feel its edge, each with what its
    /// signal gains as the jump's argument grows by 1.
    pub fn feel(
        &self,
        sampling: &Sampling,
        temperatures: PerFamily<f32>,
        mut feel: impl FnMut(usize, usize, [f32; N]),
    ) {
        for edge in self.crossings() {
            edge.band(sampling, temperatures, |sample, weight| {
                feel(
                    edge.index as usize,
                    sample,
                    edge.gain.map(|gain| gain * weight),
                );
            });
        }
    }

    /// The edges' terms of the vector-Jacobian product: for each part, a sum for each slot.
    pub fn vjp(
        &self,
        sampling: &Sampling,
        (cotangents, first): Columns,
        temperatures: PerFamily<f32>,
    ) -> Vec<Vec<f64>> {
        let of_part = |(edges, tiles): &(Vec<Crossing<N>>, Range<usize>)| {
            let mut pulls = vec![0.0; tiles.len() * TILE];
            for edge in edges {
                let pull = &mut pulls[edge.index as usize - tiles.start * TILE];
                edge.band(sampling, temperatures, |sample, weight| {
                    let cotangent = cotangents.read::<N>(sample, first);
                    let terms = (0..N).map(|channel| cotangent[channel] * edge.gain[channel]);
                    *pull += weight * terms.sum::<f32>();
                });
            }
            let mut sums = vec![0.0; self.meanings.len()];
            for (tile, pulls) in tiles.clone().zip(pulls.chunks(TILE)) {
                for (sum, column) in sums.iter_mut().zip(&self.blames.tile(tile)[DERIVATIVES..]) {
                    *sum += f64::from(dot(pulls, &column.0));
                }
            }
            sums
        };
        self.parts.par_iter().map(of_part).collect()
    }

    pub fn felt_in<'f>(
        &'f self,
        cells: &'f Cells,
        sampling: &Sampling,
        temperatures: PerFamily<f32>,
    ) -> Felt<'f, N> {
        let mut spans = vec![0..0; self.blames.tiles() * TILE];
        let mut gains = Vec::with_capacity(2 * spans.len());
        for edge in self.crossings() {
            let first = gains.len();
            edge.band(sampling, temperatures, |sample, weight| {
                let gain = edge.gain.map(|gain| gain * weight * cells.sample_weight());
                gains.push((cells.of(sample) as u32, gain));
            });
            spans[edge.index as usize] = first as u32..gains.len() as u32;
        }
        Felt {
            blames: &self.blames,
            cells,
            spans,
            gains,
        }
    }
}

/// How cells change as the argument of each blamed jump grows by 1.
pub struct Felt<'f, const N: usize> {
    blames: &'f Batch,
    cells: &'f Cells,
    /// For each blame, its stretch of the gains: cells, with what each channel gains.
    spans: Vec<Range<u32>>,
    gains: Vec<(u32, [f32; N])>,
}

impl<const N: usize> Felt<'_, N> {
    /// Adds the derivative against the wire of one slot, times `scale`, to a plane.
    pub fn add(&self, plane: &mut [f32], slot: usize, scale: f32) {
        for (tile, spans) in self.spans.chunks(TILE).enumerate() {
            let column = &self.blames.tile(tile)[DERIVATIVES + slot];
            for lane in lanes_of(nonzero_lanes(column)) {
                let (Range { start, end }, derivative) =
                    (spans[lane].clone(), column.0[lane] * scale);
                for &(cell, gains) in &self.gains[start as usize..end as usize] {
                    for (channel, gain) in gains.into_iter().enumerate() {
                        plane[channel * self.cells.channel + cell as usize] += gain * derivative;
                    }
                }
            }
        }
    }
}
