//! Chooses wires in a shader without marks, by fixing the literals that plainly are not design choices.
//!
//! Wrongly fixing a literal puts a fit out of reach, while wrongly freeing one only slows it down,
//! so every rule asks for both a telling value and a telling place.

use std::f32::consts::{
    E, FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, GOLDEN_RATIO, LN_2,
    PI, SQRT_2, TAU,
};
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Reason;
use super::literals::Literal;
use crate::source::code::Code;
use crate::source::outline::Outline;

const SQRT_3: f32 = 1.732_050_8;
/// People shorten these as far as 3.14, 6.28 and 1.57.
const TURNS: [f32; 3] = [PI, TAU, FRAC_PI_2];
const THREE_DIGITS: f32 = 6e-4;
const OTHER_CONSTANTS: [f32; 16] = [
    FRAC_PI_3,
    FRAC_PI_4,
    FRAC_PI_6,
    2.0 * TAU,
    FRAC_1_PI,
    1.0 / TAU,
    PI / 180.0,
    180.0 / PI,
    SQRT_2,
    FRAC_1_SQRT_2,
    SQRT_3,
    SQRT_3 / 2.0,
    1.0 / SQRT_3,
    E,
    LN_2,
    GOLDEN_RATIO,
];
const FIVE_DIGITS: f32 = 2e-5;
/// The least factor that makes noise of `fract(sin(x) * factor)`.
const HASH_FACTOR: f32 = 1000.0;

pub(super) struct Chooser<'a> {
    code: &'a Code,
    /// The opening brackets of the calls to `fract` that hash.
    hashes: FxHashSet<usize>,
    /// The tokens that start, bound or step the counter of a loop.
    counts: FxHashSet<usize>,
}

impl<'a> Chooser<'a> {
    pub fn new(code: &'a Code, outline: &Outline) -> Self {
        let fracts = code
            .indices()
            .filter(|&at| code.before(at) == "fract" && code.is(at, "("));
        let hashes = fracts
            .filter(|&open| is_hash(code, outline, open))
            .collect();
        let counts = outline
            .loops
            .iter()
            .flat_map(|found| counts(code, outline, found.header.clone()))
            .collect();
        Self {
            code,
            hashes,
            counts,
        }
    }

    /// `owner` is the name of the variable or macro that the literal gives a value to.
    pub fn reason_to_fix(&self, literal: &Literal, owner: &str) -> Option<Reason> {
        let (code, sites, size) = (self.code, &literal.sites, literal.value.abs());
        let in_hash = |site: &Range<usize>| {
            code.ancestors(site.start)
                .any(|open| self.hashes.contains(&open))
        };
        if sites.is_empty() {
            Some(Reason::Unused)
        } else if sites.iter().all(in_hash) {
            Some(Reason::Hash)
        } else if self.is_math_constant(literal) {
            Some(Reason::MathConstant)
        } else if size.fract() == 0.0
            && sites
                .iter()
                .any(|site| self.counts.contains(&(site.end - 1)))
        {
            Some(Reason::LoopConstant)
        } else if size > 0.0 && sites.iter().all(|site| self.is_epsilon(size, site, owner)) {
            Some(Reason::Epsilon)
        } else {
            None
        }
    }

    fn is_math_constant(&self, literal: &Literal) -> bool {
        let code = self.code;
        let near = |constants: &[f32], tolerance| {
            constants
                .iter()
                .any(|constant| (literal.value.abs() / constant - 1.0).abs() < tolerance)
        };
        let call = code.call_around(literal.sites[0].clone());
        let in_list = call.is_some_and(|open| code.arity(open) > 2);
        let spells_pi = match call
            .filter(|&open| code.arity(open) == 1)
            .map(|open| code.called(open))
        {
            Some("acos" | "asin" | "atan") => [-1.0, 0.0, 1.0].contains(&literal.value),
            Some("radians") => [180.0, 360.0].contains(&literal.value),
            _ => false,
        };
        spells_pi
            || near(&TURNS, if in_list { FIVE_DIGITS } else { THREE_DIGITS })
            || !in_list && near(&OTHER_CONSTANTS, FIVE_DIGITS)
    }

    fn is_epsilon(&self, size: f32, site: &Range<usize>, owner: &str) -> bool {
        let code = self.code;
        let (before, after) = (code.before(site.start), code.text(site.end));
        let owner = owner.to_lowercase();
        let is_named = owner
            .split('_')
            .any(|word| word == "eps" || word.starts_with("epsilon"));
        let ends_march = before == "<"
            && code.parent(site.start).is_some_and(|open| {
                let next = code.skip(open);
                code.is(next + usize::from(code.is(next, "{")), "break")
            });
        let is_guard = [before, after]
            .iter()
            .all(|&operator| !matches!(operator, "*" | "/" | "*=" | "/=" | "="))
            && code
                .call_around(site.clone())
                .is_none_or(|open| code.called(open) == "max");
        is_named && size <= 0.01 || ends_march && size <= 0.001 || is_guard && size <= 1e-5
    }
}

/// Whether the `fract` whose bracket is at `open` holds a sine times a large number.
pub(in crate::source) fn scrambles_a_sine(code: &Code, open: usize) -> bool {
    let factors = || code.outermost(code.inside(open));
    let is_large = |at: usize| {
        code.text(at)
            .parse()
            .is_ok_and(|factor: f32| factor >= HASH_FACTOR)
            && !code.is_word(at)
    };
    let multiplies = |at: usize| code.before(at) == "*" || code.is(at + 1, "*");
    factors().any(|at| matches!(code.text(at), "sin" | "cos"))
        && factors().any(|at| is_large(at) && multiplies(at))
}

/// Whether the `fract` whose bracket is at `open` scrambles a sine, or stands in a function named as a hash.
fn is_hash(code: &Code, outline: &Outline, open: usize) -> bool {
    scrambles_a_sine(code, open)
        || outline.function_around(open).is_some_and(|function| {
            let name = code.text(function.name).to_lowercase();
            name.contains("hash") || name.starts_with("rand") || name.starts_with("rnd")
        })
}

/// The last tokens of the start, bound and step in a header such as `float i = 0.; i < 8.; i += 1.`.
fn counts(code: &Code, outline: &Outline, header: Range<usize>) -> Vec<usize> {
    let is_stepped = |at: usize| {
        let by_number = matches!(code.text(at + 1), "+=" | "-=") && code.tokens[at + 2].is_number();
        by_number
            || [code.before(at), code.text(at + 1)]
                .iter()
                .any(|&operator| matches!(operator, "++" | "--"))
    };
    let counters: FxHashSet<&str> = header
        .clone()
        .filter(|&at| outline.referent(at).is_some() && is_stepped(at))
        .map(|at| code.text(at))
        .collect();
    let operand = |counter: usize| {
        let operator = counter + 1 + usize::from(matches!(code.text(counter + 1), "++" | "--"));
        let number = operator + 1 + usize::from(code.is(operator + 1, "-"));
        let sets = matches!(
            code.text(operator),
            "=" | "<" | "<=" | ">" | ">=" | "!=" | "+=" | "-="
        );
        (sets && matches!(code.text(number + 1), ";" | "," | ")" | "&&")).then_some(number)
    };
    header
        .filter(|&at| counters.contains(code.text(at)))
        .filter_map(operand)
        .collect()
}
