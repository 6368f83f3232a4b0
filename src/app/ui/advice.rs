//! Why a fit is poor, and a button for the step that is most likely to help.

use egui::{Button, Label, Rect, ScrollArea, Ui, vec2};

use super::widgets::primary;
use crate::app::App;
use crate::app::actions::Action;
use crate::app::work::touches::Ask;
use crate::fit::{Ending, Region};
use crate::source::Wire;

#[derive(Clone, Copy)]
enum Step {
    Free(usize),
    Widen(usize),
    FitWithin(Region),
    Reseed,
}

impl App {
    pub(super) fn advice(&mut self, ui: &mut Ui) {
        let Some(shader) = self.document.current().cloned() else {
            return;
        };
        let (step, wires) = (self.next_step(shader.wires()), shader.wires());
        let words = match step {
            Step::Free(wire) => format!("Free {} and fit", wires[wire].label()),
            Step::Widen(wire) => format!("Widen the range of {} and fit", wires[wire].label()),
            Step::FitWithin(region) => format!("Fit {region} alone"),
            Step::Reseed => "Search again from here".into(),
        };
        let button = match self.fitting.ending {
            Some(Ending::Stuck) => primary(ui, &words),
            _ => Button::new(words),
        };
        if ui.add(button.truncate()).clicked() {
            self.take_step(step, wires);
        }
        ScrollArea::vertical().show(ui, |ui| {
            for sentence in self.fitting.findings.advice(wires) {
                ui.add(Label::new(sentence.replace('`', "")).wrap());
            }
        });
    }

    fn next_step(&self, wires: &[Wire]) -> Step {
        let findings = &self.fitting.findings;
        let has_range = |&&wire: &&usize| self.project().range(&wires[wire]).is_some();
        let bounded = findings.at_bound.iter().find(has_range);
        match (bounded, findings.most_promising, findings.worst) {
            (Some(&wire), ..) => Step::Widen(wire),
            (_, Some((wire, _)), _) => Step::Free(wire),
            (.., Some(region)) if self.fitting.only.is_none() => Step::FitWithin(region),
            _ => Step::Reseed,
        }
    }

    fn take_step(&mut self, step: Step, wires: &[Wire]) {
        let project = &mut self.document.project;
        match step {
            Step::Free(wire) => self.set_free(&wires[wire], wire, true),
            Step::Widen(wire) => {
                let (wire, mut choice) = (&wires[wire], project.choice(&wires[wire]));
                choice.range = project.range(wire).map(|range| {
                    let (low, high) = range.into_inner();
                    match wire.value - low < high - wire.value {
                        true => [low - (high - low), high],
                        false => [low, high + (high - low)],
                    }
                });
                project.choose(wire, choice);
            }
            Step::FitWithin(region) => {
                let Some(size) = self.previews.shot.as_ref().map(|shot| shot.size()) else {
                    return;
                };
                let whole = vec2(size.width as f32, size.height as f32);
                // What is wrong there may well stand a little outside it.
                let rect = ninth(region, Rect::from_min_size(Default::default(), whole));
                let rect = rect.expand2(whole / 12.0);
                let holds = move |[x, y]: [f32; 2]| rect.contains([x, whole.y - y].into());
                return self.touch(Ask::Region(Box::new(holds)));
            }
            Step::Reseed => project.settings.seed = project.settings.seed.wrapping_add(1),
        }
        self.perform(Action::FitOrStop);
    }
}

/// Where a region lies in a picture that is drawn with its top row first.
pub fn ninth(region: Region, whole: Rect) -> Rect {
    let (place, size) = (
        vec2(region.column as f32, region.row as f32),
        whole.size() / 3.0,
    );
    Rect::from_min_size(whole.min + place * size, size)
}
