//! Tells the knobs of a shader that has no marks from its structure.
//!
//! Wrongly fixing a literal puts a fit out of reach, so that takes both a telling value and a telling
//! place. A round number that no rule explains is doubtful: it moves only for a large gain.

use rustc_hash::FxHashSet;

use super::helpers::{Helper, Helpers, digits, is_computed, is_round};
use super::idioms::{self, Place};
use super::known::{is_math_constant, may_be_a_root, scrambles_a_sine};
use super::{Doubt, Reason, Role, Verdict};
use crate::source::flow::{Expr, Flow, Form, Kind};

/// What is known of a literal before it is judged.
pub(super) struct Candidate<'f> {
    pub value: f32,
    /// Where it is first compiled.
    pub expr: Expr<'f>,
    /// Where its value is used, from there and from any other expansion of its macro.
    pub uses: &'f [Expr<'f>],
    pub role: Role,
    /// The variable or macro whose value it is, or is a component of.
    pub name: Option<&'f str>,
}

pub(super) struct Chooser {
    helpers: Helpers,
    /// The opening brackets of the calls to `fract` that hash.
    hashes: FxHashSet<usize>,
    /// The variables that the headers of loops step.
    counters: FxHashSet<usize>,
    /// The bits of each number that a counter runs up to.
    counts: FxHashSet<u32>,
}

impl Chooser {
    pub fn new(flow: &Flow, helpers: Helpers) -> Self {
        let code = flow.code;
        let hashes = code.indices().filter(|&at| {
            code.before(at) == "fract" && code.is(at, "(") && scrambles_a_sine(code, at)
        });
        let is_step = |write: &Expr| {
            let is_regular = |value: Expr| {
                value.applies(&["++", "--", "+", "-", "*", "/"])
                    && value.operand(0).and_then(Expr::variable) == write.variable()
                    && value.operand(1).is_none_or(|step| step.kind().is_uniform())
            };
            matches!(write.form(), Form::Assign { .. })
                && is_in_header(*write)
                && write.operand(0).is_some_and(is_regular)
        };
        let counters: FxHashSet<usize> = (flow.expressions().filter(is_step))
            .filter_map(Expr::variable)
            .collect();
        let tested = flow
            .expressions()
            .filter(|&expr| is_in_header(expr) && expr.applies(&["<", "<="]));
        let counts = tested.filter_map(|test| test.operand(1)?.constant());
        Self {
            helpers,
            hashes: hashes.collect(),
            counters,
            counts: counts.map(f32::to_bits).collect(),
        }
    }

    pub fn verdict(&self, candidate: &Candidate) -> Verdict {
        let &Candidate {
            value, expr, role, ..
        } = candidate;
        match self.reason_to_fix(candidate) {
            // Nobody counts in steps of 0.0119. The guard keeps such a loop from growing longer.
            Some(Reason::LoopConstant) if value.fract() != 0.0 && digits(value) > 2 => {
                return Verdict::Doubtful(Doubt::Slight);
            }
            Some(reason) => return Verdict::Fixed(reason),
            None => {}
        }
        if let Some(verdict) = of_start(candidate) {
            return verdict;
        }
        // A grey may be the 1 of `vec3(1.0) - colour`, but a channel is always a knob.
        if role == Role::Colour && Place::of(expr).0.arity() != 1 {
            return Verdict::Knob;
        }
        let idiom = idioms::verdict(value, expr).filter(|_| candidate.name.is_none());
        let size = value.abs();
        let is_formal = is_round(size) || is_computed(size);
        match (idiom, self.helpers.around(expr)) {
            (Some(fixed @ Verdict::Fixed(_)), _) => fixed,
            (_, Helper::Formula) if is_formal && !is_octave_knob(expr) && role != Role::Count => {
                Verdict::Fixed(Reason::Formula)
            }
            _ if is_formal && is_octave_knob(expr) => Verdict::Doubtful(Doubt::Slight),
            (_, Helper::Formula) if !is_formal => Verdict::Doubtful(Doubt::Slight),
            (_, Helper::Formula | Helper::Plain) if is_formal && !has_own_part(candidate) => {
                Verdict::Doubtful(Doubt::Strong)
            }
            (Some(doubtful), _) => doubtful,
            _ => doubt(candidate).map_or(Verdict::Knob, Verdict::Doubtful),
        }
    }

    fn reason_to_fix(&self, candidate: &Candidate) -> Option<Reason> {
        let &Candidate {
            value,
            expr,
            uses,
            role,
            ..
        } = candidate;
        let code = expr.flow.code;
        let in_hash = code
            .ancestors(expr.token())
            .any(|open| self.hashes.contains(&open));
        let is_any = |test: fn(Place) -> bool| uses.iter().any(|&used| test(Place(used)));
        Some(if in_hash || self.helpers.around(expr) == Helper::Hash {
            Reason::Hash
        } else if value == 1.0 && is_alpha(expr) {
            Reason::Alpha
        } else if role == Role::Colour && !self.helpers.is_copied(expr) {
            return None;
        } else if is_math_constant(value, expr) {
            Reason::MathConstant
        } else if self.helpers.is_copied(expr) {
            Reason::Formula
        } else if self.is_loop_constant(candidate) {
            Reason::LoopConstant
        } else if is_tolerance(candidate) {
            Reason::Epsilon
        } else if is_far(candidate) {
            Reason::Limit
        } else if is_any(|at| at.is_in(&["==", "!=", "int", "i32", "uint", "u32"]))
            && uses.len() == 1
        {
            Reason::Selector
        } else {
            return None;
        })
    }

    /// Whether it starts, bounds or steps a counter, or repeats such a bound, as in `float(i) / 8.0`.
    fn is_loop_constant(
        &self,
        &Candidate {
            value, expr, uses, ..
        }: &Candidate,
    ) -> bool {
        let is_counter = |expr: Option<Expr>| {
            expr.and_then(Expr::variable)
                .is_some_and(|variable| self.counters.contains(&variable))
        };
        let counts = |&used: &Expr| {
            let terms = used
                .ancestors()
                .take_while(|outer| outer.kind().is_uniform());
            let whole = terms.last().unwrap_or(used);
            is_in_header(whole) && is_counter(whole.sibling())
        };
        let repeats_bound = |&used: &Expr| {
            let factors = used.product().factors();
            let is_shared = factors
                .iter()
                .any(|factor| factor.kind() == Kind::Cell || factor.kind().is_pi());
            let is_count = [value, value + 1.0]
                .iter()
                .any(|count| self.counts.contains(&count.to_bits()));
            Place(used).is(&["/"], 1) && is_count && is_shared
        };
        is_counter(expr.parent())
            || uses.iter().any(counts)
            || value > 1.0 && uses.iter().any(repeats_bound)
    }
}

/// Whether this is the last of a `vec4` that is assigned or returned, as in `vec4(colour, 1.0)`.
fn is_alpha(expr: Expr) -> bool {
    expr.parent().is_some_and(|vector| {
        let is_last = vector.arity() > 1 && expr.position() + 1 == vector.arity();
        let is_result = vector
            .parent()
            .is_some_and(|outer| matches!(outer.form(), Form::Assign { .. } | Form::Return));
        vector.applies(&["vec4", "vec4f"]) && is_last && is_result
    })
}

fn is_in_header(expr: Expr) -> bool {
    expr.ancestors()
        .any(|outer| outer.applies(&["for", "while"]))
}

/// Whether this is the value of an assignment such as `x *= 2.0`.
fn is_update(value: Option<Expr>) -> bool {
    value.is_some_and(|value| {
        let variable = value.parent().and_then(Expr::variable);
        variable.is_some()
            && value
                .operands()
                .any(|operand| operand.variable() == variable)
    })
}

/// Whether this is the factor of `x *= 2.0` in a loop, or the first value of such an `x`. The gain and
/// the lacunarity of a fractal noise are its author's to choose.
fn is_octave_knob(expr: Expr) -> bool {
    let scales = |value: Expr| {
        let loops = &expr.flow.outline.loops;
        value.applies(&["*"])
            && is_update(Some(value))
            && loops
                .iter()
                .any(|found| found.body.contains(&value.token()))
    };
    let variable = expr.parent().and_then(Expr::variable);
    let writes = variable
        .into_iter()
        .flat_map(|variable| expr.flow.writes(variable));
    expr.parent().is_some_and(scales)
        || writes
            .take(4)
            .filter_map(|write| write.operand(0))
            .any(scales)
}

/// Whether a round number in a helper with no others is still that helper's own design.
fn has_own_part(candidate: &Candidate) -> bool {
    let is_large = candidate.value.abs() > 2.0;
    matches!(candidate.role, Role::Count | Role::Size)
        || candidate.role == Role::Frequency && is_large
}

fn words(name: Option<&str>) -> String {
    name.unwrap_or_default().to_lowercase().replace('_', "")
}

fn is_tolerance(
    &Candidate {
        value,
        expr,
        uses,
        name,
        ..
    }: &Candidate,
) -> bool {
    let (size, name) = (value.abs(), words(name));
    let is_named = ["eps", "surf", "precis", "toler", "mindist", "hitdist"]
        .iter()
        .any(|word| name.contains(word));
    // The zero of `vec2(0.001, 0.0)` is as much a part of a finite difference as its step.
    let is_offset = ["e", "h"].contains(&name.as_str()) || is_named;
    let components = expr.parent().filter(|outer| outer.constructs());
    let largest = components
        .into_iter()
        .flat_map(Expr::operands)
        .filter_map(Expr::constant);
    let largest = largest.map(f32::abs).fold(size, f32::max);
    let ends_a_loop = |&used: &Expr| {
        let test = used
            .ancestors()
            .find(|outer| outer.applies(&["if", "for", "while"]));
        let code = used.flow.code;
        used.is_in(&["<", "<=", ">"])
            && test.is_some_and(|test| {
                let body = code.skip(test.token() + 1);
                let statement = if code.is(body, "{") {
                    code.inside(body)
                } else {
                    body..body + 1
                };
                let leaves = code.find(statement.clone(), &["break", "return"]) < statement.end;
                let is_looped = used
                    .flow
                    .outline
                    .loops
                    .iter()
                    .any(|found| found.statement.contains(&test.token()));
                is_looped && (leaves || test.word() != "if")
            })
    };
    let guards = |&used: &Expr| used.is_in(&["+", "-", "max", "clamp", "<", ">"]);
    is_offset && largest > 0.0 && largest <= 0.02
        || size > 0.0 && size <= 0.01 && uses.iter().any(ends_a_loop)
        || size > 0.0 && size <= 1e-4 && !uses.is_empty() && uses.iter().all(guards)
}

/// Whether it is how far a ray may go, or stands for infinity.
fn is_far(
    &Candidate {
        value, uses, name, ..
    }: &Candidate,
) -> bool {
    let name = words(name);
    let is_named =
        ["far", "tmax", "maxt", "inf"].contains(&name.as_str()) || name.contains("maxdist");
    let limits =
        |&used: &Expr| used.is_in(&["<", ">", "<=", ">="]) && Place(used).other() == Kind::Travel;
    let is_power_of_ten = value >= 1e4 && value.log10().fract() == 0.0;
    value >= 2.0 && (is_named || uses.iter().any(limits))
        || is_power_of_ten && !uses.iter().any(|used| used.is_in(&["*", "/"]))
}

/// The verdict on the first value of a variable that then gathers a sum, a product or a least value.
fn of_start(
    &Candidate {
        value, expr, role, ..
    }: &Candidate,
) -> Option<Verdict> {
    let start = Place::of(expr).0.parent()?;
    let variable = start.variable()?;
    let mut later = expr
        .flow
        .writes(variable)
        .skip_while(|write| write.id <= start.id);
    let update = later
        .next()?
        .operand(0)
        .filter(|&value| is_update(Some(value)))?;
    let is_neutral = match update.word() {
        "+" | "-" | "max" => value == 0.0,
        "*" => value == 1.0,
        word => word.to_lowercase().ends_with("min") && value >= 1.0,
    };
    match role {
        _ if expr.flow.is_marched(variable) && value < 0.5 => Some(Verdict::Fixed(Reason::Start)),
        _ if !is_neutral => None,
        Role::Colour => Some(Verdict::Doubtful(Doubt::Strong)),
        _ => Some(Verdict::Fixed(Reason::Start)),
    }
}

/// The doubt about a number that no rule explains.
fn doubt(
    &Candidate {
        value,
        expr,
        role,
        name,
        ..
    }: &Candidate,
) -> Option<Doubt> {
    let (size, at) = (value.abs(), Place::of(expr));
    let vector = expr
        .parent()
        .filter(|outer| outer.constructs() && !outer.lists());
    let parts = || {
        vector
            .into_iter()
            .flat_map(Expr::operands)
            .map(|part| part.number().map(f32::abs))
    };
    let is_matrix = vector.is_some_and(|vector| vector.word().starts_with("mat"));
    let is_axis = vector.is_some() && parts().all(|part| part == Some(0.0) || part == Some(1.0));
    let steps_a_ray = at.is_in(&["*"])
        && Place(expr.product()).is_in(&["+"])
        && Place(expr.product()).other() == Kind::Travel;
    let leaves_a_surface = at.is_in(&["*"]) && at.other() == Kind::Direction && size <= 0.05;
    // As in `vec2(1.0, 1.732)`, which spans a grid of hexagons.
    let is_beside_a_root = size.fract() % 0.5 == 0.0 && parts().flatten().any(may_be_a_root);
    let spaces_copies =
        at.is_in(&["*"]) && at.other() == Kind::Cell && size >= 30.0 && 360.0 % size == 0.0;
    if is_matrix
        || is_beside_a_root
        || spaces_copies
        || steps_a_ray
        || leaves_a_surface
        || may_be_a_root(value)
        || words(name).contains("gamma")
    {
        return Some(Doubt::Strong);
    }
    if ![0.0, 0.5, 1.0, 2.0].contains(&size) {
        return None;
    }
    let variable = at.0.parent().and_then(Expr::variable);
    let is_placeholder = size == 0.0 && variable.is_some_and(|own| expr.flow.writes(own).len() > 1);
    let is_argument =
        at.0.passed_as().is_some() || vector.is_some_and(|vector| vector.passed_as().is_some());
    match role {
        Role::Colour => is_placeholder.then_some(Doubt::Slight),
        _ if is_placeholder && (is_axis || vector.is_none()) => Some(Doubt::Strong),
        _ if is_axis && parts().any(|part| part != Some(size)) => Some(Doubt::Strong),
        _ if size == 0.0 && parts().any(|part| part.is_none()) => Some(Doubt::Strong),
        _ if name.is_some() || is_argument || role == Role::Count => None,
        _ if is_axis && (size == 0.0 || parts().count() > 1) => Some(Doubt::Slight),
        _ if parts().count() > 1 && parts().all(|part| part.is_some()) => None,
        Role::Position | Role::Size if size == 0.5 && at.compared().is_some() => None,
        Role::Angle if !at.is_in(&["*", "/"]) => None,
        Role::Position | Role::Frequency | Role::Exponent => Some(Doubt::Slight),
        Role::Size if size != 1.0 || at.is_in(&["smoothstep"]) => Some(Doubt::Slight),
        Role::Gain if size != 1.0 && at.is_in(&["*"]) || at.is(&["mix"], 2) => Some(Doubt::Slight),
        _ => Some(Doubt::Strong),
    }
}
