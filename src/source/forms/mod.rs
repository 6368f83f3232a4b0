//! The forms a shader file comes in, told apart by content, and each brought to one plain shader.

mod channel_lines;
mod export;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashSet;

use self::export::Chosen;
pub use self::export::{Sampling, Tab};
use super::diagnostic::Diagnostic;
use super::edits::Outlined;
use super::files::{Files, Origin, text_of};
use super::hosts::targets::{self, Target};
use super::hosts::{self, Host, Stage};
use super::lexer::{Language, Token, lex};
use super::passes::{Canvas, Feed, Pass};
use super::preprocess::{Includes, Notes, Preprocessor};
use super::setup::{Alpha, Attachment, Setup};
use super::uniforms::{self, Given, Values};
use super::{blocks, channels, limits, vertex};
use crate::picture::Size;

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
    /// A `canvas_item` shader of Godot.
    Godot,
    /// A fragment program of Flutter.
    Flutter,
    /// SkSL, or Android's AGSL.
    Skia,
    /// A `ShaderMaterial` of three.js: its fragment shader, or a module with both stages and the uniforms.
    Three,
    /// GLSL from KodeLife's template.
    KodeLife,
    /// GLSL from Bonzomatic's template.
    Bonzomatic,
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
            Self::Godot => "Godot",
            Self::Flutter => "Flutter",
            Self::Skia => "SkSL",
            Self::Three => "three.js",
            Self::KodeLife => "KodeLife",
            Self::Bonzomatic => "Bonzomatic",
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

/// A shader as plain code, in which wires can be found.
pub(super) struct Unit {
    pub form: Form,
    pub shader: Outlined,
    /// The spans of the shader's own text, as opposed to what it includes.
    pub own: Vec<Range<usize>>,
    pub notes: Notes,
    pub sampling: [Sampling; limits::CHANNELS],
    /// The name of the texture that reads each channel.
    pub channels: [Option<String>; limits::CHANNELS],
    /// The host's.
    pub alpha: Alpha,
    pub warnings: Vec<String>,
    pub pass: Pass,
    /// How many passes come before the one that is shown.
    pub earlier: usize,
}

/// Reads the pass of an index, or else the one that is shown.
pub(super) fn read(
    name: &str,
    bytes: &[u8],
    folder: Option<&Path>,
    setup: &Setup,
    index: Option<usize>,
) -> Result<Unit, Diagnostic> {
    let text = checked_text(name, bytes)?;
    let origin = Origin::of_lossy_text(bytes);
    let mut files = Files::new(name);
    let is_export = text
        .trim_start_matches('\u{FEFF}')
        .trim_start()
        .starts_with(['{', '[']);
    let chosen = if is_export {
        export::add_tabs(&mut files, name, &text, &origin, index)?
    } else {
        Chosen::whole(files.add(name, &text, Some(origin)))
    };
    if !is_export && Language::of(&text) == Language::Wgsl {
        read_wgsl(files, chosen.own, setup)?.with_channels(&[], 0)
    } else {
        let path = folder.zip(Path::new(name).file_name());
        let path = path.map(|(folder, name)| folder.join(name));
        read_glsl(files, chosen, is_export, path.as_deref(), setup, index)
    }
}

impl Unit {
    /// Gives each texture a channel. The unit is the pass of this index among the `targets`.
    fn with_channels(mut self, targets: &[Target], index: usize) -> Result<Unit, Diagnostic> {
        let (Outlined { code, outline }, feed) = (&self.shader, |name: &str| {
            targets::feed(targets, index, name)
        });
        let counts_unread = self.earlier > 0 && self.form != Form::Isf;
        self.channels =
            channels::assign(code, outline, |name| feed(name).is_some(), counts_unread)?;
        for (channel, name) in self.channels.iter().enumerate() {
            let plain = |name| {
                let (sampling, texel) = self.notes.hints.get(name)?.texture?;
                Some((
                    sampling,
                    Feed::Plain(
                        Size {
                            width: 1,
                            height: 1,
                        },
                        texel,
                    ),
                ))
            };
            let fed = |name| {
                hosts::clamped(false)
                    .zip(feed(name))
                    .or_else(|| plain(name))
            };
            if let Some(fed) = name.as_deref().and_then(fed) {
                (self.sampling[channel], self.pass.feeds[channel]) = fed;
            }
        }
        Ok(self)
    }
}

fn checked_text<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Diagnostic> {
    if bytes.len() > limits::SOURCE_BYTES {
        let cause = format!(
            "a shader may have at most {} MiB",
            limits::SOURCE_BYTES >> 20
        );
        return Err(Diagnostic::of_file(name, cause));
    }
    text_of(bytes).map_err(|cause| Diagnostic::of_file(name, cause))
}

fn read_glsl(
    mut files: Files,
    mut chosen: Chosen,
    is_export: bool,
    path: Option<&Path>,
    setup: &Setup,
    index: Option<usize>,
) -> Result<Unit, Diagnostic> {
    let vertex = match &setup.vertex {
        Some(file) => {
            Some(files.add_included(&file.name(), &checked_text(&file.name(), &file.bytes)?))
        }
        None => None,
    };
    let mut host = match is_export {
        true => Host::shadertoy(Form::ShadertoyExport),
        false => Host::of(&mut files, chosen.own[0].clone(), path, vertex.clone())?,
    };
    if let Some(text) = host.fragment_text.clone() {
        chosen = Chosen::whole(text);
    }
    let targets = std::mem::take(&mut host.targets);
    let index = index.unwrap_or(targets.len().saturating_sub(1));
    if let Some(target) = targets.get(index) {
        (chosen.pass.canvas, chosen.pass.is_clamped) = (target.canvas.clone(), target.is_clamped);
        chosen.earlier = targets.len() - 1;
        for stage in [&mut host.fragment, &mut host.vertex] {
            stage.prelude += &format!("\n{}", target.prelude);
        }
    }
    if let Some(sampling) = host.sampling {
        chosen.sampling.fill(sampling);
    }
    if !is_export {
        channel_lines::read(
            &files,
            chosen.own[0].clone(),
            &mut chosen.sampling,
            &mut chosen.pass,
            index,
        );
    }
    let mut notes = Notes {
        hints: std::mem::take(&mut host.hints),
        ..Notes::default()
    };
    let (folder, library) = (path.and_then(Path::parent), host.library);
    let includes = |folder| Includes::new(folder, &setup.includes, library);

    let mut preprocessor = Preprocessor::new(&mut files, includes(folder), &mut notes)?;
    preprocessor.append(&host.header);
    preprocessor.read_invented(&host.fragment.prelude)?;
    for span in chosen.compiled {
        preprocessor.read_file(span)?;
    }
    preprocessor.append_verbatim(&host.epilogue);
    if chosen.pass.canvas == Canvas::Cube {
        preprocessor.append_verbatim(&export::cube_main());
        preprocessor.read_invented("mainCubemap(sf_pixel, sf_coord, vec3(0), sf_ray);")?;
        preprocessor.append_verbatim("gl_FragColor = sf_pixel; }");
    } else if !preprocessor.declares_procedure("main") {
        if !preprocessor.declares_procedure("mainImage") && !preprocessor.defines("mainImage") {
            return Err(files.fault("found no `void mainImage`, `void main` or `@fragment fn`"));
        }
        add_shadertoy_main(&mut preprocessor)?;
        if !is_export {
            host = Host::shadertoy(Form::Shadertoy);
        }
    }
    let tokens = preprocessor.finish();
    let mut shader = plain(files, tokens, &host.fragment, &mut notes)?;

    if let Some(text) = vertex.or(host.vertex_text) {
        shader = vertex::link(shader, |mut files| {
            let folder = setup.vertex.as_ref().map(Attachment::folder).or(folder);
            let mut preprocessor = Preprocessor::new(&mut files, includes(folder), &mut notes)?;
            preprocessor.read_invented(vertex::MACROS)?;
            preprocessor.read_invented(&host.vertex.prelude)?;
            preprocessor.read_file(text)?;
            let tokens = preprocessor.finish();
            plain(files, tokens, &host.vertex, &mut notes)
        })?;
    }

    let (files, mut warnings) = (&mut shader.code.files, Vec::new());
    let values = setup.values.as_ref().map(|file| {
        files.seal(path);
        let (text, origin) = (
            checked_text(&file.name(), &file.bytes)?,
            Origin::of_lossy_text(&file.bytes),
        );
        let span = files.add(&file.name(), &text, Some(origin));
        Values::read(files, span)
    });
    let values = values.transpose()?;
    let given = Given {
        file: values.as_ref(),
        defaults: &host.defaults,
        leaves_zero: host.leaves_zero,
    };
    let unit = Unit {
        form: host.form,
        shader: uniforms::supply(shader, &given, &mut notes.hints, &mut warnings)?,
        own: chosen.own,
        notes,
        sampling: chosen.sampling,
        pass: chosen.pass,
        earlier: chosen.earlier,
        channels: Default::default(),
        alpha: host.alpha,
        warnings,
    };
    unit.with_channels(&targets, index)
}

/// One stage's preprocessed tokens as plain GLSL.
fn plain(
    files: Files,
    tokens: Vec<Token>,
    stage: &Stage,
    notes: &mut Notes,
) -> Result<Outlined, Diagnostic> {
    let mut shader = Outlined::new(files, tokens, Language::Glsl)?;
    if let Some(translate) = stage.translate {
        let starts = |shader: &Outlined| {
            FxHashSet::from_iter(shader.code.tokens.iter().map(|token| token.start))
        };
        let before = starts(&shader);
        shader = shader.changed(|shader| translate(shader, &mut notes.hints))?;
        // The numbers of a hint are no part of the shader.
        let removed = &before - &starts(&shader);
        notes.floats.retain(|float| !removed.contains(&float.start));
    }
    shader
        .changed(blocks::flatten)?
        .changed(|shader| stage.offer(shader))
}

/// Only the call is preprocessed: `mainImage` may be a macro, but so may `gl_FragColor`.
fn add_shadertoy_main(preprocessor: &mut Preprocessor) -> Result<(), Diagnostic> {
    preprocessor.append_verbatim("void main() { vec4 sf_pixel; vec2 sf_coord = gl_FragCoord.xy;");
    preprocessor.read_invented("mainImage(sf_pixel, sf_coord);")?;
    preprocessor.append_verbatim("gl_FragColor = sf_pixel; }");
    Ok(())
}

fn read_wgsl(files: Files, own: Vec<Range<usize>>, setup: &Setup) -> Result<Unit, Diagnostic> {
    if setup.vertex.is_some() || setup.values.is_some() {
        return Err(files.fault("a vertex shader or a values file goes only with GLSL"));
    }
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
        shader: Outlined::new(files, tokens, Language::Wgsl)?,
        own,
        notes: Notes::default(),
        sampling: Default::default(),
        channels: Default::default(),
        alpha: Alpha::Ignore,
        warnings: Vec::new(),
        pass: Pass::default(),
        earlier: 0,
    })
}
