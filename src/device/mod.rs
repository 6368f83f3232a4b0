//! Chooses what does the work: the CPU, a GPU, or whichever is faster.
//!
//! `router` makes that choice for each run, from a `record` of earlier ones. `agreement` says whether
//! a GPU's result is near enough to the CPU's.

mod agreement;
mod record;
mod router;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, VariantArray};

use crate::cpu::Cpu;
use crate::engine::Engine;
use crate::gpu::{Gpu, GpuError};
use crate::passes::Passes;
use router::Router;

/// What does the work.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    EnumMessage,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Device {
    /// The faster for the job
    #[default]
    Auto,
    /// The processor
    Cpu,
    /// Any wgpu adapter, software ones too
    Gpu,
}

/// Shows a person one sentence. It is called from any thread.
pub type Notify = Arc<dyn Fn(&str) + Send + Sync>;

/// What runs programs, as [`Devices::runtime`] makes it. The default is the CPU.
#[derive(Clone)]
pub struct Runtime {
    #[doc(hidden)]
    pub engine: Arc<dyn Engine>,
    #[doc(hidden)]
    pub passes: Passes,
}

impl Default for Runtime {
    fn default() -> Self {
        Runtime::on(Cpu::default())
    }
}

impl Runtime {
    fn on(engine: impl Engine + 'static) -> Self {
        Runtime {
            engine: Arc::new(engine),
            passes: Passes::default(),
        }
    }
}

/// The devices that a [`Runtime`] may use.
#[derive(Clone, Default)]
pub struct Devices {
    #[doc(hidden)]
    pub cpu: Cpu,
    /// A GPU that is open already, such as a window's. Otherwise one is opened when it is needed.
    pub gpu: Option<Gpu>,
    /// Picks the GPU to open by a part of its name.
    pub adapter: Option<String>,
    /// Hears when the CPU takes over from a GPU, and why.
    pub notify: Option<Notify>,
}

impl Devices {
    /// A runtime keeps its compiled kernels, so use one for as long as the choice stands. Dropping
    /// it waits for a GPU's compiler, if that is still at work.
    pub fn runtime(&self, device: Device) -> Result<Runtime, GpuError> {
        Ok(match device {
            Device::Cpu => Runtime::on(self.cpu),
            Device::Auto | Device::Gpu => Runtime::on(Router::new(self.clone(), device)?),
        })
    }

    fn open_gpu(&self) -> Result<Gpu, GpuError> {
        let open = || Gpu::open(self.adapter.as_deref());
        self.gpu.clone().map_or_else(open, Ok)
    }
}
