//! Runs programs in compute shaders, written from the same scheduled code that the CPU runs.
//!
//! A workgroup is a tile, and a thread is a sample. `wgsl` writes the shaders, `kernel` compiles
//! them and cuts a batch to fit the device, and `piece` submits the work and reads the results.

mod context;
mod kernel;
mod memory;
mod piece;
mod program;
mod wgsl;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Gpu, GpuError};
use crate::engine::{Engine, Kernel, KernelCache, Plan, RunError};
use context::Context;
use kernel::GpuKernel;

/// The engine of one GPU. What it cannot do ends as [`RunError::Device`], and never as a wrong
/// result: [`crate::Devices`] then hands that work to the CPU.
pub struct Compute {
    context: Arc<Context>,
    kernels: KernelCache<GpuKernel>,
}

impl Compute {
    pub fn new(gpu: &Gpu) -> Result<Compute, GpuError> {
        Ok(Compute {
            context: Arc::new(Context::new(gpu)?),
            kernels: KernelCache::new(),
        })
    }
}

impl Engine for Compute {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        let load = || GpuKernel::new(&self.context, plan);
        Ok(self.kernels.get_or_load(plan, load)?)
    }
}

impl From<GpuError> for RunError {
    fn from(error: GpuError) -> RunError {
        RunError::Device(error.to_string())
    }
}

/// wgpu reports some failures to error scopes, and panics at others, such as a device that is lost
/// while it is waited for.
fn guarded<T>(gpu: &Gpu, work: impl FnOnce() -> Result<T, GpuError>) -> Result<T, GpuError> {
    catch_unwind(AssertUnwindSafe(|| gpu.checked(work)?))
        .unwrap_or_else(|_| Err(GpuError::failed("the device is lost")))
}

/// A panic that [`guarded`] catches leaves what these locks hold as it was.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
