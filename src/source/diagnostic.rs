//! What is wrong with a shader, and where.

use std::fmt;
use std::ops::{Deref, Range};

use codespan_reporting::diagnostic::{Diagnostic as Report, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;

/// A longer line would fill the terminal, so it is not quoted.
const LONGEST_EXCERPT: usize = 240;

/// A fault in a shader. It displays as the cause, then the place and its line, underlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The shader's name, an included file's path, or a tab of a Shadertoy export.
    pub file: String,
    /// `None` when the fault is the whole file's.
    pub place: Option<Box<Place>>,
    /// What is wrong.
    pub cause: String,
}

/// A place in the text as its author wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// Within [`super::Source::bytes`]. `None` in an included file.
    pub span: Option<Range<usize>>,
    pub(super) excerpt: String,
    pub(super) underlined: Range<usize>,
}

impl Diagnostic {
    pub(crate) fn of_file(file: &str, cause: impl fmt::Display) -> Self {
        Self {
            file: file.to_owned(),
            place: None,
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, place, cause } = self;
        let Some(place) = place else {
            return write!(f, "{file}: {cause}");
        };
        if place.excerpt.len() > LONGEST_EXCERPT {
            return write!(f, "{file}:{}:{}: {cause}", place.line, place.column);
        }
        // Blank lines stand in for those above, so that the excerpt keeps its number.
        let above = place.line - 1;
        let text = SimpleFile::new(file, "\n".repeat(above) + &place.excerpt);
        let label = Label::primary(
            (),
            above + place.underlined.start..above + place.underlined.end,
        );
        let report = Report::error().with_message(cause).with_label(label);
        let shown = term::emit_into_string(&term::Config::default(), &text, &report)
            .map_err(|_| fmt::Error)?;
        f.write_str(shown.trim_start_matches("error: ").trim_end())
    }
}

impl std::error::Error for Diagnostic {}

/// A shader that cannot be read, preprocessed or split into wires.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct SourceError(#[from] pub Diagnostic);

impl Deref for SourceError {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        &self.0
    }
}
