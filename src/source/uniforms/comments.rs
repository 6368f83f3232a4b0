//! Values that stand beside a uniform, in a comment or a directive, for some tool's sliders.

use std::ops::RangeInclusive;

use super::{Blank, Hint, Hints};
use crate::source::code::Code;
use crate::source::diagnostic::Diagnostic;
use crate::source::files::Files;
use crate::source::lexer::{Language, Token, TokenKind};
use crate::source::outline::Variable;
use crate::source::wires::marks;

/// `// = 0.5` after a declaration or `/* = 0.5 */` after a name, which may go on with a range such as `0..1`.
pub(super) struct Remark {
    /// With their commas.
    pub values: Vec<Token>,
    pub range: Option<RangeInclusive<f32>>,
}

impl Remark {
    pub fn on(code: &Code, uniform: &Variable) -> Option<Self> {
        let last = code.is(uniform.end, ";").then_some(uniform.end);
        let mut places = [uniform.size.end - 1].into_iter().chain(last);
        places.find_map(|at| Self::after(&code.files, code.tokens[at]))
    }

    fn after(files: &Files, token: Token) -> Option<Self> {
        let comment = files.token_after(token)?;
        let inside = (comment.kind == TokenKind::Comment).then_some(comment.start + 2..comment.end);
        let remark = Vec::from_iter(files.lex(inside?, Language::Glsl));
        let (_, after) = remark
            .split_first()
            .filter(|&(&equals, _)| files.spelling(equals) == "=")?;
        let values = values(files, after)?;
        let rest = files.text(values.last()?.end..comment.end);
        Some(Self {
            values: values.to_vec(),
            range: (rest.trim_end_matches("*/").split_whitespace()).find_map(marks::parse_range),
        })
    }

    /// Where to write one for a uniform that has none.
    pub fn blank(code: &Code, uniform: &Variable) -> Blank {
        let (files, end) = (&code.files, uniform.end.min(code.tokens.len() - 1));
        let ends_line = files.token_after(code.tokens[end]).is_none_or(|next| {
            next.kind == TokenKind::Newline || files.spelling(next).starts_with("//")
        });
        let (at, before, after) = match code.is(end, ";") && ends_line {
            true => (end, " // = ", ""),
            false => (uniform.size.end - 1, " /* = ", " */"),
        };
        Blank {
            span: code.tokens[at].end..code.tokens[at].end,
            before: before.to_owned(),
            after: after.to_owned(),
            is_json: false,
        }
    }
}

/// `#iUniform float x = 0.5 in { 0.0, 1.0 }`, of the Shader Toy extension for VS Code,
/// as the declaration of a uniform.
pub(in crate::source) fn directive(
    files: &mut Files,
    directive: Token,
    rest: &[Token],
    hints: &mut Hints,
) -> Result<Vec<Token>, Diagnostic> {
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
    let hint = Hint {
        ranges: ranges(lows, highs),
        is_colour,
        ..Hint::default()
    };
    hints.insert(files.spelling(name).to_owned(), hint);
    let mut declaration = files.invent(&format!("uniform {ty}"));
    declaration.push(name);
    let zero = if values.is_empty() { "0" } else { "" };
    declaration.extend(files.invent(&format!("= {ty}({zero}")));
    declaration.extend(values);
    declaration.extend(files.invent(");"));
    Ok(declaration)
}

/// Pairs lower and upper bounds, and gives none at all unless every pair rises.
pub(in crate::source) fn ranges(lows: &[f32], highs: &[f32]) -> Vec<RangeInclusive<f32>> {
    let pairs = lows
        .iter()
        .zip(highs)
        .map(|(&low, &high)| (low < high).then_some(low..=high));
    pairs.collect::<Option<_>>().unwrap_or_default()
}

/// The values of the numbers among `tokens`, with their signs.
pub(in crate::source) fn numbers(files: &Files, tokens: &[Token]) -> Vec<f32> {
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
pub(in crate::source) fn values<'t>(files: &Files, tokens: &'t [Token]) -> Option<&'t [Token]> {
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
