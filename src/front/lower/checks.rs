//! Counts the cases that a shader's language leaves undefined, and the iterations of its loops.

use naga::MathFunction;

use self::Check::{Above, Below, Undefined};
use super::Lowering;
use super::data::Data;
use crate::ir::{FALSE, Slots, Value};

/// What one slot of a program made by [`super::lower_checks`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// The times that one operation is undefined, as the root of a negative number is.
    Undefined,
    /// The times that a divisor is at most 0, or a `smoothstep`'s first edge at most its second.
    Below,
    /// The times that the same is at least that. It always follows its [`Check::Below`].
    Above,
    /// The iterations of one loop.
    Iterations,
}

impl<'b> Lowering<'b> {
    pub(super) fn check_call(&mut self, fun: MathFunction, [x, y, z]: [&Data<'b>; 3]) {
        use MathFunction::*;
        match fun {
            Sqrt | Pow => self.count_undefined([x], |[x]| x.less(0.0)),
            InverseSqrt | Log | Log2 => self.count_undefined([x], |[x]| x.at_most(0.0)),
            Asin | Acos | Atanh => self.count_undefined([x], |[x]| x.abs().greater(1.0)),
            Acosh => self.count_undefined([x], |[x]| x.less(1.0)),
            Clamp if x.is_float() => self.count_undefined([y, z], |[low, high]| high.less(low)),
            SmoothStep => self.count_sides(x, y),
            _ => {}
        }
    }

    /// A divisor that has both signs has a zero between them, even if no sample lies on it.
    pub(super) fn check_divisor(&mut self, divisor: &Data<'b>) {
        if divisor.is_float() {
            self.count_sides(divisor, &Data::float(self.builder.float(0.0)));
        }
    }

    /// `again` holds where the loop that is open goes on to another iteration.
    pub(super) fn check_loop(&mut self, again: Value<'b>) {
        self.count(Check::Iterations, again);
    }

    fn count_undefined<const N: usize>(
        &mut self,
        operands: [&Data<'b>; N],
        is_undefined: impl Fn([Value<'b>; N]) -> Value<'b>,
    ) {
        if self.checks.is_some() {
            let cases = Data::zip(operands, &|values, _| Data::truth(is_undefined(values)));
            for case in cases
                .values()
                .into_iter()
                .filter(|case| case.constant() != Some(FALSE))
            {
                self.count(Undefined, case);
            }
        }
    }

    fn count_sides(&mut self, a: &Data<'b>, b: &Data<'b>) {
        if self.checks.is_some() {
            let pair = |[a, b]: [Value<'b>; 2], _| {
                Data::from_iter([a.at_most(b), b.at_most(a)].map(Data::truth))
            };
            let sides = Data::zip([a, b], &pair).values();
            for (check, side) in [Below, Above].into_iter().cycle().zip(sides) {
                self.count(check, side);
            }
        }
    }

    fn count(&mut self, check: Check, holds: Value<'b>) {
        let Some(checks) = &mut self.checks else {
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
