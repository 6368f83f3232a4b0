//! Bounds the sizes of arrays and structs, over which glslang would otherwise run out of memory.
//!
//! A size may be any constant expression, so the bounds are written into the code for glslang to
//! evaluate: a size that is too large comes out as zero, which it refuses.

use std::ops::Range;

use crate::front::rewrite::Rewrite;
use crate::source::limits::{CONSTRUCTOR_ARGUMENTS, VALUE_NUMBERS};
use crate::source::outline::Struct;
use crate::source::vocabulary::{float_components, is_qualifier, is_type};
use crate::source::{Code, Diagnostic, Language, Syntax};

pub(super) fn bound_sizes(syntax: &Syntax, rewrite: &mut Rewrite) {
    let Syntax { code, outline, .. } = syntax;
    for &Struct { start, name, body } in &outline.structs {
        let members: Vec<String> = code
            .split(code.inside(body), ";")
            .map(|member| member_numbers(code, rewrite, member))
            .collect();
        let (numbers, sum) = (numbers_in(code, name), members.join(" + "));
        let check = format!(
            "struct sf_Check_{start} {{ bool fits[{numbers} <= {VALUE_NUMBERS}.0 ? 1 : 0]; }};"
        );
        rewrite.insert_before(start, format!("const float {numbers} = {sum}; {check}"));
        rewrite.explain(start, format!("a struct must have members of known types and sizes, with at most {VALUE_NUMBERS} numbers in all"));
    }
    for array in outline
        .arrays
        .iter()
        .filter(|array| !code.inside(array.size).is_empty())
    {
        let too_many = format!(
            "(int({VALUE_NUMBERS}.0 / {}) + 1)",
            numbers_in(code, array.element)
        );
        let close = code.partner(array.size);
        rewrite.replace(array.size, "[min(int(");
        rewrite.replace(close, format!("), {too_many}) % {too_many}]"));
        rewrite.explain(close, format!("an array's size must be a positive constant, and it may hold at most {VALUE_NUMBERS} numbers"));
    }
}

/// SPIR-V counts an instruction's operands in 16 bits. A table is exempt, having lost its constructor.
pub(super) fn check_constructors(code: &Code, rewrite: &Rewrite) -> Result<(), Diagnostic> {
    match code.indices().find(|&at| rewrite.text(at) == "(" && code.arity(at) > CONSTRUCTOR_ARGUMENTS) {
        Some(at) => Err(code.fault_at(at, format!("only an array of plain float literals can list more than {CONSTRUCTOR_ARGUMENTS} elements"))),
        None => Ok(()),
    }
}

/// A float constant: how many numbers a value of the type named at `ty` holds.
fn numbers_in(code: &Code, ty: usize) -> String {
    match code.text(ty) {
        "{" => format!("sf_numbers_{ty}"),
        name if is_type(name, Language::Glsl) => format!(
            "{}.0",
            float_components(name.trim_start_matches(['i', 'u', 'b'])).unwrap_or(1)
        ),
        name => format!("sf_numbers_in_{name}"),
    }
}

/// The same for one line of a struct, such as `vec3 a, b[4]`.
fn member_numbers(code: &Code, rewrite: &Rewrite, member: Range<usize>) -> String {
    let ty = member
        .clone()
        .find(|&at| !is_qualifier(code.text(at)))
        .unwrap_or(member.start);
    let times_sizes = |range: Range<usize>| -> String {
        let sizes = code.outermost(range).filter(|&at| code.is(at, "["));
        sizes
            .map(|size| format!(" * float({})", rewrite.joined(code.inside(size))))
            .collect()
    };
    let names = code
        .outermost(ty + 1..member.end)
        .find(|&at| code.is_word(at))
        .unwrap_or(member.end);
    let counts: Vec<String> = code
        .split(names..member.end, ",")
        .map(|declarator| format!("1.0{}", times_sizes(declarator)))
        .collect();
    format!(
        "{}{} * ({})",
        numbers_in(code, ty),
        times_sizes(ty + 1..names),
        counts.join(" + ")
    )
}
