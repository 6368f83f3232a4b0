//! The programs that are derived from a scene, each compiled when it is first needed.
//!
//! They compute a *signal* of `N` channels, which is what gets differentiated. The signal is the
//! displayed colour, or else a loss's residual, which is then fused into the same kernel and followed
//! by the colour.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lanes::are_finite;
use super::{Estimator, GIVEN, Scene, WEIGHT};
use crate::autodiff::{
    Blame, Family, PerFamily, Reverse, RuleOptions, Slot, blame, differentiate, likely_log_length,
};
use crate::engine::{Batch, Cancel, Kernel, Outcome, Plan, RunError, SlotMode, TILE, lock};
use crate::front::Inputs;
use crate::ir::{Builder, Copier, Def, Func, Op, Outline, Program, Slots, Value, Verbatim};

/// The most numbers that one sample may log about the texels that it read.
const LONGEST_LOG: f32 = (1 << 18) as f32;

/// Emits a sample's residuals from its displayed colour, the target's colour and its weight.
pub type Residual<const N: usize> =
    for<'b> fn([Value<'b>; N], [Value<'b>; N], Value<'b>) -> [Value<'b>; N];

/// Which derivative each slot of a kernel holds.
pub type Meanings = Arc<[Option<Slot>]>;
type Swept = (Outcome, Meanings);
type Loaded = Result<(Arc<dyn Kernel>, Meanings), RunError>;

/// The derivative of a channel that lies outside 0..1.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Clamping {
    /// Zero, which is the truth.
    #[default]
    Exact,
    /// It fades with the excess, unless the target is saturated too, so that a fit can bring it back.
    Leaky,
}

/// Where derivatives are taken, and by which rules.
#[derive(Clone, Copy)]
pub struct At<'a> {
    /// One for each wire.
    pub values: &'a [f32],
    pub temperatures: PerFamily<f32>,
    pub clamping: Clamping,
}

/// What a sweep gives.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Wanted {
    /// The sums of the signal's derivatives times the cotangent, and in one more slot, that of the
    /// signal itself times the cotangent.
    #[default]
    Sums,
    /// Those, and the signal and the colour at each sample.
    SumsAndOutputs,
    /// The signal, the colour and each channel's derivatives at each sample.
    Rows,
}

/// All that tells one sweep's kernel from another's.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Sweep {
    wanted: Wanted,
    clamping: Clamping,
    /// The families of jumps that the `sigmoid` estimator softens.
    softened: PerFamily<bool>,
    careful: bool,
    log_length: u32,
}

/// Differentiates a signal of `N` channels: a scene's displayed colour, or a residual of that.
pub struct Derivatives<const N: usize> {
    pub scene: Scene,
    /// Whether only the strongest edges are looked for where there are many, to save time.
    pub skips_faint_edges: bool,
    pub(super) estimator: Estimator,
    pub(super) residual: Option<Residual<N>>,
    pub(super) cancel: Cancel,
    /// Those of each pass that another reads. Their signal is the colour as written, unclamped.
    pub(super) buffers: Arc<[Option<Derivatives<4>>]>,
    is_buffer: bool,
    kernels: Arc<Kernels>,
}

#[derive(Default)]
struct Kernels {
    forward: OnceLock<Result<Arc<dyn Kernel>, RunError>>,
    rises: OnceLock<Result<Arc<dyn Kernel>, RunError>>,
    /// By the length of their log.
    blames: Mutex<FxHashMap<u32, Option<Loaded>>>,
    sweeps: Mutex<FxHashMap<Sweep, Loaded>>,
    /// Whether some derivative has turned out not to be finite, so that each is now checked.
    careful: AtomicBool,
    /// The room in the logs of the sweeps and of the blames, which grows when a sample needs more.
    log_lengths: [AtomicU32; 2],
}

impl<const N: usize> Derivatives<N> {
    pub fn new(scene: Scene, loss: Option<Residual<N>>, how: Estimator, cancel: &Cancel) -> Self {
        let buffer = |scene: Option<&Scene>| {
            let derivatives = Derivatives::new(scene?.clone(), None, how, cancel);
            Some(Derivatives {
                is_buffer: true,
                ..derivatives
            })
        };
        let log_length = likely_log_length(&scene.program);
        Derivatives {
            buffers: (scene.buffers.iter().flat_map(|it| it.scenes()).map(buffer)).collect(),
            is_buffer: false,
            scene,
            skips_faint_edges: false,
            estimator: how,
            residual: loss,
            cancel: cancel.clone(),
            kernels: Arc::new(Kernels {
                log_lengths: [log_length; 2].map(AtomicU32::new),
                ..Kernels::default()
            }),
        }
    }

    /// The same kernels, for a scene that has the same program.
    pub(super) fn of_scene(&self, scene: Scene) -> Self {
        Derivatives {
            scene,
            cancel: self.cancel.clone(),
            buffers: self.buffers.clone(),
            kernels: self.kernels.clone(),
            ..*self
        }
    }

    /// Whether the first slots of its sweeps and blames are a log of the texels that other passes drew.
    pub(super) fn has_log(&self) -> bool {
        self.kernels.log_lengths[0].load(Relaxed) > 0
    }

    /// Whether the logs at a column of `samples` fit their room. If not, that is made larger.
    fn logs_fit(
        samples: &Batch,
        column: usize,
        room: u32,
        next: &AtomicU32,
    ) -> Result<bool, RunError> {
        let logs = (0..samples.tiles() * TILE).take_while(|_| room > 0);
        let longest = logs
            .map(|sample| samples.get(sample, column))
            .fold(0.0, f32::max);
        if longest > LONGEST_LOG {
            return Err(RunError::TapeFull);
        } else if longest > room as f32 {
            next.fetch_max((1.5 * longest) as u32, Relaxed);
        }
        Ok(longest <= room as f32)
    }

    /// The first output column of the colour. The signal starts at 0.
    pub(super) fn colour_column(&self) -> usize {
        self.residual.map_or(0, |_| N)
    }

    /// The signal at each sample, followed by the colour if the signal is a residual.
    pub fn evaluate(&self, values: &[f32], batch: &Batch) -> Result<Batch, RunError> {
        let derive = |program: &Program| self.with_signal(program, Clamping::Exact);
        let load = || self.load(&self.scene.plan(true, SlotMode::Summed, derive));
        let kernel = self.kernels.forward.get_or_init(load).clone()?;
        let outcome = self.scene.run(&*kernel, values, &[], batch, &self.cancel)?;
        Ok(outcome.samples)
    }

    /// How much the signal rises from one colour to another. The columns are the first colour, the
    /// second and the target.
    pub(super) fn rises(&self, values: &[f32], sides: &Batch) -> Result<Batch, RunError> {
        let derive = |_: &Program| {
            let builder = Builder::new(self.scene.runtime.passes.folding());
            let [low, high, target] = [0, N, 2 * N].map(|first| columns::<N>(&builder, first));
            let signal = |colour| match self.residual {
                Some(emit) => emit(colour, target, builder.float(1.0)),
                None => colour,
            };
            builder
                .finish((signal(high).into_iter().zip(signal(low))).map(|(high, low)| high - low))
        };
        let load = || self.load(&self.scene.plan(false, SlotMode::Summed, derive));
        let kernel = self.kernels.rises.get_or_init(load).clone()?;
        let outcome = self.scene.run(&*kernel, values, &[], sides, &self.cancel)?;
        Ok(outcome.samples)
    }

    /// The program that [`Self::vjp`] runs, edges aside.
    pub fn vjp_program(&self) -> Program {
        let log_length = self.kernels.log_lengths[0].load(Relaxed);
        self.plan(Sweep {
            log_length,
            ..Sweep::default()
        })
        .0
        .program
    }

    pub(super) fn sweep(&self, wanted: Wanted, at: At, batch: &Batch) -> Result<Swept, RunError> {
        let (is_sigmoid, temperatures) = (self.estimator == Estimator::Sigmoid, at.temperatures.0);
        let sweep = Sweep {
            wanted,
            clamping: at.clamping,
            softened: PerFamily(temperatures.map(|temperature| is_sigmoid && temperature > 0.0)),
            careful: self.kernels.careful.load(Relaxed),
            log_length: self.kernels.log_lengths[0].load(Relaxed),
        };
        let load = || {
            let (plan, meanings) = self.plan(sweep);
            Ok((self.load(&plan)?, meanings))
        };
        let loaded = lock(&self.kernels.sweeps)
            .entry(sweep)
            .or_insert_with(load)
            .clone();
        let ((kernel, meanings), scene) = (loaded?, &self.scene);
        let outcome = scene.run(&*kernel, at.values, &temperatures, batch, &self.cancel)?;
        if !sweep.careful && !is_finite(&outcome) {
            self.kernels.careful.store(true, Relaxed);
            return self.sweep(wanted, at, batch);
        }
        let (column, room) = (self.colour_column() + N, &self.kernels.log_lengths[0]);
        if !Self::logs_fit(&outcome.samples, column, sweep.log_length, room)? {
            return self.sweep(wanted, at, batch);
        }
        Ok((outcome, meanings))
    }

    fn plan(&self, sweep: Sweep) -> (Plan, Meanings) {
        let input = |family: Family| (Inputs::WORDS + family as usize) as u32;
        let options = RuleOptions {
            sigmoids: PerFamily(Family::ALL.map(|of| sweep.softened[of].then_some(input(of)))),
            careful: sweep.careful,
            log_length: sweep.log_length,
        };
        let (folding, mut meanings) = (self.scene.runtime.passes.folding(), vec![]);
        let derive = |program: &Program| {
            let program = self.with_signal(program, sweep.clamping);
            differentiate(&program, folding, options, |builder, reverse| {
                let mut outputs = reverse.outputs.clone();
                meanings = self.sweep_back(builder, reverse, sweep.wanted);
                outputs.retain(|_| sweep.wanted != Wanted::Sums);
                outputs
            })
        };
        let mode = match sweep.wanted {
            Wanted::Rows => SlotMode::PerSample,
            Wanted::Sums | Wanted::SumsAndOutputs => SlotMode::Summed,
        };
        let cull = sweep.softened == PerFamily::default();
        (self.scene.plan(cull, mode, derive), meanings.into())
    }

    fn sweep_back<'b>(
        &self,
        to: &'b Builder,
        reverse: Reverse<'b>,
        wanted: Wanted,
    ) -> Vec<Option<Slot>> {
        if wanted == Wanted::Rows {
            let rows: [_; N] = std::array::from_fn(|channel| vec![(channel, to.float(1.0))]);
            return reverse.sweep(&rows);
        }
        let signal: [_; N] = std::array::from_fn(|channel| reverse.outputs[channel]);
        // A residual is its own cotangent, which gives half the gradient of its square.
        let cotangent = self.residual.map_or_else(|| given(to), |_| signal);
        let product =
            (signal.iter().zip(cotangent)).fold(to.float(0.0), |sum, (a, b)| a.fma(b, sum));
        let meanings = reverse.sweep(&[cotangent.into_iter().enumerate().collect()]);
        let first = meanings.len() as u32;
        to.accumulate(Slots { first, len: 1 }, to.bits(0), product, to.truth(true));
        meanings
    }

    /// Whether any jump is moved by a wire.
    pub(super) fn has_jumps(&self) -> bool {
        self.blame_kernel(self.kernels.log_lengths[1].load(Relaxed))
            .is_some()
    }

    /// The [`Blame`] for each point, followed by the derivatives of [`Blame::Past`].
    pub(super) fn blame(&self, values: &[f32], at: &Batch) -> Result<Option<Swept>, RunError> {
        let room = &self.kernels.log_lengths[1];
        let log_length = room.load(Relaxed);
        let Some((kernel, meanings)) = self.blame_kernel(log_length).transpose()? else {
            return Ok(None);
        };
        let outcome = self.scene.run(&*kernel, values, &[], at, &self.cancel)?;
        if !Self::logs_fit(
            &outcome.samples,
            Blame::Family as usize + 1,
            log_length,
            room,
        )? {
            return self.blame(values, at);
        }
        Ok(Some((outcome, meanings)))
    }

    fn blame_kernel(&self, log_length: u32) -> Option<Loaded> {
        let load = || {
            let (folding, mut meanings) = (self.scene.runtime.passes.folding(), None);
            let plan = self.scene.plan(true, SlotMode::PerSample, |program| {
                let Some(program) = blame(program, folding) else {
                    return program.clone();
                };
                let options = RuleOptions {
                    careful: true,
                    log_length,
                    ..RuleOptions::default()
                };
                differentiate(&program, folding, options, |builder, reverse| {
                    let outputs = reverse.outputs.clone();
                    meanings =
                        Some(reverse.sweep(&[vec![(Blame::Past as usize, builder.float(1.0))]]));
                    outputs
                })
            });
            meanings.map(|meanings| Ok((self.load(&plan)?, meanings.into())))
        };
        lock(&self.kernels.blames)
            .entry(log_length)
            .or_insert_with(load)
            .clone()
    }

    fn load(&self, plan: &Plan) -> Result<Arc<dyn Kernel>, RunError> {
        self.scene.runtime.engine.load(plan)
    }

    /// The shader's program, with the signal and the colour as its outputs.
    fn with_signal(&self, program: &Program, clamping: Clamping) -> Program {
        let outline = Outline::new(program);
        let builder = Builder::after(&program.graph, self.scene.runtime.passes.folding());
        let raw = Copier::new(&outline, &builder).outputs(&mut Verbatim);
        let target = given::<N>(&builder);
        let colour = std::array::from_fn(|channel| match self.is_buffer {
            true => raw[channel],
            false => displayed(raw[channel], target[channel], clamping),
        });
        let weight = builder.add(Def::Column(WEIGHT as u32));
        let residual = self.residual.map(|emit| emit(colour, target, weight));
        builder.finish(residual.into_iter().flatten().chain(colour))
    }
}

fn given<const N: usize>(builder: &Builder) -> [Value<'_>; N] {
    columns(builder, GIVEN)
}

fn columns<const N: usize>(builder: &Builder, first: usize) -> [Value<'_>; N] {
    std::array::from_fn(|channel| builder.add(Def::Column((first + channel) as u32)))
}

fn displayed<'b>(raw: Value<'b>, target: Value<'b>, clamping: Clamping) -> Value<'b> {
    let shown = raw.max(0.0).min(1.0);
    let derivative = match clamping {
        Clamping::Exact => {
            let inside = raw.ternary(Op::Fnma, raw, raw);
            // This is 1 inside the range, 0 outside it, and the mean of those at either end.
            inside.fma(f32::MAX, 0.5).max(0.0).min(1.0)
        }
        Clamping::Leaky => {
            let excess = (raw - shown).abs();
            let pulled = excess.equals(0.0) | excess.less(1e4) & !shown.equals(target);
            pulled.binary(Op::BitAnd, 1.0 / (1.0 + excess))
        }
    };
    shown.call_with(Func::Surrogate, raw * derivative.call(Func::Detach))
}

fn is_finite(outcome: &Outcome) -> bool {
    let chunks = outcome.samples.columns().par_chunks(1 << 12);
    outcome.sums.iter().all(|sum| sum.is_finite()) && chunks.all(are_finite)
}
