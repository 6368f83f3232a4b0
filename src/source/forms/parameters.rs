//! Parameters that a shader declares for some other tool's sliders.
//!
//! Each becomes `uniform T name = T(values);`, in which the values are the very tokens of the comment,
//! directive or header. From there on they are literals like any other, and are written back in place.

use std::ops::RangeInclusive;

use crate::source::diagnostic::Diagnostic;
use crate::source::files::Files;
use crate::source::lexer::{Language, Token, TokenKind};
use crate::source::vocabulary::is_numeric_type;
use crate::source::wires::marks;

#[derive(Debug)]
pub(in crate::source) struct Parameter {
    pub declaration: Vec<Token>,
    /// One for each value, or one for all, or none.
    pub ranges: Vec<RangeInclusive<f32>>,
    pub is_colour: bool,
}

impl Parameter {
    pub fn new(files: &mut Files, ty: &str, name: &[Token], values: &[Token]) -> Self {
        let mut declaration = files.invent(&format!("uniform {ty}"));
        declaration.extend(name);
        declaration.extend(files.invent(&format!(
            "= {ty}({}",
            if values.is_empty() { "0" } else { "" }
        )));
        declaration.extend(values);
        declaration.extend(files.invent(");"));
        Self {
            declaration,
            ranges: Vec::new(),
            is_colour: false,
        }
    }
}

/// `uniform float x; // = 0.5`, which may go on with a range such as `0..1`.
pub(in crate::source) fn commented_uniform(
    files: &mut Files,
    code: &[Token],
    line: &[Token],
) -> Option<Parameter> {
    let (&[first, .., ty, name, end], &comment) = (code, line.last()?) else {
        return None;
    };
    let ty = files.spelling(ty);
    if files.spelling(first) != "uniform"
        || !is_numeric_type(ty)
        || files.spelling(end) != ";"
        || comment.kind != TokenKind::Comment
    {
        return None;
    }
    let ty = ty.to_owned();
    let remark: Vec<Token> = files
        .lex(comment.start + 2..comment.end, Language::Glsl)
        .collect();
    let (_, after) = remark
        .split_first()
        .filter(|&(&equals, _)| files.spelling(equals) == "=")?;
    let values = values(files, after)?;
    let rest = files.text(values.last()?.end..comment.end);
    let range = rest.split_whitespace().find_map(marks::parse_range);
    Some(Parameter {
        ranges: Vec::from_iter(range),
        ..Parameter::new(files, &ty, &[name], values)
    })
}

/// `#iUniform float x = 0.5 in { 0.0, 1.0 }`, of the Shader Toy extension for VS Code.
pub(in crate::source) fn directive(
    files: &mut Files,
    directive: Token,
    rest: &[Token],
) -> Result<Parameter, Diagnostic> {
    let malformed = || {
        files.fault_at(
            directive.span(),
            "expected `#iUniform TYPE NAME = VALUE in { LOW, HIGH }`",
        )
    };
    let &[ty, name, ref rest @ ..] = rest else {
        return Err(malformed());
    };
    let is_colour = files.spelling(ty) == "color3";
    let ty = if is_colour {
        "vec3"
    } else {
        files.spelling(ty)
    }
    .to_owned();
    let values = match rest {
        [equals, after @ ..] if files.spelling(*equals) == "=" => {
            values(files, after).ok_or_else(malformed)?
        }
        _ => &[],
    };
    let bounds = rest
        .iter()
        .skip_while(|&&token| files.spelling(token) != "{");
    let bounds: Vec<Token> = bounds
        .take_while(|&&token| files.spelling(token) != "}")
        .copied()
        .collect();
    let bounds = numbers(files, &bounds);
    let (lows, highs) = bounds.split_at(bounds.len() / 2);
    let ranges = ranges(lows, highs);
    Ok(Parameter {
        ranges,
        is_colour,
        ..Parameter::new(files, &ty, &[name], values)
    })
}

/// Pairs lower and upper bounds, and gives none at all unless every pair rises.
pub(super) fn ranges(lows: &[f32], highs: &[f32]) -> Vec<RangeInclusive<f32>> {
    let pairs = lows
        .iter()
        .zip(highs)
        .map(|(&low, &high)| (low < high).then_some(low..=high));
    pairs.collect::<Option<_>>().unwrap_or_default()
}

/// The values of the numbers among `tokens`, with their signs.
pub(super) fn numbers(files: &Files, tokens: &[Token]) -> Vec<f32> {
    let value = |(at, &token): (usize, &Token)| {
        let size: f32 = files
            .spelling(token)
            .parse()
            .ok()
            .filter(|_| token.is_number())?;
        let negative = at > 0 && files.spelling(tokens[at - 1]) == "-";
        Some(if negative { -size } else { size })
    };
    tokens.iter().enumerate().filter_map(value).collect()
}

/// The list of values that `tokens` start with, which may be bare, in brackets or in a constructor.
pub(super) fn values<'t>(files: &Files, tokens: &'t [Token]) -> Option<&'t [Token]> {
    let text = |at: usize| tokens.get(at).map_or("", |&token| files.spelling(token));
    let is_value = |at: usize| {
        tokens.get(at).is_some_and(|token| token.is_number())
            || matches!(text(at), "true" | "false")
    };
    let value_end = |at: usize| {
        let digits = at + usize::from(text(at) == "-");
        // The start of a range is no value.
        (is_value(digits) && !text(digits + 1).starts_with('.')).then_some(digits + 1)
    };
    let start = match (text(0), text(1)) {
        ("(" | "[", _) => 1,
        (_, "(") if !is_value(0) => 2,
        _ => 0,
    };
    let mut end = value_end(start)?;
    while text(end) == ","
        && let Some(next) = value_end(end + 1)
    {
        end = next;
    }
    Some(&tokens[start..end])
}
