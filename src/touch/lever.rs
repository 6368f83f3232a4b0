//! Measures how fast each wire moves the edges of an outline.

use std::time::Duration;

use nalgebra::DVector;
use rayon::prelude::*;

use super::outline::{self, Hit};
use super::probe::{Probe, Sighting};
use super::{Point, Touch};
use crate::engine::RunError;
use crate::source::Role;

/// How far a wire is made to move an edge, in units, to measure its speed.
pub(super) const TRIAL: f32 = 4.0;
/// In a shader so slow that its wires take longer than this, the unlikelier ones are left out.
const PATIENCE: Duration = Duration::from_secs(3);
/// How many wires are tried together, to rule them out at once.
const BATCH: usize = 16;

/// How one wire moves the edges of an outline.
#[derive(Clone)]
pub(super) struct Lever {
    pub wire: usize,
    /// A change that moves the fastest of them by about [`TRIAL`].
    pub step: f32,
    /// How far that moves each, in pixels along its normal.
    pub shifts: DVector<f32>,
    /// From 0 to 1: how well the edges keep their look.
    pub fidelity: f32,
}

impl Touch {
    /// The levers among `wires` on an outline, in source order.
    pub(super) fn levers(&self, hits: &[Hit], wires: &[usize]) -> Result<Vec<Lever>, RunError> {
        let mut wires = wires.to_vec();
        wires.retain(|&wire| !matches!(self.wire(wire).role, Role::Colour | Role::Count));
        wires.sort_by_key(|&wire| !self.is_length(wire));
        let (lines, patience) = (
            self.watch(outline::lines(hits))?,
            self.cancel.limited_to(Some(PATIENCE)),
        );
        let probes: Vec<Probe> = hits.iter().map(|hit| hit.probe.clone()).collect();
        let batches = wires.chunks(BATCH).take_while(|_| !patience.is_cancelled());
        let acting = batches.par_bridge().flat_map(|batch| lines.acting(batch));
        let mut levers: Vec<Lever> = acting
            .filter_map(|wire| self.lever(wire, &probes))
            .collect();
        levers.sort_by_key(|lever| lever.wire);
        Ok(levers)
    }

    /// Nothing says how fast a wire is, so its step is tuned until the edges move by a few pixels.
    fn lever(&self, wire: usize, probes: &[Probe]) -> Option<Lever> {
        let centres: Vec<Point> = probes.iter().map(|probe| probe.point).collect();
        let sight = |step| self.sight(&self.moved(wire, step), probes, &centres);
        let (wanted, nudge) = (TRIAL * self.unit(), self.nudge(wire));
        let (mut step, mut most) = (nudge / 4.0, 40.0 * nudge);
        let mut ahead = sight(step);
        for _ in 0..5 {
            let shifts = ahead.iter().flatten().map(|seen| seen.shift.abs());
            let farthest = shifts.fold(0.0, f32::max);
            let lost = ahead.iter().filter(|seen| seen.is_none()).count();
            let factor = if lost == probes.len() || lost > (probes.len() / 3).max(1) {
                most = step / 2.0;
                0.2
            } else {
                (wanted / farthest).min(8.0).min(most / step)
            };
            if (0.6..1.6).contains(&factor) {
                break;
            }
            step *= factor;
            ahead = sight(step);
        }
        // An edge that does not go back as it went forward was only mistaken for another.
        let both_ways = |pair: (&Option<Sighting>, Option<Sighting>)| {
            let (ahead, back) = ((*pair.0)?, pair.1?);
            let shift = (ahead.shift - back.shift) / 2.0;
            let is_steady = (ahead.shift + back.shift).abs() < 0.8 * shift.abs();
            (is_steady && shift.abs() > 0.1 * wanted).then_some((shift, ahead.cost.max(back.cost)))
        };
        let moves: Vec<_> = ahead.iter().zip(sight(-step)).map(both_ways).collect();
        let shifts = moves.iter().map(|moved| moved.map_or(0.0, |moved| moved.0));
        let shifts = DVector::from_iterator(moves.len(), shifts);
        let costs = moves.iter().flatten();
        let cost: f32 = costs.map(|(shift, cost)| shift.abs() * cost).sum();
        (shifts.amax() > 0.3 * wanted).then(|| Lever {
            wire,
            step,
            fidelity: 1.0 - cost / shifts.lp_norm(1),
            shifts,
        })
    }
}
