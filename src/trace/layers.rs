//! Stacks regions. Each reaches on under those above it, so that an edge is drawn once and leaves no seam.

use super::colour::{self, Colour};
use super::drawing::Shape;
use super::grid::{Grid, Pixel, Window, centre};
use super::outline::Contour;
use super::paint::Paint;
use super::regions::Regions;
use super::rings;
use super::shading::{self, Sample};
use super::stack::Layer;

/// How far a layer may reach beyond the box round its own pixels.
const MARGIN: i32 = 5;
/// Paints cost this many times the price while the outlines are still rough.
const FIRST_PAINT_MARKUP: f64 = 8.0;

/// Regions in the order of painting.
pub struct Layers {
    regions: Regions,
    /// From the bottom up. Those that are wholly transparent are left out.
    order: Vec<u32>,
    windows: Vec<Window>,
    /// Each region's place in the order, if it hides what is under it.
    heights: Vec<Option<usize>>,
}

impl Layers {
    /// Regions of one colour become one layer where the order allows, if that costs less than `tolerance`.
    pub fn new(mut regions: Regions, tolerance: f64) -> Layers {
        let order = depth_order(&regions);
        let groups = groups(&regions, &order, tolerance);
        let mut first_pixels = vec![(0, 0); groups.len()];
        regions
            .labels
            .window
            .pixels()
            .for_each(|pixel| first_pixels[regions.labels[pixel] as usize] = pixel);
        regions.relabel(groups.len(), |label| groups[label as usize]);
        let order: Vec<u32> = (order.into_iter())
            .filter(|&label| groups[label as usize] == label)
            .map(|label| regions.labels[first_pixels[label as usize]])
            .filter(|&label| opacity(&regions, label) > 0.0)
            .collect();
        let mut heights = vec![None; regions.moments.len()];
        for (height, &label) in order.iter().enumerate() {
            heights[label as usize] = (opacity(&regions, label) == 1.0).then_some(height);
        }
        Layers {
            windows: windows(&regions),
            regions,
            order,
            heights,
        }
    }

    pub fn count(&self) -> usize {
        self.order.len()
    }

    /// A layer with rough outlines, and only those gradients that gain much.
    pub fn layer(&self, height: usize, price: f64, go_on: &dyn Fn() -> bool) -> Layer {
        let (label, frame, is_backdrop) = (
            self.order[height],
            self.regions.labels.window,
            self.is_backdrop(height),
        );
        let contours = if is_backdrop {
            vec![Contour::frame(frame.rect().size())]
        } else {
            rings::rings(&self.mask(height))
                .iter()
                .map(|ring| Contour::polygon(&rings::polygon(ring)))
                .collect()
        };
        let mean = colour::straight(self.regions.moments[label as usize].mean());
        let mut paints = vec![Paint::flat(mean.xyz().push(opacity(&self.regions, label)))];
        let sample = |pixel| {
            let (wanted, weight) = self.regions.pure[pixel];
            Sample {
                point: centre(pixel),
                weight,
                wanted,
                below: Colour::zeros(),
            }
        };
        let samples: Vec<Sample> = self.pixels(height).map(sample).collect();
        shading::improve(
            &mut paints,
            &samples,
            FIRST_PAINT_MARKUP * price,
            true,
            go_on,
        );
        Layer::new(Shape { contours, paints }, is_backdrop, frame)
    }

    fn pixels(&self, height: usize) -> impl Iterator<Item = Pixel> {
        let label = self.order[height];
        self.windows[label as usize]
            .pixels()
            .filter(move |&pixel| self.regions.labels[pixel] == label)
    }

    /// Whether a layer can be the whole frame, with all else on top of it.
    fn is_backdrop(&self, height: usize) -> bool {
        height == 0
            && self
                .heights
                .iter()
                .enumerate()
                .all(|(label, above)| above.is_some() || label as u32 == self.order[0])
    }

    /// A layer's own pixels, and the hidden ones that are nearer to those than to where it must not show.
    fn mask(&self, height: usize) -> Grid<bool> {
        let label = self.order[height];
        let (own, frame) = (
            self.windows[label as usize].grown(MARGIN),
            self.regions.labels.window,
        );
        let window = own.within(frame).grown(1);
        let mut nearest = Grid::from_fn(window, |pixel| {
            match self
                .regions
                .labels
                .get(pixel)
                .filter(|_| own.contains(pixel))
            {
                Some(other) if other == label => (0, true),
                Some(other) if self.heights[other as usize] > Some(height) => (u32::MAX / 2, false),
                _ => (0, false),
            }
        });
        let mut spread = |(x, y): Pixel, way: i32| {
            if nearest[(x, y)].0 > 0 {
                for (dx, dy, stride) in [(1, 0, 5), (0, 1, 5), (1, 1, 7), (-1, 1, 7)] {
                    let (distance, is_own) = nearest[(x + way * dx, y + way * dy)];
                    if (distance + stride, !is_own) < (nearest[(x, y)].0, !nearest[(x, y)].1) {
                        nearest[(x, y)] = (distance + stride, is_own);
                    }
                }
            }
        };
        window.pixels().for_each(|pixel| spread(pixel, -1));
        window.pixels().rev().for_each(|pixel| spread(pixel, 1));
        Grid::from_fn(window, |pixel| nearest[pixel].1)
    }
}

/// A region's alpha, which is taken as 0 or 1 if it is nearly so.
fn opacity(regions: &Regions, label: u32) -> f32 {
    match colour::alpha(regions.moments[label as usize].mean()) {
        ..0.01 => 0.0,
        0.97.. => 1.0,
        alpha => alpha,
    }
}

fn windows(regions: &Regions) -> Vec<Window> {
    let mut windows: Vec<Option<Window>> = vec![None; regions.moments.len()];
    for pixel in regions.labels.window.pixels() {
        let (window, own) = (
            &mut windows[regions.labels[pixel] as usize],
            Window::of_pixel(pixel),
        );
        if !window.is_some_and(|window| window.contains(pixel)) {
            *window = Some(window.map_or(own, |window| window.union(own)));
        }
    }
    windows.into_iter().flatten().collect()
}

/// What spans more lies behind. What is translucent comes first, since nothing can hide under it.
fn depth_order(regions: &Regions) -> Vec<u32> {
    let mut extremes = vec![[i32::MIN; 8]; regions.moments.len()];
    for (x, y) in regions.labels.window.pixels() {
        let reaches = [x + 1, -x, y + 1, -y, x + y + 1, -x - y, x - y + 1, y - x];
        let extremes = &mut extremes[regions.labels[(x, y)] as usize];
        *extremes = std::array::from_fn(|way| extremes[way].max(reaches[way]));
    }
    let mut order: Vec<u32> = (0..extremes.len() as u32).collect();
    order.sort_by_key(|&label| {
        let span = |way: usize| {
            i64::from(extremes[label as usize][way] + extremes[label as usize][way + 1])
        };
        let opacity = opacity(regions, label);
        (
            opacity > 0.0,
            opacity == 1.0,
            -(2 * span(0) * span(2) + span(4) * span(6)),
        )
    });
    order
}

/// For each region, the lowest one of its colour that it can be painted with.
fn groups(regions: &Regions, order: &[u32], tolerance: f64) -> Vec<u32> {
    let mut neighbours = vec![vec![]; order.len()];
    for (a, b) in regions
        .borders()
        .into_iter()
        .map(|border| (border.between.0 as usize, border.between.1 as usize))
    {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let mut moments = regions.moments.clone();
    // The first region of each group, and each region's group, as far as they are known.
    let (mut leaders, mut heights): (Vec<usize>, _) = (vec![], vec![None; order.len()]);
    for label in order.iter().map(|&label| label as usize) {
        let own = moments[label];
        let below: Vec<usize> = neighbours[label]
            .iter()
            .filter_map(|&other| heights[other])
            .collect();
        let loss = |height: usize| {
            let group = moments[leaders[height]];
            let is_flat = [own, group]
                .iter()
                .all(|part| part.flat_error() < 6.0 * tolerance + 1e-4 * part.weight());
            if is_flat {
                (own + group).flat_error() - own.flat_error() - group.flat_error()
            } else {
                f64::MAX
            }
        };
        // The counter of a letter is a hole through to the background, though the letter lies between.
        let is_counter = below.len() == neighbours[label].len()
            && !below.is_empty()
            && below.iter().all(|&height| height == below[0])
            && neighbours[label].iter().all(|&letter| {
                neighbours[letter]
                    .iter()
                    .filter_map(|&other| heights[other])
                    .min()
                    == Some(0)
            });
        let lowest = below
            .iter()
            .max()
            .copied()
            .unwrap_or(0)
            .max(leaders.len().saturating_sub(256));
        let allowed = (lowest..leaders.len()).chain(is_counter.then_some(0));
        let best = allowed
            .min_by(|&a, &b| loss(a).total_cmp(&loss(b)))
            .filter(|&height| loss(height) <= tolerance);
        heights[label] = best.or(Some(leaders.len()));
        match best {
            Some(height) => moments[leaders[height]] = moments[leaders[height]] + own,
            None => leaders.push(label),
        }
    }
    heights
        .into_iter()
        .flatten()
        .map(|height| leaders[height] as u32)
        .collect()
}
