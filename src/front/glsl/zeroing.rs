//! WebGL starts every variable at zero. naga does so once for each call of a function, which leaves
//! the variables declared inside loops, and `out` parameters.

use crate::front::rewrite::Rewrite;
use crate::source::Syntax;
use crate::source::outline::{Scope, Variable};
use crate::source::vocabulary::is_numeric_type;

pub(super) fn zero_variables(syntax: &Syntax, rewrite: &mut Rewrite) {
    let Syntax { code, outline, .. } = syntax;
    let is_numeric = |variable: &Variable| {
        variable.ty.len() == 1
            && variable.size.is_empty()
            && is_numeric_type(code.text(variable.ty.start))
    };
    // An array or a struct has no short way to spell zero, so it is copied from a twin that is never written.
    let twin = |index: usize| format!("sf_zero_{index}");

    for (index, variable) in outline.variables.iter().enumerate() {
        if variable.scope != Scope::Looped || variable.value.is_some() {
            continue;
        }
        if is_numeric(variable) {
            rewrite.insert_after(
                variable.name,
                format!("= {}(0)", code.text(variable.ty.start)),
            );
        } else {
            rewrite.insert_before(
                variable.name,
                format!("{} {},", twin(index), rewrite.joined(variable.size.clone())),
            );
            rewrite.insert_after(variable.size.end - 1, format!("= {}", twin(index)));
        }
    }

    for function in &outline.functions {
        for index in function
            .parameters
            .clone()
            .filter(|&index| outline.variables[index].is(code, "out"))
        {
            let parameter = &outline.variables[index];
            let (name, ty) = (
                rewrite.text(parameter.name),
                rewrite.joined(parameter.ty.clone()),
            );
            let statement = if is_numeric(parameter) {
                format!("{name} = {ty}(0);")
            } else {
                let (twin, size) = (twin(index), rewrite.joined(parameter.size.clone()));
                format!("{ty} {twin} {size}; {name} = {twin};")
            };
            rewrite.insert_after(function.body.start, statement);
        }
    }
}
