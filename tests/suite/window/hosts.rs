use std::fs;

use shaderfit::project::Project;
use shaderfit::source::{Alpha, Source};
use shaderfit::{Inputs, Runtime, Shader, Size};

use super::Window;
use crate::shaders::hosted;

const FRAGMENT: &str = "varying vec2 at, spare;
void main() { gl_FragColor = vec4(1.0, 0.5, 0.1, 1.0 - smoothstep(0.0, 1.0, length(at))); }";
const VERTEX: &str = "attribute vec2 position; uniform float radius; varying vec2 at;
void main() { at = position / radius; gl_Position = vec4(position, 0.0, 1.0); }";

#[test]
fn values_and_a_vertex_shader_open_with_their_shader_and_are_fitted_with_alpha() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let truth = Shader::new(hosted(FRAGMENT, VERTEX, r#"{"radius": 0.8}"#).unwrap()).unwrap();
    let size = Size::new(64, 64).unwrap();
    let picture = truth.render_transparent(&Runtime::default(), size, &Inputs::default());
    picture.unwrap().save(path("glow.png")).unwrap();
    let values = r#"{"radius": 0.4, "label": "glow"}"#;
    for (name, text) in [("a.json", values), ("a.frag", FRAGMENT), ("a.vert", VERTEX)] {
        fs::write(path(name), text).unwrap();
    }

    let files = ["a.json", "a.frag", "glow.png"].map(path);
    let mut window = Window::new(files.into(), None, egui::vec2(1440.0, 1200.0));
    assert!(window.shows("comes from a vertex shader"));
    window.click("Choose vertex");
    window.give_path(&path("a.vert"));
    assert!(window.shows("`label`") && window.decibels() < 25.0);
    window.fit();
    assert!(window.decibels() > 45.0);
    assert_eq!(window.text(), FRAGMENT);

    window.click("Export…");
    window.give_path(&path("out.json"));
    let fitted = fs::read_to_string(path("out.json")).unwrap();
    assert_eq!(fitted, values.replace("0.4", "0.8"));

    window.choose("Alpha", "premultiplied");
    window.project().save(&path("glow.shaderfit")).unwrap();
    let saved = Project::open(&path("glow.shaderfit")).unwrap();
    assert_eq!(saved.shader.setup, window.project().shader.setup);
    let source: Source = saved.shader.source().unwrap();
    assert_eq!(
        (source.values(), source.alpha()),
        (vec![0.8], Alpha::Premultiplied)
    );

    window.click("Remove a.json");
    assert!(window.shows("nothing sets `radius`"));
}
