//! Steering by touching the picture. The disc's picture is 96×64, and its numbers are in heights.

use egui::{Event, Key, Modifiers, Pos2};

use super::{DISC, Window, key_press};

const RENDER: &str = "CPU render";
const TARGET: &str = "Target picture";
const PIXEL: f32 = 1.0 / 64.0;

/// The share of a view at which a place of the disc's shader lies.
fn share([x, y]: [f32; 2]) -> [f32; 2] {
    [x / 1.5, 1.0 - y]
}

impl Window {
    pub(super) fn click_at(&mut self, place: Pos2) {
        self.harness.hover_at(place);
        self.harness.drag_at(place);
        self.harness.drop_at(place);
        self.settle();
    }

    fn right_click_at(&mut self, pos: Pos2) {
        self.send(Event::PointerMoved(pos));
        for pressed in [true, false] {
            let (button, modifiers) = (egui::PointerButton::Secondary, Modifiers::NONE);
            self.harness.event(Event::PointerButton {
                pos,
                button,
                pressed,
                modifiers,
            });
        }
        self.settle();
    }

    /// The names of the wires that differ from those of `text`.
    fn changed(&self, text: &str) -> String {
        let before = shaderfit::source::Source::new("before", text).unwrap();
        let wires = before.wires().iter();
        let changed = wires.filter(|wire| self.value(&wire.name) != wire.value);
        Vec::from_iter(changed.map(|wire| wire.name.as_str())).join(" ")
    }

    /// The wires in the table, from its top.
    fn rows(&self) -> Vec<String> {
        let labels = self.labels("Value of ").into_iter();
        labels.map(|label| label.replace("Value of ", "")).collect()
    }

    #[track_caller]
    fn assert_one_step_from(&mut self, text: &str) {
        self.press(Modifiers::COMMAND, Key::Z);
        assert_eq!(self.text(), text);
    }
}

#[test]
fn a_drag_from_inside_moves_the_shape_and_one_at_the_rim_resizes_it() {
    let (mut window, _folder) = Window::on_disc();
    window.drag(RENDER, share([0.5, 0.55]), share([0.9, 0.4]));
    assert_eq!(window.changed(DISC), "DISC.x DISC.y");
    let miss = (window.value("DISC.x") - 0.85).hypot(window.value("DISC.y") - 0.35);
    assert!(miss < PIXEL, "{}", window.text());
    window.assert_one_step_from(DISC);

    window.drag(RENDER, share([0.65, 0.5]), share([0.85, 0.8]));
    assert_eq!(window.changed(DISC), "DISC.z");
    assert!((window.value("DISC.z") - 0.5).abs() < PIXEL);
    window.assert_one_step_from(DISC);
}

#[test]
fn a_drag_that_no_free_number_can_follow_says_so() {
    let (mut window, _folder) = Window::on_disc();
    window.click("Lock all");
    window.drag(RENDER, share([0.5, 0.55]), share([0.9, 0.4]));
    assert!(window.shows("No free number moves this") && window.text() == DISC);
}

#[test]
fn a_drag_during_a_fit_is_a_hint_from_which_it_goes_on() {
    let (mut window, _folder) = Window::on_disc();
    // Adam makes no hops, and this disc is too far from the picture's to feel it.
    let astray = DISC.replace("0.45, 0.50, 0.20", "1.3, 0.8, 0.12");
    window.fill("Shader source", &astray.replace("0.5); // @fit", "0.5);"));
    window.choose("Optimizer", "adam");
    // Both keys come in one frame, so that the fit is paused before it has moved the disc.
    let keys = [Key::Enter, Key::P].map(|key| key_press(Modifiers::COMMAND, key));
    window.harness.input_mut().events.extend(keys);
    window.settle();
    window.drag(RENDER, share([1.3, 0.8]), share([0.7, 0.5]));
    assert!(window.shows("Paused") && (window.value("DISC.x") - 0.7).abs() < 2.0 * PIXEL);
    window.click("Resume");
    window.finish_fit();
    assert!((window.value("DISC.x") - 0.6).abs() < PIXEL);
    assert!((window.value("DISC.z") - 0.3).abs() < PIXEL);
}

#[test]
fn a_click_lists_what_draws_the_spot_and_a_hex_code_colours_it() {
    let (mut window, _folder) = Window::on_disc();
    window.click_at(window.place(RENDER, share([0.45, 0.5])));
    assert!(window.shows("What draws 28, 3"));
    let rows = window.rows().join(" ");
    assert!(
        rows.starts_with("COLOR.") && rows.contains("DISC.z") && !rows.contains("mainImage"),
        "{rows}"
    );
    window.fill("Colour of the spot", "#ff3300");
    window.press(Modifiers::NONE, Key::Enter);
    assert_eq!(
        window.text(),
        DISC.replace("0.5, 0.5, 0.5", "1.0, 0.2, 0.0")
    );
    window.assert_one_step_from(DISC);
    window.click("Forget the spot");
    assert_eq!(window.rows()[0], "DISC.x");
}

#[test]
fn the_eyedropper_colours_the_chosen_spot_or_else_its_own() {
    let (mut window, _folder) = Window::on_disc();
    let coloured = DISC.replace("0.5, 0.5, 0.5", "1.0, 0.6, 0.2");
    window.click("Eyedropper");
    window.click_at(window.place(TARGET, share([0.5, 0.5])));
    assert_eq!(window.text(), coloured);
    window.assert_one_step_from(DISC);

    window.click_at(window.place(RENDER, share([0.28, 0.5])));
    window.click("Eyedropper");
    window.click_at(window.place(TARGET, share([0.8, 0.45])));
    assert_eq!(window.text(), coloured);
}

#[test]
fn fit_here_moves_only_the_numbers_of_the_brushed_region() {
    let (mut window, _folder) = Window::on_disc();
    let two = DISC.replace(
        "void",
        "const vec3 MOON = vec3(1.25, 0.75, 0.15); // @fit\nvoid",
    );
    let two = two.replace(
        "COLOR * inside",
        "COLOR * inside + step(distance(pixel / iResolution.y, MOON.xy), MOON.z)",
    );
    window.fill("Shader source", &two);
    window.press(Modifiers::NONE, Key::Escape);
    window.click("Fit here");
    window.drag(TARGET, share([0.2, 0.4]), share([0.8, 0.6]));
    window.finish_fit();
    assert!(
        !window.changed(&two).contains("MOON") && window.value("COLOR.r") > 0.95,
        "{}",
        window.text()
    );
    window.assert_one_step_from(&two);
}

#[test]
fn a_number_is_scrubbed_locked_and_bounded_in_the_source() {
    let (mut window, _folder) = Window::on_disc();
    window.click("DISC.z");
    window.drag("Scrub DISC.z", [0.5, 0.5], [2.0, 0.5]);
    assert_eq!(window.changed(DISC), "DISC.z");
    assert!(window.value("DISC.z") > 0.22);
    window.assert_one_step_from(DISC);

    // The menu opens on a number whether or not it is selected.
    let number = window.place("Scrub DISC.z", [0.5, 0.5]);
    window.right_click_at(number);
    window.click("Locked");
    window.press(Modifiers::NONE, Key::Escape);
    window.click("DISC.z");
    window.right_click_at(number);
    assert!(window.labels("Locked").contains(&"Locked".into()));
    window.click("Keep within a range");
    let choice = window.project().wires["DISC.z"];
    assert!(choice.free == Some(false) && choice.range.is_some());
}

#[test]
fn what_a_fit_moved_is_listed_by_effect_and_taken_back_by_wire_or_by_line() {
    let (mut window, _folder) = Window::on_disc();
    window.fit();
    let rows = window.rows();
    assert!(
        rows.len() == 6 && rows[..2].contains(&"DISC.x".into()) && rows[5] == "COLOR.g",
        "{rows:?}"
    );
    window.click("Take DISC.y back to 0.5000");
    assert_eq!(
        window.changed(DISC),
        "DISC.x DISC.z COLOR.r COLOR.g COLOR.b"
    );
    window.click("Show the changes");
    assert!(
        window
            .label("- const vec3 COLOR = vec3(0.5, 0.5, 0.5);")
            .contains("\n+ const")
    );
    window.click("Take line 2 back");
    assert_eq!(window.changed(DISC), "DISC.x DISC.z");
}

#[test]
fn reset_outlasts_an_edit_of_the_code() {
    let (mut window, _folder) = Window::on_disc();
    let inline = "void mainImage(out vec4 c, vec2 p) {\n  c = vec4(1., .6, .2, 1.) * step(distance(p / iResolution.y, vec2(0.45, 0.55)), 0.25);\n}";
    let edit = |text: &str| {
        format!(
            "const float DIM = 0.9;\n{}",
            text.replace("* step", "* DIM * step")
        )
    };
    window.fill("Shader source", inline);
    window.fit();
    assert!(!window.text().contains("0.55)"));
    window.fill("Shader source", &edit(&window.text()));
    window.click("Reset");
    assert_eq!(window.changed(&edit(inline)), "");
}

#[test]
fn reset_outlasts_a_sign_that_goes_into_the_operator() {
    let (mut window, _folder) = Window::on_disc();
    let text = "void mainImage(out vec4 c, vec2 p) {\n  c = vec4(1., .6, .2, 1.) * step(length(p / iResolution.y - vec2(0.6, 0.45)), 0.3) + 0.25; // @fit\n}";
    window.fill("Shader source", text);
    window.fit();
    window.choose("Which wires", "All wires");
    window.fill("Search wires", "#8");
    window.set("Value of mainImage:2#8", -0.125);
    assert!(window.text().contains(") - 0.125;"));
    window.click("Reset");
    assert_eq!(window.text(), text);
}

#[test]
fn a_stuck_fit_offers_the_step_that_frees_it() {
    let (mut window, _folder) = Window::on_disc();
    window.fill(
        "Shader source",
        &DISC.replace("0.20);", "0.1 /*@fit 0..0.2*/);"),
    );
    window.fit();
    assert!(window.shows("Stuck") && window.shows("The error is largest in"));
    window.click("Widen the range of DISC.z and fit");
    window.finish_fit();
    assert!(window.shows("Converged") && (window.value("DISC.z") - 0.3).abs() < PIXEL);
}

#[test]
fn the_preview_plays_the_time_at_another_size_and_edits_nothing() {
    let (mut window, _folder) = Window::on_disc();
    window.fill(
        "Shader source",
        &DISC.replace("iTime, 1.0", "iTime, inside"),
    );
    window.press(Modifiers::NONE, Key::Escape);
    let (project, pane, corner) = (window.project().clone(), "Previewed render", [0.97, 0.1]);
    window.click("Preview");
    window.choose("Previewed size", "Icon");
    assert_eq!(window.widget(pane).rect().size(), egui::Vec2::splat(64.0));
    assert_eq!(window.colour_at(pane, corner), [0, 0, 0, 255]);
    window.widget("Play").click();
    window.harness.run_steps(120);
    window.click("Hold");
    let later = window.colour_at(pane, corner);
    assert!((60..80).contains(&later[0]), "{later:?}");
    window.click("Alpha");
    assert!(window.colour_at(pane, corner)[0] < 55, "the chequer shows");
    assert!(*window.project() == project);
}
