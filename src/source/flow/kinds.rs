//! What sort of quantity each expression is, worked out from its operands.

use std::f32::consts::{PI, TAU};

use super::{Expr, Flow, Form};
use crate::source::outline::Scope;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::source) enum Kind {
    /// Known, and the same in every component.
    Constant(f32),
    /// Made of constants and the time, so the same at every pixel.
    Uniform,
    /// The picture's size, or a multiple of it.
    Resolution,
    /// The pixel's own coordinates.
    Pixel,
    /// Those over the resolution, from 0 to 1.
    Uv,
    /// A point or one of its coordinates, after any other change of frame.
    Coordinate,
    /// A whole number that names a cell of a grid, or an iteration.
    Cell,
    /// The place within a cell.
    Fraction,
    /// From -1 to 1: a sine, or the product of two directions.
    Wave,
    /// From 0 to 1: a step, a clamp or a falloff.
    Mask,
    /// From `atan`.
    Angle,
    /// A unit vector.
    Direction,
    /// A distance that is never negative.
    Length,
    /// A signed distance.
    Distance,
    /// How far a ray has marched.
    Travel,
    Other,
}

impl Kind {
    pub fn is_uniform(self) -> bool {
        matches!(self, Kind::Constant(_) | Kind::Uniform | Kind::Resolution)
    }

    pub fn is_coordinate(self) -> bool {
        matches!(self, Kind::Pixel | Kind::Uv | Kind::Coordinate)
    }

    /// Whether it is half a turn or a whole one, in radians.
    pub fn is_pi(self) -> bool {
        matches!(self, Kind::Constant(value) if is_near(value.abs(), &[PI, TAU], 6e-4))
    }
}

/// Whether `value` is within a relative `tolerance` of one of the `constants`.
pub(in crate::source) fn is_near(value: f32, constants: &[f32], tolerance: f32) -> bool {
    (constants.iter()).any(|constant| (value / constant - 1.0).abs() < tolerance)
}

impl Flow<'_> {
    /// Arguments come after the functions that take them, so each round reaches one call deeper.
    pub(super) fn find_kinds(&mut self) {
        self.kinds = vec![Kind::Other; self.nodes.len()];
        for _ in 0..3 {
            self.looped = (0..self.writes.len())
                .map(|variable| self.writes(variable).find_map(of_update))
                .collect();
            for id in 0..self.nodes.len() {
                self.kinds[id] = kind_of(self.at(id));
            }
        }
    }
}

fn kind_of(expr: Expr) -> Kind {
    let [a, b] = [0, 1].map(|position| expr.operand(position).map_or(Kind::Other, Expr::kind));
    match expr.form() {
        Form::Number(value) => Kind::Constant(value),
        Form::Name(variable) => of_name(expr, variable),
        Form::Field if names_resolution(expr.word()) => Kind::Resolution,
        Form::Field if a == Kind::Direction && expr.word().len() == 1 => Kind::Wave,
        Form::Field | Form::Assign { .. } | Form::Return => a,
        Form::Operator => of_operator(expr.word(), a, b),
        Form::Call => of_call(expr, a, b),
    }
}

fn names_resolution(name: &str) -> bool {
    let ends_in = |end: &str| {
        let start = name.len().saturating_sub(end.len());
        name.get(start..)
            .is_some_and(|own| own.eq_ignore_ascii_case(end))
    };
    ends_in("resolution") || ends_in("rendersize")
}

fn of_name(expr: Expr, variable: Option<usize>) -> Kind {
    let (flow, name) = (expr.flow, expr.word());
    if let Some(value) = expr.definition()
        && let Some(variable) = variable
    {
        return match value.kind() {
            _ if let Some(kind) = flow.looped[variable] => kind,
            // The variable may well hold another value by now.
            Kind::Constant(_) if flow.parameter(variable).is_some() => Kind::Uniform,
            Kind::Constant(_) | Kind::Uniform if flow.writes(variable).len() > 1 => Kind::Other,
            kind => kind,
        };
    }
    let declared = variable.map(|variable| &flow.outline.variables[variable]);
    match declared {
        _ if names_resolution(name) => Kind::Resolution,
        Some(input) if input.scope == Scope::Parameter => Kind::Pixel,
        Some(input) if input.is(flow.code, "varying") || input.is(flow.code, "in") => Kind::Uv,
        Some(input) if input.is(flow.code, "uniform") => Kind::Uniform,
        Some(_) => Kind::Other,
        None if name == "gl_FragCoord" => Kind::Pixel,
        None if name == "isf_FragNormCoord" => Kind::Uv,
        None => Kind::Uniform,
    }
}

/// The kind of a variable that a loop updates with this assignment, if that decides it.
fn of_update(write: Expr) -> Option<Kind> {
    if write.operand(0)?.applies(&["++", "--"]) {
        return Some(Kind::Cell);
    }
    marches(write).then_some(Kind::Travel)
}

/// Whether an assignment is the `t += d` of a ray marcher, where `d` is what a function gave.
fn marches(write: Expr) -> bool {
    fn whole(expr: Expr) -> Expr {
        let inner = expr.operand(0).filter(|_| expr.form() == Form::Field);
        inner.unwrap_or(expr)
    }
    let is_measured = |factor: Expr| {
        let value = whole(whole(factor).definition().unwrap_or(factor));
        value.flow.results(value.word()).next().is_some() || value.kind() == Kind::Distance
    };
    let sum = write.operand(0).filter(|sum| sum.applies(&["+"]));
    let step = sum
        .filter(|sum| sum.operand(0).and_then(Expr::variable) == write.variable())
        .and_then(|sum| sum.operand(1));
    let scales_a_direction = || {
        let reads = write.variable().map_or(&[][..], |v| &write.flow.reads[v]);
        (write.flow.all(reads).take(super::REACH))
            .any(|read| read.is_in(&["*"]) && read.product().is_in(&["+"]) && read.id < write.id)
    };
    step.is_some_and(|step| step.factors().into_iter().any(is_measured)) && scales_a_direction()
}

fn of_operator(word: &str, a: Kind, b: Kind) -> Kind {
    use Kind::*;
    let either = |kind: Kind| a == kind || b == kind;
    match (word, a, b) {
        ("+", Constant(a), Constant(b)) => Constant(a + b),
        ("-", Constant(a), Constant(b)) => Constant(a - b),
        ("*", Constant(a), Constant(b)) => Constant(a * b),
        ("/", Constant(a), Constant(b)) => Constant(a / b),
        ("negate", Constant(a), _) => Constant(-a),
        ("negate", Length, _) => Distance,
        ("negate", Mask | Fraction, _) => Other,
        ("negate" | "[", ..) => a,
        ("?", ..) if !b.is_uniform() => b,
        ("%", ..) => Fraction,
        ("+" | "-" | "*" | "/", ..) if a.is_uniform() && b.is_uniform() => {
            if either(Resolution) {
                Resolution
            } else {
                Uniform
            }
        }
        ("/", Pixel, Resolution) => Uv,
        ("-", Constant(1.0), Mask | Fraction) | ("*", Mask, Mask) => Mask,
        ("+" | "-", ..) if either(Length) || either(Distance) => Distance,
        ("*" | "/", Length | Distance, _) if b.is_uniform() => a,
        ("*", _, Length | Distance) if a.is_uniform() => b,
        ("+" | "-", ..) if either(Angle) => Angle,
        ("*" | "/", Angle, _) | ("*", _, Angle) if a.is_uniform() || b.is_uniform() => Angle,
        ("+" | "-", Cell, Cell | Constant(_) | Uniform) => Cell,
        ("+" | "-", Fraction, _) if b.is_uniform() => Coordinate,
        ("+" | "-" | "*" | "/", ..) if a.is_coordinate() || b.is_coordinate() => Coordinate,
        ("*", ..) if either(Travel) => Coordinate,
        _ => Other,
    }
}

fn of_call(call: Expr, a: Kind, b: Kind) -> Kind {
    use Kind::*;
    if let Some(result) = call.flow.results(call.word()).last() {
        return match result.kind() {
            Constant(_) => Other,
            kind => kind,
        };
    }
    let bounds = || [1, 2].map(|position| call.operand(position).and_then(Expr::constant));
    let varying = call.operands().map(Expr::kind).find(|a| !a.is_uniform());
    match (call.word(), a, b) {
        ("acos", Constant(a), _) => Constant(a.acos()),
        ("atan", Constant(a), Other) => Constant(a.atan()),
        ("radians", Constant(a), _) => Constant(a.to_radians()),
        _ if call.constructs() && call.operands().all(|part| part.kind() == a) => a,
        ("normalize", ..) | ("reflect" | "cross", Direction, _) => Direction,
        _ if varying.is_none() && call.constructs() && call.arity() == 1 => a,
        _ if varying.is_none() => Uniform,
        ("float" | "f32", Other, _) | ("floor" | "round" | "ceil" | "trunc", ..) => Cell,
        ("fract" | "mod", ..) => Fraction,
        ("sin" | "cos", ..) | ("dot", Direction, _) | ("dot", _, Direction) => Wave,
        ("step" | "smoothstep" | "saturate" | "exp", ..) | ("abs", Wave, _) => Mask,
        ("clamp", ..) if bounds() == [Some(0.0), Some(1.0)] => Mask,
        ("max", Wave, Constant(0.0)) | ("pow" | "sqrt", Mask, _) => Mask,
        ("atan" | "atan2", ..) => Angle,
        ("length" | "distance" | "sqrt", ..) => Length,
        ("dot", ..) if is_square(call) => Length,
        ("abs", Angle, _) => Angle,
        ("abs", ..) => Length,
        ("min" | "max", ..) if a == Distance || b == Distance => Distance,
        ("min" | "max" | "clamp", ..) => varying.unwrap_or(Other),
        _ if call.constructs() && call.operands().any(|part| part.kind().is_coordinate()) => {
            Coordinate
        }
        _ => Other,
    }
}

/// Whether both operands are the same variable.
fn is_square(call: Expr) -> bool {
    let [a, b] = [0, 1].map(|position| call.operand(position).and_then(Expr::variable));
    a.is_some() && a == b
}
