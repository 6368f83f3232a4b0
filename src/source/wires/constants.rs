//! Finds the literals that have to be compiled in, and so cannot be read from the wire buffer.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Reason;
use super::literals::Literal;
use crate::source::code::Code;
use crate::source::lexer::Language;
use crate::source::outline::{Outline, Scope, is_assigned, is_measured};
use crate::source::preprocess::Notes;

/// The offsets of the literals that are needed as constants.
pub(super) struct Needs {
    structural: FxHashSet<usize>,
    exponents: FxHashSet<usize>,
}

impl Needs {
    pub fn new(code: &Code, outline: &Outline, notes: &Notes, language: Language) -> Self {
        let mut roots = outline.constant_expressions.clone();
        if language == Language::Wgsl {
            // Without a type, such a variable cannot be declared apart from its value.
            let untyped = outline
                .variables
                .iter()
                .filter(|variable| variable.scope == Scope::Global && variable.ty.is_empty());
            roots.extend(
                untyped
                    .filter(|variable| variable.is(code, "var"))
                    .filter_map(|variable| variable.value.clone()),
            );
        }
        let mut structural = reached_from(code, outline, roots);
        structural.extend(notes.pinned.iter().map(|token| token.start));
        Self {
            structural,
            exponents: exponents(code, outline),
        }
    }

    pub fn of(&self, literal: &Literal) -> Option<Reason> {
        if self.structural.contains(&literal.token.start) {
            return Some(Reason::Structural);
        }
        // Compilers turn a small whole power into products, which unlike `pow` accept a negative base.
        let is_whole_exponent = [1.0, 2.0, 3.0, 4.0].contains(&literal.value)
            && self.exponents.contains(&literal.token.start);
        is_whole_exponent.then_some(Reason::WholeExponent)
    }
}

/// The numbers in `expressions` and in the values of the constants that those name.
fn reached_from(
    code: &Code,
    outline: &Outline,
    mut expressions: Vec<Range<usize>>,
) -> FxHashSet<usize> {
    let (mut numbers, mut seen) = (FxHashSet::default(), FxHashSet::default());
    while let Some(expression) = expressions.pop() {
        for at in expression {
            if code.tokens[at].is_number() {
                numbers.insert(code.tokens[at].start);
            } else if let Some(index) = outline.referent(at)
                && outline.variables[index].is_constant(code)
                && !is_measured(code, at)
                && seen.insert(index)
            {
                expressions.extend(outline.variables[index].value.clone());
            }
        }
    }
    numbers
}

/// The numbers that are an exponent of `pow`: bare, in a vector, or through variables that never change.
fn exponents(code: &Code, outline: &Outline) -> FxHashSet<usize> {
    let calls = code
        .indices()
        .filter(|&at| code.before(at) == "pow" && code.is(at, "("));
    let mut pending: Vec<_> = calls
        .filter_map(|open| code.arguments(open).nth(1))
        .collect();
    let (mut numbers, mut seen) = (FxHashSet::default(), FxHashSet::default());
    while let Some(expression) = pending.pop() {
        let expression = code.unwrapped(expression);
        let Some(last) = expression.clone().last() else {
            continue;
        };
        let open = code.partner(last);
        if expression.len() == 1 + usize::from(code.is(expression.start, "-")) {
            if code.tokens[last].is_number() {
                numbers.insert(code.tokens[last].start);
            } else if let Some(index) = outline.referent(last).filter(|&index| seen.insert(index)) {
                let variable = &outline.variables[index];
                if !variable.is(code, "uniform")
                    && !variable.uses.iter().any(|&at| is_assigned(code, at))
                {
                    pending.extend(variable.value.clone());
                }
            }
        } else if code.callee(open) == Some(expression.start)
            && code.called(open).starts_with("vec")
        {
            pending.extend(code.arguments(open));
        }
    }
    numbers
}
