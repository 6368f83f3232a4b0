//! Edits of whole lines. Places count characters.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum LineEdit {
    Indent,
    Outdent,
    /// Comments the lines out, or if all are comments, back in.
    Comment,
}

const SPACES: &str = "    ";

/// What to put in place of which characters, in order, to edit the lines that `selection` touches.
pub fn splices(
    text: &str,
    selection: &Range<usize>,
    edit: LineEdit,
) -> Vec<(Range<usize>, &'static str)> {
    let indent = if text.contains("\n\t") { "\t" } else { SPACES };
    if edit == LineEdit::Indent && selection.is_empty() {
        return vec![(selection.clone(), indent)];
    }
    let starts = text.split('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.chars().count() + 1;
        Some((start..*next, line))
    });
    // A selection that ends at the start of a line leaves that line out.
    let last = selection.end.saturating_sub(1).max(selection.start);
    let lines: Vec<(usize, &str)> = starts
        .filter(|(span, line)| {
            span.end > selection.start && span.start <= last && !line.trim().is_empty()
        })
        .map(|(span, line)| (span.start, line.trim_start_matches('\u{FEFF}'), line))
        .map(|(start, bare, line)| (start + usize::from(bare != line), bare))
        .collect();
    let margin = |line: &str| line.len() - line.trim_ascii_start().len();
    let narrowest = lines.iter().map(|(_, line)| margin(line)).min();
    let are_comments = (lines.iter()).all(|(_, line)| line.trim_ascii_start().starts_with("//"));
    let splice = |&(start, line): &(usize, &str)| {
        let (from, count, new) = match edit {
            LineEdit::Indent => (0, 0, indent),
            LineEdit::Outdent if line.starts_with('\t') => (0, 1, ""),
            LineEdit::Outdent => (0, margin(line).min(SPACES.len()), ""),
            LineEdit::Comment if are_comments => {
                let has_space = line.trim_ascii_start().starts_with("// ");
                (margin(line), 2 + usize::from(has_space), "")
            }
            LineEdit::Comment => (narrowest.unwrap_or_default(), 0, "// "),
        };
        (start + from..start + from + count, new)
    };
    lines.iter().map(splice).collect()
}

/// Where a selection lies after some splices. One that starts with a line goes on doing so.
pub fn carried(selection: &Range<usize>, splices: &[(Range<usize>, &str)]) -> Range<usize> {
    let carry = |place: usize, stays: bool| {
        let before = (splices.iter()).filter(|(old, _)| old.start + usize::from(stays) <= place);
        before.fold(place, |carried, (old, new)| {
            carried + new.len() - (old.end.min(place) - old.start)
        })
    };
    carry(selection.start, !selection.is_empty())..carry(selection.end, false)
}
