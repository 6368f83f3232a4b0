//! The borders of a set of pixels, as polygons.

use kurbo::{Line, ParamCurveNearest, Point};

use super::grid::{Grid, Pixel, SIDES, Window};

/// How far a first outline may stray from the steps of the pixels.
const TOLERANCE: f64 = 0.6;

/// Each border as the corners of pixels that it passes, clockwise round the set.
pub fn rings(mask: &Grid<bool>) -> Vec<Vec<Pixel>> {
    let is_in = |pixel| mask.get(pixel) == Some(true);
    let (mut is_traced, mut rings) = (Grid::filled(mask.window, false), vec![]);
    for start in mask.window.pixels() {
        if !mask[start] || is_traced[start] || is_in((start.0, start.1 - 1)) {
            continue;
        }
        let (mut ring, mut corner, mut heading) = (vec![], start, 0);
        while ring.is_empty() || (corner, heading) != (start, 0) {
            if heading == 0 {
                is_traced[corner] = true;
            }
            ring.push(corner);
            let (x, y) = (corner.0 + SIDES[heading].0, corner.1 + SIDES[heading].1);
            // The pixel ahead on the right, for each heading.
            let ahead = [(x, y), (x - 1, y), (x - 1, y - 1), (x, y - 1)];
            // Where two pixels touch at a corner, the rarer kind nearby is a thin line, and stays whole.
            let is_rare = || {
                Window {
                    left: x,
                    top: y,
                    right: x,
                    bottom: y,
                }
                .grown(2)
                .pixels()
                .filter(|&near| is_in(near))
                .count()
                    <= 8
            };
            heading = match (is_in(ahead[(heading + 3) % 4]), is_in(ahead[heading])) {
                (true, on_right) if on_right || is_rare() => (heading + 3) % 4,
                (false, true) => heading,
                _ => (heading + 1) % 4,
            };
            corner = (x, y);
        }
        rings.push(ring);
    }
    rings
}

fn point((x, y): Pixel) -> Point {
    Point::new(x.into(), y.into())
}

/// A ring exactly, by its turns alone.
pub fn corners(ring: &[Pixel]) -> Vec<Point> {
    let at = |index: usize| point(ring[index % ring.len()]);
    (0..ring.len())
        .filter(|&index| at(index).midpoint(at(index + 2)) != at(index + 1))
        .map(|index| at(index + 1))
        .collect()
}

/// A ring without its steps, by Douglas and Peucker's rule.
pub fn polygon(ring: &[Pixel]) -> Vec<Point> {
    let middles: Vec<Point> = (0..=ring.len())
        .map(|index| {
            point(ring[index % ring.len()]).midpoint(point(ring[(index + 1) % ring.len()]))
        })
        .collect();
    let quarter = |index: usize| index * ring.len() / 4;
    let mut open: Vec<(usize, usize)> = (0..4)
        .rev()
        .map(|index| (quarter(index), quarter(index + 1)))
        .collect();
    let mut polygon = vec![];
    while let Some((first, last)) = open.pop() {
        let chord = Line::new(middles[first], middles[last]);
        let strays =
            (first + 1..last).map(|index| (index, chord.nearest(middles[index], 0.0).distance_sq));
        match strays.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((index, stray)) if stray > TOLERANCE * TOLERANCE => {
                open.extend([(index, last), (first, index)])
            }
            _ => polygon.push(middles[first]),
        }
    }
    polygon
}
