//! Clamps the argument of `tanh`. WGSL has no overloads, so this waits for naga to find the types.

use std::collections::{BTreeMap, BTreeSet};

use naga::valid::ModuleInfo;
use naga::{Expression, MathFunction, Module};

use crate::front::TANH_REACH;

/// The text of `module` with a stand-in for each call of `tanh`, if it has any.
pub(super) fn clamped(text: &str, module: &Module, info: &ModuleInfo) -> Option<String> {
    let functions = module
        .functions
        .iter()
        .map(|(handle, function)| (function, &info[handle]));
    let entry = (&module.entry_points[0].function, info.get_entry_point(0));
    let mut calls = BTreeMap::new();
    for (function, info) in functions.chain([entry]) {
        for (handle, expression) in function.expressions.iter() {
            if let Expression::Math {
                fun: MathFunction::Tanh,
                ..
            } = expression
            {
                let (size, _) = info[handle]
                    .ty
                    .inner_with(&module.types)
                    .vector_size_and_scalar()?;
                let ty = size.map_or("f32".to_owned(), |size| format!("vec{}f", size as u8));
                calls.insert(function.expressions.get_span(handle).to_range()?.start, ty);
            }
        }
    }
    let (mut clamped, mut copied) = (String::new(), 0);
    for (&start, ty) in &calls {
        clamped += &format!("{}sf_{ty}_", &text[copied..start]);
        copied = start;
    }
    clamped += &text[copied..];
    for ty in BTreeSet::from_iter(calls.values()) {
        clamped += &format!(
            "fn sf_{ty}_tanh(x: {ty}) -> {ty} {{ return tanh(clamp(x, {ty}(-{TANH_REACH}), {ty}({TANH_REACH}))); }}\n"
        );
    }
    (!calls.is_empty()).then_some(clamped)
}
