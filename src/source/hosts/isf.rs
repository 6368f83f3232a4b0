//! Interactive Shader Format: a JSON comment that lists the inputs, then GLSL with a `main`.
//!
//! Where the specification is silent, this follows VVISF, its authors' implementation.

use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Host, Stage, Words, targets};
use crate::source::Form;
use crate::source::diagnostic::Diagnostic;
use crate::source::files::{Files, span_within, text_of};
use crate::source::lexer::{Language, Token};
use crate::source::preprocess::read_limited;
use crate::source::uniforms::{Blank, Hint, comments};
use crate::source::vocabulary::float_components;

const DECLARATIONS: &str = "
uniform vec2 RENDERSIZE; uniform float TIME, TIMEDELTA; uniform vec4 DATE; uniform int FRAMEINDEX;
in vec2 isf_FragNormCoord;
";

/// Older GLSL has no `texture`, so a shader may have its own.
const MACROS: &str = "
#define vv_FragNormCoord isf_FragNormCoord
#define IMG_SIZE(image) vec2(textureSize(image, 0))
#define IMG_NORM_PIXEL(image, at) texture2D(image, at)
#define IMG_PIXEL(image, at) texture2D(image, (at) / IMG_SIZE(image))
#define IMG_THIS_NORM_PIXEL(image) texture2D(image, isf_FragNormCoord)
#define IMG_THIS_PIXEL(image) texture2D(image, isf_FragNormCoord)
";

const VERTEX: &str = "
#define vv_vertShaderInit isf_vertShaderInit
out vec2 isf_FragNormCoord;
void isf_vertShaderInit() { gl_Position = gl_Vertex; isf_FragNormCoord = gl_MultiTexCoord0.xy; }
";

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Json<'a> {
    #[serde(borrow, default)]
    inputs: Vec<&'a RawValue>,
    #[serde(default)]
    passes: Vec<Map<String, Value>>,
    #[serde(default)]
    imported: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Input<'a> {
    name: String,
    #[serde(rename = "TYPE")]
    kind: String,
    #[serde(borrow)]
    default: Option<&'a RawValue>,
    #[serde(borrow)]
    min: Option<&'a RawValue>,
    #[serde(borrow)]
    max: Option<&'a RawValue>,
}

/// `path` is the shader's own, beside which its vertex shader may lie.
pub(super) fn host(
    files: &mut Files,
    span: Range<usize>,
    path: Option<&Path>,
) -> Result<Option<Host>, Diagnostic> {
    let Some(comment) = files
        .lex(span.clone(), Language::Glsl)
        .take_while(|token| !token.is_code())
        .find(|&token| {
            let inside = files.spelling(token).strip_prefix("/*").unwrap_or("");
            let after_brace = inside.trim_start().strip_prefix('{').unwrap_or("");
            after_brace.trim_start().starts_with(['"', '}'])
        })
    else {
        return Ok(None);
    };
    let needs_unsigned = Words::of(files.text(span)).has("uint");
    let text = files.spelling(comment).to_owned();
    let fault = |files: &Files, cause: String| files.fault_at(comment.span(), cause);
    let json: Json = serde_json::from_str(text[2..].trim_end_matches("*/"))
        .map_err(|cause| fault(files, format!("this ISF header is not valid: {cause}")))?;
    let default_of = |name: &str| {
        let mut inputs =
            (json.inputs.iter()).filter_map(|raw| serde_json::from_str(raw.get()).ok());
        let input: Input = inputs.find(|input: &Input| input.name == name)?;
        input.default?.get().trim_matches('"').parse().ok()
    };
    let targets = targets::of_isf(&json.passes, default_of).map_err(|cause| fault(files, cause))?;
    let samplers = targets.iter().filter_map(|target| target.sampler.clone());
    let mut images = Vec::from_iter(std::collections::BTreeSet::from_iter(samplers));

    let mut host = Host {
        sampling: super::clamped(false),
        leaves_zero: true,
        targets,
        ..Host::plain(Form::Isf)
    };
    let span = |raw: &RawValue| {
        let Range { start, end } = span_within(&text, raw.get().trim_matches('"'));
        comment.start + start..comment.start + end
    };
    for raw in json.inputs {
        let input: Input = serde_json::from_str(raw.get()).map_err(|cause| {
            files.fault_at(span(raw), format!("this input is not valid: {cause}"))
        })?;
        let ty = match input.kind.as_str() {
            "float" => "float",
            "point2D" => "vec2",
            "color" => "vec4",
            "long" => "int",
            "bool" | "event" => "bool",
            "image" | "audio" | "audioFFT" => {
                images.push(input.name);
                continue;
            }
            other => {
                let name = &input.name;
                let cause = format!("the input \"{name}\" has the unknown type \"{other}\"");
                return Err(fault(files, cause));
            }
        };
        let spans = [input.min, input.max, input.default].map(|value| value.map(span));
        declare(files, &mut host, &input, ty, spans, span(raw).start + 1);
    }
    match json.imported {
        Value::Object(by_name) => images.extend(by_name.into_iter().map(|(name, _)| name)),
        Value::Array(list) => {
            images.extend(
                list.iter()
                    .filter_map(|image| Some(image["NAME"].as_str()?.into())),
            );
        }
        _ => {}
    }

    let mut macros = MACROS.to_owned();
    // Hosts compile a shader that needs it as GLSL 4.10, in which an `int` converts to a `uint`.
    if needs_unsigned {
        macros += "#version 410\n";
    }
    for image in images {
        host.header
            .extend(files.invent(&format!("uniform sampler2D {image};")));
        // The rectangle is in pixels, as for the rectangle textures that such shaders were written for.
        macros += &format!(
            "#define _{image}_imgRect vec4(0, 0, IMG_SIZE({image}))
            #define _{image}_imgSize IMG_SIZE({image})
            #define _{image}_flip false
            "
        );
    }
    let stage = |own: &str| Stage {
        prelude: macros.clone() + own,
        ..Stage::default()
    };
    (host.fragment, host.vertex) = (stage(DECLARATIONS), stage(VERTEX));
    let beside = path
        .iter()
        .flat_map(|path| ["vs", "vert"].map(|ending| path.with_extension(ending)));
    if let Some(vertex) = beside
        .into_iter()
        .find(|vertex| vertex.is_file() && Some(&**vertex) != path)
    {
        let name = vertex.display().to_string();
        let unread = |cause| Diagnostic::of_file(&name, cause);
        let bytes = read_limited(&vertex).map_err(unread)?;
        host.vertex_text = Some(files.add_included(&name, &text_of(&bytes).map_err(unread)?));
    }
    Ok(Some(host))
}

/// Declares an input, given the spans of its `MIN`, `MAX` and `DEFAULT`, and the offset after its brace.
fn declare(
    files: &mut Files,
    host: &mut Host,
    input: &Input,
    ty: &str,
    spans: [Option<Range<usize>>; 3],
    inside: usize,
) {
    let [lows, highs, default] = spans.clone().map(|span| {
        let tokens = files.lex(span.unwrap_or_default(), Language::Glsl);
        Vec::from_iter(tokens.filter(|token| token.is_code()))
    });
    let ranges = comments::ranges(
        &comments::numbers(files, &lows),
        &comments::numbers(files, &highs),
    );
    let mut values: Vec<Token> = comments::values(files, &default).unwrap_or_default().into();
    let first = comments::numbers(files, &values).first().copied();
    let is_unset = values.is_empty();
    // The place of a `DEFAULT` that is of no use, or else one for a new one.
    let blank = |is_first: bool| Blank {
        span: spans[2].clone().unwrap_or(inside..inside),
        before: (if is_first { " \"DEFAULT\": " } else { "" }).into(),
        after: (if is_first { "," } else { "" }).into(),
        is_json: false,
    };
    match (float_components(ty), first, ranges.first()) {
        (None, None, _) if is_unset => {
            values = files.invent(if input.kind == "bool" { "1" } else { "0" })
        }
        (None, Some(number), _) => values = files.invent(&(number as i32).to_string()),
        (Some(count), ..) if is_unset => {
            let middle = |index: usize| match ranges.get(index) {
                Some(range) => range.start().midpoint(*range.end()),
                None if count == 1 => 0.5,
                None => 0.0,
            };
            let start = Vec::from_iter((0..count).map(|index| format!("{:?}", middle(index))));
            let mut blank = blank(spans[2].is_none());
            if count > 1 {
                blank.before.push('[');
                blank.after.insert(0, ']');
            }
            values = blank.tokens(files, &start.join(", "));
        }
        (Some(1), Some(number), Some(range)) if !range.contains(&number) => {
            let clamped = number.clamp(*range.start(), *range.end());
            values = blank(false).tokens(files, &format!("{clamped:?}"));
        }
        _ => {}
    }
    let name = &input.name;
    host.header
        .extend(files.invent(&format!("uniform {ty} {name} = {ty}(")));
    host.header.extend(values);
    host.header.extend(files.invent(");"));
    let hint = Hint {
        ranges,
        is_colour: input.kind == "color",
        is_unset,
        ..Hint::default()
    };
    host.hints.insert(name.clone(), hint);
}
