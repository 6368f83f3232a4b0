//! Switching a pass off changes no bit.

use strum::VariantArray;

use super::{INTERPRETER, bits, exact, with_derivatives};
use crate::cpu::Cpu;
use crate::ir::random;
use crate::passes::{PassName, Passes, simplify};

#[test]
fn no_pass_changes_a_bit_of_a_random_program() {
    let all_off = PassName::VARIANTS
        .iter()
        .copied()
        .fold(Passes::default(), Passes::without);
    for seed in 0..150 {
        let program = random::program(seed);
        let expected = bits(INTERPRETER, &program, all_off);
        for passes in PassName::VARIANTS.iter().map(|&pass| exact().without(pass)) {
            assert!(
                bits(Cpu::default(), &simplify(&program, passes), passes) == expected,
                "seed {seed} with {passes:?}"
            );
        }
    }
}

#[test]
fn no_choice_of_the_scheduler_changes_a_derivative() {
    for seed in 0..100 {
        let program = with_derivatives(seed);
        let expected = bits(Cpu::default(), &program, Passes::default());
        for pass in [PassName::Branch, PassName::Tape, PassName::Order] {
            let found = bits(Cpu::default(), &program, Passes::default().without(pass));
            assert!(found == expected, "seed {seed} without {pass:?}");
        }
    }
}
