//! What a literal does in its shader, told by following its value to where it is used.

use std::f32::consts::TAU;

use crate::source::flow::{Expr, Form, Kind, REACH};
use crate::source::vocabulary::float_components;

/// What a wire is for. This sets its range, the size of its steps, and how a search redraws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// A channel of a colour, or a grey.
    Colour,
    /// It is added to a coordinate, or compared with one.
    Position,
    /// A radius, a width or the like, which keeps its sign.
    Size,
    /// An angle, or the phase of anything periodic.
    Angle,
    /// It scales the argument of something periodic.
    Frequency,
    /// Any other factor or term.
    Gain,
    /// The second argument of `pow`.
    Exponent,
    /// A number of petals, points or iterations, which stays whole.
    Count,
    /// Part of a formula rather than of the design.
    Structure,
}

pub(super) const COMPARISONS: [&str; 5] = ["<", ">", "<=", ">=", "step"];

/// The expressions that hold a literal's value where an operator or a built-in function takes it.
pub(super) fn uses(literal: Expr<'_>) -> Vec<Expr<'_>> {
    // Each goes with the component that holds the literal, where that is known.
    let (mut pending, mut found, mut next) = (vec![(literal, None)], vec![], 0);
    while let Some(&(expr, component)) = pending.get(next).filter(|_| next < REACH) {
        next += 1;
        let Some(parent) = expr.parent() else {
            continue;
        };
        let (word, position) = (parent.word(), expr.position());
        if let Some(receivers) = expr.receivers() {
            pending.extend(receivers.into_iter().map(|expr| (expr, component)));
        } else if parent.constructs() && !parent.lists() && parent.arity() > 1 {
            let is_listed =
                word.starts_with("vec") && float_components(word) == Some(parent.arity());
            pending.push((parent, is_listed.then_some(position)));
        } else if parent.form() == Form::Field && word == "length" {
            continue;
        } else if let Some(component) = component.filter(|_| parent.is_swizzle()) {
            let picks = |letter| ["xrs", "ygt", "zbp", "waq"][component].contains(letter);
            pending.extend(
                word.chars()
                    .position(picks)
                    .map(|at| (parent, Some(at.min(3)))),
            );
        } else if parent.constructs()
            || parent.form() == Form::Field
            || matches!((word, position), ("negate" | "[", 0) | ("?", 1..))
        {
            pending.push((parent, component));
        } else {
            found.push(expr);
        }
    }
    found
}

/// The array that a literal is in, and which component of an element it is.
pub(super) fn column(literal: Expr) -> Option<(usize, usize)> {
    let parent = literal.parent()?;
    let (array, component) = match parent.lists() {
        true => (parent, 0),
        false => (
            parent.parent().filter(|_| parent.constructs())?,
            literal.position(),
        ),
    };
    array.lists().then_some((array.id, component))
}

/// The role of a literal that is no colour, from its [`uses`], and for an angle its period.
pub(super) fn role(value: f32, uses: &[Expr]) -> (Role, Option<f32>) {
    let roles = uses.iter().filter_map(|&used| role_at(value, used, 2));
    let telling = roles.min_by_key(|(role, _)| match role {
        Role::Count => 0,
        Role::Size => 1,
        Role::Gain => 3,
        _ => 2,
    });
    telling.unwrap_or((Role::Gain, None))
}

fn role_at(value: f32, used: Expr, depth: u8) -> Option<(Role, Option<f32>)> {
    let (word, position) = (used.parent()?.word(), used.position());
    let other = match word {
        "smoothstep" | "clamp" => used.parent()?.operand(if word == "clamp" { 0 } else { 2 }),
        _ => used.sibling(),
    };
    let other = other.map_or(Kind::Other, Expr::kind);
    let is_whole = value.fract() == 0.0 && value != 0.0;
    let factors = || used.product().factors().into_iter().map(Expr::kind);
    let period = period(used);
    let role = match word {
        "pow" if position == 1 => Role::Exponent,
        "mod" if position == 1 => Role::Frequency,
        "/" if position == 1
            && is_whole
            && value > 2.0
            && other.is_pi()
            && divides_the_circle(used) =>
        {
            Role::Count
        }
        "*" if is_whole && period.is_some() && other == Kind::Angle => Role::Count,
        "*" | "/" if period.is_some() && factors().any(|kind| !kind.is_uniform()) => {
            Role::Frequency
        }
        _ if period.is_some() => return Some((Role::Angle, period)),
        "/" if position == 1 && (other.is_coordinate() || other == Kind::Length) => Role::Size,
        "-" if position == 1 && other == Kind::Length => Role::Size,
        _ if COMPARISONS.contains(&word) && other == Kind::Length => Role::Size,
        "smoothstep" if other == Kind::Length => Role::Size,
        "distance" | "smoothstep" => Role::Position,
        _ if COMPARISONS.contains(&word) => Role::Position,
        "+" | "-" | "min" | "max" | "clamp" if other.is_coordinate() || other == Kind::Distance => {
            Role::Position
        }
        // As in `radius + 0.01`, a term is what its sum is.
        "+" | "-" if let Some(sum) = used.parent().filter(|_| depth > 0) => {
            let roles = uses(sum).into_iter().take(4);
            match roles
                .filter_map(|used| role_at(0.5, used, depth - 1))
                .next()
            {
                Some((Role::Size, _)) if position == 0 && other.is_uniform() => Role::Size,
                Some((Role::Size | Role::Position, _)) => Role::Position,
                _ => Role::Gain,
            }
        }
        _ => Role::Gain,
    };
    Some((role, None))
}

/// Whether the quotient of a turn by this is the step of a repetition, and not just an angle.
fn divides_the_circle(divisor: Expr) -> bool {
    let repeats = |used: Expr| {
        used.is_in(&["mod"]) && used.position() == 1
            || used.is_in(&["*", "/"])
                && used
                    .sibling()
                    .is_some_and(|other| !other.kind().is_uniform())
    };
    (divisor.parent()).is_some_and(|quotient| uses(quotient).into_iter().any(repeats))
}

/// The change of a value that brings the sine or the `fract` that it feeds full circle, if it feeds one.
fn period(used: Expr) -> Option<f32> {
    let (mut pending, mut next) = (vec![(used, 1.0)], 0);
    while let Some(&(expr, factor)) = pending.get(next).filter(|_| next < REACH) {
        next += 1;
        let Some(parent) = expr.parent() else {
            continue;
        };
        let other = expr
            .sibling()
            .and_then(Expr::constant)
            .filter(|&by| by != 0.0);
        let by = other.map_or(1.0, f32::abs);
        let factor: f32 = match parent.word() {
            "sin" | "cos" | "tan" => return Some(TAU / factor),
            "fract" | "floor" | "round" => return Some(1.0 / factor),
            "mod" if expr.position() == 0 => return Some(by / factor),
            "radians" => factor.to_radians(),
            "*" => factor * by,
            "/" if expr.position() == 0 => factor / by,
            "+" | "-" | "/" | "negate" => factor,
            _ => continue,
        };
        let onward = uses(parent).into_iter();
        pending.extend(onward.map(|expr| (expr, factor)));
    }
    None
}
