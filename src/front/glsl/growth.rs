//! Refuses the lists over which glslang takes quadratic time or memory, once they are too long.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::front::rewrite::Rewrite;
use crate::source::limits::{
    CALLS, CASES, CONSTRUCTOR_ARGUMENTS, ELEMENT_COPIES, MEMBERS, OVERLOADS, STRUCTS,
};
use crate::source::{Code, Diagnostic, Syntax};

pub(super) fn check(syntax: &Syntax, rewrite: &Rewrite) -> Result<(), Diagnostic> {
    let Syntax { code, outline, .. } = syntax;
    let starts = outline.structs.iter().map(|found| found.start);
    code.at_most(STRUCTS, "structs", starts)?;
    let insides = outline
        .structs
        .iter()
        .flat_map(|found| code.inside(found.body));
    let members = insides.filter(|&at| matches!(code.text(at), ";" | ","));
    code.at_most(MEMBERS, "members of structs", members)?;
    let cases = code.indices().filter(|&at| code.is(at, "case"));
    code.at_most(CASES, "`case` labels", cases)?;
    check_functions(syntax)?;
    check_constructors(code, rewrite)?;
    check_constant_arrays(syntax, rewrite)
}

fn check_functions(Syntax { code, outline, .. }: &Syntax) -> Result<(), Diagnostic> {
    let is_declared = |&at: &usize| {
        code.is(at + 1, "(") && (code.is_word(at.wrapping_sub(1)) || code.before(at) == "]")
    };
    let mut declared: FxHashMap<&str, usize> = FxHashMap::default();
    for at in code.outermost(code.indices()).filter(is_declared) {
        let times = declared.entry(code.text(at)).or_default();
        *times += 1;
        if *times > OVERLOADS {
            let cause = format!("at most {OVERLOADS} functions and prototypes may share a name");
            return Err(code.fault_at(at, cause));
        }
    }
    let mut pairs = FxHashSet::default();
    let calls = outline
        .functions
        .iter()
        .flat_map(|caller| caller.body.clone().map(|at| (caller.name, at)));
    let calls = calls.filter(|&(caller, at)| {
        declared.contains_key(code.text(at)) && pairs.insert((caller, code.text(at)))
    });
    code.at_most(
        CALLS,
        "pairs of a function and one that it calls",
        calls.map(|(_, at)| at),
    )
}

/// SPIR-V counts an instruction's operands in 16 bits. A table is exempt, having lost its constructor.
fn check_constructors(code: &Code, rewrite: &Rewrite) -> Result<(), Diagnostic> {
    let is_long = |&at: &usize| rewrite.text(at) == "(" && code.arity(at) > CONSTRUCTOR_ARGUMENTS;
    code.indices().find(is_long).map_or(Ok(()), |at| {
        let cause = format!("only an array of plain float literals can list more than {CONSTRUCTOR_ARGUMENTS} elements");
        Err(code.fault_at(at, cause))
    })
}

/// glslang copies a constant wherever it is named. A table is exempt, having lost its value.
fn check_constant_arrays(syntax: &Syntax, rewrite: &Rewrite) -> Result<(), Diagnostic> {
    let (code, mut copies) = (&syntax.code, 0);
    for constant in syntax
        .outline
        .variables
        .iter()
        .filter(|variable| variable.is_constant(code))
    {
        let value = constant.value.clone().unwrap_or_default();
        copies += constant.uses.len() * value.filter(|&at| rewrite.text(at) == ",").count();
        if copies > ELEMENT_COPIES {
            let cause = format!(
                "the numbers in constants, times their uses, come to more than {ELEMENT_COPIES}"
            );
            return Err(code.fault_at(constant.name, cause));
        }
    }
    Ok(())
}
