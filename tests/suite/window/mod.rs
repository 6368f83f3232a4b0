//! Drives the real app by the labels that a screen reader hears.

mod editing;
mod figures;
mod fitting;
mod hosts;
mod looks;
mod opening;
mod passes;
mod saving;
mod screenshots;
mod seeing;
mod touching;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{
    Event, Key, Modifiers, OutputCommand, Pos2, Role, Vec2, ViewportCommand, ViewportId, vec2,
};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use shaderfit::app::App;
use shaderfit::project::Project;
use shaderfit::{Inputs, Shader, Size};
use tempfile::TempDir;

/// Long enough for any machine. It only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_secs(300);

const DISC: &str = "\
const vec3 DISC = vec3(0.45, 0.50, 0.20); // @fit
const vec3 COLOR = vec3(0.5, 0.5, 0.5); // @fit
void mainImage(out vec4 colour, in vec2 pixel) {
    float inside = step(distance(pixel / iResolution.y, DISC.xy), DISC.z);
    colour = vec4(COLOR * inside + 0.125 * iTime, 1.0);
}
";

/// A folder with `disc.glsl`, and a `disc.png` that it draws with other numbers.
fn disc_files() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("disc.glsl"), DISC).unwrap();
    let truth = DISC
        .replace("0.45, 0.50, 0.20", "0.6, 0.45, 0.3")
        .replace("0.5, 0.5, 0.5", "1.0, 0.6, 0.2");
    let picture = Shader::from_text("truth", truth)
        .unwrap()
        .render(Size::new(96, 64).unwrap(), &Inputs::default());
    picture
        .unwrap()
        .save(folder.path().join("disc.png"))
        .unwrap();
    folder
}

fn key_press(modifiers: Modifiers, key: Key) -> Event {
    Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers,
    }
}

struct Window {
    harness: Harness<'static, App>,
    /// All that the app has asked of the system.
    commands: Vec<OutputCommand>,
    window_commands: Vec<ViewportCommand>,
}

impl Window {
    fn new(files: Vec<PathBuf>, state_folder: Option<&Path>, size: Vec2) -> Self {
        let builder = Harness::builder()
            .with_size(size)
            .with_step_dt(1.0 / 60.0)
            .with_render_cursor(false);
        let mut window = Self {
            harness: builder.build_eframe(|creation| App::new(creation, files, state_folder)),
            commands: vec![],
            window_commands: vec![],
        };
        window.settle();
        window
    }

    fn on(files: &[PathBuf]) -> Self {
        Self::new(files.to_vec(), None, vec2(1440.0, 900.0))
    }

    fn on_disc() -> (Self, TempDir) {
        let folder = disc_files();
        (
            Self::on(&["disc.glsl", "disc.png"].map(|name| folder.path().join(name))),
            folder,
        )
    }

    fn step(&mut self) {
        self.harness.step();
        let output = self.harness.output();
        self.commands
            .extend(output.platform_output.commands.clone());
        self.window_commands
            .extend(output.viewport_output[&ViewportId::ROOT].commands.clone());
    }

    fn until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        let began = Instant::now();
        self.step();
        while !holds(self) {
            assert!(began.elapsed() < PATIENCE, "waited in vain for {what}");
            std::thread::sleep(Duration::from_millis(5));
            self.step();
        }
    }

    /// Steps until the app has been at rest for a few frames.
    fn settle(&mut self) {
        let mut calm = 0;
        self.until("rest", |window| {
            calm = if window.harness.state().is_busy() {
                0
            } else {
                calm + 1
            };
            calm > 3
        });
    }

    fn shows(&self, text: &str) -> bool {
        self.harness
            .query_all_by_label_contains(text)
            .next()
            .is_some()
    }

    /// The whole of each label that holds `text`.
    fn labels(&self, text: &str) -> Vec<String> {
        let nodes = self.harness.query_all_by_label_contains(text);
        let nodes = nodes.map(|node| node.accesskit_node());
        Vec::from_iter(nodes.filter_map(|node| node.label().or(node.value())))
    }

    fn label(&self, text: &str) -> String {
        self.labels(text).swap_remove(0)
    }

    fn wait_for(&mut self, text: &str) {
        self.until(text, |window| window.shows(text));
    }

    /// The widget called `name`, in preference to the text that names it.
    fn widget<'a>(&'a self, name: &'a str) -> Node<'a> {
        let nodes = self.harness.get_all_by_label(name);
        nodes
            .max_by_key(|node| node.accesskit_node().role() != Role::Label)
            .unwrap()
    }

    fn click(&mut self, name: &str) {
        self.widget(name).click();
        self.settle();
    }

    fn choose(&mut self, list: &str, option: &str) {
        self.click(list);
        self.click(option);
    }

    fn set(&mut self, name: &str, value: f64) {
        self.widget(name).set_value_accesskit(value);
        self.settle();
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn send(&mut self, event: Event) {
        self.harness.event(event);
        self.settle();
    }

    /// Types over all of a field.
    fn fill(&mut self, name: &str, text: &str) {
        self.widget(name).focus();
        self.press(Modifiers::COMMAND, Key::A);
        self.send(Event::Text(text.into()));
    }

    /// Answers the dialog that is open with `path`.
    fn give_path(&mut self, path: &Path) {
        self.fill("Path", path.to_str().unwrap());
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// A place in a widget, by its share of the width and of the height.
    fn place(&self, name: &str, share: [f32; 2]) -> Pos2 {
        self.widget(name).rect().lerp_inside(Vec2::from(share))
    }

    fn drag(&mut self, name: &str, from: [f32; 2], to: [f32; 2]) {
        let [from, to] = [from, to].map(|share| self.place(name, share));
        self.harness.hover_at(from);
        self.harness.drag_at(from);
        self.harness.hover_at(from.lerp(to, 0.5));
        self.harness.hover_at(to);
        self.harness.drop_at(to);
        self.settle();
    }

    fn finish_fit(&mut self) {
        self.until("the fit to end", |window| {
            window.harness.query_by_label("Fit").is_some()
        });
        self.settle();
    }

    fn fit(&mut self) {
        self.click("Fit");
        self.finish_fit();
    }

    fn project(&self) -> &Project {
        self.harness.state().project()
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.project().shader.bytes).into()
    }

    fn value(&self, name: &str) -> f32 {
        let source = self.project().shader.source().unwrap();
        source
            .wires()
            .iter()
            .find(|wire| wire.name == name)
            .unwrap()
            .value
    }

    /// The match between the render and the target, as shown.
    fn decibels(&self) -> f32 {
        let labels = self
            .harness
            .get_all_by_label_contains(" dB")
            .filter_map(|node| node.value());
        labels
            .filter_map(|label| label.strip_suffix(" dB")?.parse().ok())
            .next()
            .unwrap()
    }
}
