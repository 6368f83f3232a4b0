//! The bar over the wires of a spot, with the colour that is drawn there.

use egui::{Button, Ui};

use crate::app::App;
use crate::app::ui::picker;
use crate::app::ui::widgets::at_right;
use crate::app::work::touches::Ask;

impl App {
    pub(super) fn spot_bar(&mut self, ui: &mut Ui) {
        let Some(spot) = &self.touching.spot else {
            return;
        };
        let (point, [x, y]) = (spot.point, spot.point.map(f32::floor));
        let words = match &spot.wires {
            None => format!("Looking at {x}, {y}…"),
            Some(wires) if wires.is_empty() => format!("No number draws {x}, {y}"),
            Some(_) => format!("What draws {x}, {y}"),
        };
        let drawn = self.previews.cpu.as_ref();
        let drawn = drawn.map(|cpu| cpu.render.colour_at(point, cpu.shot.size()));
        ui.horizontal(|ui| {
            ui.label(words);
            at_right(ui, |ui| {
                let close = ui.add(Button::new("×").frame_when_inactive(false));
                if close.accessible_name("Forget the spot").clicked() {
                    self.touching.spot = None;
                }
                if let Some(drawn) = drawn {
                    let typed = picker::hex(ui, drawn, "Colour of the spot");
                    picker::swatch(ui, drawn, egui::Sense::hover());
                    if let Some(colour) = typed {
                        self.touch(Ask::Recolour { point, colour });
                    }
                }
            });
        });
    }
}
