//! What each pixel asks of one shape's outline, and the least-squares fit of a figure to that.
//!
//! With all other shapes and all paints held still, a pixel's error is a parabola in the share of
//! it that the shape covers. Where the shape is hidden the parabola is flat, so an outline is free there.

use kurbo::{Point, Vec2};
use nalgebra::{DMatrix, DVector, Matrix2, Vector2};

use crate::trace::coverage::{Stretch, walk};
use crate::trace::grid::{Grid, Window};

/// What it costs for an outline to overlap itself or turn inside out, even where that is hidden.
const TANGLE_WEIGHT: f32 = 0.02;

#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// The error at a coverage `c` is `weight * c² - 2 * pull * c`, and a constant.
    pub weight: f32,
    pub pull: f32,
    pub winding: f32,
}

impl Demand {
    fn error(self, winding: f32) -> f32 {
        let cover = winding.clamp(0.0, 1.0);
        let tangle = winding - cover;
        (self.weight * cover - 2.0 * self.pull) * cover
            + (self.weight + TANGLE_WEIGHT) * tangle * tangle
    }

    /// Half the slope of the error.
    fn slope(self, winding: f32) -> f32 {
        let tangle = winding - winding.clamp(0.0, 1.0);
        if tangle.abs() < 1e-3 {
            self.weight * winding - self.pull
        } else {
            (self.weight + TANGLE_WEIGHT) * tangle
        }
    }
}

/// Half the gradient, and half the Hessian, of the error with respect to one vertex.
#[derive(Clone, Copy, Default)]
pub struct Strain {
    pub slope: Vector2<f64>,
    pub stiffness: Matrix2<f64>,
}

/// A part of an outline that some numbers describe.
pub trait Figure: Sized {
    fn polyline(&self) -> Vec<Point>;
    /// What it costs apart from its error, in the price of a number.
    fn cost(&self) -> f64;
    /// Gauss-Newton's matrix and gradient, given the strain on each vertex of the polyline.
    fn equations(&self, strains: &[Strain], price: f64) -> (DMatrix<f64>, DVector<f64>);
    fn moved(&self, step: &[f64]) -> Self;
}

/// The stretches of a polyline that is to be replaced.
pub struct Lifted(Vec<Stretch>);

impl Lifted {
    pub fn new(polyline: &[Point]) -> Lifted {
        let mut stretches = Vec::with_capacity(4 * polyline.len());
        for edge in polyline.windows(2) {
            walk(edge[0], edge[1], |stretch| stretches.push(stretch));
        }
        Lifted(stretches)
    }
}

pub struct Field {
    demands: Grid<Demand>,
    /// The squared error that one number is worth.
    pub price: f64,
    /// The change of winding that is on trial, and the columns that it touches in each row.
    change: Grid<f32>,
    spans: Vec<(i32, i32)>,
    rows: (i32, i32),
    /// The stretches on trial, each with the number of its edge.
    stretches: Vec<(usize, Stretch)>,
}

const UNTOUCHED: (i32, i32) = (i32::MAX, i32::MIN);

impl Field {
    pub fn new(demands: Grid<Demand>, price: f64) -> Field {
        let window = demands.window;
        Field {
            demands,
            price,
            change: Grid::filled(
                Window {
                    right: window.right + 1,
                    ..window
                },
                0.0,
            ),
            spans: vec![UNTOUCHED; window.height()],
            rows: UNTOUCHED,
            stretches: vec![],
        }
    }

    /// Moves a figure that stands in for `old` to where the error is least, by Levenberg-Marquardt.
    /// Returns it with its cost plus the change in error, if that comes below `bar`.
    pub fn fit<F: Figure>(
        &mut self,
        old: &Lifted,
        mut figure: F,
        bar: f64,
        iterations: usize,
    ) -> Option<(F, f64)> {
        let mut polyline = figure.polyline();
        let mut total = self.error_change(old, &polyline)? + self.price * figure.cost();
        let mut damping = 0.02;
        'descent: for iteration in 0..iterations {
            let (matrix, gradient) = figure.equations(&self.strains(&polyline), self.price);
            let scale = matrix.diagonal().mean() + self.price;
            for _ in 0..4 {
                let mut damped = matrix.clone();
                (0..gradient.len())
                    .for_each(|i| damped[(i, i)] += damping * (0.1 * scale + matrix[(i, i)]));
                let Some(factors) = damped.cholesky() else {
                    break;
                };
                let step = -factors.solve(&gradient);
                let promised = -step.dot(&gradient);
                let is_hopeless = iteration > 0 && total - 8.0 * promised > bar;
                if promised < 0.01 * self.price || is_hopeless {
                    break;
                }
                let moved = figure.moved(step.as_slice());
                let outline = moved.polyline();
                let reached = self
                    .error_change(old, &outline)
                    .map(|change| change + self.price * moved.cost());
                if let Some(reached) = reached.filter(|&reached| reached < total) {
                    (figure, polyline, total) = (moved, outline, reached);
                    damping *= 0.2;
                    continue 'descent;
                }
                damping = (damping * 8.0).max(0.01);
            }
            break;
        }
        (total < bar).then_some((figure, total))
    }

    /// How much the error grows if `new` takes the place of `old`, unless it leaves the window.
    pub fn error_change(&mut self, old: &Lifted, new: &[Point]) -> Option<f64> {
        let room = self.demands.window.grown(8).rect();
        if !new.iter().all(|&point| room.contains(point)) {
            return None;
        }
        self.clear();
        old.0.iter().for_each(|stretch| self.add(stretch, -1.0));
        let mut is_inside = true;
        let window = self.demands.window;
        for (index, edge) in new.windows(2).enumerate() {
            walk(edge[0], edge[1], |stretch| {
                is_inside &= window.contains(stretch.pixel);
                self.add(&stretch, 1.0);
                self.stretches.push((index, stretch));
            });
        }
        let mut total = 0.0;
        for y in self.rows.0..=self.rows.1 {
            let (first, last) = self.spans[(y - window.top) as usize];
            let (mut sum, mut error) = (0.0, 0.0);
            for x in first..=last {
                sum += self.change[(x, y)];
                self.change[(x, y)] = sum;
                if sum.abs() > 1e-5 {
                    let demand = self.demands[(x, y)];
                    error += demand.error(demand.winding + sum) - demand.error(demand.winding);
                }
            }
            total += f64::from(error);
        }
        is_inside.then_some(total)
    }

    pub fn replace(&mut self, old: &Lifted, new: &[Point]) {
        self.error_change(old, new);
        for y in self.rows.0..=self.rows.1 {
            let (first, last) = self.spans[(y - self.demands.window.top) as usize];
            (first..=last).for_each(|x| self.demands[(x, y)].winding += self.change[(x, y)]);
        }
    }

    /// The strain on each vertex of the polyline that was tried last.
    fn strains(&self, polyline: &[Point]) -> Vec<Strain> {
        let mut strains = vec![Strain::default(); polyline.len()];
        for stretches in self.stretches.chunk_by(|a, b| a.0 == b.0) {
            let edge = stretches[0].0;
            let (mut slopes, mut weights) = ([0.0; 2], [0.0; 2]);
            for (
                _,
                Stretch {
                    pixel,
                    middle,
                    share,
                    ..
                },
            ) in stretches
            {
                let demand = self.demands[*pixel];
                let slope = demand.slope(demand.winding + self.change[*pixel]);
                for (end, part) in [share * (1.0 - middle), share * middle]
                    .into_iter()
                    .enumerate()
                {
                    slopes[end] += part * slope;
                    weights[end] += part * demand.weight;
                }
            }
            let along: Vec2 = polyline[edge + 1] - polyline[edge];
            let outward = Vector2::new(along.y, -along.x);
            let stiffness = outward * outward.transpose() / (along.length() + 1e-9);
            for end in 0..2 {
                strains[edge + end].slope += outward * f64::from(slopes[end]);
                strains[edge + end].stiffness += stiffness * f64::from(weights[end]);
            }
        }
        strains
    }

    fn add(&mut self, stretch: &Stretch, sign: f32) {
        let (window, (x, y)) = (self.demands.window, stretch.pixel);
        if window.contains(stretch.pixel) {
            self.change[(x, y)] += sign * stretch.here;
            self.change[(x + 1, y)] += sign * stretch.beyond;
            let span = &mut self.spans[(y - window.top) as usize];
            *span = (span.0.min(x), span.1.max(x));
            self.rows = (self.rows.0.min(y), self.rows.1.max(y));
        }
    }

    fn clear(&mut self) {
        let (top, bottom) = std::mem::replace(&mut self.rows, UNTOUCHED);
        for y in top..=bottom {
            let (first, last) = std::mem::replace(
                &mut self.spans[(y - self.demands.window.top) as usize],
                UNTOUCHED,
            );
            (first..=last + 1).for_each(|x| self.change[(x, y)] = 0.0);
        }
        self.stretches.clear();
    }
}
