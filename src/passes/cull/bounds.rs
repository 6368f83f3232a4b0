//! Interval arithmetic, emitted as IR, over a box of sample coordinates.
//!
//! The bounds are on the floats that the program computes, not on real numbers. Correctly rounded
//! operations are monotone, so the same operation on the ends of a range bounds it exactly. The
//! polynomial functions are not quite monotone, and are rounded outward.

use crate::ir::{Copier, Def, Func, Node, NodeMap, Op, Region, Table, Value, Verbatim, X, Y};
use crate::passes::count::Count;

/// Sums of values below this cannot overflow.
const HUGE: f32 = 1e30;

/// What a value can be in the box. For a truth value, `low` is "always" and `high` is "anywhere".
#[derive(Clone, Copy)]
struct Range<'b> {
    low: Value<'b>,
    high: Value<'b>,
    /// No wire moves the value, or an edge in it.
    flat: Value<'b>,
    /// Nothing on the way here can have been infinite or NaN, so the rest can be trusted.
    sound: Value<'b>,
}

pub struct Bounds<'b> {
    /// Copies the values that are the same all over the box.
    pub exact: Copier<'b>,
    is_exact: NodeMap<bool>,
    wired: NodeMap<bool>,
    ranges: NodeMap<Option<Range<'b>>>,
    /// Whether a value is 0, and flat, all over the box. That can be known without its range.
    zero: NodeMap<Value<'b>>,
}

impl<'b> Bounds<'b> {
    pub fn new(mut exact: Copier<'b>) -> Self {
        let (outline, graph) = (exact.from, exact.from.graph);
        exact.region(&mut Verbatim, Region::SETUP);
        let mut bounds = Bounds {
            is_exact: NodeMap::new(graph, false),
            wired: outline.spread(|node, set| graph.reads_wire(node) || outline.reads(node, set)),
            ranges: NodeMap::new(graph, None),
            zero: NodeMap::new(graph, exact.to.truth(false)),
            exact,
        };
        outline
            .of(Region::SETUP)
            .body
            .iter()
            .for_each(|&node| bounds.know_exactly(node));
        bounds.region(Region::SAMPLE);
        bounds
    }

    /// Whether this iteration of a loop, whose counters are set in `exact`, changes nothing in the box.
    pub fn idle(&mut self, region: Region, count: &Count) -> Value<'b> {
        count
            .counters
            .iter()
            .for_each(|counter| self.know_exactly(counter.0));
        self.region(region);
        let others = self
            .exact
            .from
            .of(region)
            .carried
            .iter()
            .filter(|&&carried| count.history(carried).is_none());
        others.fold(self.exact.to.truth(true), |idle, &carried| {
            idle & self.keeps(region, carried)
        })
    }

    /// Whether the iteration hands `carried` on as it got it.
    fn keeps(&self, region: Region, carried: Node) -> Value<'b> {
        let (graph, builder) = (self.exact.from.graph, self.exact.to);
        let mut same = rustc_hash::FxHashMap::from_iter([(carried, builder.truth(true))]);
        for &node in &self.exact.from.of(region).body {
            let Def::Op(op, [a, b, c]) = graph[node] else {
                continue;
            };
            let is = |node| same.get(&node).copied().unwrap_or(builder.truth(false));
            let product = || is(a) & self.is(b, 1.0) | is(b) & self.is(a, 1.0);
            let no_product = || self.zero[a] | self.zero[b];
            let holds = match op {
                Op::Add => is(a) & self.zero[b] | is(b) & self.zero[a],
                Op::Sub => is(a) & self.zero[b],
                Op::Mul => product(),
                Op::Fma => is(c) & no_product() | product() & self.zero[c],
                Op::Fnma => is(c) & no_product(),
                Op::Select => self.either_side(a, is(b), is(c)),
                _ => continue,
            };
            same.insert(node, holds);
        }
        same.get(&graph.carried(carried)[1])
            .copied()
            .unwrap_or(builder.truth(false))
    }

    /// Whether something holds of a select, given whether it holds of each side.
    fn either_side(&self, condition: Node, yes: Value<'b>, no: Value<'b>) -> Value<'b> {
        let decided =
            self.ranges[condition].map(|test| test.sound & (test.low & yes | !test.high & no));
        decided.map_or(yes & no, |decided| yes & no | decided)
    }

    fn is(&self, node: Node, value: f32) -> Value<'b> {
        let holds = |range: Range<'b>| {
            range.sound & range.flat & range.low.equals(value) & range.high.equals(value)
        };
        self.ranges[node].map_or(self.exact.to.truth(false), holds)
    }

    fn know_exactly(&mut self, node: Node) {
        let (value, builder) = (self.exact.get(node), self.exact.to);
        let is_computed_float = match value.def() {
            Def::Op(op, _) => !op.gives_truth(),
            def => matches!(def, Def::Call(..) | Def::Result { .. }),
        };
        let sound = if is_computed_float {
            value.abs().less(HUGE)
        } else {
            builder.truth(true)
        };
        self.is_exact[node] = true;
        self.ranges[node] = Some(Range {
            low: value,
            high: value,
            flat: builder.truth(!self.wired[node]),
            sound,
        });
        if !matches!(value.def(), Def::Loop(_)) {
            self.zero[node] = self.is(node, 0.0);
        }
    }

    fn region(&mut self, region: Region) {
        let (outline, builder) = (self.exact.from, self.exact.to);
        for &node in &outline.of(region).body {
            let def = outline.graph[node];
            let computed = match def {
                Def::Load(table, _) => matches!(outline.graph[table], Table::Values(_)),
                _ => matches!(def, Def::Op(..) | Def::Call(..)),
            };
            if computed && def.operands().all(|operand| self.is_exact[operand]) {
                let copy = self.exact.copy(&mut Verbatim, node);
                self.exact.set(node, copy);
                self.know_exactly(node);
                continue;
            }
            self.ranges[node] = match def {
                Def::Column(axis @ (X | Y)) => {
                    let [low, high] =
                        [axis, axis + 2].map(|column| builder.add(Def::Column(column)));
                    Some(Range {
                        low,
                        high,
                        flat: builder.truth(true),
                        sound: builder.truth(true),
                    })
                }
                Def::Op(op, operands) => self
                    .of(operands)
                    .and_then(|ranges| op_range(op, ranges, operands[0] == operands[1])),
                Def::Call(func, [a, b]) => self
                    .of([a, b, a])
                    .and_then(|[a, b, _]| func_range(func, a, b)),
                _ => None,
            };
            self.zero[node] = match def {
                Def::Op(Op::Mul, [a, b, _]) => self.zero[a] | self.zero[b],
                Def::Op(Op::Select, [test, a, b]) => {
                    self.either_side(test, self.zero[a], self.zero[b])
                }
                Def::Call(Func::Neg, [a, _]) => self.zero[a],
                _ => self.is(node, 0.0),
            };
            if let Some(range) = &mut self.ranges[node]
                && matches!(def, Def::Op(Op::Mul, _))
            {
                range.flat = range.flat | self.zero[node];
            }
        }
    }

    fn of(&self, [a, b, c]: [Node; 3]) -> Option<[Range<'b>; 3]> {
        Some([self.ranges[a]?, self.ranges[b]?, self.ranges[c]?])
    }
}

impl<'b> Range<'b> {
    fn between(self, low: Value<'b>, high: Value<'b>) -> Self {
        Range { low, high, ..self }
    }

    /// For an operation that can overflow or leave its domain.
    fn checked(self) -> Self {
        Range {
            sound: self.sound & self.low.greater(-HUGE) & self.high.less(HUGE),
            ..self
        }
    }

    fn rising(self, f: impl Fn(Value<'b>) -> Value<'b>) -> Self {
        self.between(f(self.low), f(self.high))
    }

    /// A jump that keeps to one side is flat, whatever moves its argument.
    fn jump(self) -> Self {
        Range {
            flat: self.flat | self.low.equals(self.high),
            ..self
        }
    }

    fn magnitude(self) -> Self {
        self.between(self.low.max(-self.high).max(0.0), self.high.max(-self.low))
    }

    fn ends(self) -> impl Iterator<Item = Value<'b>> + Clone {
        [self.low, self.high]
            .into_iter()
            .take(if self.low == self.high { 1 } else { 2 })
    }
}

fn op_range<'b>(op: Op, [a, b, c]: [Range<'b>; 3], square: bool) -> Option<Range<'b>> {
    let all = Range {
        flat: a.flat & b.flat & c.flat,
        sound: a.sound & b.sound & c.sound,
        ..a
    };
    // The extremes of a product or a quotient lie at the corners.
    let corners = |low: &dyn Fn(Value<'b>, Value<'b>) -> Value<'b>,
                   high: &dyn Fn(Value<'b>, Value<'b>) -> Value<'b>| {
        let pairs: Vec<_> = match square {
            true => a.magnitude().ends().map(|end| (end, end)).collect(),
            false => a
                .ends()
                .flat_map(|a| b.ends().map(move |b| (a, b)))
                .collect(),
        };
        let least = pairs.iter().map(|&(a, b)| low(a, b)).reduce(Value::min)?;
        Some(
            all.between(
                least,
                pairs.iter().map(|&(a, b)| high(a, b)).reduce(Value::max)?,
            )
            .checked(),
        )
    };
    Some(match op {
        Op::Add => all.between(a.low + b.low, a.high + b.high),
        Op::Sub => all.between(a.low - b.high, a.high - b.low),
        Op::Mul => corners(&|a, b| a * b, &|a, b| a * b)?,
        Op::Fma | Op::Fnma => corners(&|a, b| a.ternary(op, b, c.low), &|a, b| {
            a.ternary(op, b, c.high)
        })?,
        Op::Div => {
            let range = corners(&|a, b| a / b, &|a, b| a / b)?;
            Range {
                sound: range.sound & (b.low.greater(0.0) | b.high.less(0.0)),
                ..range
            }
        }
        Op::Min | Op::Max => {
            let (a_below, b_below) = (a.high.less(b.low), b.high.less(a.low));
            let (only_a, only_b) = if op == Op::Min {
                (a_below, b_below)
            } else {
                (b_below, a_below)
            };
            let flat = all.flat | only_a & a.flat | only_b & b.flat;
            Range {
                flat,
                ..all.between(a.low.binary(op, b.low), a.high.binary(op, b.high))
            }
        }
        Op::Sqrt => all.rising(Value::sqrt).checked(),
        Op::Floor | Op::Ceil | Op::Round | Op::Trunc => all.rising(|end| end.unary(op)).jump(),
        Op::Less | Op::LessEq => all.between(a.high.binary(op, b.low), a.low.binary(op, b.high)),
        Op::And | Op::Or => all.between(a.low.binary(op, b.low), a.high.binary(op, b.high)),
        Op::Not => all.between(!a.high, !a.low),
        Op::Select => {
            let pick = |yes, no, both: Value<'b>| a.low.select(yes, a.high.select(both, no));
            let flat = a.low & b.flat | !a.high & c.flat;
            Range {
                flat,
                ..all.between(
                    pick(b.low, c.low, b.low.min(c.low)),
                    pick(b.high, c.high, b.high.max(c.high)),
                )
            }
        }
        _ => return None,
    })
}

fn func_range<'b>(func: Func, a: Range<'b>, b: Range<'b>) -> Option<Range<'b>> {
    let builder = a.low.builder;
    let all = Range {
        flat: a.flat & b.flat,
        sound: a.sound & b.sound,
        ..a
    };
    Some(match func {
        Func::Detach => a,
        Func::Surrogate => Range {
            flat: all.flat,
            ..a
        },
        Func::Neg => a.between(-a.high, -a.low),
        Func::Abs => a.magnitude(),
        Func::Sign => a.rising(|end| end.call(func)).jump(),
        Func::Step => all
            .between(a.high.call_with(func, b.low), a.low.call_with(func, b.high))
            .jump(),
        Func::Sin | Func::Cos => {
            // The reduction of a huge angle can overflow.
            let sound = a.sound & a.magnitude().high.less(1e9);
            Range {
                sound,
                ..a.between(builder.float(-1.0), builder.float(1.0))
            }
        }
        Func::Exp2 => {
            let vanishes = a.high.less(-126.5);
            let high = vanishes.select(0.0, a.high.call(func).fma(1.000_01, 1e-37));
            Range {
                flat: a.flat | vanishes,
                ..a.between(a.low.call(func).fma(0.999_99, -1e-37).max(0.0), high)
                    .checked()
            }
        }
        _ => return None,
    })
}
