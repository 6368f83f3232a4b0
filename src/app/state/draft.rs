//! A shader's bytes as text to type in. Bytes that are not typed over stay as they are, be they
//! CRLF or in an old code page.

use std::any::TypeId;
use std::ops::Range;

use egui::TextBuffer;
use egui::text::CharIndex;

use super::lines::{self, LineEdit};

/// The fonts have no U+FFFD.
const UNKNOWN: char = '¿';

#[derive(Default)]
pub struct Draft {
    bytes: Vec<u8>,
    /// Has `\n` for every line break, and [`UNKNOWN`] for what is not UTF-8.
    text: String,
    /// For each character of the text, where it starts in the bytes.
    starts: Vec<usize>,
}

impl Draft {
    pub fn new(bytes: Vec<u8>) -> Self {
        let (mut text, mut starts, mut at) = (String::new(), Vec::new(), 0);
        for chunk in bytes.utf8_chunks() {
            for (offset, letter) in chunk.valid().char_indices() {
                if letter != '\n' || !bytes[..at + offset].ends_with(b"\r") {
                    text.push(if letter == '\r' { '\n' } else { letter });
                    starts.push(at + offset);
                }
            }
            at += chunk.valid().len();
            if !chunk.invalid().is_empty() {
                text.push(UNKNOWN);
                starts.push(at);
                at += chunk.invalid().len();
            }
        }
        Self {
            bytes,
            text,
            starts,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The characters that a span of the bytes is shown as.
    pub fn characters(&self, span: &Range<usize>) -> Range<usize> {
        let index = |byte| self.starts.partition_point(|&start| start < byte);
        index(span.start)..index(span.end)
    }

    pub fn byte(&self, character: CharIndex) -> usize {
        self.starts
            .get(character.0)
            .copied()
            .unwrap_or(self.bytes.len())
    }

    /// The bytes that some characters stand for.
    pub fn span(&self, characters: &Range<usize>) -> Range<usize> {
        self.byte(CharIndex(characters.start))..self.byte(CharIndex(characters.end))
    }

    /// Edits the lines that some characters touch, and gives where those characters then are.
    pub fn edit_lines(&mut self, selection: &Range<usize>, edit: LineEdit) -> Range<usize> {
        let splices = lines::splices(&self.text, selection, edit);
        self.splice(&splices);
        lines::carried(selection, &splices)
    }

    /// Puts text in place of some runs of characters, which are in order.
    fn splice(&mut self, splices: &[(Range<usize>, &str)]) {
        let (mut bytes, mut copied) = (vec![], 0);
        for (characters, new) in splices {
            let span = self.span(characters);
            bytes.extend([&self.bytes[copied..span.start], new.as_bytes()].concat());
            copied = span.end;
        }
        bytes.extend(&self.bytes[copied..]);
        *self = Self::new(bytes);
    }
}

impl TextBuffer for Draft {
    fn is_mutable(&self) -> bool {
        true
    }

    fn as_str(&self) -> &str {
        &self.text
    }

    fn insert_text(&mut self, text: &str, at: CharIndex) -> usize {
        let has_crlf = self.bytes.windows(2).any(|pair| pair == b"\r\n");
        let new = text.replace('\n', if has_crlf { "\r\n" } else { "\n" });
        self.splice(&[(at.0..at.0, &new)]);
        text.chars().count()
    }

    fn delete_char_range(&mut self, characters: Range<CharIndex>) {
        self.splice(&[(characters.start.0..characters.end.0, "")]);
    }

    fn type_id(&self) -> TypeId {
        TypeId::of::<Self>()
    }
}
