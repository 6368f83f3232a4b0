//! What each operation means, folded and on every engine.

use strum::VariantArray;

use super::{canonical, engines, exact, try_run};
use crate::engine::{Batch, SlotMode};
use crate::ir::{Builder, Def, FALSE, Folding, Func, Op, TRUE};
use crate::passes::PassName;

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
