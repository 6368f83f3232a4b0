//! Decides for each run whether the CPU or a GPU does it.
//!
//! [`Device::Gpu`] sends every run to the GPU. [`Device::Auto`] starts on the CPU, brings in a GPU
//! once a kernel has spent long enough there, and then uses whichever has been faster at runs of that
//! size. Under both, the CPU checks some of the GPU's results, and does what the GPU fails at, gets
//! wrong or is not ready for.

use std::path::Path;
use std::sync::{Arc, Mutex, Once, OnceLock};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::agreement::{Tolerance, Verdict, verdict};
use super::record::Record;
use super::{Device, Devices};
use crate::engine::{Allowance, Engine, Job, Kernel, KernelCache, Outcome, Plan, RunError, lock};
use crate::gpu::{Background, Compute, GpuError, GpuKernel};
use crate::passes::PassName;

pub struct Router {
    kernels: KernelCache<Routed>,
    shared: Arc<Shared>,
    loaders: Arc<Background>,
}

struct Shared {
    devices: Devices,
    is_auto: bool,
    /// Under `auto` it is opened when a kernel first wants it.
    gpu: OnceLock<Option<Compute>>,
    told: Once,
}

impl Router {
    pub fn new(mut devices: Devices, device: Device) -> Result<Router, GpuError> {
        let (is_auto, mut gpu) = (device == Device::Auto, OnceLock::new());
        if !is_auto {
            gpu = Some(Compute::new(&devices.open_gpu()?)?).into();
        } else if devices.adapter.is_some() {
            // A name that matches no adapter is an error now, not a slow fit later.
            devices.gpu = Some(devices.open_gpu()?);
        }
        let told = Once::new();
        Ok(Router {
            kernels: KernelCache::new(),
            shared: Arc::new(Shared {
                devices,
                is_auto,
                gpu,
                told,
            }),
            loaders: Arc::default(),
        })
    }
}

impl Engine for Router {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        let load = || {
            let gpu = (!self.shared.is_auto).then(|| self.shared.compile(plan));
            Ok(Routed {
                state: Arc::new(Mutex::new(State {
                    gpu: gpu.flatten(),
                    ..State::default()
                })),
                cpu: self.shared.devices.cpu.load(plan)?,
                plan: plan.clone(),
                shared: self.shared.clone(),
                loaders: self.loaders.clone(),
            })
        };
        Ok(self.kernels.get_or_load::<RunError>(plan, load)?)
    }
}

impl Shared {
    fn gpu(&self) -> Option<&Compute> {
        let open_hardware = || {
            // Listing adapters loads every driver, which on a server takes time and prints
            // complaints, only to find a software one.
            let nodes = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];
            let may_have_one = self.devices.gpu.is_some()
                || !cfg!(target_os = "linux")
                || nodes.iter().any(|node| Path::new(node).exists());
            let gpu = may_have_one.then(|| self.devices.open_gpu().ok())?;
            Compute::new(&gpu.filter(|gpu| !gpu.is_software())?).ok()
        };
        self.gpu.get_or_init(open_hardware).as_ref()
    }

    /// Starts to compile a plan for the GPU, unless that cannot run it.
    fn compile(&self, plan: &Plan) -> Option<Arc<GpuKernel>> {
        let kernel = self.gpu()?.kernel(plan).map(Arc::new);
        kernel
            .inspect_err(|cause| self.announce(&cause.to_string()))
            .ok()
    }

    fn announce(&self, cause: &str) {
        if let Some(notify) = &self.devices.notify {
            let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            (self.told).call_once(|| notify(&format!("carrying on with the CPU, since {cause}")));
        }
    }
}

/// One plan, on both devices.
struct Routed {
    state: Arc<Mutex<State>>,
    cpu: Arc<dyn Kernel>,
    plan: Plan,
    shared: Arc<Shared>,
    loaders: Arc<Background>,
}

#[derive(Default)]
struct State {
    /// None until `auto` has brought it in, and again once it has failed.
    gpu: Option<Arc<GpuKernel>>,
    is_requested: bool,
    /// What the CPU has spent on runs that are worth moving.
    spent: Duration,
    records: FxHashMap<u32, Record>,
}

impl State {
    /// Jobs within a factor of two in size count as alike.
    fn record(&mut self, job: &Job) -> &mut Record {
        let size = job.batch.tiles().max(1).ilog2();
        self.records.entry(size).or_default()
    }
}

impl Kernel for Routed {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        let gpu = {
            let mut state = lock(&self.state);
            let is_favoured = state.record(job).favours_gpu();
            (state.gpu.clone())
                .filter(|gpu| !self.shared.is_auto || is_favoured && !gpu.is_held_up())
        };
        match gpu {
            Some(gpu) => self.run_on_gpu(&gpu, job),
            None => self.run_on_cpu(job),
        }
    }
}

impl Routed {
    fn run_on_cpu(&self, job: &Job) -> Result<Outcome, RunError> {
        let began = Instant::now();
        let outcome = self.cpu.run(job)?;
        let (took, mut state) = (began.elapsed(), lock(&self.state));
        if state.record(job).note_cpu(took) {
            state.spent += took;
        }
        // About how long it takes to open a GPU and compile. It is a guess, so it gets a wide margin.
        let cost = Duration::from_millis(500 + self.plan.program.graph.size() as u64);
        let has_time = job.allowance.used + 4 * cost < job.allowance.total;
        if self.shared.is_auto && !state.is_requested && state.spent > cost && has_time {
            state.is_requested = true;
            let (shared, plan, state) =
                (self.shared.clone(), self.plan.clone(), self.state.clone());
            _ = self.loaders.spawn(move || {
                let gpu = shared.compile(&plan);
                lock(&state).gpu = gpu;
            });
        }
        Ok(outcome)
    }

    fn run_on_gpu(&self, gpu: &Arc<GpuKernel>, job: &Job) -> Result<Outcome, RunError> {
        let (began, Allowance { used, total }) = (Instant::now(), job.allowance);
        // Only `gpu` waits for the driver, and only in the first quarter of its time.
        let is_hurried = || self.shared.is_auto || used + began.elapsed() >= total / 4;
        let interrupted = &|| (job.interrupted)() || is_hurried() && gpu.is_held_up();
        match gpu.run(&Job {
            interrupted,
            ..*job
        }) {
            Ok(outcome) if lock(&self.state).record(job).note_gpu(began.elapsed()) => {
                self.check(gpu, job, outcome)
            }
            Err(RunError::Interrupted) if !(job.interrupted)() => self.cpu.run(job),
            // If the CPU fails too, as on an endless loop, the GPU was not at fault.
            Err(RunError::Device(cause)) => self.cpu.run(job).inspect(|_| self.give_up(&cause)),
            result => result,
        }
    }

    /// Repeats a run on the CPU. A kernel that approximates, and strays, is first compiled again to
    /// compute as the CPU does.
    fn check(
        &self,
        gpu: &Arc<GpuKernel>,
        job: &Job,
        outcome: Outcome,
    ) -> Result<Outcome, RunError> {
        let expected = self.cpu.run(job)?;
        let tolerance = if gpu.approximates() {
            Tolerance::APPROXIMATE
        } else {
            Tolerance::EXACT
        };
        match verdict(&outcome, &expected, tolerance) {
            Verdict::Agrees => {
                lock(&self.state).record(job).pass_check();
                return Ok(outcome);
            }
            Verdict::Differs if gpu.approximates() => {
                let mut state = lock(&self.state);
                // Several runs may find the same fault, and the first of them acts.
                if state.gpu.as_ref().is_some_and(|now| Arc::ptr_eq(now, gpu)) {
                    let passes = self.plan.passes.without(PassName::Approximate);
                    state.gpu = self.shared.compile(&Plan {
                        passes,
                        ..self.plan.clone()
                    });
                    state.records.values_mut().for_each(Record::forget_gpu);
                }
                drop(state);
                return self.run(job);
            }
            Verdict::Differs => {
                self.give_up("the GPU's results for this shader differ from the CPU's by over 1%")
            }
            Verdict::Unclear => {}
        }
        Ok(expected)
    }

    fn give_up(&self, cause: &str) {
        lock(&self.state).gpu = None;
        self.shared.announce(cause);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_never_uses_a_software_adapter() {
        let mut gpu = crate::gpu::Gpu::open(None).unwrap();
        let mut is_used_as = |kind| {
            gpu.info.device_type = kind;
            let devices = Devices {
                gpu: Some(gpu.clone()),
                ..Devices::default()
            };
            Router::new(devices, Device::Auto)
                .unwrap()
                .shared
                .gpu()
                .is_some()
        };
        assert!(is_used_as(wgpu::DeviceType::IntegratedGpu));
        assert!(!is_used_as(wgpu::DeviceType::Cpu));
    }
}
