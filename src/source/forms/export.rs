//! Shadertoy's JSON, from its API or its export button: the code sits in strings, one for each tab.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::picture::{Dimension, Filter, MediumName, Size, Wrap};
use crate::source::diagnostic::Diagnostic;
use crate::source::files::{Files, Origin, span_within};
use crate::source::limits::{self, CHANNELS};
use crate::source::passes::{BLACK, CUBE_SIDE, Canvas, Feed, Pass};

/// How a shader's file asks for a channel to be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    renderpass: Vec<RenderPass<'a>>,
}

#[derive(Deserialize)]
struct RenderPass<'a> {
    #[serde(borrow)]
    code: &'a RawValue,
    #[serde(default)]
    name: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    inputs: Vec<Value>,
    #[serde(default)]
    outputs: Vec<Value>,
}

impl RenderPass<'_> {
    fn title(&self) -> &str {
        match self.kind.as_str() {
            "common" => "Common",
            "image" => "Image",
            kind if self.name.is_empty() => kind,
            _ => &self.name,
        }
    }

    /// The code, and where that lies in the bytes that the export's `text` has its `origin` in.
    fn decoded(&self, text: &str, origin: &Origin) -> Result<(String, Origin), String> {
        let quoted = self.code.get();
        let code: String = serde_json::from_str(quoted).map_err(invalid)?;
        let start = span_within(text, quoted).start;
        let anchors = anchors(&code, quoted)
            .map(|(decoded, encoded)| (decoded, origin.locate(start + encoded)))
            .collect();
        Ok((code, Origin { anchors }))
    }

    fn input(&self, channel: usize) -> &Value {
        let input = self.inputs.iter().find(|input| input["channel"] == channel);
        input.unwrap_or(&Value::Null)
    }

    /// `passes` are the tabs that draw, in order.
    fn feed(&self, channel: usize, passes: &[&RenderPass]) -> Feed {
        let input = self.input(channel);
        // The site's API and its export button name these differently.
        let text = |keys: [&str; 2]| keys.into_iter().find_map(|key| input[key].as_str());
        let path = text(["type", "ctype"]).zip(text(["filepath", "src"]).or(Some("")));
        let (kind, path) = path.unwrap_or_default();
        let drawn = |dimension| {
            let is_source = |tab: &&RenderPass| {
                tab.kind == kind && tab.outputs.iter().any(|output| output["id"] == input["id"])
            };
            let pass = passes.iter().position(is_source);
            pass.map_or(Feed::Empty(dimension), |pass| Feed::Pass(pass, dimension))
        };
        let medium = |dimension| {
            let file = path.rsplit(['/', '\\']).next().unwrap_or(path).to_owned();
            Feed::Medium(MediumName { file, dimension })
        };
        let silence = |width, height| Feed::Plain(Size { width, height }, BLACK);
        match kind {
            "buffer" => drawn(Dimension::Flat),
            "cubemap" => match drawn(Dimension::Cube) {
                Feed::Empty(_) if !path.contains("/previz/") => medium(Dimension::Cube),
                feed => feed,
            },
            "volume" => medium(Dimension::Volume),
            "keyboard" => silence(256, 3),
            "music" | "musicstream" | "mic" => silence(512, 2),
            _ if input.is_null() => Feed::Empty(Dimension::Flat),
            _ if path.is_empty() => Feed::Given,
            _ => medium(Dimension::Flat),
        }
    }

    fn sampling(&self, channel: usize, feed: &Feed) -> Sampling {
        let sampler = &self.input(channel)["sampler"];
        let is_unflipped = sampler["vflip"] == "false" || sampler["vflip"] == false;
        Sampling {
            wrap: Wrap::deserialize(&sampler["wrap"]).unwrap_or_default(),
            filter: Filter::deserialize(&sampler["filter"]).unwrap_or_default(),
            upside_down: is_unflipped && !matches!(feed, Feed::Pass(..)),
        }
    }
}

impl<'a> Export<'a> {
    /// The tabs of each shader within.
    fn into_shaders(self) -> Vec<Vec<RenderPass<'a>>> {
        let inner = self
            .shaders
            .into_iter()
            .chain(self.shader.map(|shader| *shader));
        let own = Some(self.renderpass).filter(|passes| !passes.is_empty());
        inner.flat_map(Self::into_shaders).chain(own).collect()
    }
}

/// Those of the one shader in some JSON.
fn render_passes(text: &str) -> Result<Vec<RenderPass<'_>>, String> {
    let json = text.trim_start_matches('\u{FEFF}').trim_start();
    let exports: Vec<Export> = if json.starts_with('[') {
        serde_json::from_str(json).map_err(invalid)?
    } else {
        vec![serde_json::from_str(json).map_err(invalid)?]
    };
    let shaders: Vec<_> = exports.into_iter().flat_map(Export::into_shaders).collect();
    let count = shaders.len();
    let [tabs] = (shaders.try_into())
        .map_err(|_| format!("expected one Shadertoy shader in this JSON, found {count}"))?;
    Ok(tabs)
}

fn invalid(cause: serde_json::Error) -> String {
    format!("this is not a Shadertoy export: {cause}")
}

/// One tab of a Shadertoy export, as an editor shows it.
#[derive(Clone, Debug)]
pub struct Tab {
    /// Such as "Buffer A".
    pub title: String,
    /// Its string within the export's bytes, without the quotes.
    pub span: Range<usize>,
    /// The letters of its code, each with the offset at which it is spelled in those bytes.
    pub letters: Vec<(usize, char)>,
}

impl Tab {
    /// The tabs in the bytes of an export, whether or not they compile. Any other text has none.
    pub fn all_in(bytes: &[u8]) -> Vec<Tab> {
        let (text, origin) = (String::from_utf8_lossy(bytes), Origin::of_lossy_text(bytes));
        let tab = |tab: RenderPass| {
            let (code, origin) = tab.decoded(&text, &origin).ok()?;
            let letters = code
                .char_indices()
                .map(|(at, letter)| (origin.locate(at), letter));
            Some(Tab {
                title: tab.title().to_owned(),
                span: origin.locate(0)..origin.locate(code.len()),
                letters: letters.collect(),
            })
        };
        render_passes(&text)
            .into_iter()
            .flatten()
            .filter_map(tab)
            .collect()
    }
}

/// The text of one pass, and what is known of it before that is read.
pub(super) struct Chosen {
    /// All of the shader's own text, and the part of it that this pass compiles.
    pub own: Vec<Range<usize>>,
    pub compiled: Vec<Range<usize>>,
    pub pass: Pass,
    pub sampling: [Sampling; CHANNELS],
    /// How many passes come before the one that is shown.
    pub earlier: usize,
}

impl Chosen {
    /// The only pass of the file at `span`.
    pub fn whole(span: Range<usize>) -> Chosen {
        Chosen {
            own: vec![span.clone()],
            compiled: vec![span],
            pass: Pass::default(),
            sampling: Default::default(),
            earlier: 0,
        }
    }
}

/// Adds each tab as a file, and chooses the pass of an index, or else the Image tab.
pub(super) fn add_tabs(
    files: &mut Files,
    name: &str,
    text: &str,
    origin: &Origin,
    pass: Option<usize>,
) -> Result<Chosen, Diagnostic> {
    let tabs = &render_passes(text).map_err(|cause| Diagnostic::of_file(name, cause))?;
    let of_kind = |kind: &'static str| tabs.iter().filter(move |tab| tab.kind == kind);
    let image = of_kind("image").next();
    let image = image.ok_or_else(|| files.fault("this shader has no Image tab"))?;
    let passes: Vec<&RenderPass> =
        (of_kind("buffer").chain(of_kind("cubemap")).chain([image])).collect();
    if passes.len() > limits::PASSES {
        return Err(files.fault(format!(
            "a shader may have at most {} passes",
            limits::PASSES
        )));
    }
    let mut own = Vec::new();
    for tab in of_kind("common").take(1).chain(passes.iter().copied()) {
        let (code, origin) = tab
            .decoded(text, origin)
            .map_err(|cause| files.fault(cause))?;
        own.push(files.add(&format!("{name} ({})", tab.title()), &code, Some(origin)));
    }
    let (earlier, (common, spans)) = (passes.len() - 1, own.split_at(own.len() - passes.len()));
    let (tab, span) = (
        passes[pass.unwrap_or(earlier)],
        &spans[pass.unwrap_or(earlier)],
    );
    let feeds = std::array::from_fn(|channel| tab.feed(channel, &passes));
    Ok(Chosen {
        compiled: common.iter().chain([span]).cloned().collect(),
        sampling: std::array::from_fn(|channel| tab.sampling(channel, &feeds[channel])),
        pass: Pass {
            name: pass.map(|_| tab.title().to_owned()).unwrap_or_default(),
            canvas: if tab.kind == "cubemap" {
                Canvas::Cube
            } else {
                Canvas::Picture
            },
            feeds,
            is_clamped: false,
        },
        own,
        earlier,
    })
}

/// The start of a cube map pass's `main`, up to its call of `mainCubemap`.
pub(super) fn cube_main() -> String {
    format!(
        "void main() {{ vec4 sf_pixel; int sf_face = 5 - int(gl_FragCoord.y) / {CUBE_SIDE};
        vec2 sf_coord = gl_FragCoord.xy - vec2(0, (5 - sf_face) * {CUBE_SIDE});
        vec3 sf_on = vec3(2.0 * sf_coord / {CUBE_SIDE}.0 - 1.0, 1 - sf_face % 2 * 2);
        vec3 sf_ray = sf_face < 2 ? vec3(sf_on.z, -sf_on.y, -sf_on.x * sf_on.z)
            : sf_face < 4 ? vec3(sf_on.x, sf_on.z, sf_on.y * sf_on.z) : vec3(sf_on.x * sf_on.z, -sf_on.y, sf_on.z);
        sf_ray /= sqrt(sf_on.x * sf_on.x + sf_on.y * sf_on.y + 1.0);"
    )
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
