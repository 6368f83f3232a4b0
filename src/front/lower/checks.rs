//! Counts the cases that a shader's language leaves undefined, and the iterations of its loops.

use naga::MathFunction;

use super::Lowering;
use super::data::Data;
use crate::ir::{FALSE, Slots, Value};

/// What one slot of a program made by [`super::lower_checks`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// The times that one operation's operands are on one side of a boundary: a negative root, a
    /// divisor's sign, or the order of a `smoothstep`'s edges.
    Side,
    /// The iterations of one loop.
    Iterations,
}

impl<'b> Lowering<'b> {
    pub(super) fn check_call(&mut self, fun: MathFunction, [x, y, z]: [&Data<'b>; 3]) {
        use MathFunction::*;
        match fun {
            Sqrt | Pow => self.count_sides([x], |[x]| x.less(0.0)),
            InverseSqrt | Log | Log2 => self.count_sides([x], |[x]| x.at_most(0.0)),
            Asin | Acos | Atanh => self.count_sides([x], |[x]| x.abs().greater(1.0)),
            Acosh => self.count_sides([x], |[x]| x.less(1.0)),
            Clamp if x.is_float() => self.count_sides([y, z], |[low, high]| high.less(low)),
            SmoothStep => {
                self.count_sides([x, y], |[from, to]| from.at_most(to));
                self.count_sides([x, y], |[from, to]| to.at_most(from));
            }
            _ => {}
        }
    }

    /// A divisor that has both signs has a zero between them, even if no sample lies on it.
    pub(super) fn check_divisor(&mut self, divisor: &Data<'b>) {
        if divisor.is_float() {
            self.count_sides([divisor], |[x]| x.at_most(0.0));
            self.count_sides([divisor], |[x]| x.builder.float(0.0).at_most(x));
        }
    }

    /// `again` holds where the loop that is open goes on to another iteration.
    pub(super) fn check_loop(&mut self, again: Value<'b>) {
        self.count(Check::Iterations, again);
    }

    fn count_sides<const N: usize>(
        &mut self,
        operands: [&Data<'b>; N],
        holds: impl Fn([Value<'b>; N]) -> Value<'b>,
    ) {
        if self.checks.is_some() {
            let sides = Data::zip(operands, &|values, _| Data::truth(holds(values)));
            for side in sides.values() {
                self.count(Check::Side, side);
            }
        }
    }

    fn count(&mut self, check: Check, holds: Value<'b>) {
        let Some(checks) = self
            .checks
            .as_mut()
            .filter(|_| holds.constant() != Some(FALSE))
        else {
            return;
        };
        let slots = Slots {
            first: checks.len() as u32,
            len: 1,
        };
        checks.push(check);
        // The condition is the value, so that a pass can tell it from the way that leads here.
        let (builder, reach) = (self.builder, self.context & self.state.reach);
        builder.accumulate(slots, builder.bits(0), holds.select(1.0, 0.0), reach);
    }
}
