//! The choices about a fit, and about which pixels it minds.

use egui::{Button, DragValue, RichText, Sense, Slider, SliderClamping, Ui, vec2};

use super::theme::FAMILY_COLOURS;
use super::views::tools::Tool;
use super::widgets::{
    at_right, choice, column, describe, field, optional_choice, optional_number, section, title,
};
use crate::app::App;
use crate::app::actions::Action;
use crate::autodiff::Family;
use crate::fit::Estimator;
use crate::project::Script;
use crate::starters::MOST_SHAPES;

/// The time limit that is offered first, in seconds.
const USUAL_BUDGET: f32 = 10.0;
const USUAL_COUNT: usize = 200;

impl App {
    pub(super) fn fit_settings(&mut self, ui: &mut Ui) {
        let settings = &mut self.document.project.settings;
        title(ui, "Fitting");
        choice(ui, "Free", &mut settings.freedom);
        choice(ui, "Loss", &mut settings.loss);
        choice(ui, "Optimizer", &mut settings.optimizer);
        choice(ui, "Device", &mut settings.device);
        optional_number(
            ui,
            "Time limit",
            &mut settings.budget,
            (USUAL_BUDGET, "until it converges"),
            |seconds| seconds.range(0.1..=86400.0).speed(0.1).suffix(" s"),
        );
        field(ui, "Seed", |ui| {
            ui.add(DragValue::new(&mut settings.seed).speed(0.1))
        });

        section(ui, "Hard edges")
            .on_hover_text("A temperature says from how far away a jump in the picture is felt.");
        choice(ui, "Estimator", &mut settings.estimator);
        for family in Family::ALL {
            temperature(
                ui,
                family,
                settings.estimator,
                &mut settings.temperatures[family],
            );
        }
        ui.checkbox(&mut self.overlays.edges, "Show the edges that each sees");
    }

    pub(super) fn starter_settings(&mut self, ui: &mut Ui) {
        section(ui, "Starter").on_hover_text("Makes a shader for the picture: shapes, outlines, a material, or a grade of the picture in “Before”");
        let can_start = !self.fitting.is_active() && self.project().picture.is_some();
        ui.add_enabled_ui(can_start, |ui| {
            let settings = &mut self.document.project.settings;
            let was = settings.starter;
            optional_choice(ui, "Kind", &mut settings.starter);
            if let Some(starter) = settings.starter.filter(|_| settings.starter != was) {
                settings.loss = starter.loss(settings.loss);
            }
            optional_number(
                ui,
                "Count",
                &mut settings.count,
                (USUAL_COUNT, "few enough to paste"),
                |count| count.range(1..=MOST_SHAPES),
            );
            optional_number(
                ui,
                "Detail",
                &mut settings.detail,
                (1.0, "usual"),
                |detail| detail.range(crate::Settings::DETAILS).speed(0.02),
            );
            let button = ui.add_sized(
                [ui.available_width(), 22.0],
                Button::new("Draw with a starter"),
            );
            if button
                .on_hover_text("Takes the place of the shader. Undo brings that back.")
                .clicked()
            {
                self.document.set_script(Script::default());
                self.document.update(true);
                self.perform(Action::FitOrStop);
            }
        });
    }

    pub(super) fn mask_settings(&mut self, ui: &mut Ui) {
        section(ui, "What counts");
        let (mask, tools) = (
            &mut self.document.project.mask,
            &mut self.panels.views.tools,
        );
        ui.add_enabled_ui(self.previews.target.is_some(), |ui| {
            ui.horizontal(|ui| {
                tools.button(
                    ui,
                    Tool::Crop,
                    "Crop",
                    "Drag on a picture to fit only that rectangle",
                );
                tools.button(ui, Tool::Brush, "Brush", "Paint what matters");
                tools.button(ui, Tool::Eraser, "Erase", "Paint what does not matter");
                let is_masked = mask.crop.is_some() || !mask.strokes.is_empty();
                if at_right(ui, |ui| ui.add_enabled(is_masked, Button::new("Clear"))).clicked() {
                    (mask.crop, mask.strokes) = (None, vec![]);
                }
            });
            if matches!(tools.chosen, Tool::Brush | Tool::Eraser | Tool::Region) {
                field(ui, "Brush size", |ui| {
                    ui.spacing_mut().slider_width = ui.available_width();
                    ui.add(Slider::new(&mut tools.radius, 3.0..=80.0).show_value(false))
                });
            }
            ui.horizontal(|ui| {
                let mut is_filled = mask.background.is_some();
                ui.checkbox(&mut is_filled, "Fill transparent pixels")
                    .on_hover_text("Otherwise they do not count");
                mask.background = is_filled.then(|| mask.background.unwrap_or([1.0; 3]));
                if let Some(colour) = &mut mask.background {
                    super::picker::colour(ui, colour, "Background");
                }
            });
        });
    }
}

/// A family's switch and slider. `held` is None to follow the schedule, and 0 when switched off.
fn temperature(ui: &mut Ui, family: Family, estimator: Estimator, held: &mut Option<f32>) {
    let (name, help) = describe(&family);
    let usual = estimator.usual_temperature();
    ui.horizontal(|ui| {
        let mut is_on = *held != Some(0.0);
        column(ui, 90.0, |ui| {
            let (dot, _) = ui.allocate_exact_size(vec2(3.0, 14.0), Sense::hover());
            ui.painter().rect_filled(dot, 1, FAMILY_COLOURS[family]);
            if ui
                .checkbox(&mut is_on, &name)
                .on_hover_text(help.replace('`', ""))
                .changed()
            {
                *held = (!is_on).then_some(0.0);
            }
        });
        ui.add_enabled_ui(is_on, |ui| {
            let mut value = held.filter(|_| is_on).unwrap_or(usual);
            ui.spacing_mut().slider_width = ui.available_width() - 58.0;
            let slider = Slider::new(&mut value, usual / 30.0..=usual * 30.0).logarithmic(true);
            let slider = ui.add(slider.show_value(false).clamping(SliderClamping::Edits));
            if slider
                .accessible_name(format!("{name} temperature"))
                .changed()
            {
                *held = Some(value);
            }
            let unit = if estimator == Estimator::Edges {
                " px"
            } else {
                ""
            };
            let text = match *held {
                None => RichText::new("auto").weak(),
                Some(0.0) => "off".into(),
                Some(value) => {
                    format!("{value:.*}{unit}", (1.0 - value.log10().floor()) as usize).into()
                }
            };
            let button = ui.add(Button::new(text.small()).frame(false));
            if button
                .on_hover_text("Click to let the fit choose")
                .clicked()
            {
                *held = None;
            }
        });
    });
}
