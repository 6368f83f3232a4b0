//! Sums over a region's pixels, which tell how well a flat colour or an even slope paints it.

use std::ops::Add;

use nalgebra::{Matrix3, Matrix4x3, Vector3};

use crate::trace::colour::Colour;
use crate::trace::grid::Pixel;

/// How many more numbers a gradient takes than a flat colour.
const GRADIENT_NUMBERS: f64 = 9.0;

#[derive(Clone, Copy, Default)]
pub struct Moments {
    /// Of the products of 1, x and y with each other, and with the colour.
    places: Matrix3<f64>,
    colours: Matrix4x3<f64>,
    squares: f64,
}

impl Moments {
    pub fn include(&mut self, (x, y): Pixel, colour: Colour, weight: f64) {
        let (place, colour) = (Vector3::new(1.0, x.into(), y.into()), colour.cast::<f64>());
        let weighted = place.transpose() * weight;
        self.places += place * weighted;
        self.colours += colour * weighted;
        self.squares += colour.norm_squared() * weight;
    }

    pub fn weight(&self) -> f64 {
        self.places[(0, 0)]
    }

    pub fn mean(&self) -> Colour {
        (self.colours.column(0) / self.weight().max(1e-9)).cast()
    }

    pub fn flat_error(&self) -> f64 {
        self.squares - self.colours.column(0).norm_squared() / self.weight().max(1e-9)
    }

    /// The error of a flat colour, or that of a gradient with the price of its numbers, if that is less.
    pub fn cost(&self, price: f64) -> f64 {
        let flat = self.flat_error();
        if flat < GRADIENT_NUMBERS * price {
            return flat;
        }
        let (weight, sums) = (self.weight(), self.places.fixed_view::<2, 1>(1, 0));
        let mut spread = self.places.fixed_view::<2, 2>(1, 1) - sums * sums.transpose() / weight;
        // A slope across a few pixels would explain any edge away.
        spread.set_diagonal(&spread.diagonal().add_scalar(2.0 * weight));
        let trend =
            self.colours.fixed_columns::<2>(1) - self.colours.column(0) * sums.transpose() / weight;
        let explained = (trend * spread.try_inverse().unwrap_or_default()).dot(&trend);
        flat.min(flat - explained + GRADIENT_NUMBERS * price)
    }
}

impl Add for Moments {
    type Output = Moments;

    fn add(self, other: Moments) -> Moments {
        Moments {
            places: self.places + other.places,
            colours: self.colours + other.colours,
            squares: self.squares + other.squares,
        }
    }
}
