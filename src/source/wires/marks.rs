//! The `@fit` and `@fixed` marks in comments.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use crate::source::Declared;
use crate::source::code::Code;
use crate::source::diagnostic::Diagnostic;
use crate::source::files::Files;
use crate::source::lexer::{Language, Token, TokenKind};
use crate::source::outline::Outline;

#[derive(Debug)]
pub(super) enum Mark {
    Fit(Option<RangeInclusive<f32>>),
    Fixed,
}

#[derive(Debug, Default)]
pub(in crate::source) struct Marks {
    by_line_start: FxHashMap<usize, Mark>,
    /// By the offset of the one number that each is for.
    by_number: FxHashMap<usize, Mark>,
    any_fit: bool,
}

impl Marks {
    pub fn read(
        files: &Files,
        spans: &[Range<usize>],
        language: Language,
    ) -> Result<Self, Diagnostic> {
        let mut marks = Self::default();
        for span in spans {
            let mut last = None;
            for token in files.lex(span.clone(), language) {
                match token.kind {
                    TokenKind::Comment => marks.read_comment(files, token, last)?,
                    kind => last = (kind != TokenKind::Newline).then_some(token),
                }
            }
        }
        Ok(marks)
    }

    /// On a line of its own, a comment is prose or retired code unless it starts with the mark.
    /// `last` is the token of code before it on its line.
    fn read_comment(
        &mut self,
        files: &Files,
        comment: Token,
        last: Option<Token>,
    ) -> Result<(), Diagnostic> {
        let first_line = files.spelling(comment).lines().next().unwrap_or_default();
        let text = first_line
            .trim_start_matches(['/', '*'])
            .trim_end_matches("*/");
        let mut words = text
            .split_whitespace()
            .map(|word| word.trim_end_matches([',', ';', ':']));
        let searched = if last.is_some() { usize::MAX } else { 1 };
        let is_mark = |word: &&str| matches!(*word, "@fit" | "@fixed");
        let mark = match words
            .by_ref()
            .take(searched)
            .map(|word| word.trim_end_matches('.'))
            .find(is_mark)
        {
            None => return Ok(()),
            Some("@fixed") => Mark::Fixed,
            Some(_) => {
                let starts_number = |word: &&str| {
                    word.trim_start_matches(['-', '+', '.'])
                        .starts_with(|c: char| c.is_ascii_digit())
                };
                let malformed = || {
                    files.fault_at(
                        comment.span(),
                        "a range is written LOW..HIGH, lower first, as in `@fit 0..0.1`",
                    )
                };
                let range = words
                    .next()
                    .filter(starts_number)
                    .map(|word| parse_range(word).ok_or_else(malformed));
                self.any_fit = true;
                Mark::Fit(range.transpose()?)
            }
        };
        let is_inline = files.spelling(comment).starts_with("/*");
        if let Some(number) = last.filter(|last| is_inline && last.is_number()) {
            self.by_number.insert(number.start, mark);
        } else if let Some((_, start)) = files.line_at(comment.start) {
            self.by_line_start.insert(start, mark);
        }
        Ok(())
    }

    /// With a values file the shader's literals are no wires, so only marks beside uniforms count.
    pub fn keep_those_of_uniforms(&mut self, code: &Code, outline: &Outline) {
        let uniforms = Declared::new(code, outline).uniforms.into_values();
        let lines =
            uniforms.filter_map(|uniform| code.files.line_at(code.tokens[uniform.name].start));
        let marks = lines.filter_map(|(_, start)| self.on_line(start));
        self.any_fit = marks.into_iter().any(|mark| matches!(mark, Mark::Fit(_)));
    }

    pub(super) fn on_line(&self, line_start: usize) -> Option<&Mark> {
        self.by_line_start.get(&line_start)
    }

    pub(super) fn on_number(&self, number: Token) -> Option<&Mark> {
        self.by_number.get(&number.start)
    }

    pub fn any_fit(&self) -> bool {
        self.any_fit
    }
}

/// Reads `LOW..HIGH`.
pub(in crate::source) fn parse_range(text: &str) -> Option<RangeInclusive<f32>> {
    let (low, high) = text.split_once("..")?;
    let (low, high): (f32, f32) = (low.parse().ok()?, high.parse().ok()?);
    (low.is_finite() && high.is_finite() && low < high).then_some(low..=high)
}
