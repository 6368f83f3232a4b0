//! Gives each uniform its value, as in `uniform T name = T(values);`.
//!
//! The values are the very tokens of a JSON file, a header or a comment. From there on they are
//! literals like any other, and are written back in place. A uniform that has none is one of the
//! `inputs`, or else gets a [`Blank`], which a fit fills in.

pub(super) mod comments;
mod inputs;
mod shape;
mod values;

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use self::comments::Remark;
pub(crate) use self::inputs::{Declared, Input};
use self::shape::Shape;
pub(super) use self::values::{Entry, Value, Values};
use super::diagnostic::Diagnostic;
use super::edits::{Edits, Outlined, Piece};
use super::files::Files;
use super::forms::Sampling;
use super::lexer::{Language, Token};
use super::limits;
use super::vocabulary::float_components;

/// What a shader or its host says of a uniform besides its type and its value.
#[derive(Debug, Default)]
pub(super) struct Hint {
    /// One for each component, or one for all, or none.
    pub ranges: Vec<RangeInclusive<f32>>,
    pub is_colour: bool,
    /// How a texture is read, and its colour while no picture is bound.
    pub texture: Option<(Sampling, [u8; 4])>,
    /// The components that the host gives it when nothing else does, and where it reads others.
    pub unset: Option<(Vec<f32>, Blank)>,
    /// Whether its value is not the author's, but only a start.
    pub is_unset: bool,
    /// Whether it has a value, but tells of the screen rather than of the design.
    pub is_of_screen: bool,
}

/// By the uniforms' names.
pub(super) type Hints = FxHashMap<String, Hint>;

/// A place where a value can be written, in place of `span` and between two texts.
#[derive(Clone, Debug)]
pub(super) struct Blank {
    pub span: Range<usize>,
    pub before: String,
    pub after: String,
    /// Whether the value is spelled as JSON, or as a flat list.
    pub is_json: bool,
}

impl Blank {
    /// The value that `text` spells. Its numbers count as standing here, though they are not yet written.
    pub fn fill(self, files: &mut Files, text: &str) -> Value {
        let is_json = self.is_json;
        let tokens = self.tokens(files, text);
        match tokens.first().zip(tokens.last()).filter(|_| is_json) {
            Some((first, last)) => Value::of_json(files, first.start..last.end),
            None => Value::of_list(files, &tokens),
        }
    }

    /// The same as tokens.
    pub fn tokens(self, files: &mut Files, text: &str) -> Vec<Token> {
        let whole = [&self.before, text, &self.after].concat();
        let start = files.add_unwritten(self.span, &whole).start + self.before.len();
        Vec::from_iter(files.lex(start..start + text.len(), Language::Glsl))
    }
}

/// What comes from outside a shader's code.
pub(super) struct Given<'a> {
    pub file: Option<&'a Values>,
    /// Those that the host holds, which count where the file has none.
    pub defaults: &'a BTreeMap<String, Entry>,
    /// Whether a shader can count on zero for a uniform that nothing sets.
    pub leaves_zero: bool,
}

pub(super) fn supply(
    mut shader: Outlined,
    given: &Given,
    hints: &mut Hints,
    warnings: &mut Vec<String>,
) -> Result<Outlined, Diagnostic> {
    let declared = Declared::new(&shader.code, &shader.outline);
    let file = given.file.iter().flat_map(|file| file.entries.keys());
    let spare = file.filter(|name| !declared.uniforms.contains_key(name.as_str()));
    if let Some(names) = listed(spare) {
        warnings.push(format!(
            "the values file has {names}, which the shader does not declare"
        ));
    }
    let uniforms: Vec<_> = (shader.outline.variables.iter().enumerate())
        .filter(|(_, found)| {
            let uniform = declared.uniforms.get(shader.code.text(found.name));
            uniform.is_some_and(|uniform| uniform.name == found.name)
        })
        .map(|(index, uniform)| (index, declared.input(uniform)))
        .collect();

    // An app that sets some uniforms leaves the others at zero.
    let is_zero = given.leaves_zero || given.file.is_some_and(|file| !file.entries.is_empty());
    let (mut edits, mut numbers) = (Edits::default(), 0);
    let (mut unset, mut unwritten) = (Vec::new(), 0);
    for (index, input) in uniforms {
        let (code, uniform) = (&shader.code, &shader.outline.variables[index]);
        let (name, place) = (code.text(uniform.name).to_owned(), uniform.name);
        let initialiser = uniform.size.end..uniform.end;
        let remark = Remark::on(code, uniform);
        let hint = hints.entry(name.clone()).or_default();
        if let Some(range) = remark.as_ref().and_then(|remark| remark.range.clone()) {
            hint.ranges = vec![range];
        }
        let entry = given.file.and_then(|file| file.entries.get(&name));
        let entry = entry.or(given.defaults.get(&name));
        let is_resolution = name.to_lowercase().ends_with("resolution") && input.is_some();
        hint.is_of_screen = entry.is_some() && (is_resolution || input == Some(Input::One));
        let needs_none = remark.is_none() && (uniform.uses.is_empty() || input.is_some());
        if entry.is_none() && (uniform.value.is_some() || needs_none) {
            continue;
        }
        let Some(shape) = Shape::of(&shader, uniform.ty.start, uniform.size.start, 0) else {
            continue;
        };
        numbers += shape.count();
        if numbers > limits::UNIFORM_NUMBERS {
            let limit = limits::UNIFORM_NUMBERS;
            return Err(code.fault_at(
                place,
                format!("the uniforms may hold at most {limit} numbers"),
            ));
        }

        let (value, span) = match (entry, remark, &shape) {
            (Some(entry), ..) => (entry.value.clone(), entry.span.clone()),
            // As in a constructor, one number may stand for all.
            (None, Some(remark), Shape::Plain(ty)) => {
                let values = remark.values.into_iter().map(Piece::Token);
                let open = [format!("= {ty}(").into()];
                edits.splice(
                    initialiser,
                    open.into_iter().chain(values).chain([")".into()]),
                );
                continue;
            }
            (None, Some(remark), _) => (
                Value::of_list(&code.files, &remark.values),
                code.tokens[place].span(),
            ),
            (None, None, _) => {
                let (start, own) = hint.unset.take().unzip();
                let blank = match (given.file, own) {
                    (Some(file), _) => file.blank(&name, unwritten == 0),
                    (None, Some(blank)) => blank,
                    (None, None) => Remark::blank(code, uniform),
                };
                let number = |ty: &str, index: usize, name: &str| match &start {
                    Some(start) => start.get(index).copied().unwrap_or_default(),
                    None if is_zero => 0.0,
                    None => guess(ty, index, name),
                };
                let value = shape.spell(&name, blank.is_json, &number);
                let span = code.tokens[place].span();
                unwritten += usize::from(value.contains('.'));
                hint.is_unset = true;
                let is_the_hosts = start.is_some() || shape.name().starts_with("sf_");
                unset.extend((!is_the_hosts).then(|| name.clone()));
                (blank.fill(&mut shader.code.files, &value), span)
            }
        };
        let (files, mut pieces) = (&shader.code.files, vec!["=".into()]);
        (shape.scalars(&value))
            .and_then(|scalars| shape.construct(files, &mut scalars.into_iter(), &mut pieces))
            .map_err(|cause| {
                files.fault_at(span, format!("the value of `{name}` is wrong: {cause}"))
            })?;
        edits.splice(initialiser, pieces);
    }
    if let Some(names) = listed(unset.iter()) {
        let start = if is_zero { "zero" } else { "a guess" };
        warnings.push(format!(
            "nothing sets {names}, so {start} stands in: write a value as `// = 0.5`, or give a values file"
        ));
    }
    shader.edited(edits)
}

/// Where a fit starts a float that nothing sets: it should neither hide a shape nor divide by zero.
fn guess(ty: &str, index: usize, name: &str) -> f32 {
    let name = name.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if let Some(columns) = ty
        .strip_prefix("mat")
        .map(|sides| sides.as_bytes()[0] - b'0')
    {
        let rows = float_components(ty).unwrap_or(1) / usize::from(columns);
        f32::from(index / rows == index % rows)
    } else if index == 3 || has(&["scale", "zoom", "ratio", "opacity", "alpha", "gamma"]) {
        1.0
    } else if has(&["offset", "angle", "rotation", "phase", "shift"]) {
        0.0
    } else {
        0.5
    }
}

/// The names in quotes, if there are any.
fn listed<'a>(names: impl Iterator<Item = &'a String>) -> Option<String> {
    let quoted = Vec::from_iter(names.map(|name| format!("`{}`", name.escape_debug())));
    (!quoted.is_empty()).then(|| quoted.join(", "))
}
