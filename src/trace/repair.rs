//! Adds the small shapes that the regions missed, where the drawing is still far from the picture.

use rayon::prelude::*;

use super::colour::{self, Colour};
use super::drawing::Shape;
use super::grid::{Grid, Pixel, Window};
use super::outline::{Contour, Effort};
use super::paint::Paint;
use super::rings;
use super::stack::{Layer, Stack, Visit};

/// A patch is worth a trial if its error would pay for this many numbers.
const LEAST_NUMBERS: f64 = 14.0;
const MOST_TRIALS: usize = 40;
/// How far a patch may reach from its worst pixel.
const REACH: i32 = 48;

/// Adds at most `room` shapes on top.
pub fn repair(stack: &mut Stack, room: usize, visit: Visit) {
    let mut misses = stack.picture();
    misses
        .values
        .iter_mut()
        .zip(&stack.target.values)
        .for_each(|(miss, target)| *miss = target - *miss);
    let top = stack.layers.len();
    let trial = |patch: &Vec<Pixel>| {
        let window = patch
            .iter()
            .map(|&pixel| Window::of_pixel(pixel))
            .reduce(Window::union)?;
        let mut mask = Grid::filled(window, false);
        patch.iter().for_each(|&pixel| mask[pixel] = true);
        let contours = rings::rings(&mask)
            .iter()
            .map(|ring| Contour::polygon(&rings::polygon(ring)))
            .collect();
        let paints = vec![Paint::flat(
            colour::straight(stack.target[patch[0]]).xyz().push(1.0),
        )];
        let mut layer = Layer::new(Shape { contours, paints }, false, misses.window);
        for effort in [Effort::Relax, Effort::Simplify, Effort::Rework] {
            if !(visit.go_on)() || layer.shape.contours.is_empty() {
                return None;
            }
            layer = stack.improved(
                &layer,
                top..top,
                Visit {
                    effort,
                    shades: false,
                    ..visit
                },
            );
        }
        (!layer.shape.contours.is_empty()).then_some(layer)
    };
    let added: Vec<Layer> = patches(&misses, visit.price)
        .par_iter()
        .filter_map(trial)
        .collect();
    stack.layers.extend(added.into_iter().take(room));
}

/// Connected pixels that miss in the same way, each patch led by its worst.
fn patches(misses: &Grid<Colour>, price: f64) -> Vec<Vec<Pixel>> {
    let error = |pixel: Pixel| f64::from(misses[pixel].norm_squared());
    let mut seeds: Vec<Pixel> = misses
        .window
        .pixels()
        .filter(|&pixel| error(pixel) > 0.003)
        .collect();
    seeds.sort_by(|&a, &b| error(b).total_cmp(&error(a)));
    let (mut is_taken, mut patches) = (Grid::filled(misses.window, false), vec![]);
    for seed in seeds {
        if std::mem::replace(&mut is_taken[seed], true) {
            continue;
        }
        let (mut patch, mut next) = (vec![seed], 0);
        let room = Window::of_pixel(seed).grown(REACH).within(misses.window);
        while let Some(&pixel) = patch.get(next) {
            for near in Window::of_pixel(pixel)
                .grown(1)
                .pixels()
                .filter(|&near| room.contains(near))
            {
                if f64::from(misses[near].dot(&misses[seed])) > 0.4 * error(seed)
                    && !std::mem::replace(&mut is_taken[near], true)
                {
                    patch.push(near);
                }
            }
            next += 1;
        }
        let total: f64 = patch.iter().map(|&pixel| error(pixel)).sum();
        patches.extend((total > LEAST_NUMBERS * price).then_some((total, patch)));
    }
    patches.sort_by(|a, b| b.0.total_cmp(&a.0));
    patches
        .into_iter()
        .take(MOST_TRIALS)
        .map(|(_, patch)| patch)
        .collect()
}
