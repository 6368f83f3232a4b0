//! Runs on a GPU, and on the CPU whatever the GPU fails at, gets wrong or is not ready for.
//!
//! A kernel that approximates, and strays, is first compiled again to compute as the CPU does.

use std::sync::{Arc, Mutex, Once};
use std::time::Instant;

use super::audit::{Audit, Tolerance, Verdict, verdict};
use super::{Devices, Notify, size_class};
use crate::cpu::Cpu;
use crate::engine::{Engine, Job, Kernel, KernelCache, Outcome, Plan, RunError};
use crate::gpu::{Compute, Gpu, GpuError, GpuKernel, lock};
use crate::passes::PassName;

pub struct Fallback {
    kernels: KernelCache<Backed>,
    shared: Arc<Shared>,
}

struct Shared {
    gpu: Compute,
    cpu: Cpu,
    notify: Option<Notify>,
    told: Once,
    /// From then on, the CPU does the jobs that the GPU's driver would hold up.
    waits_until: Mutex<Option<Instant>>,
}

impl Shared {
    fn announce(&self, cause: &str) {
        if let Some(notify) = &self.notify {
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            self.told
                .call_once(|| notify(&format!("carrying on with the CPU, since {cause}")));
        }
    }

    /// Starts to compile a plan for the GPU, unless that cannot run it.
    fn attempt(&self, plan: &Plan) -> Option<Arc<Attempt>> {
        let kernel = self
            .gpu
            .kernel(plan)
            .inspect_err(|cause| self.announce(&cause.to_string()))
            .ok()?;
        Some(Arc::new(Attempt {
            kernel,
            audit: Audit::default(),
        }))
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
            shared: Arc::new(Shared {
                gpu: Compute::new(gpu)?,
                cpu: devices.cpu,
                notify: devices.notify.clone(),
                told: Once::new(),
                waits_until: Mutex::new(waits_until),
            }),
        })
    }

    pub fn kernel(&self, plan: &Plan) -> Result<Arc<Backed>, RunError> {
        self.kernels.get_or_load(plan, || {
            Ok(Backed {
                gpu: Mutex::new(self.shared.attempt(plan)),
                cpu: self.shared.cpu.load(plan)?,
                plan: plan.clone(),
                shared: self.shared.clone(),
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
    gpu: Mutex<Option<Arc<Attempt>>>,
    cpu: Arc<dyn Kernel>,
    plan: Plan,
    shared: Arc<Shared>,
}

/// A GPU's kernel, for as long as it passes its checks.
struct Attempt {
    kernel: GpuKernel,
    audit: Audit,
}

impl Backed {
    /// Whether a job would start on the GPU at once.
    pub fn is_ready(&self) -> bool {
        self.gpu().is_some_and(|gpu| !gpu.kernel.is_held_up())
    }

    fn gpu(&self) -> Option<Arc<Attempt>> {
        lock(&self.gpu).clone()
    }

    fn take_over(&self, cause: &str) {
        *lock(&self.gpu) = None;
        self.shared.announce(cause);
    }

    /// Several jobs may find the same fault, and the first of them acts.
    fn stop_approximating(&self) {
        let mut gpu = lock(&self.gpu);
        if gpu.as_ref().is_some_and(|gpu| gpu.kernel.approximates()) {
            let passes = self.plan.passes.without(PassName::Approximate);
            *gpu = self.shared.attempt(&Plan {
                passes,
                ..self.plan.clone()
            });
        }
    }

    fn audited(&self, gpu: &Attempt, job: &Job, outcome: Outcome) -> Result<Outcome, RunError> {
        if !gpu.audit.is_due(size_class(job)) {
            return Ok(outcome);
        }
        let expected = self.cpu.run(job)?;
        let approximates = gpu.kernel.approximates();
        let tolerance = if approximates {
            Tolerance::APPROXIMATE
        } else {
            Tolerance::EXACT
        };
        match verdict(&outcome, &expected, tolerance) {
            Verdict::Agrees => {
                gpu.audit.pass(size_class(job));
                return Ok(outcome);
            }
            Verdict::Differs if approximates => {
                self.stop_approximating();
                return self.run(job);
            }
            Verdict::Differs => {
                self.take_over("the GPU's results for this shader differ from the CPU's by over 1%")
            }
            Verdict::Unclear => {}
        }
        Ok(expected)
    }

    fn run_on(&self, gpu: &Attempt, job: &Job) -> Result<Outcome, RunError> {
        let interrupted =
            &|| (job.interrupted)() || self.shared.is_hurried() && gpu.kernel.is_held_up();
        match gpu.kernel.run(&Job {
            interrupted,
            ..*job
        }) {
            Ok(outcome) => self.audited(gpu, job, outcome),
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
            Some(gpu) => self.run_on(&gpu, job),
            None => self.cpu.run(job),
        };
        // The work that winds up a fit cannot be interrupted, and somebody is waiting for it.
        if matches!(outcome, Err(RunError::Interrupted)) {
            *lock(&self.shared.waits_until) = Some(Instant::now());
        }
        outcome
    }
}
