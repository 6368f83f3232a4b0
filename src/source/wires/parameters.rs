//! The literals that are the values of uniforms. Their author made them adjustable, so few guesses apply.

use std::ops::RangeInclusive;

use super::literals::Literal;
use super::roles::COMPARISONS;
use super::{Doubt, Reason, Role, Verdict};
use crate::source::code::Code;
use crate::source::flow::Expr;
use crate::source::outline::Outline;
use crate::source::uniforms::{Hint, Hints};

#[derive(Clone, Copy)]
pub(super) struct Parameter<'a> {
    hint: Option<&'a Hint>,
    component: usize,
    /// The offset of the line that declares the uniform, whose marks count too.
    pub line: Option<usize>,
}

impl<'a> Parameter<'a> {
    pub fn of(code: &Code, outline: &Outline, hints: &'a Hints, literal: &Literal) -> Option<Self> {
        let site = literal.sites.first()?.start;
        let uniform = &outline.variables[outline.initialised_at(site)?];
        let line = code.files.line_at(code.tokens[uniform.name].start);
        uniform.is(code, "uniform").then(|| Self {
            hint: hints.get(code.text(uniform.name)),
            component: literal.constructor(code).map_or(0, |_| code.position(site)),
            line: line.map(|(_, start)| start),
        })
    }

    pub fn is_colour(self) -> bool {
        self.hint.is_some_and(|hint| hint.is_colour)
    }

    pub fn range(self) -> Option<RangeInclusive<f32>> {
        let ranges = &self.hint?.ranges;
        ranges.get(self.component).or(ranges.first()).cloned()
    }

    /// Apps often pass counts and the choices of a menu as floats, and leave what they do not use at 0 or 1.
    pub fn verdict(self, value: f32, role: Role, uses: &[Expr]) -> Verdict {
        if self.hint.is_some_and(|hint| hint.is_of_screen) {
            return Verdict::Fixed(Reason::Coordinates);
        }
        if value.fract() != 0.0 || self.hint.is_some_and(|hint| hint.is_unset) {
            return Verdict::Knob;
        }
        let selects = |used: &Expr| used.is_in(&["==", "!=", "int", "uint"]);
        let is_compared = |used: &Expr| {
            used.is_in(&COMPARISONS)
                && used
                    .sibling()
                    .is_some_and(|other| other.constant().is_some())
        };
        if uses.iter().any(selects) || !uses.is_empty() && uses.iter().all(is_compared) {
            Verdict::Fixed(Reason::Selector)
        } else if role != Role::Colour && self.range().is_none() && [0.0, 1.0].contains(&value) {
            Verdict::Doubtful(Doubt::Slight)
        } else {
            Verdict::Knob
        }
    }
}
