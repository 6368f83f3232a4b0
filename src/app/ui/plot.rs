//! How the fit is going.

use egui::{RichText, Ui};
use egui_plot::{Line, Plot};

use super::theme::Palette;
use super::widgets::{column, title};
use crate::app::App;
use crate::app::actions::Action;
use crate::app::state::fitting::{Fitting, Phase};
use crate::fit::{Ending, Loss};

/// More points than this could not be told apart.
const MOST_POINTS: usize = 600;

/// How the figure of a match is shown.
struct Scale {
    name: &'static str,
    title: &'static str,
    help: &'static str,
    unit: &'static str,
    decimals: usize,
    /// What the plot covers at least.
    span: [f64; 2],
}

const DECIBELS: Scale = Scale {
    name: "PSNR",
    title: "Match, PSNR",
    help: "Over every pixel that counts. Higher is closer; past 40 dB the eye sees no difference.",
    unit: " dB",
    decimals: 1,
    span: [10.0, 40.0],
};

const TEXTURE_LOSS: Scale = Scale {
    name: "Texture loss",
    title: "Texture loss",
    help: "How far apart the statistics of colour and grain are. Lower is closer.",
    unit: "",
    decimals: 3,
    span: [0.0, 1.0],
};

const PALETTE_LOSS: Scale = Scale {
    name: "Palette loss",
    title: "Palette loss",
    help: "How far the colours are from the picture's, wherever they lie. Lower is closer.",
    span: [0.0, 0.1],
    ..TEXTURE_LOSS
};

impl App {
    pub(super) fn plot(&mut self, ui: &mut Ui) {
        let (fitting, accent) = (&self.fitting, Palette::of(ui).accent);
        let cpu = self.previews.cpu.as_ref();
        let figure = cpu.and_then(|cpu| fitting.figure(cpu.difference.as_ref()?.1, cpu.whole_loss));
        let scale = match fitting.whole {
            Some(Loss::Palette) => PALETTE_LOSS,
            Some(_) => TEXTURE_LOSS,
            None => DECIBELS,
        };
        let Scale { unit, decimals, .. } = scale;
        let state = match self.obstacle(Action::FitOrStop) {
            Some(obstacle) => obstacle.to_owned(),
            None => state(fitting),
        };
        ui.horizontal_top(|ui| {
            let fitting = &self.fitting;
            column(ui, 150.0, |ui| {
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 3.0;
                    title(ui, scale.title);
                    let figure =
                        figure.map_or("–".into(), |figure| format!("{figure:.decimals$}{unit}"));
                    ui.label(RichText::new(figure).size(28.0))
                        .on_hover_text(scale.help);
                    ui.add(egui::Label::new(state).wrap());
                    if let Some([seconds, _]) = fitting.trace.last() {
                        let steps = fitting
                            .progress
                            .as_ref()
                            .map(|best| format!(", {} steps", best.steps));
                        ui.weak(format!("{seconds:.1} s{}", steps.unwrap_or_default()));
                    }
                });
            });
            if self.fitting.worst().is_some() {
                column(ui, 0.55 * ui.available_width(), |ui| {
                    ui.vertical(|ui| self.advice(ui))
                });
            }
            let fitting = &self.fitting;
            let stride = fitting.trace.len() / MOST_POINTS + 1;
            let points = fitting
                .trace
                .iter()
                .step_by(stride)
                .chain(fitting.trace.last());
            let line = Line::new(scale.name, points.copied().collect::<Vec<_>>());
            Plot::new("trace")
                .show_background(false)
                .grid_color(Palette::of(ui).line)
                .allow_drag(false)
                .allow_zoom(false)
                .allow_scroll(false)
                .allow_boxed_zoom(false)
                .include_x(0.0)
                .include_x(1.0)
                .include_y(scale.span[0])
                .include_y(scale.span[1])
                .y_axis_min_width(44.0)
                .x_axis_formatter(|mark, _| format!("{} s", mark.value as f32))
                .y_axis_formatter(|mark, _| format!("{}{unit}", mark.value as f32))
                .show(ui, |plot| plot.line(line.color(accent).width(2.0)))
                .response
                .accessible_name(format!("{} over time", scale.name));
        });
    }
}

fn state(fitting: &Fitting) -> String {
    match (fitting.phase, fitting.ending, &fitting.progress) {
        (Phase::Idle, None, _) => "Ready to fit",
        (Phase::Idle, Some(Ending::Converged), _) => "Converged",
        (Phase::Idle, Some(Ending::Stuck), _) => "Stuck: nothing better found",
        (Phase::Idle, Some(Ending::Budget), _) => "Time is up",
        (Phase::Idle, Some(Ending::Stopped), _) => "Stopped",
        (Phase::Paused, ..) => "Paused",
        (Phase::Stopping, ..) => "Stopping…",
        (Phase::Running, _, None) => "Preparing…",
        (Phase::Running, _, Some(best)) => return format!("{:?}…", best.stage),
    }
    .to_owned()
}
