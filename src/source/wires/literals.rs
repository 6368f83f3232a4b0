//! Finds the literals that can be wires, with their signs and every site they expand to.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::write::{Spelling, Unwritten};
use crate::source::code::Code;
use crate::source::lexer::{Language, Token, TokenKind, integer_value};
use crate::source::preprocess::Notes;
use crate::source::vocabulary::float_components;

pub(super) struct Literal {
    /// The number, without its sign.
    pub token: Token,
    pub value: f32,
    /// Within the shader's bytes.
    pub span: Range<usize>,
    pub line: usize,
    /// The offsets of its own line and of those that repeat it.
    pub line_starts: Vec<usize>,
    /// The tokens that it is in the code, sign included, for each time that it is expanded.
    pub sites: Vec<Range<usize>>,
    pub spelling: Spelling,
}

impl Literal {
    /// The opening bracket of the vector or matrix constructor that has this literal written as an argument.
    pub fn constructor(&self, code: &Code) -> Option<usize> {
        let open = code.call_around(self.sites.first()?.clone())?;
        let written = code.tokens[open].start..code.tokens[code.partner(open)].start;
        let is_own =
            written.contains(&self.token.start) || code.files.is_invented(code.tokens[open]);
        (is_own && float_components(code.called(open)).is_some() && !is_array(code, open))
            .then_some(open)
    }
}

/// Whether the bracket at `open` holds the elements of an array.
pub(super) fn is_array(code: &Code, open: usize) -> bool {
    code.before(open) == "]" || code.called(open) == "array"
}

/// In source order.
/// An integer that is used as one is among them only if `is_marked` holds for it and its sites.
pub(super) fn find(
    code: &Code,
    notes: &Notes,
    language: Language,
    is_marked: &dyn Fn(Token, &[Range<usize>]) -> bool,
) -> Vec<Literal> {
    let mut numbers: BTreeMap<usize, (Token, Vec<usize>)> = notes
        .floats
        .iter()
        .map(|&token| (token.start, (token, Vec::new())))
        .collect();
    for (at, &token) in code
        .tokens
        .iter()
        .enumerate()
        .filter(|(_, token)| token.is_number())
    {
        numbers
            .entry(token.start)
            .or_insert((token, Vec::new()))
            .1
            .push(at);
    }
    let mut repeats: FxHashMap<usize, Vec<Token>> = FxHashMap::default();
    for &(first, repeat) in &notes.repeats {
        numbers.remove(&repeat.start);
        repeats.entry(first.start).or_default().push(repeat);
    }
    let mut literals: Vec<Literal> = numbers
        .into_values()
        .filter_map(|(token, uses)| {
            let repeats = repeats.get(&token.start).map_or(&[][..], Vec::as_slice);
            literal(code, token, &uses, repeats, language, is_marked)
        })
        .collect();
    mark_unwritten(code, &mut literals);
    literals.sort_by_key(|literal| literal.span.start);
    literals
}

/// Gives each literal that is not yet written the text around it. They come in the order of their tokens.
fn mark_unwritten(code: &Code, literals: &mut [Literal]) {
    let text_of = |literal: &Literal| Some(code.files.unwritten(literal.token.start)?[0].clone());
    for together in literals.chunk_by_mut(|a, b| text_of(a) == text_of(b)) {
        let Some(text) = text_of(&together[0]) else {
            continue;
        };
        let (mut done, count) = (text.start, together.len());
        for (index, literal) in together.iter_mut().enumerate() {
            let start = minus_before(code, literal.token).unwrap_or(literal.token.start);
            let end = if index + 1 == count {
                text.end
            } else {
                literal.token.end
            };
            literal.spelling.unwritten = Some(Unwritten {
                text: text.start,
                before: code.files.text(done..start).to_owned(),
                after: code.files.text(literal.token.end..end).to_owned(),
            });
            done = end;
            // The first takes the place of what stands there.
            if index > 0 {
                literal.span.start = literal.span.end;
            }
        }
    }
}

/// `None` for an unmarked integer that is used as one, and for a number that is not the shader's own to change.
fn literal(
    code: &Code,
    token: Token,
    uses: &[usize],
    repeats: &[Token],
    language: Language,
    is_marked: &dyn Fn(Token, &[Range<usize>]) -> bool,
) -> Option<Literal> {
    let files = &code.files;
    let minus = minus_before(code, token);
    let owns_minus =
        |&at: &usize| at > 0 && Some(code.tokens[at - 1].start) == minus && is_unary(code, at - 1);
    let signed = match minus {
        Some(minus) if uses.is_empty() => reads_as_unary(code, minus),
        _ => minus.is_some() && uses.iter().all(owns_minus),
    };
    let sites: Vec<_> = uses
        .iter()
        .map(|&at| at - usize::from(signed)..at + 1)
        .collect();

    let text = files.spelling(token);
    let is_integer = token.kind != TokenKind::Float
        && !(sites.iter()).all(|site| becomes_float(code, site.clone(), language));
    let size = if token.kind == TokenKind::Float {
        let digits = text.trim_end_matches(['f', 'F']);
        digits.parse::<f32>().ok()?.min(f32::MAX)
    } else if text.ends_with(['u', 'U']) || is_integer && !is_marked(token, &sites) {
        return None;
    } else {
        i32::try_from(integer_value(text)?).ok()? as f32
    };
    let start = |token: Token| {
        minus_before(code, token)
            .filter(|_| signed)
            .unwrap_or(token.start)
    };
    let span = |token: Token| files.byte_span(start(token)..token.end);
    let before = files.text(0..start(token)).trim_end();
    let spelling = Spelling {
        is_integer,
        after_minus: before.ends_with('-')
            || sites.iter().any(|site| code.before(site.start) == "-"),
        after_negation: before.ends_with('-')
            && sites
                .iter()
                .all(|site| is_unary(code, site.start.saturating_sub(1))),
        is_term: !signed
            && repeats.is_empty()
            && !uses.is_empty()
            && uses.iter().all(|&at| begins_term(code, at)),
        is_turned: false,
        repeats: repeats
            .iter()
            .map(|&repeat| span(repeat))
            .collect::<Option<_>>()?,
        unwritten: None,
    };
    let lines = std::iter::once(&token)
        .chain(repeats)
        .filter_map(|token| files.line_at(token.start));
    Some(Literal {
        token,
        value: if signed { -size } else { size },
        span: span(token)?,
        line: files.line_at(token.start)?.0,
        line_starts: lines.map(|(_, start)| start).collect(),
        sites,
        spelling,
    })
}

/// Whether the number at `at` begins all that is added or subtracted by an operator written next to it.
fn begins_term(code: &Code, at: usize) -> bool {
    let is_factor = |at: usize| {
        code.tokens[at].kind != TokenKind::Punctuation
            || ["*", "/", ".", "(", "["].contains(&code.text(at))
    };
    let is_whole = match code.before(at) {
        "+" | "-" => !is_unary(code, at - 1),
        "+=" | "-=" => {
            let rest = code.outermost(at..code.tokens.len());
            rest.take_while(|&at| !code.is(at, ";")).all(is_factor)
        }
        _ => false,
    };
    let written_before = code.files.text(0..code.tokens[at].start).trim_end();
    is_whole && written_before.len() == code.tokens[at - 1].end
}

/// Whether a site follows a binary minus, though it be in brackets.
pub(super) fn is_subtracted(code: &Code, site: Range<usize>) -> bool {
    let at = code.wrapped(site).start;
    code.before(at) == "-=" || code.before(at) == "-" && !is_unary(code, at - 1)
}

/// The offset of a minus that only blanks part from `token`.
fn minus_before(code: &Code, token: Token) -> Option<usize> {
    let before = code
        .files
        .text(0..token.start)
        .trim_end_matches([' ', '\t']);
    before.strip_suffix('-').map(str::len)
}

/// Whether the operator at `at` has no operand on its left.
fn is_unary(code: &Code, at: usize) -> bool {
    match code.before(at) {
        "return" | "else" | "case" | "" => true,
        ")" | "]" | "++" | "--" => false,
        _ => code.tokens[at - 1].kind == TokenKind::Punctuation,
    }
}

/// The same for the minus at `offset` of text that is never compiled, and so has no tokens in the code.
fn reads_as_unary(code: &Code, offset: usize) -> bool {
    let line_start = code.files.line_at(offset).map_or(0, |(_, start)| start);
    let before = code.files.text(line_start..offset).trim_end();
    let starts_macro = || {
        let mut words = before.split_whitespace();
        words.next() == Some("#define") && words.nth(1).is_none()
    };
    let ends_operand =
        before.ends_with(|last: char| last.is_alphanumeric() || "_.)]".contains(last));
    !ends_operand || before.ends_with("return") || starts_macro()
}

/// Whether the integer at `site` is a whole argument of a float constructor, as in `vec3(1, 0, 0)`.
fn becomes_float(code: &Code, site: Range<usize>, language: Language) -> bool {
    code.call_around(site).is_some_and(|open| {
        let name = code.called(open);
        // WGSL's bare `vec3(1, 0, 0)` may be a vector of integers.
        let is_float = language == Language::Glsl
            || name.ends_with('f')
            || name == "f32"
            || code.before(open - 1) == "f32";
        is_float && float_components(name).is_some() && !is_array(code, open)
    })
}
