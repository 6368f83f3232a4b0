//! Colours a shader's text.

use egui::text::LayoutJob;
use egui::{FontId, TextFormat};

use crate::app::ui::theme::Palette;
use crate::source::{Language, TokenKind, lex, vocabulary};

pub fn highlight(text: &str, font: &FontId, palette: &Palette) -> LayoutJob {
    let language = Language::of(text);
    let mut job = LayoutJob::default();
    let mut append = |text, colour| job.append(text, 0.0, TextFormat::simple(font.clone(), colour));
    let mut written = 0;
    for token in lex(text, language) {
        let word = &text[token.span()];
        let colour = match token.kind {
            TokenKind::Comment => palette.faint,
            TokenKind::Word if vocabulary::is_type(word, language) => palette.kind,
            TokenKind::Word if vocabulary::is_keyword(word, language) => palette.keyword,
            _ => continue,
        };
        append(&text[written..token.start], palette.text);
        append(word, colour);
        written = token.end;
    }
    append(&text[written..], palette.text);
    job
}
