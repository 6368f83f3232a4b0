//! The apps and engines that shaders are written for. Each is told by a shader's content, and says
//! how to make plain GLSL of it.

mod bonzomatic;
mod flutter;
mod godot;
mod isf;
mod kodelife;
mod skia;
pub(super) mod targets;
mod three;
mod three_module;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use rustc_hash::FxHashSet;

use self::targets::Target;
use super::diagnostic::Diagnostic;
use super::edits::{Edits, Outlined};
use super::files::Files;
use super::forms::{Form, Sampling};
use super::lexer::{Language, Token};
use super::preprocess::Library;
use super::setup::Alpha;
use super::uniforms::{Entry, Hints};
use crate::picture::{Filter, Wrap};

/// The fragment's place in pixels from the top left, for hosts whose y points down.
const FROM_THE_TOP: &str = "uniform vec2 sf_resolution;
    vec4 sf_from_top() { return vec4(gl_FragCoord.x, sf_resolution.y - gl_FragCoord.y, 0.5, 1.0); }
    #define dFdy(value) (-dFdy(value))
";

/// What a host does for one stage.
#[derive(Default)]
pub(super) struct Stage {
    /// Comes before the shader's text, and is preprocessed.
    pub prelude: String,
    /// Declarations, one to a line. Each counts if the shader uses its name and has none of its own.
    pub offers: &'static str,
    /// Rewrites what is not GLSL.
    pub translate: Option<fn(&Outlined, &mut Hints) -> Edits>,
}

pub(super) struct Host {
    pub form: Form,
    pub alpha: Alpha,
    /// For all channels.
    pub sampling: Option<Sampling>,
    /// Whether a shader can count on zero for a uniform that nothing sets.
    pub leaves_zero: bool,
    pub library: Library,
    pub fragment: Stage,
    pub vertex: Stage,
    /// Declarations that come first, made of the tokens of a header.
    pub header: Vec<Token>,
    /// Comes after the fragment shader, and is not preprocessed.
    pub epilogue: String,
    /// The fragment shader's text, if that is not the whole file.
    pub fragment_text: Option<Range<usize>>,
    /// The vertex shader's text, unless one is given.
    pub vertex_text: Option<Range<usize>>,
    /// The passes that share its file, if it can have several. The last is shown.
    pub targets: Vec<Target>,
    pub hints: Hints,
    pub defaults: BTreeMap<String, Entry>,
}

impl Host {
    pub fn plain(form: Form) -> Self {
        Self {
            form,
            alpha: Alpha::Straight,
            sampling: None,
            leaves_zero: false,
            library: |_| None,
            fragment: Stage::default(),
            vertex: Stage::default(),
            header: Vec::new(),
            epilogue: String::new(),
            fragment_text: None,
            vertex_text: None,
            targets: Vec::new(),
            hints: Hints::default(),
            defaults: BTreeMap::new(),
        }
    }

    pub fn shadertoy(form: Form) -> Self {
        Self {
            alpha: Alpha::Ignore,
            leaves_zero: true,
            ..Self::plain(form)
        }
    }

    /// That of the file at `span`, which was read from `path`. `vertex` is the text of its vertex shader.
    pub fn of(
        files: &mut Files,
        span: Range<usize>,
        path: Option<&Path>,
        vertex: Option<Range<usize>>,
    ) -> Result<Self, Diagnostic> {
        if let Some(host) = isf::host(files, span.clone(), path)? {
            return Ok(host);
        }
        if let Some(host) = three_module::host(files, span.clone())? {
            return Ok(host);
        }
        let texts = [span].into_iter().chain(vertex);
        let text = texts.map(|span| files.text(span).to_owned() + "\n");
        let text: String = text.collect();
        let words = Words::of(&text);
        if let Some(host) = godot::host(files, &words)? {
            return Ok(host);
        }
        let host = (flutter::host(&words))
            .or_else(|| skia::host(&words))
            .or_else(|| bonzomatic::host(&words))
            .or_else(|| kodelife::host(files, &words))
            .or_else(|| three::host(&words));
        Ok(Self {
            targets: targets::of_macros(&text, &words),
            ..host.unwrap_or_else(|| Self::plain(Form::Main))
        })
    }
}

/// Clamped and filtered, as most hosts read a picture.
pub(super) fn clamped(upside_down: bool) -> Option<Sampling> {
    Some(Sampling {
        wrap: Wrap::Clamp,
        filter: Filter::Linear,
        upside_down,
    })
}

fn repeating() -> Option<Sampling> {
    clamped(false).map(|sampling| Sampling {
        wrap: Wrap::Repeat,
        ..sampling
    })
}

/// The tokens of a text, without its comments.
pub(super) struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        let tokens = super::lex(text, Language::Glsl).filter(|token| token.is_code());
        Self(tokens.map(|token| &text[token.span()]).collect())
    }

    /// What follows the first place that spells `phrase`, whose tokens have spaces between them.
    fn after(&self, phrase: &str) -> Option<&[&'a str]> {
        let phrase = Vec::from_iter(phrase.split(' '));
        let at = (self.0.windows(phrase.len())).position(|words| words == phrase)?;
        Some(&self.0[at + phrase.len()..])
    }

    pub fn has(&self, phrase: &str) -> bool {
        self.after(phrase).is_some()
    }
}

impl Stage {
    /// Puts the offers that a shader takes up before its code.
    pub fn offer(&self, shader: &Outlined) -> Edits {
        let Outlined { code, outline } = shader;
        let mut edits = Edits::default();
        if self.offers.is_empty() {
            return edits;
        }
        let functions = outline.functions.iter().map(|function| function.name);
        let own = functions.chain(shader.globals().map(|variable| variable.name));
        let own: FxHashSet<&str> = own.map(|at| code.text(at)).collect();
        let is_free = |&at: &usize| outline.referent(at).is_none() && !outline.declares(at);
        let used = code.indices().filter(is_free).map(|at| code.text(at));
        let (mut used, mut taken) = (FxHashSet::from_iter(used), Vec::new());
        for offer in self.offers.lines().rev() {
            let Words(words) = Words::of(offer);
            let end = words.iter().position(|word| ["(", "=", ";"].contains(word));
            if end.is_some_and(|end| used.contains(words[end - 1]) && !own.contains(words[end - 1]))
            {
                used.extend(words);
                taken.push(offer);
            }
        }
        taken
            .into_iter()
            .rev()
            .for_each(|offer| edits.insert(0, offer));
        edits
    }
}
