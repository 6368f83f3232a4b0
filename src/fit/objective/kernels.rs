//! The programs that are derived from a scene, each compiled when it is first needed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::lanes::are_finite;
use super::residual::{Clamping, RESIDUAL, with_residuals};
use crate::Scene;
use crate::autodiff::{Blame, Family, PerFamily, RuleOptions, Slot, blame, differentiate};
use crate::engine::{Batch, Kernel, Outcome, Plan, RunError, SlotMode};
use crate::fit::Loss;
use crate::front::Inputs;
use crate::ir::{Program, Slots};

/// What each slot of a kernel holds.
pub type Meanings = Arc<[Option<Slot>]>;
type Loaded = Result<(Arc<dyn Kernel>, Meanings), RunError>;

/// Which derivatives of the residuals a kernel takes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Sweep {
    /// Each residual's own at each sample; otherwise half the loss's, summed, with the loss in one more slot.
    pub rows: bool,
    /// Whether the residuals and colours are wanted too.
    pub outputs: bool,
    pub clamping: Clamping,
    /// The families to which the `kernel` estimator gives a slope.
    pub kernels: PerFamily<bool>,
    pub careful: bool,
}

pub struct Kernels<'a> {
    scene: Scene,
    loss: Loss,
    interrupted: &'a (dyn Fn() -> bool + Sync),
    residuals: OnceLock<Result<Arc<dyn Kernel>, RunError>>,
    blame: OnceLock<Option<Loaded>>,
    sweeps: Mutex<FxHashMap<Sweep, Loaded>>,
    /// Whether some slope has turned out not to be finite. Most shaders never pay for that check.
    careful: AtomicBool,
}

impl<'a> Kernels<'a> {
    pub fn new(scene: Scene, loss: Loss, interrupted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Kernels {
            scene,
            loss,
            interrupted,
            residuals: OnceLock::new(),
            blame: OnceLock::new(),
            sweeps: Mutex::default(),
            careful: AtomicBool::new(false),
        }
    }

    /// Residuals and colours.
    pub fn residuals(&self, values: &[f32], batch: &Batch) -> Result<Batch, RunError> {
        let derive = |program: &Program| {
            with_residuals(
                program,
                self.loss,
                Clamping::Exact,
                self.scene.runtime.passes.folding(),
            )
        };
        let kernel = self
            .residuals
            .get_or_init(|| {
                self.scene
                    .runtime
                    .engine
                    .load(&self.scene.plan(true, SlotMode::Summed, derive))
            })
            .clone()?;
        Ok(self
            .scene
            .run(&*kernel, values, &[], batch, self.interrupted)?
            .samples)
    }

    pub fn sweep(
        &self,
        sweep: Sweep,
        values: &[f32],
        temperatures: PerFamily<f32>,
        batch: &Batch,
    ) -> Result<(Outcome, Meanings), RunError> {
        let sweep = Sweep {
            careful: self.careful.load(Relaxed),
            ..sweep
        };
        let load = || {
            let (plan, meanings) = self.derive(sweep);
            Ok((self.scene.runtime.engine.load(&plan)?, meanings))
        };
        let (kernel, meanings) = self
            .sweeps
            .lock()
            .expect("no compile has panicked")
            .entry(sweep)
            .or_insert_with(load)
            .clone()?;
        let outcome = self
            .scene
            .run(&*kernel, values, &temperatures.0, batch, self.interrupted)?;
        if !sweep.careful && !is_finite(&outcome) {
            self.careful.store(true, Relaxed);
            return self.sweep(sweep, values, temperatures, batch);
        }
        Ok((outcome, meanings))
    }

    pub fn derive(&self, sweep: Sweep) -> (Plan, Meanings) {
        let folding = self.scene.runtime.passes.folding();
        let kernels = PerFamily(Family::ALL.map(|family| {
            sweep.kernels[family].then_some((Inputs::WORDS + family as usize) as u32)
        }));
        let mut meanings = vec![];
        let mode = if sweep.rows {
            SlotMode::PerSample
        } else {
            SlotMode::Summed
        };
        let slopes = RuleOptions {
            sigmoids: kernels,
            careful: sweep.careful,
        };
        let plan = self
            .scene
            .plan(sweep.kernels == PerFamily::default(), mode, |program| {
                let program = with_residuals(program, self.loss, sweep.clamping, folding);
                differentiate(&program, folding, slopes, |builder, reverse| {
                    let outputs = reverse.outputs.clone();
                    let residuals =
                        [0, 1, 2].map(|channel| (RESIDUAL + channel, outputs[RESIDUAL + channel]));
                    if sweep.rows {
                        meanings = reverse.sweep(
                            &residuals.map(|(output, _)| vec![(output, builder.float(1.0))]),
                        );
                    } else {
                        let loss = residuals
                            .iter()
                            .fold(builder.float(0.0), |sum, &(_, residual)| {
                                residual.fma(residual, sum)
                            });
                        meanings = reverse.sweep(&[residuals.into()]);
                        let last = Slots {
                            first: meanings.len() as u32,
                            len: 1,
                        };
                        builder.accumulate(last, builder.bits(0), loss, builder.truth(true));
                    }
                    if sweep.outputs { outputs } else { vec![] }
                })
            });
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
        Ok(Some((
            self.scene
                .run(&*kernel, values, &[], points, self.interrupted)?
                .samples,
            meanings,
        )))
    }

    fn blame_kernel(&self) -> &Option<Loaded> {
        self.blame.get_or_init(|| {
            let (folding, mut meanings) = (self.scene.runtime.passes.folding(), None);
            let plan = self.scene.plan(true, SlotMode::PerSample, |program| {
                let Some(program) = blame(program, folding) else {
                    return program.clone();
                };
                let slopes = RuleOptions {
                    careful: true,
                    ..RuleOptions::default()
                };
                differentiate(&program, folding, slopes, |builder, reverse| {
                    let outputs = reverse.outputs.clone();
                    meanings =
                        Some(reverse.sweep(&[vec![(Blame::Past as usize, builder.float(1.0))]]));
                    outputs
                })
            });
            meanings.map(|meanings| Ok((self.scene.runtime.engine.load(&plan)?, meanings.into())))
        })
    }
}

fn is_finite(outcome: &Outcome) -> bool {
    outcome.sums.iter().all(|sum| sum.is_finite())
        && outcome
            .samples
            .columns()
            .par_chunks(1 << 12)
            .all(are_finite)
}
