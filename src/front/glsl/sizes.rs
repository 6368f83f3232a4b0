//! Bounds the sizes of arrays and structs, over which glslang would otherwise run out of memory.
//!
//! A size may be any constant expression, so the bounds are written into the code for glslang to
//! evaluate: a size that is too large comes out as zero, which it refuses.

use std::collections::BTreeSet;
use std::iter::successors;
use std::ops::Range;

use super::comparisons;
use crate::front::rewrite::Rewrite;
use crate::source::limits::{COMPARED_NUMBERS, DIMENSIONS, ELEMENT_COPIES, VALUE_NUMBERS};
use crate::source::outline::{Array, Struct};
use crate::source::vocabulary::{float_components, is_qualifier, is_type};
use crate::source::{Code, Diagnostic, Language, Syntax};

pub(super) fn bound_sizes(syntax: &Syntax, rewrite: &mut Rewrite) -> Result<(), Diagnostic> {
    let Syntax { code, outline, .. } = syntax;
    // glslang writes a comparison out number by number.
    let in_array = match comparisons::count(syntax) {
        0 => VALUE_NUMBERS,
        comparisons => COMPARED_NUMBERS / comparisons,
    };
    let in_struct = in_array.min(ELEMENT_COPIES / uses_of_constant_structs(syntax).max(1));
    let numbers_up_to = |most| match most {
        VALUE_NUMBERS => format!("at most {most} numbers"),
        _ => format!(
            "at most {most} numbers, given how often this shader compares or copies whole arrays and structs"
        ),
    };
    for &Struct { start, name, body } in &outline.structs {
        let members: Vec<String> = code
            .split(code.inside(body), ";")
            .map(|member| member_numbers(code, rewrite, member))
            .collect();
        let (numbers, sum) = (numbers_in(code, name), members.join(" + "));
        let check = format!(
            "struct sf_Check_{start} {{ bool fits[{numbers} <= {in_struct}.0 ? 1 : 0]; }};"
        );
        rewrite.insert_before(start, format!("const float {numbers} = {sum}; {check}"));
        rewrite.explain(
            start,
            format!(
                "a struct must have members of known types and sizes, with {}",
                numbers_up_to(in_struct)
            ),
        );
    }
    for array in &outline.arrays {
        let others = other_dimensions(code, array);
        if others.len() >= DIMENSIONS {
            let cause = format!("an array may have at most {DIMENSIONS} dimensions");
            return Err(code.fault_at(array.size, cause));
        }
        if code.inside(array.size).is_empty() {
            continue;
        }
        let element = numbers_in(code, array.element) + &times_sizes(code, rewrite, others);
        let too_many = format!("(int({in_array}.0 / ({element})) + 1)");
        let close = code.partner(array.size);
        rewrite.replace(array.size, "[min(int(");
        rewrite.replace(close, format!("), {too_many}) % {too_many}]"));
        rewrite.explain(
            close,
            format!(
                "an array's size must be a positive constant, and it may hold {}",
                numbers_up_to(in_array)
            ),
        );
    }
    Ok(())
}

/// The brackets of the sizes before this one, beside it or beside the type. Stops at the limit.
fn other_dimensions(code: &Code, array: &Array) -> Vec<usize> {
    let earlier = |&open: &usize| (code.before(open) == "]").then(|| code.partner(open - 1));
    let beside = successors(earlier(&array.size), earlier);
    let of_type = code
        .subscripts(array.element + 1)
        .take_while(|&open| open < array.size);
    let all: BTreeSet<usize> = beside
        .take(DIMENSIONS)
        .chain(of_type.take(DIMENSIONS))
        .collect();
    Vec::from_iter(all)
}

/// glslang copies a constant wherever it is named.
fn uses_of_constant_structs(Syntax { code, outline, .. }: &Syntax) -> usize {
    let constants = outline.variables.iter().filter(|variable| {
        variable.is_constant(code) && !is_type(code.text(variable.ty.start), Language::Glsl)
    });
    constants.map(|constant| constant.uses.len()).sum()
}

/// Multiplies a float by the sizes in these brackets.
fn times_sizes(code: &Code, rewrite: &Rewrite, opens: impl IntoIterator<Item = usize>) -> String {
    let sizes = opens
        .into_iter()
        .map(|open| code.inside(open))
        .filter(|size| !size.is_empty());
    sizes
        .map(|size| format!(" * float({})", rewrite.joined(size)))
        .collect()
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
    let times_sizes = |range: Range<usize>| {
        times_sizes(
            code,
            rewrite,
            code.outermost(range).filter(|&at| code.is(at, "[")),
        )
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
