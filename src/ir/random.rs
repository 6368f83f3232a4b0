//! Seeded random programs, for tests that compare two ways of running one.

use fastrand::Rng;

use super::{Builder, Def, Entry, Folding, Func, Op, Program, Table, Value, X, Y};

pub const WIRES: [f32; 6] = [0.3, -1.25, 2.0, 0.0, 0.71, 5.5];

/// A program of three outputs with branches, nested loops and tables, built with no folding.
pub fn program(seed: u64) -> Program {
    let builder = Builder::new(Folding {
        identities: false,
        absorb: false,
    });
    let coordinates = [X, Y].map(|axis| builder.add(Def::Column(axis)));
    let wires = (0..WIRES.len() as u32).map(|wire| builder.add(Def::Wire(wire)));
    let constants = [0.0, 1.0, -1.0, 0.5, 3.0].map(|value| builder.float(value));
    let mut pools = Pools {
        floats: constants
            .into_iter()
            .chain(wires)
            .chain(coordinates.map(|at| at * 0.11 - 0.9))
            .collect(),
        ints: [0, 1, 2, 7, u32::MAX]
            .map(|bits| builder.bits(bits))
            .into_iter()
            .chain(coordinates.map(|at| at.call(Func::ToInt)))
            .collect(),
        truths: vec![
            builder.truth(true),
            coordinates[0].less(8.0),
            coordinates[1].less(3.0),
        ],
    };
    let random = &mut Rng::with_seed(seed);
    pools.grow(random, 150, 0);
    let outputs = [0; 3].map(|_| {
        (0..6).fold(builder.float(0.0), |sum, _| {
            sum + pick(random, &pools.floats).finite_or_zero().min(9.0)
                + pick(random, &pools.floats).max(-9.0).min(9.0)
        })
    });
    builder.finish(outputs)
}

#[derive(Clone)]
struct Pools<'b> {
    floats: Vec<Value<'b>>,
    ints: Vec<Value<'b>>,
    truths: Vec<Value<'b>>,
}

/// Mostly a recent one, so that chains grow long.
fn pick<'b>(random: &mut Rng, pool: &[Value<'b>]) -> Value<'b> {
    let among = if random.u8(..3) == 0 {
        pool.len()
    } else {
        pool.len().min(5)
    };
    pool[pool.len() - 1 - random.usize(..among)]
}

impl<'b> Pools<'b> {
    fn grow(&mut self, random: &mut Rng, count: usize, depth: usize) {
        use {Func::*, Op::*};
        for _ in 0..count {
            let [a, b, c] = [0; 3].map(|_| pick(random, &self.floats));
            let [i, j] = [0; 2].map(|_| pick(random, &self.ints));
            let [p, q] = [0; 2].map(|_| pick(random, &self.truths));
            let mut one_of = |ops: &[Op]| ops[random.usize(..ops.len())];
            let (float, int, logic, test) = (
                one_of(&[Add, Sub, Mul, Add, Mul, Div, Min, Max]),
                one_of(&[
                    IntAdd,
                    IntSub,
                    IntMul,
                    IntDiv,
                    IntRem,
                    UintDiv,
                    UintRem,
                    BitAnd,
                    BitOr,
                    BitXor,
                    ShiftLeft,
                    ShiftRight,
                    ShiftRightSigned,
                ]),
                one_of(&[And, Or]),
                one_of(&[Less, LessEq, Equal, Less]),
            );
            let (unary, fused) = (
                one_of(&[Sqrt, Floor, Ceil, Round, Trunc]),
                one_of(&[Fma, Fnma]),
            );
            match random.u32(..40) {
                0..12 => self.floats.push(a.binary(float, b)),
                12..14 => self.floats.push(a.ternary(fused, b, c)),
                14 => self.floats.push(a.unary(unary)),
                15..19 => self
                    .floats
                    .push(a.call([Neg, Abs, Sign, Sin, Cos, Sin, Exp2, Log2][random.usize(..8)])),
                19 => self
                    .floats
                    .push(a.call_with([Step, Pow, Atan2][random.usize(..3)], b)),
                20..24 => self.floats.push(p.select(a, b)),
                24 => self.floats.push(
                    if random.bool() {
                        i.unary(FromInt)
                    } else {
                        i.call(FromUint)
                    }
                    .call(Sin),
                ),
                25 => {
                    let entries = (0..5).map(|_| {
                        if random.bool() {
                            Entry::Wire(random.u32(..6))
                        } else {
                            Entry::Const(random.f32().to_bits())
                        }
                    });
                    self.floats.push(a.builder.add(Def::Load(
                        a.builder.table(Table::Values(entries.collect())),
                        i.node,
                    )));
                }
                26..29 => self.ints.push(i.binary(int, j)),
                29 => self.ints.push(if random.bool() {
                    a.call(if random.bool() { ToInt } else { ToUint })
                } else {
                    p.select(i, j)
                }),
                30..33 => self.truths.push(a.binary(test, b)),
                33 => self
                    .truths
                    .push(i.binary(if random.bool() { IntLess } else { IntEqual }, j)),
                34..36 => self.truths.push(if random.bool() {
                    p.binary(logic, q)
                } else {
                    !p
                }),
                36 => self.branch(random, p, depth),
                37 if depth < 2 => self.repeat(random, p, depth),
                _ => {}
            }
        }
    }

    /// A side long enough to be worth skipping.
    fn branch(&mut self, random: &mut Rng, condition: Value<'b>, depth: usize) {
        let mut side = self.clone();
        side.grow(random, 30 >> (2 * depth).min(5), depth + 1);
        let sum = side.floats[self.floats.len() - 1..]
            .iter()
            .copied()
            .reduce(|sum, value| sum + value.call(Func::Sin));
        self.floats
            .extend(sum.map(|sum| condition.select(sum, pick(random, &self.floats))));
    }

    fn repeat(&mut self, random: &mut Rng, enter: Value<'b>, depth: usize) {
        let (builder, mut body) = (enter.builder, self.clone());
        let region = builder.open_loop();
        let counter = builder.carry(region, builder.bits(0));
        let carried = [0; 3].map(|_| builder.carry(region, pick(random, &self.floats)));
        body.ints.push(counter);
        body.floats.extend(carried);
        body.grow(random, 25, depth + 1);
        counter.then(counter.binary(Op::IntAdd, 1));
        carried
            .iter()
            .for_each(|carried| carried.then(pick(random, &body.floats)));
        let within = counter.binary(Op::IntLess, random.u32(..24));
        let again = if random.bool() {
            within
        } else {
            within & pick(random, &body.truths)
        };
        let results = [carried[0], pick(random, &body.floats)];
        let run = builder.close_loop(enter, again);
        self.floats
            .extend(results.map(|value| enter.select(run.result(value), 0.25)));
    }
}
