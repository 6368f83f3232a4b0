//! The tabs of a Shadertoy export, which the editor shows one at a time in place of its JSON.

use egui::Ui;
use egui::text_edit::TextEditState;

use super::{Editor, area_id};

impl Editor {
    pub(super) fn tab_bar(&mut self, ui: &mut Ui) {
        let titles = self.draft.tab_titles();
        if titles.is_empty() {
            return;
        }
        ui.horizontal_wrapped(|ui| {
            for (tab, title) in titles.iter().enumerate() {
                if ui
                    .selectable_label(tab == self.draft.tab(), title)
                    .clicked()
                {
                    self.show_tab(ui, tab);
                    self.shows_changes = false;
                }
            }
        });
    }

    /// The cursor and what the text area could undo belong to the tab that is left.
    pub(super) fn show_tab(&mut self, ui: &Ui, tab: usize) {
        if tab != self.draft.tab() {
            self.draft.show_tab(tab);
            TextEditState::default().store(ui.ctx(), area_id());
        }
    }
}
