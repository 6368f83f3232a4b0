//! Every way of running a program gives the same bits: folded, interpreted or in machine code, with
//! any pass off, and plain or differentiated.

use clap::ValueEnum;
use strum::VariantArray;

use super::{Cpu, InstructionSet, Jit};
use crate::autodiff::{PerFamily, Slopes, differentiate};
use crate::engine::{Batch, Engine, Grid, Job, Outcome, Plan, RunError, SlotMode};
use crate::ir::{Builder, Def, FALSE, Folding, Func, Op, Program, TRUE, X, Y, random};
use crate::passes::{PassName, Passes, schedule, simplify};

const INTERPRETER: Cpu = Cpu { instructions: None };
const NO_FOLDING: Folding = Folding {
    identities: false,
    absorb: false,
};
const AWKWARD: [f32; 18] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    3.5,
    1e-40,
    f32::MIN_POSITIVE,
    f32::MAX,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
    2_147_483_648.0,
    -2_147_483_904.0,
    f32::from_bits(33),
    f32::from_bits(1),
    f32::from_bits(u32::MAX),
];

fn engines() -> impl Iterator<Item = Cpu> {
    InstructionSet::available()
        .map(Some)
        .chain([None])
        .map(|instructions| Cpu { instructions })
}

fn try_run(
    cpu: Cpu,
    program: &Program,
    passes: Passes,
    slots: SlotMode,
    wires: &[f32],
    batch: &Batch,
) -> Result<Outcome, RunError> {
    let kernel = cpu.load(&Plan {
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
    })
}

/// Every output and slot of every sample, with all NaNs alike.
fn bits(cpu: Cpu, program: &Program, passes: Passes) -> Vec<u32> {
    let outcome = try_run(
        cpu,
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
fn differentiated(program: &Program, slopes: Slopes, folding: Folding) -> Program {
    differentiate(program, folding, slopes, |builder, reverse| {
        let outputs = reverse.outputs.clone();
        reverse.sweep(&[0, 1, 2].map(|output| vec![(output, builder.float(1.0))]));
        outputs
    })
}

fn with_derivatives(seed: u64) -> Program {
    let slopes = Slopes {
        careful: true,
        ..Slopes::default()
    };
    differentiated(&random::program(seed), slopes, Folding::default())
}

#[test]
fn every_op_agrees_with_its_meaning_in_every_operand_form() {
    for &op in Op::VARIANTS {
        let takes_truth =
            |place| matches!(op, Op::And | Op::Or | Op::Not) || (op, place) == (Op::Select, 0);
        let values = |place| {
            if takes_truth(place) {
                vec![FALSE, TRUE]
            } else {
                AWKWARD.map(f32::to_bits).to_vec()
            }
        };
        let cases: Vec<[u32; 3]> = values(0)
            .into_iter()
            .flat_map(|a| {
                values(1)
                    .into_iter()
                    .flat_map(move |b| values(2).into_iter().map(move |c| [a, b, c]))
            })
            .collect();
        let batch = Batch::of_points(
            &cases
                .iter()
                .map(|case| case.map(f32::from_bits))
                .collect::<Vec<_>>(),
            0.0,
        );
        let is_arithmetic = matches!(
            op,
            Op::Add
                | Op::Sub
                | Op::Mul
                | Op::Div
                | Op::Fma
                | Op::Fnma
                | Op::Sqrt
                | Op::Floor
                | Op::Ceil
                | Op::Round
                | Op::Trunc
        );
        let seen = |bits: u32| {
            if is_arithmetic {
                canonical(f32::from_bits(bits))
            } else {
                bits
            }
        };

        // A wire is an operand in memory, and a column one in a register.
        for (form, cpu) in
            (0..1 << op.arity()).flat_map(|form| engines().map(move |cpu| (form, cpu)))
        {
            let builder = Builder::new(NO_FOLDING);
            let is_wire = |place: usize| form >> place & 1 == 1;
            let place_of = |place: usize| if place < op.arity() { place } else { 0 };
            let operands = [0, 1, 2].map(place_of).map(|place| {
                builder
                    .add(if is_wire(place) {
                        Def::Wire(place as u32)
                    } else {
                        Def::Column(place as u32)
                    })
                    .node
            });
            let program = builder.finish([builder.add(Def::Op(op, operands))]);
            for wires in cases.iter().step_by(cases.len() / 7 + 1) {
                let outcome = try_run(
                    cpu,
                    &program,
                    exact().without(PassName::Fold),
                    SlotMode::Summed,
                    &wires.map(f32::from_bits),
                    &batch,
                )
                .unwrap();
                for (sample, case) in cases.iter().enumerate() {
                    let given = [0, 1, 2].map(|place| {
                        if is_wire(place) {
                            wires[place]
                        } else {
                            case[place]
                        }
                    });
                    assert_eq!(
                        seen(outcome.samples.get(sample, 0).to_bits()),
                        seen(op.eval(given)),
                        "{op:?} of {given:x?} on {cpu:?}, form {form}"
                    );
                }
            }
        }
    }
}

#[test]
fn ops_mean_what_is_documented_at_awkward_values() {
    let (min, minus_one) = (1 << 31, u32::MAX);
    let float = f32::to_bits;
    let builder = Builder::new(Folding::default());
    for (op, a, b, expected) in [
        (Op::IntAdd, min - 1, 1, min),
        (Op::IntDiv, 7, 0, 7),
        (Op::IntDiv, min, minus_one, min),
        (Op::IntRem, 7, 0, 0),
        (Op::IntRem, (-7i32).cast_unsigned(), 2, minus_one),
        (Op::UintDiv, 7, 0, 7),
        (Op::ShiftLeft, 1, 33, 2),
        (Op::ShiftRightSigned, min, 31, minus_one),
        (Op::Min, float(f32::NAN), float(1.0), float(1.0)),
        (Op::Equal, float(-0.0), float(0.0), TRUE),
        (Op::Add, float(-0.0), float(0.0), float(0.0)),
        (Op::LessEq, float(f32::NAN), float(f32::NAN), FALSE),
    ] {
        assert_eq!(
            builder.bits(a).binary(op, b).constant(),
            Some(expected),
            "{op:?}"
        );
    }
    for (func, x, expected) in [
        (Func::ToInt, 3e9, 2_147_483_520),
        (Func::ToInt, -3e9, min),
        (Func::ToInt, -1.9, minus_one),
        (Func::ToUint, -5.0, 0),
        (Func::ToUint, 3e9, 3_000_000_000),
    ] {
        assert_eq!(
            builder.float(x).call(func).constant(),
            Some(expected),
            "{func:?} of {x}"
        );
    }
}

#[test]
fn elementary_functions_are_good_to_a_few_last_places() {
    let builder = Builder::new(Folding::default());
    let random = &mut fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let (x, y) = ((random.f32() - 0.5) * 200.0, random.f32() - 0.5);
        let value = |func, a: f32| {
            f64::from(f32::from_bits(
                builder
                    .float(a)
                    .call_with(func, if func == Func::Atan2 { y } else { a })
                    .constant()
                    .unwrap(),
            ))
        };
        let (a, b) = (f64::from(x), f64::from(y));
        for (func, error) in [
            (Func::Sin, value(Func::Sin, x) - a.sin()),
            (Func::Cos, value(Func::Cos, x) - a.cos()),
            (Func::Exp2, value(Func::Exp2, x) / a.exp2() - 1.0),
            (
                Func::Log2,
                (value(Func::Log2, x.abs()) - a.abs().log2()) / a.abs().log2().abs().max(1.0),
            ),
            (
                Func::Atan2,
                value(Func::Atan2, x / 100.0) - f64::from(x / 100.0).atan2(b),
            ),
        ] {
            assert!(error.abs() < 5e-7, "{func:?} at {x}, {y} is off by {error}");
        }
    }
}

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

/// Where a slope overflows, what becomes of it may depend on the samples that are computed with it.
#[test]
fn machine_code_agrees_with_the_interpreter_on_the_finite_slopes_of_the_quick_sweep() {
    for seed in 0..150 {
        let program = differentiated(
            &random::program(seed),
            Slopes::default(),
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
fn summed_slots_are_the_sums_of_the_samples() {
    for (seed, cpu) in (0..60).flat_map(|seed| engines().map(move |cpu| (seed, cpu))) {
        let slopes = Slopes {
            careful: seed % 2 == 0,
            ..Slopes::default()
        };
        let program = differentiated(&random::program(seed), slopes, Folding::default());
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
            let slopes = Slopes {
                careful,
                ..Slopes::default()
            };
            let mut slots = vec![];
            let swept = differentiate(&program, Folding::default(), slopes, |builder, reverse| {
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
            let size = alone.iter().fold(1.0, |size, slope| slope.abs().max(size));
            let agree = together
                .iter()
                .zip(alone)
                .all(|(a, b)| (a - b).abs() < 5e-3 * size);
            if size < 1e6 && together.iter().all(|slope| slope.is_finite()) {
                assert!(agree, "seed {seed}: {together:?} is not {alone:?}");
                compared += 1;
            }
        }
    }
    assert!(compared > 100, "only {compared} rows were finite");
}

#[test]
fn no_pass_changes_a_bit_of_a_random_program() {
    let all_off = PassName::value_variants()
        .iter()
        .copied()
        .fold(Passes::default(), Passes::without);
    for seed in 0..150 {
        let program = random::program(seed);
        let expected = bits(INTERPRETER, &program, all_off);
        for passes in PassName::value_variants()
            .iter()
            .map(|&pass| exact().without(pass))
        {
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

#[test]
fn work_shared_along_rows_and_columns_gives_each_sample_its_own_bits() {
    let builder = Builder::new(Folding::default());
    let [x, y] = [X, Y].map(|axis| builder.add(Def::Column(axis)));
    let [across, up] = [x, y].map(|at| (at * builder.add(Def::Wire(0))).call(Func::Sin));
    let program = builder.finish([across, up, (across * up).max(y * 0.1)]);
    let program = differentiated(&program, Slopes::default(), Folding::default());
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
fn differentiating_changes_no_bit_of_the_picture_at_any_temperature() {
    for seed in 0..60 {
        let program = random::program(seed);
        let expected = bits(Cpu::default(), &program, exact());
        for kernels in [[None; 4], [Some(0); 4], [None, None, Some(0), None]] {
            let swept = differentiated(
                &program,
                Slopes {
                    kernels: PerFamily(kernels),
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
            assert!(outputs == expected, "seed {seed} with {kernels:?}");
        }
    }
}

#[test]
fn a_loop_in_a_long_block_is_swept_for_as_many_turns_as_any_sample_took() {
    let builder = Builder::new(Folding::default());
    let [x, y, wire] = [Def::Column(X), Def::Column(Y), Def::Wire(0)].map(|def| builder.add(def));
    // It needs no tape, and the first rows of a tile take the most turns.
    let region = builder.open_loop();
    let (sum, row) = (builder.carry(region, x), builder.carry(region, y));
    sum.then(sum + wire);
    row.then(row + 1.0);
    let sum = builder
        .close_loop(builder.truth(true), row.less(8.0))
        .result(sum);
    let long = (0..20).fold(y, |value, _| (value + x).call(Func::Sin));
    let program = builder.finish([x.less(99.0).select(sum + long, 0.0); 3]);
    let program = differentiated(&program, Slopes::default(), Folding::default());
    for cpu in engines() {
        let slopes = try_run(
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
            [0, 63].map(|sample| slopes.get(sample, 3)),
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
            Some(RunError::Endless)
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
