use egui::{Event, Key, Modifiers, Theme, vec2};
use egui_kittest::kittest::Queryable;

use super::Window;

impl Window {
    fn readout(&mut self, view: &str, share: [f32; 2]) -> String {
        self.send(Event::PointerMoved(self.place(view, share)));
        self.label("   target ")
    }

    pub(super) fn colour_at(&mut self, view: &str, share: [f32; 2]) -> [u8; 4] {
        let place = self.place(view, share);
        self.harness
            .render()
            .unwrap()
            .get_pixel(place.x as u32, place.y as u32)
            .0
    }
}

#[test]
fn the_views_show_the_exact_colours_and_read_them_out() {
    let (mut window, _folder) = Window::on_disc();
    assert!(window.shows("GPU render 100 dB from CPU"));
    let in_both = [0.34, 0.5];
    assert_eq!(
        window.colour_at("Target picture", in_both),
        [255, 153, 51, 255]
    );
    assert_eq!(
        window.colour_at("CPU render", in_both),
        [128, 128, 128, 255]
    );
    assert_eq!(
        window.colour_at("Difference map black is equal", [0.9, 0.1]),
        [0, 0, 0, 255]
    );
    let readout = window.readout("CPU render", in_both);
    assert!(
        readout
            .ends_with("target 1.000 0.600 0.200   CPU 0.500 0.500 0.500   GPU 0.500 0.500 0.500"),
        "{readout}"
    );
}

#[test]
fn zoom_and_pan_are_shared_by_the_views() {
    let (mut window, _folder) = Window::on_disc();
    let whole = window.readout("Target picture", [0.1, 0.1]);
    window.send(Event::PointerMoved(window.place("CPU render", [0.5, 0.5])));
    window.send(Event::Zoom(4.0));
    let zoomed = window.readout("Target picture", [0.1, 0.1]);
    window.drag("Target picture", [0.5, 0.5], [0.8, 0.5]);
    let panned = window.readout("Target picture", [0.1, 0.1]);
    assert!(whole != zoomed && zoomed != panned);
    assert_eq!(window.readout("CPU render", [0.1, 0.1]), panned);
    window.press(Modifiers::NONE, Key::Num0);
    assert_eq!(window.readout("Target picture", [0.1, 0.1]), whole);
}

#[test]
fn the_wipe_and_the_flip_key_uncover_the_target() {
    let (mut window, _folder) = Window::on_disc();
    window.click("Wipe");
    let (pane, in_both) = ("Target | CPU render", [0.34, 0.5]);
    assert_eq!(window.colour_at(pane, in_both)[0], 255);
    window.drag(pane, [0.5, 0.5], [0.1, 0.5]);
    assert_eq!(window.colour_at(pane, in_both)[0], 128);

    window.harness.key_down(Key::T);
    window.settle();
    assert_eq!(window.colour_at("Target picture", in_both)[0], 255);
    window.harness.key_up(Key::T);
    window.settle();
    assert!(window.shows(pane));
}

#[test]
fn a_selected_wire_shows_where_it_acts() {
    let (mut window, _folder) = Window::on_disc();
    window.click("COLOR.r");
    assert!(window.shows("Line 2. Free"));
    let [inside, outside] =
        [[0.3, 0.5], [0.9, 0.5]].map(|share| window.colour_at("Where it acts COLOR.r", share));
    assert!(inside[0] > 200 && outside[0] == 0, "{inside:?} {outside:?}");
}

#[test]
fn the_overlay_draws_the_edges_of_the_families_that_are_on() {
    let (mut window, _folder) = Window::on_disc();
    let tinted = |window: &mut Window| {
        let (rect, screen) = (
            window.widget("CPU render").rect(),
            window.harness.render().unwrap(),
        );
        let pixels = screen
            .enumerate_pixels()
            .filter(|&(x, y, _)| rect.contains([x as f32, y as f32].into()));
        pixels
            .filter(|(.., pixel)| pixel[2].saturating_sub(pixel[0]) > 100)
            .count()
    };
    assert_eq!(tinted(&mut window), 0);
    window.click("Show the edges that each sees");
    assert!(tinted(&mut window) > 50);
    window.click("step");
    assert_eq!(tinted(&mut window), 0);
}

#[test]
fn the_smallest_window_has_room_for_everything_and_then_rests() {
    let mut window = Window::new(vec![], None, vec2(1024.0, 640.0));
    window.click("Light");
    assert_eq!(window.harness.ctx.theme(), Theme::Light);
    let screen = window.harness.ctx.content_rect();
    for name in [
        "Open…",
        "Fit",
        "Export…",
        "Target picture",
        "CPU render",
        "Value of ZENITH.r",
        "step temperature",
    ] {
        assert!(screen.contains_rect(window.widget(name).rect()), "{name}");
    }
    window.press(Modifiers::NONE, Key::F1);
    assert!(screen.contains_rect(window.harness.get_by_label_contains("@fixed keeps").rect()));
    window.press(Modifiers::NONE, Key::Escape);
    window.harness.run_steps(60);
    assert!(!window.shows("Keys and gestures") && !window.harness.ctx.has_requested_repaint());
}

#[test]
fn the_excerpt_under_an_error_is_set_apart_in_a_font_that_has_its_lines() {
    let (mut window, _folder) = Window::on_disc();
    let endless = "void mainImage(out vec4 c, vec2 p) { while (p.x > 0.0) c.r += sin(c.r + p.y); }";
    window.send(egui::Event::Paste(endless.into()));
    window.wait_for("does not end");
    let (cause, excerpt) = (window.label("does not end"), window.label("┌─"));
    assert!(
        cause.is_ascii() && excerpt.contains("while (p.x"),
        "{cause}"
    );
    let monospace = egui::FontId::monospace(12.0);
    let ctx = &window.harness.ctx;
    assert!(ctx.fonts_mut(|fonts| fonts.has_glyphs(&monospace, "┌─│")));
}
