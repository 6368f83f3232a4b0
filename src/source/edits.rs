//! Changes to preprocessed code, by which hosts, stages and values become one plain shader.

use std::ops::Range;

use super::code::Code;
use super::diagnostic::Diagnostic;
use super::files::Files;
use super::lexer::{Language, Token};
use super::outline::{Function, Outline, Scope, Variable};

/// Code and its outline.
pub(super) struct Outlined {
    pub code: Code,
    pub outline: Outline,
}

/// Runs of tokens, each with what takes its place. An edit within an earlier one's run is dropped.
#[derive(Default)]
pub(super) struct Edits(Vec<(Range<usize>, Vec<Piece>)>);

/// A token that keeps its place in a file, or text that is yet to be invented.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Token(Token),
    Text(String),
}

impl<T: Into<String>> From<T> for Piece {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Edits {
    pub fn splice(&mut self, tokens: Range<usize>, pieces: impl IntoIterator<Item = Piece>) {
        self.0.push((tokens, Vec::from_iter(pieces)));
    }

    pub fn replace(&mut self, at: usize, text: impl Into<String>) {
        self.splice(at..at + 1, [text.into().into()]);
    }

    pub fn insert(&mut self, before: usize, text: impl Into<String>) {
        self.splice(before..before, [text.into().into()]);
    }

    pub fn remove(&mut self, tokens: Range<usize>) {
        self.splice(tokens, []);
    }
}

impl Outlined {
    pub fn new(files: Files, tokens: Vec<Token>, language: Language) -> Result<Self, Diagnostic> {
        let code = Code::new(files, tokens)?;
        let outline = Outline::new(&code, language)?;
        Ok(Self { code, outline })
    }

    /// The GLSL after some edits.
    pub fn edited(self, Edits(mut edits): Edits) -> Result<Self, Diagnostic> {
        if edits.is_empty() {
            return Ok(self);
        }
        edits.sort_by_key(|(tokens, _)| (tokens.start, !tokens.is_empty()));
        let (mut files, old) = (self.code.files, self.code.tokens);
        let (mut new, mut copied) = (Vec::with_capacity(old.len()), 0);
        for (tokens, pieces) in edits {
            if tokens.start < copied {
                continue;
            }
            new.extend(&old[copied..tokens.start.min(old.len())]);
            copied = tokens.end.min(old.len());
            for piece in pieces {
                match piece {
                    Piece::Token(token) => new.push(token),
                    Piece::Text(text) => new.extend(files.invent_code(&text)),
                }
            }
        }
        new.extend(&old[copied..]);
        Self::new(files, new, Language::Glsl)
    }

    /// The same for edits that are yet to be found.
    pub fn changed(self, find: impl FnOnce(&Self) -> Edits) -> Result<Self, Diagnostic> {
        let edits = find(&self);
        self.edited(edits)
    }

    pub fn globals(&self) -> impl Iterator<Item = &Variable> {
        let variables = self.outline.variables.iter();
        variables.filter(|variable| variable.scope == Scope::Global)
    }

    pub fn function(&self, name: &str) -> Option<&Function> {
        let mut functions = self.outline.functions.iter();
        functions.find(|function| self.code.is(function.name, name))
    }

    /// The tokens of `range`, to be put somewhere else.
    pub fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = Piece> {
        self.code.tokens[range].iter().copied().map(Piece::Token)
    }
}
