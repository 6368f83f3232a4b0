//! Runs on a GPU, and on the CPU whatever the GPU fails at, gets wrong or is not ready for.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};
use std::time::Instant;

use super::audit::{Audit, Verdict, verdict};
use super::{Devices, Notify, size_class};
use crate::cpu::Cpu;
use crate::engine::{Engine, Job, Kernel, KernelCache, Outcome, Plan, RunError};
use crate::gpu::{Compute, Gpu, GpuError, GpuKernel, lock};

pub struct Fallback {
    kernels: KernelCache<Backed>,
    gpu: Compute,
    standby: Arc<Standby>,
}

struct Standby {
    cpu: Cpu,
    notify: Option<Notify>,
    told: Once,
    /// From then on, the CPU does the jobs that the GPU's driver would hold up.
    waits_until: Mutex<Option<Instant>>,
}

impl Standby {
    fn announce(&self, cause: &str) {
        if let Some(notify) = &self.notify {
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            self.told
                .call_once(|| notify(&format!("carrying on with the CPU, since {cause}")));
        }
    }

    fn is_hurried(&self) -> bool {
        lock(&self.waits_until).is_some_and(|until| Instant::now() >= until)
    }
}

impl Fallback {
    pub fn new(
        gpu: &Gpu,
        devices: &Devices,
        waits_until: Option<Instant>,
    ) -> Result<Fallback, GpuError> {
        Ok(Fallback {
            kernels: KernelCache::new(),
            gpu: Compute::new(gpu)?,
            standby: Arc::new(Standby {
                cpu: devices.cpu,
                notify: devices.notify.clone(),
                told: Once::new(),
                waits_until: Mutex::new(waits_until),
            }),
        })
    }

    pub fn kernel(&self, plan: &Plan) -> Result<Arc<Backed>, RunError> {
        let announce = |cause: &GpuError| self.standby.announce(&cause.to_string());
        self.kernels.get_or_load(plan, || {
            Ok(Backed {
                gpu: self.gpu.kernel(plan).inspect_err(announce).ok(),
                cpu: self.standby.cpu.load(plan)?,
                gpu_has_failed: AtomicBool::new(false),
                audit: Audit::default(),
                standby: self.standby.clone(),
            })
        })
    }
}

impl Engine for Fallback {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        Ok(self.kernel(plan)?)
    }
}

pub struct Backed {
    gpu: Option<GpuKernel>,
    cpu: Arc<dyn Kernel>,
    gpu_has_failed: AtomicBool,
    audit: Audit,
    standby: Arc<Standby>,
}

impl Backed {
    /// Whether a job would start on the GPU at once.
    pub fn is_ready(&self) -> bool {
        self.gpu().is_some_and(|gpu| !gpu.is_held_up())
    }

    fn gpu(&self) -> Option<&GpuKernel> {
        (self.gpu.as_ref()).filter(|_| !self.gpu_has_failed.load(Relaxed))
    }

    fn take_over(&self, cause: &str) {
        self.gpu_has_failed.store(true, Relaxed);
        self.standby.announce(cause);
    }

    fn audited(&self, job: &Job, outcome: Outcome) -> Result<Outcome, RunError> {
        if !self.audit.is_due(size_class(job)) {
            return Ok(outcome);
        }
        let expected = self.cpu.run(job)?;
        match verdict(&outcome, &expected) {
            Verdict::Agrees => {
                self.audit.pass(size_class(job));
                return Ok(outcome);
            }
            Verdict::Differs => {
                self.take_over("the GPU's results for this shader differ from the CPU's by over 1%")
            }
            Verdict::Unclear => {}
        }
        Ok(expected)
    }

    fn run_on(&self, gpu: &GpuKernel, job: &Job) -> Result<Outcome, RunError> {
        let interrupted = &|| (job.interrupted)() || self.standby.is_hurried() && gpu.is_held_up();
        match gpu.run(&Job {
            interrupted,
            ..*job
        }) {
            Ok(outcome) => self.audited(job, outcome),
            Err(RunError::Interrupted) if !(job.interrupted)() => self.cpu.run(job),
            // If the CPU fails too, as on an endless loop, the GPU was not at fault.
            Err(RunError::Device(cause)) => self.cpu.run(job).inspect(|_| self.take_over(&cause)),
            failure => failure,
        }
    }
}

impl Kernel for Backed {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        let outcome = match self.gpu() {
            Some(gpu) => self.run_on(gpu, job),
            None => self.cpu.run(job),
        };
        // The work that winds up a fit cannot be interrupted, and somebody is waiting for it.
        if matches!(outcome, Err(RunError::Interrupted)) {
            *lock(&self.standby.waits_until) = Some(Instant::now());
        }
        outcome
    }
}
