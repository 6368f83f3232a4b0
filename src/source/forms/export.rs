//! Shadertoy's JSON, from its API or its export button: the code sits in strings, one for each tab.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::span_within;
use crate::picture::{Filter, Wrap};
use crate::source::diagnostic::Diagnostic;
use crate::source::files::{Files, Origin};
use crate::source::limits::CHANNELS;

/// How a shader's file asks for a channel to be read. Only a Shadertoy export says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampling {
    /// What lies beyond the texture's edges.
    pub wrap: Wrap,
    /// What lies between its texels.
    pub filter: Filter,
    /// The picture's top row is at `v` = 0. The compiled shader does this itself.
    pub upside_down: bool,
}

/// A shader, or one of the wrappers that it comes in.
#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow, rename = "Shader")]
    shader: Option<Box<Export<'a>>>,
    #[serde(borrow, default)]
    shaders: Vec<Export<'a>>,
    #[serde(borrow, default)]
    renderpass: Vec<Pass<'a>>,
}

#[derive(Deserialize)]
struct Pass<'a> {
    #[serde(borrow)]
    code: &'a RawValue,
    #[serde(default)]
    name: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    inputs: Vec<Value>,
}

impl Pass<'_> {
    fn sampling(&self, channel: usize) -> Sampling {
        let input = self.inputs.iter().find(|input| input["channel"] == channel);
        let sampler = &input.unwrap_or(&Value::Null)["sampler"];
        Sampling {
            wrap: Wrap::deserialize(&sampler["wrap"]).unwrap_or_default(),
            filter: Filter::deserialize(&sampler["filter"]).unwrap_or_default(),
            upside_down: sampler["vflip"] == "false" || sampler["vflip"] == false,
        }
    }
}

impl<'a> Export<'a> {
    /// The passes of each shader within.
    fn into_shaders(self) -> Vec<Vec<Pass<'a>>> {
        let inner = self
            .shaders
            .into_iter()
            .chain(self.shader.map(|shader| *shader));
        let own = Some(self.renderpass).filter(|passes| !passes.is_empty());
        inner.flat_map(Self::into_shaders).chain(own).collect()
    }
}

/// Adds the Common tab, if any, and the Image tab as files, and gives their spans, and how the
/// Image tab reads its channels.
pub(super) fn add_tabs(
    files: &mut Files,
    name: &str,
    text: &str,
    origin: &Origin,
) -> Result<(Vec<Range<usize>>, [Sampling; CHANNELS]), Diagnostic> {
    let invalid =
        |cause| Diagnostic::of_file(name, format!("this is not a Shadertoy export: {cause}"));
    let json = text.trim_start_matches('\u{FEFF}').trim_start();
    let exports: Vec<Export> = if json.starts_with('[') {
        serde_json::from_str(json).map_err(invalid)?
    } else {
        vec![serde_json::from_str(json).map_err(invalid)?]
    };
    let shaders: Vec<_> = exports.into_iter().flat_map(Export::into_shaders).collect();
    let [passes] = shaders.as_slice() else {
        return Err(files.fault(format!(
            "expected one Shadertoy shader in this JSON, found {}",
            shaders.len()
        )));
    };
    if let Some(pass) = passes
        .iter()
        .find(|pass| matches!(pass.kind.as_str(), "buffer" | "cubemap"))
    {
        let pass = if pass.name.is_empty() {
            &pass.kind
        } else {
            &pass.name
        };
        return Err(files.fault(format!(
            "this shader has several passes (\"{pass}\"), and only a single pass can be fitted"
        )));
    }
    let mut tabs = Vec::new();
    for (kind, tab) in [("common", "Common"), ("image", "Image")] {
        let Some(pass) = passes.iter().find(|pass| pass.kind == kind) else {
            continue;
        };
        let quoted = pass.code.get();
        let code: String = serde_json::from_str(quoted).map_err(invalid)?;
        let start = span_within(text, quoted).start;
        let anchors = anchors(&code, quoted)
            .map(|(decoded, encoded)| (decoded, origin.locate(start + encoded)));
        let origin = Origin {
            anchors: anchors.collect(),
        };
        tabs.push(files.add(&format!("{name} ({tab})"), &code, Some(origin)));
    }
    let image = passes.iter().find(|pass| pass.kind == "image");
    let image = image.ok_or_else(|| files.fault("this shader has no Image tab"))?;
    Ok((tabs, std::array::from_fn(|channel| image.sampling(channel))))
}

/// Offsets in `code` and in its JSON string `quoted`, at the start and wherever the two may part.
fn anchors(code: &str, quoted: &str) -> impl Iterator<Item = (usize, usize)> {
    const UNICODE_ESCAPE: usize = r"\u0000".len();
    let mut encoded = 1;
    let after_escapes = code.char_indices().filter_map(move |(at, letter)| {
        let length = match quoted.as_bytes()[encoded..] {
            [b'\\', b'u', ..] => UNICODE_ESCAPE * letter.len_utf16(),
            [b'\\', ..] => 2,
            _ => letter.len_utf8(),
        };
        encoded += length;
        (length > 1).then_some((at + letter.len_utf8(), encoded))
    });
    std::iter::once((0, 1)).chain(after_escapes)
}
