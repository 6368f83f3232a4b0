//! The edges around a point: the first that each of a fan of rays meets.

use std::f32::consts::TAU;

use nalgebra::{Matrix2, Matrix2x4};

use super::probe::Probe;
use super::{Colour, Point, Touch};
use crate::engine::{RunError, TILE};

const RAYS: usize = 32;
/// Contrast is measured between samples this many units before and after a point.
const GAP: usize = 2;
/// The contrast that is surely an edge, and the least that a smooth picture may pass off as one.
const SURE: f32 = 0.06;
const FAINTEST: f32 = 0.002;
/// Two edges meet at a corner if the cosine between them is below this.
const CORNER: f32 = 0.8;

/// An edge as it is seen from a point.
#[derive(Clone)]
pub(super) struct Hit {
    pub probe: Probe,
    pub distance: f32,
    pub is_sharp: bool,
}

impl Hit {
    /// The length of outline that its ray stands for.
    pub fn arc(&self, unit: f32) -> f32 {
        self.distance.max(4.0 * unit) * TAU / RAYS as f32
    }
}

impl Touch {
    /// The edges that enclose a point, the nearest first.
    pub(super) fn outline(&self, from: Point) -> Result<Vec<Hit>, RunError> {
        let unit = self.unit();
        let rays: Vec<Vec<Point>> = fan().map(|towards| self.ray(from, towards)).collect();
        let colours = self.colours(&self.values, &rays.concat())?;
        let mut rest = &colours[..];
        let seen = rays.iter().filter_map(|ray| rest.split_off(..ray.len()));
        let seen: Vec<&[Colour]> = seen.collect();
        let mut strongest: Vec<f32> = (seen.iter())
            .map(|ray| contrasts(ray).into_iter().fold(0.0, f32::max))
            .collect();
        strongest.sort_by(f32::total_cmp);
        let least = (0.5 * strongest[RAYS * 3 / 4]).clamp(FAINTEST, SURE);

        let mut hits = vec![];
        for (ray, colours) in rays.iter().zip(seen) {
            let Some((at, is_sharp)) = first_edge(colours, least) else {
                continue;
            };
            let point = (ray[at] + ray[at + 1]) / 2.0;
            let spacing = if is_sharp { 0.5 * unit } else { 1.5 * unit };
            let ring = Vec::from_iter(fan().map(|towards| point + 5.0 * spacing * towards));
            let normal = steepest(&self.colours(&self.values, &ring)?);
            hits.push(Hit {
                probe: Probe::new(point, normal, spacing),
                distance: (point - from).norm(),
                is_sharp,
            });
        }
        let lines = self.colours(&self.values, &lines(&hits))?;
        for (hit, line) in hits.iter_mut().zip(lines.chunks(TILE)) {
            hit.probe.learn(line);
        }
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        Ok(hits)
    }

    /// Points a unit apart, from just behind `from` to the border of the picture.
    fn ray(&self, from: Point, towards: Point) -> Vec<Point> {
        let (unit, extent) = (self.unit(), self.extent());
        let point = |index: usize| from + (index as f32 - GAP as f32) * unit * towards;
        let is_inside = |point: Point| point.min() >= 0.0 && (extent - point).min() >= 0.0;
        let indices = (0..).take_while(|&index| index <= 2 * GAP || is_inside(point(index)));
        indices.map(point).collect()
    }
}

/// The samples of all the hits' probes, where they lie.
pub(super) fn lines(hits: &[Hit]) -> Vec<Point> {
    let line = |hit: &Hit| Vec::from_iter(hit.probe.line(hit.probe.point));
    hits.iter().flat_map(line).collect()
}

/// The sharp edges within `reach`: one for a rim, and two for a corner or for the sides of a thin line.
pub(super) fn rim(outline: &[Hit], reach: f32, unit: f32) -> Vec<Hit> {
    // A small shape keeps a middle to be moved by.
    let room = outline
        .get(RAYS - 1)
        .map_or(reach, |farthest| 0.25 * farthest.distance);
    let (reach, mut rim) = (reach.min(room.max(1.5 * unit)), Vec::<Hit>::new());
    for hit in (outline.iter()).filter(|hit| hit.is_sharp && hit.distance <= reach) {
        let is_another = |known: &Hit| {
            let (known, probe) = (&known.probe, &hit.probe);
            let cosine = known.normal.dot(&probe.normal);
            cosine.abs() < CORNER || cosine * known.rise().dot(&probe.rise()) < 0.0
        };
        if rim.len() < 2 && rim.iter().all(is_another) {
            rim.push(hit.clone());
        }
    }
    rim
}

fn fan() -> impl Iterator<Item = Point> {
    (0..RAYS).map(|index| {
        let (sine, cosine) = (TAU * index as f32 / RAYS as f32).sin_cos();
        Point::new(cosine, sine)
    })
}

fn contrasts(ray: &[Colour]) -> Vec<f32> {
    let across = |window: &[Colour]| (window[2 * GAP] - window[0]).norm();
    ray.windows(2 * GAP + 1).map(across).collect()
}

/// The sample after which a ray first changes most steeply, and whether that change is a sharp one.
fn first_edge(ray: &[Colour], least: f32) -> Option<(usize, bool)> {
    let contrasts = contrasts(ray);
    let is_peak = |&at: &usize| {
        contrasts[at] > least
            && contrasts
                .get(at + 1)
                .is_none_or(|&next| next <= contrasts[at])
    };
    let peak = (0..contrasts.len()).find(is_peak)?;
    let step = |at: usize| (ray[at + 1] - ray[at]).norm();
    let at = (peak..peak + 2 * GAP).max_by(|&a, &b| step(a).total_cmp(&step(b)))?;
    let around = at.saturating_sub(4 * GAP)..(at + 4 * GAP).min(ray.len() - 1);
    let usual = around.clone().map(step).sum::<f32>() / around.len() as f32;
    Some((at, step(at) > 2.0 * usual))
}

/// The direction in which the colours on a ring change most.
fn steepest(ring: &[Colour]) -> Point {
    let pulls = fan().zip(ring);
    let gradient: Matrix2x4<f32> = pulls.map(|(to, colour)| to * colour.transpose()).sum();
    let spread: Matrix2<f32> = gradient * gradient.transpose();
    let (sine, cosine) = (0.5 * (2.0 * spread.m12).atan2(spread.m11 - spread.m22)).sin_cos();
    Point::new(cosine, sine)
}
