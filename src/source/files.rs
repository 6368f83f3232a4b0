//! All of a shader's text in one string, so that an offset alone identifies a token.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::ops::Range;
use std::path::Path;

use super::diagnostic::{Diagnostic, Place};
use super::lexer::{Language, Token, lex};

/// The shader's own file or tabs, the files it includes, and text made up along the way.
#[derive(Debug)]
pub(crate) struct Files {
    shader_name: String,
    text: String,
    files: Vec<File>,
    /// The paths of the included files.
    included: Vec<String>,
}

#[derive(Debug)]
struct File {
    name: String,
    span: Range<usize>,
    line_starts: Vec<usize>,
    /// `None` for a file that is never written to.
    origin: Option<Origin>,
    /// For text that is not yet written, the span of another file whose place it will take.
    replaces: Option<Range<usize>>,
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
            included: Vec::new(),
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
            replaces: None,
        });
        span
    }

    /// Adds a file that was read from `path`, and is never written to.
    pub(super) fn add_included(&mut self, path: &str, text: &str) -> Range<usize> {
        self.included.push(path.to_owned());
        self.add(path, text, None)
    }

    /// Adds text that takes the place of `span` once a number in it is written.
    pub(super) fn add_unwritten(&mut self, span: Range<usize>, text: &str) -> Range<usize> {
        let added = self.add("", text, None);
        let last = self.files.len() - 1;
        self.files[last].replaces = Some(span);
        added
    }

    /// The unwritten text that `offset` lies in, and the span that it will replace.
    pub(super) fn unwritten(&self, offset: usize) -> Option<[Range<usize>; 2]> {
        let file = self.file_at(offset)?;
        Some([file.span.clone(), file.replaces.clone()?])
    }

    /// Makes the shader's own file, which was read from `path`, read-only like an included one.
    pub(super) fn seal(&mut self, path: Option<&Path>) {
        self.included
            .extend(path.map(|path| path.display().to_string()));
        self.files.iter_mut().for_each(|file| file.origin = None);
    }

    /// The token, comment or line break that follows one in its file.
    pub(super) fn token_after(&self, token: Token) -> Option<Token> {
        let end = self.file_at(token.start)?.span.end;
        self.lex(token.end..end, Language::Glsl).next()
    }

    /// The tokens of GLSL that stands in no file.
    pub(super) fn invent(&mut self, text: &str) -> Vec<Token> {
        let span = self.append(text);
        self.lex(span, Language::Glsl).collect()
    }

    /// The same without comments and line breaks, for code that is past the preprocessor.
    pub(super) fn invent_code(&mut self, text: &str) -> Vec<Token> {
        let mut tokens = self.invent(text);
        tokens.retain(|token| token.is_code());
        tokens
    }

    /// Adds text that stands in no file.
    pub(super) fn append(&mut self, text: &str) -> Range<usize> {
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
        let offset = self
            .unwritten(offset)
            .map_or(offset, |[_, place]| place.start);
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

    /// Where `span` lies in the bytes that a fit writes, if it does.
    pub(super) fn byte_span(&self, span: Range<usize>) -> Option<Range<usize>> {
        let span = self.unwritten(span.start).map_or(span, |[_, place]| place);
        let file = self.file_at(span.start)?;
        let origin = file.origin.as_ref()?;
        Some(origin.locate(span.start - file.span.start)..origin.locate(span.end - file.span.start))
    }

    /// The paths of the included files.
    pub(super) fn included(&self) -> impl Iterator<Item = &str> {
        self.included.iter().map(String::as_str)
    }

    pub fn is_invented(&self, token: Token) -> bool {
        self.file_at(token.start).is_none()
    }

    /// A fault of the shader as a whole.
    pub fn fault(&self, cause: impl Display) -> Diagnostic {
        Diagnostic::of_file(&self.shader_name, cause)
    }

    pub fn fault_at(&self, span: Range<usize>, cause: impl Display) -> Diagnostic {
        let span = self.unwritten(span.start).map_or(span, |[_, place]| place);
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

/// Where `part`, which is a slice of `whole`, lies in it.
pub(super) fn span_within(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
