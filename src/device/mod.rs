//! Chooses what does the work: the CPU, a GPU, or whichever is faster.

mod audit;
mod fallback;
mod faster;

use std::sync::Arc;
use std::time::Instant;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::Runtime;
use crate::cpu::Cpu;
use crate::engine::{Engine, Job};
use crate::gpu::{Gpu, GpuError};
use crate::passes::Passes;
use fallback::Fallback;
use faster::Faster;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    /// The faster for the job
    #[default]
    Auto,
    Cpu,
    /// Any wgpu adapter, software ones too
    Gpu,
}

/// Shows a person one sentence. It is called from any thread.
pub type Notify = Arc<dyn Fn(&str) + Send + Sync>;

/// The devices that a [`Runtime`] may use.
#[derive(Clone, Default)]
pub struct Devices {
    pub cpu: Cpu,
    /// A GPU that is open already, such as a window's. Otherwise one is opened when it is needed.
    pub gpu: Option<Gpu>,
    /// Picks the GPU to open by a part of its name.
    pub adapter: Option<String>,
    /// When the work must be over. [`Device::Auto`] does not turn to a GPU shortly before, and
    /// [`Device::Gpu`] waits for its driver only in the first quarter of the time.
    pub deadline: Option<Instant>,
    /// Hears when the CPU takes over from a GPU, and why.
    pub notify: Option<Notify>,
}

impl Devices {
    /// A runtime keeps its compiled kernels, so use one for as long as the choice stands. Dropping
    /// it waits for a GPU's compiler, if that is still at work.
    pub fn runtime(&self, device: Device) -> Result<Runtime, GpuError> {
        let engine: Arc<dyn Engine> = match device {
            Device::Cpu => Arc::new(self.cpu),
            Device::Gpu => {
                let now = Instant::now();
                let quarter = |deadline: Instant| now + deadline.saturating_duration_since(now) / 4;
                let waits_until = self.deadline.map(quarter);
                Arc::new(Fallback::new(&self.open_gpu()?, self, waits_until)?)
            }
            Device::Auto => Arc::new(Faster::new(Devices {
                // A name that matches no adapter is an error now, not a slow fit later.
                gpu: match self.adapter {
                    Some(_) => Some(self.open_gpu()?),
                    None => self.gpu.clone(),
                },
                ..self.clone()
            })),
        };
        Ok(Runtime {
            engine,
            passes: Passes::default(),
        })
    }

    fn open_gpu(&self) -> Result<Gpu, GpuError> {
        let open = || Gpu::open(self.adapter.as_deref());
        self.gpu.clone().map_or_else(open, Ok)
    }
}

/// Jobs within a factor of two in size count as alike.
fn size_class(job: &Job) -> u32 {
    job.batch.tiles().max(1).ilog2()
}
