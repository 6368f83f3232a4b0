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
    let comment = egui::KeyboardShortcut::new(egui::Modifiers::COMMAND, egui::Key::Slash);
    let gestures = [
        (
            ui.ctx().format_shortcut(&paste),
            "Paste a picture, or a shader's text",
        ),
        (
            format!("Hold {}", FLIP_KEY.name()),
            "Flip every view to the target",
        ),
        (
            "1 to 7".into(),
            "All views, the wipe, one view alone, or the preview",
        ),
        ("Space".into(), "Play the time in the preview"),
        (
            "Drag the CPU render".into(),
            "Move a shape from inside, or resize it by its rim",
        ),
        (
            "Click a picture".into(),
            "List the numbers that draw that spot",
        ),
        (
            "Wheel, right drag".into(),
            "Zoom and pan all views together",
        ),
        ("0".into(), "Show the whole picture"),
        (
            "Click a wire".into(),
            "See where it acts, and find it in the source",
        ),
        (
            "Drag a selected number".into(),
            "Scrub it in the source. Right click to lock or bound it",
        ),
        (
            format!("Tab, {}", ui.ctx().format_shortcut(&comment)),
            "Indent the selected lines, or comment them out",
        ),
        ("Escape".into(), "Put down the tool, or forget the spot"),
    ];
    ui.spacing_mut().interact_size.y = 16.0;
    Grid::new("keys").spacing([28.0, 2.0]).show(ui, |ui| {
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
