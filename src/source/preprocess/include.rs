//! `#include`, which reaches only the files in and below the shader's own folder, and those named for it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Preprocessor;
use crate::source::diagnostic::Diagnostic;
use crate::source::files::{Files, text_of};
use crate::source::lexer::{Token, TokenKind};
use crate::source::limits;

/// A shader that sits in a home folder must not be able to quote the keys there in an error message.
const ENDINGS: [&str; 13] = [
    ".glsl",
    ".glsli",
    ".glslinc",
    ".frag",
    ".fs",
    ".fsh",
    ".vert",
    ".vs",
    ".h",
    ".inc",
    ".shader",
    ".gdshaderinc",
    CHUNK,
];
/// One of three.js's chunks, which is GLSL in a template string.
const CHUNK: &str = ".glsl.js";

/// The text of what a host has built in under a name.
pub(in crate::source) type Library = fn(&str) -> Option<&'static str>;

pub(in crate::source) struct Includes {
    /// The shader's own folder, if it has one.
    folder: Option<PathBuf>,
    others: Vec<PathBuf>,
    library: Library,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    known: FxHashMap<PathBuf, Known>,
    bytes: usize,
}

struct Known {
    span: Range<usize>,
    /// Whether it said `#pragma once`.
    is_finished: bool,
    /// The count of effects at which it was last entered. Entered again at the same, it does nothing new.
    entered: Option<usize>,
}

impl Includes {
    pub fn new(folder: Option<&Path>, others: &[PathBuf], library: Library) -> Self {
        Self {
            folder: folder.map(Path::to_owned),
            others: others.to_vec(),
            library,
            open: Vec::new(),
            known: FxHashMap::default(),
            bytes: 0,
        }
    }

    /// Whether an included file is being read.
    pub(super) fn is_within(&self) -> bool {
        !self.open.is_empty()
    }

    pub(super) fn only_once(&mut self) {
        let open = self.open.last().and_then(|path| self.known.get_mut(path));
        open.into_iter().for_each(|file| file.is_finished = true);
    }

    /// The file that `name` means: beside the including one, or else in one of the folders. It comes
    /// with its path as a person would write it.
    fn find(&self, name: &str) -> io::Result<(PathBuf, PathBuf)> {
        let refuse = |cause: &str| Err(io::Error::other(cause));
        let folders = || self.folder.iter().chain(&self.others);
        if folders().next().is_none() {
            return refuse("the shader was not opened from a file, so it has no folder");
        }
        // Godot's paths start at its project's folder.
        let name = name.trim_start_matches("res://");
        let beside = self.open.last().and_then(|file| file.parent());
        let places = beside.into_iter().chain(folders().map(PathBuf::as_path));
        let mut paths =
            places.flat_map(|place| [place.join(name), place.join(name.to_owned() + CHUNK)]);
        let Some(path) = paths.find_map(|path| path.canonicalize().ok()) else {
            return refuse("there is no such file: name its folder with `--include`");
        };
        let shown = folders().find_map(|folder| {
            Some(folder.join(path.strip_prefix(folder.canonicalize().ok()?).ok()?))
        });
        let Some(shown) = shown else {
            return refuse("it lies outside the shader's folder: name its own with `--include`");
        };
        let is_shader = |ending: &&str| path.to_string_lossy().ends_with(ending);
        if !path.is_file() || !ENDINGS.iter().any(is_shader) {
            return refuse(&format!(
                "it is not a file that ends in {}",
                ENDINGS.join(", ")
            ));
        }
        Ok((path, shown))
    }

    /// Opens the file that `name` means, and gives its text, unless it is to be skipped.
    fn enter(
        &mut self,
        files: &mut Files,
        name: &str,
        effects: usize,
    ) -> io::Result<Option<Range<usize>>> {
        let refuse = |cause: String| Err(io::Error::other(cause));
        let (path, shown) = self.find(name)?;
        if !self.known.contains_key(&path) {
            let bytes = read_limited(&path)?;
            self.bytes += bytes.len();
            if self.known.len() >= limits::INCLUDES || self.bytes > limits::SOURCE_BYTES {
                let (files, mebibytes) = (limits::INCLUDES, limits::SOURCE_BYTES >> 20);
                return refuse(format!(
                    "the includes come to more than {files} files or {mebibytes} MiB"
                ));
            }
            let text = text_of(&bytes)?;
            let mut span = files.add_included(&shown.display().to_string(), &text);
            let is_chunk = path.to_string_lossy().ends_with(CHUNK);
            if let Some((open, close)) = text.find('`').zip(text.rfind('`')).filter(|_| is_chunk) {
                span = span.start + close.min(open + 1)..span.start + close;
            }
            let file = Known {
                span,
                is_finished: false,
                entered: None,
            };
            self.known.insert(path.clone(), file);
        }
        let is_new = |file: &&mut Known| !file.is_finished && file.entered != Some(effects);
        let Some(file) = self.known.get_mut(&path).filter(is_new) else {
            return Ok(None);
        };
        if self.open.len() >= limits::EXPANSION_DEPTH {
            return refuse(format!(
                "includes nest more than {} deep",
                limits::EXPANSION_DEPTH
            ));
        }
        file.entered = Some(effects);
        self.open.push(path);
        Ok(Some(file.span.clone()))
    }
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Token, rest: &[Token]) -> Result<(), Diagnostic> {
        let Some((first, last)) = rest.first().zip(rest.last()) else {
            return Err(self.fault(directive, "a file's name must follow"));
        };
        let is_quoted = first.kind == TokenKind::Quoted;
        let span = first.start..if is_quoted { first.end } else { last.end };
        let name = (self.files.text(span.clone()).trim_matches(['"', '<', '>'])).to_owned();
        // The host's own files are better than the little of them that is built in.
        if let Some(text) =
            (self.includes.library)(&name).filter(|_| self.includes.find(&name).is_err())
        {
            return self.read_invented(text);
        }
        let entered = self.includes.enter(self.files, &name, self.effects);
        let refused = |cause| {
            self.files
                .fault_at(span, format!("cannot include {name}: {cause}"))
        };
        if let Some(text) = entered.map_err(refused)? {
            self.read_file(text)?;
            self.includes.open.pop();
        }
        Ok(())
    }
}

/// Reads at most one byte more than a shader may have.
pub(in crate::source) fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(limits::SOURCE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
