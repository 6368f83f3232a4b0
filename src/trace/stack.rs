//! Shapes in the order of painting, each fitted to the picture as it shows between the others.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::colour::{self, Colour};
use super::coverage::{self, Run};
use super::drawing::Shape;
use super::grid::{Grid, Pixel, SIDES, Window, centre};
use super::outline::{Contour, Demand, Effort, Field, bounds};
use super::paint::{Paint, Ramp, painted};
use super::shading::{self, Sample};

/// How far an outline can move in one visit.
const MARGIN: i32 = 10;
/// Shapes whose outlines share no tile of this side are fitted at the same time.
const TILE: i32 = 4;
/// The most pixels that they may have in view between them, which bounds the memory.
const MOST_PIXELS_IN_VIEW: usize = 4_000_000;
/// The weight of ink beyond the frame.
const OUTSIDE: f32 = 1.0;

pub struct Stack<'a> {
    pub target: &'a Grid<Colour>,
    /// The weight of each pixel for paints, if they differ.
    pub trust: Option<Grid<f32>>,
    pub layers: Vec<Layer>,
}

#[derive(Clone)]
pub struct Layer {
    pub shape: Shape,
    /// It fills the frame, and stays so.
    pub is_backdrop: bool,
    window: Window,
    runs: Vec<Run>,
}

impl Layer {
    pub fn new(shape: Shape, is_backdrop: bool, frame: Window) -> Layer {
        let polylines: Vec<_> = shape.contours.iter().map(Contour::polyline).collect();
        let rect = polylines
            .iter()
            .map(|polyline| bounds(polyline))
            .reduce(|a, b| a.union(b));
        let window = Window::around(rect.unwrap_or_default());
        Layer {
            runs: coverage::runs(window.within(frame), polylines),
            shape,
            is_backdrop,
            window,
        }
    }

    fn tiles(&self) -> FxHashSet<Pixel> {
        let tile = |x: i32, run: &Run| (x / TILE, run.row / TILE);
        let edge = |run: &Run| {
            let inner = if run.cover < 1.0 {
                run.left..run.right
            } else {
                0..0
            };
            let run = *run;
            inner
                .chain([run.left, run.right])
                .map(move |x| tile(x, &run))
        };
        self.runs
            .iter()
            .filter(|_| !self.is_backdrop)
            .flat_map(edge)
            .collect()
    }
}

/// What is done to each shape in one round.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub price: f64,
    pub effort: Effort,
    /// Whether to try gradients and further coats.
    pub shades: bool,
    pub go_on: &'a (dyn Fn() -> bool + Sync),
}

/// What lies over and under one layer.
struct View {
    above: Grid<Colour>,
    below: Grid<Colour>,
}

impl Stack<'_> {
    /// Visits every shape, from the top down, and drops those that do not pay.
    pub fn round(&mut self, visit: Visit) {
        for batch in self.batches() {
            if !(visit.go_on)() {
                break;
            }
            let improved: Vec<Layer> = batch
                .par_iter()
                .with_max_len(1)
                .map(|&height| self.improved(&self.layers[height], height..height + 1, visit))
                .collect();
            batch
                .into_iter()
                .zip(improved)
                .for_each(|(height, layer)| self.layers[height] = layer);
        }
        self.layers.retain(|layer| !layer.shape.contours.is_empty());
    }

    fn batches(&self) -> Vec<Vec<usize>> {
        let mut batches: Vec<(Vec<usize>, FxHashSet<Pixel>, usize)> = vec![];
        for (height, layer) in self.layers.iter().enumerate().rev() {
            let (tiles, area) = (layer.tiles(), layer.window.area());
            match batches.iter_mut().find(|(_, taken, pixels)| {
                pixels + area <= MOST_PIXELS_IN_VIEW && taken.is_disjoint(&tiles)
            }) {
                Some((heights, taken, pixels)) => {
                    heights.push(height);
                    taken.extend(tiles);
                    *pixels += area;
                }
                None => batches.push((vec![height], tiles, area)),
            }
        }
        batches.into_iter().map(|(heights, ..)| heights).collect()
    }

    /// A layer, fitted as it would show in place of those in `heights`. It has no contours if it does not pay.
    pub fn improved(&self, layer: &Layer, heights: std::ops::Range<usize>, visit: Visit) -> Layer {
        let frame = self.target.window;
        let window = layer
            .window
            .grown(MARGIN)
            .within(frame.grown(3))
            .union(layer.window.grown(1));
        let mut above = Grid::filled(window.within(frame), Colour::zeros());
        paint_under(&mut above, &self.layers[heights.end..]);
        // What is hidden from above need not be painted below.
        let mut below = Grid::from_fn(above.window, |pixel| {
            if is_solid(above[pixel]) {
                above[pixel]
            } else {
                Colour::zeros()
            }
        });
        paint_under(&mut below, &self.layers[..heights.start]);
        let view = View { above, below };

        let mut shape = layer.shape.clone();
        if !layer.is_backdrop {
            let mut field = Field::new(self.demands(&shape, &view, window), visit.price);
            shape
                .contours
                .iter_mut()
                .for_each(|contour| contour.improve(&mut field, visit.effort, visit.go_on));
            let paints = shape.paints.iter().map(Paint::numbers).sum();
            let extra = if shape.contours.len() == 1 { paints } else { 0 };
            // A rough outline may have many more numbers than it will end with.
            field.price *= if visit.effort == Effort::Rework {
                1.0
            } else {
                0.3
            };
            shape
                .contours
                .retain(|contour| contour.earns_its_place(&mut field, extra));
        }
        let mut layer = Layer::new(shape, layer.is_backdrop, frame);
        let samples = self.samples(&layer, &view);
        shading::improve(
            &mut layer.shape.paints,
            &samples,
            visit.price,
            visit.shades,
            visit.go_on,
        );
        layer
    }

    fn demands(&self, shape: &Shape, view: &View, window: Window) -> Grid<Demand> {
        let winding = coverage::winding(window, shape.contours.iter().map(Contour::polyline));
        let mut demands = Grid::from_fn(window, |pixel| {
            let (weight, pull) = match view.above.get(pixel) {
                None => (OUTSIDE, 0.0),
                Some(above) if is_solid(above) => (0.0, 0.0),
                Some(above) => {
                    let (clear, below) = (1.0 - colour::alpha(above), view.below[pixel]);
                    let contrast = (painted(&shape.paints, centre(pixel), below) - below) * clear;
                    (
                        contrast.norm_squared(),
                        contrast.dot(&(self.target[pixel] - above - below * clear)),
                    )
                }
            };
            Demand {
                weight,
                pull,
                winding: winding[pixel],
            }
        });
        // Where an edge above lies exactly between pixels, nothing else would keep the shape from
        // ending right on it, and a seam would show at other sizes.
        for (x, y) in view
            .above
            .window
            .pixels()
            .filter(|&pixel| is_solid(view.above[pixel]))
        {
            let shows = |&near: &Pixel| {
                view.above
                    .get(near)
                    .is_some_and(|above| colour::alpha(above) < 0.2)
                    && winding[near] > 0.99
            };
            if let Some(near) = SIDES
                .map(|(dx, dy)| (x + dx, y + dy))
                .into_iter()
                .find(shows)
            {
                let weight = 0.05 * demands[near].weight;
                demands[(x, y)] = Demand {
                    weight,
                    pull: weight,
                    winding: winding[(x, y)],
                };
            }
        }
        demands
    }

    fn samples(&self, layer: &Layer, view: &View) -> Vec<Sample> {
        let pixels = layer
            .runs
            .iter()
            .flat_map(|run| (run.left..run.right).map(|x| ((x, run.row), run.cover)));
        let sample = |(pixel, cover): (Pixel, f32)| {
            let (above, below) = (view.above.get(pixel)?, view.below[pixel]);
            let clear = 1.0 - colour::alpha(above);
            let gain = clear * cover;
            let wanted = below + (self.target[pixel] - above - below * clear) / gain;
            let trust = self.trust.as_ref().map_or(1.0, |trust| trust[pixel]);
            (gain > 0.1).then_some(Sample {
                point: centre(pixel),
                weight: trust * gain * gain,
                wanted,
                below,
            })
        };
        pixels.filter_map(sample).collect()
    }

    /// Gives a flat shape the colour of a larger one where that costs less than `tolerance`, since art has few colours.
    pub fn share_colours(&mut self, tolerance: f64) {
        let mut flat: Vec<(f32, &mut Paint)> = vec![];
        for Layer { shape, runs, .. } in &mut self.layers {
            if let [
                paint @ Paint {
                    ramp: Ramp::Flat, ..
                },
            ] = &mut shape.paints[..]
                && paint.is_opaque()
            {
                flat.push((
                    runs.iter()
                        .map(|run| (run.right - run.left) as f32 * run.cover)
                        .sum(),
                    paint,
                ));
            }
        }
        flat.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut palette: Vec<Paint> = vec![];
        for (area, paint) in flat {
            let loss =
                |other: &Paint| f64::from(area * (other.stops[0] - paint.stops[0]).norm_squared());
            match palette.iter().min_by(|a, b| loss(a).total_cmp(&loss(b))) {
                Some(&nearest) if loss(&nearest) < tolerance => *paint = nearest,
                _ => palette.push(*paint),
            }
        }
    }

    pub fn has_backdrop(&self) -> bool {
        self.layers.first().is_some_and(|layer| layer.is_backdrop)
    }

    pub fn numbers(&self) -> usize {
        self.layers.iter().map(|layer| layer.shape.numbers()).sum()
    }

    /// The mean over pixels and channels.
    pub fn error(&self) -> f64 {
        let misses = self.picture().values.into_iter().zip(&self.target.values);
        let sum: f64 = misses
            .map(|(drawn, target)| f64::from((drawn - target).norm_squared()))
            .sum();
        sum / (3 * self.target.values.len()) as f64
    }

    pub fn picture(&self) -> Grid<Colour> {
        let mut picture = Grid::filled(self.target.window, Colour::zeros());
        paint_under(&mut picture, &self.layers);
        picture
    }
}

fn is_solid(colour: Colour) -> bool {
    colour::alpha(colour) > 0.9999
}

/// Paints layers behind what a picture has, the nearest first.
fn paint_under(picture: &mut Grid<Colour>, layers: &[Layer]) {
    let window = picture.window;
    for layer in layers
        .iter()
        .rev()
        .filter(|layer| layer.window.rect().overlaps(window.rect()))
    {
        for run in layer
            .runs
            .iter()
            .filter(|run| window.rows().contains(&run.row))
        {
            for pixel in
                (run.left.max(window.left)..run.right.min(window.right)).map(|x| (x, run.row))
            {
                if !is_solid(picture[pixel]) {
                    let paint = painted(&layer.shape.paints, centre(pixel), Colour::zeros());
                    picture[pixel] = colour::over(picture[pixel], paint * run.cover);
                }
            }
        }
    }
}
