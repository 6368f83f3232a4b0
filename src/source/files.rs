//! All of a shader's text in one string, so that an offset alone identifies a token.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::ops::Range;

use super::diagnostic::{Diagnostic, Place};
use super::lexer::{Language, Token, lex};

/// The shader's own file or tabs, the files it includes, and text made up along the way.
#[derive(Debug)]
pub(crate) struct Files {
    shader_name: String,
    text: String,
    files: Vec<File>,
}

#[derive(Debug)]
struct File {
    name: String,
    span: Range<usize>,
    line_starts: Vec<usize>,
    /// `None` for an included file, which is never written to.
    origin: Option<Origin>,
}

/// Maps offsets in decoded text to offsets in the bytes it was decoded from.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    /// Pairs of offsets, decoded then encoded. From each pair to the next, both advance together.
    pub anchors: Vec<(usize, usize)>,
}

impl Origin {
    /// For the text that [`String::from_utf8_lossy`] makes of `bytes`.
    pub fn of_lossy_text(bytes: &[u8]) -> Self {
        let mut anchors = vec![(0, 0)];
        let (mut decoded, mut encoded) = (0, 0);
        for chunk in bytes
            .utf8_chunks()
            .filter(|chunk| !chunk.invalid().is_empty())
        {
            decoded += chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8();
            encoded += chunk.valid().len() + chunk.invalid().len();
            anchors.push((decoded, encoded));
        }
        Self { anchors }
    }

    pub fn locate(&self, offset: usize) -> usize {
        let (decoded, encoded) =
            self.anchors[self.anchors.partition_point(|anchor| anchor.0 <= offset) - 1];
        encoded + (offset - decoded)
    }
}

impl Files {
    pub(super) fn new(shader_name: &str) -> Self {
        Self {
            shader_name: shader_name.to_owned(),
            text: String::new(),
            files: Vec::new(),
        }
    }

    /// Adds a file and gives its span.
    pub(super) fn add(&mut self, name: &str, text: &str, origin: Option<Origin>) -> Range<usize> {
        let span = self.append(text);
        let breaks = text
            .match_indices(['\n', '\r'])
            .filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let breaks = breaks.map(|(at, _)| span.start + at + 1);
        let line_starts = std::iter::once(span.start).chain(breaks).collect();
        self.files.push(File {
            name: name.to_owned(),
            span: span.clone(),
            line_starts,
            origin,
        });
        span
    }

    /// The tokens of GLSL that stands in no file.
    pub(super) fn invent(&mut self, text: &str) -> Vec<Token> {
        let span = self.append(text);
        self.lex(span, Language::Glsl).collect()
    }

    fn append(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.extend([text, "\n"]);
        start..start + text.len()
    }

    pub(super) fn lex(
        &self,
        span: Range<usize>,
        language: Language,
    ) -> impl Iterator<Item = Token> {
        let shift = span.start;
        lex(&self.text[span], language).map(move |token| Token {
            start: token.start + shift,
            end: token.end + shift,
            ..token
        })
    }

    pub fn text(&self, span: Range<usize>) -> &str {
        &self.text[span]
    }

    pub fn spelling(&self, token: Token) -> &str {
        &self.text[token.span()]
    }

    fn file_at(&self, offset: usize) -> Option<&File> {
        let after = self.files.partition_point(|file| file.span.start <= offset);
        self.files[..after]
            .last()
            .filter(|file| offset <= file.span.end)
    }

    /// The number of the line at `offset`, from 1, and the offset at which that line starts.
    pub(super) fn line_at(&self, offset: usize) -> Option<(usize, usize)> {
        let starts = &self.file_at(offset)?.line_starts;
        let number = starts.partition_point(|&start| start <= offset);
        Some((number, starts[number - 1]))
    }

    /// The line at `offset`, and then each line above it in its file.
    pub(super) fn lines_up_from(&self, offset: usize) -> impl Iterator<Item = &str> {
        let above = self.file_at(offset).map(|file| {
            let below =
                (file.line_starts).get(file.line_starts.partition_point(|&start| start <= offset));
            &self.text[file.span.start..*below.unwrap_or(&file.span.end)]
        });
        above.unwrap_or_default().lines().rev()
    }

    /// Where `span` lies in the shader's own bytes, if it does.
    pub(super) fn byte_span(&self, span: Range<usize>) -> Option<Range<usize>> {
        let file = self.file_at(span.start)?;
        let origin = file.origin.as_ref()?;
        Some(origin.locate(span.start - file.span.start)..origin.locate(span.end - file.span.start))
    }

    /// The paths of the included files.
    pub(super) fn included(&self) -> impl Iterator<Item = &str> {
        let included = self.files.iter().filter(|file| file.origin.is_none());
        included.map(|file| file.name.as_str())
    }

    pub fn is_invented(&self, token: Token) -> bool {
        self.file_at(token.start).is_none()
    }

    /// A fault of the shader as a whole.
    pub fn fault(&self, cause: impl Display) -> Diagnostic {
        Diagnostic::of_file(&self.shader_name, cause)
    }

    pub fn fault_at(&self, span: Range<usize>, cause: impl Display) -> Diagnostic {
        let Some((file, (line, start))) = self.file_at(span.start).zip(self.line_at(span.start))
        else {
            return self.fault(cause);
        };
        let rest = &self.text[span.start..file.span.end];
        let end = span.start + rest.find(['\r', '\n']).unwrap_or(rest.len());
        let before = self.text[start..span.start].trim_start_matches('\u{FEFF}');
        let place = Place {
            line,
            column: before.chars().count() + 1,
            excerpt: format!("{before}{}", &self.text[span.start..end]),
            underlined: before.len()..before.len() + span.end.min(end) - span.start,
            span: self.byte_span(span),
        };
        Diagnostic {
            file: file.name.clone(),
            place: Some(Box::new(place)),
            cause: cause.to_string(),
        }
    }
}

/// Bytes that are not UTF-8 can only be in comments, where they do no harm.
pub(super) fn text_of(bytes: &[u8]) -> io::Result<Cow<'_, str>> {
    match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err(io::Error::other("it is saved as UTF-16: save it as UTF-8"))
        }
        _ => Ok(String::from_utf8_lossy(bytes)),
    }
}
