//! Traces flat art: turns pixels into stacked outlines with flat colours and gradients.
//!
//! Every choice makes one sum smaller: the squared error of the drawing, rendered with exact
//! coverage, plus a price for each of its numbers.
//!
//! Start at [`trace`]. The `canvas` is cut into `regions`, which become `layers` with rough `rings`.
//! Then the `stack` is visited in rounds that fit each shape's `outline` and its `shading`, and
//! `repair` adds what is missing. A `sprite` needs none of that. `glsl` and `svg` write the `drawing`.

mod canvas;
mod colour;
mod coverage;
mod drawing;
pub mod glsl;
mod grid;
mod layers;
mod outline;
mod paint;
mod regions;
mod repair;
mod rings;
mod shading;
mod sprite;
mod stack;
mod survey;
pub mod svg;

use kurbo::Size;
use rayon::prelude::*;

pub use canvas::Raster;
pub use colour::Rgba;
pub use drawing::{Drawing, Shape};
pub use outline::{Contour, Primitive, Segment};
pub use paint::{Paint, Ramp};

use canvas::Canvas;
use layers::Layers;
use outline::Effort;
use regions::Regions;
use stack::{Stack, Visit};
use survey::Survey;

/// The squared error that a number must save, for each pixel of the picture.
const PRICE: f64 = 1.5e-7;
/// A smaller picture is priced as one of this area, since its edges are no better known.
const LEAST_PRICED_PIXELS: usize = 140 * 140;
/// What noise adds to the price, by its square.
const NOISE_PRICE: f64 = 150.0;
/// More than this is a photo's texture.
const MOST_NOISE: f64 = 0.03;
/// What sharpening leaves beside edges, for each pixel of blur, is treated as noise.
const SHARPENING_NOISE: f32 = 0.035;
/// The price rises until a drawing has about the first of these numbers. Shapes past the second are dropped.
const AMPLE_NUMBERS: usize = 6000;
const MOST_NUMBERS: usize = 24_000;
const MOST_REGIONS: usize = 1500;
const MOST_PHOTO_REGIONS: usize = 250;

/// The effort on outlines in each round, whether it tries new paints, and whether a repair follows.
const ROUNDS: [(Effort, bool, bool); 5] = [
    (Effort::Relax, false, false),
    (Effort::Simplify, false, false),
    (Effort::Rework, true, true),
    (Effort::Rework, true, false),
    (Effort::Relax, false, false),
];

pub struct Options<'a> {
    /// At 1 the usual closeness. The price of a number falls with its square.
    pub detail: f64,
    /// The most shapes, apart from the background.
    pub count: usize,
    /// The most pixels that there is time to work on.
    pub pixels: usize,
    /// Asked often. Once it says no, the drawing is returned as it stands.
    pub go_on: &'a (dyn Fn() -> bool + Sync),
    /// Told of the drawing after each round, with its mean squared error.
    pub report: &'a dyn Fn(&Drawing, f64),
}

/// Whether a picture is smooth areas with clean edges between them, as a photo is not.
pub fn is_flat_art(raster: Raster) -> bool {
    Survey::of(&Canvas::glance(raster).colours).is_flat_art() || sprite::trace(raster).is_some()
}

pub fn trace(raster: Raster, options: &Options) -> Drawing {
    let Options {
        detail,
        count,
        go_on,
        ..
    } = *options;
    if let Some(sprite) =
        sprite::trace(raster).filter(|sprite| sprite.background().1.len() <= count)
    {
        return sprite;
    }
    let is_photo = !is_flat_art(raster);
    let canvas = if is_photo {
        Canvas::glance(raster)
    } else {
        Canvas::new(raster, options.pixels)
    };
    let (frame, mut survey) = (canvas.colours.window, Survey::of(&canvas.colours));
    survey.noise = survey.noise.max(SHARPENING_NOISE * canvas.mended);
    let area = frame.area().max(LEAST_PRICED_PIXELS) as f64;
    let noise = f64::from(survey.noise).min(MOST_NOISE);
    let mut price = (PRICE * area + NOISE_PRICE * noise * noise) / (detail * detail);
    let most = if is_photo {
        (MOST_PHOTO_REGIONS as f64 * detail) as usize
    } else {
        MOST_REGIONS
    };
    let regions = Regions::find(
        &canvas.colours,
        survey.edge(),
        &mut price,
        most.clamp(2, MOST_REGIONS).min(count.saturating_add(1)),
    );
    let layers = Layers::new(regions, 3.0 * price);
    let first = (0..layers.count())
        .into_par_iter()
        .map(|height| layers.layer(height, price, go_on));
    let mut stack = Stack {
        target: &canvas.colours,
        trust: survey.trust(&canvas.colours),
        layers: first.collect(),
    };
    drop(layers);

    let size = Size::new(
        raster.frame().width() as f64,
        raster.frame().height() as f64,
    );
    let drawn = |stack: &Stack| {
        let shapes = stack
            .layers
            .iter()
            .map(|layer| layer.shape.clone().finished(canvas.scale as f64, size));
        let mut numbers = 0;
        let shapes = shapes
            .take(count.saturating_add(usize::from(stack.has_backdrop())))
            .take_while(|shape| {
                numbers += shape.numbers();
                numbers <= MOST_NUMBERS
            });
        Drawing {
            size,
            shapes: shapes.collect(),
        }
    };
    for (effort, shades, repairs) in ROUNDS {
        if !go_on() {
            break;
        }
        let visit = Visit {
            price,
            effort,
            shades,
            go_on,
        };
        stack.round(visit);
        let excess = stack.numbers() as f64 / (AMPLE_NUMBERS as f64 * detail.clamp(1.0, 3.0));
        if excess > 1.0 && effort != Effort::Relax {
            price *= excess.powi(3).min(16.0);
        } else if repairs && go_on() {
            let room = count.saturating_sub(stack.layers.len());
            repair::repair(&mut stack, room, visit);
        }
        if go_on() {
            (options.report)(&drawn(&stack), stack.error());
        }
    }
    stack.share_colours(2.0 * price);
    drawn(&stack)
}
