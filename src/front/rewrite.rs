//! Edits a shader's tokens into the text that a compiler gets, and maps that text back to the tokens.

use std::fmt::Display;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::source::{Code, Diagnostic, Language, Source};

pub(super) struct Rewrite<'a> {
    code: &'a Code,
    /// What stands for each token, where that is not the token itself.
    edits: Vec<Option<String>>,
    /// For each token, the index of the lifted wire that it is.
    wires: Vec<Option<usize>>,
    explanations: FxHashMap<usize, String>,
}

impl<'a> Rewrite<'a> {
    /// Starts with each lifted wire replaced by `read(index)`, and each other wire by its present value.
    pub fn new(source: &'a Source, read: impl Fn(usize) -> String) -> Self {
        let syntax = source.syntax();
        let length = syntax.code.tokens.len();
        let mut rewrite = Self {
            code: &syntax.code,
            edits: vec![None; length],
            wires: vec![None; length],
            explanations: FxHashMap::default(),
        };
        let integer = match source.form().language() {
            Language::Glsl => "int",
            Language::Wgsl => "i32",
        };
        for site in &syntax.sites {
            let (wire, number) = (&source.wires()[site.wire], site.tokens.end - 1);
            rewrite.remove(site.tokens.start..number);
            rewrite.replace(
                number,
                match (wire.lifted, wire.is_integer()) {
                    (true, true) => format!("{integer}({})", read(site.wire)),
                    (true, false) => read(site.wire),
                    (false, true) => wire.value.to_string(),
                    (false, false) => format!("{:?}", wire.value),
                },
            );
            rewrite.wires[number] = wire.lifted.then_some(site.wire);
        }
        rewrite
    }

    /// The lifted wire whose number is the token at `at`.
    pub fn wire_at(&self, at: usize) -> Option<usize> {
        self.wires[at]
    }

    /// What now stands for the token at `at`.
    pub fn text(&self, at: usize) -> &str {
        self.edits[at]
            .as_deref()
            .unwrap_or_else(|| self.code.text(at))
    }

    /// What now stands for the tokens of `range`, on one line.
    pub fn joined(&self, range: Range<usize>) -> String {
        range
            .map(|at| self.text(at))
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn replace(&mut self, at: usize, text: impl Into<String>) {
        self.edits[at] = Some(text.into());
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.edits[range].fill(Some(String::new()));
    }

    pub fn insert_before(&mut self, at: usize, text: impl Display) {
        if at < self.edits.len() {
            self.replace(at, format!("{text} {}", self.text(at)));
        }
    }

    pub fn insert_after(&mut self, at: usize, text: impl Display) {
        self.replace(at, format!("{} {text}", self.text(at)));
    }

    /// Says what an error at this token means, where the compiler would speak of inserted code.
    pub fn explain(&mut self, at: usize, cause: impl Into<String>) {
        self.explanations.insert(at, cause.into());
    }

    /// The tokens that something still stands for.
    fn kept(&self) -> impl Iterator<Item = usize> {
        self.code.indices().filter(|&at| !self.text(at).is_empty())
    }

    /// Refuses code that is too long for its compiler.
    pub fn check_length(&self, limit: usize) -> Result<(), Diagnostic> {
        self.code
            .at_most(limit, "tokens outside its tables", self.kept())
    }

    /// Each token gets a line of its own, so a line number is enough to find it again.
    pub fn finish(self, prologue: &str, epilogue: &str) -> Lifted<'a> {
        let mut text = prologue.to_owned();
        let mut tokens = vec![None; prologue.matches('\n').count()];
        for at in self.kept() {
            text.extend([self.text(at), "\n"]);
            tokens.push(Some(at));
        }
        text.push_str(epilogue);
        Lifted {
            code: self.code,
            text,
            tokens,
            explanations: self.explanations,
        }
    }
}

/// A shader as a compiler gets it.
#[derive(Clone)]
pub(super) struct Lifted<'a> {
    pub code: &'a Code,
    pub text: String,
    /// The token on each line.
    tokens: Vec<Option<usize>>,
    explanations: FxHashMap<usize, String>,
}

impl Lifted<'_> {
    /// The same after an edit that moves no token to another line.
    pub fn with_text(&self, text: String) -> Self {
        Self {
            text,
            ..self.clone()
        }
    }

    /// The token on a line, counted from 1.
    pub fn token_on(&self, line: usize) -> Option<usize> {
        *self.tokens.get(line.checked_sub(1)?)?
    }

    /// The token at a byte of the text.
    pub fn token_at(&self, offset: usize) -> Option<usize> {
        self.token_on(self.text.get(..offset)?.matches('\n').count() + 1)
    }

    /// What [`Rewrite::explain`] said of a token.
    pub fn explanation(&self, token: Option<usize>) -> Option<&str> {
        self.explanations.get(&token?).map(String::as_str)
    }

    pub fn fault_at(&self, token: Option<usize>, cause: String) -> Diagnostic {
        match token {
            Some(at) => self.code.fault_at(at, cause),
            None => self.code.files.fault(cause),
        }
    }
}
