//! Fits the numbers in a fragment shader to a picture.
