//! What has moved since before the fit, as a diff of lines with the largest effect first.

use std::ops::Range;

use egui::text::LayoutJob;
use egui::{Button, Color32, Label, Margin, ScrollArea, TextFormat, TextStyle, Ui};
use rustc_hash::FxHashMap;

use crate::app::App;
use crate::app::ui::theme::Palette;
use crate::app::ui::widgets::column;
use crate::source::Source;

const HUNK_HEIGHT: f32 = 32.0;
/// The most bytes that are shown on either side of a number, and the most that lie between those of one hunk.
const CONTEXT: usize = 100;

impl App {
    pub(super) fn changes(&mut self, ui: &mut Ui, moved: &[usize]) {
        let Some((shader, start)) = self
            .document
            .shader
            .clone()
            .zip(self.document.start.as_ref())
        else {
            return;
        };
        let (now, palette) = (shader.source(), Palette::of(ui));
        let (before, hunks) = (now.with_values(&start.values), hunks(now, moved));
        let scroll = ScrollArea::both().id_salt("changes").auto_shrink(false);
        let scroll = scroll.content_margin(Margin::symmetric(8, 6));
        scroll.show_rows(ui, HUNK_HEIGHT, hunks.len(), |ui, shown| {
            for wires in &hunks[shown] {
                ui.horizontal(|ui| {
                    ui.set_height(HUNK_HEIGHT);
                    let line = now.wires()[wires[0]].line;
                    let button = Button::new(format!("↺ {line}")).frame_when_inactive(false);
                    let button = column(ui, 56.0, |ui| ui.add(button));
                    let name = format!("Take line {line} back");
                    if button.accessible_name(&name).on_hover_text(name).clicked() {
                        let earlier = |&wire: &usize| (wire, before.wires()[wire].value);
                        self.set_wires(wires.iter().map(earlier));
                    }
                    let mut job = LayoutJob::default();
                    append(ui, &mut job, "- ", (&before, wires), palette.error);
                    append(ui, &mut job, "\n+ ", (now, wires), palette.added);
                    ui.add(Label::new(job).extend());
                });
            }
        });
    }
}

/// The moved wires of each line, in the order of their text.
fn hunks(source: &Source, moved: &[usize]) -> Vec<Vec<usize>> {
    let ranks: FxHashMap<usize, usize> = moved.iter().copied().zip(0..).collect();
    let mut sorted = moved.to_vec();
    sorted.sort_by_key(|&wire| source.wires()[wire].span.start);
    let are_near = |&one: &usize, &next: &usize| {
        let (one, next) = (&source.wires()[one], &source.wires()[next]);
        one.line == next.line && next.span.start <= one.span.end + CONTEXT
    };
    let mut hunks: Vec<Vec<usize>> = sorted.chunk_by(are_near).map(Vec::from).collect();
    hunks.sort_by_cached_key(|wires| wires.iter().map(|wire| ranks[wire]).min());
    hunks
}

/// Adds the line that holds some wires, with those in `colour`.
fn append(
    ui: &Ui,
    job: &mut LayoutJob,
    sign: &str,
    (source, wires): (&Source, &[usize]),
    colour: Color32,
) {
    let plain = TextFormat::simple(
        TextStyle::Monospace.resolve(ui.style()),
        Palette::of(ui).faint,
    );
    let marked = TextFormat {
        color: colour,
        background: colour.gamma_multiply(0.14),
        ..plain.clone()
    };
    let bytes = source.bytes();
    let text = |span: Range<usize>| String::from_utf8_lossy(&bytes[span]);
    let within_line = |byte: &&u8| !b"\r\n".contains(byte);
    let first = source.wires()[wires[0]].span.start;
    let before = bytes[..first]
        .iter()
        .rev()
        .take(CONTEXT)
        .take_while(within_line);
    let mut at = first
        - bytes[first - before.count()..first]
            .trim_ascii_start()
            .len();
    job.append(sign, 0.0, TextFormat::simple(plain.font_id.clone(), colour));
    for &wire in wires {
        let span = source.wires()[wire].span.clone();
        job.append(&text(at..span.start), 0.0, plain.clone());
        at = span.end;
        job.append(&text(span), 0.0, marked.clone());
    }
    let after = bytes[at..].iter().take(CONTEXT).take_while(within_line);
    job.append(&text(at..at + after.count()), 0.0, plain);
}
