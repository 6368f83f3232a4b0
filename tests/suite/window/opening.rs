use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Color32, ColorImage, Event, Key, Modifiers};

use super::{DISC, Window, disc_files};

#[test]
fn a_newcomer_exports_a_fit_in_three_clicks() {
    let (mut window, folder) = (Window::on(&[]), tempfile::tempdir().unwrap());
    assert!(window.shows("Ready to fit") && window.decibels() < 25.0);
    window.fit();
    assert!(window.decibels() > 35.0);
    window.click("Export…");
    let path = folder.path().join("out.glsl");
    window.fill("Path", path.to_str().unwrap());
    window.click("Write file");
    assert_eq!(std::fs::read_to_string(path).unwrap(), window.text());
}

#[test]
fn the_start_screen_opens_examples_paths_and_recent_files() {
    let (mut window, folder) = Window::on_disc();
    window.click("Open…");
    window.click("logo");
    assert_eq!(window.project().shader.name, "logo.glsl");

    window.press(Modifiers::COMMAND, Key::O);
    window.give_path(&folder.path().join("disc.png"));
    assert!(window.shows("disc.png, 96x64"));
    assert_eq!(window.project().shader.name, "logo.glsl");

    window.click("Open…");
    window.click("disc.glsl");
    assert_eq!(window.text(), DISC);
}

#[test]
fn a_file_that_cannot_be_opened_is_named_and_changes_nothing() {
    let (mut window, folder) = Window::on_disc();
    let before = window.project().clone();
    std::fs::write(folder.path().join("noise.bin"), [0, 1, 2]).unwrap();
    std::fs::write(folder.path().join("later.shaderfit"), r#"{"version": 7}"#).unwrap();
    window.click("Open…");
    for (name, complaint) in [
        ("missing.png", "missing.png: "),
        ("noise.bin", "noise.bin: not a PNG"),
        ("later.shaderfit", "format version 7"),
    ] {
        window.give_path(&folder.path().join(name));
        assert!(window.shows(complaint), "{name}");
    }
    assert!(*window.project() == before);
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

#[test]
fn files_can_be_dropped_and_text_and_pictures_pasted() {
    let (mut window, folder) = (Window::on(&[]), disc_files());
    let dropped = Dropped(folder.path().join("disc.png"));
    window
        .harness
        .input_mut()
        .dropped_files
        .push(Arc::new(dropped));
    window.settle();
    assert!(window.shows("disc.png, 96x64"));
    assert_eq!(
        window.text(),
        "",
        "the greeting's shader goes with its picture"
    );

    window.send(Event::Paste(DISC.into()));
    window.send(Event::PasteImage(
        ColorImage::filled([8, 4], Color32::RED).into(),
    ));
    assert_eq!(window.text(), DISC);
    let pasted = window.project().picture.as_ref().unwrap().picture();
    assert_eq!(pasted.pixel(7, 3), [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_shader_is_reloaded_when_its_file_changes_and_undo_brings_edits_back() {
    let (mut window, folder) = Window::on_disc();
    window.set("Value of DISC.x", 0.75);
    shaderfit::internals::files::write(
        folder.path().join("disc.glsl"),
        DISC.replace("0.20", "0.375"),
    )
    .unwrap();
    window.wait_for("changed on disk");
    assert_eq!(window.value("DISC.z"), 0.375);
    window.click("Undo");
    assert_eq!(window.value("DISC.x"), 0.75);
}
