//! `#define`, and the expansion of macros.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Preprocessor;
use crate::source::diagnostic::Diagnostic;
use crate::source::lexer::{Token, TokenKind};
use crate::source::limits;

/// A longer token counts as several towards the limit, which so bounds the expanded text too.
const BYTES_PER_TOKEN: usize = 16;

/// Where a macro is defined, which gives the wires in it a name.
#[derive(Debug)]
pub(in crate::source) struct Definition {
    pub name: Token,
    /// The text of the body.
    pub body: Range<usize>,
}

#[derive(Default)]
pub(super) struct Macros {
    by_name: FxHashMap<String, Rc<Macro>>,
}

impl Macros {
    pub fn contains(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn remove(&mut self, name: &str) {
        self.by_name.remove(name);
    }
}

struct Macro {
    /// `None` for a macro that is used without brackets.
    arity: Option<usize>,
    /// Each token, with the parameter that it names.
    body: Vec<(Token, Option<usize>)>,
    /// A macro does not expand within its own expansion.
    expanding: std::cell::Cell<bool>,
}

#[derive(Clone, Copy)]
struct Piece {
    token: Token,
    /// A macro's name that was met within its own expansion, and so never expands.
    inert: bool,
}

impl From<Token> for Piece {
    fn from(token: Token) -> Self {
        Self {
            token,
            inert: false,
        }
    }
}

/// What is left to scan, last first.
struct Pending(Vec<Step>);

enum Step {
    Scan(Piece),
    Leave(Rc<Macro>),
}

impl Pending {
    fn peek(&mut self) -> Option<Piece> {
        loop {
            match self.0.last()? {
                Step::Scan(piece) => return Some(*piece),
                Step::Leave(left) => left.expanding.set(false),
            }
            self.0.pop();
        }
    }

    fn next(&mut self) -> Option<Piece> {
        let piece = self.peek()?;
        self.0.pop();
        Some(piece)
    }

    fn prepend(&mut self, pieces: Vec<Piece>) {
        self.0.extend(pieces.into_iter().rev().map(Step::Scan));
    }
}

impl Preprocessor<'_> {
    pub(super) fn define(&mut self, directive: Token, rest: &[Token]) -> Result<(), Diagnostic> {
        let name = self.macro_name(directive, rest)?.to_owned();
        let spelling = |token: &Token| self.files.spelling(*token);
        let (parameters, body) = match rest {
            [name, open, after @ ..] if open.start == name.end && spelling(open) == "(" => {
                let close = after.iter().position(|token| spelling(token) == ")");
                let close = close.ok_or_else(|| self.fault(*open, "this `(` is never closed"))?;
                let names = after[..close]
                    .iter()
                    .map(spelling)
                    .filter(|&text| text != ",");
                (
                    Some(names.zip(0..).collect::<FxHashMap<_, usize>>()),
                    &after[close + 1..],
                )
            }
            _ => (None, &rest[1..]),
        };
        let parameter = |token| parameters.as_ref()?.get(spelling(token)).copied();
        let new = Macro {
            arity: parameters
                .as_ref()
                .map(|names| names.values().max().map_or(0, |last| last + 1)),
            body: body
                .iter()
                .map(|token| (*token, parameter(token)))
                .collect(),
            expanding: false.into(),
        };
        if let Some(old) = self.macros.by_name.get(&name) {
            let old_body = || old.body.iter().map(|(token, _)| token);
            if old.arity == new.arity && old_body().map(spelling).eq(body.iter().map(spelling)) {
                let pairs = old_body().copied().zip(body.iter().copied());
                self.notes
                    .repeats
                    .extend(pairs.filter(|(first, _)| first.is_number()));
                return Ok(());
            }
            if old_body()
                .next()
                .is_none_or(|&token| !self.files.is_invented(token))
            {
                return Err(self.fault(
                    rest[0],
                    format!("the macro `{name}` is already defined differently"),
                ));
            }
        }
        if let Some((first, last)) = body.first().zip(body.last()) {
            self.notes.definitions.push(Definition {
                name: rest[0],
                body: first.start..last.end,
            });
        }
        self.macros.by_name.insert(name, Rc::new(new));
        self.effects += 1;
        Ok(())
    }

    pub(super) fn expand(&mut self, tokens: &[Token]) -> Result<Vec<Token>, Diagnostic> {
        let pieces = self.scan(tokens.iter().map(|&token| token.into()).collect(), 0)?;
        Ok(pieces.into_iter().map(|piece| piece.token).collect())
    }

    fn scan(&mut self, pieces: Vec<Piece>, depth: usize) -> Result<Vec<Piece>, Diagnostic> {
        let mut output = Vec::with_capacity(pieces.len());
        let mut pending = Pending(Vec::new());
        pending.prepend(pieces);
        while let Some(piece) = pending.next() {
            let name = piece.token;
            if name.kind != TokenKind::Word || piece.inert {
                output.push(piece);
                continue;
            }
            if self.files.spelling(name) == "__LINE__" {
                let line = self.files.line_at(name.start).map_or(0, |(line, _)| line);
                output.extend(
                    self.files
                        .invent(&line.to_string())
                        .into_iter()
                        .map(Piece::from),
                );
                continue;
            }
            let Some(called) = self.macros.by_name.get(self.files.spelling(name)).cloned() else {
                output.push(piece);
                continue;
            };
            if called.expanding.get() {
                output.push(Piece {
                    inert: true,
                    ..piece
                });
                continue;
            }
            let arguments = match called.arity {
                None => Vec::new(),
                Some(arity)
                    if pending
                        .peek()
                        .is_some_and(|next| self.files.spelling(next.token) == "(") =>
                {
                    self.arguments(name, arity, &mut pending)?
                }
                Some(_) => {
                    output.push(piece);
                    continue;
                }
            };
            if depth >= limits::EXPANSION_DEPTH {
                let limit = limits::EXPANSION_DEPTH;
                return Err(self.fault(
                    name,
                    format!("macro calls nest more than {limit} deep here"),
                ));
            }
            let replacement = self.substitute(name, &called, &arguments, depth)?;
            called.expanding.set(true);
            pending.0.push(Step::Leave(called));
            pending.prepend(replacement);
        }
        Ok(output)
    }

    fn arguments(
        &mut self,
        name: Token,
        arity: usize,
        pending: &mut Pending,
    ) -> Result<Vec<Vec<Piece>>, Diagnostic> {
        pending.next();
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let piece = pending
                .next()
                .ok_or_else(|| self.fault(name, "this macro call is never closed"))?;
            self.spend(1, name)?;
            match self.files.spelling(piece.token) {
                ")" if depth == 0 => break,
                "," if depth == 0 => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            current.push(piece);
        }
        if arity > 0 || !current.is_empty() {
            arguments.push(current);
        }
        if arguments.len() != arity {
            let (spelled, given) = (self.files.spelling(name), arguments.len());
            return Err(self.fault(
                name,
                format!("`{spelled}` takes {arity} arguments, not {given}"),
            ));
        }
        Ok(arguments)
    }

    /// The body of a macro with its arguments filled in and its `##` glued.
    fn substitute(
        &mut self,
        name: Token,
        called: &Macro,
        arguments: &[Vec<Piece>],
        depth: usize,
    ) -> Result<Vec<Piece>, Diagnostic> {
        let mut expanded: Vec<Option<Vec<Piece>>> = vec![None; arguments.len()];
        let mut output: Vec<Piece> = Vec::new();
        let mut operand_start = 0;
        for (at, &(token, parameter)) in called.body.iter().enumerate() {
            let is_glue = |at: usize| {
                called
                    .body
                    .get(at)
                    .is_some_and(|&(token, _)| self.files.spelling(token) == "##")
            };
            if is_glue(at) {
                continue;
            }
            let (glued_back, glued_on) = (is_glue(at.wrapping_sub(1)), is_glue(at + 1));
            let seam = output.len();
            match parameter {
                None => output.push(token.into()),
                Some(index) if glued_back || glued_on => output.extend(&arguments[index]),
                Some(index) => {
                    if expanded[index].is_none() {
                        expanded[index] = Some(self.scan(arguments[index].clone(), depth + 1)?);
                    }
                    output.extend(expanded[index].iter().flatten());
                }
            }
            let weights = output[seam..]
                .iter()
                .map(|piece| piece.token.span().len().div_ceil(BYTES_PER_TOKEN));
            self.spend(weights.sum::<usize>().max(1), name)?;
            if !glued_back {
                operand_start = seam;
            } else if operand_start < seam && seam < output.len() {
                let glued = self.glue(output[seam - 1].token, output[seam].token)?;
                output.splice(seam - 1..=seam, glued.into_iter().map(Piece::from));
            }
        }
        Ok(output)
    }

    fn glue(&mut self, left: Token, right: Token) -> Result<Vec<Token>, Diagnostic> {
        self.notes.pinned.extend([left, right]);
        let text = [left, right]
            .map(|token| self.files.spelling(token))
            .concat();
        self.spend(text.len(), left)?;
        Ok(self.files.invent(&text))
    }
}
