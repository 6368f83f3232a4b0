//! Gives wires names that their author recognises.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::literals::{Literal, is_array};
use crate::source::code::Code;
use crate::source::outline::Outline;
use crate::source::preprocess::Definition;
use crate::source::vocabulary::float_components;

pub(super) struct Namer<'a> {
    code: &'a Code,
    outline: &'a Outline,
    /// In the order of their text.
    definitions: Vec<&'a Definition>,
    times_given: FxHashMap<String, usize>,
}

impl<'a> Namer<'a> {
    pub fn new(code: &'a Code, outline: &'a Outline, definitions: &'a [Definition]) -> Self {
        let mut definitions: Vec<_> = definitions.iter().collect();
        definitions.sort_by_key(|definition| definition.body.start);
        Self {
            code,
            outline,
            definitions,
            times_given: FxHashMap::default(),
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

    pub fn name(&mut self, literal: &Literal, is_colour: bool) -> String {
        let name = self.path(literal, is_colour).unwrap_or_else(|| {
            let function = literal
                .sites
                .first()
                .and_then(|site| self.outline.function_around(site.start));
            let context = match (function, self.owner(literal)) {
                (Some(function), _) if self.definition(literal).is_none() => {
                    self.code.text(function.name)
                }
                (_, "") => "line",
                (_, owner) => owner,
            };
            format!("{context}:{}", literal.line)
        });
        let times = self.times_given.entry(name.clone()).or_default();
        *times += 1;
        if *times == 1 {
            name
        } else {
            format!("{name}#{times}")
        }
    }

    fn definition(&self, literal: &Literal) -> Option<&'a Definition> {
        let offset = literal.token.start;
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
            path.insert_str(0, &step(code, open, position, is_colour)?);
            part = code.callee(open)?..code.skip(open);
        }
        Some(format!("{owner}{path}"))
    }
}

/// How to get from what the bracket at `open` constructs to its argument at `position`.
fn step(code: &Code, open: usize, position: usize, is_colour: bool) -> Option<String> {
    if is_array(code, open) {
        return Some(format!("[{position}]"));
    }
    let name = code.called(open);
    let components = float_components(name)?;
    match code.arity(open) {
        1 => Some(String::new()),
        arity if arity != components => None,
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
