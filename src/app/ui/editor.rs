//! The shader's text, with its wires tinted and its error in place.

use std::ops::Range;

use egui::text::{CCursor, LayoutJob};
use egui::text_edit::TextEditOutput;
use egui::{
    Align, Align2, Frame, Margin, Panel, Rect, Response, ScrollArea, StrokeKind, TextBuffer,
    TextEdit, TextStyle, Ui, pos2, vec2,
};

use super::highlight::highlight;
use super::theme::Palette;
use super::widgets::{at_right, banner, title};
use crate::app::App;
use crate::app::state::draft::Draft;

/// The width of the line numbers.
const GUTTER: i8 = 44;

#[derive(Default)]
pub struct Editor {
    /// A span of the bytes to scroll to.
    pub sought: Option<Range<usize>>,
    draft: Draft,
    /// The draft in colour, and whether that is for the dark theme.
    coloured: (LayoutJob, bool),
}

impl Editor {
    fn text_area(&mut self, ui: &mut Ui, is_editable: bool) -> TextEditOutput {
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
            .id_salt("source")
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
}

impl App {
    pub(super) fn editor(&mut self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        let strip = Frame::new().inner_margin(Margin::symmetric(12, 4));
        Panel::top("source title").frame(strip).show(ui, |ui| {
            ui.horizontal(|ui| {
                title(ui, "Shader");
                ui.label(&self.project().shader.name);
                if self.fitting.is_active() {
                    at_right(ui, |ui| ui.weak("updates when the fit ends"));
                }
            });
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
                        self.panels.editor.sought = Some(span);
                    }
                });
            });
        }

        let bytes = &self.document.project.shader.bytes;
        if self.panels.editor.draft.bytes() != &**bytes {
            self.panels.editor.draft = Draft::new(bytes.to_vec());
        }
        ui.painter()
            .rect_filled(ui.available_rect_before_wrap(), 0, palette.well);
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            let editor = &mut self.panels.editor;
            let shown = editor.text_area(ui, !self.fitting.is_active());
            if editor.draft.bytes() != &*self.document.project.shader.bytes {
                self.document.retype(editor.draft.bytes());
                self.last_typed = ui.input(|input| input.time);
            }
            if let Some(span) = editor.sought.take() {
                ui.scroll_to_rect(
                    editor
                        .locate(&shown, &span)
                        .expand2(vec2(f32::from(GUTTER), 6.0)),
                    None::<Align>,
                );
            }
            number_lines(ui, &shown);
            self.mark_fault(ui, &shown);
            self.tint_wires(ui, &shown);
        });
    }

    fn mark_fault(&self, ui: &Ui, shown: &TextEditOutput) {
        let place = self
            .document
            .fault
            .as_ref()
            .and_then(|fault| fault.place.as_ref());
        if let Some(span) = place.and_then(|place| place.span.as_ref()) {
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

    /// Tints the wires in view, and selects the one that was clicked.
    fn tint_wires(&mut self, ui: &Ui, shown: &TextEditOutput) {
        let Some(shader) = self.document.current() else {
            return;
        };
        let (editor, palette) = (&self.panels.editor, Palette::of(ui));
        let [first, last] =
            [ui.clip_rect().left_top(), ui.clip_rect().right_bottom()].map(|corner| {
                editor.draft.byte(
                    shown
                        .galley
                        .cursor_from_pos(corner - shown.galley_pos)
                        .index,
                )
            });
        let click = shown
            .response
            .interact_pointer_pos()
            .filter(|_| shown.response.clicked());
        let mut clicked = None;
        for (index, (wire, &is_free)) in shader.wires().iter().zip(&*self.previews.free).enumerate()
        {
            if wire.span.end < first || wire.span.start > last {
                continue;
            }
            let rect = editor.locate(shown, &wire.span).expand2(vec2(1.0, -0.5));
            let colour = if is_free {
                palette.accent
            } else {
                palette.faint
            };
            ui.painter().rect_filled(
                rect,
                3,
                colour.gamma_multiply(if is_free { 0.24 } else { 0.16 }),
            );
            if self.overlays.selected_wire == Some(index) {
                ui.painter()
                    .rect_stroke(rect, 3, (1.5, palette.accent), StrokeKind::Outside);
            }
            if click.is_some_and(|pointer| rect.contains(pointer)) {
                clicked = Some(index);
            }
        }
        if click.is_some() {
            (self.overlays.selected_wire, self.panels.wires.sought) = (clicked, clicked);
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
