//! Work on a wgpu device.

mod adapter;
mod background;
mod compute;
mod native;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::adapter::{Gpu, GpuError};
pub(crate) use self::background::Background;
pub(crate) use self::compute::GpuKernel;
pub use self::compute::{Compute, Traffic};
pub use self::native::Native;

/// wgpu panics at some failures of a device, which leaves what these locks hold as it was.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
