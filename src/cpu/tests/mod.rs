//! Every way of running a program gives the same bits: folded, interpreted or in machine code, with
//! any pass off, and plain or differentiated.

mod derivatives;
mod jit;
mod ops;
mod passes;

use super::{Cpu, InstructionSet};
use crate::autodiff::{RuleOptions, differentiate};
use crate::engine::{Batch, Engine, Grid, Job, Outcome, Plan, RunError, SlotMode};
use crate::ir::{Folding, Program, random};
use crate::passes::{PassName, Passes};

const INTERPRETER: Cpu = Cpu { instructions: None };

fn engines() -> impl Iterator<Item = Cpu> {
    InstructionSet::available()
        .map(Some)
        .chain([None])
        .map(|instructions| Cpu { instructions })
}

fn try_run(
    engine: impl Engine,
    program: &Program,
    passes: Passes,
    slots: SlotMode,
    wires: &[f32],
    batch: &Batch,
) -> Result<Outcome, RunError> {
    let kernel = engine.load(&Plan {
        program: program.clone(),
        culling: None,
        slots,
        passes,
    })?;
    kernel.run(&Job {
        wires,
        inputs: &[0.3f32.to_bits()],
        texels: &Default::default(),
        batch,
        interrupted: &|| false,
        allowance: Default::default(),
    })
}

/// Every output and slot of every sample, with all NaNs alike.
pub fn bits(engine: impl Engine, program: &Program, passes: Passes) -> Vec<u32> {
    let outcome = try_run(
        engine,
        program,
        passes,
        SlotMode::PerSample,
        &random::WIRES,
        &pixels(),
    )
    .unwrap();
    outcome
        .samples
        .columns()
        .iter()
        .flat_map(|column| column.0)
        .map(canonical)
        .collect()
}

fn canonical(value: f32) -> u32 {
    if value.is_nan() { f32::NAN } else { value }.to_bits()
}

fn pixels() -> Batch {
    Grid::new(16, 8).batch(|x, y, _| [x as f32 + 0.5, y as f32 + 0.5])
}

fn exact() -> Passes {
    Passes::default().without(PassName::Absorb)
}

/// The outputs, and their derivatives in one row each.
fn differentiated(program: &Program, options: RuleOptions, folding: Folding) -> Program {
    differentiate(program, folding, options, |builder, reverse| {
        let outputs = reverse.outputs.clone();
        reverse.sweep(&[0, 1, 2].map(|output| vec![(output, builder.float(1.0))]));
        outputs
    })
}

pub fn with_derivatives(seed: u64) -> Program {
    let options = RuleOptions {
        careful: true,
        ..RuleOptions::default()
    };
    differentiated(&random::program(seed), options, Folding::default())
}
