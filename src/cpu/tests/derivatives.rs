//! The ways of sweeping a program agree with each other, and leave its picture alone.

use super::{bits, differentiated, engines, exact, pixels, try_run};
use crate::autodiff::{PerFamily, RuleOptions, differentiate};
use crate::cpu::Cpu;
use crate::engine::SlotMode;
use crate::ir::{Folding, random};
use crate::passes::Passes;

#[test]
fn summed_slots_are_the_sums_of_the_samples() {
    for (seed, cpu) in (0..60).flat_map(|seed| engines().map(move |cpu| (seed, cpu))) {
        let options = RuleOptions {
            careful: seed % 2 == 0,
            ..RuleOptions::default()
        };
        let program = differentiated(&random::program(seed), options, Folding::default());
        let [each, summed] = [SlotMode::PerSample, SlotMode::Summed].map(|mode| {
            try_run(
                cpu,
                &program,
                Passes::default(),
                mode,
                &random::WIRES,
                &pixels(),
            )
            .unwrap()
        });
        for (slot, sum) in summed.sums.iter().enumerate() {
            let terms = (0..128).map(|sample| f64::from(each.samples.get(sample, 3 + slot)));
            let (expected, size) = (terms.clone().sum::<f64>(), terms.map(f64::abs).sum::<f64>());
            assert!(
                !(size + sum.abs()).is_finite()
                    || size > 1e30
                    || (sum - expected).abs() <= 1e-3 * size + 1e-4,
                "seed {seed}, slot {slot}: {sum} is not {expected}"
            );
        }
    }
}

/// The careful sweep of one row bypasses no node, puts off no factor and shares no loop.
#[test]
fn the_quick_sweep_of_three_rows_agrees_with_the_careful_sweep_of_each() {
    let mut compared = 0;
    for seed in 0..300 {
        let program = random::program(seed);
        let by_wire = |outputs: &[usize], careful| {
            let options = RuleOptions {
                careful,
                ..RuleOptions::default()
            };
            let mut slots = vec![];
            let swept = differentiate(&program, Folding::default(), options, |builder, reverse| {
                slots = reverse.sweep(&Vec::from_iter(
                    outputs
                        .iter()
                        .map(|&output| vec![(output, builder.float(1.0))]),
                ));
                vec![]
            });
            let run = try_run(
                Cpu::default(),
                &swept,
                Passes::default(),
                SlotMode::Summed,
                &random::WIRES,
                &pixels(),
            );
            let mut rows = vec![[0.0; random::WIRES.len()]; outputs.len()];
            for (slot, sum) in slots.into_iter().zip(run.unwrap().sums) {
                slot.into_iter()
                    .for_each(|slot| rows[slot.row][slot.wire as usize] += sum);
            }
            rows
        };
        for (output, together) in by_wire(&[0, 1, 2], false).into_iter().enumerate() {
            let alone = by_wire(&[output], true)[0];
            let size = alone
                .iter()
                .fold(1.0, |size, derivative| derivative.abs().max(size));
            let agree = together
                .iter()
                .zip(alone)
                .all(|(a, b)| (a - b).abs() < 5e-3 * size);
            if size < 1e6 && together.iter().all(|derivative| derivative.is_finite()) {
                assert!(agree, "seed {seed}: {together:?} is not {alone:?}");
                compared += 1;
            }
        }
    }
    assert!(compared > 100, "only {compared} rows were finite");
}

#[test]
fn differentiating_changes_no_bit_of_the_picture_at_any_temperature() {
    for seed in 0..60 {
        let program = random::program(seed);
        let expected = bits(Cpu::default(), &program, exact());
        for sigmoids in [[None; 4], [Some(0); 4], [None, None, Some(0), None]] {
            let swept = differentiated(
                &program,
                RuleOptions {
                    log_length: 0,
                    sigmoids: PerFamily(sigmoids),
                    careful: false,
                },
                exact().folding(),
            );
            let got = bits(Cpu::default(), &swept, exact());
            let outputs: Vec<u32> = got
                .chunks(got.len() / 2)
                .flat_map(|tile| &tile[..expected.len() / 2])
                .copied()
                .collect();
            assert!(outputs == expected, "seed {seed} with {sigmoids:?}");
        }
    }
}
