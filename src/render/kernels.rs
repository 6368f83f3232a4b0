//! The programs that are derived from a scene, each compiled when it is first needed.
//!
//! They compute a *signal* of `N` channels, which is what gets differentiated. The signal is the
//! displayed colour, or else a loss's residual, which is then fused into the same kernel and followed
//! by the colour.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lanes::are_finite;
use super::{GIVEN, Scene, WEIGHT};
use crate::autodiff::{Blame, Family, PerFamily, RuleOptions, Slot, blame, differentiate};
use crate::engine::{Batch, Cancel, Kernel, Outcome, Plan, RunError, SlotMode, lock};
use crate::front::Inputs;
use crate::ir::{Builder, Copier, Def, Func, Op, Outline, Program, Slots, Value, Verbatim};

/// Emits a sample's residuals from its displayed colour, the target's colour and its weight.
pub type Residual<const N: usize> =
    for<'b> fn([Value<'b>; N], [Value<'b>; N], Value<'b>) -> [Value<'b>; N];

/// Which derivative each slot of a kernel holds.
pub type Meanings = Arc<[Option<Slot>]>;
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

/// Which derivatives of the signal a kernel takes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Sweep {
    /// Whether it gives each channel's derivatives at each sample. Otherwise it sums their products
    /// with the cotangent, and puts the signal's product with the cotangent in one more slot.
    pub rows: bool,
    /// Whether the signal and the colour are wanted too.
    pub outputs: bool,
    pub clamping: Clamping,
    /// The families of jumps that the `sigmoid` estimator softens.
    pub softened: PerFamily<bool>,
}

pub struct Kernels<const N: usize> {
    scene: Scene,
    residual: Option<Residual<N>>,
    cancel: Cancel,
    forward: OnceLock<Result<Arc<dyn Kernel>, RunError>>,
    blame: OnceLock<Option<Loaded>>,
    sweeps: Mutex<FxHashMap<(Sweep, bool), Loaded>>,
    /// Whether some derivative has turned out not to be finite, so that each is now checked.
    careful: AtomicBool,
}

impl<const N: usize> Kernels<N> {
    pub fn new(scene: Scene, residual: Option<Residual<N>>, cancel: Cancel) -> Self {
        Kernels {
            scene,
            residual,
            cancel,
            forward: OnceLock::new(),
            blame: OnceLock::new(),
            sweeps: Mutex::default(),
            careful: AtomicBool::new(false),
        }
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn is_fused(&self) -> bool {
        self.residual.is_some()
    }

    /// The first output column of the colour. The signal starts at 0.
    pub fn colour_column(&self) -> usize {
        N * usize::from(self.is_fused())
    }

    /// The signal and the colour.
    pub fn evaluate(&self, values: &[f32], batch: &Batch) -> Result<Batch, RunError> {
        let derive = |program: &Program| self.with_signal(program, Clamping::Exact);
        let load = || self.load(&self.scene.plan(true, SlotMode::Summed, derive));
        let kernel = self.forward.get_or_init(load).clone()?;
        Ok(self
            .scene
            .run(&*kernel, values, &[], batch, &self.cancel)?
            .samples)
    }

    pub fn sweep(
        &self,
        sweep: Sweep,
        values: &[f32],
        temperatures: PerFamily<f32>,
        batch: &Batch,
    ) -> Result<(Outcome, Meanings), RunError> {
        let careful = self.careful.load(Relaxed);
        let load = || {
            let (plan, meanings) = self.plan(sweep, careful);
            Ok((self.load(&plan)?, meanings))
        };
        let (kernel, meanings) = lock(&self.sweeps)
            .entry((sweep, careful))
            .or_insert_with(load)
            .clone()?;
        let outcome = self
            .scene
            .run(&*kernel, values, &temperatures.0, batch, &self.cancel)?;
        if !careful && !is_finite(&outcome) {
            self.careful.store(true, Relaxed);
            return self.sweep(sweep, values, temperatures, batch);
        }
        Ok((outcome, meanings))
    }

    pub fn plan(&self, sweep: Sweep, careful: bool) -> (Plan, Meanings) {
        let temperature = |family: Family| {
            sweep.softened[family].then_some((Inputs::WORDS + family as usize) as u32)
        };
        let sigmoids = PerFamily(Family::ALL.map(temperature));
        let (folding, mut meanings) = (self.scene.runtime.passes.folding(), vec![]);
        let derive = |program: &Program| {
            let program = self.with_signal(program, sweep.clamping);
            differentiate(
                &program,
                folding,
                RuleOptions { sigmoids, careful },
                |builder, reverse| {
                    let outputs = reverse.outputs.clone();
                    if sweep.rows {
                        let rows: [_; N] =
                            std::array::from_fn(|channel| vec![(channel, builder.float(1.0))]);
                        meanings = reverse.sweep(&rows);
                    } else {
                        // A residual is its own cotangent, which gives half the gradient of its square.
                        let cotangent = if self.is_fused() {
                            &outputs[..N]
                        } else {
                            &given::<N>(builder)
                        };
                        let terms = outputs.iter().zip(cotangent);
                        let product = terms.fold(builder.float(0.0), |sum, (a, &b)| a.fma(b, sum));
                        meanings =
                            reverse.sweep(&[cotangent.iter().copied().enumerate().collect()]);
                        let (first, len) = (meanings.len() as u32, 1);
                        builder.accumulate(
                            Slots { first, len },
                            builder.bits(0),
                            product,
                            builder.truth(true),
                        );
                    }
                    if sweep.outputs { outputs } else { vec![] }
                },
            )
        };
        let mode = if sweep.rows {
            SlotMode::PerSample
        } else {
            SlotMode::Summed
        };
        let plan = self
            .scene
            .plan(sweep.softened == PerFamily::default(), mode, derive);
        (plan, meanings.into())
    }

    /// Whether any jump is moved by a wire.
    pub fn has_jumps(&self) -> bool {
        self.blame_kernel().is_some()
    }

    /// The [`Blame`] for each point, followed by the derivatives of [`Blame::Past`].
    pub fn blame(
        &self,
        values: &[f32],
        points: &Batch,
    ) -> Result<Option<(Batch, Meanings)>, RunError> {
        let Some((kernel, meanings)) = self.blame_kernel().clone().transpose()? else {
            return Ok(None);
        };
        let outcome = self
            .scene
            .run(&*kernel, values, &[], points, &self.cancel)?;
        Ok(Some((outcome.samples, meanings)))
    }

    fn blame_kernel(&self) -> &Option<Loaded> {
        self.blame.get_or_init(|| {
            let (folding, mut meanings) = (self.scene.runtime.passes.folding(), None);
            let plan = self.scene.plan(true, SlotMode::PerSample, |program| {
                let Some(program) = blame(program, folding) else {
                    return program.clone();
                };
                let options = RuleOptions {
                    careful: true,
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
        })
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
        let colour =
            std::array::from_fn(|channel| displayed(raw[channel], target[channel], clamping));
        let weight = builder.add(Def::Column(WEIGHT as u32));
        let residual = self.residual.map(|emit| emit(colour, target, weight));
        builder.finish(residual.into_iter().flatten().chain(colour))
    }
}

fn given<const N: usize>(builder: &Builder) -> [Value<'_>; N] {
    std::array::from_fn(|channel| builder.add(Def::Column((GIVEN + channel) as u32)))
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
