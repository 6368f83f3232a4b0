//! `cargo test --release --test suite refresh_screenshots -- --ignored` draws `screenshots/` anew.

use std::path::{Path, PathBuf};

use egui::{Event, Key, Modifiers, Rect, vec2};
use egui_kittest::kittest::Queryable;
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

    window.choose("Optimizer", "adam");
    let views = window
        .widget("Target picture")
        .rect()
        .union(window.widget("CPU render").rect());
    let views = views.with_min_y(views.top() - 24.0).expand(4.0);
    let first = window.capture(views);
    let mut animation = Animation::new(first.size());
    animation.record(&first);
    window.widget("Fit").click();
    window.wait_for("Stop");
    while window.harness.query_by_label("Stop").is_some() {
        window.harness.run_steps(2);
        animation.record(&window.capture(views));
    }
    window.settle();
    animation.record(&window.capture(views));
    animation.save(file("fit.gif")).unwrap();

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
