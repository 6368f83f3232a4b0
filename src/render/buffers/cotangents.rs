//! The vector-Jacobian product through the passes, from the last step to the first.
//!
//! Each step back needs the buffers that it read. Of N steps, those before every √N-th are kept on the
//! way forward, and the others are drawn again from there.

use super::super::lanes::is_zero;
use super::super::{At, Derivatives, GIVEN, Sampling};
use super::partials::Partials;
use super::{Buffer, Buffers};
use crate::engine::{RunError, TILE};
use crate::front::Bindings;

/// What the product gains as each wire, and each number of each buffer as it now stands, grows by 1.
struct Cotangents<'a> {
    buffers: &'a Buffers,
    wires: Vec<f64>,
    /// By pass, and then by [`Buffer::place`].
    texels: Vec<Vec<[f32; 4]>>,
}

impl<const N: usize> Derivatives<N> {
    /// [`Self::vjp`], for a scene that has buffers.
    pub(in crate::render) fn vjp_through(
        &self,
        buffers: &Buffers,
        sampling: &Sampling,
        at: At,
        by_wire: &mut [f64],
    ) -> Result<f64, RunError> {
        // Runs some steps, and keeps the buffers before every so many.
        let run = |mut drawn: Vec<_>, steps: &[_], every: usize| {
            let mut kept = vec![];
            for (count, &step) in steps.iter().enumerate() {
                kept.extend((count % every == 0).then(|| drawn.clone()));
                buffers.advance(&mut drawn, step, at.values, &self.cancel)?;
            }
            Ok::<_, RunError>((kept, drawn))
        };
        let stretch = buffers.steps.len().isqrt().max(1);
        let (checkpoints, drawn) = run(buffers.pipeline.blank(), &buffers.steps, stretch)?;

        let zeros =
            |buffer: &Option<Buffer>| vec![[0.0; 4]; buffer.as_ref().map_or(0, Buffer::places)];
        let mut found = Cotangents {
            buffers,
            wires: vec![0.0; by_wire.len()],
            texels: buffers.buffers.iter().map(zeros).collect(),
        };
        let shown = self.after(&drawn);
        let signal = shown.evaluate(at.values, &sampling.batch)?;
        let (given, first) = (self.residual).map_or((&sampling.batch, GIVEN), |_| (&signal, 0));
        shown.pull(sampling, at, |sample| given.read(sample, first), &mut found)?;
        let term = |sample| {
            let pairs = std::iter::zip(signal.read::<N>(sample, 0), given.read::<N>(sample, first));
            pairs
                .map(|(signal, given)| f64::from(signal * given))
                .sum::<f64>()
        };
        let product = (0..signal.tiles() * TILE).map(term).sum();

        let behind = self.behind(sampling, at);
        for (steps, checkpoint) in buffers.steps.chunks(stretch).zip(checkpoints).rev() {
            let (mut before, last) = run(checkpoint, &steps[..steps.len() - 1], 1)?;
            before.push(last);
            for (&step, drawn) in steps.iter().zip(before).rev() {
                let (buffer, zeros) = (
                    buffers.buffer(step.pass),
                    zeros(&buffers.buffers[step.pass]),
                );
                let mut texels = std::mem::replace(&mut found.texels[step.pass], zeros);
                if !is_zero(texels.as_flattened()) {
                    buffer.hand_down(&mut texels);
                    let pass = self.of_step(step, &drawn);
                    pass.pull(&buffer.pixels, behind, |sample| texels[sample], &mut found)?;
                }
            }
        }
        // Feedback can make a derivative overflow.
        let sums = by_wire.iter_mut().zip(found.wires);
        (sums.filter(|(_, found)| found.is_finite())).for_each(|(sum, found)| *sum += found);
        Ok(product)
    }

    /// Hands the cotangent of the signal at some samples on to the wires and to the texels that were read.
    fn pull(
        &self,
        sampling: &Sampling,
        at: At,
        cotangent: impl Fn(usize) -> [f32; N],
        found: &mut Cotangents,
    ) -> Result<(), RunError> {
        let bindings = self.scene.bindings();
        let (_, edges) = self.partials(sampling, at, |first, partials| {
            found.add(&partials, bindings, |sample| {
                cotangent(first * TILE + sample)
            });
        })?;
        if let Some(edges) = edges {
            let partials = self.of_edges(&edges);
            let mut pulls = vec![0.0; partials.batch.tiles() * TILE];
            edges.feel(sampling, at.temperatures, |blame, sample, gains| {
                let terms = std::iter::zip(cotangent(sample), gains).map(|(a, b)| a * b);
                pulls[blame] += terms.filter(|term| term.is_finite()).sum::<f32>();
            });
            found.add(&partials, bindings, |blame| [pulls[blame]]);
        }
        Ok(())
    }
}

impl Cotangents<'_> {
    fn add<const ROWS: usize>(
        &mut self,
        partials: &Partials,
        bindings: &Bindings,
        cotangent: impl Fn(usize) -> [f32; ROWS],
    ) {
        for tile in 0..partials.batch.tiles() {
            let lanes: [_; TILE] = std::array::from_fn(|lane| cotangent(tile * TILE + lane));
            partials.against_wires(tile, |lane, slot, derivative| {
                self.wires[slot.wire as usize] += f64::from(lanes[lane][slot.row] * derivative);
            });
            for (lane, rows) in lanes
                .iter()
                .enumerate()
                .filter(|(_, rows)| **rows != [0.0; ROWS])
            {
                partials.against_texels(tile * TILE + lane, |row, number, derivative| {
                    let pass = bindings
                        .pass_in(number.channel)
                        .expect("only passes are logged");
                    let place = self.buffers.buffer(pass).place(number.texel);
                    self.texels[pass][place][number.part] += rows[row] * derivative;
                });
            }
        }
    }
}

impl Buffer {
    /// Hands the cotangents of the mip levels down to level 0.
    fn hand_down(&self, texels: &mut [[f32; 4]]) {
        for level in (1..self.shape.levels).rev() {
            let (first, sources) = (self.shape.first(level), self.shape.sources(level));
            for texel in first..self.shape.first(level + 1) {
                let cotangent = texels[self.place(texel)];
                sources(texel - first, &mut |source, weight| {
                    let sums = &mut texels[self.place(source)];
                    *sums = std::array::from_fn(|part| sums[part] + weight * cotangent[part]);
                });
            }
        }
    }
}
