//! Labels for people, from the shader's own words: what a literal helps to draw, and how.

use rustc_hash::FxHashMap;

use super::literals::Literal;
use super::lookup::stem;
use super::names::{Namer, step};
use super::{Role, Wire};
use crate::source::code::Code;
use crate::source::flow::{Expr, Flow, Form};

/// How many lines above a statement a comment can be and still be about it.
const FARTHEST_COMMENT: usize = 12;
/// A comment with more words explains, and does not name.
const MOST_WORDS: usize = 3;
/// How many of the words around a literal are tried, to tell it from its like.
const MOST_HINTS: usize = 8;

/// What a wire might be called.
struct Wording<'a> {
    subject: &'a str,
    /// The plainest first. There is none for a wire with a name of its own.
    aspects: Vec<String>,
    /// The words around it, the nearest first.
    hints: Vec<&'a str>,
}

/// Labels each wire that has no name, or that shares it, as briefly as tells it from the others.
pub(super) fn set(flow: &Flow, namer: &Namer, literals: &[Literal], wires: &mut [Wire]) {
    let mut topics = FxHashMap::default();
    let mut wording = |index: usize| {
        let (literal, wire) = (&literals[index], &wires[index]);
        let line = literal.line_starts.first().copied();
        let topic = *(topics.entry(line)).or_insert_with(|| topic(flow.code, line?));
        Wording::new(flow, namer, (literal, wire), topic)
    };
    let wordings: Vec<Wording> = (0..wires.len()).map(&mut wording).collect();
    let mut labels: Vec<String> = wordings.iter().map(|wording| wording.label(0)).collect();
    for fullness in 1..=2 {
        for group in alike(&labels) {
            let fuller = Vec::from_iter(group.iter().map(|&at| wordings[at].label(fullness)));
            if fuller.iter().any(|label| *label != fuller[0]) {
                (group.into_iter().zip(fuller)).for_each(|(index, label)| labels[index] = label);
            }
        }
    }
    for place in 0..MOST_HINTS {
        for group in alike(&labels) {
            let hint = |index: usize| wordings[index].hints.get(place).copied();
            if group.iter().any(|&index| hint(index) != hint(group[0])) {
                for (index, hint) in group.iter().filter_map(|&at| Some((at, hint(at)?))) {
                    labels[index] = qualified(&labels[index], hint);
                }
            }
        }
    }
    // What is drawn several times in the same words is counted: `bubble 2 · radius`.
    for group in alike(&labels) {
        for (index, count) in group.into_iter().zip(1..) {
            labels[index] = qualified(&labels[index], &count.to_string());
        }
    }
    for (wire, label) in wires.iter_mut().zip(labels) {
        wire.label = Some(label).filter(|label| *label != wire.name);
    }
}

/// The label with one more word for its subject, unless it has that word.
fn qualified(label: &str, word: &str) -> String {
    match label.split_once(" · ") {
        _ if label.split([' ', '.']).any(|own| own == word) && word.parse::<usize>().is_err() => {
            label.into()
        }
        Some((subject, aspect)) => format!("{subject} {word} · {aspect}"),
        None => format!("{label} ({word})"),
    }
}

/// The groups of those that have one label.
fn alike(labels: &[String]) -> Vec<Vec<usize>> {
    let mut groups = FxHashMap::<&str, Vec<usize>>::default();
    for (index, label) in labels.iter().enumerate() {
        groups.entry(label).or_default().push(index);
    }
    groups
        .into_values()
        .filter(|group| group.len() > 1)
        .collect()
}

impl<'a> Wording<'a> {
    fn new(
        flow: &'a Flow,
        namer: &Namer<'a>,
        (literal, wire): (&Literal, &'a Wire),
        topic: Option<&'a str>,
    ) -> Self {
        let context = namer.context(literal);
        let expr = (literal.sites.first()).and_then(|site| flow.number(site.end - 1));
        let Some(expr) = expr.filter(|_| !wire.is_named) else {
            return Self {
                subject: stem(&wire.name),
                aspects: vec![],
                hints: vec![topic.unwrap_or(context), context],
            };
        };
        let value = expr
            .parent()
            .filter(|outer| outer.constructs())
            .unwrap_or(expr);
        let assigns = |outer: &Expr| matches!(outer.form(), Form::Assign { .. });
        let assignment = expr.ancestors().find(assigns);
        let assignment = assignment.filter(|_| !namer.is_in_macro(literal));
        // A variable that is set again and again, as the colour is, does not say what is being drawn.
        let is_telling = |assignment: &Expr| {
            let is_set_once = |variable| flow.writes(variable).len() == 1;
            assignment.variable().is_some_and(is_set_once) && assignment.word().len() > 2
        };
        let parameter = value.passed_as();
        let callee = parameter.and(value.parent()).map(Expr::word);
        let subject = (assignment.filter(is_telling).map(Expr::word))
            .or(topic)
            .or_else(|| mask(assignment?))
            .or(callee)
            .or(assignment.map(Expr::word))
            .unwrap_or(context);
        let parameter = parameter.map(|index| flow.code.text(flow.outline.variables[index].name));
        let aspects = match parameter.zip(callee) {
            Some((name, callee)) if name.len() > 1 || callee == subject => vec![name.into()],
            Some((letter, callee)) => vec![format!("{callee} {letter}")],
            None => aspects(value, wire.role),
        };
        let component = (literal.constructor(flow.code))
            .and_then(|open| step(flow.code, open, expr.position(), wire.role == Role::Colour));
        let component = component.unwrap_or_default();

        let mut hints = vec![
            topic.unwrap_or(subject),
            assignment.map_or(subject, Expr::word),
        ];
        hints.push(context);
        for outer in value
            .ancestors()
            .filter(|outer| !assigns(outer))
            .take(MOST_HINTS)
        {
            let beside = outer.operands().take(4).filter_map(word);
            hints.extend(beside.chain(word(outer).filter(|_| outer.form() == Form::Call)));
        }
        let mut seen = rustc_hash::FxHashSet::default();
        let near = hints.split_off(3);
        hints.extend(near.into_iter().filter(|&hint| seen.insert(hint)));
        Self {
            subject,
            aspects: aspects
                .into_iter()
                .map(|aspect| aspect + &component)
                .collect(),
            hints,
        }
    }

    fn label(&self, fullness: usize) -> String {
        match self.aspects.get(fullness).or(self.aspects.last()) {
            Some(aspect) => format!("{} · {aspect}", self.subject),
            None => self.subject.into(),
        }
    }
}

/// What a value may be called that is no function's argument, the plainest first.
fn aspects(value: Expr, role: Role) -> Vec<String> {
    let mut aspects = vec![role.to_string()];
    match (role, relation(value)) {
        (Role::Gain, _) if value.is_in(&["normalize"]) => aspects = vec!["direction".into()],
        (Role::Colour, Some((_, end @ ("from" | "to")))) => aspects.push(format!("{end} colour")),
        (Role::Colour, _) | (_, None) => {}
        (_, Some((other, what))) => {
            if matches!(role, Role::Gain | Role::Structure)
                || value.is_in(&super::roles::COMPARISONS)
            {
                aspects.clear();
            }
            let own = other.map_or(what.into(), |other| format!("{other} {what}"));
            let mut outer = value.ancestors().take(2).filter_map(relation);
            let outer = outer.find(|outer| !["base", "offset", "scale"].contains(&outer.1));
            let fuller = outer.map(|(_, outer)| format!("{own}, {outer}"));
            aspects.extend([own].into_iter().chain(fuller));
        }
    }
    aspects
}

/// The `sun` of `colour = mix(colour, gold, sun)`.
fn mask(assignment: Expr<'_>) -> Option<&str> {
    let blend = assignment
        .operand(0)
        .filter(|value| value.applies(&["mix"]))?;
    let weight = blend.operand(2)?;
    let is_name = |expr: &Expr| matches!(expr.form(), Form::Name(_)) && expr.word().len() > 2;
    weight.factors().into_iter().find(is_name).map(Expr::word)
}

/// A value's neighbour and what it does to that, as in `uv.x min` or `light power`.
fn relation(value: Expr) -> Option<(Option<String>, &'static str)> {
    let (parent, position) = (value.parent()?, value.position());
    let other = match parent.word() {
        "smoothstep" => parent.operand(2),
        "clamp" => parent.operand(0),
        "mix" => parent.operand(if position == 2 { 1 } else { 2 }),
        _ => value.sibling(),
    };
    let other = other.and_then(spelling);
    let what = match (parent.word(), position) {
        (">" | ">=", 1) | ("<" | "<=", 0) | ("max", _) | ("clamp", 1) => "min",
        ("<" | "<=", 1) | (">" | ">=", 0) | ("min", _) | ("clamp", 2) => "max",
        ("step", _) => "edge",
        ("smoothstep" | "mix", 0) => "from",
        ("smoothstep" | "mix", 1) => "to",
        ("mix", _) => "blend",
        ("pow", 1) => "power",
        ("mod", 1) => "period",
        ("*" | "/", _) => "scale",
        ("+" | "-", 0) => "base",
        ("+" | "-", _) => "offset",
        _ => return None,
    };
    Some((other, what))
}

/// The variable or function that an expression is mainly about, with its field if it is one.
fn spelling(expr: Expr) -> Option<String> {
    let main = main_part(expr)?;
    let field = main.parent().filter(|outer| outer.form() == Form::Field);
    Some(field.map_or(main.word().into(), |field| {
        format!("{}.{}", main.word(), field.word())
    }))
}

fn word(expr: Expr<'_>) -> Option<&str> {
    main_part(expr).map(Expr::word)
}

/// Built-in functions say little, but for waves, so they are seen through.
fn main_part(expr: Expr) -> Option<Expr> {
    let is_telling = |expr: &Expr| match expr.form() {
        Form::Name(_) => true,
        Form::Call => {
            expr.applies(&["sin", "cos"]) || expr.flow.results(expr.word()).next().is_some()
        }
        _ => false,
    };
    let is_fixed = |expr: Expr| expr.number().is_some();
    let inward = |expr: &Expr<'_>| expr.operands().position(|operand| !is_fixed(operand));
    let parts = std::iter::successors(Some(expr), |expr| expr.operand(inward(expr)?));
    parts.take(MOST_HINTS).find(is_telling)
}

/// What a comment calls the line at an offset: one at its end, or the nearest that heads its paragraph.
fn topic(code: &Code, line_start: usize) -> Option<&str> {
    let mut lines = code.files.lines_up_from(line_start).take(FARTHEST_COMMENT);
    let margin = |line: &str| line.len() - line.trim_start().len();
    let own = lines.next()?;
    let trailing = own
        .split_once("//")
        .and_then(|(_, comment)| phrase(comment));
    let mut narrowest = margin(own);
    let paragraph = lines.take_while(|line| !line.trim().is_empty());
    let mut heads = paragraph.filter(|line| {
        narrowest = narrowest.min(margin(line));
        margin(line) == narrowest && line.trim_start().starts_with("//")
    });
    trailing.or_else(|| phrase(heads.next()?))
}

/// The few words with which a comment begins, if they are a name. Marks and code are none.
fn phrase(comment: &str) -> Option<&str> {
    let head = comment.split([':', ',', '(', '.', '@']).next()?;
    let head = head.trim_matches(|letter: char| letter.is_whitespace() || "/-=*#".contains(letter));
    let is_article = |(first, _): &(&str, _)| ["the", "a", "an"].contains(&&*first.to_lowercase());
    let head = head
        .split_once(' ')
        .filter(is_article)
        .map_or(head, |split| split.1);
    let is_prose = head
        .chars()
        .all(|letter| letter.is_alphanumeric() || " -'".contains(letter));
    let is_name = (1..=MOST_WORDS).contains(&head.split_whitespace().count());
    (is_prose && is_name && !comment.contains([';', '{'])).then_some(head)
}
