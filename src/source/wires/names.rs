//! Gives wires names that their author recognises.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::literals::{Literal, is_array};
use crate::source::code::Code;
use crate::source::lexer::Token;
use crate::source::outline::{Outline, is_assigned};
use crate::source::preprocess::Definition;
use crate::source::vocabulary::float_components;

pub(super) struct Namer<'a> {
    code: &'a Code,
    outline: &'a Outline,
    /// In the order of their text.
    definitions: Vec<&'a Definition>,
    names: Given,
}

/// How often each name has been given.
#[derive(Default)]
pub(super) struct Given(FxHashMap<String, usize>);

impl Given {
    pub fn numbered(&mut self, name: String, separator: &str) -> String {
        let times = self.0.entry(name.clone()).or_default();
        *times += 1;
        match *times {
            1 => name,
            times => format!("{name}{separator}{times}"),
        }
    }
}

impl<'a> Namer<'a> {
    pub fn new(code: &'a Code, outline: &'a Outline, definitions: &'a [Definition]) -> Self {
        let mut definitions: Vec<_> = definitions.iter().collect();
        definitions.sort_by_key(|definition| definition.body.start);
        Self {
            code,
            outline,
            definitions,
            names: Given::default(),
        }
    }

    /// The macro or variable whose value holds the literal, or nothing.
    pub fn owner(&self, literal: &Literal) -> &'a str {
        if let Some(definition) = self.definition(literal) {
            return self.code.files.spelling(definition.name);
        }
        let variable = literal
            .sites
            .first()
            .and_then(|site| self.outline.initialised_at(site.start));
        variable.map_or("", |index| {
            self.code.text(self.outline.variables[index].name)
        })
    }

    /// The [`Self::owner`], if the literal is its whole value or a component of that.
    pub fn holder(&self, literal: &Literal) -> Option<&'a str> {
        self.path(literal, false).map(|_| self.owner(literal))
    }

    /// The name, and whether it is the literal's own rather than that of its line.
    pub fn name(&mut self, literal: &Literal, is_colour: bool) -> (String, bool) {
        let path = self.path(literal, is_colour);
        let is_own = path.is_some();
        let name = path.unwrap_or_else(|| format!("{}:{}", self.context(literal), literal.line));
        (self.names.numbered(name, "#"), is_own)
    }

    /// The function, macro or global that the literal stands in.
    pub fn context(&self, literal: &Literal) -> &'a str {
        match (self.function(literal), self.owner(literal)) {
            (Some(function), _) => function,
            (_, "") => "line",
            (_, owner) => owner,
        }
    }

    /// The function that the literal is written in.
    pub fn function(&self, literal: &Literal) -> Option<&'a str> {
        let site = literal
            .sites
            .first()
            .filter(|_| !self.is_in_macro(literal))?;
        Some(
            self.code
                .text(self.outline.function_around(site.start)?.name),
        )
    }

    pub fn is_in_macro(&self, literal: &Literal) -> bool {
        self.definition(literal).is_some()
    }

    /// Whether a number is the whole value of a macro or a constant.
    pub fn is_declared(&self, token: Token, sites: &[Range<usize>]) -> bool {
        let is_body = self.definition_at(token.start).is_some_and(|definition| {
            let body = self.code.files.text(definition.body.clone());
            body.trim_matches(['(', ')', '-', ' ']) == self.code.files.spelling(token)
        });
        let is_value = |site: &Range<usize>| {
            let variable = self.outline.initialised_at(site.start);
            let variable = variable.map(|index| &self.outline.variables[index]);
            variable.is_some_and(|variable| {
                variable.value == Some(self.code.wrapped(site.clone()))
                    && !variable.uses.iter().any(|&at| is_assigned(self.code, at))
            })
        };
        is_body || sites.first().is_some_and(is_value)
    }

    fn definition(&self, literal: &Literal) -> Option<&'a Definition> {
        self.definition_at(literal.token.start)
    }

    fn definition_at(&self, offset: usize) -> Option<&'a Definition> {
        let after = self
            .definitions
            .partition_point(|definition| definition.body.start <= offset);
        self.definitions[..after]
            .last()
            .copied()
            .filter(|definition| definition.body.contains(&offset))
    }

    /// `OWNER[3].x`, when nothing but constructors lies between the owner and the literal.
    fn path(&self, literal: &Literal, is_colour: bool) -> Option<String> {
        let (code, owner) = (self.code, self.owner(literal));
        let definition = self.definition(literal);
        let Some(mut part) = literal.sites.first().cloned() else {
            let body = code
                .files
                .text(definition?.body.clone())
                .trim_matches(['(', ')', '-', ' ']);
            return (body == code.files.spelling(literal.token)).then(|| owner.to_owned());
        };
        let variable = self
            .outline
            .initialised_at(part.start)
            .map(|index| &self.outline.variables[index]);
        let is_whole = |part: Range<usize>| match definition {
            Some(definition) => [code.wrapped(part.clone()), part].iter().any(|part| {
                (code.tokens[part.start].start..code.tokens[part.end - 1].end) == definition.body
            }),
            None => variable.is_some_and(|variable| variable.value == Some(code.wrapped(part))),
        };
        let mut path = String::new();
        while !is_whole(part.clone()) {
            let open = code.call_around(part.clone())?;
            let position = code.position(code.wrapped(part).start);
            let member = || {
                let is_uniform = variable.is_some_and(|variable| variable.is(code, "uniform"));
                member(code, self.outline, open, position).filter(|_| is_uniform)
            };
            path.insert_str(0, &step(code, open, position, is_colour).or_else(member)?);
            part = code.callee(open)?..code.skip(open);
        }
        Some(format!("{owner}{path}"))
    }
}

/// How to get from what the bracket at `open` constructs to its argument at `position`.
pub(super) fn step(code: &Code, open: usize, position: usize, is_colour: bool) -> Option<String> {
    if is_array(code, open) {
        return Some(format!("[{position}]"));
    }
    let name = code.called(open);
    let components = float_components(name)?;
    match code.arity(open) {
        1 => Some(String::new()),
        // Where a comma is missing, there are more operands than arguments.
        arity if arity != components || position >= arity => None,
        _ if name.starts_with("vec") => Some(format!(
            ".{}",
            &(if is_colour { "rgba" } else { "xyzw" })[position..=position]
        )),
        _ => {
            let rows = components / usize::from(name.as_bytes()["mat".len()] - b'0');
            Some(format!("[{}][{}]", position / rows, position % rows))
        }
    }
}

/// The same for a struct.
fn member(code: &Code, outline: &Outline, open: usize, position: usize) -> Option<String> {
    let found = (outline.structs.iter()).find(|found| code.is(found.name, code.called(open)))?;
    let ends_declarator = |&at: &usize| {
        let end = code
            .subscripts(at + 1)
            .last()
            .map_or(at + 1, |size| code.skip(size));
        code.is_word(at) && matches!(code.text(end), ";" | ",")
    };
    let mut names = code
        .outermost(code.inside(found.body))
        .filter(ends_declarator);
    Some(format!(".{}", code.text(names.nth(position)?)))
}
