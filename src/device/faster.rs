//! Runs each job on the device that has been faster at jobs like it.
//!
//! Work starts on the CPU. Once a kernel has spent long there on jobs that are large enough to gain,
//! a thread opens the GPU and compiles that kernel, and from then on the clock decides.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Devices;
use crate::engine::{Engine, Job, Kernel, Outcome, Plan, RunError};

/// The way to a GPU and back takes a good part of this.
const SHORTEST_WORTH_MOVING: Duration = Duration::from_micros(500);
/// The first runs on a device also upload and allocate.
const TRIALS: u32 = 3;

pub struct Faster {
    scout: Arc<Scout>,
    loaders: Arc<Loaders>,
}

/// The threads that compile for the GPU.
#[derive(Default)]
struct Loaders(Mutex<Vec<JoinHandle<()>>>);

/// A driver can crash a process that ends while a thread is inside it.
impl Drop for Loaders {
    fn drop(&mut self) {
        for loader in locked(&self.0).drain(..) {
            _ = loader.join();
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

/// About how long it takes to open a GPU and compile a plan for it.
fn cost_of_moving(plan: &Plan) -> Duration {
    Duration::from_millis(500 + plan.program.graph.size() as u64)
}

/// Finds the GPU's engine when it is first asked for.
struct Scout {
    devices: Devices,
    engine: OnceLock<Option<Box<dyn Engine>>>,
}

impl Scout {
    fn engine(&self) -> Option<&dyn Engine> {
        let open = || {
            let may_find_one = self.devices.gpu.is_some() || may_have_hardware();
            let gpu = may_find_one.then(|| self.devices.open_gpu().ok())?;
            let engine = self
                .devices
                .engine_on(&gpu.filter(|gpu| !gpu.is_software())?);
            Some(Box::new(engine.ok()?) as Box<dyn Engine>)
        };
        self.engine.get_or_init(open).as_deref()
    }

    /// Compiling cannot be interrupted, so it needs a wide margin.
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
    gpu: Arc<OnceLock<Arc<dyn Kernel>>>,
    plan: Arc<Plan>,
    scout: Arc<Scout>,
    loaders: Arc<Loaders>,
    records: Mutex<Records>,
}

#[derive(Default)]
struct Records {
    /// By the logarithm of a job's tiles.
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
    gpu_was_wrong: bool,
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
        self.is_worth_moving()
            && !self.gpu_was_wrong
            && (self.gpu.runs < TRIALS || self.gpu.best < self.cpu.best)
    }
}

impl Race {
    fn records(&self) -> MutexGuard<'_, Records> {
        locked(&self.records)
    }

    fn note_cpu(&self, size: u32, time: Duration) {
        let mut records = self.records();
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
                if let Some(Ok(kernel)) = scout.engine().map(|engine| engine.load(&plan)) {
                    gpu.get_or_init(|| kernel);
                }
            };
            locked(&self.loaders.0).extend(std::thread::Builder::new().spawn(load));
        }
    }
}

impl Kernel for Race {
    fn run(&self, job: &Job) -> Result<Outcome, RunError> {
        let size = job.batch.tiles().max(1).ilog2();
        let contest = self
            .records()
            .by_size
            .get(&size)
            .copied()
            .unwrap_or_default();
        let (gpu, began) = (
            self.gpu.get().filter(|_| contest.favours_gpu()),
            Instant::now(),
        );
        let outcome = gpu.unwrap_or(&self.cpu).run(job)?;
        let time = began.elapsed();
        if gpu.is_none() {
            self.note_cpu(size, time);
            return Ok(outcome);
        }
        // A driver may treat infinities and subnormal numbers as it likes, so its trials are checked.
        let check = (contest.gpu.runs < TRIALS)
            .then(|| self.cpu.run(job))
            .transpose()?;
        let mut records = self.records();
        let contest = records.by_size.entry(size).or_default();
        contest.gpu.note(time);
        contest.gpu_was_wrong |= check
            .as_ref()
            .is_some_and(|expected| !agrees(&outcome, expected));
        Ok(check.unwrap_or(outcome))
    }
}

/// Whether the sums, and the samples, are each within 1% of what is expected.
fn agrees(got: &Outcome, expected: &Outcome) -> bool {
    fn is_near<T: Copy + Into<f64>>(got: &[T], expected: &[T]) -> bool {
        let pairs = got
            .iter()
            .zip(expected)
            .map(|(&a, &b)| (a.into(), b.into()));
        let finite = pairs.filter(|&(_, expected): &(f64, f64)| expected.is_finite());
        let (error, size) = finite.fold((0.0, 0.0), |(error, size), (a, b)| {
            (error + (a - b) * (a - b), size + b * b)
        });
        error <= 1e-4 * size
    }
    let [a, b] =
        [got, expected].map(|outcome| bytemuck::cast_slice::<_, f32>(outcome.samples.columns()));
    is_near(&got.sums, &expected.sums) && is_near(a, b)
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
    fn outcomes_agree_only_within_a_hundredth() {
        let outcome = |sample: f32, sum: f64| Outcome {
            samples: crate::engine::Batch::of_points(&[[sample]], 0.0),
            sums: vec![sum],
        };
        assert!(agrees(&outcome(1.001, 2.002), &outcome(1.0, 2.0)));
        for (sample, sum) in [(1.1, 2.0), (1.0, 2.2), (f32::NAN, 2.0)] {
            assert!(!agrees(&outcome(sample, sum), &outcome(1.0, 2.0)));
        }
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
