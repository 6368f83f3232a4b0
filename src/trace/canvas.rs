//! The picture as the tracer reads it: no larger than its detail needs.

use nalgebra::Vector4;

use super::colour::{self, Colour, Rgba};
use super::grid::{Grid, Pixel, SIDES, Window};
use super::survey::Survey;

/// A picture is halved while it has more pixels than the first of these and no detail to lose, and
/// always while it has more than the second.
const AMPLE_PIXELS: usize = 560 * 560;
const MOST_PIXELS: usize = 4_200_000;
/// Enough to tell what kind of picture it is, and all that the trace of a photo can do justice to.
const GLANCE_PIXELS: usize = 400 * 400;
/// The most blur, in pixels, that passes for antialiasing. A picture is not shrunk below this side to lose it.
const SHARP: f32 = 0.3;
const LEAST_SIDE: usize = 48;
/// The most blur that sharpening undoes well, and its strength. In theory that is a half, but the survey misses a blur's tails.
const MOST_SHARPENED: f32 = 0.55;
const SHARPENING: f32 = 0.8;
/// A line that loses this much of its colour is fading.
const FADED: f32 = 0.15;

/// RGBA with straight alpha, row by row from the top.
#[derive(Clone, Copy)]
pub struct Raster<'a> {
    pub width: usize,
    pub pixels: &'a [[f32; 4]],
}

impl Raster<'_> {
    pub fn mean(self) -> Rgba {
        let sum: Vector4<f64> = self
            .pixels
            .iter()
            .map(|&pixel| read(pixel).cast::<f64>())
            .sum();
        let mean = colour::straight((sum / self.pixels.len() as f64).cast());
        // Rounding must neither make an opaque picture translucent, nor the reverse.
        let is_opaque = self.pixels.iter().all(|pixel| pixel[3] == 1.0);
        mean.xyz()
            .push(if is_opaque { 1.0 } else { mean.w.min(0.999) })
    }

    pub(super) fn frame(self) -> Window {
        Window::of_size(self.width, self.pixels.len() / self.width)
    }

    pub(super) fn pixel(self, (x, y): Pixel) -> [f32; 4] {
        self.pixels[y as usize * self.width + x as usize]
    }
}

pub struct Canvas {
    pub colours: Grid<Colour>,
    /// How many of the picture's own pixels lie along one of these.
    pub scale: usize,
    /// The blur that sharpening has undone, though never exactly.
    pub mended: f32,
}

impl Canvas {
    pub fn new(raster: Raster, most_pixels: usize) -> Canvas {
        let mut canvas = Canvas::at_most(raster, most_pixels.clamp(AMPLE_PIXELS, MOST_PIXELS));
        // Blurred edges would be traced as bands. In a smaller picture they can be made sharp.
        let blur = Survey::of(&canvas.colours).blur;
        if blur > SHARP {
            let most = canvas.colours.window.area().isqrt() / LEAST_SIDE;
            let times = ((blur / MOST_SHARPENED).ceil() as usize).min(most).max(1);
            canvas = canvas
                .shrunk(times)
                .sharpened((blur / times as f32).min(1.0));
        }
        while canvas.colours.window.area() > AMPLE_PIXELS {
            let half = canvas.shrunk(2);
            if canvas.has_detail_beyond(&half.shrunk(2).colours) {
                break;
            }
            canvas = half;
        }
        canvas
    }

    pub fn glance(raster: Raster) -> Canvas {
        Canvas::at_most(raster, GLANCE_PIXELS)
    }

    fn at_most(raster: Raster, pixels: usize) -> Canvas {
        let scale = (raster.pixels.len() as f64 / pixels as f64).sqrt().ceil() as usize;
        Canvas {
            colours: reduced(raster.frame(), scale, |pixel| read(raster.pixel(pixel))),
            scale,
            mended: 0.0,
        }
    }

    fn shrunk(&self, times: usize) -> Canvas {
        Canvas {
            colours: reduced(self.colours.window, times, |pixel| self.colours[pixel]),
            scale: times * self.scale,
            mended: self.mended / times as f32,
        }
    }

    /// Undoes a slight blur, without a halo: no colour leaves the range of its neighbours.
    fn sharpened(self, blur: f32) -> Canvas {
        let sharp = |(x, y): Pixel| {
            let own = self.colours[(x, y)];
            let bend: Colour = SIDES
                .iter()
                .map(|(dx, dy)| self.colours.nearest((x + dx, y + dy)) - own)
                .sum();
            let (least, most) = range(&self.colours, (x, y), 1);
            (own - bend * (SHARPENING * blur * blur))
                .sup(&least)
                .inf(&most)
        };
        Canvas {
            colours: Grid::in_parallel(self.colours.window, sharp),
            mended: blur,
            ..self
        }
    }

    /// Whether many edges belong to lines so thin that they fade in a picture a quarter as wide.
    fn has_detail_beyond(&self, quarter: &Grid<Colour>) -> bool {
        let ranges = Grid::in_parallel(quarter.window, |pixel| range(quarter, pixel, 1));
        let (mut lost, mut edges) = (0, 0);
        for (x, y) in self.colours.window.pixels().step_by(3) {
            let (colour, (least, most)) = (self.colours[(x, y)], ranges[(x / 4, y / 4)]);
            lost += usize::from((colour - most).sup(&(least - colour)).max() > FADED);
            edges += usize::from((colour - self.colours.nearest((x + 1, y + 1))).amax() > FADED);
        }
        lost * 25 > edges
    }
}

fn read(pixel: [f32; 4]) -> Colour {
    colour::premultiplied(Rgba::from(pixel.map(|part| part.clamp(0.0, 1.0))))
}

/// The least and the most of each component near a pixel.
pub fn range(colours: &Grid<Colour>, pixel: Pixel, reach: i32) -> (Colour, Colour) {
    let near = Window::of_pixel(pixel)
        .grown(reach)
        .pixels()
        .map(|other| colours.nearest(other));
    near.fold((colours[pixel], colours[pixel]), |(least, most), colour| {
        (least.inf(&colour), most.sup(&colour))
    })
}

fn reduced(whole: Window, scale: usize, colour: impl Fn(Pixel) -> Colour + Sync) -> Grid<Colour> {
    let window = Window::of_size(
        whole.width().div_ceil(scale),
        whole.height().div_ceil(scale),
    );
    let scale = scale as i32;
    Grid::in_parallel(window, |(x, y)| {
        let (left, top) = (x * scale, y * scale);
        let block = Window {
            left,
            top,
            right: whole.right.min(left + scale),
            bottom: whole.bottom.min(top + scale),
        };
        block.pixels().map(&colour).sum::<Colour>() / block.area() as f32
    })
}
