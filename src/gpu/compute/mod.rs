//! Runs programs in compute shaders, written from the same scheduled code that the CPU runs.
//!
//! A thread is a sample, and a workgroup takes tiles. `setup` computes on the host what is the same
//! for all samples, `wgsl` writes the shaders and `compiler` compiles them. `kernel` cuts a batch into
//! chunks that fit the device's buffers. `chunk` runs one in dispatches, whose size `pace` chooses, and
//! `submitter` submits the dispatches of all CPU threads together. Only the compiler and the submitter
//! wait for the driver, so a job can always be interrupted.

mod bindings;
mod chunk;
mod compiler;
mod context;
mod kernel;
mod memory;
mod pace;
mod program;
mod setup;
mod submitter;
#[cfg(test)]
mod tests;
mod textures;
mod wgsl;

use std::sync::Arc;
use std::time::Duration;

use super::{Gpu, GpuError};
use crate::engine::{Engine, Kernel, KernelCache, Plan, RunError};
use context::Context;
pub use kernel::GpuKernel;
pub use submitter::Traffic;

/// How often a job that waits for the driver asks whether it is interrupted.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The engine of one GPU. What it cannot do ends as [`RunError::Device`]. [`crate::Devices`] hands
/// that work to the CPU, and also checks the results there. Alone, it approximates sums unchecked,
/// unless [`crate::passes::PassName::Approximate`] is off.
pub struct Compute {
    kernels: KernelCache<GpuKernel>,
    context: Arc<Context>,
}

impl Compute {
    /// An engine on an open GPU.
    pub fn new(gpu: &Gpu) -> Result<Compute, GpuError> {
        Ok(Compute {
            kernels: KernelCache::new(),
            context: Arc::new(Context::new(gpu)?),
        })
    }

    /// What has gone to the device so far.
    pub fn traffic(&self) -> Traffic {
        self.context.submitter.traffic()
    }

    /// Starts to compile a plan.
    pub(crate) fn kernel(&self, plan: &Plan) -> Result<GpuKernel, GpuError> {
        GpuKernel::new(&self.context, plan)
    }
}

impl Engine for Compute {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        Ok(self.kernels.get_or_load(plan, || self.kernel(plan))?)
    }
}

impl From<GpuError> for RunError {
    fn from(error: GpuError) -> RunError {
        RunError::Device(error.to_string())
    }
}
