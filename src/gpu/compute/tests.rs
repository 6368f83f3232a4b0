//! Random programs, with their derivatives, against the CPU.

use super::*;
use crate::cpu::Cpu;
use crate::cpu::tests::{bits, with_derivatives};
use crate::passes::Passes;

/// Of programs that do not hang on whether `fma` rounds once, which WGSL leaves open.
const SEEDS: [u64; 8] = [2, 5, 6, 8, 10, 14, 15, 18];

#[test]
fn a_random_program_gives_what_it_does_on_the_cpu() {
    let gpu = Gpu::open(None).unwrap();
    for seed in SEEDS {
        let (program, passes) = (with_derivatives(seed), Passes::default());
        let got = bits(Compute::new(&gpu).unwrap(), &program, passes);
        for (got, expected) in got.into_iter().zip(bits(Cpu::default(), &program, passes)) {
            let [got, expected] = [got, expected].map(f32::from_bits);
            let is_near = (got - expected).abs() <= 1e-3 * expected.abs().max(1.0);
            assert!(
                is_near || got == expected || got.is_nan() && expected.is_nan(),
                "seed {seed}: {got} is not {expected}"
            );
        }
    }
}
