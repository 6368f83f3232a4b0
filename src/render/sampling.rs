//! The samples at which derivatives are taken.

use crate::engine::{Batch, Grid};

/// The columns of a sampling after x and y: a factor for the sample, then one value for each
/// channel. Those values are a target's colour for a residual, and otherwise a cotangent.
pub const WEIGHT: usize = 2;
pub const GIVEN: usize = 3;

/// One pixel from each block of a grid that lies over a picture.
#[derive(Clone)]
pub struct Sampling {
    pub grid: Grid,
    pub batch: Batch,
    /// The pixels from one sample to the next, across and up.
    pub stride: [f32; 2],
}
