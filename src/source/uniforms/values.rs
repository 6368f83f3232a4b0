//! Values that an app gives its uniforms, as in a JSON file. Each number keeps its token.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;

use super::Blank;
use super::shape::Scalars;
use crate::source::diagnostic::Diagnostic;
use crate::source::files::{Files, span_within};
use crate::source::lexer::{Language, Token, TokenKind};

/// Lists within lists. No uniform's type has as many levels.
const DEPTH: usize = 32;

#[derive(Clone, Debug)]
pub(in crate::source) enum Value {
    /// A number with its sign, or a bool.
    Scalar(Vec<Token>),
    List(Vec<Value>),
    Record(BTreeMap<String, Value>),
    /// What no uniform takes, such as a string.
    Other,
}

/// The value of one uniform, and its text.
pub(in crate::source) struct Entry {
    pub value: Value,
    pub span: Range<usize>,
}

impl Value {
    /// Appends the scalars in it. `None` if it holds anything else.
    pub(super) fn flatten(&self, scalars: &mut Scalars) -> Option<()> {
        match self {
            Self::Scalar(tokens) => scalars.push(tokens.clone()),
            Self::List(items) => items.iter().try_for_each(|item| item.flatten(scalars))?,
            Self::Record(_) | Self::Other => return None,
        }
        Some(())
    }

    /// That of numbers with commas between.
    pub(super) fn of_list(files: &Files, tokens: &[Token]) -> Self {
        let scalars = tokens.split(|&token| files.spelling(token) == ",");
        Self::List(Vec::from_iter(
            scalars.map(|tokens| Self::Scalar(tokens.to_vec())),
        ))
    }

    /// That of the valid JSON at `span`.
    pub fn of_json(files: &Files, span: Range<usize>) -> Self {
        Self::nested(files, span, 0)
    }

    fn nested(files: &Files, span: Range<usize>, depth: usize) -> Self {
        let text = files.text(span.clone());
        let inner = |raw: &RawValue| Self::nested(files, part(span.start, text, raw), depth + 1);
        let value = match text.as_bytes().first() {
            Some(b'[') if depth < DEPTH => serde_json::from_str(text)
                .map(|items: Vec<&RawValue>| Self::List(items.into_iter().map(inner).collect())),
            Some(b'{') if depth < DEPTH => serde_json::from_str(text).map(|members: Members| {
                Self::Record(BTreeMap::from_iter(
                    members.into_iter().map(|(name, raw)| (name, inner(raw))),
                ))
            }),
            Some(b'-' | b'0'..=b'9' | b't' | b'f') => Ok(Self::Scalar(
                files.lex(span.clone(), Language::Glsl).collect(),
            )),
            _ => Ok(Self::Other),
        };
        value.unwrap_or(Self::Other)
    }
}

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// The span of `raw`, which was parsed from `text` at `start`.
fn part(start: usize, text: &str, raw: &RawValue) -> Range<usize> {
    let span = span_within(text, raw.get());
    start + span.start..start + span.end
}

/// A values file.
pub(in crate::source) struct Values {
    pub entries: BTreeMap<String, Entry>,
    /// The offset after the last entry, and the blanks before each.
    end: usize,
    indent: String,
}

impl Values {
    pub fn read(files: &Files, span: Range<usize>) -> Result<Self, Diagnostic> {
        let text = files.text(span.clone()).trim_start_matches('\u{FEFF}');
        let start = span.end - text.len();
        let members: Members = serde_json::from_str(text).map_err(|cause| {
            let above = text.split_inclusive('\n').take(cause.line().max(1) - 1);
            let at = above.map(str::len).sum::<usize>() + cause.column().saturating_sub(1);
            malformed(files, start..start + text.floor_char_boundary(at), &cause)
        })?;
        let entry = |(name, raw)| {
            let span = part(start, text, raw);
            let value = Value::of_json(files, span.clone());
            (name, Entry { value, span })
        };
        let inside = &text.trim_start()[1..];
        let brace = start + text.trim_end().len() - 1;
        Ok(Self {
            entries: members.into_iter().map(entry).collect(),
            end: files.text(0..brace).trim_end().len(),
            indent: inside[..inside.len() - inside.trim_start().len()].to_owned(),
        })
    }

    /// Where to add a uniform that the file lacks. `is_first` if nothing has been added yet.
    pub(super) fn blank(&self, name: &str, is_first: bool) -> Blank {
        let is_alone = is_first && self.entries.is_empty();
        let comma = if is_alone { "" } else { "," };
        let indent = match self.indent.as_str() {
            "" if !is_alone => " ",
            indent => indent,
        };
        Blank {
            span: self.end..self.end,
            before: format!("{comma}{indent}\"{name}\": "),
            after: String::new(),
            is_json: true,
        }
    }
}

/// `sound` is the text up to the fault.
fn malformed(files: &Files, sound: Range<usize>, cause: &serde_json::Error) -> Diagnostic {
    let tokens = Vec::from_iter(files.lex(sound.clone(), Language::Glsl));
    let is_key = |pair: &&[Token]| {
        pair[0].kind == TokenKind::Quoted && files.spelling(pair[1]).starts_with(':')
    };
    let place = match tokens.windows(2).rfind(is_key) {
        Some(pair) => format!(", in or after the entry {}", files.spelling(pair[0])),
        None => String::new(),
    };
    let cause = cause.to_string();
    let cause = cause.split(" at line ").next().unwrap_or_default();
    files.fault_at(
        sound.end..sound.end,
        format!("this is not a JSON object of uniforms' values: {cause}{place}"),
    )
}
