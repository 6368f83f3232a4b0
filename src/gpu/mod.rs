//! Work on a wgpu device.

mod adapter;
mod compute;
mod native;

pub use self::adapter::{Gpu, GpuError};
pub use self::compute::Compute;
pub use self::native::{Disagreement, Native};
