//! Whether a wire is free and why, and the range that it is kept within.

use egui::{DragValue, Label, RichText, Ui};

use crate::app::App;
use crate::fit::Freedom;
use crate::project::WireChoice;
use crate::source::Wire;

impl App {
    pub(in crate::app::ui) fn wire_details(&mut self, ui: &mut Ui, wire: &Wire, index: usize) {
        ui.add(
            Label::new(
                RichText::new(format!(
                    "Line {}. {}",
                    wire.line,
                    self.standing(wire, index)
                ))
                .weak(),
            )
            .truncate(),
        );
        ui.horizontal(|ui| {
            let (range, mut choice) = (self.project().range(wire), self.project().choice(wire));
            let mut is_bounded = range.is_some();
            let mut ends: [f32; 2] = self.span(wire, wire.value).into_inner().into();
            let switch = egui::Checkbox::new(&mut is_bounded, "Keep within a range");
            let switch = ui.add_enabled(wire.range.is_none() || choice.range.is_some(), switch);
            let mut changed = switch
                .on_disabled_hover_text("The shader's text gives it a range")
                .changed();
            if is_bounded {
                let ([low, high], speed) = (ends, (ends[1] - ends[0]) / 200.0);
                let allowed = [f32::MIN..=high.next_down(), low.next_up()..=f32::MAX];
                for ((end, name), allowed) in
                    ends.iter_mut().zip(["Lowest", "Highest"]).zip(allowed)
                {
                    let number = DragValue::new(end)
                        .speed(speed)
                        .range(allowed)
                        .update_while_editing(false);
                    changed |= ui.add(number).accessible_name(name).changed();
                }
            }
            if changed {
                choice.range = is_bounded.then_some(ends);
                self.document.project.choose(wire, choice);
            }
        });
    }

    /// Whether a wire is free, and why not.
    pub(super) fn standing(&self, wire: &Wire, index: usize) -> String {
        let project = self.project();
        let is_guess =
            project.choice(wire).free.is_none() && project.settings.freedom != Freedom::All;
        match (self.previews.free[index], self.previews.reasons[index]) {
            (true, _) if let Some(doubt) = wire.doubt.filter(|_| is_guess) => {
                format!("Doubtful: {doubt}")
            }
            (true, _) => format!("Free: a fit may move this {}", wire.role),
            (false, Some(reason)) => format!("Fixed: {reason}"),
            (false, None) => "Locked here".into(),
        }
    }

    pub(in crate::app::ui) fn set_free(&mut self, wire: &Wire, index: usize, is_free: bool) {
        // Freeing a doubtful wire by hand lifts the doubt.
        let is_usual =
            is_free == self.previews.reasons[index].is_none() && !(is_free && wire.doubt.is_some());
        let free = (wire.lifted && !is_usual).then_some(is_free);
        let project = &mut self.document.project;
        project.choose(
            wire,
            WireChoice {
                free,
                ..project.choice(wire)
            },
        );
    }
}
