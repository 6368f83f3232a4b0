use egui::{Event, Key, Modifiers};

use super::{DISC, Window, disc_files};

#[test]
fn typing_recompiles_and_an_error_keeps_the_last_picture() {
    let (mut window, _folder) = Window::on_disc();
    let before = window.decibels();
    window.fill("Shader source", &DISC.replace("0.20", "0.3"));
    let after = window.decibels();
    assert!(after != before);

    window.fill("Shader source", &DISC.replace("* inside", "* outside"));
    assert!(window.label("Line 5: ").contains("outside"));
    assert_eq!(window.decibels(), after);
    window.click("Undo");
    assert!(!window.shows("Line 5: "));
}

#[test]
fn typing_leaves_the_other_bytes_as_they_are() {
    let folder = disc_files();
    let (path, out) = (
        folder.path().join("old.glsl"),
        folder.path().join("out.glsl"),
    );
    let bytes = [
        b"\xEF\xBB\xBF// caf\xE9\r\n",
        DISC.replace('\n', "\r\n").as_bytes(),
    ]
    .concat();
    std::fs::write(&path, &bytes).unwrap();
    let mut window = Window::on(&[path]);
    window.widget("Shader source").focus();
    window.press(Modifiers::COMMAND, Key::End);
    window.press(Modifiers::NONE, Key::Backspace);
    window.send(Event::Text(" // end".into()));
    window.press(Modifiers::NONE, Key::Enter);
    window.click("Export…");
    window.give_path(&out);
    assert_eq!(
        std::fs::read(out).unwrap(),
        [bytes.trim_ascii_end(), b" // end\r\n"].concat()
    );
}

#[test]
fn a_lock_follows_its_wire_when_the_lines_move() {
    let (mut window, _folder) = Window::on_disc();
    window.fill("Search wires", "mainImage");
    window.click("Free all");
    assert!(window.shows("8 free of 8"));
    let added = format!("const float ADDED = 0.7;\n{DISC}");
    window.fill("Shader source", &added);
    assert!(window.shows("8 free of 9"));
    // An edit of the wire's own statement, too.
    let edited = added.replace("iResolution.", "iResolution.xyz.");
    window.fill("Shader source", &edited.replace("vec4(", "vec4(+"));
    assert!(window.shows("8 free of 9"));
}

#[test]
fn a_drag_of_a_slider_is_one_step_of_undo() {
    let (mut window, _folder) = Window::on_disc();
    window.drag("Slide COLOR.g", [0.5, 0.5], [0.9, 0.5]);
    let dragged = window.text();
    assert!(window.value("COLOR.g") > 0.8);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.text(), DISC);
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(window.text(), dragged);
}

#[test]
fn the_colour_picker_sets_three_wires() {
    let (mut window, _folder) = Window::on_disc();
    window.click("Colour of COLOR.r");
    window.drag("Saturation and brightness", [0.5, 0.5], [0.75, 0.0]);
    let values = ["COLOR.r", "COLOR.g", "COLOR.b"].map(|name| window.value(name));
    assert_eq!(values, [1.0, 0.25, 0.25]);
}

#[test]
fn the_table_builds_only_the_rows_in_view_and_can_be_searched() {
    let mut window = Window::on(&[]);
    assert!(window.shows("Value of ZENITH.r") && !window.shows("Value of MIST"));
    window.fill("Search wires", "mist");
    assert!(window.shows("Value of MIST") && !window.shows("Value of ZENITH.r"));
}

#[test]
fn time_mouse_and_channels_reach_the_shader() {
    let (mut window, folder) = Window::on_disc();
    let shader = "void mainImage(out vec4 c, vec2 p) {
        c = texture(iChannel0, p / iResolution.xy) + iTime + step(48.0, iMouse.x);
    }";
    window.send(Event::Paste(shader.into()));
    window.click("Choose a picture…");
    window.give_path(&folder.path().join("disc.png"));
    assert!(window.decibels() > 60.0);
    window.set("Time", 0.1);
    assert!((window.decibels() - 20.0).abs() < 1.0);
    window.click("Point");
    window.drag("CPU render", [0.2, 0.5], [0.8, 0.5]);
    assert!(window.decibels() < 5.0);
}

#[test]
fn rows_go_under_their_functions_and_are_filtered_by_role() {
    let (mut window, _folder) = Window::on_disc();
    assert!(window.shows("Outside functions") && window.shows("mainImage()"));
    window.choose("Which wires", "Sizes");
    assert_eq!(window.labels("Value of "), ["Value of DISC.z"]);
}

#[test]
fn find_steps_through_the_matches_and_leaves_one_selected() {
    let (mut window, _folder) = Window::on_disc();
    window.press(Modifiers::COMMAND, Key::F);
    window.send(Event::Text("disc".into()));
    assert!(window.shows("1 of 3"));
    window.press(Modifiers::SHIFT, Key::Enter);
    assert!(window.shows("3 of 3"));
    window.press(Modifiers::NONE, Key::Escape);
    window.send(Event::Text("COLOR".into()));
    assert_eq!(window.text(), DISC.replace("DISC.z", "COLOR.z"));
}

#[test]
fn lines_are_indented_and_commented_and_back_with_their_endings_kept() {
    let (mut window, _folder) = Window::on_disc();
    let text = "\u{FEFF}// é\r\n\r\nvoid mainImage(out vec4 c, vec2 p) {\r\n    c = p.xyxy;\r\n}";
    window.send(Event::Paste(text.into()));
    window.widget("Shader source").focus();
    window.press(Modifiers::COMMAND, Key::A);
    window.press(Modifiers::NONE, Key::Tab);
    let indented = "\u{FEFF}    // é\r\n\r\n    void mainImage(out vec4 c, vec2 p) {\r\n        c = p.xyxy;\r\n    }";
    assert_eq!(window.text(), indented);
    window.press(Modifiers::SHIFT, Key::Tab);
    assert_eq!(window.text(), text);

    window.press(Modifiers::COMMAND, Key::End);
    window.press(Modifiers::NONE, Key::ArrowUp);
    window.press(Modifiers::COMMAND, Key::Slash);
    assert_eq!(window.text(), text.replace("c = ", "// c = "));
    window.press(Modifiers::COMMAND, Key::Slash);
    assert_eq!(window.text(), text);
}

#[test]
fn a_number_is_taken_for_what_it_has_become() {
    let (mut window, _folder) = Window::on_disc();
    let text = "void mainImage(out vec4 c, vec2 p) { c = vec4(1.13 - p.x / 77.7); }";
    window.send(Event::Paste(text.into()));
    assert!(window.shows("2 free of 2"));
    window.set("Value of mainImage:1", 1.0);
    assert!(window.shows("1 free of 2"), "a complement is structure");
}
