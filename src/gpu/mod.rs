//! Work on a wgpu device.

mod adapter;
mod background;
mod compute;
mod native;

pub use self::adapter::{Gpu, GpuError};
pub(crate) use self::background::Background;
pub(crate) use self::compute::GpuKernel;
pub use self::compute::{Compute, Traffic};
pub use self::native::Native;
use crate::engine::lock;
