//! Fits the numbers in a fragment shader to a picture.

pub mod files;
pub mod gallery;
pub mod picture;
