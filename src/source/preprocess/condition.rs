//! The integer expressions of `#if`.

use super::Preprocessor;
use crate::source::diagnostic::Diagnostic;
use crate::source::lexer::{Token, TokenKind, integer_value};
use crate::source::limits;

/// Binary operators, loosest first.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl Preprocessor<'_> {
    pub(super) fn holds(
        &mut self,
        directive: Token,
        condition: &[Token],
    ) -> Result<bool, Diagnostic> {
        let condition = self.answer_defined(condition);
        let tokens = self.expand(&condition)?;
        self.notes
            .pinned
            .extend(tokens.iter().filter(|token| token.is_number()));
        let words: Vec<&str> = tokens
            .iter()
            .map(|&token| match self.files.spelling(token) {
                _ if token.kind == TokenKind::Word => "0",
                text => text,
            })
            .collect();
        match evaluate(&words) {
            Some(value) => Ok(value != 0),
            None => Err(self.fault(directive, "this condition is not an integer expression")),
        }
    }

    /// Replaces each `defined X` by 0 or 1, before `X` can expand.
    fn answer_defined(&mut self, mut rest: &[Token]) -> Vec<Token> {
        let mut answered = Vec::new();
        while let Some(&first) = rest.first() {
            let ahead: Vec<&str> = rest
                .iter()
                .take(4)
                .map(|&token| self.files.spelling(token))
                .collect();
            let (name, length) = match ahead[..] {
                ["defined", "(", name, ")"] => (name, 4),
                ["defined", name, ..] => (name, 2),
                _ => {
                    answered.push(first);
                    rest = &rest[1..];
                    continue;
                }
            };
            let answer = if self.defines(name) { "1" } else { "0" };
            answered.extend(self.files.invent(answer));
            rest = &rest[length..];
        }
        answered
    }
}

/// The value of an expression of integer literals.
pub(in crate::source) fn evaluate(mut words: &[&str]) -> Option<i64> {
    expression(&mut words, 0, 0).filter(|_| words.is_empty())
}

fn expression(rest: &mut &[&str], loosest: usize, depth: usize) -> Option<i64> {
    let mut left = operand(rest, depth)?;
    while let Some(&operator) = rest.first()
        && let Some(level) = PRECEDENCE
            .iter()
            .position(|level| level.contains(&operator))
        && level >= loosest
    {
        rest.split_off_first();
        left = apply(operator, left, expression(rest, level + 1, depth + 1)?);
    }
    Some(left)
}

fn operand(rest: &mut &[&str], depth: usize) -> Option<i64> {
    if depth > limits::NESTING {
        return None;
    }
    match *rest.split_off_first()? {
        "(" => expression(rest, 0, depth + 1).filter(|_| rest.split_off_first() == Some(&")")),
        "+" => operand(rest, depth + 1),
        "-" => operand(rest, depth + 1).map(i64::wrapping_neg),
        "~" => operand(rest, depth + 1).map(|value| !value),
        "!" => operand(rest, depth + 1).map(|value| (value == 0).into()),
        number => integer_value(number),
    }
}

fn apply(operator: &str, a: i64, b: i64) -> i64 {
    match operator {
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        "<<" => a.wrapping_shl(b as u32),
        ">>" => a.wrapping_shr(b as u32),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "*" => a.wrapping_mul(b),
        // Both sides of `&&` are evaluated here, so a guarded division by zero must not fail.
        "/" => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    }
}
