//! The `#iChannel0` lines of the Shader Toy extension for VS Code.

use std::ops::Range;

use super::Sampling;
use crate::picture::{Dimension, Filter, Wrap};
use crate::source::files::Files;
use crate::source::lexer::{Language, TokenKind};
use crate::source::limits::CHANNELS;
use crate::source::passes::{Feed, Pass};

/// Obeys the lines in the file at `span` that say how a channel is read, and `#iChannel0 "self"`. The
/// pictures that other lines name are for the caller to bind.
pub(super) fn read(
    files: &Files,
    span: Range<usize>,
    sampling: &mut [Sampling; CHANNELS],
    pass: &mut Pass,
    index: usize,
) {
    if !files.text(span.clone()).contains("#iChannel") {
        return;
    }
    let tokens: Vec<_> = files.lex(span, Language::Glsl).collect();
    for line in tokens.split(|token| token.kind == TokenKind::Newline) {
        let code = line.iter().filter(|token| token.is_code());
        let line: String = code.map(|&token| files.spelling(token)).collect();
        let line = line.replace(['"', '\''], "").to_lowercase();
        for (channel, asked) in sampling.iter_mut().enumerate() {
            match line
                .strip_prefix(&format!("#ichannel{channel}"))
                .unwrap_or("")
            {
                "self" => pass.feeds[channel] = Feed::Pass(index, Dimension::Flat),
                "::wrapmodeclamp" => asked.wrap = Wrap::Clamp,
                "::wrapmoderepeat" => asked.wrap = Wrap::Repeat,
                "::wrapmodemirror" => asked.wrap = Wrap::Mirror,
                "::magfilternearest" | "::minfilternearest" => asked.filter = Filter::Nearest,
                "::minfilterlinear" if asked.filter == Filter::Mipmap => {
                    asked.filter = Filter::Linear
                }
                _ => {}
            }
        }
    }
}
