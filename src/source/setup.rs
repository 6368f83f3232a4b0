//! What an app gives a shader besides its text.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{EnumMessage, VariantArray};

use super::diagnostic::{Diagnostic, SourceError};
use super::files::Files;
use super::hosts::Words;
use super::lexer::{Language, TokenKind};
use super::preprocess::read_limited;

/// The files and choices that go with a shader's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// The vertex shader that gives the varyings.
    pub vertex: Option<Attachment>,
    /// A JSON object with the uniforms' values. These are then the only wires.
    pub values: Option<Attachment>,
    /// The folders that `#include` may reach besides the shader's own.
    pub includes: Vec<PathBuf>,
    /// Left out, the shader's text or its host decides.
    pub alpha: Option<Alpha>,
}

/// A file that is read with a shader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// What messages call it. A vertex shader includes from the folder that this names.
    pub path: PathBuf,
    /// The text, as its file has it.
    #[serde(with = "crate::files::base64_text")]
    pub bytes: Arc<[u8]>,
}

impl Attachment {
    /// Reads a file.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, SourceError> {
        let path = path.into();
        let unread = |cause| Diagnostic::of_file(&path.display().to_string(), cause);
        let bytes = read_limited(&path).map_err(unread)?.into();
        Ok(Self { path, bytes })
    }

    /// Whether it looks like a values file: a JSON object that is no Shadertoy export.
    pub fn holds_values(&self) -> bool {
        let text = String::from_utf8_lossy(&self.bytes);
        let text = text.trim_start_matches('\u{FEFF}').trim_start();
        text.starts_with('{') && !text.contains("\"renderpass\"")
    }

    /// Whether it looks like a vertex shader, with no fragment shader in the same file.
    pub fn is_vertex_shader(&self) -> bool {
        let text = String::from_utf8_lossy(&self.bytes);
        let words = Words::of(&text);
        let has = |signs: &[&str]| signs.iter().any(|sign| words.has(sign));
        has(&["gl_Position", "isf_vertShaderInit", "project_vertex"])
            && !has(&[
                "gl_FragColor",
                "gl_FragCoord",
                "mainImage",
                "fragmentShader",
            ])
    }

    pub(super) fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub(super) fn folder(&self) -> &Path {
        let folder = self.path.parent();
        (folder.filter(|folder| !folder.as_os_str().is_empty())).unwrap_or(Path::new("."))
    }
}

/// What a shader's alpha means.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, EnumMessage, VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Alpha {
    /// It is the opacity, and the colour is not yet multiplied by it.
    Straight,
    /// It is the opacity, and the colour is already multiplied by it.
    Premultiplied,
    /// Nothing: the picture is opaque.
    Ignore,
}

impl Alpha {
    /// What a comment such as `// @alpha premultiplied` says in the files at `spans`.
    pub(super) fn marked(
        files: &Files,
        spans: &[Range<usize>],
        language: Language,
    ) -> Result<Option<Self>, Diagnostic> {
        let tokens = spans
            .iter()
            .flat_map(|span| files.lex(span.clone(), language));
        for comment in tokens.filter(|token| token.kind == TokenKind::Comment) {
            let mut words = files.spelling(comment)[2..].split_whitespace();
            if let (Some("@alpha"), Some(word), None) = (words.next(), words.next(), words.next()) {
                let cause = "`@alpha` is `straight`, `premultiplied` or `ignore`";
                let alpha = crate::Choice::named(word);
                return Ok(Some(
                    alpha.ok_or_else(|| files.fault_at(comment.span(), cause))?,
                ));
            }
        }
        Ok(None)
    }
}
