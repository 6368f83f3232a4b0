//! The bars at the top and the bottom, and the banners over the views.

use egui::{Button, Label, RichText, Theme, Ui, vec2};

use super::theme::Palette;
use super::widgets::{at_right, banner, primary};
use crate::app::App;
use crate::app::actions::Action;
use crate::app::state::fitting::Phase;

const BUTTON_HEIGHT: f32 = 28.0;
/// Of the buttons that run a fit, which keep their places when their words change.
const WIDTHS: [f32; 3] = [110.0, 72.0, 72.0];

impl App {
    pub(super) fn toolbar(&mut self, ui: &mut Ui) {
        let quiet = |text: &'static str| Button::new(text).frame_when_inactive(false);
        ui.spacing_mut().interact_size.y = BUTTON_HEIGHT;
        ui.horizontal(|ui| {
            let middle = ui.max_rect().center().x;
            self.action(ui, Action::New, quiet("New"));
            self.action(ui, Action::Open, Button::new("Open…"));
            self.action(ui, Action::Save, quiet("Save"));
            self.action(ui, Action::SaveAs, quiet("Save as…"));
            ui.separator();
            self.action(ui, Action::Undo, quiet("Undo"));
            self.action(ui, Action::Redo, quiet("Redo"));

            ui.add_space((middle - WIDTHS.iter().sum::<f32>() / 2.0 - ui.cursor().left()).max(0.0));
            let is_fitted = self.fitting.ending.is_some();
            let fit = match self.fitting.phase {
                Phase::Idle if is_fitted => Button::new("Fit"),
                Phase::Idle => primary(ui, "Fit"),
                _ => primary(ui, "Stop"),
            };
            let pause = Button::new(if self.fitting.phase == Phase::Paused {
                "Resume"
            } else {
                "Pause"
            });
            let buttons = [
                (Action::FitOrStop, fit),
                (Action::PauseOrResume, pause),
                (Action::Reset, Button::new("Reset")),
            ];
            for ((action, button), width) in buttons.into_iter().zip(WIDTHS) {
                let centred = egui::Layout::centered_and_justified(egui::Direction::LeftToRight);
                ui.allocate_ui_with_layout(vec2(width, BUTTON_HEIGHT), centred, |ui| {
                    self.action(ui, action, button)
                });
            }

            at_right(ui, |ui| {
                let export = if is_fitted {
                    primary(ui, "Export…")
                } else {
                    Button::new("Export…")
                };
                self.action(ui, Action::Export, export);
                self.action(ui, Action::Help, quiet("Help"));
                let (name, other) = match ui.ctx().theme() {
                    Theme::Dark => ("Light", Theme::Light),
                    Theme::Light => ("Dark", Theme::Dark),
                };
                if ui
                    .add(quiet(name))
                    .on_hover_text("Switch the theme")
                    .clicked()
                {
                    ui.ctx().set_theme(other);
                }
            });
        });
    }

    fn action(&mut self, ui: &mut Ui, action: Action, button: Button) {
        let obstacle = self.obstacle(action);
        let keys = ui.ctx().format_shortcut(&action.shortcut());
        let response = ui
            .add_enabled(obstacle.is_none(), button)
            .on_hover_text(format!("{} ({keys})", action.meaning()))
            .on_disabled_hover_text(obstacle.unwrap_or_default());
        if response.clicked() {
            self.perform(action);
        }
    }

    pub(super) fn status_bar(&mut self, ui: &mut Ui) {
        let picture = self.project().picture.as_ref();
        let about = picture.map(|file| format!("{}, {}", file.name, file.picture().size()));
        let left = Some(self.told.clone())
            .filter(|told| !told.is_empty())
            .or(about);
        ui.horizontal(|ui| {
            at_right(ui, |ui| {
                ui.label(RichText::new(self.pixel_readout()).monospace().weak());
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(Label::new(left.unwrap_or_default()).truncate());
                });
            });
        });
    }

    pub(super) fn banners(&mut self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        if let Some(error) = self.error.clone().filter(|_| self.dialog.is_none()) {
            banner(ui, palette.error, &error, |ui| {
                if ui.button("Dismiss").clicked() {
                    self.error = None;
                }
            });
        }
        if let Some(error) = &self.previews.cpu_fault {
            banner(
                ui,
                palette.error,
                &format!("Cannot draw this shader: {error}"),
                |_| {},
            );
        }
        let orphan = self
            .recovery
            .as_ref()
            .and_then(|recovery| recovery.orphans.last());
        if let Some(work) = orphan.map(|orphan| orphan.work()) {
            banner(
                ui,
                palette.accent,
                "A window ended with work that was not saved.",
                |ui| {
                    if ui.button("Discard it").clicked() {
                        self.discard_orphan();
                    }
                    if ui.add(primary(ui, "Restore")).clicked() {
                        self.restore_orphan(work);
                    }
                },
            );
        }
    }
}
