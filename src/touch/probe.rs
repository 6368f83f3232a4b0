//! A line of samples across an edge, which finds that edge again when it has moved.

use super::{Colour, Point, Touch};
use crate::engine::TILE;

/// The samples on each side of the edge by which it is recognised.
const SIDE: usize = 8;
/// A match that costs more is some other edge.
const WORST_COST: f32 = 0.7;
/// What each sample of distance costs, so that of the repeats of a pattern the nearest wins.
const COST_OF_DISTANCE: f32 = 0.004;

#[derive(Clone)]
pub(super) struct Probe {
    pub point: Point,
    /// Of length 1, across the edge.
    pub normal: Point,
    /// From one sample to the next, in pixels.
    spacing: f32,
    /// The colours across the edge, when it was first seen.
    profile: Vec<Colour>,
}

/// Where a probe has found its edge.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    /// In pixels along the normal, from where it looked.
    pub shift: f32,
    /// From 0 for an edge that looks as it did.
    pub cost: f32,
}

impl Probe {
    /// A probe that has yet to [learn](Self::learn) its edge.
    pub fn new(point: Point, normal: Point, spacing: f32) -> Self {
        Self {
            point,
            normal,
            spacing,
            profile: vec![],
        }
    }

    /// The samples to draw when the edge is expected at `centre`. They fill one tile.
    pub fn line(&self, centre: Point) -> impl Iterator<Item = Point> {
        let along = |index: usize| (index as f32 - (TILE - 1) as f32 / 2.0) * self.spacing;
        (0..TILE).map(move |index| centre + along(index) * self.normal)
    }

    /// Takes the colours of the line through its own point.
    pub fn learn(&mut self, line: &[Colour]) {
        self.profile = line[TILE / 2 - SIDE..TILE / 2 + SIDE].to_vec();
    }

    /// How far the colours change across the edge, all told.
    pub fn contrast(&self) -> f32 {
        steps(&self.profile).iter().sum()
    }

    /// How the colour changes at the edge itself, along the normal.
    pub fn rise(&self) -> Colour {
        self.profile[SIDE + 2] - self.profile[SIDE - 3]
    }

    /// A shape moves over other things, so one side's colours may differ if the edge is as steep as it was.
    pub fn find(&self, line: &[Colour]) -> Option<Sighting> {
        let (known, seen) = (steps(&self.profile), steps(line));
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let contrast = self.contrast().powi(2) * SIDE as f32;
        let cost = |start: usize| {
            let seen = &seen[start..][..known.len()];
            let sizes = (dot(&known, &known) * dot(seen, seen)).sqrt();
            let unlike = 1.0 - dot(&known, seen) / sizes.max(f32::MIN_POSITIVE);
            let [before, after] = [0, SIDE].map(|first| {
                let apart = |at: usize| (line[start + at] - self.profile[at]).norm_squared();
                let error = 16.0 * (first..first + SIDE).map(apart).sum::<f32>();
                error / (error + contrast)
            });
            unlike + 0.7 * before.min(after) + 0.2 * before.max(after)
        };
        let costs: Vec<f32> = (0..=TILE - 2 * SIDE).map(cost).collect();
        let away = |start: usize| start as f32 - (TILE / 2 - SIDE) as f32;
        let price = |start: usize| costs[start] + COST_OF_DISTANCE * away(start).abs();
        let best = (0..costs.len()).min_by(|&a, &b| price(a).total_cmp(&price(b)))?;
        // The best at an end of the line is only on the way to a better one.
        let [low, cost, high] = [best.checked_sub(1)?, best, best + 1].map(|at| costs.get(at));
        let (low, cost, high) = (*low?, *cost?, *high?);
        let between = (low - high) / (2.0 * (low + high - 2.0 * cost)).max(f32::EPSILON);
        (cost < WORST_COST).then(|| Sighting {
            shift: (away(best) + between.clamp(-0.5, 0.5)) * self.spacing,
            cost,
        })
    }
}

fn steps(colours: &[Colour]) -> Vec<f32> {
    Vec::from_iter(colours.windows(2).map(|pair| (pair[1] - pair[0]).norm()))
}

impl Touch {
    /// Looks for the edge of each probe around the point that is given with it.
    pub(super) fn sight(
        &self,
        values: &[f32],
        probes: &[Probe],
        centres: &[Point],
    ) -> Vec<Option<Sighting>> {
        let lines = probes.iter().zip(centres);
        let points = Vec::from_iter(lines.flat_map(|(probe, &centre)| probe.line(centre)));
        match self.colours(values, &points) {
            Ok(colours) => (probes.iter().zip(colours.chunks(TILE)))
                .map(|(probe, line)| probe.find(line))
                .collect(),
            Err(_) => vec![None; probes.len()],
        }
    }
}
