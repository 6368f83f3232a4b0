//! The `edges` estimator: how moving a hard edge changes the picture.
//!
//! Where two neighbouring samples differ, the line between them is halved until the difference is
//! seen to be smooth, or is pinned to a point. There the shader says which jump is to blame, and how
//! fast each wire moves it. The picture then changes by the step in colour times that speed.

use super::Sampling;
use super::kernels::{Kernels, Meanings};
use super::level::{Cells, Detail};
use super::residual::{COLOUR, RESIDUAL, TARGET, WEIGHT};
use crate::autodiff::{Blame, Family, PerFamily};
use crate::engine::{Batch, Grid, RunError, SIDE, TILE};

/// Smaller steps in colour are not followed.
const FAINTEST: f32 = 0.01;
const HALVINGS: usize = 5;
/// A half with less than this share of a step looks like part of a slope.
const LOPSIDED: f32 = 0.7;

/// A point where a hard edge passes between two samples.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// As `fragCoord`.
    pub point: [f32; 2],
    pub family: Family,
    /// The column and row of the sample before it, and the axis along which the next lies.
    before: [usize; 2],
    axis: usize,
    /// Its index in the batch of blames.
    index: usize,
    /// What the residuals of the two samples gain, together, as the jump's argument grows by 1.
    gain: [f32; 3],
}

pub struct Found {
    pub edges: Vec<Edge>,
    blames: Batch,
    meanings: Meanings,
}

/// A stretch of the line between two samples.
#[derive(Clone, Copy)]
struct Span {
    before: [u32; 2],
    axis: u8,
    /// Whether the last halving split its step evenly.
    was_even: bool,
    ends: [[f32; 2]; 2],
    colours: [[f32; 3]; 2],
}

fn step(a: [f32; 3], b: [f32; 3]) -> f32 {
    (a[0] - b[0])
        .abs()
        .max((a[1] - b[1]).abs())
        .max((a[2] - b[2]).abs())
}

impl Span {
    fn middle(&self) -> [f32; 2] {
        [0, 1].map(|axis| 0.5 * (self.ends[0][axis] + self.ends[1][axis]))
    }

    fn samples(&self, sampling: &Sampling) -> [usize; 2] {
        let ([x, y], axis) = (self.before.map(|at| at as usize), usize::from(self.axis));
        [
            sampling.grid.sample(x, y),
            sampling.grid.sample(x + 1 - axis, y + axis),
        ]
    }
}

/// `outputs` holds the colours at the samples.
pub fn find(
    kernels: &Kernels,
    sampling: &Sampling,
    values: &[f32],
    outputs: &Batch,
) -> Result<Found, RunError> {
    let mut spans = steps(sampling, outputs);
    for _ in 0..HALVINGS {
        spans = halve(kernels, values, &spans)?;
    }
    let middles: Vec<_> = spans.iter().map(Span::middle).collect();
    let reach = 4.0 * sampling.stride[0].max(sampling.stride[1]) / (1 << HALVINGS) as f32;
    let (blames, meanings) = kernels
        .blame(values, &Batch::of_points(&middles, reach))?
        .unwrap_or((Batch::zeroed(0, 0), Meanings::default()));
    spans.truncate(blames.tiles() * TILE);

    // Both sides are compared with the same target, so that only the edge makes them differ.
    let sides = spans.iter().flat_map(|span| {
        let [a, b] = span
            .samples(sampling)
            .map(|sample| sampling.batch.read::<3>(sample, TARGET));
        span.ends.map(|[x, y]| {
            [
                x,
                y,
                0.5 * (a[0] + b[0]),
                0.5 * (a[1] + b[1]),
                0.5 * (a[2] + b[2]),
                1.0,
            ]
        })
    });
    let sides = kernels.residuals(values, &Batch::of_points(&sides.collect::<Vec<_>>(), 0.0))?;

    let edge = |(index, span): (usize, &Span)| {
        let [past, x, y, family] = [Blame::Past, Blame::SlopeX, Blame::SlopeY, Blame::Family]
            .map(|field| blames.get(index, field as usize));
        let (axis, steepness) = (usize::from(span.axis), x * x + y * y);
        let length = (0..2)
            .map(|axis| (span.ends[1][axis] - span.ends[0][axis]).powi(2))
            .sum::<f32>();
        // The edge moves against the argument's slope, and each axis sees its own part of that.
        let speed = [x, y][axis] / steepness / sampling.stride[axis];
        let [low, high] = [0, 1].map(|side| sides.read::<3>(2 * index + side, RESIDUAL));
        let gain = [0, 1, 2].map(|channel| (high[channel] - low[channel]) * speed);
        let (family, before) = (
            *Family::ALL.get(family.to_bits() as usize)?,
            span.before.map(|at| at as usize),
        );
        (past * past < 2.0 * length * steepness && speed.abs() < 1e20).then(|| Edge {
            point: span.middle(),
            family,
            before,
            axis,
            index,
            gain,
        })
    };
    let edges = spans.iter().enumerate().filter_map(edge).collect();
    Ok(Found {
        edges,
        blames,
        meanings,
    })
}

/// The neighbours whose colours differ, tile by tile.
fn steps(sampling: &Sampling, outputs: &Batch) -> Vec<Span> {
    let Grid { width, height, .. } = sampling.grid;
    let cells = Cells::new(&sampling.grid, Detail::sharp(0));
    let colours = [0, 1, 2].map(|channel| cells.plane(outputs, COLOUR + channel));
    let points = [0, 1].map(|axis| cells.plane(&sampling.batch, axis));
    let differs = [1, width].map(|next| {
        let mut differs = vec![false; cells.count];
        for plane in &colours {
            differs
                .iter_mut()
                .zip(plane.iter().zip(&plane[next..]))
                .for_each(|(differs, (a, b))| *differs |= (a - b).abs() > FAINTEST);
        }
        differs
    });
    let mut spans = vec![];
    for &[left, bottom] in sampling.grid.corners() {
        for y in bottom..height.min(bottom + SIDE) {
            for x in left..width.min(left + SIDE) {
                let cell = y * width + x;
                for (axis, next) in [(0, cell + 1), (1, cell + width)] {
                    if differs[axis][cell] && (axis == 1 || x + 1 < width) {
                        let ends = [cell, next].map(|cell| [points[0][cell], points[1][cell]]);
                        let colours = [cell, next]
                            .map(|cell| [colours[0][cell], colours[1][cell], colours[2][cell]]);
                        spans.push(Span {
                            before: [x as u32, y as u32],
                            axis: axis as u8,
                            was_even: false,
                            ends,
                            colours,
                        });
                    }
                }
            }
        }
    }
    spans
}

fn halve(kernels: &Kernels, values: &[f32], spans: &[Span]) -> Result<Vec<Span>, RunError> {
    let middles: Vec<_> = spans
        .iter()
        .map(Span::middle)
        .map(|[x, y]| [x, y, 0.0, 0.0, 0.0, 0.0])
        .collect();
    let outputs = kernels.residuals(values, &Batch::of_points(&middles, 0.0))?;
    let mut halves = Vec::with_capacity(spans.len());
    for (index, span) in spans.iter().enumerate() {
        let colour = outputs.read(index, COLOUR);
        let steps = [step(span.colours[0], colour), step(colour, span.colours[1])];
        let larger = usize::from(steps[1] > steps[0]);
        // An even split may be two edges, once. Twice in a row, it is a slope.
        let was_even = steps[larger] < LOPSIDED * (steps[0] + steps[1]);
        for kept in [0, 1] {
            if steps[kept] > FAINTEST
                && if was_even {
                    !span.was_even
                } else {
                    kept == larger
                }
            {
                let mut half = Span { was_even, ..*span };
                (half.ends[1 - kept], half.colours[1 - kept]) = (span.middle(), colour);
                halves.push(half);
            }
        }
    }
    Ok(halves)
}

impl Edge {
    /// The samples that feel this edge, each with its share: those within the temperature of it,
    /// and at least the two beside it.
    fn band(
        &self,
        sampling: &Sampling,
        temperatures: PerFamily<f32>,
    ) -> impl Iterator<Item = ([usize; 2], f32)> {
        let (temperature, axis) = (temperatures[self.family], self.axis);
        let side = [sampling.grid.width, sampling.grid.height][axis];
        let reach = if temperature > 0.0 {
            ((temperature / sampling.stride[axis] + 0.5) as usize).clamp(1, side)
        } else {
            0
        };
        let after = self.before[axis] + 1;
        (after.saturating_sub(reach)..side.min(after + reach)).map(move |along| {
            let mut position = self.before;
            position[axis] = along;
            (
                position,
                sampling
                    .batch
                    .get(sampling.grid.sample(position[0], position[1]), WEIGHT)
                    / (2 * reach) as f32,
            )
        })
    }
}

impl Found {
    /// The wires that move an edge's jump, each with the derivative of its argument.
    fn movers(&self, edge: &Edge) -> impl Iterator<Item = (usize, f32)> {
        let derivatives = self.meanings.iter().enumerate().map(|(slot, meaning)| {
            (
                meaning,
                self.blames
                    .get(edge.index, Blame::Family as usize + 1 + slot),
            )
        });
        derivatives
            .filter(|&(_, derivative)| derivative != 0.0)
            .filter_map(|(meaning, derivative)| Some((meaning.as_ref()?.wire as usize, derivative)))
    }

    /// Adds the residuals' inner product with their derivative, times `factor`.
    pub fn add_gradient(
        &self,
        sampling: &Sampling,
        outputs: &Batch,
        temperatures: PerFamily<f32>,
        factor: f64,
        by_wire: &mut [f64],
    ) {
        for edge in &self.edges {
            let pull = |([x, y], share): ([usize; 2], f32)| {
                let residual = outputs.read::<3>(sampling.grid.sample(x, y), RESIDUAL);
                share
                    * (0..3)
                        .map(|channel| residual[channel] * edge.gain[channel])
                        .sum::<f32>()
            };
            let pull = factor * f64::from(edge.band(sampling, temperatures).map(pull).sum::<f32>());
            self.movers(edge)
                .for_each(|(wire, derivative)| by_wire[wire] += pull * f64::from(derivative));
        }
    }

    /// Calls `add` with a sample's position, a wire, and the derivatives of the three residuals.
    pub fn for_each_derivative(
        &self,
        sampling: &Sampling,
        temperatures: PerFamily<f32>,
        mut add: impl FnMut([usize; 2], usize, [f32; 3]),
    ) {
        let mut movers = vec![];
        for edge in &self.edges {
            movers.clear();
            movers.extend(self.movers(edge));
            for (position, share) in edge.band(sampling, temperatures) {
                movers.iter().for_each(|&(wire, derivative)| {
                    add(
                        position,
                        wire,
                        edge.gain.map(|gain| gain * share * derivative),
                    )
                });
            }
        }
    }
}
