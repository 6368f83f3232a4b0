//! A shader in other languages and formats, each drawing the picture that the fit showed.
//!
//! Every language is written from the compiled module, so it inherits the front end's meaning:
//! `read` makes a `tree` of it, `tidy` folds that back into the expressions and loops of a person's
//! code, `adapt` minds the engine's conventions, `print` spells it, and `frames` adds the inputs
//! and the entry point. naga's own writers are not used: they name every load, their HLSL binds
//! samplers in a way that only Direct3D 12 has, and there is none for Godot.
//!
//! ```
//! use shaderfit::export::{Format, Options, export};
//! use shaderfit::source::Source;
//!
//! let source = Source::new("fade.glsl", "void mainImage(out vec4 c, vec2 p) { c = fract(p.xyxy * 0.25); }")?;
//! let hlsl = String::from_utf8(export(&source, Format::Hlsl, &Options::default())?)?;
//! assert!(hlsl.contains("c = frac(p.xyxy * 0.25);"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adapt;
mod cube;
mod frames;
mod html;
mod json;
mod print;
mod read;
mod switches;
mod tidy;
mod tree;

use std::path::Path;

use self::frames::{Engine, translate};
pub use self::json::{WiresError, read_wires};
use self::read::Uniforms;
use crate::Shader;
use crate::front::{self, Inputs};
use crate::picture::{PictureError, Size};
use crate::source::{Form, Source};

/// What a shader can be exported as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// GLSL with a mainImage, for Shadertoy
    Glsl,
    /// A standalone GLSL ES 3.00 fragment shader
    Frag,
    /// WGSL, for WebGPU and wgpu
    Wgsl,
    /// An HLSL pixel shader
    Hlsl,
    /// A Godot 4 canvas_item shader
    Godot,
    /// One web page, with a slider for each free wire
    Html,
    /// The wires and their values
    Json,
    /// A 3D look-up table, for a shader that only maps colours
    Cube,
    /// Paths, for a trace or a painting of triangles, ellipses or strokes
    Svg,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 9] = [
        Self::Glsl,
        Self::Frag,
        Self::Wgsl,
        Self::Hlsl,
        Self::Godot,
        Self::Html,
        Self::Json,
        Self::Cube,
        Self::Svg,
    ];

    /// The usual ending of a file's name, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Glsl => "glsl",
            Self::Frag => "frag",
            Self::Wgsl => "wgsl",
            Self::Hlsl => "hlsl",
            Self::Godot => "gdshader",
            Self::Html => "html",
            Self::Json => "json",
            Self::Cube => "cube",
            Self::Svg => "svg",
        }
    }

    /// The format that a file's name asks for.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL
            .into_iter()
            .find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }
}

/// What an export can be told, besides its format.
#[derive(Clone, Debug)]
pub struct Options {
    /// Makes the free wires uniforms rather than numbers. A page always has them.
    pub uniforms: bool,
    /// Gives linear light, for a render target that applies the sRGB curve itself.
    pub linear: bool,
    /// The size of a page's canvas, and Godot's first `iResolution`.
    pub size: Size,
    /// What a page and a look-up table are drawn with, and the first values of Godot's inputs.
    pub inputs: Inputs,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            uniforms: false,
            linear: false,
            size: Size {
                width: 960,
                height: 640,
            },
            inputs: Inputs::default(),
        }
    }
}

/// Why a shader could not be exported.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The shader does not compile or run.
    #[error(transparent)]
    Shader(#[from] crate::Error),
    /// The format has no way to say this.
    #[error("this format cannot express {0}")]
    Lacking(String),
    /// A page needs a picture for this channel.
    #[error("the shader reads iChannel{0}, so the page needs a picture for that channel")]
    NoPicture(usize),
    /// A look-up table was asked of a shader that does more than map colours.
    #[error("the shader is not a pure colour map: {0}")]
    NotAColourMap(&'static str),
    /// SVG was asked of a shader whose shapes are not known.
    #[error(
        "SVG needs a shader from the starter `trace`, `triangles`, `ellipses` or `strokes`, with whole rows in its tables and its code unchanged"
    )]
    NotShapes,
    /// The translator failed.
    #[error("the translator failed on this shader")]
    Failed,
    /// A channel's picture could not be encoded.
    #[error(transparent)]
    Picture(#[from] PictureError),
    /// The wires could not be written as JSON.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

impl ExportError {
    fn lacking(what: &str) -> Self {
        Self::Lacking(what.to_owned())
    }
}

/// The bytes of a file that holds `source`, with its wires' present values, in `format`.
pub fn export(source: &Source, format: Format, options: &Options) -> Result<Vec<u8>, ExportError> {
    let shader = Shader::new(source.clone())?;
    if !options.uniforms && !options.linear && is_already(source, format) {
        return Ok(source.bytes().to_vec());
    }
    if source.has_buffers() && !matches!(format, Format::Json | Format::Html) {
        return Err(ExportError::lacking("buffers, as `html` can"));
    }
    let uniforms = if options.uniforms {
        Uniforms::AsDeclared
    } else {
        Uniforms::None
    };
    let code =
        |engine| translate(&shader, engine, uniforms, options).map(|translation| translation.text);
    let text = match format {
        Format::Glsl => code(Engine::Shadertoy)?,
        Format::Frag => code(Engine::OpenGl)?,
        Format::Wgsl => code(Engine::WebGpu).and_then(checked_wgsl)?,
        Format::Hlsl => code(Engine::Direct3d)?,
        Format::Godot => code(Engine::Godot)?,
        Format::Html => html::write(&shader, options)?,
        Format::Json => json::write(source)?,
        Format::Svg => crate::starters::svg(source).ok_or(ExportError::NotShapes)?,
        Format::Cube => cube::write(&shader, &options.inputs)?,
    };
    Ok(text.into_bytes())
}

/// The comment at the top of `source`, as lines that start with `mark`.
fn notice(source: &Source, mark: &str) -> String {
    let comment = |line: &String| {
        // A backslash at the end would carry the comment over to the line after it.
        let end = if line.ends_with('\\') { mark } else { "" };
        format!("{mark}{line}{end}\n")
    };
    source.syntax().notice.iter().map(comment).collect()
}

/// WGSL refuses constants that have no value, such as `normalize(vec3(0))`, where GLSL lets them be.
fn checked_wgsl(text: String) -> Result<String, ExportError> {
    let fault = || {
        naga::front::wgsl::parse_str(&text)
            .err()
            .map(|error| error.message().to_owned())
    };
    match front::on_deep_stack(fault).ok_or(ExportError::Failed)? {
        Some(cause) => Err(ExportError::Lacking(format!(
            "one of the shader's constants: {cause}"
        ))),
        None => Ok(text),
    }
}

/// Whether the author's own text, comments and all, is what `format` asks for.
fn is_already(source: &Source, format: Format) -> bool {
    // Shadertoy has no other files, sets no uniform but its own, and chooses the version itself.
    let is_foreign = |line: &str| {
        let first_word = line
            .split(|letter: char| " \t#\"<\u{FEFF}".contains(letter))
            .find(|word| !word.is_empty());
        matches!(first_word, Some("include" | "uniform" | "version"))
    };
    match (source.form(), format) {
        _ if source.setup().values.is_some() => false,
        (Form::Shadertoy, Format::Glsl) => !source.text().lines().any(is_foreign),
        (Form::Wgsl, Format::Wgsl) => true,
        _ => false,
    }
}

/// The warning for a shader so long that a browser would be slow to compile it.
pub fn too_large_to_paste(shader: &[u8]) -> Option<String> {
    const PASTEABLE_BYTES: usize = 60_000;
    let bytes = shader.len();
    (bytes > PASTEABLE_BYTES)
        .then(|| format!("at {bytes} bytes, the shader may be too large to paste into Shadertoy"))
}
