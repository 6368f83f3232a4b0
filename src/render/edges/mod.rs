//! The `edges` estimator: how moving a hard edge changes the picture.
//!
//! Where two neighbouring samples differ, `spans` halves the line between them until the difference
//! is seen to be smooth, or is pinned to a point. There the shader says which jump is to blame, and
//! how fast each wire moves it. The picture then changes by the step in colour times that speed.

mod spans;

use std::ops::Range;

use rayon::prelude::*;

use super::cells::Cells;
use super::kernels::{Derivatives, Meanings};
use super::lanes::{lanes_of, nonzero_lanes};
use super::{GIVEN, Sampling, WEIGHT};
use crate::autodiff::{Blame, Family, PerFamily};
use crate::engine::{Batch, Outcome, RunError, TILE};
use spans::{Columns, HALVINGS, Span};

/// The column of the blames at which their derivatives start.
const DERIVATIVES: usize = Blame::Family as usize + 1;
/// The columns of a sampling of RGBA.
const MOST_COLUMNS: usize = GIVEN + 4;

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
    let parts = spans::find(kernels, sampling, values, outputs)?;
    let reach = 4.0 * sampling.stride[0].max(sampling.stride[1]) / (1 << HALVINGS) as f32;
    let (middles, starts) = Batch::of_parts(&parts, 2, reach, Span::middle);
    let Some((
        Outcome {
            samples: blames, ..
        },
        meanings,
    )) = kernels.blame(values, &middles)?
    else {
        return Ok(Found {
            parts: vec![],
            blames: middles,
            meanings: Meanings::default(),
        });
    };
    // The residuals of both sides are against the same target, so that only the edge makes them differ.
    let residuals = |side: usize| {
        let point = |span: &Span<N>| {
            let [a, b] = span
                .samples
                .map(|sample| sampling.batch.read::<N>(sample as usize, GIVEN));
            let mut point = [1.0; MOST_COLUMNS];
            point[..2].copy_from_slice(&span.ends[side]);
            (0..N).for_each(|channel| point[GIVEN + channel] = 0.5 * (a[channel] + b[channel]));
            point
        };
        kernels.evaluate(values, &Batch::of_parts(&parts, MOST_COLUMNS, 0.0, point).0)
    };
    let sides = kernels
        .residual
        .map(|_| Ok::<_, RunError>([residuals(0)?, residuals(1)?]));
    let sides = sides.transpose()?;

    let edge = |(index, span): (usize, &Span<N>)| {
        let field = |field: Blame| blames.get(index, field as usize);
        let (x, y) = (field(Blame::DerivativeX), field(Blame::DerivativeY));
        let (past, family) = (field(Blame::Past), field(Blame::Family));
        let (axis, steepness) = (usize::from(span.axis), x * x + y * y);
        let length = (span.ends[1][0] - span.ends[0][0]).powi(2)
            + (span.ends[1][1] - span.ends[0][1]).powi(2);
        // The edge moves against the argument's gradient, and each axis sees its own part of that.
        let speed = [x, y][axis] / steepness / sampling.stride[axis];
        let [low, high] = match &sides {
            Some([low, high]) => [low.read(index, 0), high.read(index, 0)],
            None => span.colours,
        };
        let family = *Family::ALL.get(family.to_bits() as usize)?;
        (past * past < 2.0 * length * steepness && speed.abs() < 1e20).then(|| Crossing {
            edge: Edge {
                point: span.middle(),
                family,
            },
            samples: span.samples,
            axis: span.axis,
            index: index as u32,
            gain: std::array::from_fn(|channel| (high[channel] - low[channel]) * speed),
        })
    };
    let part = |(spans, start): (&Vec<Span<N>>, usize)| {
        let mut edges = Vec::with_capacity(spans.len());
        edges.extend((start * TILE..).zip(spans).filter_map(edge));
        (edges, start..start + spans.len().div_ceil(TILE))
    };
    let parts = parts.par_iter().zip(starts).map(part).collect();
    Ok(Found {
        parts,
        blames,
        meanings,
    })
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
                    *pull += f64::from(weight * terms.sum::<f32>());
                });
            }
            let mut sums = vec![0.0; self.meanings.len()];
            for (tile, pulls) in tiles.clone().zip(pulls.chunks(TILE)) {
                for (sum, column) in sums.iter_mut().zip(&self.blames.tile(tile)[DERIVATIVES..]) {
                    *sum += lanes_of(nonzero_lanes(column))
                        .map(|lane| pulls[lane] * f64::from(column.0[lane]))
                        .sum::<f64>();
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
