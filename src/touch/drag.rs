//! Keeps the edges that were grabbed under the pointer.
//!
//! The pointer is followed in strides that are short enough for the probes to find their edges
//! again. Each stride is one Gauss-Newton step, on speeds that are measured afresh.

use nalgebra::{DMatrix, DVector, Matrix2};

use super::grip::{Grip, TRIAL};
use super::probe::Probe;
use super::{Point, Touch, outline, rounded};
use crate::engine::RunError;

/// The longest stride, in units.
const STRIDE: f32 = 6.0;
/// The steps that are taken once the pointer has been reached.
const SETTLING: usize = 3;
/// What an edge counts for while it is hidden, and is taken to move as it last did.
const HIDDEN: f32 = 0.02;
/// The fraction of a unit that the digits of a value must tell apart.
const PRECISION: f32 = 0.1;

/// A shape or an edge in the hand.
pub struct Drag {
    /// Its values are those that the drag has reached.
    touch: Touch,
    start: Vec<f32>,
    probes: Vec<Probe>,
    wires: Vec<usize>,
    /// For each wire a small change, and in each column how far that moves each edge.
    steps: DVector<f32>,
    shifts: DMatrix<f32>,
    /// How far each edge has come along its normal, and how much it counts.
    travelled: DVector<f32>,
    weights: DVector<f32>,
    /// How far the pointer has been followed.
    goal: Point,
}

impl Touch {
    /// Takes hold of the edge within `reach` of a point, or else of the shape around it, or else of the
    /// nearest edge that can move. None if no free wire moves any of those.
    pub fn grab(&self, point: [f32; 2], reach: f32) -> Result<Option<Drag>, RunError> {
        let outline = self.outline(point.into())?;
        let rim = outline::rim(&outline, reach, self.unit());
        let nearest = &outline[..outline.len().min(1)];
        for hits in [&rim, &outline, nearest] {
            if let Some(grip) = self.grip(hits)? {
                return Ok(Some(Drag::new(self.clone(), grip)));
            }
        }
        Ok(None)
    }
}

impl Drag {
    fn new(touch: Touch, Grip { probes, levers }: Grip) -> Self {
        Self {
            start: touch.values.clone(),
            touch,
            wires: levers.iter().map(|lever| lever.wire).collect(),
            steps: DVector::from_iterator(levers.len(), levers.iter().map(|lever| lever.step)),
            shifts: DMatrix::from_fn(probes.len(), levers.len(), |probe, lever| {
                levers[lever].shifts[probe]
            }),
            travelled: DVector::zeros(probes.len()),
            weights: DVector::repeat(probes.len(), 1.0),
            probes,
            goal: Point::zeros(),
        }
    }

    /// Moves what was grabbed to `offset` from where it first was, or as near as its wires allow.
    pub fn pull(&mut self, offset: [f32; 2]) {
        let (offset, stride) = (Point::from(offset), STRIDE * self.touch.unit());
        let (from, strides) = (
            self.goal,
            ((offset - self.goal).norm() / stride) as usize + 1,
        );
        for taken in 1..strides + SETTLING {
            self.goal = from.lerp(&offset, (taken as f32 / strides as f32).min(1.0));
            self.step();
            self.measure();
        }
    }

    /// Each wire that is held, with no more digits than show. One that has hardly moved is as it was.
    pub fn changes(&self) -> Vec<(usize, f32)> {
        let change = |(place, &wire): (usize, &usize)| {
            let per_unit = self.touch.unit() * self.steps[place] / self.shifts.column(place).amax();
            let (start, value) = (self.start[wire], self.touch.values[wire]);
            match (value - start).abs() > 4.0 * PRECISION * per_unit {
                true => (
                    wire,
                    self.touch
                        .allowed(wire, rounded(value, PRECISION * per_unit)),
                ),
                false => (wire, start),
            }
        };
        self.wires.iter().enumerate().map(change).collect()
    }

    /// Where the edges that are held and in sight now are.
    pub fn handles(&self) -> Vec<[f32; 2]> {
        let centres = self.centres().into_iter().zip(&self.weights);
        let seen = centres.filter(|&(_, &weight)| weight > HIDDEN);
        seen.map(|(centre, _)| centre.into()).collect()
    }

    fn step(&mut self) {
        let wanted = DVector::from_fn(self.probes.len(), |probe, _| {
            self.probes[probe].normal.dot(&self.goal) - self.travelled[probe]
        });
        let weighted = DMatrix::from_diagonal(&self.weights) * &self.shifts;
        let mut curvature = weighted.tr_mul(&self.shifts);
        curvature.set_diagonal(&curvature.map_diagonal(|own| 1.001 * own + 1e-6));
        let Some(solver) = curvature.cholesky() else {
            return;
        };
        let amounts = solver.solve(&weighted.tr_mul(&wanted));
        let amounts = amounts.cap_magnitude(3.0 * STRIDE / TRIAL);
        for (place, &wire) in self.wires.iter().enumerate() {
            let (old, step) = (self.touch.values[wire], self.steps[place]);
            let new = self.touch.allowed(wire, old + amounts[place] * step);
            self.touch.values[wire] = new;
            self.travelled += self.shifts.column(place) * ((new - old) / step);
        }
    }

    /// Finds where the edges have gone, and how fast the wires now move them.
    fn measure(&mut self) {
        let (touch, centres) = (&self.touch, self.centres());
        let sight = |values: &[f32]| touch.sight(values, &self.probes, &centres);
        let (here, wires) = (sight(&touch.values), self.wires.iter().zip(&self.steps));
        let nudged = Vec::from_iter(wires.map(|(&wire, &step)| sight(&touch.moved(wire, step))));
        for (probe, here) in here.into_iter().enumerate() {
            let shift = |nudged: &Vec<Option<_>>| nudged[probe].zip(here);
            let pairs: Option<Vec<_>> = nudged.iter().map(shift).collect();
            let shifts = pairs.map(|pairs| {
                let shifts = pairs.iter().map(|(there, here)| there.shift - here.shift);
                DVector::from_iterator(pairs.len(), shifts).transpose()
            });
            // An edge that has stopped following is that of something in front.
            let known = self.shifts.row(probe);
            let shifts = shifts.filter(|shifts| (shifts - known).norm() < 0.7 * known.norm());
            self.weights[probe] = HIDDEN;
            if let Some((shifts, here)) = shifts.zip(here) {
                self.shifts.set_row(probe, &shifts);
                self.travelled[probe] += here.shift;
                self.weights[probe] = 1.0;
            }
        }
        // Perspective changes a wire's speed as it goes.
        for (place, mut shifts) in self.shifts.column_iter_mut().enumerate() {
            let factor = (TRIAL * self.touch.unit() / shifts.amax()).clamp(0.8, 1.25);
            shifts *= factor;
            self.steps[place] *= factor;
        }
    }

    /// Where each edge is expected. Along an edge nothing can be seen to move, so there the pointer decides.
    fn centres(&self) -> Vec<Point> {
        let slack = 1e-3 * self.weights.sum();
        let (mut spread, mut pull) = (Matrix2::identity() * slack, self.goal * slack);
        for (place, Probe { normal, .. }) in self.probes.iter().enumerate() {
            spread += self.weights[place] * normal * normal.transpose();
            pull += self.weights[place] * self.travelled[place] * normal;
        }
        let offset = spread
            .try_inverse()
            .map_or(self.goal, |inverse| inverse * pull);
        let centre = |(probe, travelled): (&Probe, &f32)| {
            probe.point + offset + (travelled - probe.normal.dot(&offset)) * probe.normal
        };
        self.probes
            .iter()
            .zip(&self.travelled)
            .map(centre)
            .collect()
    }
}
