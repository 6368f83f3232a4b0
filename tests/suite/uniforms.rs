//! Uniforms as wires: values from a file or a comment, or none at all.

use std::fs;

use shaderfit::export::{Format, Options, export};
use shaderfit::source::{Reason, Source};

use crate::commands::run;
use crate::shaders::{assert_draws, assert_source_draws, hosted, shadertoy, source};

const KINDS: &str = "#define N 2
struct Light { vec3 colour; float gain, steps[N]; int kind; };
const int MORE = N + 1;
uniform Light light; uniform vec2 stops[MORE]; uniform mat2 turn; uniform int count; uniform bool on;
void main() {
    float sum = light.colour.g * light.gain + light.steps[1] + float(light.kind);
    gl_FragColor = vec4(sum, stops[1].y + stops[2].x, on ? turn[1][0] * float(count) : 0.0, 1.0);
}";

fn names(source: &Source) -> String {
    Vec::from_iter(source.wires().iter().map(|wire| wire.name.as_str())).join(" ")
}

/// Writes values, and checks that the text reads back as the wires that `with_values` gave.
#[track_caller]
fn written(source: &Source, values: &[f32]) -> String {
    let written = source.with_values(values);
    let read = source.with_bytes(written.bytes()).unwrap();
    let places = |source: &Source| {
        Vec::from_iter((source.wires().iter()).map(|wire| (wire.span.clone(), wire.value)))
    };
    assert_eq!(places(&written), places(&read), "{}", written.text());
    written.text().into()
}

#[test]
fn a_values_file_holds_the_only_wires_and_keeps_its_form() {
    let json = "\u{FEFF}{\r\n \"light\": {\"colour\": [1, 0.5, 0], \"gain\": 0.5, \"steps\": [0, 1e-1], \"kind\": 0},\r\n \"spare\": \"é\", \"stops\": [[0, 0], [0, 0.75]], \"turn\": [1, 0, 0.25, -1], \"count\": 2.0, \"on\": true }";
    let source = hosted(KINDS, "", json).unwrap();
    assert_eq!(
        names(&source),
        "light.colour.r light.colour.g light.colour.b light.gain light.steps[0] light.steps[1] \
         stops[0].x stops[0].y stops[1].x stops[1].y turn[0][0] turn[0][1] turn[1][0] turn[1][1]"
    );
    assert_source_draws(&source, [0.35, 0.75, 0.5]);
    assert!(source.warnings()[0].contains("`spare`"));
    let mut values = source.values();
    (values[0], values[13]) = (-0.25, 2.0);
    let expected = json
        .replace("[1, 0.5", "[-0.25, 0.5")
        .replace(" -1]", " 2.0]");
    assert_eq!(written(&source, &values), expected);

    let flat = r#"{"light": [1, 0.5, 0, 0.5, 0, 0.1, 0], "stops": [0, 0, 0, 0.75], "turn": [[1, 0], [0.25, 1]], "count": 2, "on": 1}"#;
    assert_source_draws(&hosted(KINDS, "", flat).unwrap(), [0.35, 0.75, 0.5]);
}

#[test]
fn a_wrong_entry_is_refused_by_its_name() {
    let deep = format!("{{\"turn\": {}1{}}}", "[".repeat(5000), "]".repeat(5000));
    for (json, name, cause) in [
        (r#"{"turn": [1, 2, 3, 4, 5]}"#, "turn", "not 5"),
        (r#"{"turn": [1, 2]}"#, "turn", "not 2"),
        (
            r#"{"stops": [[1, 2], [3, 4], [5, 6], [7, 8]]}"#,
            "stops",
            "4 elements",
        ),
        (r#"{"stops": [[1, 2, 3]]}"#, "stops", "not 3"),
        (r#"{"stops": [1, 2, 3]}"#, "stops", "not 3"),
        (r#"{"count": 1.5}"#, "count", "whole"),
        (r#"{"on": "yes"}"#, "on", "numbers"),
        (r#"{"on": null}"#, "on", "numbers"),
        (r#"{"light": {"glow": 1}}"#, "light", "no member `glow`"),
        (r#"{"light": {"gain": 1e99}}"#, "light", "too large"),
        (
            r#"{"count": 1, "turn": [1, 2,], "on": true}"#,
            "turn",
            "JSON",
        ),
        (&deep, "turn", "numbers"),
        ("[1]", "", "JSON object"),
    ] {
        let fault = hosted(KINDS, "", json).unwrap_err();
        let is_named = fault.cause.contains(name) && fault.cause.contains(cause);
        assert!(is_named && fault.file == "test.json", "{fault}");
    }
}

#[test]
fn an_unset_uniform_is_a_wire_whose_value_is_written_beside_it() {
    let text = |[a, b, c, d]: [&str; 4]| {
        let globals = format!(
            "uniform float u_size;{a} // a radius\r\nuniform vec2 ends[2]{b}, at;{c}\r\nuniform float u_width{d}; uniform float unused;"
        );
        shadertoy(&globals, "c = vec4(u_size, ends[1].x + at.y, u_width, 1);")
    };
    let source = source(&text([""; 4]));
    assert_source_draws(&source, [0.0; 3]);
    assert!(source.warnings()[0].contains("`u_size`, `ends`, `at`, `u_width`"));
    let fitted = written(&source, &[0.5, 0.0, 0.0, -0.25, 0.0, 0.0, 1.0, 0.125]);
    let ends = " /* = 0.0, 0.0, -0.25, 0.0 */";
    assert_eq!(
        fitted,
        text([" // = 0.5", ends, " // = 0.0, 1.0", " /* = 0.125 */"])
    );
    assert_draws(&fitted, [0.5, 0.75, 0.125]);
}

#[test]
fn a_values_file_gains_what_it_lacks() {
    let text = "uniform vec2 uSize; uniform float scale, a; uniform vec4 ink; uniform int n;
        void main() { gl_FragColor = vec4(scale * a, ink.a, uSize.y / 4.0 + float(n), 1.0); }";
    let guessed = hosted(text, "", "{}").unwrap();
    assert_source_draws(&guessed, [0.5, 1.0, 0.5]);
    assert_eq!(
        written(&guessed, &[]),
        r#"{"scale": 1.0, "a": 0.5, "ink": [0.5, 0.5, 0.5, 1.0]}"#
    );
    let partial = hosted(text, "", "{\n  \"a\": 1,\n  \"ink\": [0, 0, 0, 0]\n}\n").unwrap();
    assert_source_draws(&partial, [0.0, 0.0, 0.5]);
    assert!(written(&partial, &[]).ends_with("0],\n  \"scale\": 0.0\n}\n"));
}

#[test]
fn marks_beside_uniforms_rule_a_values_file_and_menus_stay() {
    let text = "uniform float shape, count, u_pixelRatio;\nuniform float gain; // = 9.0 0..2\nuniform float seed; // @fixed
        void main() {
            float k = 0.5; // @fit
            gl_FragColor = vec4(shape < 1.5 ? gain : k, float(int(count)), seed, 1.0);
        }";
    let source = hosted(
        text,
        "",
        r#"{"shape": 1, "count": 3, "gain": 1, "seed": 0.3, "u_pixelRatio": 1.5}"#,
    )
    .unwrap();
    let fixed = Vec::from_iter(source.wires().iter().map(|wire| wire.fixed));
    let menu = Some(Reason::Selector);
    assert_eq!(
        fixed,
        [
            menu,
            menu,
            None,
            Some(Reason::MarkedFixed),
            Some(Reason::Coordinates)
        ]
    );
    assert_eq!(source.wires()[2].range, Some(0.0..=2.0));
}

#[test]
fn the_members_of_a_block_are_uniforms() {
    let text =
        "#version 440\nlayout(std140, binding = 0) uniform Buffer { float time; vec2 at; } u;
        layout(location = 0) out vec4 colour;
        void main() { float at = 0.5; colour = vec4(u.time, u.at.y, at, 1.0); }";
    assert_source_draws(
        &hosted(text, "", r#"{"at": [0, 0.75]}"#).unwrap(),
        [0.25, 0.75, 0.5],
    );
}

#[test]
fn exports_keep_a_vector_whole_under_its_own_name() {
    let globals = "uniform vec3 tint; // = 0.9, 0.5, 0.2\nuniform float gain; // = 0.5";
    let source = source(&shadertoy(globals, "c = vec4(tint * gain, 1);"));
    let options = Options {
        uniforms: true,
        ..Options::default()
    };
    for (format, declaration) in [
        (Format::Frag, "uniform vec3 tint; // = 0.9, 0.5, 0.2"),
        (Format::Glsl, "uniform float gain; // = 0.5"),
        (Format::Wgsl, "tint: vec3f, // = 0.9, 0.5, 0.2"),
        (Format::Hlsl, "float3 tint; // = 0.9, 0.5, 0.2"),
        (Format::Godot, "uniform vec3 tint = vec3(0.9, 0.5, 0.2);"),
    ] {
        let text = String::from_utf8(export(&source, format, &options).unwrap()).unwrap();
        assert!(
            text.contains(declaration) && !text.contains("tint_"),
            "{text}"
        );
        if matches!(format, Format::Frag | Format::Glsl | Format::Godot) {
            assert_draws(&text, [0.45, 0.25, 0.1]);
        }
    }
}

#[test]
fn fit_writes_the_values_and_never_the_shader() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let shader = "uniform float grey; void main() { gl_FragColor = vec4(vec3(grey * 0.5), 1.0); }";
    fs::write(path("a.frag"), shader).unwrap();
    fs::write(path("truth.json"), r#"{"grey": 0.8}"#).unwrap();
    fs::write(path("a.json"), r#"{"grey": 0.3, "spare": [true]}"#).unwrap();
    fs::write(path("bad.json"), r#"{"grey": [1, 2]}"#).unwrap();
    let succeeds = |arguments: &str| run(folder.path(), arguments).status.success();
    assert!(succeeds(
        "render|a.frag|--values|truth.json|-o|a.png|--size|8x8"
    ));
    let fit = "fit|a.png|--shader|a.frag|--steps|50|--device|cpu|--values";
    assert!(!succeeds(&format!("{fit}|a.json|-o|a.frag")));
    assert!(!succeeds(&format!("{fit}|bad.json|-o|out.json")) && !path("out.json").exists());
    assert!(succeeds(&format!("{fit}|a.json|-o|a.json")));
    let read = |name| fs::read_to_string(path(name)).unwrap();
    assert_eq!(read("a.json"), r#"{"grey": 0.8, "spare": [true]}"#);
    assert_eq!(read("a.frag"), shader);
}
