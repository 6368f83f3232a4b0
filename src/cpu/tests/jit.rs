//! Machine code does what the interpreter does.

use super::{INTERPRETER, bits, differentiated, engines, pixels, try_run, with_derivatives};
use crate::autodiff::RuleOptions;
use crate::cpu::Cpu;
use crate::cpu::Jit;
use crate::engine::{Grid, RunError, SlotMode};
use crate::ir::{Builder, Def, Folding, Func, X, Y, random};
use crate::passes::{PassName, Passes, schedule};

#[test]
fn machine_code_agrees_with_the_interpreter_on_random_programs_and_their_derivatives() {
    for seed in 0..150 {
        let program = with_derivatives(seed);
        let expected = bits(INTERPRETER, &program, Passes::default());
        engines().for_each(|cpu| {
            assert!(
                bits(cpu, &program, Passes::default()) == expected,
                "seed {seed} on {cpu:?}"
            )
        });
    }
}

/// Where a derivative overflows, what becomes of it may depend on the samples that are computed with it.
#[test]
fn machine_code_agrees_with_the_interpreter_on_the_finite_derivatives_of_the_quick_sweep() {
    for seed in 0..150 {
        let program = differentiated(
            &random::program(seed),
            RuleOptions::default(),
            Folding::default(),
        );
        let expected = bits(
            INTERPRETER,
            &program,
            Passes::default().without(PassName::Tape),
        );
        for cpu in engines() {
            let pairs = bits(cpu, &program, Passes::default())
                .into_iter()
                .zip(expected.iter().copied());
            let mut finite = pairs
                .filter(|&(a, b)| f32::from_bits(a).is_finite() && f32::from_bits(b).is_finite());
            assert!(finite.all(|(a, b)| a == b), "seed {seed} on {cpu:?}");
        }
    }
}

#[test]
fn work_shared_along_rows_and_columns_gives_each_sample_its_own_bits() {
    let builder = Builder::new(Folding::default());
    let [x, y] = [X, Y].map(|axis| builder.add(Def::Column(axis)));
    let [across, up] = [x, y].map(|at| (at * builder.add(Def::Wire(0))).call(Func::Sin));
    let program = builder.finish([across, up, (across * up).max(y * 0.1)]);
    let program = differentiated(&program, RuleOptions::default(), Folding::default());
    assert!(Jit::gains_from_rows(&schedule(&program, Passes::default())));
    let askew = Grid::new(16, 8).batch(|x, y, _| [(x + y / 7) as f32, y as f32]);
    let slanted = Grid::new(16, 8).batch(|x, y, _| [x as f32, (y + x / 15) as f32]);
    for (batch, is_in_rows) in [(pixels(), true), (askew, false), (slanted, false)] {
        assert_eq!(batch.is_in_rows(), is_in_rows);
        let run = |cpu| {
            try_run(
                cpu,
                &program,
                Passes::default(),
                SlotMode::PerSample,
                &[0.7],
                &batch,
            )
            .unwrap()
            .samples
        };
        for cpu in engines() {
            let [found, expected] = [cpu, INTERPRETER].map(run);
            assert_eq!(
                bytemuck::cast_slice::<_, u32>(found.columns()),
                bytemuck::cast_slice::<_, u32>(expected.columns()),
                "{cpu:?}"
            );
        }
    }
}

#[test]
fn a_loop_in_a_long_block_is_swept_for_as_many_iterations_as_any_sample_took() {
    let builder = Builder::new(Folding::default());
    let [x, y, wire] = [Def::Column(X), Def::Column(Y), Def::Wire(0)].map(|def| builder.add(def));
    // It needs no tape, and the first rows of a tile take the most iterations.
    let region = builder.open_loop();
    let (sum, row) = (builder.carry(region, x), builder.carry(region, y));
    sum.then(sum + wire);
    row.then(row + 1.0);
    let sum = builder
        .close_loop(builder.truth(true), row.less(8.0))
        .result(sum);
    let long = (0..20).fold(y, |value, _| (value + x).call(Func::Sin));
    let program = builder.finish([x.less(99.0).select(sum + long, 0.0); 3]);
    let program = differentiated(&program, RuleOptions::default(), Folding::default());
    for cpu in engines() {
        let derivatives = try_run(
            cpu,
            &program,
            Passes::default(),
            SlotMode::PerSample,
            &[0.5],
            &pixels(),
        )
        .unwrap()
        .samples;
        assert_eq!(
            [0, 63].map(|sample| derivatives.get(sample, 3)),
            [8.0, 1.0],
            "{cpu:?}"
        );
    }
}

#[test]
fn an_endless_loop_is_reported() {
    let builder = Builder::new(Folding::default());
    let region = builder.open_loop();
    let x = builder.carry(region, builder.add(Def::Column(0)));
    x.then(x * 0.5);
    let program = builder.finish([builder
        .close_loop(builder.truth(true), x.greater(-1.0))
        .result(x)]);
    for cpu in engines() {
        assert_eq!(
            try_run(
                cpu,
                &program,
                Passes::default(),
                SlotMode::Summed,
                &[],
                &pixels()
            )
            .err(),
            Some(RunError::Endless(Default::default()))
        );
    }
}

#[test]
fn a_loop_of_megabytes_of_code_and_far_spills_runs_right() {
    let builder = Builder::new(Folding::default());
    let region = builder.open_loop();
    let x = builder.carry(region, builder.add(Def::Column(0)));
    // Each term is read twice, in opposite orders, so all of them are alive at once.
    let terms: Vec<_> = (0..20_000).map(|term| x * (1.0 + term as f32)).collect();
    let sum = terms.iter().fold(x, |sum, &term| sum + term);
    let rest = terms.iter().rfold(sum, |rest, &term| rest - term * 0.999);
    x.then(x + 5.0);
    let program = builder.finish([builder
        .close_loop(builder.truth(true), x.less(12.0))
        .result(rest)]);
    let expected = bits(INTERPRETER, &program, Passes::default());
    engines().for_each(|cpu| {
        assert!(
            bits(cpu, &program, Passes::default()) == expected,
            "{cpu:?}"
        )
    });
}

#[test]
fn the_interpreter_takes_over_when_executable_memory_is_refused() {
    // No other test has this seed, so no kernel for it is in the cache.
    let program = with_derivatives(0xE7EC);
    crate::cpu::jit::IS_REFUSED.set(true);
    let refused = bits(Cpu::default(), &program, Passes::default());
    crate::cpu::jit::IS_REFUSED.set(false);
    assert_eq!(refused, bits(INTERPRETER, &program, Passes::default()));
}
