//! The shader's text, with its wires tinted and its error in place.

mod changes;
mod find;
mod highlight;
mod numbers;
mod tabs;

use std::ops::Range;

use egui::text::{CCursor, LayoutJob};
use egui::text_edit::{TextEditOutput, TextEditState};
use egui::{
    Align, Align2, Context, Frame, Id, Key, Margin, Modifiers, Panel, Rect, Response, ScrollArea,
    TextBuffer, TextEdit, TextStyle, Ui, pos2, vec2,
};

use self::find::Find;
use self::highlight::highlight;
use self::numbers::Scrub;
use super::theme::Palette;
use super::widgets::{at_right, banner, select, title};
use crate::app::App;
use crate::app::state::draft::Draft;
use crate::app::state::lines::LineEdit;

/// The width of the line numbers.
const GUTTER: i8 = 44;

#[derive(Default)]
pub struct Editor {
    /// A span of the bytes to scroll to.
    sought: Option<Range<usize>>,
    draft: Draft,
    find: Find,
    scrub: Option<Scrub>,
    /// Whether the diff stands in place of the text.
    shows_changes: bool,
    /// The draft in colour, and whether that is for the dark theme.
    coloured: (LayoutJob, bool),
}

impl Editor {
    /// Scrolls the text to a span of the bytes.
    pub fn seek(&mut self, span: Range<usize>) {
        (self.sought, self.shows_changes) = (Some(span), false);
    }

    /// Runs before the text area, which would put a tab in place of the selection.
    fn take_keys(&mut self, ctx: &Context) {
        // A key with Shift comes before the same one without, which would take it too.
        for (modifiers, key, edit) in [
            (Modifiers::SHIFT, Key::Tab, LineEdit::Outdent),
            (Modifiers::NONE, Key::Tab, LineEdit::Indent),
            (Modifiers::COMMAND, Key::Slash, LineEdit::Comment),
        ] {
            for _ in 0..ctx.input_mut(|input| input.count_and_consume_key(modifiers, key)) {
                let selected = selection(ctx).unwrap_or_default();
                select(ctx, area_id(), self.draft.edit_lines(&selected, edit));
            }
        }
    }

    fn text_area(&mut self, ui: &mut Ui, is_editable: bool) -> TextEditOutput {
        // The Tab that brings the focus here is no edit.
        let has_keys = |memory: &egui::Memory| {
            memory.has_focus(area_id()) && memory.had_focus_last_frame(area_id())
        };
        if is_editable && ui.memory(has_keys) {
            self.take_keys(ui.ctx());
        }
        let coloured = &mut self.coloured;
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, _| {
            let (text, is_dark) = (text.as_str(), ui.visuals().dark_mode);
            if coloured.0.text != text || coloured.1 != is_dark || text.is_empty() {
                let font = TextStyle::Monospace.resolve(ui.style());
                *coloured = (highlight(text, &font, Palette::of(ui)), is_dark);
            }
            ui.painter().layout_job(coloured.0.clone())
        };
        let margin = Margin {
            left: GUTTER,
            ..Margin::same(6)
        };
        let area = TextEdit::multiline(&mut self.draft)
            .code_editor()
            .id(area_id())
            .hint_text(if is_editable {
                "Type or paste a shader here"
            } else {
                ""
            })
            .frame(Frame::new().inner_margin(margin))
            .min_size(ui.available_size())
            .desired_width(ui.available_width())
            .interactive(is_editable)
            .layouter(&mut layouter);
        let shown = area.show(ui);
        Response::clone(&shown.response).accessible_name("Shader source");
        shown
    }

    /// Where a span of the bytes is on the screen, if it lies within one line.
    fn locate(&self, shown: &TextEditOutput, span: &Range<usize>) -> Rect {
        let Range { start, end } = self.draft.characters(span);
        let [start, end] =
            [start, end].map(|index| shown.galley.pos_from_cursor(CCursor::new(index)));
        start.union(end).translate(shown.galley_pos.to_vec2())
    }

    /// The bytes from the first that is in view to the last.
    fn in_view(&self, ui: &Ui, shown: &TextEditOutput) -> Range<usize> {
        let byte = |corner: egui::Pos2| {
            let cursor = shown.galley.cursor_from_pos(corner - shown.galley_pos);
            self.draft.byte(cursor.index)
        };
        byte(ui.clip_rect().left_top())..byte(ui.clip_rect().right_bottom())
    }
}

fn area_id() -> Id {
    Id::unique("source")
}

/// The characters that are selected in the text.
fn selection(ctx: &Context) -> Option<Range<usize>> {
    let selected = TextEditState::load(ctx, area_id())?.cursor.char_range()?;
    let Range { start, end } = selected.as_sorted_char_range();
    Some(start.0..end.0)
}

impl App {
    pub(super) fn editor(&mut self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        let strip = Frame::new().inner_margin(Margin::symmetric(12, 4));
        let moved = self.touching.moved(&self.document);
        self.panels.editor.shows_changes &= !moved.is_empty();
        Panel::top("source title").frame(strip).show(ui, |ui| {
            ui.horizontal(|ui| self.editor_title(ui, moved.len()));
            self.panels.editor.tab_bar(ui);
            self.panels.editor.find_bar(ui);
        });
        if let Some(fault) = &self.document.fault {
            let place = fault.place.as_deref();
            let message = match place {
                Some(place) if place.span.is_some() => {
                    format!("Line {}: {}", place.line, fault.cause)
                }
                Some(place) => format!("{}, line {}: {}", fault.file, place.line, fault.cause),
                None => fault.cause.clone(),
            };
            let foot =
                Panel::bottom("fault").frame(Frame::new().fill(palette.well).inner_margin(6));
            foot.show_separator_line(false).show(ui, |ui| {
                banner(ui, palette.error, &message, |ui| {
                    if let Some(span) = place.and_then(|place| place.span.clone())
                        && ui.button("Show").clicked()
                    {
                        self.panels.editor.seek(span);
                    }
                });
            });
        } else if let Some(shader) = &self.document.shader
            && let warnings @ [_, ..] = shader.source().warnings()
        {
            let foot =
                Panel::bottom("warnings").frame(Frame::new().fill(palette.well).inner_margin(6));
            let show = |ui: &mut Ui| banner(ui, palette.accent, &warnings.join("\n"), |_| {});
            foot.show_separator_line(false).show(ui, show);
        }

        let bytes = self.document.project.shader.wired();
        if self.panels.editor.draft.bytes() != &**bytes {
            self.panels.editor.draft.set_bytes(bytes.to_vec());
        }
        if let Some(sought) = &self.panels.editor.sought {
            let tab = self.panels.editor.draft.tab_of(sought.start);
            self.panels.editor.show_tab(ui, tab);
        }
        ui.painter()
            .rect_filled(ui.available_rect_before_wrap(), 0, palette.well);
        if self.panels.editor.shows_changes {
            return self.changes(ui, &moved);
        }
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            let editor = &mut self.panels.editor;
            let shown = editor.text_area(ui, !self.fitting.is_active());
            if editor.draft.bytes() != &**self.document.project.shader.wired() {
                self.document.retype(editor.draft.bytes());
                self.last_typed = ui.input(|input| input.time);
            }
            if let Some(span) = editor.sought.take() {
                // With some lines around it, and as much of the start of its own as there is room for.
                let rect = editor.locate(&shown, &span).expand2(vec2(24.0, 40.0));
                let left = rect.right() - ui.clip_rect().width() + 24.0;
                ui.scroll_to_rect(rect.with_min_x(left.min(rect.left())), None::<Align>);
            }
            number_lines(ui, &shown);
            self.mark_fault(ui, &shown);
            self.panels.editor.mark_matches(ui, &shown);
            self.wires_in_text(ui, &shown);
        });
    }

    fn editor_title(&mut self, ui: &mut Ui, moved: usize) {
        let has_values = self.project().shader.setup.values.is_some();
        title(ui, if has_values { "Values" } else { "Shader" });
        at_right(ui, |ui| {
            if self.fitting.is_active() {
                ui.weak("updates when the fit ends");
            } else if moved > 0 {
                let words = format!("{moved} change{}", if moved == 1 { "" } else { "s" });
                let shows = &mut self.panels.editor.shows_changes;
                let button = ui.add(egui::Button::new(words).selected(*shows));
                let button = button.on_hover_text("Show what has moved since before the fit");
                *shows ^= button.accessible_name("Show the changes").clicked();
            }
            ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| {
                let name = self.project().shader.wired_name().to_string_lossy();
                ui.add(egui::Label::new(name).truncate());
            });
        });
    }

    fn mark_fault(&self, ui: &Ui, shown: &TextEditOutput) {
        let place = self
            .document
            .fault
            .as_ref()
            .and_then(|fault| fault.place.as_ref());
        let draft = &self.panels.editor.draft;
        if let Some(span) = place.and_then(|place| place.span.as_ref())
            && draft.tab_of(span.start) == draft.tab()
        {
            let (rect, red) = (
                self.panels.editor.locate(shown, span),
                Palette::of(ui).error,
            );
            let line = Rect::from_x_y_ranges(ui.clip_rect().x_range(), rect.y_range());
            ui.painter().rect_filled(line, 0, red.gamma_multiply(0.15));
            ui.painter()
                .hline(rect.x_range(), rect.bottom(), (1.5, red));
        }
    }
}

fn number_lines(ui: &Ui, shown: &TextEditOutput) {
    let (font, colour) = (
        TextStyle::Monospace.resolve(ui.style()),
        Palette::of(ui).faint.gamma_multiply(0.7),
    );
    for (number, row) in (1..).zip(&shown.galley.rows) {
        let rect = row.rect().translate(shown.galley_pos.to_vec2());
        if ui.clip_rect().y_range().intersects(rect.y_range()) {
            let corner = pos2(shown.galley_pos.x - 12.0, rect.top());
            ui.painter()
                .text(corner, Align2::RIGHT_TOP, number, font.clone(), colour);
        }
    }
}
