//! `#include`, which reaches only the files in and below the shader's own folder.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Preprocessor;
use crate::source::diagnostic::Diagnostic;
use crate::source::files::text_of;
use crate::source::lexer::Token;
use crate::source::limits;

/// A shader that sits in a home folder must not be able to quote the keys there in an error message.
const EXTENSIONS: [&str; 9] = [
    "glsl", "glsli", "glslinc", "frag", "fs", "fsh", "h", "inc", "shader",
];

pub(super) struct Includes {
    folder: Option<PathBuf>,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    /// Files that said `#pragma once`.
    finished: FxHashSet<PathBuf>,
    count: usize,
    bytes: usize,
}

impl Includes {
    pub fn new(folder: Option<&Path>) -> Self {
        Self {
            folder: folder.map(Path::to_owned),
            open: Vec::new(),
            finished: FxHashSet::default(),
            count: 0,
            bytes: 0,
        }
    }

    pub fn only_once(&mut self) {
        self.finished.extend(self.open.last().cloned());
    }

    /// Opens the file that `name` means, and gives its path and text, unless it is to be skipped.
    fn enter(&mut self, name: &str) -> io::Result<Option<(String, String)>> {
        let refuse = |cause: &str| Err(io::Error::other(cause));
        let Some(folder) = &self.folder else {
            return refuse("the shader was not opened from a file, so it has no folder");
        };
        let root = folder.canonicalize()?;
        let beside = self
            .open
            .last()
            .and_then(|file| file.parent())
            .unwrap_or(&root);
        let path = beside.join(name).canonicalize()?;
        let Ok(relative) = path.strip_prefix(&root) else {
            return refuse("it lies outside the shader's folder");
        };
        if !path.is_file()
            || !path
                .extension()
                .is_some_and(|found| EXTENSIONS.iter().any(|&known| found == known))
        {
            return refuse(&format!(
                "it is not a file that ends in .{}",
                EXTENSIONS.join(", .")
            ));
        }
        if self.finished.contains(&path) {
            return Ok(None);
        }
        if self.open.len() >= limits::EXPANSION_DEPTH {
            return refuse(&format!(
                "includes nest more than {} deep",
                limits::EXPANSION_DEPTH
            ));
        }
        let bytes = read_limited(&path)?;
        self.count += 1;
        self.bytes += bytes.len();
        if self.count > limits::INCLUDES || self.bytes > limits::SOURCE_BYTES {
            let (files, mebibytes) = (limits::INCLUDES, limits::SOURCE_BYTES >> 20);
            return refuse(&format!(
                "the includes come to more than {files} files or {mebibytes} MiB"
            ));
        }
        let shown = folder.join(relative).display().to_string();
        self.open.push(path);
        Ok(Some((shown, text_of(&bytes)?.into_owned())))
    }
}

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, directive: Token, rest: &[Token]) -> Result<(), Diagnostic> {
        let Some((first, last)) = rest.first().zip(rest.last()) else {
            return Err(self.fault(directive, "a file's name must follow"));
        };
        let span = first.start..last.end;
        let name = self.files.text(span.clone()).trim_matches(['"', '<', '>']);
        let entered = self.includes.enter(name);
        let entered = entered.map_err(|cause| {
            self.files
                .fault_at(span, format!("cannot include {name}: {cause}"))
        })?;
        if let Some((path, text)) = entered {
            let span = self.files.add(&path, &text, None);
            self.read_file(span)?;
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
