use egui::{Event, Key, Modifiers};
use shaderfit::{Picture, Size};

use super::Window;
use crate::passes::{tab, text};

#[test]
fn an_export_is_edited_tab_by_tab_and_asks_for_its_media() {
    let folder = tempfile::tempdir().unwrap();
    let export = |more: &str| {
        let mut buffer = tab(
            "Trail",
            "c = 0.7 * texture(iChannel0, uv);",
            &[("sky.png", "mipmap")],
        );
        buffer["code"] = (buffer["code"].as_str().unwrap().to_owned() + more).into();
        text(&[
            tab(
                "Image",
                "c = texture(iChannel0, uv);",
                &[("Trail", "linear")],
            ),
            buffer,
        ])
    };
    let path = folder.path().join("toy.json");
    std::fs::write(&path, export("")).unwrap();
    let mut window = Window::on(&[path]);

    window.click("Trail");
    window.widget("Shader source").focus();
    window.press(Modifiers::COMMAND, Key::End);
    window.press(Modifiers::NONE, Key::Enter);
    window.send(Event::Text("// \"é\\\"".into()));
    assert_eq!(window.text(), export("\n// \"é\\\""));

    assert!(window.shows("A stand-in is drawn for 1 file"));
    let sky = folder.path().join("sky.png");
    Picture::new(Size::new(1, 1).unwrap(), vec![[1.0; 4]])
        .save(&sky)
        .unwrap();
    window.click("Choose a folder…");
    window.give_path(&sky);
    assert!(!window.shows("A stand-in is drawn"));
    assert!(!window.project().inputs.media.is_empty());
}
