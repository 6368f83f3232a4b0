//! Runs on a GPU, and on the CPU whatever the GPU fails at.

use std::sync::{Arc, Once, OnceLock};

use super::Notify;
use crate::cpu::Cpu;
use crate::engine::{Engine, Job, Kernel, Outcome, Plan, RunError};
use crate::gpu::Compute;

pub struct Fallback {
    gpu: Compute,
    standby: Arc<Standby>,
}

struct Standby {
    cpu: Cpu,
    notify: Option<Notify>,
    told: Once,
}

impl Standby {
    fn take_over(&self, cause: &str) {
        if let Some(notify) = &self.notify {
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            self.told
                .call_once(|| notify(&format!("carrying on with the CPU, since {cause}")));
        }
    }
}

impl Fallback {
    pub fn new(gpu: Compute, cpu: Cpu, notify: Option<Notify>) -> Fallback {
        let told = Once::new();
        Fallback {
            gpu,
            standby: Arc::new(Standby { cpu, notify, told }),
        }
    }
}

impl Engine for Fallback {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        match self.gpu.load(plan) {
            Err(RunError::Device(cause)) => {
                self.standby.take_over(&cause);
                self.standby.cpu.load(plan)
            }
            gpu => Ok(Arc::new(Backed {
                gpu: gpu?,
                plan: plan.clone(),
                standby: self.standby.clone(),
                successor: OnceLock::new(),
            })),
        }
    }
}

struct Backed {
    gpu: Arc<dyn Kernel>,
    plan: Plan,
    standby: Arc<Standby>,
    /// The CPU's kernel, once it has done a job that the GPU could not.
    successor: OnceLock<Arc<dyn Kernel>>,
}

impl Kernel for Backed {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        if let Some(cpu) = self.successor.get() {
            return cpu.run(job);
        }
        match self.gpu.run(job) {
            Err(RunError::Device(cause)) => {
                let cpu = self.standby.cpu.load(&self.plan)?;
                // If the CPU fails too, as on an endless loop, the GPU was not at fault.
                let outcome = cpu.run(job)?;
                self.successor.get_or_init(|| cpu);
                self.standby.take_over(&cause);
                Ok(outcome)
            }
            outcome => outcome,
        }
    }
}
