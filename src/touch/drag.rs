//! Keeps the edges that were grabbed under the pointer.
//!
//! The pointer is followed in strides that are short enough for the probes to find their edges
//! again. Each stride is one Gauss-Newton step, on speeds that are measured afresh.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector, Matrix2};

use super::grip::Grip;
use super::lever::TRIAL;
use super::probe::Probe;
use super::{Colour, Point, Touch, outline, rounded, scattered};
use crate::engine::{RunError, SIDE, TILE};

/// The longest stride, in units.
const STRIDE: f32 = 6.0;
/// The steps that are taken once the pointer has been reached.
const SETTLING: usize = 3;
/// What an edge counts for while it is hidden, and is taken to move as it last did.
const HIDDEN: f32 = 0.02;
/// The fraction of a unit that the digits of a value must tell apart.
const PRECISION: f32 = 0.1;

/// How far the edges may be pulled while none is in sight, in units.
const FARTHEST_BLIND: f32 = 18.0;
/// How far a grip is pulled to see whether it holds, in units, and how many are tried on each set of edges.
const REHEARSAL: f32 = 24.0;
const MOST_REHEARSED: usize = 10;
/// A grip that holds no better than this would only spoil the picture.
const LEAST_MERIT: f32 = 0.04;
/// What a grip's merit counts for, beside that of the likelier one before it.
const DISCOUNT: f32 = 0.94;

/// A shape or an edge in the hand.
#[derive(Clone)]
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
    /// While no edge is in sight, the drag as it was when one last was.
    last_seen: Option<Box<Drag>>,
    /// The drag before its first pull.
    origin: Option<Arc<Drag>>,
}

impl Touch {
    /// Takes hold of the edge within `reach` of a point, or else of the shape around it, or else of the
    /// nearest edge that can move. None if no free wire moves any of those.
    ///
    /// A wire that moves an edge a little may only scramble the picture further on, so each grip is
    /// rehearsed along the `heading` on which the pointer has set out.
    pub fn grab(
        &self,
        point: [f32; 2],
        reach: f32,
        heading: [f32; 2],
    ) -> Result<Option<Drag>, RunError> {
        let outline = self.outline(point.into())?;
        let rim = outline::rim(&outline, reach, self.unit());
        let nearest = &outline[..outline.len().min(1)];
        let heading = Point::from(heading)
            .try_normalize(0.0)
            .unwrap_or(Point::x());
        let (mut best, mut most, mut worth) = (None, LEAST_MERIT, 1.0);
        for hits in [&rim, &outline, nearest] {
            // However well a later grip held, it could not make up for being unlikelier.
            if hits.is_empty() || most >= worth {
                continue;
            }
            let mut own_worth = worth;
            for grip in self.grips(hits)?.take(MOST_REHEARSED) {
                let drag = Drag::new(self.clone(), grip);
                let merit = own_worth * drag.clone().rehearse(heading)?;
                if merit > most {
                    (best, most) = (Some(drag), merit);
                }
                own_worth *= DISCOUNT;
                if most >= own_worth {
                    break;
                }
            }
            worth *= 0.6;
        }
        Ok(best)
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
            last_seen: None,
            origin: None,
        }
    }

    /// Moves what was grabbed to `offset` from where it first was, or as near as its wires allow.
    pub fn pull(&mut self, offset: [f32; 2]) {
        let origin = self.origin.take().unwrap_or_else(|| self.clone().into());
        self.follow(offset.into());
        // Edges that were lost on a detour may be in sight all along the straight way.
        if self.is_blind() {
            let mut straight = Drag::clone(&origin);
            straight.follow(offset.into());
            if !straight.is_blind() && (straight.goal - self.goal).norm() < self.touch.unit() {
                *self = straight;
            }
        }
        self.origin = Some(origin);
    }

    fn is_blind(&self) -> bool {
        self.weights.max() == HIDDEN
    }

    fn follow(&mut self, offset: Point) {
        let stride = STRIDE * self.touch.unit();
        let (from, strides) = (
            self.goal,
            ((offset - self.goal).norm() / stride) as usize + 1,
        );
        for taken in 1..strides + SETTLING {
            self.goal = from.lerp(&offset, (taken as f32 / strides as f32).min(1.0));
            let before = self.last_seen.take().unwrap_or_else(|| self.clone().into());
            self.step();
            self.measure();
            // A place or a size goes on as it began, even behind something else. Other wires may do anything.
            if self.is_blind() && !self.wires.iter().all(|&wire| self.touch.is_length(wire)) {
                if (self.goal - before.goal).norm() > FARTHEST_BLIND * self.touch.unit() {
                    *self = *before;
                    return;
                }
                self.last_seen = Some(before);
            }
        }
    }

    /// From 0 to 1: how well the edges stay in sight on a short pull, and how like themselves they arrive.
    fn rehearse(mut self, heading: Point) -> Result<f32, RunError> {
        let (unit, began) = (self.touch.unit(), self.patches()?);
        // A lone edge can only be seen to move across itself.
        let heading = match &self.probes[..] {
            [edge] => edge.normal * edge.normal.dot(&heading).signum(),
            _ => heading,
        };
        let mut merit = 0.0;
        for share in [1.0 / 3.0, 2.0 / 3.0, 1.0] {
            self.follow(heading * share * REHEARSAL * unit);
            let ended = self.patches()?;
            let has_followed = self.goal.norm() > (share - 0.1) * REHEARSAL * unit;
            let likeness = |probe: usize| {
                let (began, ended) = (&began[probe], &ended[probe]);
                let mean = began.iter().sum::<Colour>() / began.len() as f32;
                let spread: f32 = began.iter().map(|old| (old - mean).norm_squared()).sum();
                let pairs = began.iter().zip(ended);
                let error: f32 = pairs.map(|(old, new)| (new - old).norm_squared()).sum();
                // A rim that grows also straightens a little, which is no fault.
                let likeness = (1.4 - 1.4 * error / spread.max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
                0.3 * self.weights[probe] + 0.7 * likeness
            };
            let count = self.probes.len();
            merit += f32::from(has_followed) * (0..count).map(likeness).sum::<f32>() / count as f32;
        }
        Ok(merit / 3.0)
    }

    /// The colours of a small square around each edge.
    fn patches(&self) -> Result<Vec<Vec<Colour>>, RunError> {
        let reach = Point::repeat(5.0 * self.touch.unit());
        let square = |centre: Point| scattered(centre - reach, 2.0 * reach, SIDE);
        let points = Vec::from_iter(self.centres().into_iter().flat_map(square));
        let colours = self.touch.colours(&self.touch.values, &points)?;
        Ok(colours.chunks(TILE).map(Vec::from).collect())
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
