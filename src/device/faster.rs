//! Runs each job on the device that has been faster at jobs like it.
//!
//! Work starts on the CPU. Once a kernel has spent long there on jobs that are large enough to gain,
//! a thread opens the GPU and compiles that kernel, and from then on the clock decides.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Devices;
use super::fallback::{Backed, Fallback};
use crate::engine::{Engine, Job, Kernel, Outcome, Plan, RunError};
use crate::gpu::{Background, lock};

/// The way to a GPU and back takes a good part of this.
const SHORTEST_WORTH_MOVING: Duration = Duration::from_micros(500);
/// The first runs on a device also upload and allocate, and the very first is checked.
const TRIALS: u32 = 3;

pub struct Faster {
    scout: Arc<Scout>,
    loaders: Arc<Background>,
}

/// About how long it takes to open a GPU and compile a plan for it.
fn cost_of_moving(plan: &Plan) -> Duration {
    Duration::from_millis(500 + plan.program.graph.size() as u64)
}

/// Finds the GPU's engine when it is first asked for.
struct Scout {
    devices: Devices,
    engine: OnceLock<Option<Fallback>>,
}

impl Scout {
    fn engine(&self) -> Option<&Fallback> {
        let open = || {
            let may_find_one = self.devices.gpu.is_some() || may_have_hardware();
            let gpu = may_find_one.then(|| self.devices.open_gpu().ok())?;
            let hardware = gpu.filter(|gpu| !gpu.is_software())?;
            Fallback::new(&hardware, &self.devices, Some(Instant::now())).ok()
        };
        self.engine.get_or_init(open).as_ref()
    }

    /// The cost is a guess, so it needs a wide margin.
    fn has_time_for(&self, cost: Duration) -> bool {
        let deadline = self.devices.deadline;
        deadline.is_none_or(|deadline| Instant::now() + 4 * cost < deadline)
    }
}

/// Listing adapters loads every driver, which on a server takes time from the work and prints
/// complaints, only to find a software one.
fn may_have_hardware() -> bool {
    let nodes = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];
    !cfg!(target_os = "linux") || nodes.iter().any(|node| Path::new(node).exists())
}

impl Faster {
    pub fn new(devices: Devices) -> Faster {
        let engine = OnceLock::new();
        Faster {
            scout: Arc::new(Scout { devices, engine }),
            loaders: Arc::default(),
        }
    }
}

impl Engine for Faster {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        Ok(Arc::new(Race {
            cpu: self.scout.devices.cpu.load(plan)?,
            gpu: Arc::default(),
            plan: Arc::new(plan.clone()),
            scout: self.scout.clone(),
            loaders: self.loaders.clone(),
            records: Mutex::default(),
        }))
    }
}

struct Race {
    cpu: Arc<dyn Kernel>,
    gpu: Arc<OnceLock<Arc<Backed>>>,
    plan: Arc<Plan>,
    scout: Arc<Scout>,
    loaders: Arc<Background>,
    records: Mutex<Records>,
}

#[derive(Default)]
struct Records {
    by_size: FxHashMap<u32, Contest>,
    /// What the CPU has spent on jobs that are worth moving.
    spent: Duration,
    is_moving: bool,
}

/// How both devices have done at jobs of one size.
#[derive(Clone, Copy, Default)]
struct Contest {
    cpu: Times,
    gpu: Times,
}

#[derive(Clone, Copy, Default)]
struct Times {
    runs: u32,
    best: Option<Duration>,
}

impl Times {
    fn note(&mut self, time: Duration) {
        self.runs = self.runs.saturating_add(1);
        self.best = Some(self.best.map_or(time, |best| best.min(time)));
    }
}

impl Contest {
    fn is_worth_moving(&self) -> bool {
        self.cpu.best > Some(SHORTEST_WORTH_MOVING)
    }

    fn favours_gpu(&self) -> bool {
        self.is_worth_moving() && (self.gpu.runs < TRIALS || self.gpu.best < self.cpu.best)
    }
}

impl Race {
    fn note_cpu(&self, size: u32, time: Duration) {
        let mut records = lock(&self.records);
        let contest = records.by_size.entry(size).or_default();
        contest.cpu.note(time);
        // A single run, however long, is no sign that more will follow.
        if contest.is_worth_moving() && contest.cpu.runs > 1 {
            records.spent += time;
        }
        let cost = cost_of_moving(&self.plan);
        if !records.is_moving && records.spent > cost && self.scout.has_time_for(cost) {
            records.is_moving = true;
            let (scout, plan, gpu) = (self.scout.clone(), self.plan.clone(), self.gpu.clone());
            let load = move || {
                if let Some(Ok(kernel)) = scout.engine().map(|engine| engine.kernel(&plan)) {
                    gpu.get_or_init(|| kernel);
                }
            };
            _ = self.loaders.spawn(load);
        }
    }
}

impl Kernel for Race {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        let size = super::size_class(job);
        let contest = *lock(&self.records).by_size.entry(size).or_default();
        let is_due = |gpu: &&Arc<Backed>| contest.favours_gpu() && gpu.is_ready();
        let began = Instant::now();
        let Some(gpu) = self.gpu.get().filter(is_due) else {
            let outcome = self.cpu.run(job)?;
            self.note_cpu(size, began.elapsed());
            return Ok(outcome);
        };
        let outcome = gpu.run(job)?;
        let mut records = lock(&self.records);
        let contest = records.by_size.entry(size).or_default();
        contest.gpu.note(began.elapsed());
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn favours_gpu(cpu_micros: u64, gpu_micros: &[u64]) -> bool {
        let mut contest = Contest::default();
        contest.cpu.note(Duration::from_micros(cpu_micros));
        for &micros in gpu_micros {
            contest.gpu.note(Duration::from_micros(micros));
        }
        contest.favours_gpu()
    }

    #[test]
    fn the_gpu_gets_a_few_trials_at_long_jobs_and_keeps_those_it_wins() {
        assert!(!favours_gpu(100, &[]));
        assert!(favours_gpu(5000, &[90_000]));
        assert!(favours_gpu(5000, &[90_000, 400, 7000]));
        assert!(!favours_gpu(5000, &[90_000, 6000, 7000]));
    }

    #[test]
    fn a_software_adapter_is_never_used() {
        let mut gpu = crate::gpu::Gpu::open(None).unwrap();
        let mut is_used_as = |kind| {
            gpu.info.device_type = kind;
            let gpu = Some(gpu.clone());
            Faster::new(Devices {
                gpu,
                ..Devices::default()
            })
            .scout
            .engine()
            .is_some()
        };
        assert!(is_used_as(wgpu::DeviceType::IntegratedGpu));
        assert!(!is_used_as(wgpu::DeviceType::Cpu));
    }
}
