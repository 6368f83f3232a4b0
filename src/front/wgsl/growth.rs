//! Refuses what naga would take too much time or memory to read as it is written.

use crate::source::limits::{ELEMENT_COPIES, WGSL_TOKENS};
use crate::source::{Diagnostic, Syntax};

pub(super) fn check(syntax: &Syntax) -> Result<(), Diagnostic> {
    let Syntax { code, outline, .. } = syntax;
    let may_be_table = |at: usize| {
        let variable = outline
            .initialised_at(at)
            .map(|index| &outline.variables[index]);
        let value = variable.and_then(|variable| variable.value.as_ref());
        value.is_some_and(|value| code.is(value.start, "array")) && outline.referent(at).is_none()
    };
    let others = code.indices().filter(|&at| !may_be_table(at));
    code.at_most(WGSL_TOKENS, "tokens outside its tables", others)?;

    let (mut known, mut copies) = (vec![None; outline.variables.len()], 0usize);
    for (index, variable) in outline.variables.iter().enumerate() {
        copies = copies.saturating_add(parts(syntax, index, &mut known));
        if copies > ELEMENT_COPIES {
            let cause = format!(
                "the numbers in constants, times their uses, come to more than {ELEMENT_COPIES}"
            );
            return Err(code.fault_at(variable.name, cause));
        }
    }
    Ok(())
}

/// The commas in a variable's value, with the constants that it takes whole written out.
fn parts(syntax: &Syntax, index: usize, known: &mut [Option<usize>]) -> usize {
    let Syntax { code, outline, .. } = syntax;
    if let Some(parts) = known[index] {
        return parts;
    }
    // naga refuses a constant that is made of itself.
    known[index] = Some(0);
    let value = outline.variables[index].value.clone().unwrap_or_default();
    let sum = value.fold(0usize, |sum, at| {
        sum.saturating_add(match outline.referent(at) {
            Some(other)
                if outline.variables[other].is_constant(code)
                    && matches!(code.before(at), "(" | "," | "=")
                    && matches!(code.text(at + 1), ")" | "," | ";") =>
            {
                parts(syntax, other, known)
            }
            _ => code.is(at, ",").into(),
        })
    });
    *known[index].insert(sum)
}
