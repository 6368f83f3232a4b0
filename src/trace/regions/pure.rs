//! Tells the pixels that show one colour from those that antialiasing has blended.

use crate::trace::colour::{Colour, unmix};
use crate::trace::grid::{Grid, Pixel, Window};

/// For each pixel, the pure pixel whose colour it mostly shows: itself, or one nearby.
pub fn sources(colours: &Grid<Colour>, edge: f32) -> Grid<Pixel> {
    let is_pure = Grid::in_parallel(colours.window, |pixel| !is_blend(colours, pixel, edge));
    Grid::in_parallel(colours.window, |pixel| {
        if is_pure[pixel] {
            pixel
        } else {
            source(colours, &is_pure, pixel)
        }
    })
}

/// A blend lies between its neighbours on two opposite sides. The crest of a thin line does not.
fn is_blend(colours: &Grid<Colour>, (x, y): Pixel, edge: f32) -> bool {
    let (own, mut slope, mut crest) = (colours[(x, y)], 0.0, 0.0_f32);
    for (dx, dy) in [(1, 0), (0, 1), (1, 1), (1, -1)] {
        let at = |steps: i32| colours.nearest((x + steps * dx, y + steps * dy)) - own;
        let a = at(-1);
        if a == Colour::zeros() {
            continue;
        }
        let b = at(1);
        let least = a.norm_squared().min(b.norm_squared()).sqrt();
        if a.dot(&b) > 0.0 {
            crest = crest.max(least);
        } else if least > 0.15 * edge {
            let step = (b - a).norm();
            // Shading climbs as steeply farther out on one side at least, and an edge on neither.
            let goes_on =
                |way: i32| (at(3 * way) - at(way) - (b - a) * way as f32).norm() < 0.4 * step;
            if step > edge && step > 0.5 * (at(3) - at(-3)).norm() && !goes_on(1) && !goes_on(-1) {
                slope = step.max(slope);
            }
        }
    }
    slope > 1.5 * crest
}

/// Of the two pure pixels nearby that best explain a blend, the one with the larger share.
fn source(colours: &Grid<Colour>, is_pure: &Grid<bool>, pixel: Pixel) -> Pixel {
    let distance = |(x, y): Pixel| ((x - pixel.0).pow(2) + (y - pixel.1).pow(2)) as f32;
    let mut near: Vec<Pixel> = Window::of_pixel(pixel)
        .grown(2)
        .pixels()
        .filter(|&other| is_pure.get(other) == Some(true))
        .collect();
    near.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    let mut distinct: Vec<Pixel> = vec![];
    for other in near {
        if distinct
            .iter()
            .all(|&kept| (colours[kept] - colours[other]).norm_squared() > 1e-4)
        {
            distinct.push(other);
        }
    }
    let (own, mut best) = (colours[pixel], (f32::MAX, pixel));
    for (index, &a) in distinct.iter().enumerate() {
        for &b in &distinct[..index] {
            let (blend, share) = unmix(own, colours[a], colours[b]);
            let miss = (blend - own).norm() + 0.004 * (distance(a) + distance(b));
            if miss < best.0 {
                best = (miss, if share > 0.5 { b } else { a });
            }
        }
    }
    best.1
}
