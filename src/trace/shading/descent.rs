//! Least squares on the ramp and the two stops of one paint.

use kurbo::{Point, Vec2};
use nalgebra::{Matrix2, SMatrix, SVector, Vector2};

use super::{Sample, error};
use crate::trace::colour::{self, Colour};
use crate::trace::paint::{Paint, Ramp};

/// Six for the ramp, and then the two stops.
type Unknowns = SVector<f32, 14>;

/// Levenberg-Marquardt on one paint. Returns it with its error.
pub fn fit(
    mut paint: Paint,
    is_opaque: bool,
    samples: &[Sample],
    iterations: usize,
) -> (Paint, f64) {
    let (mut least, mut damping) = (
        error(&[paint], samples),
        if paint.ramp == Ramp::Flat { 1e-4 } else { 0.02 },
    );
    'descent: for _ in 0..iterations {
        let (mut matrix, mut gradient) = equations(&paint, samples);
        for (index, value) in (6..).zip(paint.stops.iter().flatten()) {
            let is_blocked = (*value <= 0.0 && gradient[index] > 0.0)
                || (*value >= 1.0 && gradient[index] < 0.0);
            if is_blocked || (is_opaque && index % 4 == 1) {
                matrix.row_mut(index).fill(0.0);
                matrix.column_mut(index).fill(0.0);
                gradient[index] = 0.0;
            }
        }
        for _ in 0..4 {
            let mut damped = matrix;
            let floor = 1e-4 * matrix.diagonal().max() + 1e-9;
            damped.set_diagonal(
                &matrix
                    .diagonal()
                    .map(|entry| entry + damping * (entry + floor)),
            );
            if let Some(factors) = damped.cholesky() {
                let moved = moved(&paint, -factors.solve(&gradient));
                let reached = error(&[moved], samples);
                if reached < least {
                    let has_settled = reached > 0.998 * least;
                    (paint, least, damping) = (moved, reached, (damping * 0.25).max(1e-4));
                    if has_settled {
                        break;
                    }
                    continue 'descent;
                }
            }
            damping *= 8.0;
        }
        break;
    }
    (paint, least)
}

fn equations(paint: &Paint, samples: &[Sample]) -> (SMatrix<f32, 14, 14>, Unknowns) {
    let (mut matrix, mut gradient) = (SMatrix::<f32, 14, 14>::zeros(), Unknowns::zeros());
    let change = paint.stops[1] - paint.stops[0];
    let mut tints = Matrix2::zeros();
    for sample in samples {
        let place = paint.ramp.at(sample.point);
        let share = place.clamp(0.0, 1.0) as f32;
        let (shares, rgba) = (
            Vector2::new(1.0 - share, share),
            paint.stops[0] + change * share,
        );
        let contrast = colour::premultiplied(rgba.xyz().push(1.0)) - sample.below;
        let miss = (sample.below + contrast * rgba.w - sample.wanted) * sample.weight;
        // The colour moves in three ways: along the ramp, with alpha, and in each channel alone.
        let (tint, weight) = (shares * rgba.w, sample.weight);
        tints += tint * tint.transpose() * weight;
        let towards_stops = |direction: Colour| {
            let (rgb, alpha) = (direction.xyz(), direction.dot(&contrast));
            let stop = |end: usize| (rgb * tint[end]).push(alpha * shares[end]);
            let mut both = SVector::<f32, 8>::zeros();
            both.fixed_rows_mut::<4>(0).copy_from(&stop(0));
            both.fixed_rows_mut::<4>(4).copy_from(&stop(1));
            both
        };
        let mut stops = gradient.fixed_rows_mut::<8>(6);
        stops += towards_stops(miss);
        let with_alpha = towards_stops(contrast * weight);
        for end in 0..2 {
            let mut column = matrix.fixed_view_mut::<8, 1>(6, 9 + 4 * end);
            column += with_alpha * shares[end];
        }
        if place > 0.0 && place < 1.0 {
            let along = contrast * change.w + (change.xyz() * rgba.w).push(0.0);
            let slopes = ramp_slopes(&paint.ramp, sample.point, place);
            let mut ramp = gradient.fixed_rows_mut::<6>(0);
            ramp += slopes * along.dot(&miss);
            let mut own = matrix.fixed_view_mut::<6, 6>(0, 0);
            own += slopes * (slopes * (weight * along.norm_squared())).transpose();
            let mut mixed = matrix.fixed_view_mut::<8, 6>(6, 0);
            mixed += towards_stops(along * weight) * slopes.transpose();
        }
    }
    for (end, alpha) in [9, 13].into_iter().enumerate() {
        (6..14).for_each(|other| matrix[(alpha, other)] = matrix[(other, alpha)]);
        for (other, channel) in (0..2).flat_map(|other| (0..3).map(move |channel| (other, channel)))
        {
            matrix[(6 + 4 * end + channel, 6 + 4 * other + channel)] = tints[(end, other)];
        }
    }
    matrix.fill_upper_triangle_with_lower_triangle();
    (matrix, gradient)
}

/// How the place on a ramp changes with its unknowns. Each is a share of the ramp's own size, as `moved` takes them.
fn ramp_slopes(ramp: &Ramp, point: Point, place: f64) -> SVector<f32, 6> {
    let slopes = match *ramp {
        Ramp::Flat => [0.0; 6],
        Ramp::Linear { start, along } => [
            -1.0,
            0.0,
            -place,
            along.cross(point - start) / along.hypot2(),
            0.0,
            0.0,
        ],
        Ramp::Radial {
            centre,
            axis,
            squash,
            inner,
        } => {
            let away = (point - centre) / axis.hypot2();
            let (u, v) = (axis.dot(away), axis.cross(away) * squash);
            let scale = -1.0 / ((u * u + v * v).sqrt().max(1e-6) * (1.0 - inner));
            let turn = u * v * (squash - 1.0 / squash);
            [
                u * scale,
                v * scale,
                u * u * scale,
                v * v * scale,
                turn * scale,
                (place - 1.0) / (1.0 - inner),
            ]
        }
    };
    SVector::from(slopes.map(|slope| slope as f32))
}

fn moved(paint: &Paint, step: Unknowns) -> Paint {
    let [a, b, c, d, e, f] = std::array::from_fn(|index| f64::from(step[index]).clamp(-0.7, 0.7));
    let turned = |axis: Vec2, growth: f64, angle: f64| {
        Vec2::from_angle(axis.atan2() + angle) * (axis.length() * growth.exp()).clamp(1.0, 1e4)
    };
    let ramp = match paint.ramp {
        Ramp::Flat => Ramp::Flat,
        Ramp::Linear { start, along } => Ramp::Linear {
            start: start + along * a,
            along: turned(along, c, d),
        },
        Ramp::Radial {
            centre,
            axis,
            squash,
            inner,
        } => Ramp::Radial {
            centre: centre + axis * a + axis.turn_90() * (b / squash),
            axis: turned(axis, c, e),
            squash: (squash * (c - d).exp()).clamp(0.03, 30.0),
            inner: (inner + f).clamp(0.0, 0.97),
        },
    };
    let stop = |end: usize| {
        (paint.stops[end] + step.fixed_rows::<4>(6 + 4 * end)).map(|part| part.clamp(0.0, 1.0))
    };
    Paint {
        ramp,
        stops: [stop(0), stop(usize::from(ramp != Ramp::Flat))],
    }
}
