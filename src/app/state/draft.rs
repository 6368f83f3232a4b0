//! A shader's bytes as text to type in. Bytes that are not typed over stay as they are, be they
//! CRLF or in an old code page. Of a Shadertoy export, the text is the code of one tab.

use std::any::TypeId;
use std::ops::Range;

use egui::TextBuffer;
use egui::text::CharIndex;

use super::lines::{self, LineEdit};
use crate::source::Tab;

/// The fonts have no U+FFFD.
const UNKNOWN: char = '¿';

#[derive(Default)]
pub struct Draft {
    bytes: Vec<u8>,
    /// Has `\n` for every line break, and [`UNKNOWN`] for what is not UTF-8.
    text: String,
    /// For each character of the text, where it starts in the bytes.
    starts: Vec<usize>,
    tabs: Vec<Tab>,
    /// The one that is shown, if there are any.
    tab: usize,
}

impl Draft {
    /// Takes other bytes, and stays on its tab.
    pub fn set_bytes(&mut self, bytes: Vec<u8>) {
        (self.tabs, self.bytes) = (Tab::all_in(&bytes), bytes);
        self.show_tab(self.tab);
    }

    pub fn show_tab(&mut self, tab: usize) {
        self.tab = tab.min(self.tabs.len().saturating_sub(1));
        let mut letters = match self.tabs.get(self.tab) {
            Some(tab) => tab.letters.clone(),
            None => letters_of(&self.bytes),
        };
        let mut follows_return = false;
        letters.retain(|&(_, letter)| {
            !(std::mem::replace(&mut follows_return, letter == '\r') && letter == '\n')
        });
        let shown = |letter| if letter == '\r' { '\n' } else { letter };
        (self.starts, self.text) =
            (letters.into_iter().map(|(at, letter)| (at, shown(letter)))).collect();
    }

    pub fn tab(&self) -> usize {
        self.tab
    }

    pub fn tab_titles(&self) -> Vec<String> {
        self.tabs.iter().map(|tab| tab.title.clone()).collect()
    }

    /// The tab that holds a byte, or else the one that is shown.
    pub fn tab_of(&self, byte: usize) -> usize {
        let holds = |tab: &Tab| (tab.span.start..=tab.span.end).contains(&byte);
        self.tabs.iter().position(holds).unwrap_or(self.tab)
    }

    /// The bytes that the text stands for.
    pub fn shown(&self) -> Range<usize> {
        (self.tabs.get(self.tab)).map_or(0..self.bytes.len(), |tab| tab.span.clone())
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
            .unwrap_or(self.shown().end)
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
            let quoted = serde_json::Value::from(*new).to_string();
            let new = if self.tabs.is_empty() {
                new
            } else {
                &quoted[1..quoted.len() - 1]
            };
            bytes.extend([&self.bytes[copied..span.start], new.as_bytes()].concat());
            copied = span.end;
        }
        bytes.extend(&self.bytes[copied..]);
        self.set_bytes(bytes);
    }
}

/// Each with its offset.
fn letters_of(bytes: &[u8]) -> Vec<(usize, char)> {
    let (mut letters, mut at) = (vec![], 0);
    for chunk in bytes.utf8_chunks() {
        letters
            .extend((chunk.valid().char_indices()).map(|(offset, letter)| (at + offset, letter)));
        at += chunk.valid().len();
        letters.extend((!chunk.invalid().is_empty()).then_some((at, UNKNOWN)));
        at += chunk.invalid().len();
    }
    letters
}

impl TextBuffer for Draft {
    fn is_mutable(&self) -> bool {
        true
    }

    fn as_str(&self) -> &str {
        &self.text
    }

    fn insert_text(&mut self, text: &str, at: CharIndex) -> usize {
        let has_crlf = self.bytes[self.shown()]
            .windows(2)
            .any(|pair| pair == b"\r\n");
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
