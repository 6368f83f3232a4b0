//! Writes values back into a shader's bytes.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Wire;

/// What writing a wire has to mind.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Spelling {
    /// It is used as an integer, and must be written as one.
    pub is_integer: bool,
    /// A minus comes before it, as written or once macros expand, and would fuse with another.
    pub after_minus: bool,
    /// That minus is unary, and would be read as the sign of a number without one.
    pub after_negation: bool,
    /// It begins a term, so the operator before it can take its sign: `a - 1.2` and not `a + -1.2`.
    pub is_term: bool,
    /// Whether that operator now stands turned, with the number's sign left out.
    pub is_turned: bool,
    /// Its copies in repeated definitions of a macro, which must stay identical.
    pub repeats: Vec<Range<usize>>,
    pub unwritten: Option<Unwritten>,
}

/// What has to be written around a number that is not yet in its file.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Unwritten {
    /// Shared by the numbers that are written together.
    pub text: usize,
    pub before: String,
    pub after: String,
}

/// The bytes with each changed, finite value spliced in, and the wires as they stand in those bytes.
pub(in crate::source) fn write(
    bytes: &[u8],
    wires: &[Wire],
    values: &[f32],
) -> (Vec<u8>, Vec<Wire>) {
    let (bytes, mut written) = fill_blanks(bytes, wires, values);
    let bytes = &*bytes;
    let mut places: Vec<(&mut Range<usize>, Option<Number>)> = Vec::with_capacity(wires.len());
    for (index, wire) in written.iter_mut().enumerate() {
        let is_integer = wire.spelling.is_integer;
        let whole = |value: f32| value.round().clamp(-16_777_216.0, 16_777_216.0) + 0.0;
        let changed = (values.get(index))
            .map(|&value| if is_integer { whole(value) } else { value })
            .filter(|value| value.is_finite() && value.to_bits() != wire.value.to_bits());
        let number = changed.map(|value| {
            // A range is about the number as it is written, so one that has a range keeps its own sign.
            let turns = wire.spelling.is_term
                && value.is_sign_negative()
                && wire.range.is_none()
                && operator(&bytes[..wire.span.start]).is_some();
            let was_turned = std::mem::replace(&mut wire.spelling.is_turned, turns);
            let was_negative = wire.value.is_sign_negative() && !was_turned;
            let bracketed = match (was_negative, value.is_sign_negative() && !turns) {
                (false, true) => wire.spelling.after_minus,
                (true, false) => wire.spelling.after_negation,
                _ => false,
            };
            wire.value = value;
            wire.spelling.after_minus &= !bracketed;
            wire.spelling.after_negation &= !bracketed;
            Number {
                value: if turns { -value } else { value },
                turns_operator: turns != was_turned,
                bracketed,
                is_integer,
            }
        });
        places.extend(
            std::iter::once(&mut wire.span)
                .chain(&mut wire.spelling.repeats)
                .map(|span| (span, number)),
        );
    }
    places.sort_by_key(|(span, _)| span.start);

    let (mut output, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for (span, number) in places {
        output.extend(&bytes[copied..span.start]);
        copied = span.end;
        let old = &bytes[span.clone()];
        *span = match number {
            Some(number) => number.write(&mut output, old),
            None => append(&mut output, old),
        };
    }
    output.extend(&bytes[copied..]);
    (output, written)
}

/// Writes out, with their present values, the numbers that are not yet in the file. Those that take
/// the place of some text wait until one of them changes.
fn fill_blanks<'a>(bytes: &'a [u8], wires: &[Wire], values: &[f32]) -> (Cow<'a, [u8]>, Vec<Wire>) {
    let text_of = |wire: &Wire| Some(wire.spelling.unwritten.as_ref()?.text);
    let mut is_due = FxHashMap::default();
    for (index, wire) in wires.iter().enumerate() {
        if let Some(text) = text_of(wire) {
            let changes = values
                .get(index)
                .is_some_and(|&value| value.is_finite() && value != wire.value);
            *is_due.entry(text).or_insert(wire.span.is_empty()) |= changes;
        }
    }
    let mut wires = wires.to_vec();
    if !is_due.values().any(|&is_due| is_due) {
        return (bytes.into(), wires);
    }
    let mut places = Vec::new();
    for Wire {
        span,
        spelling,
        value,
        ..
    } in &mut wires
    {
        let around = spelling.unwritten.take_if(|around| is_due[&around.text]);
        places.push((span, around.map(|around| (around, *value))));
        places.extend(spelling.repeats.iter_mut().map(|span| (span, None)));
    }
    places.sort_by_key(|(span, _)| span.start);
    let (mut output, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for (span, new) in places {
        output.extend(&bytes[copied..span.start]);
        copied = span.end;
        *span = match new {
            None => append(&mut output, &bytes[span.clone()]),
            Some((around, value)) => {
                output.extend(around.before.bytes());
                let number = append(&mut output, format!("{value:?}").as_bytes());
                output.extend(around.after.bytes());
                number
            }
        };
    }
    output.extend(&bytes[copied..]);
    (output.into(), wires)
}

#[derive(Clone, Copy)]
struct Number {
    value: f32,
    turns_operator: bool,
    bracketed: bool,
    is_integer: bool,
}

impl Number {
    /// Writes this in place of the literal `old`, and gives its span.
    fn write(self, output: &mut Vec<u8>, old: &[u8]) -> Range<usize> {
        if let Some(at) = operator(output).filter(|_| self.turns_operator) {
            output[at] = if output[at] == b'+' { b'-' } else { b'+' };
        }
        // As in `return.5` and `return-1.`, where a digit would join the word.
        let joins_word = matches!(old, [b'.' | b'-', ..]) && ends_in_word(output);
        if joins_word && self.value.is_sign_positive() {
            output.push(b' ');
        }
        let is_hexadecimal = old.iter().any(|byte| byte.eq_ignore_ascii_case(&b'x'));
        let suffix = old
            .last()
            .filter(|byte| byte.eq_ignore_ascii_case(&b'f') && !is_hexadecimal);
        // `Debug` gives the shortest digits that read back the same, always with a point or an exponent.
        let mut text = match self.is_integer {
            true => self.value.to_string().into_bytes(),
            false => format!("{:?}", self.value).into_bytes(),
        };
        text.extend(suffix);
        output.extend(self.bracketed.then_some(b'('));
        let span = append(output, &text);
        output.extend(self.bracketed.then_some(b')'));
        span
    }
}

/// Where the sign is of the `+`, `-`, `+=` or `-=` with which some bytes end.
fn operator(bytes: &[u8]) -> Option<usize> {
    match bytes.trim_ascii_end() {
        [before @ .., b'+' | b'-', b'='] | [before @ .., b'+' | b'-'] => Some(before.len()),
        _ => None,
    }
}

/// The `n` of a JSON string's `\n` is no word.
fn ends_in_word(bytes: &[u8]) -> bool {
    match bytes {
        [.., b'\\', _] | [] => false,
        [.., last] => last.is_ascii_alphanumeric() || *last == b'_',
    }
}

fn append(output: &mut Vec<u8>, bytes: &[u8]) -> Range<usize> {
    output.extend(bytes);
    output.len() - bytes.len()..output.len()
}
