//! The type of a uniform, and how values of that type are checked and spelled.

use std::ops::Range;

use super::values::Value;
use crate::source::edits::{Outlined, Piece};
use crate::source::files::Files;
use crate::source::lexer::{Token, TokenKind};
use crate::source::limits;
use crate::source::preprocess::evaluate;
use crate::source::vocabulary::{float_components, is_numeric_type, is_qualifier};

/// Structs within structs, and constants that are made of constants.
const DEPTH: usize = 16;

#[derive(Clone, Debug)]
pub(super) enum Shape {
    /// A scalar, a vector or a matrix, by the name of its type.
    Plain(String),
    Array(Box<Shape>, usize),
    Struct(String, Vec<(String, Shape)>),
}

/// The tokens of each scalar in a value, in order. One without any is zero.
pub(super) type Scalars = Vec<Vec<Token>>;

impl Shape {
    /// That of the type at `ty`, with the array sizes after it and at `size`. `None` if it holds
    /// anything but numbers, or is not understood, in which case the compiler has its say.
    pub fn of(shader: &Outlined, ty: usize, size: usize, depth: usize) -> Option<Self> {
        let Outlined { code, outline } = shader;
        let ty = ty + usize::from(code.is(ty, "struct"));
        let name = code.text(ty);
        let mut shape = Self::Plain(name.to_owned());
        if !is_numeric_type(name) {
            let mut structs = outline.structs.iter().filter(|_| depth < DEPTH);
            let found = structs.find(|found| code.is(found.name, name))?;
            let (mut members, mut count) = (Vec::new(), 0);
            for declaration in code.split(code.inside(found.body), ";") {
                let ty = (declaration.clone()).find(|&at| !is_qualifier(code.text(at)))?;
                let first = code
                    .subscripts(ty + 1)
                    .last()
                    .map_or(ty + 1, |at| code.skip(at));
                for member in code.split(first..declaration.end, ",") {
                    let shape = Self::of(shader, ty, member.start + 1, depth + 1)?;
                    count += shape.count().max(1);
                    members.push((code.text(member.start).to_owned(), shape));
                    if count > limits::UNIFORM_NUMBERS {
                        return None;
                    }
                }
            }
            shape = Self::Struct(name.to_owned(), members);
        }
        let sizes = Vec::from_iter(code.subscripts(size).chain(code.subscripts(ty + 1)));
        for &open in sizes.iter().take(limits::DIMENSIONS).rev() {
            let length = usize::try_from(integer(shader, code.inside(open))?).ok()?;
            shape = Self::Array(shape.into(), length);
        }
        (1..=limits::UNIFORM_NUMBERS)
            .contains(&shape.count())
            .then_some(shape)
    }

    /// How many scalars it holds.
    pub fn count(&self) -> usize {
        match self {
            Self::Plain(ty) => {
                float_components(ty.trim_start_matches(['i', 'u', 'b'])).unwrap_or(1)
            }
            Self::Array(element, length) => element.count().saturating_mul(*length),
            Self::Struct(_, members) => members.iter().map(|(_, shape)| shape.count()).sum(),
        }
    }

    /// Its name in GLSL.
    pub fn name(&self) -> String {
        match self {
            Self::Plain(name) | Self::Struct(name, _) => name.clone(),
            Self::Array(element, length) => {
                let element = element.name();
                let (name, sizes) = element.split_at(element.find('[').unwrap_or(element.len()));
                format!("{name}[{length}]{sizes}")
            }
        }
    }

    /// The scalars of `value`, or what is wrong with it.
    pub fn scalars(&self, value: &Value) -> Result<Scalars, String> {
        let ty = self.name();
        let mut scalars = Vec::new();
        match (self, value) {
            (Self::Struct(_, members), Value::Record(given)) => {
                let is_member = |name: &String| members.iter().any(|member| member.0 == *name);
                if let Some(name) = given.keys().find(|name| !is_member(name)) {
                    return Err(format!("`{ty}` has no member `{name}`"));
                }
                for (name, shape) in members {
                    scalars.extend(match given.get(name) {
                        Some(value) => shape.scalars(value)?,
                        None => vec![vec![]; shape.count()],
                    });
                }
            }
            (Self::Array(element, length), Value::List(items))
                if items.iter().all(|item| !matches!(item, Value::Scalar(_))) =>
            {
                if items.len() > *length {
                    return Err(format!("`{ty}` is given {} elements", items.len()));
                }
                for item in items {
                    scalars.extend(element.scalars(item)?);
                }
            }
            _ => {
                let not_numbers = || format!("`{ty}` takes numbers, alone or in lists");
                value.flatten(&mut scalars).ok_or_else(not_numbers)?;
                let (given, count) = (scalars.len(), self.count());
                let is_part = matches!(self, Self::Array(element, _)
                    if given < count && given % element.count() == 0);
                if given != count && !is_part {
                    let numbers = if count == 1 { "number" } else { "numbers" };
                    return Err(format!("`{ty}` holds {count} {numbers}, not {given}"));
                }
            }
        }
        scalars.resize(self.count(), vec![]);
        Ok(scalars)
    }

    /// Appends the constructor of a value. Only floats keep their tokens, and so become wires.
    pub fn construct(
        &self,
        files: &Files,
        scalars: &mut impl Iterator<Item = Vec<Token>>,
        pieces: &mut Vec<Piece>,
    ) -> Result<(), String> {
        pieces.push(format!("{}(", self.name()).into());
        let parts = match self {
            Self::Plain(_) => vec![self; self.count()],
            Self::Array(element, length) => vec![&**element; *length],
            Self::Struct(_, members) => members.iter().map(|(_, shape)| shape).collect(),
        };
        for (index, part) in parts.into_iter().enumerate() {
            pieces.extend((index > 0).then(|| ",".into()));
            match self {
                Self::Plain(ty) => {
                    pieces.extend(scalar(files, ty, scalars.next().unwrap_or_default())?);
                }
                _ => part.construct(files, scalars, pieces)?,
            }
        }
        pieces.push(")".into());
        Ok(())
    }

    /// A value as JSON, or as a flat list. `number` gives each float from its type, its index
    /// within that, and the name of the uniform or member that it is in.
    pub fn spell(
        &self,
        name: &str,
        as_json: bool,
        number: &dyn Fn(&str, usize, &str) -> f32,
    ) -> String {
        let (parts, brackets): (Vec<String>, _) = match self {
            Self::Plain(ty) => {
                let part = |index| match ty.as_bytes()[0] {
                    b'b' => "false".to_owned(),
                    b'i' | b'u' => "0".to_owned(),
                    _ => format!("{:?}", number(ty, index, name)),
                };
                let brackets = if self.count() > 1 { "[]" } else { "" };
                ((0..self.count()).map(part).collect(), brackets)
            }
            Self::Array(element, length) => {
                (vec![element.spell(name, as_json, number); *length], "[]")
            }
            Self::Struct(_, members) => {
                let part = |(name, shape): &(String, Shape)| match as_json {
                    true => format!("\"{name}\": {}", shape.spell(name, as_json, number)),
                    false => shape.spell(name, as_json, number),
                };
                (members.iter().map(part).collect(), "{}")
            }
        };
        let (open, close) = if as_json {
            brackets.split_at(brackets.len() / 2)
        } else {
            ("", "")
        };
        format!("{open}{}{close}", parts.join(", "))
    }
}

/// One argument for the constructor of `ty`.
fn scalar(files: &Files, ty: &str, tokens: Vec<Token>) -> Result<Vec<Piece>, String> {
    let text: String = tokens.iter().map(|&token| files.spelling(token)).collect();
    let number = text.parse::<f64>().ok();
    if tokens.is_empty() {
        Ok(vec!["0".into()])
    } else if number.is_some_and(|number| !(number as f32).is_finite()) {
        Err(format!("{text} is too large for a 32-bit float"))
    } else if float_components(ty).is_some() {
        // JSON and JavaScript have only one kind of number.
        let as_float = |token: Token| match token.kind {
            TokenKind::Int => Token {
                kind: TokenKind::Float,
                ..token
            },
            _ => token,
        };
        Ok(Vec::from_iter(
            tokens.into_iter().map(as_float).map(Piece::Token),
        ))
    } else {
        match number {
            Some(number) if ty.starts_with('b') => Ok(vec![(number != 0.0).to_string().into()]),
            Some(number) if number.fract() != 0.0 || number.abs() > u32::MAX.into() => {
                Err(format!("`{ty}` takes whole numbers of 32 bits, not {text}"))
            }
            Some(number) => Ok(vec![number.to_string().into()]),
            None => Ok(vec![text.into()]),
        }
    }
}

/// The value of a constant integer expression.
fn integer(shader: &Outlined, expression: Range<usize>) -> Option<i64> {
    const MOST_WORDS: usize = 1000;
    let Outlined { code, outline } = shader;
    let (mut pending, mut words) = (Vec::from_iter(expression.map(Ok).rev()), Vec::new());
    while let Some(next) = pending.pop() {
        match next.map(|at| (at, outline.referent(at))) {
            _ if words.len() + pending.len() > MOST_WORDS => return None,
            Ok((_, Some(constant))) => {
                let value = outline.variables[constant].value.clone()?;
                words.push("(");
                pending.push(Err(")"));
                pending.extend(value.map(Ok).rev());
            }
            Ok((at, None)) => words.push(code.text(at)),
            Err(bracket) => words.push(bracket),
        }
    }
    evaluate(&words)
}
