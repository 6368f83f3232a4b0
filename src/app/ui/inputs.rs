//! What the shader is given: the time, the mouse, and pictures for its channels.

use egui::{Button, DragValue, Ui};

use super::Dialog;
use super::views::tools::Tool;
use super::widgets::{choice, field, section};
use crate::app::App;
use crate::picture::CHANNELS;

impl App {
    /// That of the sampler which reads it.
    pub(super) fn channel_name(&self, index: usize) -> String {
        let shader = self.document.shader.as_ref();
        let name = shader.and_then(|shader| shader.source().channel_names()[index].take());
        name.unwrap_or(format!("iChannel{index}"))
    }

    pub(super) fn input_settings(&mut self, ui: &mut Ui) {
        section(ui, "Inputs");
        self.frame_slider(ui);
        let is_blank = self.document.project.shader.is_blank();
        let names: [_; CHANNELS] = std::array::from_fn(|index| self.channel_name(index));
        let inputs = &mut self.document.project.inputs;
        field(ui, "Time", |ui| {
            ui.add(finite(&mut inputs.time).speed(0.02).suffix(" s"))
                .accessible_name("Time")
        });
        field(ui, "Mouse", |ui| {
            for (value, name) in inputs.mouse.iter_mut().zip(["Mouse x", "Mouse y"]) {
                ui.add(finite(value).max_decimals(0)).accessible_name(name);
            }
            let tools = &mut self.panels.views.tools;
            tools.button(
                ui,
                Tool::Mouse,
                "Point",
                "Drag on a picture to move the shader's mouse",
            );
        });
        field(ui, "Pressed at", |ui| {
            let mut press = inputs.press.unwrap_or(inputs.mouse);
            for (value, name) in press.iter_mut().zip(["Mouse z", "Mouse w"]) {
                ui.add(finite(value).max_decimals(0)).accessible_name(name);
            }
            inputs.press = Some(press).filter(|&press| press != inputs.mouse);
        });

        let is_read = self
            .document
            .shader
            .as_ref()
            .map(|shader| shader.module().picture_channels());
        let mut wanted = None;
        for (index, channel) in inputs.channels.iter_mut().enumerate() {
            // With no shader, the first channel takes the picture that a grade starts from.
            let is_before = is_blank && index == 0;
            if channel.is_none() && !is_before && !is_read.unwrap_or_default()[index] {
                continue;
            }
            let name = &names[index];
            field(ui, if is_before { "Before" } else { name }, |ui| {
                if channel.is_some()
                    && ui
                        .button("×")
                        .accessible_name(format!("Empty {name}"))
                        .clicked()
                {
                    *channel = None;
                }
                let file = channel
                    .as_ref()
                    .map_or("Choose a picture…", |file| &file.picture.name);
                if ui.add(Button::new(file).truncate()).clicked() {
                    wanted = Some(index);
                }
            });
            if let Some(file) = channel {
                ui.push_id(index, |ui| {
                    choice(ui, "Wrap", &mut file.wrap);
                    choice(ui, "Filter", &mut file.filter);
                });
            }
        }
        if let Some(index) = wanted {
            self.ask(Dialog::channel(index));
        }
        self.pass_inputs(ui);
    }
}

/// A plain field takes `inf` and `nan`, which no project file can hold.
fn finite(value: &mut f32) -> DragValue<'_> {
    DragValue::new(value).range(f32::MIN..=f32::MAX)
}
