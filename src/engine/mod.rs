//! What it means to run a program over samples, whichever device does it.

mod batch;
mod cancel;
mod grid;

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use batch::{Batch, Column, FAN_OUT, Rect, TILE};
pub use cancel::{Allowance, Cancel, Clock};
pub use grid::{Grid, SIDE};

use crate::ir::Program;
use crate::passes::{Code, Culling, Passes, Uniform};
use crate::picture::Texels;
use crate::source::Diagnostic;

/// The most loop iterations, of all loops together, that the samples of one tile may take.
pub const ITERATION_LIMIT: u32 = 1 << 22;

/// A device that turns plans into kernels.
pub trait Engine: Send + Sync {
    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError>;
}

/// A program, and how it is to be run.
#[derive(Clone, Debug, Hash)]
pub struct Plan {
    pub program: Program,
    /// Needed if the program reads lists of live iterations.
    pub culling: Option<Arc<Culling>>,
    pub slots: SlotMode,
    pub passes: Passes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SlotMode {
    /// Each slot is summed over the batch, in an order that the batch alone decides.
    Summed,
    /// Each slot is one more column of the outcome, after the outputs.
    PerSample,
}

impl SlotMode {
    /// How many sums an outcome of this code has.
    pub fn sums(self, code: &Code) -> usize {
        match self {
            SlotMode::Summed => code.slots,
            SlotMode::PerSample => 0,
        }
    }

    /// How many columns its samples have.
    pub fn output_width(self, code: &Code) -> usize {
        code.outputs + code.slots - self.sums(code)
    }
}

pub trait Kernel: Send + Sync {
    fn run(&self, job: &Job) -> Result<Outcome, RunError>;
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub wires: &'a [f32],
    pub inputs: &'a [u32],
    pub texels: &'a Texels,
    pub batch: &'a Batch,
    /// Asked now and then; the run ends as [`RunError::Interrupted`] once it says so.
    pub interrupted: &'a (dyn Fn() -> bool + Sync),
    /// The time of the whole fit, which decides whether a GPU's compiler is worth waiting for.
    pub allowance: Allowance,
}

impl Job<'_> {
    /// The uniform memory that `code` reads.
    pub fn uniforms(&self, code: &Code) -> Vec<u32> {
        let word = |uniform: &Uniform| match *uniform {
            Uniform::Const(bits) => bits,
            Uniform::Wire(wire) => self.wires[wire as usize].to_bits(),
            Uniform::Input(input) => self.inputs[input as usize],
        };
        code.uniforms.iter().map(word).collect()
    }
}

pub struct Outcome {
    pub samples: Batch,
    pub sums: Vec<f64>,
}

/// Why a run of a shader did not end with a result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RunError {
    /// A loop passed the limit on iterations.
    #[error(
        "a loop in the shader does not end: one pixel took more than {ITERATION_LIMIT} iterations"
    )]
    Endless(LoopPlace),
    /// A loop's values do not fit the memory for the backward sweep.
    #[error("a loop in the shader takes too many iterations to differentiate")]
    TapeFull,
    /// The work was cancelled.
    #[error("stopped before the end")]
    Interrupted,
    /// The device failed, for this reason.
    #[error("{0}")]
    Device(String),
}

/// Where a loop that does not end is in the shader's text. Finding that takes another run, and a
/// search meets such loops often, so it is put off until someone asks. An engine cannot tell, and
/// gives the default.
#[derive(Clone, Default)]
pub struct LoopPlace(Option<Arc<dyn Fn() -> Option<Diagnostic> + Send + Sync>>);

impl LoopPlace {
    pub fn new(find: impl Fn() -> Option<Diagnostic> + Send + Sync + 'static) -> Self {
        LoopPlace(Some(Arc::new(find)))
    }

    pub fn find(&self) -> Option<Diagnostic> {
        self.0.as_ref()?()
    }
}

impl PartialEq for LoopPlace {
    fn eq(&self, other: &Self) -> bool {
        self.find() == other.find()
    }
}

impl std::fmt::Debug for LoopPlace {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.find().fmt(f)
    }
}

/// The kernels that were loaded last, by structural hash: a plan knows no wire's value or name.
pub struct KernelCache<K>(Mutex<Vec<(u64, Arc<K>)>>);

impl<K> KernelCache<K> {
    const KEPT: usize = 16;

    pub const fn new() -> Self {
        KernelCache(Mutex::new(vec![]))
    }

    pub fn get_or_load<E>(
        &self,
        key: impl std::hash::Hash,
        load: impl FnOnce() -> Result<K, E>,
    ) -> Result<Arc<K>, E> {
        let hash =
            std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(key);
        let kept = || lock(&self.0);
        let known = kept().extract_if(.., |entry| entry.0 == hash).next();
        let kernel = known.map_or_else(|| load().map(Arc::new), |entry| Ok(entry.1))?;
        let mut kept = kept();
        kept.insert(0, (hash, kernel.clone()));
        kept.truncate(Self::KEPT);
        Ok(kernel)
    }
}

impl<K> Default for KernelCache<K> {
    fn default() -> Self {
        Self::new()
    }
}

/// Locks a mutex whose contents stay sound through a panic, such as wgpu's at some failures of a device.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
