//! `cargo test --release --test suite window::figures -- --ignored --nocapture --test-threads 1` prints the timings
//! of docs/window.md and docs/steering.md.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use eframe::App as _;
use egui::{Context, Event, Key, Modifiers, Pos2, RawInput, Rect, pos2, vec2};
use shaderfit::Size;
use shaderfit::app::App;
use shaderfit::internals::gallery::{EXAMPLES, Example, PHOTOS};
use shaderfit::project::{PictureFile, Project};

use super::{Window, key_press};

const DISCS: usize = 334;

/// A shader of six wires for each disc.
fn many_discs() -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut table = || {
        let mut row = |_| {
            format!(
                "    vec3({:.3}, {:.3}, {:.3})",
                random.f32(),
                random.f32(),
                random.f32()
            )
        };
        (0..DISCS).map(&mut row).collect::<Vec<_>>().join(",\n")
    };
    let (discs, colours) = (table(), table());
    format!(
        "const vec3 DISC[{DISCS}] = vec3[](\n{discs});\nconst vec3 COLOR[{DISCS}] = vec3[](\n{colours});
        void mainImage(out vec4 c, vec2 p) {{
            c = vec4(0);
            for (int i = 0; i < {DISCS}; i++)
                c.rgb = mix(c.rgb, COLOR[i], step(distance(p / iResolution.xy, DISC[i].xy), 0.1 * DISC[i].z));
        }}"
    )
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let [median, high] = [50, 95].map(|percent| times[times.len() * percent / 100]);
    println!(
        "{what}: median {median:.1?}, 95th percentile {high:.1?}, of {}",
        times.len()
    );
}

/// The app without the test harness, whose own copy of the accessibility tree would be timed too.
struct Bare {
    ctx: Context,
    app: App,
    /// The width of each picture that has been handed to the screen. A render comes with its difference map.
    drawn: Vec<usize>,
}

impl Bare {
    fn new(files: Vec<PathBuf>) -> Self {
        let ctx = Context::default();
        let app = App::new(
            &eframe::CreationContext::_new_kittest(ctx.clone()),
            files,
            None,
        );
        let mut bare = Self {
            ctx,
            app,
            drawn: vec![],
        };
        bare.settle();
        bare
    }

    /// Gives the time that the frame's work took, and then waits for the next of 60 a second.
    fn frame(&mut self, events: Vec<Event>) -> Duration {
        let input = RawInput {
            screen_rect: Some(Rect::ZERO.with_max_x(1440.0).with_max_y(900.0)),
            events,
            ..RawInput::default()
        };
        let (began, mut host) = (Instant::now(), eframe::Frame::_new_kittest());
        let mut output = self.ctx.run_ui(input, |ui| {
            self.app.logic(ui, &mut host);
            self.app.ui(ui, &mut host);
        });
        let sets = output.textures_delta.set.iter();
        let pictures = sets.filter(|(id, _)| **id != egui::TextureId::default());
        (self.drawn).extend(pictures.map(|(_, deltas)| deltas[0].image.width()));
        output.textures_delta.clear();
        self.ctx.tessellate(output.shapes, output.pixels_per_point);
        let took = began.elapsed();
        std::thread::sleep((Duration::from_secs(1) / 60).saturating_sub(took));
        took
    }

    fn settle(&mut self) {
        for _ in 0..4 {
            self.frame(vec![]);
            while self.app.is_busy() {
                self.frame(vec![]);
            }
        }
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) -> Duration {
        self.frame(vec![key_press(modifiers, key)])
    }

    fn button(&mut self, pos: Pos2, pressed: bool) {
        let (button, modifiers) = (egui::PointerButton::Primary, Modifiers::NONE);
        self.frame(vec![Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers,
        }]);
    }
}

fn frames_of_a_fit(files: Vec<PathBuf>) -> Vec<Duration> {
    let mut bare = Bare::new(files);
    let start = bare.app.project().clone();
    let mut times = vec![bare.press(Modifiers::COMMAND, Key::Enter)];
    while *bare.app.project() == start && times.len() < 400 {
        times.push(bare.frame(vec![]));
    }
    times
}

/// Drags the first shape that is found round a circle for two seconds, and counts the new renders.
fn report_drag(example: &Example, folder: &Path) {
    let mut project = Project::of_example(example).unwrap();
    let picture = project
        .picture
        .take()
        .unwrap()
        .picture()
        .resized(Size::new(512, 512).unwrap());
    project.picture = Some(PictureFile::new("square.png", &picture.to_png().unwrap()).unwrap());
    let path = folder.join("square.shaderfit");
    project.save(&path).unwrap();
    let mut bare = Bare::new(vec![path]);
    bare.press(Modifiers::NONE, Key::Num4);
    for from in [pos2(800.0, 380.0), pos2(700.0, 330.0), pos2(900.0, 450.0)] {
        bare.frame(vec![Event::PointerMoved(from)]);
        bare.settle();
        bare.button(from, true);
        let (began, mut to, mut followed) = (Instant::now(), from, None);
        bare.drawn.clear();
        while began.elapsed() < Duration::from_secs(2) {
            let turn = egui::Vec2::angled(4.0 * began.elapsed().as_secs_f32());
            to = from + 40.0 * (turn - vec2(1.0, 0.0));
            bare.frame(vec![Event::PointerMoved(to)]);
            followed = followed.or(bare.drawn.first().map(|_| began.elapsed()));
        }
        if let Some(followed) = followed {
            let rate = bare.drawn.len() as f32 / 2.0 / (began.elapsed() - followed).as_secs_f32();
            bare.drawn.sort_unstable();
            let (name, width) = (example.name, bare.drawn[bare.drawn.len() / 2]);
            return println!(
                "{name}: first after {followed:.0?}, then {rate:.0} a second, median width {width}"
            );
        }
        bare.button(to, false);
    }
    println!("{}: nothing to drag", example.name);
}

#[test]
#[ignore = "measures, and prints what it finds"]
fn drag_rates() {
    let folder = tempfile::tempdir().unwrap();
    for example in EXAMPLES.iter() {
        report_drag(example, folder.path());
    }
}

#[test]
#[ignore = "measures, and prints what it finds"]
fn window_figures() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["discs.glsl", "cat.png"].map(|name| folder.path().join(name));
    std::fs::write(&files[0], many_discs()).unwrap();
    std::fs::write(&files[1], PHOTOS[0].picture).unwrap();
    report(
        "a frame during a fit of 2,004 wires",
        frames_of_a_fit(files.into()),
    );

    let mut window = Window::new(vec![], None, vec2(1440.0, 900.0));
    let mut edit = |turn: usize| {
        // A new whole number is new code, which no cache has seen.
        let body = EXAMPLES[0].shader.trim_end().trim_end_matches('}');
        let text = format!("{body} fragColor.r += float({turn}) / 32.0; }}");
        window.widget("Shader source").focus();
        window.press(Modifiers::COMMAND, Key::A);
        let (before, began) = (window.decibels(), Instant::now());
        window.harness.event(Event::Text(text));
        window.until("the new picture", |window| window.decibels() != before);
        began.elapsed()
    };
    report(
        "from an edit of code to its picture",
        (1..=12).map(|turn| edit(turn + turn % 2 * 16)).collect(),
    );
}
