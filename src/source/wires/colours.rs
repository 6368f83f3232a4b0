//! Recognises colours: three or four numbers from 0 to 1 that are named as a colour, or that reach
//! the shader's output through nothing but arithmetic and blending.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ColourChannel::{self, Alpha, Blue, Green, Red};
use super::literals::{Literal, is_array};
use crate::source::code::Code;
use crate::source::lexer::Language;
use crate::source::outline::{Outline, Scope, access_end};
use crate::source::vocabulary::{float_components, is_assignment};

const COLOUR_WORDS: [&str; 6] = ["color", "colour", "rgb", "tint", "albedo", "palette"];

pub(super) struct Colours<'a> {
    code: &'a Code,
    /// The opening brackets of the constructors whose values reach the output.
    shown: FxHashSet<usize>,
}

/// Something that expressions give values to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder<'a> {
    Variable(usize),
    /// The result of the function with this name, or a built-in variable.
    Named(&'a str),
}

impl<'a> Colours<'a> {
    pub fn new(code: &'a Code, outline: &Outline, language: Language) -> Self {
        let mut inflows = inflows(code, outline);
        let mut holders = outputs(code, outline, language);
        let mut expressions: Vec<Range<usize>> = Vec::new();
        let mut shown = FxHashSet::default();
        loop {
            expressions.extend(
                holders
                    .drain(..)
                    .filter_map(|holder| inflows.remove(&holder))
                    .flatten(),
            );
            let Some(expression) = expressions.pop() else {
                return Self { code, shown };
            };
            for at in code.outermost(expression) {
                if code.is(at, "(") && keeps_channels(code, code.partner(at)) {
                    let name = code.called(at);
                    let blended = match name {
                        "mix" | "min" | "max" | "select" => 2,
                        "clamp" | "pow" | "sqrt" | "tanh" | "abs" | "saturate" => 1,
                        _ if name.is_empty()
                            || is_array(code, at)
                            || float_components(name).is_some() =>
                        {
                            usize::MAX
                        }
                        _ => 0,
                    };
                    shown.insert(at);
                    holders.push(Holder::Named(name));
                    expressions.extend(code.arguments(at).take(blended));
                } else if keeps_channels(
                    code,
                    if code.is(at + 1, "[") {
                        code.partner(at + 1)
                    } else {
                        at
                    },
                ) {
                    holders.extend(outline.referent(at).map(Holder::Variable));
                }
            }
        }
    }

    pub fn channel(
        &self,
        literal: &Literal,
        owner: &str,
        is_declared: bool,
    ) -> Option<ColourChannel> {
        let code = self.code;
        let open = literal.constructor(code)?;
        let (name, arity) = (code.called(open), code.arity(open));
        if !name.starts_with("vec") || arity < 3 || float_components(name) != Some(arity) {
            return None;
        }
        let is_level = |argument: Range<usize>| {
            let level = code
                .text(argument.start)
                .trim_end_matches(['f', 'F'])
                .parse::<f32>();
            argument.len() == 1 && level.is_ok_and(|level| level <= 1.0)
        };
        let owner = owner.to_lowercase();
        let is_named = owner.starts_with("col")
            || owner.ends_with("col")
            || COLOUR_WORDS.iter().any(|word| owner.contains(word));
        let is_colour = is_declared
            || (is_named || self.shown.contains(&open))
                && code.arguments(open).take(3).all(is_level);
        let position = code.position(code.wrapped(literal.sites[0].clone()).start);
        is_colour.then(|| [Red, Green, Blue, Alpha][position])
    }
}

/// Whether the value that ends at `last` is taken whole, or as its first three channels.
fn keeps_channels(code: &Code, last: usize) -> bool {
    !code.is(last + 1, ".") || matches!(code.text(last + 2), "rgb" | "rgba" | "xyz" | "xyzw")
}

fn outputs<'a>(code: &'a Code, outline: &Outline, language: Language) -> Vec<Holder<'a>> {
    let mut outputs = vec![Holder::Named("gl_FragColor")];
    let is_output = |index: &usize| {
        outline.variables[*index].scope == Scope::Global
            && outline.variables[*index].is(code, "out")
    };
    outputs.extend(
        (0..outline.variables.len())
            .filter(is_output)
            .map(Holder::Variable),
    );
    for function in &outline.functions {
        let name = code.text(function.name);
        match language {
            Language::Glsl if name == "mainImage" => {
                outputs.push(Holder::Variable(function.parameters.start))
            }
            Language::Wgsl if code.before(function.name - 1) == "fragment" => {
                outputs.push(Holder::Named(name))
            }
            _ => {}
        }
    }
    outputs
}

/// The expressions that initialise, are assigned to or are returned by each holder.
fn inflows<'a>(code: &'a Code, outline: &Outline) -> FxHashMap<Holder<'a>, Vec<Range<usize>>> {
    let mut inflows: FxHashMap<Holder, Vec<Range<usize>>> = FxHashMap::default();
    for (index, variable) in outline.variables.iter().enumerate() {
        inflows
            .entry(Holder::Variable(index))
            .or_default()
            .extend(variable.value.clone());
    }
    let from = |start: usize| {
        start
            ..code.find(
                start..code.tokens.len(),
                &[";", ",", ")", "]", "}", "=", "return"],
            )
    };
    for at in code
        .indices()
        .filter(|&at| code.is_word(at) && code.before(at) != ".")
    {
        let (holder, value) = match (code.text(at), outline.function_around(at)) {
            ("return", Some(function)) => (Holder::Named(code.text(function.name)), from(at + 1)),
            (name, _) => {
                let end = access_end(code, at);
                if !is_assignment(code.text(end)) || !keeps_channels(code, at) {
                    continue;
                }
                (
                    outline
                        .referent(at)
                        .map_or(Holder::Named(name), Holder::Variable),
                    from(end + 1),
                )
            }
        };
        inflows.entry(holder).or_default().push(value);
    }
    inflows
}
