//! Which wires draw a spot or a region, and how much each matters.

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Colour, NUDGE, OVERVIEW, Point, Touch, rounded, scattered};
use crate::engine::RunError;
use crate::source::Role;

/// The most wires that are named for a spot, and the least that one must matter beside the first.
const MOST_RANKED: usize = 16;
const LEAST_RANKED: f32 = 0.03;
/// The share of a wire's effect that must lie in a region for the wire to be that region's.
const OWN_SHARE: f32 = 0.3;

impl Touch {
    /// The wires that colour a spot or place the edges around it, free or locked, the foremost first.
    pub fn spot(&self, point: [f32; 2]) -> Result<Vec<usize>, RunError> {
        let (point, reach) = (Point::from(point), Point::repeat(2.0 * self.unit()));
        let reached = |&wire: &usize| Touch::reaches(self.wire(wire), self.free[wire]);
        let wires: Vec<usize> = (0..self.values.len()).filter(reached).collect();
        let (near, overview) = (
            self.watch(scattered(point - reach, 2.0 * reach, 8))?,
            self.overview()?,
        );
        let mut scores = vec![0.0; self.values.len()];
        for wire in near.acting(&wires) {
            let changes = near.changes(&self.moved(wire, self.nudge(wire)));
            let change = changes.iter().map(Colour::norm).sum::<f32>() / changes.len() as f32;
            scores[wire] = (change / NUDGE).min(1.0);
        }
        for lever in self.levers(&self.outline(point)?, &wires)? {
            let moved = lever.shifts.iter().filter(|&&shift| shift != 0.0).count();
            let share = moved as f32 / lever.shifts.len() as f32;
            scores[lever.wire] = scores[lever.wire].max(0.8 * share);
        }
        // A wire that draws much else says less about this spot, and a locked one is of less use.
        let scored = scores
            .into_par_iter()
            .enumerate()
            .filter(|scored| scored.1 > 0.0);
        let discounted = |(wire, score): (usize, f32)| {
            let worth = if self.free[wire] { 1.0 } else { 0.4 };
            (wire, worth * score / (1.0 + 2.0 * overview.share(wire)))
        };
        let mut scored: Vec<(usize, f32)> = scored.map(discounted).collect();
        // The channels of a colour stay together.
        let group = |wire: usize| self.wire(wire).colour.map(|_| self.wire(wire).group);
        for colour in scored.chunk_by_mut(|a, b| group(a.0).is_some() && group(a.0) == group(b.0)) {
            let best = colour.iter().map(|scored| scored.1).fold(0.0, f32::max);
            colour.iter_mut().for_each(|scored| scored.1 = best);
        }
        let ranked = descending(scored);
        let least = ranked.first().map_or(0.0, |first| LEAST_RANKED * first.1);
        let ranked = ranked.into_iter().take_while(|scored| scored.1 >= least);
        Ok(ranked.take(MOST_RANKED).map(|scored| scored.0).collect())
    }

    /// New values for the free colour that does most to draw a spot, with which the spot shows `wanted` as
    /// nearly as it can. Light and gamma are allowed for. There are none if no free colour acts there.
    pub fn recolour(
        &self,
        point: [f32; 2],
        wanted: [f32; 3],
    ) -> Result<Vec<(usize, f32)>, RunError> {
        let spot = self.watch(vec![point.into()])?;
        let is_colour = |&wire: &usize| self.wire(wire).role == Role::Colour;
        let colours: Vec<usize> = self.free_wires().filter(is_colour).collect();
        let acting = spot.acting(&colours);
        let mates = |wire: usize| {
            let is_mate = move |&other: &usize| self.wire(other).group == self.wire(wire).group;
            Vec::from_iter(colours.iter().copied().filter(is_mate))
        };
        // A light tints the spot as much as its paint does, but tints much else too.
        let overview = self.overview()?;
        let claim = |&wire: &usize| {
            let own = |wire: usize| spot.share(wire);
            let spread = overview.share(wire) / own(wire).max(f32::EPSILON);
            (
                wire,
                mates(wire).into_iter().map(own).sum::<f32>() / (1.0 + 3.0 * spread),
            )
        };
        let Some(&(first, _)) = descending(acting.par_iter().map(claim).collect()).first() else {
            return Ok(vec![]);
        };

        let (wires, mut touch) = (mates(first), self.clone());
        for _ in 0..12 {
            let spot = touch.watch(vec![point.into()])?;
            let steps: Vec<f32> = wires.iter().map(|&wire| touch.nudge(wire)).collect();
            let change = |(&wire, &step)| spot.changes(&touch.moved(wire, step))[0];
            let changes: Vec<Colour> = wires.iter().zip(&steps).map(change).collect();
            let slopes = DMatrix::from_fn(3, wires.len(), |channel, place| changes[place][channel]);
            let lack = DVector::from_fn(3, |channel, _| wanted[channel] - spot.colours[0][channel]);
            let amounts = slopes.svd(true, true).solve(&lack, 1e-4);
            for ((&wire, step), amount) in wires.iter().zip(steps).zip(amounts.iter().flatten()) {
                // Short steps, since a channel that overshoots into a clamp cannot be seen to come back.
                let value = touch.values[wire] + amount.clamp(-4.0, 4.0) * step;
                touch.values[wire] = self.allowed(wire, value);
            }
        }
        let change = |wire: usize| {
            let tolerance = 0.0005 * self.wire(wire).unit.unwrap_or(1.0);
            (
                wire,
                self.allowed(wire, rounded(touch.values[wire], tolerance)),
            )
        };
        Ok(wires.into_iter().map(change).collect())
    }

    /// The free wires that act mainly within a region, or failing that, those that do so most.
    pub fn within(&self, holds: impl Fn([f32; 2]) -> bool) -> Result<Vec<usize>, RunError> {
        // The region is sampled more finely than the rest, or a small one might be missed.
        let mut inside = scattered(Point::zeros(), self.extent(), 8 * OVERVIEW);
        inside.retain(|&point| holds(point.into()));
        let area = inside.len() as f32 / (8 * OVERVIEW).pow(2) as f32;
        let stride = inside.len() / OVERVIEW.pow(2) + 1;
        let inside = self.watch(inside.into_iter().step_by(stride).collect())?;
        let mut outside = scattered(Point::zeros(), self.extent(), OVERVIEW);
        outside.retain(|&point| !holds(point.into()));
        let outside = self.watch(outside)?;
        let own_share = |wire: usize| {
            let [own, other] = [&inside, &outside].map(|part| part.share(wire));
            let (own, other) = (own * area, other * (1.0 - area));
            (wire, own / (own + other).max(f32::MIN_POSITIVE))
        };
        let acting = inside.acting(&Vec::from_iter(self.free_wires()));
        let shares: Vec<_> = acting.into_par_iter().map(own_share).collect();
        let most = shares.iter().map(|share| share.1).fold(0.0, f32::max);
        let own = shares.iter().filter(|share| share.1 >= OWN_SHARE * most);
        // A stroke that crosses a shape's sides is about its top too.
        let groups = FxHashSet::from_iter(own.map(|share| self.wire(share.0).group));
        Ok(Vec::from_iter(
            self.free_wires()
                .filter(|&wire| groups.contains(&self.wire(wire).group)),
        ))
    }

    /// The wires that differ from `earlier`, with first the one whose return would change the picture most.
    pub fn by_effect(&self, earlier: &[f32]) -> Result<Vec<usize>, RunError> {
        let overview = self.overview()?;
        let effect = |wire: usize| {
            let changes = overview.changes(&self.moved(wire, earlier[wire] - self.values[wire]));
            (wire, changes.iter().map(Colour::norm_squared).sum())
        };
        let wires = (0..self.values.len()).into_par_iter();
        let moved = wires.filter(|&wire| earlier[wire] != self.values[wire]);
        let ranked = descending(moved.map(effect).collect());
        Ok(ranked.into_iter().map(|scored| scored.0).collect())
    }
}

fn descending(mut scored: Vec<(usize, f32)>) -> Vec<(usize, f32)> {
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    scored
}
