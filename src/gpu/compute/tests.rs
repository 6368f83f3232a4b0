//! Random programs, with their derivatives, against the CPU.

use super::*;
use crate::cpu::Cpu;
use crate::cpu::tests::{pixels, with_derivatives};
use crate::engine::{Job, SlotMode};
use crate::ir::random;
use crate::passes::Passes;

/// Of programs that do not hang on whether `fma` rounds once, which WGSL leaves open.
const SEEDS: [u64; 8] = [2, 5, 6, 8, 10, 14, 15, 18];

fn results(engine: &dyn Engine, plan: &Plan) -> Vec<f32> {
    let job = Job {
        wires: &random::WIRES,
        inputs: &[],
        texels: &Arc::default(),
        batch: &pixels(),
        interrupted: &|| false,
    };
    let outcome = engine.load(plan).unwrap().run(&job).unwrap();
    bytemuck::cast_slice(outcome.samples.columns()).to_vec()
}

#[test]
fn a_random_program_gives_what_it_does_on_the_cpu() {
    let gpu = Compute::new(&Gpu::open(None).unwrap()).unwrap();
    for seed in SEEDS {
        let plan = Plan {
            program: with_derivatives(seed),
            culling: None,
            slots: SlotMode::PerSample,
            passes: Passes::default(),
        };
        for (got, expected) in results(&gpu, &plan)
            .into_iter()
            .zip(results(&Cpu::default(), &plan))
        {
            let is_near = (got - expected).abs() <= 1e-3 * expected.abs().max(1.0);
            assert!(
                is_near || got == expected || got.is_nan() && expected.is_nan(),
                "seed {seed}: {got} is not {expected}"
            );
        }
    }
}
