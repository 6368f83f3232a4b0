//! Changing numbers by hand, and fitting some of them only.

use super::App;
use super::actions::Action;
use super::ui::Listing;
use super::work::touches::{Answer, Ask};
use crate::source::Wire;
use crate::touch::rounded;

/// The relative error of a fit's numbers when a person takes them over.
const DIGITS: f32 = 5e-4;

impl App {
    /// Gives wires new values. A running fit carries on from there.
    pub(super) fn set_wires(&mut self, changes: impl IntoIterator<Item = (usize, f32)>) {
        self.hand_over();
        if let Some(mut values) = self.document.current().map(|shader| shader.values()) {
            for (wire, value) in changes {
                values
                    .get_mut(wire)
                    .into_iter()
                    .for_each(|old| *old = value);
            }
            self.document.set_values(&values);
            self.fitting.ending = None;
        }
    }

    /// Takes a running fit's best into the text, as a step of undo apart from the gesture that follows.
    fn hand_over(&mut self) {
        let Some(best) = &mut self.fitting.progress else {
            return self.fitting.interrupt(&mut self.document);
        };
        // The next run takes these for typed, and would leave all their digits.
        if let Some(shader) = self.fitting.drawn.as_ref().or(self.document.current()) {
            let short = |(wire, &value): (&Wire, &f32)| {
                let short = rounded(value, DIGITS * value.abs());
                let range = self.document.project.range(wire);
                let suits = value != wire.value && range.is_none_or(|range| range.contains(&short));
                if suits { short } else { value }
            };
            best.values = shader
                .wires()
                .iter()
                .zip(&*best.values)
                .map(short)
                .collect();
        }
        self.fitting.interrupt(&mut self.document);
        (self.document.history).record(&self.document.project, false);
    }

    pub(super) fn touch(&mut self, ask: Ask) {
        if matches!(ask, Ask::Grab { .. }) {
            self.hand_over();
        }
        self.told.clear();
        self.touching.ask(ask, &self.previews, &self.document);
    }

    pub(super) fn take_touches(&mut self) {
        let is_fitting = self.fitting.is_active();
        let is_first = (self.touching.hold.as_ref()).is_some_and(|hold| hold.wires.is_empty());
        match (self.touching).update(&self.previews, &self.document, is_fitting) {
            Some(Answer::Spot(wires)) => {
                self.overlays.selected_wire = None;
                self.panels.list(Listing::Spot);
                self.reveal(wires.first().copied());
            }
            Some(Answer::Pulled { changes, .. }) => {
                if is_first {
                    self.reveal(changes.first().map(|change| change.0));
                }
                self.tell_changed(&changes);
                self.set_wires(changes);
            }
            Some(Answer::Recoloured(changes)) => {
                self.tell_changed(&changes);
                self.set_wires(changes);
            }
            Some(Answer::Region(wires)) => {
                self.fitting.end(&mut self.document);
                self.perform(Action::FitOrStop);
                self.told = format!("Fitting only {}", self.labels(wires.iter().copied()));
                self.fitting.only = Some(wires);
            }
            Some(Answer::Refusal(why)) => self.told = why,
            Some(Answer::Ranked(_)) | None => {}
        }
    }

    /// Scrolls the source and the table to a wire.
    fn reveal(&mut self, wire: Option<usize>) {
        let found = wire.and_then(|wire| Some((wire, self.document.current()?.wires().get(wire)?)));
        if let Some((index, wire)) = found {
            self.panels.reveal(index, wire.span.clone());
        }
    }

    fn tell_changed(&mut self, changes: &[(usize, f32)]) {
        let labels = self.labels(changes.iter().map(|change| change.0));
        self.told = format!("Changed by hand: {labels}");
    }

    fn labels(&self, wires: impl Iterator<Item = usize>) -> String {
        let all = (self.document.shader.as_ref()).map_or(&[][..], |shader| shader.wires());
        let labels = wires.filter_map(|wire| Some(all.get(wire)?.label()));
        Vec::from_iter(labels).join(", ")
    }
}
