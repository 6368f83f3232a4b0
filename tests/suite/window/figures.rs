//! `cargo test --release --test suite window_figures -- --ignored --nocapture` prints the timings
//! of docs/window.md.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use eframe::App as _;
use egui::{Context, Event, Key, Modifiers, RawInput, Rect, vec2};
use shaderfit::app::App;
use shaderfit::internals::gallery::{EXAMPLES, PHOTOS};

use super::Window;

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

/// Runs without the test harness, whose own copy of the accessibility tree would be timed too.
fn frames_of_a_fit(files: Vec<PathBuf>) -> Vec<Duration> {
    let ctx = Context::default();
    let mut app = App::new(
        &eframe::CreationContext::_new_kittest(ctx.clone()),
        files,
        None,
    );
    let frame = |app: &mut App, events| {
        let input = RawInput {
            screen_rect: Some(Rect::ZERO.with_max_x(1440.0).with_max_y(900.0)),
            events,
            ..RawInput::default()
        };
        std::thread::sleep(Duration::from_millis(16));
        let (began, mut host) = (Instant::now(), eframe::Frame::_new_kittest());
        let mut output = ctx.run_ui(input, |ui| {
            app.logic(ui, &mut host);
            app.ui(ui, &mut host);
        });
        output.textures_delta.clear();
        ctx.tessellate(output.shapes, output.pixels_per_point);
        began.elapsed()
    };
    while app.is_busy() {
        frame(&mut app, vec![]);
    }
    let (start, fit) = (
        app.project().clone(),
        Event::Key {
            key: Key::Enter,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Modifiers::COMMAND,
        },
    );
    let mut times = vec![frame(&mut app, vec![fit])];
    while *app.project() == start && times.len() < 400 {
        times.push(frame(&mut app, vec![]));
    }
    times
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
