//! Wires: the numeric literals that a fit may move.

mod choice;
mod colours;
mod constants;
mod literals;
pub(super) mod marks;
mod names;
mod write;

use std::fmt;
use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

pub(super) use self::choice::scrambles_a_sine;
use self::literals::Literal;
use self::marks::{Mark, Marks};
use self::write::Spelling;
pub(super) use self::write::write;
use super::code::Code;
use super::outline::Outline;
use super::preprocess::Notes;
use super::{Language, forms::parameters::Parameter};

/// A numeric literal of the shader. One in a macro is a single wire for all the macro's uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Wire {
    /// Unique in its shader: `SUN.z`, `DISC[3].x`, `mainImage:14`, `mainImage:14#2`.
    pub name: String,
    /// From 1. In a Shadertoy export, within its tab.
    pub line: usize,
    /// Within [`super::Source::bytes`], with any unary minus.
    pub span: Range<usize>,
    pub value: f32,
    /// From `@fit LOW..HIGH` or a declared parameter.
    pub range: Option<RangeInclusive<f32>>,
    /// Why a fit leaves it alone. `None` means free.
    pub fixed: Option<Reason>,
    /// Whether the compiled shader reads it from the wire buffer, so that it can be freed by hand.
    /// Structural wires and whole exponents are compiled in.
    pub lifted: bool,
    pub colour: Option<ColourChannel>,
    /// Shared by the literals of one constructor or one scalar declaration. Counts up from 0.
    pub group: usize,
    spelling: Spelling,
}

/// Which part of a colour a wire is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourChannel {
    Red,
    Green,
    Blue,
    Alpha,
}

/// Why a wire is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Unmarked,
    MarkedFixed,
    Hash,
    MathConstant,
    LoopConstant,
    Epsilon,
    WholeExponent,
    Structural,
    Unused,
    /// Found by measurement, never from the text.
    NoEffect,
    /// Found by measurement, never from the text.
    Chaotic,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Unmarked => "other lines are marked @fit and this one is not",
            Self::MarkedFixed => "its line is marked @fixed",
            Self::Hash => "it is a constant of a hash",
            Self::MathConstant => "it is π or another mathematical constant",
            Self::LoopConstant => "it counts the iterations of a loop",
            Self::Epsilon => "it is a tolerance",
            Self::WholeExponent => "it is a whole exponent",
            Self::Structural => "the language needs a constant here",
            Self::Unused => "it is in code that is never compiled",
            Self::NoEffect => "it has no effect on the picture",
            Self::Chaotic => "the smallest change to it scrambles the picture",
        })
    }
}

/// A place where a wire stands in the preprocessed code.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// The number's token, after that of its sign if it has one.
    pub tokens: Range<usize>,
    pub wire: usize,
}

/// Finds the wires in source order, and their sites in the order of the code.
pub(super) fn find(
    code: &Code,
    outline: &Outline,
    notes: &Notes,
    marks: &Marks,
    language: Language,
) -> (Vec<Wire>, Vec<Site>) {
    let literals = literals::find(code, notes, language);
    let needs = constants::Needs::new(code, outline, notes, language);
    let chooser = choice::Chooser::new(code, outline);
    let colours = colours::Colours::new(code, outline, language);
    let mut namer = names::Namer::new(code, outline, &notes.definitions);
    let parameters = declared_values(&notes.parameters);
    let mut groups = FxHashMap::default();

    let (mut wires, mut sites) = (Vec::with_capacity(literals.len()), Vec::new());
    for literal in literals {
        let parameter = parameters.get(&literal.token.start);
        let mark = literal
            .line_starts
            .iter()
            .find_map(|&start| marks.on_line(start));
        let constant = match needs.of(&literal) {
            Some(Reason::WholeExponent) if matches!(mark, Some(Mark::Fit(_))) => None,
            need => need,
        };
        let owner = namer.owner(&literal);
        let colour = colours.channel(
            &literal,
            owner,
            parameter.is_some_and(|(parameter, _)| parameter.is_colour),
        );
        let fixed = match mark {
            _ if constant == Some(Reason::Structural) => constant,
            Some(Mark::Fit(_)) => None,
            Some(Mark::Fixed) => Some(Reason::MarkedFixed),
            None if marks.any_fit() => Some(Reason::Unmarked),
            None if parameter.is_some() => None,
            None => constant.or_else(|| chooser.reason_to_fix(&literal, owner)),
        };
        let range = match (mark, parameter) {
            (Some(Mark::Fit(Some(range))), _) => Some(range.clone()),
            (_, Some((Parameter { ranges, .. }, index))) => {
                ranges.get(*index).or(ranges.first()).cloned()
            }
            _ => None,
        };
        let next_group = groups.len();
        let group = *groups
            .entry(Group::of(code, &literal))
            .or_insert(next_group);
        sites.extend(literal.sites.iter().map(|tokens| Site {
            tokens: tokens.clone(),
            wire: wires.len(),
        }));
        wires.push(Wire {
            name: namer.name(&literal, colour.is_some()),
            line: literal.line,
            span: literal.span,
            value: literal.value,
            range,
            fixed,
            lifted: constant.is_none(),
            colour,
            group,
            spelling: literal.spelling,
        });
    }
    sites.sort_unstable_by_key(|site| site.tokens.start);
    (wires, sites)
}

/// For the offset of each number in a parameter's declaration, the parameter and which of its values that is.
fn declared_values(parameters: &[Parameter]) -> FxHashMap<usize, (&Parameter, usize)> {
    let mut values = FxHashMap::default();
    for parameter in parameters {
        let numbers = parameter
            .declaration
            .iter()
            .filter(|token| token.is_number());
        values.extend(
            numbers
                .enumerate()
                .map(|(index, token)| (token.start, (parameter, index))),
        );
    }
    values
}

/// What the wires of a group have in common.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    /// The index of its opening bracket.
    Constructor(usize),
    /// The literal's offset.
    Alone(usize),
}

impl Group {
    fn of(code: &Code, literal: &Literal) -> Self {
        literal
            .constructor(code)
            .map_or(Self::Alone(literal.token.start), Self::Constructor)
    }
}
