//! Wires: the numeric literals that a fit may move.
//!
//! `literals` finds them, `names` and `anchors` identify them, and `labels` describes them. `colours`
//! and `roles` say what each does. Where `marks` do not decide, `choice` tells knobs from structure, with the help of `idioms`,
//! `helpers` and `known`. `write` puts new values back.

mod anchors;
mod choice;
mod colours;
mod constants;
mod helpers;
mod idioms;
mod known;
mod labels;
mod literals;
mod lookup;
pub(super) mod marks;
mod merge;
mod names;
mod parameters;
mod reasons;
mod roles;
mod write;

use std::cell::LazyCell;
use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use self::choice::{Candidate, Chooser};
use self::colours::Paint;
use self::helpers::Helpers;
pub(super) use self::known::scrambles_a_sine;
use self::literals::Literal;
pub(crate) use self::lookup::Lookup;
use self::marks::{Mark, Marks};
pub(super) use self::merge::merge;
use self::parameters::Parameter;
use self::reasons::Verdict;
pub use self::reasons::{Doubt, Reason};
pub use self::roles::Role;
use self::write::Spelling;
pub(super) use self::write::write;
use super::Language;
use super::code::Code;
use super::flow::{Expr, Flow};
use super::outline::Outline;
use super::preprocess::Notes;

/// How many expansions of a macro are followed to learn what its literal does.
const MOST_SITES: usize = 8;

/// A numeric literal of the shader. One in a macro is a single wire for all the macro's uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Wire {
    /// Unique in its shader: `SUN.z`, `DISC[3].x`, `mainImage:14`, `mainImage:14#2`.
    pub name: String,
    /// Whether it is the value of a variable, a macro or a parameter, or a component of that.
    pub is_named: bool,
    /// From 1. In a Shadertoy export, within its tab.
    pub line: usize,
    /// Within [`super::Source::bytes`], with any unary minus. It may be empty for the value of a
    /// uniform that is not yet written.
    pub span: Range<usize>,
    /// As it was written when the shader was read, or as it has been set since.
    pub value: f32,
    /// From `@fit LOW..HIGH` or a declared parameter. A fit never leaves it.
    pub range: Option<RangeInclusive<f32>>,
    /// Why a fit leaves it alone. `None` means free.
    pub fixed: Option<Reason>,
    /// Whether it may be structure, though it is free.
    pub doubt: Option<Doubt>,
    /// What it does in the shader.
    pub role: Role,
    /// Whether the compiled shader reads it from the wire buffer, so that it can be freed by hand.
    /// Structural wires and small whole exponents are compiled in.
    pub lifted: bool,
    /// Which channel it is, if it is one of a colour that is written as three or four numbers.
    pub colour: Option<ColourChannel>,
    /// Shared by the literals of one constructor or one scalar declaration. Counts up from 0.
    pub group: usize,
    /// For an angle its period, and for a colour the value that shows as full brightness.
    pub(crate) unit: Option<f32>,
    /// Whether it is a colour that is added to others.
    pub(crate) is_light: bool,
    /// Whether it is the value of a uniform, or part of that.
    pub(crate) is_uniform: bool,
    label: Option<String>,
    function: Option<Box<str>>,
    anchor: Option<String>,
    spelling: Spelling,
}

impl Wire {
    /// What to call it in front of its author: its name, or else one such as `sun · radius`.
    pub fn label(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }

    /// The function that it is written in, if any.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// What identifies it in another version of its shader. Unlike a name such as `mainImage:14`, this
    /// stays the same until its own statement is edited, and never comes to mean another literal.
    pub fn anchor(&self) -> &str {
        self.anchor.as_deref().unwrap_or(&self.name)
    }

    /// Its anchor in a version of the shader that has `a - x` for `a + x` or the reverse, as a fit may
    /// write it. A value that was stored under this one counts with the opposite sign.
    pub fn turned_anchor(&self) -> Option<String> {
        let (statement, place) = self.anchor.as_ref()?.rsplit_once('/')?;
        Some(match place.strip_prefix('-') {
            Some(place) => format!("{statement}/{place}"),
            None => format!("{statement}/-{place}"),
        })
    }

    /// Whether the shader uses it as an integer.
    pub fn is_integer(&self) -> bool {
        self.spelling.is_integer
    }
}

/// Which part of a colour a wire is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum ColourChannel {
    Red,
    Green,
    Blue,
    Alpha,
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
    let mut namer = names::Namer::new(code, outline, &notes.definitions);
    let literals = literals::find(code, notes, language, &|token, sites| {
        let on_line = || marks.on_line(code.files.line_at(token.start)?.1);
        let mark = marks
            .on_number(token)
            .or_else(|| on_line().filter(|_| namer.is_declared(token, sites)));
        matches!(mark, Some(Mark::Fit(_)))
    });
    let needs = constants::Needs::new(code, outline, notes, language);
    let flow = Flow::new(code, outline);
    let paints = colours::find(&flow);
    let chooser = (!marks.any_fit()).then(|| Chooser::new(&flow, Helpers::new(&flow, &paints)));
    let (mut groups, mut columns) = (FxHashMap::default(), FxHashMap::default());

    let mut wires = Vec::with_capacity(literals.len());
    for literal in &literals {
        let parameter = Parameter::of(code, outline, &notes.hints, literal);
        let lines = (literal.line_starts.iter().copied()).chain(parameter.and_then(|it| it.line));
        let on_line = || lines.clone().find_map(|start| marks.on_line(start));
        let mark = marks.on_number(literal.token).or_else(on_line);
        let constant = match needs.of(literal) {
            Some(Reason::WholeExponent) if matches!(mark, Some(Mark::Fit(_))) => None,
            need => need,
        };
        let sites = literal.sites.iter().take(MOST_SITES);
        let exprs: Vec<Expr> = sites.filter_map(|site| flow.number(site.end - 1)).collect();
        let owner = namer.owner(literal);
        let is_declared = parameter.is_some_and(Parameter::is_colour);
        let paint = (exprs.iter().find_map(|expr| paints.get(&expr.id).copied()))
            .or_else(|| Paint::named(*exprs.first()?, namer.holder(literal)?, is_declared));
        let colour = paint.and_then(|paint| paint.channel);
        let (name, is_named) = namer.name(literal, colour.is_some());

        let uses =
            LazyCell::new(|| Vec::from_iter(exprs.iter().flat_map(|&expr| roles::uses(expr))));
        let (role, unit) = match paint {
            _ if literal.spelling.is_integer => (Role::Count, None),
            Some(paint) => (Role::Colour, Some(paint.full)),
            // The rows of a table all do the same, and there may be thousands.
            None if let Some(column) = exprs.first().and_then(|&expr| roles::column(expr)) => {
                *columns
                    .entry(column)
                    .or_insert_with(|| roles::role(0.5, &uses))
            }
            None => roles::role(literal.value, &uses),
        };
        let verdict = match (mark, &chooser, exprs.first()) {
            _ if constant == Some(Reason::Structural) => Verdict::Fixed(Reason::Structural),
            (Some(Mark::Fit(_)), ..) => Verdict::Knob,
            (Some(Mark::Fixed), ..) => Verdict::Fixed(Reason::MarkedFixed),
            (_, None, _) => Verdict::Fixed(Reason::Unmarked),
            _ if let Some(parameter) = parameter => parameter.verdict(literal.value, role, &uses),
            _ if let Some(reason) = constant => Verdict::Fixed(reason),
            (.., None) if literal.sites.is_empty() => Verdict::Fixed(Reason::Unused),
            (.., None) => Verdict::Knob,
            (_, Some(chooser), Some(&expr)) => chooser.verdict(&Candidate {
                value: literal.value,
                expr,
                uses: &uses,
                role,
                name: is_named.then_some(owner),
            }),
        };
        let (fixed, doubt) = match verdict {
            Verdict::Knob => (None, None),
            Verdict::Doubtful(doubt) => (None, Some(doubt)),
            Verdict::Fixed(reason) => (Some(reason), None),
        };
        let role = if fixed.is_some_and(Reason::is_structure) {
            Role::Structure
        } else {
            role
        };
        let range = match (mark, parameter) {
            (Some(Mark::Fit(Some(range))), _) => Some(range.clone()),
            _ => parameter.and_then(Parameter::range),
        };
        let next_group = groups.len();
        wires.push(Wire {
            name,
            is_named,
            line: literal.line,
            span: literal.span.clone(),
            value: literal.value,
            range,
            fixed,
            doubt,
            role,
            lifted: constant.is_none(),
            colour,
            group: *groups.entry(Group::of(code, literal)).or_insert(next_group),
            unit,
            is_light: paint.is_some_and(|paint| paint.is_light),
            is_uniform: parameter.is_some(),
            label: None,
            function: namer.function(literal).map(Box::from),
            anchor: None,
            spelling: literal.spelling.clone(),
        });
    }
    let contexts: Vec<&str> = literals
        .iter()
        .map(|literal| namer.context(literal))
        .collect();
    anchors::set(code, &literals, &contexts, &mut wires);
    labels::set(&flow, &namer, &literals, &mut wires);

    let mut sites = Vec::new();
    for (wire, literal) in literals.into_iter().enumerate() {
        sites.extend(
            literal
                .sites
                .into_iter()
                .map(|tokens| Site { tokens, wire }),
        );
    }
    sites.sort_unstable_by_key(|site| site.tokens.start);
    (wires, sites)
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
