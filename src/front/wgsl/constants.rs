//! A constant whose value comes from a wire is no longer one. A local `const` becomes a `let`. A global
//! one has no type to declare a variable with, so it becomes a `let` in each function that needs it.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::WIRE_BUFFER;
use crate::front::rewrite::Rewrite;
use crate::front::table::Table;
use crate::source::outline::{Scope, Variable};
use crate::source::{Diagnostic, Syntax, limits};

pub(super) struct Unfixed {
    /// The functions that read tables.
    pub tables: String,
    /// Statements that give `var<private>` globals their values.
    pub initialisers: String,
}

pub(super) fn unfix(syntax: &Syntax, rewrite: &mut Rewrite) -> Result<Unfixed, Diagnostic> {
    let Syntax { code, outline, .. } = syntax;
    let varies = varying(syntax, rewrite);
    let mut lets = Lets {
        syntax,
        moved: vec![false; varies.len()],
        tokens_left: limits::TOKENS,
    };
    let (mut tables, mut removed, mut assigned) = (String::new(), Vec::new(), Vec::new());
    for (index, variable) in outline.variables.iter().enumerate() {
        let (is_global, declaration) = (
            variable.scope == Scope::Global,
            variable.qualifiers.start..variable.end + 1,
        );
        if let Some(function) = view_table(syntax, rewrite, index) {
            tables += &function;
            rewrite.remove(declaration);
        } else if !variable.is_constant(code) {
            assigned.extend(
                variable
                    .value
                    .clone()
                    .filter(|_| is_global && varies[index])
                    .map(|value| (variable, value)),
            );
        } else if variable.value.is_none() {
            return Err(code.fault_at(variable.name, "nothing sets this override: give it a value"));
        } else if is_global && varies[index] {
            for &at in variable.uses.iter().chain([&variable.name]) {
                rewrite.replace(at, format!("sf_{}_value", code.text(at)));
            }
            lets.moved[index] = true;
            removed.push(declaration);
        } else {
            rewrite.remove(variable.qualifiers.clone());
            rewrite.replace(
                variable.name - 1,
                if varies[index] { "let" } else { "const" },
            );
        }
    }

    for function in &outline.functions {
        let needed = lets.needed_by(rewrite, [function.body.clone()])?;
        rewrite.insert_after(function.body.start, needed);
    }
    let mut initialisers =
        lets.needed_by(rewrite, assigned.iter().map(|(_, value)| value.clone()))?;
    for (variable, value) in assigned {
        initialisers += &format!(
            "{} = {};\n",
            code.text(variable.name),
            rewrite.joined(value.clone())
        );
        removed.push(value.start - 1..value.end);
    }
    for range in removed {
        rewrite.remove(range);
    }
    Ok(Unfixed {
        tables,
        initialisers,
    })
}

/// For each variable, whether its initial value comes from a wire.
fn varying(syntax: &Syntax, rewrite: &Rewrite) -> Vec<bool> {
    let Syntax { code, outline, .. } = syntax;
    let holds_wire = |variable: &Variable| {
        variable
            .value
            .clone()
            .unwrap_or_default()
            .any(|at| rewrite.wire_at(at).is_some())
    };
    let mut varies: Vec<bool> = outline.variables.iter().map(holds_wire).collect();
    let mut pending: Vec<usize> = (0..varies.len()).filter(|&index| varies[index]).collect();
    while let Some(index) = pending.pop() {
        let variable = &outline.variables[index];
        if variable.is_constant(code) {
            let dependants = variable
                .uses
                .iter()
                .filter_map(|&at| outline.initialised_at(at));
            pending.extend(
                dependants.filter(|&dependant| !std::mem::replace(&mut varies[dependant], true)),
            );
        }
    }
    varies
}

/// If the variable is a [`Table`], turns its reads into calls and gives the function called.
fn view_table(syntax: &Syntax, rewrite: &mut Rewrite, index: usize) -> Option<String> {
    let (code, variable) = (&syntax.code, &syntax.outline.variables[index]);
    let value = variable
        .value
        .clone()
        .filter(|_| !variable.is(code, "var") && code.is(variable.end, ";"))?;
    let open = code.partner(value.end - 1);
    if code.callee(open) != Some(value.start)
        || !code.is(value.start, "array")
        || !variable.uses.iter().all(|&at| code.is(at + 1, "["))
    {
        return None;
    }
    let table = Table::at(code, rewrite, open)?;
    let element = match table.constructor.clone() {
        Some(bare) if bare.len() == 1 && !code.text(bare.start).contains('f') => {
            format!("{}<f32>", code.text(bare.start))
        }
        Some(constructor) => code.joined(constructor),
        None => "f32".to_owned(),
    };
    let function = format!("sf_{}_at_{index}", code.text(variable.name));
    for &at in &variable.uses {
        rewrite.replace(at, &function);
        rewrite.replace(at + 1, "(i32(");
        rewrite.replace(code.partner(at + 1), "))");
    }
    let (offset, reads) = (table.offset("index"), table.reads(WIRE_BUFFER, "at"));
    Some(format!(
        "fn {function}(index: i32) -> {element} {{ let at = {offset}; return {element}({reads}); }}\n"
    ))
}

/// Declares global constants anew inside functions.
struct Lets<'a> {
    syntax: &'a Syntax,
    /// For each variable, whether it is such a constant.
    moved: Vec<bool>,
    tokens_left: usize,
}

impl Lets<'_> {
    /// The declarations of the constants that `users` need, each after those that it needs itself.
    fn needed_by(
        &mut self,
        rewrite: &Rewrite,
        users: impl IntoIterator<Item = Range<usize>>,
    ) -> Result<String, Diagnostic> {
        let Syntax { code, outline, .. } = self.syntax;
        let (mut text, mut seen) = (String::new(), FxHashSet::default());
        let mut open: Vec<(Option<&Variable>, Range<usize>)> =
            users.into_iter().map(|tokens| (None, tokens)).collect();
        while let Some((constant, tokens)) = open.last_mut() {
            let unseen = tokens
                .filter_map(|at| outline.referent(at))
                .find(|&index| self.moved[index] && seen.insert(index));
            if let Some(needed) = unseen.map(|index| &outline.variables[index]) {
                open.push((Some(needed), needed.name..needed.end));
                continue;
            }
            if let Some(constant) = constant {
                let too_many = || {
                    code.fault_at(
                        constant.name,
                        format!("the shader expands to more than {} tokens", limits::TOKENS),
                    )
                };
                self.tokens_left = self
                    .tokens_left
                    .checked_sub(constant.end - constant.name)
                    .ok_or_else(too_many)?;
                text += &format!("let {}; ", rewrite.joined(constant.name..constant.end));
            }
            open.pop();
        }
        Ok(text)
    }
}
