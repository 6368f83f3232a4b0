//! Splits GLSL and WGSL into tokens. Any text lexes, so an editor can highlight while a person types.

use std::ops::Range;

use logos::{Lexer, Logos};

/// The shading language a text is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// The OpenGL Shading Language.
    #[default]
    Glsl,
    /// The WebGPU Shading Language.
    Wgsl,
}

/// What a token is. Keywords and types are words: see [`super::vocabulary`].
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(extras = Language)]
#[logos(skip r"[ \t\x0B\x0C\u{FEFF}]+")]
#[logos(skip r"\\(\r\n|\n|\r)")]
pub enum TokenKind {
    /// A line comment or a block comment.
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    Comment,
    /// A line break.
    #[regex(r"\r\n|\n|\r")]
    Newline,
    /// A keyword or a name.
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    /// A floating-point literal.
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?[fF]?")]
    #[regex(r"[0-9]+([eE][-+]?[0-9]+[fF]?|f)")]
    Float,
    /// An integer literal.
    #[regex(r"([0-9]+|0[xX][0-9a-fA-F]+)[uUi]?")]
    Int,
    /// Text in double quotes.
    #[regex(r#""[^"\r\n]*""#)]
    Quoted,
    /// An operator, a bracket or a separator.
    #[regex(r"[-+*/%<>=!&|^]=?|<<=?|>>=?|\+\+|--|->|&&|\|\||\^\^|##?|[\[\](){}.,;:?~@]")]
    Punctuation,
    /// A character that neither language uses.
    Stray,
}

/// A token and the bytes it covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// The offset of its first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
}

impl Token {
    /// Its bytes in the text.
    pub fn span(self) -> Range<usize> {
        self.start..self.end
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self.kind, TokenKind::Float | TokenKind::Int)
    }

    /// Neither a comment nor a line break.
    pub(crate) fn is_code(self) -> bool {
        !matches!(self.kind, TokenKind::Comment | TokenKind::Newline)
    }
}

/// The tokens of `text` in order. What lies between them is blank.
pub fn lex(text: &str, language: Language) -> impl Iterator<Item = Token> {
    TokenKind::lexer_with_extras(text, language)
        .spanned()
        .map(|(kind, span)| Token {
            kind: kind.unwrap_or(TokenKind::Stray),
            start: span.start,
            end: span.end,
        })
}

/// The value of an integer literal, in any base.
pub(crate) fn integer_value(literal: &str) -> Option<i64> {
    let digits = literal.trim_end_matches(['u', 'U', 'i']);
    match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => i64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', _, ..] => i64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}

/// In GLSL a backslash carries even a comment over to the next line.
fn line_comment(lexer: &mut Lexer<TokenKind>) {
    let rest = lexer.remainder();
    let continues = |at: usize| {
        let before = &rest[..at];
        lexer.extras == Language::Glsl
            && (before.ends_with('\\') || before.ends_with("\\\r") && rest[at..].starts_with('\n'))
    };
    let mut breaks = rest.match_indices(['\r', '\n']).map(|(at, _)| at);
    let end = breaks.find(|&at| !continues(at)).unwrap_or(rest.len());
    lexer.bump(end);
}

/// Block comments nest in WGSL only.
fn block_comment(lexer: &mut Lexer<TokenKind>) {
    let rest = lexer.remainder().as_bytes();
    let (mut depth, mut at) = (1, 0);
    while depth > 0 && at < rest.len() {
        (depth, at) = match rest[at..] {
            [b'*', b'/', ..] => (depth - 1, at + 2),
            [b'/', b'*', ..] if lexer.extras == Language::Wgsl => (depth + 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    lexer.bump(at);
}
