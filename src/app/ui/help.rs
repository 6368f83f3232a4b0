//! The overlay that lists keys and gestures.

use egui::{Grid, RichText, Ui};

use super::theme::Palette;
use super::views::FLIP_KEY;
use crate::app::actions::Action;

pub fn show(ui: &mut Ui) {
    let commands = Action::ALL.map(|action| {
        (
            ui.ctx().format_shortcut(&action.shortcut()),
            action.meaning(),
        )
    });
    let paste = egui::KeyboardShortcut::new(egui::Modifiers::COMMAND, egui::Key::V);
    let gestures = [
        (
            ui.ctx().format_shortcut(&paste),
            "Paste a picture, or a shader's text",
        ),
        (
            format!("Hold {}", FLIP_KEY.name()),
            "Flip every view to the target",
        ),
        ("1 to 6".into(), "All views, the wipe, or one view alone"),
        ("Wheel, drag".into(), "Zoom and pan all views together"),
        ("0, double click".into(), "Show the whole picture"),
        (
            "Click a wire".into(),
            "See where it acts, and find it in the source",
        ),
        ("Escape".into(), "Put down the crop or the brush"),
    ];
    ui.spacing_mut().interact_size.y = 18.0;
    Grid::new("keys").spacing([28.0, 4.0]).show(ui, |ui| {
        for (keys, meaning) in commands.into_iter().chain(gestures) {
            ui.label(RichText::new(keys).color(Palette::of(ui).accent));
            ui.label(meaning);
            ui.end_row();
        }
    });
    ui.separator();
    ui.weak(
        "The numbers in a shader are its wires. If any line ends in // @fit, only those lines are fitted, and \
         // @fit 0..1 also gives a range. Otherwise shaderfit chooses, and // @fixed keeps a line out.",
    );
}
