//! Recognises colours: numbers that reach the shader's output, or a variable with a colour's name,
//! through nothing but arithmetic and blending. Their values play no part, so a fit changes nothing here.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ColourChannel::{self, Alpha, Blue, Green, Red};
use crate::source::flow::{Expr, Flow, Form};
use crate::source::outline::Scope;
use crate::source::vocabulary::float_components;

const COLOUR_WORDS: [&str; 6] = ["color", "colour", "rgb", "tint", "albedo", "palette"];
const CHANNELS: [ColourChannel; 4] = [Red, Green, Blue, Alpha];

/// How a number is part of a colour.
#[derive(Clone, Copy)]
pub(super) struct Paint {
    /// None for a grey, and for a channel that has a variable of its own.
    pub channel: Option<ColourChannel>,
    /// The value that shows as full brightness: 1, or 255 if it is divided by that.
    pub full: f32,
    /// Whether it is added to another colour, as light is, and so may well be brighter than that.
    pub is_light: bool,
}

impl Paint {
    /// For a component of a macro or a parameter that is named or declared as a colour.
    pub fn named(number: Expr, owner: &str, is_declared: bool) -> Option<Paint> {
        let vector = number.parent().filter(|&vector| lists_channels(vector));
        let is_colour = vector.is_some() && (is_declared || is_colour_name(owner));
        is_colour.then(|| Paint {
            channel: Some(CHANNELS[number.position()]),
            ..PLAIN
        })
    }
}

const PLAIN: Paint = Paint {
    channel: None,
    full: 1.0,
    is_light: false,
};

/// Whether this is a constructor with an argument for each of three or four channels.
fn lists_channels(expr: Expr) -> bool {
    let is_vector = expr.word().starts_with("vec") && expr.constructs() && !expr.lists();
    is_vector && expr.arity() >= 3 && float_components(expr.word()) == Some(expr.arity())
}

/// An expression whose value is shown, with what has happened to it on the way.
#[derive(Clone, Copy)]
struct Shown<'f> {
    expr: Expr<'f>,
    paint: Paint,
    /// Whether it is one channel, in which case only its own name or number counts.
    is_channel: bool,
}

/// The numbers that are part of a colour, by their expressions' ids.
pub(super) fn find(flow: &Flow) -> FxHashMap<usize, Paint> {
    let (mut found, mut seen) = (FxHashMap::default(), FxHashSet::default());
    let root = |expr| Shown {
        expr,
        paint: PLAIN,
        is_channel: false,
    };
    // The outputs go first, since the way from them tells a colour's scale.
    let mut pending: Vec<Shown> = named(flow).chain(outputs(flow)).map(root).collect();
    while let Some(shown) = pending.pop() {
        let Shown { expr, paint, .. } = shown;
        if !seen.insert((expr.id, shown.is_channel)) {
            continue;
        }
        match expr.form() {
            Form::Number(_) if shown.is_channel => drop(found.entry(expr.id).or_insert(paint)),
            Form::Name(Some(variable)) => {
                // Each variable's values are listed once, however often it is read.
                if seen.insert((usize::MAX - variable, shown.is_channel)) {
                    pending.extend(values_of(shown, variable));
                }
            }
            _ if shown.is_channel => pending.extend(within_channel(shown)),
            _ => pending.extend(within_colour(shown)),
        }
    }
    found
}

fn is_colour_name(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with("col")
        || name.ends_with("col")
        || COLOUR_WORDS.iter().any(|word| name.contains(word))
}

fn values_of(shown: Shown<'_>, variable: usize) -> impl Iterator<Item = Shown<'_>> {
    let flow = shown.expr.flow;
    let is_canvas = flow.writes(variable).len() > 1 || is_colour_name(shown.expr.word());
    let paint = Paint {
        channel: shown.paint.channel.filter(|_| !shown.is_channel),
        is_light: shown.paint.is_light && !is_canvas,
        ..shown.paint
    };
    let values = flow.writes(variable).filter_map(|write| write.operand(0));
    (values.chain(flow.arguments(variable))).map(move |expr| Shown {
        expr,
        paint,
        ..shown
    })
}

fn within_channel(shown: Shown<'_>) -> Option<Shown<'_>> {
    let full = byte_scale(shown.expr)?;
    Some(Shown {
        expr: shown.expr.operand(0)?,
        paint: Paint {
            full,
            ..shown.paint
        },
        ..shown
    })
}

/// The 255 of `x / 255.0`.
fn byte_scale(expr: Expr) -> Option<f32> {
    let divisor = expr.operand(1).filter(|_| expr.applies(&["/"]))?;
    divisor.constant().filter(|by| [255.0, 256.0].contains(by))
}

fn within_colour(mut shown: Shown<'_>) -> Vec<Shown<'_>> {
    let expr = shown.expr;
    let (word, arity) = (expr.word(), expr.arity());
    if word.starts_with("vec") && expr.constructs() && !expr.lists() {
        let is_listed = lists_channels(expr);
        let is_grey = arity == 1 && !word.starts_with("vec2") && !expr.is_in(&["*", "/"]);
        let part = |part: Expr<'_>| {
            let channel = CHANNELS.get(part.position()).copied().filter(|_| is_listed);
            (channel, is_listed || is_grey && part.number().is_some())
        };
        return (expr.operands())
            .map(|expr| {
                let (channel, is_channel) = part(expr);
                shown.paint.channel = channel;
                Shown {
                    expr,
                    is_channel,
                    ..shown
                }
            })
            .collect();
    }
    let followed = match (expr.form(), word) {
        (Form::Field, _)
            if !expr.is_swizzle() || ["rgb", "rgba", "xyz", "xyzw"].contains(&word) =>
        {
            0..1
        }
        (Form::Operator, "+" | "-") => {
            shown.paint.is_light = true;
            0..2
        }
        (Form::Operator, "/") => {
            shown.paint.full = byte_scale(expr).unwrap_or(shown.paint.full);
            0..1
        }
        (Form::Operator, "?") => 1..3,
        (Form::Call, "mix") => {
            shown.paint.is_light = false;
            0..2
        }
        (Form::Operator, "*") | (Form::Call, "min" | "max" | "select") => 0..2,
        (Form::Operator, "[" | "negate") | (Form::Assign { .. }, _) => 0..1,
        (Form::Call, "clamp" | "pow" | "sqrt" | "tanh" | "abs" | "saturate" | "exp") => 0..1,
        _ if expr.lists() => 0..arity,
        _ => 0..0,
    };
    let results = expr
        .flow
        .results(word)
        .filter(|_| expr.form() == Form::Call);
    let operands = followed.filter_map(|position| expr.operand(position));
    (operands.chain(results))
        .map(|expr| Shown { expr, ..shown })
        .collect()
}

/// The values of the variables, parameters and members of structs that have a colour's name.
fn named<'f>(flow: &'f Flow) -> impl Iterator<Item = Expr<'f>> {
    let (code, outline) = (flow.code, flow.outline);
    let variables = (0..outline.variables.len())
        .filter(|&variable| is_colour_name(code.text(outline.variables[variable].name)))
        .flat_map(|variable| flow.writes(variable).chain(flow.arguments(variable)));
    let members: FxHashMap<&str, Vec<bool>> = (outline.structs.iter())
        .map(|found| {
            let names =
                (code.inside(found.body)).filter(|&at| matches!(code.text(at + 1), ";" | ","));
            let are_colours = names.map(|at| is_colour_name(code.text(at)));
            (code.text(found.name), are_colours.collect())
        })
        .collect();
    let is_member = move |expr: &Expr| {
        let members = expr.parent().and_then(|call| members.get(call.word()));
        members.is_some_and(|members| members.get(expr.position()) == Some(&true))
    };
    variables.chain(flow.expressions().filter(is_member))
}

fn outputs<'f>(flow: &'f Flow) -> impl Iterator<Item = Expr<'f>> {
    let (code, outline) = (flow.code, flow.outline);
    flow.expressions().filter_map(move |expr| {
        let is_output = match expr.form() {
            Form::Return => code.before(expr.function()?.name - 1) == "fragment",
            Form::Assign { variable: None, .. } => expr.word() == "gl_FragColor",
            Form::Assign { .. } => {
                let variable = expr.variable()?;
                let declared = &outline.variables[variable];
                match flow.parameter(variable) {
                    Some((function, position)) => {
                        position == 0 && code.is(function.name, "mainImage")
                    }
                    None => declared.scope == Scope::Global && declared.is(code, "out"),
                }
            }
            _ => false,
        };
        expr.operand(0).filter(|_| is_output)
    })
}
