//! Outlines GLSL. Each method reads from a token and gives the index after what it read.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::scopes::Scopes;
use super::{Array, Function, Loop, Outline, Scope, Struct, Variable};
use crate::source::code::Code;
use crate::source::diagnostic::Diagnostic;
use crate::source::lexer::Language;
use crate::source::limits;
use crate::source::vocabulary::{is_qualifier, is_type};

pub(super) fn outline(code: &Code) -> Result<Outline, Diagnostic> {
    let mut reader = Reader {
        code,
        scopes: Scopes::new(code),
        structs: FxHashSet::default(),
        depth: 0,
    };
    reader.statements(code.indices(), Scope::Global)?;
    Ok(reader.scopes.outline)
}

struct Reader<'a> {
    code: &'a Code,
    scopes: Scopes<'a>,
    structs: FxHashSet<&'a str>,
    depth: usize,
}

/// What the declarators of one declaration share.
struct Head {
    qualifiers: Range<usize>,
    ty: Range<usize>,
    /// The name of the type, without any array size.
    element: usize,
}

impl Reader<'_> {
    fn statements(&mut self, range: Range<usize>, scope: Scope) -> Result<(), Diagnostic> {
        let mut at = range.start;
        while at < range.end {
            at = self.statement(at..range.end, scope)?;
        }
        Ok(())
    }

    /// Reads the first statement of `rest`.
    fn statement(&mut self, rest: Range<usize>, scope: Scope) -> Result<usize, Diagnostic> {
        let (code, at) = (self.code, rest.start);
        if rest.is_empty() {
            return Ok(rest.end);
        }
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(code.too_deep(at));
        }
        let after_header = code.skip(at + 1);
        let end = match (code.text(at), code.text(at + 1)) {
            ("{", _) => {
                let opened = self.scopes.open();
                self.statements(code.inside(at), scope)?;
                self.scopes.close(opened);
                code.skip(at)
            }
            ("if" | "switch", "(") => {
                self.expression(code.inside(at + 1));
                let end = self.body(after_header..rest.end, scope)?;
                if code.is(end, "else") {
                    self.body(end + 1..rest.end, scope)?
                } else {
                    end
                }
            }
            ("for" | "while", "(") => {
                let (opened, header) = (self.scopes.open(), code.inside(at + 1));
                self.statements(header, Scope::Looped)?;
                let end = self.body(after_header..rest.end, Scope::Looped)?;
                self.scopes.close(opened);
                self.scopes.outline.loops.push(Loop {
                    statement: at..end,
                    body: after_header..end,
                });
                end
            }
            ("do", _) => {
                let body = at + 1..self.body(at + 1..rest.end, Scope::Looped)?;
                let end = code.find(body.end..rest.end, &[";"]);
                self.expression(body.end..end);
                self.scopes.outline.loops.push(Loop {
                    statement: at..end + 1,
                    body,
                });
                end + 1
            }
            ("case" | "default", _) => {
                let colon = code.find(rest, &[":"]);
                self.constant_expression(at + 1..colon);
                colon + 1
            }
            _ => match self.head(at) {
                Some(head) if code.is(head.ty.end + 1, "(") => self.function(head.ty.end)?,
                Some(head) => {
                    self.declarators(&head, code.find(head.ty.end..rest.end, &[";"]), scope)
                }
                None => {
                    let end = code.find(rest, &[";"]);
                    self.expression(at..end);
                    end + 1
                }
            },
        };
        self.depth -= 1;
        Ok(end)
    }

    fn body(&mut self, rest: Range<usize>, scope: Scope) -> Result<usize, Diagnostic> {
        let opened = self.scopes.open();
        let end = self.statement(rest, scope)?;
        self.scopes.close(opened);
        Ok(end)
    }

    /// The qualifiers and type at `start`, if the name of something declared follows them.
    fn head(&mut self, start: usize) -> Option<Head> {
        let code = self.code;
        let mut ty = start;
        while is_qualifier(code.text(ty)) {
            ty = if code.is(ty, "layout") && code.is(ty + 1, "(") {
                code.skip(ty + 1)
            } else {
                ty + 1
            };
        }
        let word = code.text(ty);
        let brace = ty + 1 + usize::from(code.is_word(ty + 1));
        let (element, name_end) = if word == "struct" && code.is(brace, "{") {
            self.structs.insert(code.text(ty + 1));
            for size in code.inside(brace).filter(|&at| code.is(at, "[")) {
                self.constant_expression(code.inside(size));
            }
            self.scopes.outline.structs.push(Struct {
                start,
                name: ty + 1,
                body: brace,
            });
            (ty + 1, code.skip(brace))
        } else if self.is_type(word) {
            (ty, ty + 1)
        } else {
            return None;
        };
        let end = self.sizes(name_end, element);
        code.is_word(end).then_some(Head {
            qualifiers: start..ty,
            ty: ty..end,
            element,
        })
    }

    fn is_type(&self, word: &str) -> bool {
        is_type(word, Language::Glsl) || self.structs.contains(word)
    }

    /// Reads any array sizes at `at`.
    fn sizes(&mut self, mut at: usize, element: usize) -> usize {
        while self.code.is(at, "[") {
            self.constant_expression(self.code.inside(at));
            self.scopes.outline.arrays.push(Array { element, size: at });
            at = self.code.skip(at);
        }
        at
    }

    fn declarators(&mut self, head: &Head, end: usize, scope: Scope) -> usize {
        let code = self.code;
        for declarator in code
            .split(head.ty.end..end, ",")
            .filter(|part| code.is_word(part.start))
        {
            let name = declarator.start;
            let size = name + 1..self.sizes(name + 1, head.element);
            let value = code
                .is(size.end, "=")
                .then_some(size.end + 1..declarator.end);
            self.expression(size.end..declarator.end);
            self.scopes.declare(Variable {
                name,
                qualifiers: head.qualifiers.clone(),
                ty: head.ty.clone(),
                size,
                value,
                end: declarator.end,
                scope,
                uses: Vec::new(),
            });
        }
        end + 1
    }

    fn function(&mut self, name: usize) -> Result<usize, Diagnostic> {
        let code = self.code;
        let (opened, first) = (self.scopes.open(), self.scopes.outline.variables.len());
        for parameter in code.arguments(name + 1) {
            if let Some(head) = self.head(parameter.start) {
                self.declarators(&head, parameter.end, Scope::Parameter);
            }
        }
        let mut end = code.skip(name + 1);
        if code.is(end, "{") {
            let parameters = first..self.scopes.outline.variables.len();
            self.scopes.outline.functions.push(Function {
                name,
                parameters,
                body: end..code.skip(end),
            });
            end = self.statement(end..code.skip(end), Scope::Local)?;
        }
        self.scopes.close(opened);
        Ok(end)
    }

    fn expression(&mut self, range: Range<usize>) {
        self.scopes.resolve(range.clone());
        for at in range {
            let is_array_constructor =
                self.code.is(at + 1, "[") && self.is_type(self.code.text(at));
            if is_array_constructor && self.scopes.outline.referent(at).is_none() {
                self.sizes(at + 1, at);
            }
        }
    }

    fn constant_expression(&mut self, range: Range<usize>) {
        self.scopes.resolve(range.clone());
        self.scopes.outline.constant_expressions.push(range);
    }
}
