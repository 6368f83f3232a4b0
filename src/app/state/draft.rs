//! A shader's bytes as text to type in. Bytes that are not typed over stay as they are, be they
//! CRLF or in an old code page.

use std::any::TypeId;
use std::ops::Range;

use egui::TextBuffer;
use egui::text::CharIndex;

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

    fn splice(&mut self, characters: Range<CharIndex>, new: &str) {
        let span = self.byte(characters.start)..self.byte(characters.end);
        let mut bytes = std::mem::take(&mut self.bytes);
        bytes.splice(span, new.bytes());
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
        self.splice(
            at..at,
            &text.replace('\n', if has_crlf { "\r\n" } else { "\n" }),
        );
        text.chars().count()
    }

    fn delete_char_range(&mut self, characters: Range<CharIndex>) {
        self.splice(characters, "");
    }

    fn type_id(&self) -> TypeId {
        TypeId::of::<Self>()
    }
}
