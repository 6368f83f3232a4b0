//! Builds an outline while keeping track of which names are in scope.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Outline, Variable};
use crate::source::code::Code;

pub(super) struct Scopes<'a> {
    code: &'a Code,
    pub outline: Outline,
    visible: FxHashMap<&'a str, usize>,
    /// Each name declared in an open scope, with the variable that it hides.
    declared: Vec<(&'a str, Option<usize>)>,
}

/// The point to which [`Scopes::close`] returns.
#[derive(Clone, Copy)]
pub(super) struct Opened(usize);

impl<'a> Scopes<'a> {
    pub fn new(code: &'a Code) -> Self {
        let outline = Outline {
            referents: vec![None; code.tokens.len()],
            ..Outline::default()
        };
        Self {
            code,
            outline,
            visible: FxHashMap::default(),
            declared: Vec::new(),
        }
    }

    pub fn open(&self) -> Opened {
        Opened(self.declared.len())
    }

    pub fn close(&mut self, opened: Opened) {
        for (name, hidden) in self.declared.drain(opened.0..).rev() {
            match hidden {
                Some(variable) => self.visible.insert(name, variable),
                None => self.visible.remove(name),
            };
        }
    }

    pub fn declare(&mut self, variable: Variable) {
        let name = self.code.text(variable.name);
        let hidden = self.visible.insert(name, self.outline.variables.len());
        self.declared.push((name, hidden));
        self.outline.variables.push(variable);
    }

    /// Binds the names in `range` that are still unbound to the variables now in scope.
    pub fn resolve(&mut self, range: Range<usize>) {
        for at in range.filter(|&at| self.code.is_word(at) && self.code.before(at) != ".") {
            if self.outline.referents[at].is_none()
                && let Some(&variable) = self.visible.get(self.code.text(at))
                && self.outline.variables[variable].name != at
            {
                self.outline.referents[at] = Some(variable);
                self.outline.variables[variable].uses.push(at);
            }
        }
    }
}
