//! Interactive Shader Format: a JSON comment that lists the inputs, then GLSL with a `main`.

use std::ops::Range;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::parameters::{self, Parameter};
use super::span_within;
use crate::source::diagnostic::Diagnostic;
use crate::source::files::Files;
use crate::source::lexer::{Language, Token};
use crate::source::preprocess::Preprocessor;

const BUILT_INS: &str = "
uniform vec2 RENDERSIZE; uniform float TIME, TIMEDELTA; uniform vec4 DATE; uniform int FRAMEINDEX;
const int PASSINDEX = 0;
in vec2 isf_FragNormCoord;
#define vv_FragNormCoord isf_FragNormCoord
#define IMG_SIZE(image) vec2(textureSize(image, 0))
#define IMG_NORM_PIXEL(image, at) texture(image, at)
#define IMG_PIXEL(image, at) texture(image, (at) / IMG_SIZE(image))
#define IMG_THIS_NORM_PIXEL(image) texture(image, isf_FragNormCoord)
#define IMG_THIS_PIXEL(image) texture(image, isf_FragNormCoord)
";

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Json<'a> {
    #[serde(borrow, default)]
    inputs: Vec<Input<'a>>,
    #[serde(default)]
    passes: Vec<Map<String, Value>>,
    #[serde(default)]
    imported: Value,
    #[serde(rename = "PERSISTENT_BUFFERS")]
    persistent_buffers: Option<IgnoredAny>,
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

pub(super) struct Header {
    parameters: Vec<Parameter>,
    images: Vec<String>,
}

impl Header {
    pub fn declare(self, preprocessor: &mut Preprocessor) -> Result<(), Diagnostic> {
        for parameter in self.parameters {
            preprocessor.declare(parameter);
        }
        for image in self.images {
            preprocessor.read_invented(&format!("uniform sampler2D {image};"))?;
        }
        preprocessor.read_invented(BUILT_INS)
    }
}

/// The header of the file at `span`, if it has one.
pub(super) fn header(files: &mut Files, span: Range<usize>) -> Result<Option<Header>, Diagnostic> {
    let Some(comment) = files
        .lex(span, Language::Glsl)
        .take_while(|token| !token.is_code())
        .find(|&token| {
            let inside = files.spelling(token).strip_prefix("/*").unwrap_or("");
            let after_brace = inside.trim_start().strip_prefix('{').unwrap_or("");
            after_brace.trim_start().starts_with(['"', '}'])
        })
    else {
        return Ok(None);
    };
    let text = files.spelling(comment).to_owned();
    let fault = |files: &Files, cause: String| files.fault_at(comment.span(), cause);
    let json: Json = serde_json::from_str(text[2..].trim_end_matches("*/"))
        .map_err(|cause| fault(files, format!("this ISF header is not valid: {cause}")))?;
    if json.passes.len() > 1
        || json.passes.iter().any(|pass| pass.contains_key("TARGET"))
        || json.persistent_buffers.is_some()
    {
        return Err(fault(
            files,
            "this shader has several passes or a buffer, and only a single pass can be fitted"
                .into(),
        ));
    }

    let tokens = |files: &Files, value: Option<&RawValue>| -> Vec<Token> {
        let Range { start, end } = value.map_or(0..0, |value| {
            span_within(&text, value.get().trim_matches('"'))
        });
        files
            .lex(comment.start + start..comment.start + end, Language::Glsl)
            .filter(|token| token.is_code())
            .collect()
    };
    let mut header = Header {
        parameters: Vec::new(),
        images: Vec::new(),
    };
    for input in json.inputs {
        let ty = match input.kind.as_str() {
            "float" => "float",
            "point2D" => "vec2",
            "color" => "vec4",
            "long" => "int",
            "bool" | "event" => "bool",
            "image" | "audio" | "audioFFT" => {
                header.images.push(input.name);
                continue;
            }
            other => {
                return Err(fault(
                    files,
                    format!(
                        "the input \"{}\" has the unknown type \"{other}\"",
                        input.name
                    ),
                ));
            }
        };
        let [lows, highs] =
            [input.min, input.max].map(|bound| parameters::numbers(files, &tokens(files, bound)));
        let default = tokens(files, input.default);
        let values = parameters::values(files, &default).unwrap_or_default();
        let name = files.invent(&input.name);
        header.parameters.push(Parameter {
            ranges: parameters::ranges(&lows, &highs),
            is_colour: input.kind == "color",
            ..Parameter::new(files, ty, &name, values)
        });
    }
    match json.imported {
        Value::Object(by_name) => header
            .images
            .extend(by_name.into_iter().map(|(name, _)| name)),
        Value::Array(list) => header.images.extend(
            list.iter()
                .filter_map(|image| image["NAME"].as_str())
                .map(String::from),
        ),
        _ => {}
    }
    Ok(Some(header))
}
