//! Work on a wgpu device.

mod adapter;
mod native;

pub use self::adapter::{Gpu, GpuError};
pub use self::native::Native;
