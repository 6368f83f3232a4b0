//! A three.js shader as JavaScript has it: `uniforms`, `defines`, and two shaders in template strings.

use std::ops::Range;

use super::{Host, three};
use crate::source::diagnostic::Diagnostic;
use crate::source::files::Files;
use crate::source::lexer::{Language, Token, TokenKind};
use crate::source::uniforms::{Blank, Entry, Value};

/// Arrays within arrays.
const DEPTH: usize = 8;

pub(super) fn host(files: &mut Files, span: Range<usize>) -> Result<Option<Host>, Diagnostic> {
    if !files.text(span.clone()).contains("fragmentShader") {
        return Ok(None);
    }
    let tokens = files.lex(span.clone(), Language::Glsl);
    let tokens = Vec::from_iter(tokens.filter(|token| token.is_code()));
    let template = |name: &str| {
        let mut texts = values_of(files, &tokens, name, "`").map(|rest| {
            let rest = rest[0].end..span.end;
            let length = files.text(rest.clone()).find('`').unwrap_or(rest.len());
            rest.start..rest.start + length
        });
        (texts.next(), texts.count())
    };
    let ((Some(fragment), others), (vertex, _)) =
        (template("fragmentShader"), template("vertexShader"))
    else {
        return Ok(None);
    };
    if others > 0 {
        let cause = format!(
            "this module holds {} shaders: copy one to a file of its own",
            others + 1
        );
        return Err(files.fault(cause));
    }
    let mut host = Host {
        fragment_text: Some(fragment),
        vertex_text: vertex,
        leaves_zero: true,
        ..three::material()
    };
    let object = |files: &Files, name| {
        let object = values_of(files, &tokens, name, "{").next();
        object.map_or(vec![], |object| members(files, object))
    };
    for (name, value) in object(files, "defines") {
        let text = files.text(value[0].start..value[value.len() - 1].end);
        if text != "false" {
            let definition = format!("#define {name} {}\n", text.trim_matches(['\'', '"']));
            host.fragment.prelude += &definition;
            host.vertex.prelude += &definition;
        }
    }
    for (name, uniform) in object(files, "uniforms") {
        let written = members(files, uniform)
            .into_iter()
            .find(|(key, _)| key == "value");
        let Some((_, written)) = written else {
            continue;
        };
        if let Some(value) = value(files, written, 0) {
            host.hints.entry(name.clone()).or_default().is_colour = is_colour(files, written);
            let span = written[0].span();
            host.defaults.insert(name, Entry { value, span });
        }
    }
    Ok(Some(host))
}

/// The tokens from `open` on, wherever that starts the value of a property or variable called `name`.
fn values_of<'t>(
    files: &Files,
    tokens: &'t [Token],
    name: &str,
    open: &str,
) -> impl Iterator<Item = &'t [Token]> {
    let is_start = move |&at: &usize| {
        let [own, sign, first] = [at - 2, at - 1, at].map(|at| files.spelling(tokens[at]));
        own == name && matches!(sign, ":" | "=") && first == open
    };
    (2..tokens.len()).filter(is_start).map(|at| &tokens[at..])
}

/// What lies between the commas of the bracket that `tokens` start with.
fn items<'t>(files: &Files, tokens: &'t [Token]) -> Vec<&'t [Token]> {
    let (mut items, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, &token) in tokens.iter().enumerate() {
        let text = files.spelling(token);
        depth +=
            i32::from(matches!(text, "(" | "[" | "{")) - i32::from(matches!(text, ")" | "]" | "}"));
        if depth <= 0 || depth == 1 && text == "," {
            items.extend((start < at).then(|| &tokens[start..at]));
            start = at + 1;
        }
        if depth <= 0 {
            break;
        }
    }
    items
}

/// The keys and values of the object that `tokens` start with.
fn members<'t>(files: &Files, tokens: &'t [Token]) -> Vec<(String, &'t [Token])> {
    let member = |item: &'t [Token]| {
        let colon = item
            .iter()
            .position(|&token| files.spelling(token) == ":")?;
        let key = files.text(item[0].start..item[colon].start).trim();
        let value = Some(&item[colon + 1..]).filter(|value| !value.is_empty())?;
        Some((key.trim_matches(['\'', '"']).to_owned(), value))
    };
    items(files, tokens)
        .into_iter()
        .filter_map(member)
        .collect()
}

fn is_colour(files: &Files, tokens: &[Token]) -> bool {
    tokens.iter().any(|&token| files.spelling(token) == "Color")
}

/// `None` for what only running the module can tell, such as a variable, and for `null`.
fn value(files: &mut Files, tokens: &[Token], depth: usize) -> Option<Value> {
    let list = |files: &mut Files, items: Vec<&[Token]>| {
        let values = items.into_iter().map(|item| value(files, item, depth + 1));
        values.collect::<Option<_>>().map(Value::List)
    };
    match files.spelling(tokens[0]) {
        _ if depth > DEPTH => None,
        "[" => list(files, items(files, tokens)),
        "{" => {
            let members = members(files, tokens).into_iter();
            let members = members.map(|(name, item)| Some((name, value(files, item, depth + 1)?)));
            members.collect::<Option<_>>().map(Value::Record)
        }
        "new" => {
            let open = tokens
                .iter()
                .position(|&token| files.spelling(token) == "(")?;
            let (class, arguments) = (
                files.spelling(tokens[open - 1]),
                items(files, &tokens[open..]),
            );
            match (class, arguments.as_slice()) {
                ("Color", [hex]) => colour(files, hex[0].start..hex[hex.len() - 1].end),
                ("Color" | "Vector2" | "Vector3" | "Vector4", [_, _, ..]) => list(files, arguments),
                _ => None,
            }
        }
        _ => arithmetic(files, tokens),
    }
}

/// A colour in hexadecimal is sRGB, and the shader gets it as linear light. A fit writes that in its place.
fn colour(files: &mut Files, span: Range<usize>) -> Option<Value> {
    let text = files.text(span.clone()).trim_matches(['\'', '"']);
    let digits = text
        .strip_prefix("0x")
        .or(text.strip_prefix('#').filter(|digits| digits.len() == 6))?;
    let [_, channels @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    let light = channels.map(|level| match f32::from(level) / 255.0 {
        dark @ ..0.04045 => format!("{:?}", dark / 12.92),
        bright => format!("{:?}", ((bright + 0.055) / 1.055).powf(2.4)),
    });
    let blank = Blank {
        span,
        before: String::new(),
        after: String::new(),
        is_json: false,
    };
    Some(blank.fill(files, &light.join(", ")))
}

/// Sums and products of numbers and π mean the same in GLSL.
fn arithmetic(files: &mut Files, mut tokens: &[Token]) -> Option<Value> {
    let mut kept = Vec::new();
    while let Some(&token) = tokens.split_off_first() {
        let text = files.spelling(token);
        if text == "Math" && files.spelling(*tokens.split_off(..2)?.last()?) == "PI" {
            kept.extend(files.invent("3.14159265358979"));
        } else if token.kind == TokenKind::Int && text.contains(['x', 'X']) {
            return None;
        } else if token.is_number()
            || ["true", "false", "+", "-", "*", "/", "(", ")"].contains(&text)
        {
            kept.push(token);
        } else {
            return None;
        }
    }
    Some(Value::Scalar(kept))
}
