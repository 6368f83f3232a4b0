//! The exact share of each pixel that a polygon covers.
//!
//! Each stretch of an edge leaves its signed height in the pixel that it crosses and in the next.
//! Summed along a row, those give the winding number averaged over each pixel.

use kurbo::Point;

use super::grid::{Grid, Pixel, Window};

/// The part of an edge that lies in one pixel.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub pixel: Pixel,
    /// Where its middle lies on the edge, from 0 to 1, and the share of the edge that it takes.
    pub middle: f32,
    pub share: f32,
    /// What it adds to the winding of its own pixel, and then to that of all on its right.
    pub here: f32,
    pub beyond: f32,
}

/// Cuts an edge at the pixels' borders. An outline that runs clockwise on screen winds by +1.
pub fn walk(from: Point, to: Point, mut visit: impl FnMut(Stretch)) {
    let along = to - from;
    let axis = |start: f64, change: f64| {
        let cell = start.floor();
        let gap = if change > 0.0 {
            cell + 1.0 - start
        } else {
            start - cell
        };
        let period = 1.0 / change.abs().max(1e-12);
        let next = if change == 0.0 {
            f64::MAX
        } else {
            gap * period
        };
        (cell as i32, if change > 0.0 { 1 } else { -1 }, next, period)
    };
    let (mut x, step_x, mut next_x, period_x) = axis(from.x, along.x);
    let (mut y, step_y, mut next_y, period_y) = axis(from.y, along.y);
    let mut start = 0.0;
    while start < 1.0 {
        let end = next_x.min(next_y).min(1.0);
        let middle = 0.5 * (start + end);
        let height = (start - end) * along.y;
        let on_left = from.x + middle * along.x - f64::from(x);
        visit(Stretch {
            pixel: (x, y),
            middle: middle as f32,
            share: (end - start) as f32,
            here: (height * (1.0 - on_left)) as f32,
            beyond: (height * on_left) as f32,
        });
        if next_x < next_y {
            (x, next_x) = (x + step_x, next_x + period_x);
        } else {
            (y, next_y) = (y + step_y, next_y + period_y);
        }
        start = end;
    }
}

/// The mean winding number of closed polylines in each pixel of a window.
pub fn winding(window: Window, polylines: impl IntoIterator<Item = Vec<Point>>) -> Grid<f32> {
    let mut grid = Grid::filled(window, 0.0);
    if window.area() == 0 {
        return grid;
    }
    for polyline in polylines {
        for edge in polyline.windows(2) {
            walk(
                edge[0],
                edge[1],
                |Stretch {
                     pixel: (x, y),
                     here,
                     beyond,
                     ..
                 }| {
                    for (x, change) in [(x, here), (x + 1, beyond)] {
                        if x < window.right && window.rows().contains(&y) {
                            grid[(x.max(window.left), y)] += change;
                        }
                    }
                },
            );
        }
    }
    for row in grid.values.chunks_mut(window.width()) {
        let mut sum = 0.0;
        for value in row {
            sum += *value;
            // Rounding must not leave a trace of ink along the rest of the row.
            *value = if (sum - sum.round()).abs() < 1e-4 {
                sum.round()
            } else {
                sum
            };
        }
    }
    grid
}

/// Pixels of one row that a shape covers equally.
#[derive(Clone, Copy)]
pub struct Run {
    pub row: i32,
    pub left: i32,
    pub right: i32,
    pub cover: f32,
}

/// What closed polylines cover by the nonzero rule, row by row.
pub fn runs(window: Window, polylines: impl IntoIterator<Item = Vec<Point>>) -> Vec<Run> {
    let (grid, mut runs) = (winding(window, polylines), vec![]);
    for (row, values) in window.rows().zip(grid.values.chunks(window.width().max(1))) {
        let mut left = window.left;
        for equal in values.chunk_by(|a, b| a == b) {
            let (right, cover) = (left + equal.len() as i32, equal[0].abs().min(1.0));
            runs.extend((cover > 0.0).then_some(Run {
                row,
                left,
                right,
                cover,
            }));
            left = right;
        }
    }
    runs
}
