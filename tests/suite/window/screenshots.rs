//! `cargo test --release --test suite refresh_screenshots -- --ignored` draws `screenshots/` anew.

use std::path::{Path, PathBuf};

use egui::{Event, Key, Modifiers, Rect, pos2, vec2};
use shaderfit::picture::Animation;
use shaderfit::{Picture, Size};

use super::Window;

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("screenshots")
        .join(name)
}

impl Window {
    fn capture(&mut self, rect: Rect) -> Picture {
        let screen = self.harness.render().unwrap();
        let size = Size::new(rect.width() as u32, rect.height() as u32).unwrap();
        Picture::from_fn(size, |x, y| {
            let pixel = screen.get_pixel(rect.left() as u32 + x, rect.top() as u32 + y);
            pixel.0.map(|level| f32::from(level) / 255.0)
        })
    }

    fn screenshot(&mut self, name: &str) {
        self.send(Event::PointerGone);
        self.harness.run_steps(30);
        self.capture(self.harness.ctx.content_rect())
            .save(file(name))
            .unwrap();
    }

    /// A fit is over in a few frames, so this pauses it for each one, and uses Adam's short steps.
    /// Frames are repeated to hold them long enough to see.
    fn record_fit(&mut self) -> Animation {
        self.choose("Optimizer", "adam");
        let views = self
            .widget("Target picture")
            .rect()
            .union(self.widget("CPU render").rect());
        let views = views.with_min_y(views.top() - 24.0).expand(4.0);
        let first = self.capture(views);
        let (mut animation, mut best) = (Animation::new(first.size()), self.decibels());
        (0..6).for_each(|_| animation.record(&first));
        self.harness
            .key_press_modifiers(Modifiers::COMMAND, Key::Enter);
        self.press(Modifiers::COMMAND, Key::P);
        while self.shows("Paused") {
            self.harness.key_press_modifiers(Modifiers::COMMAND, Key::P);
            self.harness.run_steps(2);
            self.press(Modifiers::COMMAND, Key::P);
            if self.decibels() > best + 0.2 {
                best = self.decibels();
                let frame = self.capture(views);
                (0..3).for_each(|_| animation.record(&frame));
            }
        }
        self.choose("Optimizer", "auto");
        animation
    }

    /// The CPU's render, above the lines of the logo's source that place its shapes.
    fn capture_drag(&mut self) -> Picture {
        let render = self.widget("CPU render").rect();
        let lines = Rect::from_min_size(pos2(40.0, 192.0), vec2(render.width(), 102.0));
        let [top, bottom] = [render, lines].map(|rect| self.capture(rect));
        let size = Size::new(top.size().width, top.size().height + bottom.size().height);
        Picture::new(size.unwrap(), [top.pixels(), bottom.pixels()].concat())
    }

    /// Pulls the sun, its rim and a peak.
    fn record_drags(&mut self) -> Animation {
        let mut animation = Animation::new(self.capture_drag().size());
        for [from, to] in [
            [[0.563, 0.38], [0.58, 0.35]],
            [[0.517, 0.35], [0.495, 0.35]],
            [[0.41, 0.56], [0.435, 0.52]],
        ] {
            let [from, to] = [from, to].map(|share| self.place("CPU render", share));
            self.harness.hover_at(from);
            self.harness.drag_at(from);
            // The way there is a wide arc, so that there is something to see.
            for step in 1..=16u8 {
                let along = f32::from(step) / 16.0;
                let arc = (along * std::f32::consts::PI).sin() * vec2(-18.0, -12.0);
                self.send(Event::PointerMoved(from.lerp(to, along) + arc));
                animation.record(&self.capture_drag());
            }
            self.harness.drop_at(to);
            self.settle();
            let still = self.capture_drag();
            (0..5).for_each(|_| animation.record(&still));
        }
        animation
    }

    fn open_card(&mut self, name: &str) {
        self.click("Open…");
        self.click(name);
        if self.shows("Don't save") {
            self.click("Don't save");
        }
    }
}

#[test]
#[ignore = "writes into screenshots/"]
fn refresh_screenshots() {
    std::fs::create_dir_all(file("")).unwrap();
    let mut window = Window::on(&[]);
    window.click("Open…");
    window.screenshot("open.png");
    window.press(Modifiers::NONE, Key::Escape);
    window.fit();
    window.screenshot("window.png");

    window.open_card("logo");
    window.click("Light");
    window.click("Show the edges that each sees");
    window.click("SKY.r");
    window.screenshot("edges.png");
    window.click("Show the edges that each sees");
    window.click("Dark");

    window.record_fit().save(file("fit.gif")).unwrap();

    window.open_card("logo");
    window.record_drags().save(file("drag.gif")).unwrap();

    window.open_card("still life");
    window.fit();
    window.click("Show the changes");
    window.screenshot("changes.png");
    window.click_at(window.place("CPU render", [0.33, 0.5]));
    window.screenshot("spot.png");

    window.open_card("cat");
    window.click("Draw with a starter");
    window.finish_fit();
    window.click("Wipe");
    window.screenshot("starter.png");
    window.harness.set_size(vec2(1024.0, 640.0));
    window.settle();
    window.click("Export…");
    window.screenshot("export.png");
}
