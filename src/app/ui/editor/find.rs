//! Finding text in the source.

use std::ops::Range;

use egui::text_edit::TextEditOutput;
use egui::{Button, Id, Key, Modifiers, StrokeKind, TextEdit, Ui, vec2};

use super::{Editor, area_id};
use crate::app::state::draft::Draft;
use crate::app::ui::theme::Palette;
use crate::app::ui::widgets::{at_right, select};

#[derive(Default)]
pub struct Find {
    is_open: bool,
    wants_focus: bool,
    query: String,
    /// The present match is the first that starts at this byte or later.
    from: usize,
}

impl Find {
    /// ASCII letters match in either case.
    fn matches(&self, draft: &Draft) -> Vec<Range<usize>> {
        let (query, shown) = (self.query.as_bytes(), draft.shown());
        if !self.is_open || query.is_empty() {
            return vec![];
        }
        let windows = (shown.start..).zip(draft.bytes()[shown].windows(query.len()));
        let found = windows.filter(|(_, window)| window.eq_ignore_ascii_case(query));
        found.map(|(at, _)| at..at + query.len()).collect()
    }

    fn present(&self, matches: &[Range<usize>]) -> usize {
        matches.partition_point(|found| found.start < self.from) % matches.len().max(1)
    }
}

impl Editor {
    /// Opens the bar, on the selected text if there is some within one line.
    pub fn find(&mut self, ctx: &egui::Context) {
        (self.find.is_open, self.find.wants_focus) = (true, true);
        self.shows_changes = false;
        if let Some(selected) = super::selection(ctx) {
            let span = self.draft.span(&selected);
            let text = String::from_utf8_lossy(&self.draft.bytes()[span.clone()]);
            self.find.from = span.start;
            if !text.is_empty() && !text.contains('\n') {
                self.find.query = text.into();
            }
        }
    }

    pub(super) fn find_bar(&mut self, ui: &mut Ui) {
        if !self.find.is_open {
            return;
        }
        let (id, find) = (Id::unique("find"), &mut self.find);
        let is_focused =
            ui.memory(|memory| memory.has_focus(id) || memory.had_focus_last_frame(id));
        let pressed =
            |modifiers, key| is_focused && ui.input_mut(|input| input.consume_key(modifiers, key));
        let mut goes_back = pressed(Modifiers::SHIFT, Key::Enter);
        let mut goes_on = pressed(Modifiers::NONE, Key::Enter);
        let mut closes = pressed(Modifiers::NONE, Key::Escape);
        let (mut is_changed, matches) = (false, find.matches(&self.draft));
        ui.horizontal(|ui| {
            at_right(ui, |ui| {
                let mut button = |text, name| {
                    let button = ui.add(Button::new(text).frame_when_inactive(false));
                    button.accessible_name(name).on_hover_text(name).clicked()
                };
                closes |= button("×", "Close the search");
                goes_on |= button("↓", "Next match");
                goes_back |= button("↑", "Previous match");
                match matches.len() {
                    0 if find.query.is_empty() => {}
                    0 => drop(ui.weak("No match")),
                    count => drop(ui.weak(format!("{} of {count}", find.present(&matches) + 1))),
                }
                if std::mem::take(&mut find.wants_focus) {
                    select(ui.ctx(), id, 0..find.query.chars().count());
                }
                let field = TextEdit::singleline(&mut find.query).id(id);
                let field = field.hint_text("Find").margin(vec2(6.0, 3.0));
                let field = ui.add(field.desired_width(ui.available_width()));
                is_changed = field.accessible_name("Find in the source").changed();
            });
        });

        let matches = find.matches(&self.draft);
        let place = find.present(&matches) + matches.len() + usize::from(goes_on);
        let place = place.saturating_sub(goes_back.into()) % matches.len().max(1);
        if let Some(found) = matches.get(place) {
            if goes_on || goes_back {
                find.from = found.start;
            }
            if goes_on || goes_back || is_changed {
                self.sought = Some(found.clone());
            }
            if closes {
                select(ui.ctx(), area_id(), self.draft.characters(found));
            }
        }
        find.is_open = !closes;
    }

    pub(super) fn mark_matches(&self, ui: &Ui, shown: &TextEditOutput) {
        let (matches, seen) = (self.find.matches(&self.draft), self.in_view(ui, shown));
        let (present, colour) = (self.find.present(&matches), Palette::of(ui).keyword);
        let matches = matches.iter().enumerate();
        for (place, found) in matches.filter(|(_, found)| seen.contains(&found.start)) {
            let width = if place == present { 1.5 } else { 0.0 };
            let (rect, tint) = (self.locate(shown, found), colour.gamma_multiply(0.3));
            (ui.painter()).rect(rect, 2, tint, (width, colour), StrokeKind::Outside);
        }
    }
}
