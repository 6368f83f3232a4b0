//! Turns each read of a [`Table`] into a call of a function that reads the wire buffer.

use rustc_hash::FxHashSet;

use super::WIRE_BUFFER;
use crate::front::rewrite::Rewrite;
use crate::front::table::Table;
use crate::source::Syntax;
use crate::source::outline::{Variable, access_end, is_assigned, is_measured};

/// Gives the functions called.
pub(super) fn view_tables(syntax: &Syntax, rewrite: &mut Rewrite) -> String {
    let Syntax { code, outline, .. } = syntax;
    let writers = writing_functions(syntax);
    let mut functions = String::new();
    let mut names = FxHashSet::default();
    for (index, variable) in outline.variables.iter().enumerate() {
        let Some((table, sizes)) = table(syntax, rewrite, variable) else {
            continue;
        };

        let is_read = |at: usize| {
            let is_handed_over = || {
                code.call_around(at..access_end(code, at))
                    .is_some_and(|open| writers.contains(code.called(open)))
            };
            code.is(at + 1, "[")
                && (variable.is_constant(code) || !is_assigned(code, at) && !is_handed_over())
        };
        if !variable
            .uses
            .iter()
            .all(|&at| is_measured(code, at) || is_read(at))
        {
            continue;
        }

        let (name, element, length) = (
            code.text(variable.name),
            code.text(variable.ty.start),
            table.length,
        );
        let function = if names.insert(name) {
            format!("sf_{name}_at")
        } else {
            format!("sf_{name}_at_{index}")
        };
        let (offset, reads) = (table.offset("index"), table.reads(WIRE_BUFFER, "at"));
        functions += &format!(
            "{element} {function}(int index) {{ int at = {offset}; return {element}({reads}); }}\n"
        );
        functions +=
            &format!("{element} {function}(uint index) {{ return {function}(int(index)); }}\n");
        for &at in variable.uses.iter().filter(|&&at| !is_measured(code, at)) {
            rewrite.replace(at, &function);
            rewrite.replace(at + 1, "((");
            rewrite.replace(code.partner(at + 1), "))");
        }

        // The declaration stays, without its value, to answer `length()` and to check the sizes.
        let stated = sizes
            .iter()
            .map(|&open| code.inside(open))
            .filter(|size| !size.is_empty());
        let checks: String = stated
            .map(|size| format!("int({}) != {length} ? 0 : ", rewrite.joined(size)))
            .collect();
        let [size, _] = sizes;
        rewrite.remove(size..code.skip(size));
        rewrite.replace(size, format!("[{checks}{length}]"));
        rewrite.explain(
            size,
            format!("`{name}` is given {length} elements, which is not its size"),
        );
        rewrite.remove(variable.size.end..variable.end);
    }
    functions
}

/// The names of the functions that may write to an argument.
fn writing_functions(syntax: &Syntax) -> FxHashSet<&str> {
    let Syntax { code, outline, .. } = syntax;
    let is_written =
        |parameter: &Variable| parameter.is(code, "out") || parameter.is(code, "inout");
    let writers = outline.functions.iter().filter(|function| {
        outline.variables[function.parameters.clone()]
            .iter()
            .any(is_written)
    });
    writers
        .map(|function| code.text(function.name))
        .chain(["modf"])
        .collect()
}

/// The table that initialises `variable`, and the brackets of the sizes in its declaration and its constructor.
fn table(syntax: &Syntax, rewrite: &Rewrite, variable: &Variable) -> Option<(Table, [usize; 2])> {
    let code = &syntax.code;
    let element = code.text(variable.ty.start);
    let is_alone = variable.name == variable.ty.end && code.is(variable.end, ";");
    let size = match (variable.ty.len(), variable.size.len()) {
        (1, 2..) => variable.size.clone(),
        (3.., 0) if is_alone => variable.ty.start + 1..variable.ty.end,
        _ => return None,
    };
    let value = variable.value.clone()?;
    let open = code.skip(value.start + 1);
    let is_constructor = code.is(value.start, element)
        && code.callee(open) == Some(value.start)
        && code.skip(open) == value.end;
    if !is_constructor || code.skip(size.start) != size.end {
        return None;
    }
    let table = Table::at(code, rewrite, open)?;
    let made = table
        .constructor
        .as_ref()
        .map_or("float", |constructor| code.text(constructor.start));
    (made == element).then_some((table, [size.start, value.start + 1]))
}
