//! The forms a shader file comes in, told apart by content, and each brought to one stream of tokens.

mod channel_lines;
mod export;
mod isf;
pub(super) mod parameters;

use std::fmt;
use std::ops::Range;
use std::path::Path;

use self::export::Chosen;
pub use self::export::Sampling;
use super::diagnostic::Diagnostic;
use super::files::{Files, Origin, text_of};
use super::lexer::{Language, Token, lex};
use super::limits;
use super::passes::{Canvas, Pass};
use super::preprocess::{Notes, Preprocessor};

/// The conventions that a shader follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// GLSL with a `mainImage`.
    Shadertoy,
    /// The JSON that Shadertoy exports.
    ShadertoyExport,
    /// GLSL with a `main`, as in The Book of Shaders, glslViewer and GLSL Sandbox.
    Main,
    /// Interactive Shader Format: GLSL under a JSON header.
    Isf,
    /// WGSL with a fragment entry point.
    Wgsl,
}

impl Form {
    /// The language that this form is written in.
    pub fn language(self) -> Language {
        match self {
            Self::Wgsl => Language::Wgsl,
            _ => Language::Glsl,
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Shadertoy => "Shadertoy GLSL",
            Self::ShadertoyExport => "Shadertoy JSON",
            Self::Main => "GLSL",
            Self::Isf => "ISF",
            Self::Wgsl => "WGSL",
        })
    }
}

impl Language {
    /// WGSL if the text has an entry point's attribute, and otherwise GLSL.
    pub fn of(text: &str) -> Self {
        let mut words = lex(text, Self::Glsl)
            .filter(|token| token.is_code())
            .map(|token| &text[token.span()]);
        while words.any(|word| word == "@") {
            if matches!(words.next(), Some("fragment" | "vertex" | "compute")) {
                return Self::Wgsl;
            }
        }
        Self::Glsl
    }
}

/// A shader as tokens, ready to be outlined.
pub(super) struct Unit {
    pub form: Form,
    pub files: Files,
    /// The spans of the shader's own text, as opposed to what it includes.
    pub own: Vec<Range<usize>>,
    pub tokens: Vec<Token>,
    pub notes: Notes,
    pub sampling: [Sampling; limits::CHANNELS],
    pub pass: Pass,
    /// How many passes come before the one that is shown.
    pub earlier: usize,
}

/// Reads the pass of an index, or else the one that is shown.
pub(super) fn read(
    name: &str,
    bytes: &[u8],
    folder: Option<&Path>,
    index: Option<usize>,
) -> Result<Unit, Diagnostic> {
    if bytes.len() > limits::SOURCE_BYTES {
        let cause = format!(
            "a shader may have at most {} MiB",
            limits::SOURCE_BYTES >> 20
        );
        return Err(Diagnostic::of_file(name, cause));
    }
    let text = text_of(bytes).map_err(|cause| Diagnostic::of_file(name, cause))?;
    let origin = Origin::of_lossy_text(bytes);
    let mut files = Files::new(name);
    let is_export = text
        .trim_start_matches('\u{FEFF}')
        .trim_start()
        .starts_with(['{', '[']);
    let Chosen {
        own,
        compiled,
        mut pass,
        mut sampling,
        earlier,
    } = if is_export {
        export::add_tabs(&mut files, name, &text, &origin, index)?
    } else {
        Chosen::whole(files.add(name, &text, Some(origin)))
    };
    if !is_export && Language::of(&text) == Language::Wgsl {
        return read_wgsl(files, own);
    }

    if !is_export {
        channel_lines::read(&files, own[0].clone(), &mut sampling, &mut pass);
    }

    let header = isf::header(&mut files, own[0].clone())?;
    let mut form = if header.is_some() {
        Form::Isf
    } else {
        Form::Main
    };
    let mut preprocessor = Preprocessor::new(&mut files, folder)?;
    if let Some(header) = header {
        header.declare(&mut preprocessor)?;
    }
    for span in compiled {
        preprocessor.read_file(span)?;
    }
    if pass.canvas == Canvas::Cube {
        preprocessor.append_verbatim(&export::cube_main());
        preprocessor.read_invented("mainCubemap(sf_pixel, sf_coord, vec3(0), sf_ray);")?;
        preprocessor.append_verbatim("gl_FragColor = sf_pixel; }");
        form = Form::ShadertoyExport;
    } else if !preprocessor.declares_procedure("main") {
        if !preprocessor.declares_procedure("mainImage") && !preprocessor.defines("mainImage") {
            return Err(Diagnostic::of_file(
                name,
                "found no `void mainImage`, `void main` or `@fragment fn`",
            ));
        }
        add_shadertoy_main(&mut preprocessor)?;
        form = if is_export {
            Form::ShadertoyExport
        } else {
            Form::Shadertoy
        };
    }
    let (tokens, notes) = preprocessor.finish();
    Ok(Unit {
        form,
        files,
        own,
        tokens,
        notes,
        sampling,
        pass,
        earlier,
    })
}

/// Only the call is preprocessed: `mainImage` may be a macro, but so may `gl_FragColor`.
fn add_shadertoy_main(preprocessor: &mut Preprocessor) -> Result<(), Diagnostic> {
    preprocessor.append_verbatim("void main() { vec4 sf_pixel; vec2 sf_coord = gl_FragCoord.xy;");
    preprocessor.read_invented("mainImage(sf_pixel, sf_coord);")?;
    preprocessor.append_verbatim("gl_FragColor = sf_pixel; }");
    Ok(())
}

fn read_wgsl(files: Files, own: Vec<Range<usize>>) -> Result<Unit, Diagnostic> {
    let tokens: Vec<Token> = files
        .lex(own[0].clone(), Language::Wgsl)
        .filter(|token| token.is_code())
        .collect();
    if tokens.len() > limits::TOKENS {
        return Err(files.fault(format!(
            "the shader has more than {} tokens",
            limits::TOKENS
        )));
    }
    Ok(Unit {
        form: Form::Wgsl,
        files,
        own,
        tokens,
        notes: Notes::default(),
        sampling: Default::default(),
        pass: Pass::default(),
        earlier: 0,
    })
}

/// Where `part`, which is a slice of `whole`, lies in it.
fn span_within(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
