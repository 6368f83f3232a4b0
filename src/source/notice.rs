//! The comments at the top of a shader, which are often its author's name and licence.

use std::ops::Range;

use super::files::Files;
use super::lexer::{Language, TokenKind};

/// What ends a line comment in any of the languages that a notice may be written into.
const LINE_BREAKS: [char; 8] = [
    '\n', '\r', '\0', '\x0B', '\x0C', '\u{85}', '\u{2028}', '\u{2029}',
];

/// The lines of the comments that come before any code in each of the files at `spans`, without
/// their comment marks. `#version` and `#extension` do not count as code, as they have to be first.
pub(super) fn read(files: &Files, spans: &[Range<usize>], language: Language) -> Vec<String> {
    let mut lines = vec![];
    for span in spans {
        let mut is_in_directive = false;
        for token in files.lex(span.clone(), language) {
            match (token.kind, files.spelling(token)) {
                (TokenKind::Comment, comment) => lines.extend(lines_of(comment)),
                (TokenKind::Newline, _) => is_in_directive = false,
                (_, "#") => {}
                (_, "version" | "extension") => is_in_directive = true,
                _ if is_in_directive => {}
                _ => break,
            }
        }
    }
    lines
}

fn lines_of(comment: &str) -> Vec<String> {
    let inside = match comment.split_at(2) {
        ("/*", rest) => rest.strip_suffix("*/").unwrap_or(rest).trim_end(),
        (_, rest) => rest,
    };
    let inside = inside.replace("\r\n", "\n");
    let lines = inside.split(LINE_BREAKS);
    lines.map(|line| line.trim_end().to_owned()).collect()
}
