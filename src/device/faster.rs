//! Runs each job on the device that has been faster at jobs like it.
//!
//! Work starts on the CPU. Once a kernel has spent long there on jobs that are large enough to gain,
//! a thread opens the GPU and compiles that kernel, and from then on the clock decides.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Devices;
use crate::engine::{Engine, Job, Kernel, Outcome, Plan, RunError};

/// The way to a GPU and back takes a good part of this.
const SHORTEST_WORTH_MOVING: Duration = Duration::from_micros(500);
/// About what opening a GPU and compiling for it cost.
const PATIENCE: Duration = Duration::from_secs(1);
/// Neither can be interrupted, so they do not start this near a deadline.
const LAST_CALL: Duration = Duration::from_secs(3);
/// The first runs on a device also upload and allocate.
const TRIALS: u32 = 3;

pub struct Faster(Arc<Scout>);

/// Finds the GPU's engine when it is first asked for.
struct Scout {
    devices: Devices,
    engine: OnceLock<Option<Box<dyn Engine>>>,
}

impl Scout {
    fn load(&self, plan: &Plan) -> Option<Arc<dyn Kernel>> {
        let open = || {
            let gpu = self.devices.open_gpu().ok();
            let engine = self
                .devices
                .engine_on(&gpu.filter(|gpu| !gpu.is_software())?);
            Some(Box::new(engine.ok()?) as Box<dyn Engine>)
        };
        self.engine.get_or_init(open).as_ref()?.load(plan).ok()
    }

    fn has_time(&self) -> bool {
        let deadline = self.devices.deadline;
        deadline.is_none_or(|deadline| Instant::now() + LAST_CALL < deadline)
    }
}

impl Faster {
    pub fn new(devices: Devices) -> Faster {
        let engine = OnceLock::new();
        Faster(Arc::new(Scout { devices, engine }))
    }
}

impl Engine for Faster {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        Ok(Arc::new(Race {
            cpu: self.0.devices.cpu.load(plan)?,
            gpu: Arc::default(),
            plan: Arc::new(plan.clone()),
            scout: self.0.clone(),
            records: Mutex::default(),
        }))
    }
}

struct Race {
    cpu: Arc<dyn Kernel>,
    gpu: Arc<OnceLock<Arc<dyn Kernel>>>,
    plan: Arc<Plan>,
    scout: Arc<Scout>,
    records: Mutex<Records>,
}

#[derive(Default)]
struct Records {
    /// By the logarithm of a job's tiles.
    by_size: FxHashMap<u32, Contest>,
    /// What the CPU has spent on jobs that are worth moving.
    spent: Duration,
    loader: Option<JoinHandle<()>>,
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
    fn records(&self) -> MutexGuard<'_, Records> {
        self.records.lock().expect("nothing panics under this lock")
    }

    fn note_cpu(&self, size: u32, time: Duration) {
        let mut records = self.records();
        let contest = records.by_size.entry(size).or_default();
        contest.cpu.note(time);
        // A single run, however long, is no sign that more will follow.
        if contest.is_worth_moving() && contest.cpu.runs > 1 {
            records.spent += time;
        }
        if records.spent > PATIENCE && records.loader.is_none() && self.scout.has_time() {
            let (scout, plan, gpu) = (self.scout.clone(), self.plan.clone(), self.gpu.clone());
            let load = move || _ = scout.load(&plan).map(|kernel| gpu.set(kernel));
            records.loader = std::thread::Builder::new().spawn(load).ok();
        }
    }
}

impl Kernel for Race {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        let size = job.batch.tiles().max(1).ilog2();
        let favours_gpu = || {
            self.records()
                .by_size
                .get(&size)
                .is_some_and(Contest::favours_gpu)
        };
        let (gpu, began) = (self.gpu.get().filter(|_| favours_gpu()), Instant::now());
        let outcome = gpu.unwrap_or(&self.cpu).run(job)?;
        let time = began.elapsed();
        match gpu {
            Some(_) => self
                .records()
                .by_size
                .entry(size)
                .or_default()
                .gpu
                .note(time),
            None => self.note_cpu(size, time),
        }
        Ok(outcome)
    }
}

/// A driver can crash a process that ends while a thread is inside it.
impl Drop for Race {
    fn drop(&mut self) {
        if let Some(loader) = self.records().loader.take() {
            _ = loader.join();
        }
    }
}
