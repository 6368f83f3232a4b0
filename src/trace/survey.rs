//! How calm a picture is beside its edges, which tells flat art from a photo, and clean art from a JPEG.

use super::canvas::range;
use super::colour::Colour;
use super::grid::{Grid, Pixel};

/// In a clean picture, neighbours that differ by more than this have an edge between them.
const EDGE: f32 = 0.04;
const STRONG_EDGE: f32 = 0.25;
/// About so many edges, and so many pixels, are looked at.
const SAMPLES: usize = 3000;

/// The places that lie clear of an antialiased edge.
const RING: [Pixel; 8] = [
    (3, 0),
    (2, 2),
    (0, 3),
    (-2, 2),
    (-3, 0),
    (-2, -2),
    (0, -3),
    (2, -2),
];
/// The variance that exact antialiasing gives an edge.
const ANTIALIASING: f32 = 0.2;

/// At this noise, pixels near an edge count half for colours.
const HALVING_NOISE: f32 = 0.008;

pub struct Survey {
    /// The roughness beside a typical edge, which in flat art is what compression left.
    pub noise: f32,
    /// The standard deviation, in pixels, of the blur on the sharper edges, beyond antialiasing.
    pub blur: f32,
    /// The share of edges that have a smooth area beside them.
    clean_edges: f32,
    /// The roughness beside a typical edge, as a share of its contrast.
    ringing: f32,
    /// The share of the picture that is perfectly smooth, apart from what is transparent.
    even: f32,
    /// The share of the rest that has no strong edge nearby to explain its roughness.
    grain: f32,
}

impl Survey {
    pub fn of(colours: &Grid<Colour>) -> Survey {
        let step = |pixel: Pixel, other| (colours[pixel] - colours.nearest(other)).norm_squared();
        let is_edge = |&(x, y): &Pixel| {
            step((x, y), (x + 1, y)).max(step((x, y), (x, y + 1))) > 2.0 * EDGE * EDGE
        };
        let edges: Vec<Pixel> = colours.window.pixels().filter(is_edge).collect();
        let (mut noises, mut ratios, mut spreads, mut clean) = (vec![], vec![], vec![], 0);
        for &(x, y) in edges.iter().step_by(edges.len() / SAMPLES + 1) {
            let mut beside = RING.map(|(dx, dy)| roughness(colours, (x + dx, y + dy)));
            beside.sort_by(f32::total_cmp);
            let (least, most) = range(colours, (x, y), 4);
            spreads.extend(spread(colours, (x, y)));
            clean += usize::from(beside[1] < 0.012 + 0.004 * (most - least).norm());
            noises.push(beside[1]);
            ratios.push(beside[1] / (most - least).norm());
        }
        let pixels = colours
            .window
            .pixels()
            .step_by(colours.window.area() / SAMPLES / 2 * 2 + 1);
        let pixels = pixels.filter(|&pixel| colours[pixel].w > 0.0);
        let (even, rough): (Vec<Pixel>, Vec<Pixel>) =
            pixels.partition(|&pixel| roughness(colours, pixel) < 0.003);
        let is_grain = |&&pixel: &&Pixel| {
            let (least, most) = range(colours, pixel, 2);
            (most - least).norm() < STRONG_EDGE
        };
        Survey {
            clean_edges: clean as f32 / noises.len().max(1) as f32,
            noise: quantile(noises, 0.25),
            blur: (quantile(spreads, 0.33) - ANTIALIASING).max(0.0).sqrt(),
            ringing: quantile(ratios, 0.5),
            even: even.len() as f32 / (even.len() + rough.len()).max(1) as f32,
            grain: rough.iter().filter(is_grain).count() as f32 / rough.len().max(1) as f32,
        }
    }

    /// A JPEG or an enlargement of flat art has no clean edges, but it is smooth away from them, and they ring only faintly.
    /// Nor has a fine ornament, whose edges crowd each other, but it has none of a photo's grain.
    pub fn is_flat_art(&self) -> bool {
        (self.clean_edges > 0.5 && self.blur < 0.5)
            || (self.even > 0.25 && self.ringing < 0.07)
            || (self.even > 0.5 && self.grain < 0.04)
    }

    /// How much each pixel counts for colours. Compression tints those near an edge, which would
    /// otherwise be traced as halos.
    pub fn trust(&self, colours: &Grid<Colour>) -> Option<Grid<f32>> {
        let near_edge = 1.0 / (1.0 + (self.noise / HALVING_NOISE).powi(2));
        let trust = |(x, y): Pixel| {
            let differs = |&(dx, dy): &Pixel| {
                (colours.nearest((x + dx, y + dy)) - colours[(x, y)]).norm() > 3.0 * self.edge()
            };
            if RING.iter().any(differs) {
                near_edge
            } else {
                1.0
            }
        };
        (near_edge < 0.7).then(|| Grid::in_parallel(colours.window, trust))
    }

    /// The least step in colour that is an edge.
    pub fn edge(&self) -> f32 {
        EDGE + 2.0 * self.noise
    }
}

/// Zero if there are no values.
fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    values.sort_by(f32::total_cmp);
    values
        .get((values.len() as f32 * share) as usize)
        .copied()
        .unwrap_or(0.0)
}

/// The variance of where the colour changes, across the strong edge that is steepest at a pixel, if one is.
fn spread(colours: &Grid<Colour>, (x, y): Pixel) -> Option<f32> {
    const REACH: i32 = 12;
    let step = |(dx, dy): Pixel, at: i32| {
        colours.nearest((x + (at + 1) * dx, y + (at + 1) * dy))
            - colours.nearest((x + at * dx, y + at * dy))
    };
    let way = if step((1, 0), 0).norm() > step((0, 1), 0).norm() {
        (1, 0)
    } else {
        (0, 1)
    };
    let steepest = step(way, 0);
    let slope = |at: i32| {
        (
            at as f32,
            step(way, at).dot(&steepest) / steepest.norm_squared(),
        )
    };
    let climbs = |&(_, slope): &(f32, f32)| slope > 0.08;
    let slopes: Vec<(f32, f32)> = ((0..REACH).map(slope).take_while(climbs))
        .chain((-REACH..0).rev().map(slope).take_while(climbs))
        .collect();
    let [total, first, second] = [0, 1, 2].map(|power| {
        slopes
            .iter()
            .map(|(at, slope)| at.powi(power) * slope)
            .sum::<f32>()
    });
    let is_strong =
        total * steepest.norm() > 0.25 && slopes.iter().all(|&(_, slope)| slope < 1.001);
    is_strong.then(|| second / total - (first / total).powi(2))
}

/// How far the colours round a pixel are from an even ramp.
fn roughness(colours: &Grid<Colour>, (x, y): Pixel) -> f32 {
    let at = |dx: i32, dy: i32| colours.nearest((x + dx, y + dy));
    let bend = |(dx, dy): Pixel| (at(dx, dy) + at(-dx, -dy) - 2.0 * at(0, 0)).norm();
    [(1, 0), (0, 1), (1, 1), (1, -1)]
        .map(bend)
        .into_iter()
        .fold(0.0, f32::max)
}
