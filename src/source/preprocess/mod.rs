//! The GLSL preprocessor. Every token keeps its place in the text, so a literal in a macro is one
//! wire for all its uses, and an error points at what its author wrote.

mod condition;
mod include;
mod macros;

use std::ops::Range;

pub(super) use self::condition::evaluate;
pub(super) use self::include::{Includes, Library, read_limited};
pub(super) use self::macros::Definition;
use self::macros::Macros;
use super::diagnostic::Diagnostic;
use super::files::Files;
use super::lexer::{Language, Token, TokenKind, integer_value};
use super::limits;
use super::uniforms::{Hints, comments};

/// What Shadertoy and a WebGL compiler define.
const PREDEFINED: [&str; 7] = [
    "GL_OES_standard_derivatives 1",
    "GL_EXT_shader_texture_lod 1",
    "GL_ES 1",
    "GL_FRAGMENT_PRECISION_HIGH 1",
    "__VERSION__ 300",
    "__FILE__ 0",
    "HW_PERFORMANCE 1",
];

/// So many tokens behind a false condition count as one, since a library is mostly read behind its guards.
const SKIPPED_TOKENS: usize = 16;

/// What preprocessing finds out besides the tokens.
#[derive(Debug, Default)]
pub(super) struct Notes {
    /// The number in `#version`.
    pub version: Option<i64>,
    /// Every float literal of the code and the macros, used or not.
    pub floats: Vec<Token>,
    /// Numbers that are glued to another token or read by `#if`, and so cannot change freely.
    pub pinned: Vec<Token>,
    /// Pairs of numbers, the first and a repeat, in macros that are defined twice and must stay alike.
    pub repeats: Vec<(Token, Token)>,
    pub definitions: Vec<Definition>,
    pub hints: Hints,
}

pub(super) struct Preprocessor<'a> {
    files: &'a mut Files,
    macros: Macros,
    includes: Includes,
    notes: &'a mut Notes,
    /// Counts the changes to macros and the lines of code, which are all that reading can bring about.
    effects: usize,
    /// Code that waits for expansion until a macro changes, since a call may span lines.
    waiting: Vec<Token>,
    output: Vec<Token>,
    tokens_left: usize,
}

/// An `#if` that has not met its `#endif`.
struct Conditional {
    directive: Token,
    active: bool,
    /// No later branch can be taken.
    settled: bool,
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        files: &'a mut Files,
        includes: Includes,
        notes: &'a mut Notes,
    ) -> Result<Self, Diagnostic> {
        let mut this = Self {
            files,
            macros: Macros::default(),
            includes,
            notes,
            effects: 0,
            waiting: Vec::new(),
            output: Vec::new(),
            tokens_left: limits::TOKENS,
        };
        let predefined = PREDEFINED.map(|definition| format!("#define {definition}\n"));
        this.read_invented(&predefined.concat())?;
        Ok(this)
    }

    pub fn read_file(&mut self, span: Range<usize>) -> Result<(), Diagnostic> {
        let tokens: Vec<Token> = self.files.lex(span, Language::Glsl).collect();
        self.read(&tokens)
    }

    pub fn read_invented(&mut self, text: &str) -> Result<(), Diagnostic> {
        let tokens = self.files.invent(text);
        self.read(&tokens)
    }

    /// Adds code in which no macro expands.
    pub fn append_verbatim(&mut self, text: &str) {
        self.output.extend(self.files.invent_code(text));
    }

    /// Whether the code so far has `void name(`.
    pub fn declares_procedure(&self, name: &str) -> bool {
        let spelled = |tokens: &[Token]| {
            tokens
                .iter()
                .map(|&token| self.files.spelling(token))
                .eq(["void", name, "("])
        };
        self.output.windows(3).any(spelled)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.macros.contains(name)
    }

    /// Adds code that is made of tokens from anywhere.
    pub fn append(&mut self, tokens: &[Token]) {
        self.effects += 1;
        self.waiting.extend(tokens);
    }

    pub fn finish(self) -> Vec<Token> {
        self.output
    }

    fn read(&mut self, tokens: &[Token]) -> Result<(), Diagnostic> {
        let mut open: Vec<Conditional> = Vec::new();
        for line in tokens.split(|token| token.kind == TokenKind::Newline) {
            let code: Vec<Token> = line
                .iter()
                .copied()
                .filter(|token| token.is_code())
                .collect();
            let Some(&first) = code.first() else { continue };
            let active = open.last().is_none_or(|conditional| conditional.active);
            let weight = if active { 1 } else { SKIPPED_TOKENS };
            self.spend(code.len().div_ceil(weight), first)?;
            let is_directive = self.files.spelling(first) == "#";
            let defines = |&name: &Token| self.files.spelling(name) == "define";
            if !self.includes.is_within() && (!is_directive || code.get(1).is_some_and(defines)) {
                self.notes
                    .floats
                    .extend(code.iter().filter(|token| token.kind == TokenKind::Float));
            }
            match code[..] {
                [_, name, ref rest @ ..] if is_directive => {
                    if !self.conditional(name, rest, &mut open)? && active {
                        self.directive(name, rest)?;
                    }
                }
                _ if is_directive || !active => {}
                _ => self.append(&code),
            }
        }
        match open.pop() {
            Some(conditional) => {
                Err(self.fault(conditional.directive, "this condition has no `#endif`"))
            }
            None => self.flush(),
        }
    }

    /// Obeys `#if` and its kin, and says whether the directive was one of them.
    fn conditional(
        &mut self,
        directive: Token,
        rest: &[Token],
        open: &mut Vec<Conditional>,
    ) -> Result<bool, Diagnostic> {
        let name = self.files.spelling(directive).to_owned();
        let settled = match name.as_str() {
            "if" | "ifdef" | "ifndef" => open.last().is_some_and(|outer| !outer.active),
            "elif" | "else" | "endif" => {
                let orphan = || self.fault(directive, format!("this `#{name}` has no `#if`"));
                open.pop().ok_or_else(orphan)?.settled
            }
            _ => return Ok(false),
        };
        let active = match name.as_str() {
            "endif" => return Ok(true),
            _ if settled => false,
            "else" => true,
            "if" | "elif" => self.holds(directive, rest)?,
            _ => self.defines(self.macro_name(directive, rest)?) == (name == "ifdef"),
        };
        open.push(Conditional {
            directive,
            active,
            settled: settled || active,
        });
        Ok(true)
    }

    fn directive(&mut self, directive: Token, rest: &[Token]) -> Result<(), Diagnostic> {
        let first = rest.first().map_or("", |&token| self.files.spelling(token));
        match self.files.spelling(directive) {
            "define" => {
                self.flush()?;
                self.define(directive, rest)?;
            }
            "undef" => {
                self.flush()?;
                let name = self.macro_name(directive, rest)?.to_owned();
                self.effects += usize::from(self.defines(&name));
                self.macros.remove(&name);
            }
            "include" => self.include(directive, rest)?,
            "pragma" if first == "once" => self.includes.only_once(),
            "version" => {
                self.notes.version = self.notes.version.or(integer_value(first));
                let mut predefined = format!("#undef __VERSION__\n#define __VERSION__ {first}\n");
                if !matches!(first, "100" | "300" | "310" | "320") {
                    predefined.push_str("#undef GL_ES");
                }
                self.read_invented(&predefined)?;
            }
            "iUniform" => {
                let hints = &mut self.notes.hints;
                let declaration = comments::directive(self.files, directive, rest, hints)?;
                self.append(&declaration);
            }
            "error" => {
                let end = rest.last().unwrap_or(&directive).end;
                return Err(self.fault(
                    directive,
                    format!("#{}", self.files.text(directive.start..end)),
                ));
            }
            // The Shader Toy extension of VS Code binds pictures with `#iChannel0`. Here the caller does.
            name if name.starts_with("iChannel") => {}
            "pragma" | "extension" | "line" => {}
            name => return Err(self.fault(directive, format!("`#{name}` is not a directive"))),
        }
        Ok(())
    }

    fn macro_name(&self, directive: Token, rest: &[Token]) -> Result<&str, Diagnostic> {
        match rest.first() {
            Some(&name) if name.kind == TokenKind::Word => Ok(self.files.spelling(name)),
            _ => Err(self.fault(directive, "a macro's name must follow")),
        }
    }

    fn flush(&mut self) -> Result<(), Diagnostic> {
        let waiting = std::mem::take(&mut self.waiting);
        let expanded = self.expand(&waiting)?;
        self.output.extend(expanded);
        Ok(())
    }

    fn spend(&mut self, tokens: usize, place: Token) -> Result<(), Diagnostic> {
        let too_many = || {
            self.fault(
                place,
                format!("the shader expands to more than {} tokens", limits::TOKENS),
            )
        };
        self.tokens_left = self.tokens_left.checked_sub(tokens).ok_or_else(too_many)?;
        Ok(())
    }

    fn fault(&self, token: Token, cause: impl std::fmt::Display) -> Diagnostic {
        self.files.fault_at(token.span(), cause)
    }
}
