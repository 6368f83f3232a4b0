//! Values on a rectangle of pixels.

use std::ops::{Index, IndexMut, Range};

use kurbo::{Point, Rect};
use rayon::prelude::*;

/// A column and a row, from the picture's top left.
pub type Pixel = (i32, i32);

pub const SIDES: [Pixel; 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

pub fn centre((x, y): Pixel) -> Point {
    Point::new(f64::from(x) + 0.5, f64::from(y) + 0.5)
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Window {
    pub fn of_size(width: usize, height: usize) -> Window {
        Window {
            left: 0,
            top: 0,
            right: width as i32,
            bottom: height as i32,
        }
    }

    pub fn of_pixel((x, y): Pixel) -> Window {
        Window {
            left: x,
            top: y,
            right: x + 1,
            bottom: y + 1,
        }
    }

    pub fn around(rect: Rect) -> Window {
        let Rect { x0, y0, x1, y1 } = rect.expand();
        Window {
            left: x0 as i32,
            top: y0 as i32,
            right: x1 as i32,
            bottom: y1 as i32,
        }
    }

    pub fn rect(self) -> Rect {
        Rect::new(
            self.left.into(),
            self.top.into(),
            self.right.into(),
            self.bottom.into(),
        )
    }

    pub fn grown(self, margin: i32) -> Window {
        Window {
            left: self.left - margin,
            top: self.top - margin,
            right: self.right + margin,
            bottom: self.bottom + margin,
        }
    }

    pub fn union(self, other: Window) -> Window {
        Window::around(self.rect().union(other.rect()))
    }

    pub fn within(self, other: Window) -> Window {
        Window::around(self.rect().intersect(other.rect()))
    }

    pub fn width(self) -> usize {
        (self.right - self.left) as usize
    }

    pub fn height(self) -> usize {
        (self.bottom - self.top) as usize
    }

    pub fn area(self) -> usize {
        self.width() * self.height()
    }

    pub fn columns(self) -> Range<i32> {
        self.left..self.right
    }

    pub fn rows(self) -> Range<i32> {
        self.top..self.bottom
    }

    pub fn contains(self, (x, y): Pixel) -> bool {
        self.columns().contains(&x) && self.rows().contains(&y)
    }

    /// Row by row.
    pub fn pixels(self) -> impl DoubleEndedIterator<Item = Pixel> + Clone {
        self.rows()
            .flat_map(move |y| self.columns().map(move |x| (x, y)))
    }
}

#[derive(Clone)]
pub struct Grid<T> {
    pub window: Window,
    /// Row by row.
    pub values: Vec<T>,
}

impl<T: Copy> Grid<T> {
    pub fn filled(window: Window, value: T) -> Self {
        Grid {
            window,
            values: vec![value; window.area()],
        }
    }

    pub fn from_fn(window: Window, mut value: impl FnMut(Pixel) -> T) -> Self {
        let mut values = Vec::with_capacity(window.area());
        for y in window.rows() {
            values.extend(window.columns().map(|x| value((x, y))));
        }
        Grid { window, values }
    }

    pub fn in_parallel(window: Window, value: impl Fn(Pixel) -> T + Sync) -> Self
    where
        T: Send,
    {
        let width = window.width();
        let pixel = |place: usize| {
            (
                window.left + (place % width) as i32,
                window.top + (place / width) as i32,
            )
        };
        let places = (0..window.area()).into_par_iter().with_min_len(1 << 14);
        Grid {
            window,
            values: places.map(|place| value(pixel(place))).collect(),
        }
    }

    pub fn get(&self, pixel: Pixel) -> Option<T> {
        self.window.contains(pixel).then(|| self[pixel])
    }

    /// The value at `pixel`, or at the nearest one that there is.
    pub fn nearest(&self, (x, y): Pixel) -> T {
        let Window {
            left,
            top,
            right,
            bottom,
        } = self.window;
        self[(x.max(left).min(right - 1), y.max(top).min(bottom - 1))]
    }
}

impl<T> Grid<T> {
    fn place(&self, (x, y): Pixel) -> usize {
        (y - self.window.top) as usize * self.window.width() + (x - self.window.left) as usize
    }
}

impl<T> Index<Pixel> for Grid<T> {
    type Output = T;

    fn index(&self, pixel: Pixel) -> &T {
        &self.values[self.place(pixel)]
    }
}

impl<T> IndexMut<Pixel> for Grid<T> {
    fn index_mut(&mut self, pixel: Pixel) -> &mut T {
        let place = self.place(pixel);
        &mut self.values[place]
    }
}
