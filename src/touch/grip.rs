//! Chooses the few wires that a drag changes.
//!
//! Each wire moves each edge of an outline at some speed. To shift the outline by `d`, an edge with the
//! normal `n` must move by `n·d`. Wires are taken greedily for how much of that they do, and for how
//! little else in the picture they disturb.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::lever::Lever;
use super::outline::Hit;
use super::probe::Probe;
use super::{Colour, Touch, Watch};
use crate::engine::RunError;
use crate::source::{Doubt, Role};

const MOST_WIRES: usize = 4;
/// The most wires whose effect on the rest of the picture is looked at.
const MOST_WEIGHED: usize = 48;
/// The least share of the motion that one wire must add, and that all must give together.
const LEAST_GAIN: f32 = 0.08;
const LEAST_TOTAL: f32 = 0.2;

/// Some edges, and the wires that move them.
pub(super) struct Grip {
    pub probes: Vec<Probe>,
    pub levers: Vec<Lever>,
}

impl Touch {
    /// Sets of free wires that shift these edges as one, the likeliest first. Each does without the
    /// leading wires of those before it. A rim or a corner is rather moved by resizing.
    pub(super) fn grips(&self, hits: &[Hit]) -> Result<impl Iterator<Item = Grip>, RunError> {
        let weights = DVector::from_fn(hits.len(), |hit, _| hits[hit].arc(self.unit()).powf(0.25));
        let weights = weights.normalize();
        let normals = DMatrix::from_fn(hits.len(), 2, |hit, axis| {
            weights[hit] * hits[hit].probe.normal[axis]
        });
        let direction = |lever: &Lever| lever.shifts.component_mul(&weights).normalize();

        // What is being moved keeps its size, and so does whatever frames it.
        let may_help = |&wire: &usize| hits.len() <= 2 || self.wire(wire).role != Role::Size;
        let mut levers = self.levers(hits, &Vec::from_iter(self.free_wires().filter(may_help)))?;
        let promise = |lever: &Lever| {
            let likelihood = if self.is_length(lever.wire) { 1.0 } else { 0.7 };
            normals.tr_mul(&direction(lever)).norm() * lever.fidelity * likelihood
        };
        levers.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        levers.truncate(MOST_WEIGHED);
        let overview = self.overview()?;
        let weigh = |lever: Lever| Candidate::new(&overview, hits, direction(&lever), lever);
        let mut candidates: Vec<Candidate> = levers.into_par_iter().map(weigh).collect();
        Ok(std::iter::from_fn(move || {
            let grip = self.choose(hits, &normals, candidates.clone())?;
            candidates.retain(|candidate| candidate.lever.wire != grip.levers[0].wire);
            Some(grip)
        }))
    }

    /// Each row of `normals` is that of a hit, times the hit's weight.
    fn choose(
        &self,
        hits: &[Hit],
        normals: &DMatrix<f32>,
        mut candidates: Vec<Candidate>,
    ) -> Option<Grip> {
        let (mut left, mut chosen) = (normals.clone(), Vec::<Candidate>::new());
        while chosen.len() < MOST_WIRES {
            // The edges of whatever lies in front belong to other wires, which act farther afield.
            let least_focus = chosen.first().map_or(0.0, |first| 0.4 * first.focus);
            let leader = chosen
                .first()
                .map(|first| self.wire(first.lever.wire).group);
            let score = |candidate: &Candidate| {
                let novelty = candidate.direction.norm_squared();
                let gain = left.tr_mul(&candidate.direction).norm_squared() / novelty;
                let is_useful = novelty > 0.1 && gain > LEAST_GAIN;
                // A shape is likeliest to be placed by the components of one vector.
                let group = self.wire(candidate.lever.wire).group;
                let is_in_group = |other: &&Candidate| self.wire(other.lever.wire).group == group;
                let is_mate = match leader {
                    Some(leader) => group == leader,
                    None => hits.len() > 2 && candidates.iter().filter(is_in_group).count() > 1,
                };
                let appeal = candidate.appeal * if is_mate { 2.0 } else { 1.0 };
                (is_useful && candidate.focus >= least_focus).then_some(gain * appeal)
            };
            let scored = candidates.iter().map(score).enumerate();
            let scored = scored.filter_map(|(place, score)| Some((place, score?)));
            let Some((best, _)) = scored.max_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            let best = candidates.swap_remove(best);
            let taken = best.direction.normalize();
            left -= &taken * taken.tr_mul(&left);
            for other in &mut candidates {
                other.direction -= &taken * taken.dot(&other.direction);
            }
            chosen.push(best);
        }

        let given = normals - left;
        let follows = |&hit: &usize| {
            given.row(hit).dot(&normals.row(hit)) > 0.1 * normals.row(hit).norm_squared()
        };
        let kept: Vec<usize> = (0..hits.len()).filter(follows).collect();
        let of_kept = |Candidate { lever, .. }| Lever {
            shifts: lever.shifts.select_rows(&kept),
            ..lever
        };
        (given.norm_squared() > LEAST_TOTAL).then(|| Grip {
            probes: kept.iter().map(|&hit| hits[hit].probe.clone()).collect(),
            levers: chosen.into_iter().map(of_kept).collect(),
        })
    }
}

#[derive(Clone)]
struct Candidate {
    lever: Lever,
    /// The part of its motion that the wires chosen so far cannot give.
    direction: DVector<f32>,
    /// The share of all that it changes which lies on the outline.
    focus: f32,
    appeal: f32,
}

impl Candidate {
    fn new(overview: &Watch, hits: &[Hit], direction: DVector<f32>, lever: Lever) -> Self {
        let (touch, is_resizing) = (overview.touch, hits.len() <= 2);
        let (wire, value) = (touch.wire(lever.wire), touch.values[lever.wire]);
        // The samples lie far apart, so the step is a long one.
        let changes = overview.changes(&touch.moved(lever.wire, 2.0 * lever.step));
        let sweep = |(hit, shift): (&Hit, &f32)| 2.0 * shift.abs() * hit.arc(touch.unit());
        let swept: f32 = hits.iter().zip(&lever.shifts).map(sweep).sum();
        // A change of shading that is faint beside the edges hardly counts.
        let contrast = hits.iter().map(|hit| hit.probe.contrast()).sum::<f32>() / hits.len() as f32;
        let plainness = |change: &Colour| (1.5 * change.norm() / contrast).min(1.0).powi(2);
        let changed = changes.iter().map(plainness).sum::<f32>().max(2.0) / changes.len() as f32;
        let focus = (swept / (changed * touch.extent().product())).min(1.0);
        // What a shape covers on one side as it moves, it uncovers on the other. Growth only covers.
        let gross: f32 = changes.iter().map(Colour::norm).sum();
        let growth = changes.iter().sum::<Colour>().norm() / gross.max(f32::EPSILON);
        let role = match (wire.role, is_resizing) {
            (Role::Size, true) => 2.0 + 2.0 * growth,
            (_, true) => 1.0 + growth,
            (Role::Position, false) => 1.5,
            (Role::Size | Role::Frequency | Role::Exponent, false) => 0.6,
            (_, false) => 1.0,
        };
        let standing = match wire.doubt {
            Some(Doubt::Strong) => 0.6,
            Some(Doubt::Slight) => 0.8,
            None if wire.is_named => 1.1,
            None => 1.0,
        };
        // A number that must double to move an edge a little is a detail of it, such as its softness.
        let is_offset = value == 0.0 || wire.role == Role::Position && !is_resizing;
        let strain = if is_offset {
            0.0
        } else {
            (lever.step / value).abs()
        };
        Candidate {
            appeal: focus.sqrt() * role * standing * lever.fidelity.powi(2)
                / (1.0 + strain.min(2.0)),
            lever,
            direction,
            focus,
        }
    }
}
