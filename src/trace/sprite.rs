//! Pixel art, which is drawn square for square.

use kurbo::{Point, Size};
use rustc_hash::FxHashMap;

use super::colour::Rgba;
use super::drawing::{Drawing, Shape};
use super::grid::{Grid, Window};
use super::outline::Contour;
use super::paint::Paint;
use super::{MOST_NUMBERS, Raster, rings};

const MOST_COLOURS: usize = 256;
const MOST_CELLS: usize = 256 * 256;
/// Squares of one pixel are only taken for such in a picture this small, with this few colours.
const MOST_SINGLE_PIXELS: usize = 64 * 64;
const MOST_SINGLE_COLOURS: usize = 24;

/// The picture exactly, if its colours change only along the lines of a grid.
pub fn trace(raster: Raster) -> Option<Drawing> {
    let frame = raster.frame();
    let [columns, rows] = [(1, 0), (0, 1)].map(|way| lines(raster, way));
    let (columns, rows) = (columns?, rows?);
    let cells = Window::of_size(columns.len() - 1, rows.len() - 1);
    if cells.area() > MOST_CELLS {
        return None;
    }
    let colour = |(x, y): (i32, i32)| key(raster.pixel((columns[x as usize], rows[y as usize])));
    let mut counts: FxHashMap<[u32; 4], usize> = FxHashMap::default();
    cells
        .pixels()
        .for_each(|cell| *counts.entry(colour(cell)).or_default() += 1);
    let is_single = [&columns, &rows]
        .iter()
        .any(|lines| lines.windows(3).any(|three| three[2] - three[0] == 2));
    if counts.len()
        > if is_single {
            MOST_SINGLE_COLOURS.min(frame.area() / 16 + 1)
        } else {
            MOST_COLOURS
        }
    {
        return None;
    }
    let mut palette: Vec<Rgba> = counts
        .keys()
        .map(|bits| Rgba::from(bits.map(f32::from_bits)))
        .collect();
    palette.sort_by_key(|&rgba| {
        (
            rgba.w == 1.0,
            std::cmp::Reverse(counts[&key(rgba.into())]),
            key(rgba.into()),
        )
    });
    let heights: FxHashMap<[u32; 4], usize> = (palette.iter().enumerate())
        .map(|(height, &rgba)| (key(rgba.into()), height))
        .collect();
    let heights = Grid::from_fn(cells, |cell| heights[&colour(cell)]);
    let size = Size::new(frame.width() as f64, frame.height() as f64);
    let layer = |height: usize| {
        if height == 0 && palette[0].w == 1.0 {
            return Shape::flat(Contour::frame(size), palette[0]);
        }
        // A colour runs on under the later ones beside it, so that no seam shows at any size.
        let is_beside = |cell| {
            Window::of_pixel(cell)
                .grown(1)
                .pixels()
                .any(|near| heights.get(near) == Some(height))
        };
        let mask = Grid::from_fn(cells, |cell| {
            heights[cell] == height
                || (heights[cell] > height && palette[heights[cell]].w == 1.0 && is_beside(cell))
        });
        let place = |corner: Point| {
            Point::new(
                columns[corner.x as usize].into(),
                rows[corner.y as usize].into(),
            )
        };
        let contour = |ring: &Vec<_>| {
            Contour::polygon(&Vec::from_iter(rings::corners(ring).into_iter().map(place)))
        };
        Shape {
            contours: rings::rings(&mask).iter().map(contour).collect(),
            paints: vec![Paint::flat(palette[height])],
        }
    };
    let shapes: Vec<Shape> = (0..palette.len())
        .filter(|&height| palette[height].w > 0.0)
        .map(layer)
        .collect();
    Some(Drawing { size, shapes }).filter(|drawing| drawing.numbers() <= MOST_NUMBERS)
}

/// All that is transparent is one colour.
fn key(rgba: [f32; 4]) -> [u32; 4] {
    if rgba[3] > 0.0 {
        rgba.map(|part| part.clamp(0.0, 1.0).to_bits())
    } else {
        [0; 4]
    }
}

/// Where the colour changes anywhere, going one way, and the frame's two sides. None if two of
/// those are neighbours, as at any antialiased edge, unless the picture is tiny.
fn lines(raster: Raster, (dx, dy): (i32, i32)) -> Option<Vec<i32>> {
    let frame = raster.frame();
    let side = dx * frame.right + dy * frame.bottom;
    let mut changes = vec![false; side as usize + 2];
    for (x, y) in (Window {
        left: dx,
        top: dy,
        ..frame
    })
    .pixels()
    {
        let at = (dx * x + dy * y) as usize;
        if !changes[at] && key(raster.pixel((x, y))) != key(raster.pixel((x - dx, y - dy))) {
            if frame.area() > MOST_SINGLE_PIXELS && (changes[at - 1] || changes[at + 1]) {
                return None;
            }
            changes[at] = true;
        }
    }
    Some(
        (0..=side)
            .filter(|&at| at == 0 || at == side || changes[at as usize])
            .collect(),
    )
}
