//! The vector-Jacobian product and the Jacobian of a scene: a smooth part, and a part for the edges.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{EnumMessage, VariantArray};

use super::edges::{self, Edge};
use super::kernels::Wanted;
use super::{At, Cells, Derivatives, GIVEN, Sampling};
use crate::autodiff::{PerFamily, Slot};
use crate::engine::{Column, Outcome, RunError, TILE};
use crate::{Error, Inputs};

/// The fewest numbers that are worth handing to another thread.
const CHUNK: usize = 1 << 16;

/// How jumps get a gradient.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumMessage,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Estimator {
    /// Finds the edges in the picture, and how the wires move them. Temperatures are in pixels.
    #[default]
    Edges,
    /// Gives each jump the derivative of a soft one. Temperatures are in its argument's units.
    #[serde(rename = "kernel", alias = "sigmoid")] // As project files have always spelt it.
    #[strum(serialize = "sigmoid", serialize = "kernel")]
    Sigmoid,
}

/// For each family of jumps, a temperature to hold, or None to leave it to shaderfit. At 0 the
/// family's jumps have no gradient.
pub type Temperatures = PerFamily<Option<f32>>;

impl Estimator {
    /// The temperature of a single gradient, where no schedule gives one.
    pub fn usual_temperature(self) -> f32 {
        if self == Estimator::Edges { 1.0 } else { 0.1 }
    }

    pub(crate) fn held_or_usual(self, held: Temperatures) -> PerFamily<f32> {
        PerFamily(held.0.map(|held| held.unwrap_or(self.usual_temperature())))
    }
}

/// One number for each channel of each cell, laid out as its [`Cells`] say.
pub type Plane = Vec<Column>;

impl<const N: usize> Derivatives<N> {
    /// The same kernels, for the [scene at](super::Scene::at) other inputs.
    pub fn at(&self, inputs: &Inputs) -> Result<Self, Error> {
        Ok(self.of_scene(self.scene.at(inputs)?))
    }

    /// The sum of the signal times the cotangent. Adds that sum's gradient, with the cotangent held
    /// constant, to `by_wire`. The cotangent is the sampling's, but a residual is its own.
    pub fn vjp(&self, sampling: &Sampling, at: At, by_wire: &mut [f64]) -> Result<f64, RunError> {
        if let Some(buffers) = &self.scene.buffers {
            return self.vjp_through(buffers, sampling, at, by_wire);
        }
        let wanted = if self.has_edges(at) {
            Wanted::SumsAndOutputs
        } else {
            Wanted::Sums
        };
        let (Outcome { samples, sums }, slots) = self.sweep(wanted, at, &sampling.batch)?;
        let mut add = |slots: &[Option<Slot>], sums: &[f64]| {
            for (slot, sum) in slots.iter().zip(sums) {
                slot.inspect(|slot| by_wire[slot.wire as usize] += sum);
            }
        };
        add(&slots, &sums);
        if wanted == Wanted::SumsAndOutputs {
            let cotangent = (self.residual).map_or((&sampling.batch, GIVEN), |_| (&samples, 0));
            let found = edges::find(self, sampling, at.values, &samples)?;
            for sums in found.vjp(sampling, cotangent, at.temperatures) {
                add(&found.meanings, &sums);
            }
        }
        Ok(sums[slots.len()])
    }

    /// For each wire of `columns`, the signal's derivative times the scale beside it, and last the
    /// signal itself. No smooth derivative counts for more than the size in `limit`.
    pub fn jacobian(
        &self,
        (sampling, cells): (&Sampling, &Cells),
        at: At,
        columns: &[(usize, f32)],
        limit: f32,
    ) -> Result<Vec<Plane>, RunError> {
        if let Some(buffers) = &self.scene.buffers {
            return self.jacobian_through(buffers, (sampling, cells), at, columns, limit);
        }
        let (Outcome { samples, .. }, slots) = self.sweep(Wanted::Rows, at, &sampling.batch)?;
        let find = || edges::find(self, sampling, at.values, &samples);
        let found = self.has_edges(at).then(find).transpose()?;
        let felt = (found.as_ref()).map(|found| found.felt_in(cells, sampling, at.temperatures));

        let mut places = vec![None; at.values.len()];
        for (place, &(wire, _)) in columns.iter().enumerate() {
            places[wire] = Some(place);
        }
        // For each plane, the slots that add to it, each with its channel.
        let by_plane = |slots: &[Option<Slot>]| {
            let mut planes = vec![vec![]; columns.len() + 1];
            for (index, slot) in slots.iter().enumerate() {
                if let Some(Slot { wire, row }) = *slot
                    && let Some(place) = places[wire as usize]
                {
                    planes[place].push((index, row));
                }
            }
            planes
        };
        let smooth = by_plane(&slots);
        let jumping = by_plane(found.as_ref().map_or(&[], |found| &found.meanings));
        let first_slot = self.colour_column() + N;
        // Each plane is made from start to end while it is in the cache.
        let plane = |scratch: &mut Vec<f32>, place: usize| {
            let mut plane: Plane = bytemuck::zeroed_vec(cells.plane / TILE);
            let numbers = bytemuck::cast_slice_mut(&mut plane);
            let mut add = |channel, column, scale| {
                cells.add(numbers, channel, &samples, column, [scale, limit])
            };
            if let Some(&(_, scale)) = columns.get(place) {
                for &(slot, channel) in &smooth[place] {
                    add(channel, first_slot + slot, scale);
                }
                for &(slot, _) in &jumping[place] {
                    felt.iter().for_each(|felt| felt.add(numbers, slot, scale));
                }
            } else {
                (0..N).for_each(|channel| add(channel, channel, 1.0));
            }
            cells.blur(numbers, scratch);
            plane
        };
        let places = (0..columns.len() + 1).into_par_iter();
        Ok(places
            .with_min_len(CHUNK / cells.plane + 1)
            .map_init(Vec::new, plane)
            .collect())
    }

    /// The edges between the samples that the free wires move.
    pub fn edges(&self, sampling: &Sampling, values: &[f32]) -> Result<Vec<Edge>, RunError> {
        let outputs = self.evaluate(values, &sampling.batch)?;
        let found = edges::find(self, sampling, values, &outputs)?;
        Ok(found.crossings().map(|crossing| crossing.edge).collect())
    }

    pub(super) fn has_edges(&self, at: At) -> bool {
        let is_warm = (at.temperatures.0.iter()).any(|&temperature| temperature > 0.0);
        self.estimator == Estimator::Edges && is_warm && self.has_jumps()
    }
}
