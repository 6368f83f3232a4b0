//! Single operations, against their meaning.

use std::sync::Arc;

use shaderfit::internals::engine::{Batch, Job, Plan, SlotMode};
use shaderfit::internals::ir::{Builder, Def, FALSE, Folding, Op, TRUE};
use strum::VariantArray;

use super::BEST;

#[test]
fn every_operation_means_the_same_at_awkward_values() {
    let floats = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -2.5,
        3.5,
        3.0,
        6.0,
        0.1,
        1e-12,
        8_388_609.0,
    ];
    let extremes = [
        2_147_483_648.0,
        -3e9,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    let values = floats.into_iter().chain(extremes).map(f32::to_bits);
    let values: Vec<u32> = values
        .chain([1, 7, 33, 0x7fff_ffff, TRUE - 6, TRUE])
        .collect();
    let pairs = values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| (a, b)));
    let points: Vec<[u32; 4]> = pairs
        .zip([TRUE, FALSE].into_iter().cycle())
        .map(|((a, b), truth)| [a, b, 0.25f32.to_bits(), truth])
        .collect();
    let columns = |op| {
        if op == Op::Select {
            [3, 0, 1]
        } else {
            [0, 1, 2]
        }
    };

    let builder = Builder::new(Folding {
        identities: false,
        absorb: false,
    });
    let program = builder.finish(Op::VARIANTS.iter().map(|&op| {
        let [a, b, c] = columns(op).map(|column| builder.add(Def::Column(column as u32)));
        match op.arity() {
            1 => a.unary(op),
            2 => a.binary(op, b),
            _ => a.ternary(op, b, c),
        }
    }));
    let plan = Plan {
        program,
        culling: None,
        slots: SlotMode::Summed,
        passes: BEST.passes,
    };
    let as_floats: Vec<_> = points
        .iter()
        .map(|point| point.map(f32::from_bits))
        .collect();
    let job = Job {
        wires: &[],
        inputs: &[],
        texels: &Arc::default(),
        batch: &Batch::of_points(&as_floats, 0.0),
        interrupted: &|| false,
        allowance: Default::default(),
    };
    let results = BEST.engine.load(&plan).unwrap().run(&job).unwrap().samples;

    let mut wrong = vec![];
    for (column, &op) in Op::VARIANTS.iter().enumerate() {
        use Op::*;
        let computes = matches!(
            op,
            Add | Sub | Mul | Div | Fma | Fnma | Sqrt | Floor | Ceil | Round | Trunc
        );
        let reads_floats = computes || matches!(op, Min | Max | Less | LessEq | Equal);
        for (sample, point) in points.iter().enumerate() {
            let operands = columns(op).map(|column| point[column]);
            // GPUs may take a subnormal number as 0.
            if reads_floats
                && operands
                    .iter()
                    .any(|&bits| f32::from_bits(bits).is_subnormal())
            {
                continue;
            }
            let (got, expected) = (
                results.get(sample, column),
                f32::from_bits(op.eval(operands)),
            );
            let rounds_twice =
                matches!(op, Fma | Fnma) && (got - expected).abs() < 2e-7 * expected.abs().max(1.0);
            let is_same_number = got == expected || got.is_nan() && expected.is_nan();
            if !(got.to_bits() == expected.to_bits() || computes && is_same_number || rounds_twice)
            {
                wrong.push(format!("{op:?} of {operands:x?} is {:x}", got.to_bits()));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
