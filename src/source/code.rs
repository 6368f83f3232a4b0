//! The preprocessed tokens of a shader, with their brackets matched. Tokens go by their index.

use std::fmt::Display;
use std::ops::Range;

use super::diagnostic::Diagnostic;
use super::files::Files;
use super::lexer::{Token, TokenKind};
use super::limits;

#[derive(Debug)]
pub(crate) struct Code {
    pub files: Files,
    pub tokens: Vec<Token>,
    nests: Vec<Nest>,
}

/// Where a token stands among the brackets.
#[derive(Clone, Copy, Debug)]
struct Nest {
    /// The matching bracket of a bracket, and the token itself otherwise.
    partner: usize,
    /// The innermost bracket open around the token.
    parent: Option<usize>,
    /// How many of that bracket's own commas come before the token.
    position: usize,
}

/// An open bracket, or the top level, while brackets are being matched.
#[derive(Default)]
struct Level {
    open: Option<usize>,
    commas: usize,
    depth: Depth,
    /// The nesting at the opening bracket, from which each statement inside starts.
    base: usize,
    /// The longest chain of operators in any argument so far.
    longest: usize,
}

impl Level {
    fn start_afresh(&mut self) {
        self.depth = Depth {
            nesting: self.base,
            ..Depth::default()
        };
    }
}

/// Bounds on how deep a compiler's syntax tree is at some token.
#[derive(Clone, Copy, Default)]
struct Depth {
    nesting: usize,
    operators: usize,
    /// The longest chain of operators within brackets, which may all lie below the others.
    enclosed: usize,
}

impl Code {
    pub(super) fn new(files: Files, tokens: Vec<Token>) -> Result<Self, Diagnostic> {
        let mut code = Self {
            files,
            tokens,
            nests: Vec::new(),
        };
        code.nests = code.match_brackets()?;
        Ok(code)
    }

    fn match_brackets(&self) -> Result<Vec<Nest>, Diagnostic> {
        let mut nests: Vec<Nest> = Vec::with_capacity(self.tokens.len());
        let (mut level, mut outer) = (Level::default(), Vec::new());
        for at in 0..self.tokens.len() {
            nests.push(Nest {
                partner: at,
                parent: level.open,
                position: level.commas,
            });
            match self.text(at) {
                "(" | "[" | "{" => {
                    let mut inner = Level {
                        open: Some(at),
                        base: level.depth.nesting + 1,
                        ..Level::default()
                    };
                    inner.start_afresh();
                    outer.push(std::mem::replace(&mut level, inner));
                }
                close @ (")" | "]" | "}") => {
                    let Some(open) = level.open else {
                        return Err(self.fault_at(at, format!("this `{close}` closes nothing")));
                    };
                    if !matches!(
                        (self.text(open), close),
                        ("(", ")") | ("[", "]") | ("{", "}")
                    ) {
                        return Err(self.unclosed(open));
                    }
                    (nests[open].partner, nests[at].partner) = (at, open);
                    let inner = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                    if close != "}" {
                        level.depth.enclosed = level.depth.enclosed.max(inner.longest);
                    } else if !self.is(at + 1, "else") {
                        level.start_afresh();
                    }
                }
                ";" => level.start_afresh(),
                "," => {
                    level.commas += 1;
                    // Between arguments a comma starts afresh; anywhere else it is an operator.
                    match level.open.filter(|&open| self.opens_arguments(open)) {
                        Some(_) => level.start_afresh(),
                        None => level.depth.operators += 1,
                    }
                }
                "?" => level.depth.nesting += 1,
                _ if self.tokens[at].kind == TokenKind::Punctuation => level.depth.operators += 1,
                _ => {}
            }
            if self.text(at).len() > limits::TOKEN_BYTES {
                return Err(self.fault_at(
                    at,
                    format!(
                        "a name or number may have at most {} bytes",
                        limits::TOKEN_BYTES
                    ),
                ));
            }
            if level.depth.nesting > limits::NESTING {
                return Err(self.too_deep(at));
            }
            level.longest = level
                .longest
                .max(level.depth.operators + level.depth.enclosed);
            if level.longest > limits::CHAINED_OPERATORS {
                let limit = limits::CHAINED_OPERATORS;
                return Err(self.fault_at(
                    at,
                    format!("this expression chains more than {limit} operators"),
                ));
            }
        }
        level
            .open
            .map_or(Ok(nests), |open| Err(self.unclosed(open)))
    }

    fn opens_arguments(&self, open: usize) -> bool {
        let before = open.wrapping_sub(1);
        match self.text(before) {
            "=" => self.is(open, "{"),
            "]" | ">" | ">>" => true,
            "if" | "for" | "while" | "switch" | "return" | "else" | "do" => false,
            _ => self.is_word(before),
        }
    }

    fn unclosed(&self, open: usize) -> Diagnostic {
        self.fault_at(open, format!("this `{}` is never closed", self.text(open)))
    }

    pub(super) fn too_deep(&self, at: usize) -> Diagnostic {
        self.fault_at(
            at,
            format!(
                "the code nests more than {} levels deep here",
                limits::NESTING
            ),
        )
    }

    /// Refuses the first of the `tokens` that is one too many. Each stands for one of `what`.
    pub fn at_most(
        &self,
        limit: usize,
        what: &str,
        mut tokens: impl Iterator<Item = usize>,
    ) -> Result<(), Diagnostic> {
        tokens.nth(limit).map_or(Ok(()), |extra| {
            Err(self.fault_at(extra, format!("a shader may have at most {limit} {what}")))
        })
    }

    pub fn indices(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// Empty past either end, so that patterns need no bounds checks.
    pub fn text(&self, at: usize) -> &str {
        self.tokens
            .get(at)
            .map_or("", |&token| self.files.spelling(token))
    }

    /// The text of the token before `at`.
    pub fn before(&self, at: usize) -> &str {
        self.text(at.wrapping_sub(1))
    }

    pub fn is(&self, at: usize, text: &str) -> bool {
        self.text(at) == text
    }

    pub fn is_word(&self, at: usize) -> bool {
        self.tokens
            .get(at)
            .is_some_and(|token| token.kind == TokenKind::Word)
    }

    /// The tokens in `range`, with spaces between them.
    pub fn joined(&self, range: Range<usize>) -> String {
        range.map(|at| self.text(at)).collect::<Vec<_>>().join(" ")
    }

    /// The bracket that matches the one at `at`. Any other token is its own partner.
    pub fn partner(&self, at: usize) -> usize {
        self.nests.get(at).map_or(at, |nest| nest.partner)
    }

    /// The index after the token at `at`, or after all that it opens.
    pub fn skip(&self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    /// The tokens between the bracket at `open` and its partner.
    pub fn inside(&self, open: usize) -> Range<usize> {
        open + 1..self.partner(open)
    }

    /// The opening brackets of the sizes or indices that follow one another from `at`.
    pub fn subscripts(&self, at: usize) -> impl Iterator<Item = usize> {
        self.outermost(at..self.tokens.len())
            .take_while(|&open| self.is(open, "["))
    }

    /// The innermost bracket open around `at`.
    pub fn parent(&self, at: usize) -> Option<usize> {
        self.nests[at].parent
    }

    /// The brackets open around `at`, innermost first.
    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(at), |&open| self.parent(open))
    }

    /// Which argument of the enclosing bracket holds `at`, from 0.
    pub fn position(&self, at: usize) -> usize {
        self.nests[at].position
    }

    /// How many arguments the bracket at `open` holds, if it holds any.
    pub fn arity(&self, open: usize) -> usize {
        self.position(self.partner(open)) + 1
    }

    /// The tokens of `range` that no bracket within it hides, with only the opening one of each pair.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.skip(at)))
            .take_while(move |&at| at < range.end)
    }

    /// The first outermost token of `range` that is one of `texts`, or else the end of the range.
    pub fn find(&self, range: Range<usize>, texts: &[&str]) -> usize {
        let end = range.end;
        self.outermost(range)
            .find(|&at| texts.contains(&self.text(at)))
            .unwrap_or(end)
    }

    /// The parts of `range` between its outermost `separator`s.
    pub fn split(
        &self,
        range: Range<usize>,
        separator: &'static str,
    ) -> impl Iterator<Item = Range<usize>> {
        let mut start = range.start;
        std::iter::from_fn(move || {
            let part =
                (start < range.end).then(|| start..self.find(start..range.end, &[separator]))?;
            start = part.end + 1;
            Some(part)
        })
    }

    pub fn arguments(&self, open: usize) -> impl Iterator<Item = Range<usize>> {
        self.split(self.inside(open), ",")
    }

    /// The token that names what the bracket at `open` calls: `f(`, `vec3[2](` or `vec3<f32>(`.
    pub fn callee(&self, open: usize) -> Option<usize> {
        let before = open.checked_sub(1).filter(|_| self.is(open, "("))?;
        let name = match self.text(before) {
            "]" => self.partner(before).checked_sub(1)?,
            ">" | ">>" => self.template_start(before)?.checked_sub(1)?,
            _ => before,
        };
        self.is_word(name).then_some(name)
    }

    /// The name that the bracket at `open` calls, or nothing.
    pub fn called(&self, open: usize) -> &str {
        self.callee(open).map_or("", |name| self.text(name))
    }

    /// The `<` that opens the WGSL template list which closes at `close`.
    fn template_start(&self, close: usize) -> Option<usize> {
        const LONGEST_TEMPLATE: usize = 16;
        let mut depth = 0;
        for at in (0..=close).rev().take(LONGEST_TEMPLATE) {
            match self.text(at) {
                closing @ (">" | ">>") => depth += closing.len(),
                "<" if depth == 1 => {
                    let name = self.before(at);
                    let templated =
                        name == "array" || name.starts_with("vec") || name.starts_with("mat");
                    return templated.then_some(at);
                }
                "<" => depth -= 1,
                ";" | "&&" | "||" => break,
                _ => {}
            }
        }
        None
    }

    /// `range` without the plain brackets that wrap all of it.
    pub fn unwrapped(&self, mut range: Range<usize>) -> Range<usize> {
        while self.is(range.start, "(") && self.skip(range.start) == range.end {
            range = self.inside(range.start);
        }
        range
    }

    /// `range` with the plain brackets that wrap nothing else.
    pub fn wrapped(&self, mut range: Range<usize>) -> Range<usize> {
        while self.before(range.start) == "("
            && self.partner(range.start - 1) == range.end
            && matches!(self.called(range.start - 1), "" | "return")
        {
            range = range.start - 1..range.end + 1;
        }
        range
    }

    /// The opening bracket of the call to which `range` is one whole argument.
    pub fn call_around(&self, range: Range<usize>) -> Option<usize> {
        let range = self.wrapped(range);
        let whole = matches!(self.before(range.start), "(" | ",")
            && matches!(self.text(range.end), ")" | ",");
        self.parent(range.start)
            .filter(|&open| whole && self.callee(open).is_some())
    }

    /// A fault at a token, or at the nearest written one before it if that token was invented.
    pub fn fault_at(&self, at: usize, cause: impl Display) -> Diagnostic {
        let mut earlier = self.tokens.iter().take(at + 1).rev();
        match earlier.find(|&&token| !self.files.is_invented(token)) {
            Some(token) => self.files.fault_at(token.span(), cause),
            None => self.files.fault(cause),
        }
    }
}
