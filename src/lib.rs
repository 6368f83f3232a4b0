//! Fits the numbers in a fragment shader to a picture.

pub mod export;
pub mod files;
pub mod front;
pub mod gallery;
pub mod gpu;
pub mod picture;
pub mod source;
