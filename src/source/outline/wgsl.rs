//! Outlines WGSL, where every declaration starts with a keyword and every body has braces.

use std::ops::Range;

use super::scopes::Scopes;
use super::{Function, Loop, Outline, Scope, Variable};
use crate::source::code::Code;
use crate::source::diagnostic::Diagnostic;
use crate::source::limits;

pub(super) fn outline(code: &Code) -> Result<Outline, Diagnostic> {
    let mut reader = Reader {
        code,
        scopes: Scopes::new(code),
        expressions: Vec::new(),
    };
    reader.block(code.indices(), Scope::Global)?;
    // A global is visible above its declaration too.
    for expression in std::mem::take(&mut reader.expressions) {
        reader.scopes.resolve(expression);
    }
    let mut outline = reader.scopes.outline;
    for at in code.indices() {
        let constant = match (code.text(at), code.text(at + 1)) {
            ("array", "<") => at..template_end(code, at + 1),
            ("case", _) => at..code.find(at + 1..code.tokens.len(), &[":", "{", "case"]),
            ("const_assert", _) => at..code.find(at + 1..code.tokens.len(), &[";", "const_assert"]),
            ("(", _) if code.before(at.saturating_sub(1)) == "@" => code.inside(at),
            _ => continue,
        };
        outline.constant_expressions.push(constant);
    }
    Ok(outline)
}

/// The index after the template list that opens at `open`.
fn template_end(code: &Code, open: usize) -> usize {
    let mut depth = 0;
    let closes = |&at: &usize| {
        match code.text(at) {
            "<" => depth += 1,
            ">" | ">=" => depth -= 1,
            ">>" | ">>=" => depth -= 2,
            ";" | "{" | ")" | "}" => depth = 0,
            _ => {}
        }
        depth <= 0
    };
    code.outermost(open..code.tokens.len())
        .take(limits::NESTING)
        .find(closes)
        .map_or(open, |close| close + 1)
}

/// The index after any attributes at `at`.
pub(crate) fn attributes_end(code: &Code, mut at: usize) -> usize {
    while code.is(at, "@") {
        at = if code.is(at + 2, "(") {
            code.skip(at + 2)
        } else {
            at + 2
        };
    }
    at
}

struct Reader<'a> {
    code: &'a Code,
    scopes: Scopes<'a>,
    expressions: Vec<Range<usize>>,
}

impl Reader<'_> {
    fn block(&mut self, range: Range<usize>, scope: Scope) -> Result<(), Diagnostic> {
        let code = self.code;
        let (mut start, mut chained) = (range.start, 0);
        while start < range.end {
            let at = attributes_end(code, start).min(range.end);
            let end = code.find(at..range.end, &[";", "{"]);
            chained = if code.is(at, "else") { chained + 1 } else { 0 };
            if chained > limits::NESTING {
                return Err(code.too_deep(at));
            }
            let (opened, mut inner) = (self.scopes.open(), scope);
            match code.text(at) {
                "const" | "override" | "let" | "var" => {
                    let name = if code.is(at + 1, "<") {
                        template_end(code, at + 1)
                    } else {
                        at + 1
                    };
                    self.variable(start..end, name, scope);
                }
                "fn" if code.is(at + 2, "(") && code.is(end, "{") => {
                    let first = self.scopes.outline.variables.len();
                    self.parameters(at + 2);
                    let parameters = first..self.scopes.outline.variables.len();
                    self.scopes.outline.functions.push(Function {
                        name: at + 1,
                        parameters,
                        body: end..code.skip(end),
                    });
                    inner = Scope::Local;
                }
                "for" if code.is(at + 1, "(") => {
                    inner = Scope::Looped;
                    self.block(code.inside(at + 1), inner)?;
                }
                keyword => {
                    inner = if matches!(keyword, "while" | "loop") {
                        Scope::Looped
                    } else {
                        scope
                    };
                    self.expression(at..end);
                }
            }
            if end < range.end && code.is(end, "{") {
                if code.is(at, "struct") {
                    let types = code.inside(end).filter(|&at| !code.is(at + 1, ":"));
                    self.expressions.extend(types.map(|at| at..at + 1));
                } else {
                    self.block(code.inside(end), inner)?;
                }
                self.scopes.close(opened);
                if matches!(code.text(at), "for" | "while" | "loop") {
                    self.scopes.outline.loops.push(Loop {
                        statement: at..code.skip(end),
                        body: end..code.skip(end),
                    });
                }
            }
            start = code.skip(end);
        }
        Ok(())
    }

    fn parameters(&mut self, open: usize) {
        for Member {
            attributes,
            name,
            ty,
        } in members(self.code, open)
        {
            self.variable(attributes.start..ty.end, name, Scope::Parameter);
        }
    }

    fn variable(&mut self, declaration: Range<usize>, name: usize, scope: Scope) {
        let (code, end) = (self.code, declaration.end);
        if name >= end || !code.is_word(name) {
            return;
        }
        let equals = code.find(name..end, &["=", ">=", ">>="]);
        self.expression(name + 1..end);
        self.scopes.declare(Variable {
            name,
            qualifiers: declaration.start..name,
            ty: (name + 2).min(equals)..equals,
            size: name + 1..name + 1,
            value: (equals < end).then_some(equals + 1..end),
            end,
            scope,
            uses: Vec::new(),
        });
    }

    fn expression(&mut self, range: Range<usize>) {
        self.scopes.resolve(range.clone());
        self.expressions.push(range);
    }
}

/// A parameter, or a member of a struct.
pub(crate) struct Member {
    pub attributes: Range<usize>,
    pub name: usize,
    pub ty: Range<usize>,
}

impl Member {
    /// The first argument of the attribute called `name`.
    pub fn attribute<'a>(&self, code: &'a Code, name: &str) -> Option<&'a str> {
        let at = self
            .attributes
            .clone()
            .find(|&at| code.before(at) == "@" && code.is(at, name))?;
        Some(code.text(at + 2))
    }
}

/// The contents of the parameter list or struct that opens at `open`.
pub(crate) fn members(code: &Code, open: usize) -> Vec<Member> {
    let (mut members, Range { mut start, end }) = (Vec::new(), code.inside(open));
    while start < end {
        let name = attributes_end(code, start);
        let after_template = if code.is(name + 3, "<") {
            template_end(code, name + 3)
        } else {
            name
        };
        let comma = code.find(after_template..end, &[","]);
        members.push(Member {
            attributes: start..name,
            name,
            ty: name + 2..comma,
        });
        start = comma + 1;
    }
    members
}

/// The members of the struct called `name`, if there is one.
pub(crate) fn struct_members(code: &Code, name: &str) -> Option<Vec<Member>> {
    let at = code
        .outermost(code.indices())
        .find(|&at| code.before(at) == "struct" && code.is(at, name))?;
    Some(members(code, at + 1))
}
