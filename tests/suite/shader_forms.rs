//! Shaders in forms other than Shadertoy's plain GLSL.

use std::fs;

use shaderfit::internals::front::Inputs;
use shaderfit::source::{ColourChannel, Form, Source};

use crate::shaders::{
    assert_colour, assert_draws, assert_refused, draw, refusal, shadertoy, source,
};

pub const ISF: &str = r#"/*{ "INPUTS": [
    { "NAME": "level", "TYPE": "float", "DEFAULT": 1, "MIN": -1, "MAX": 2 },
    { "NAME": "ink", "TYPE": "color", "DEFAULT": [0.5, 0.25, 1, 1] },
    { "NAME": "on", "TYPE": "bool", "DEFAULT": true },
    { "NAME": "unset", "TYPE": "point2D" }
] }*/
void main() { if (on) gl_FragColor = vec4(isf_FragNormCoord.y * level, ink.g + unset.x, TIME * RENDERSIZE.y, 1); }"#;

pub const WGSL: &str = "struct Uniforms { resolution: vec2<f32>, time: f32, padding: f32 }
@group(0) @binding(0) var<uniform> u: Uniforms;
const DOUBLE = HALF * 2.0; /* nested /* comments */ 9.0 */
const HALF = 0.125;
const COUNT = 2;
const STOPS = array<vec2f, COUNT>(vec2f(0.1, 0.2), vec2f(0.3, -0.4));
override gain: f32 = 2.0;
var<private> carried: f32 = DOUBLE;
fn shade(HALF: f32) -> f32 { const k = 1f; return HALF * DOUBLE * k; }
@fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
    return vec4f(p.y / u.resolution.y, shade(gain) + carried, STOPS[u32(p.x) + 1].x + u.time, 1);
}";

#[test]
fn main_shaders_get_their_usual_uniforms() {
    let book = "#ifdef GL_ES\nprecision mediump float;\n#endif\nuniform vec2 u_resolution, u_mouse; uniform float u_time;
        float round(float x) { return x; }
        void main() { gl_FragColor = vec4(gl_FragCoord.xy / u_resolution, round(u_time), 1.); }";
    assert_eq!(source(book).form(), Form::Main);
    assert_draws(book, [0.125, 0.75, 0.25]);
    let sandbox = "uniform float time; varying vec2 surfacePosition; void main(void) { gl_FragColor.rgb = vec3(abs(surfacePosition), time); }";
    assert_draws(sandbox, [0.75, 0.25, 0.25]);
    for version in ["300 es", "330 core", "450"] {
        assert_draws(
            &format!(
                "#version {version}\nin vec2 uv; layout(location = 0) out vec4 colour; void main() {{ colour.xy = uv; }}"
            ),
            [0.125, 0.75, 0.0],
        );
    }
}

#[test]
fn inputs_that_nothing_supplies_are_refused() {
    assert_refused(
        "varying vec3 normal; void main() { gl_FragColor.rgb = normal; }",
        "normal",
        "vertex shader",
    );
}

#[test]
fn declared_parameters_are_named_wires_with_ranges() {
    let declared = |[a, b, d]: [&str; 3]| {
        let globals = format!(
            "uniform float gain; // = {a} -1..4\nuniform vec2 at; // = {b}, 0.5\n#iUniform float size = {d} in {{ 0, 2 }}\nuniform float plain = .5;"
        );
        shadertoy(
            &globals,
            "c.rgb = vec3(gain / 4., at.y - at.x, size * plain);",
        )
    };
    let text = declared(["3", "-0.25", "1.0"]);
    let source = source(&text);
    let found: Vec<_> = source.wires()[..5]
        .iter()
        .map(|wire| (wire.name.as_str(), wire.value, wire.range.clone()))
        .collect();
    assert_eq!(
        found,
        [
            ("gain", 3.0, Some(-1.0..=4.0)),
            ("at.x", -0.25, None),
            ("at.y", 0.5, None),
            ("size", 1.0, Some(0.0..=2.0)),
            ("plain", 0.5, None)
        ]
    );
    assert_draws(&text, [0.75, 0.75, 0.5]);
    assert_eq!(
        source.with_values(&[-0.5, 0.1, 0.5, 1.5]).text(),
        declared(["-0.5", "0.1", "1.5"])
    );
}

#[test]
fn isf_inputs_are_wires_in_the_header() {
    let source = source(ISF);
    let [level, red, ..] = source.wires() else {
        panic!("too few wires")
    };
    assert_eq!(
        (source.form(), level.name.as_str(), &level.range),
        (Form::Isf, "level", &Some(-1.0..=2.0))
    );
    assert_eq!(
        (red.name.as_str(), red.colour),
        ("ink.r", Some(ColourChannel::Red))
    );
    assert_draws(ISF, [0.75, 0.25, 0.5]);
    let completed = ISF.replace(
        "\"NAME\": \"unset",
        "\"DEFAULT\": [0.0, 0.0], \"NAME\": \"unset",
    );
    assert_eq!(
        source.with_values(&[-0.5]).text(),
        completed.replace("\"DEFAULT\": 1,", "\"DEFAULT\": -0.5,")
    );
}

#[test]
fn an_export_reads_its_common_tab_first() {
    let image = r#"{"type": "image", "code": "void mainImage(out vec4 c, vec2 p) {\n c.x = K; }"}"#;
    assert_draws(
        &format!(
            r##"[{{"renderpass": [{image}, {{"type": "common", "code": "#define K .5"}}]}}]"##
        ),
        [0.5, 0.0, 0.0],
    );
    let without = format!(r#"{{"renderpass": [{image}]}}"#);
    assert_refused(&without, "K", "undeclared");
    assert!(refusal(without).to_string().contains("test (Image):2:8"));
}

#[test]
fn includes_come_only_from_the_shaders_own_folder() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("my shadérs");
    fs::create_dir_all(folder.join("lib")).unwrap();
    for (name, text) in [
        ("../outside.glsl", "float k = 1.;"),
        ("notes.txt", "float k = 1.;"),
        ("lib/a.glsl", "#pragma once\n#include \"../b.glsl\""),
        ("b.glsl", "float k = .5;"),
        ("endless.glsl", ";\n#include \"endless.glsl\""),
        ("broken.glsl", "\nfloat k = (;"),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    let open = |name: &str| {
        let text = shadertoy(
            &format!("#include \"{name}\"\n#include \"{name}\""),
            "c.x = k * .5;",
        );
        fs::write(folder.join("main.glsl"), text).unwrap();
        Source::open(folder.join("main.glsl"))
    };
    let source = open("lib/a.glsl").unwrap();
    assert_eq!(
        source.values(),
        [0.5],
        "a literal of an included file is no wire"
    );
    assert_colour(
        draw(&source, &Inputs::default(), 1, 1).pixel(0, 0),
        [0.25, 0.0, 0.0],
    );
    assert!(source.with_bytes(source.bytes()).is_ok());
    assert!(refusal(source.bytes()).cause.contains("no folder"));
    for (name, cause) in [
        ("../outside.glsl", "outside"),
        ("notes.txt", "ends in"),
        ("endless.glsl", "nest"),
        ("absent.glsl", "cannot include"),
    ] {
        assert!(open(name).unwrap_err().cause.contains(cause), "{name}");
    }
    assert!(
        open("broken.glsl")
            .unwrap_err()
            .to_string()
            .contains("broken.glsl:2:11")
    );
}

#[test]
fn wgsl_constants_become_wires_and_y_points_down() {
    let source = source(WGSL);
    let names: Vec<_> = source
        .wires()
        .iter()
        .map(|wire| wire.name.as_str())
        .collect();
    assert_eq!(
        names.join(" "),
        "DOUBLE:3 HALF STOPS[0].x STOPS[0].y STOPS[1].x STOPS[1].y gain k main:11"
    );
    assert!(source.wires().iter().all(|wire| wire.lifted));
    assert_draws(WGSL, [0.25, 0.75, 0.55]);
    let mut values = source.values();
    values[1] = 0.0625;
    assert_draws(
        &source.with_values(&values).text(),
        [0.25, 0.375, 0.3 + 0.25],
    );
}

#[test]
fn wgsl_coordinates_come_from_the_vertex_function_if_there_is_one() {
    let fragment = "struct V { @builtin(position) p: vec4f, @location(0) uv: vec2f } struct Out { @location(0) colour: vec4f }
        @fragment fn shade(v: V) -> Out { return Out(vec4f(v.uv, dpdy(v.p.y) / 2, 1)); }";
    assert_draws(fragment, [0.125, 0.25, 0.5]);
    let vertex = "@vertex fn cover(@builtin(vertex_index) i: u32) -> V {
        let uv = vec2f(vec2u(i & 1, i >> 1)) * 2.0;
        return V(vec4f(uv * 2.0 - 1.0, 0.0, 1.0), uv);
    }";
    assert_draws(&format!("{fragment}{vertex}"), [0.125, 0.75, 0.5]);
}

#[test]
fn wgsl_errors_have_their_place() {
    let wgsl = |globals: &str, colour: &str| {
        format!("{globals}\n@fragment fn f() -> @location(0) vec4f {{ return vec4f({colour}); }}")
    };
    assert_refused(&wgsl("", "oops"), "oops", "no definition");
    assert!(
        refusal(wgsl("const A = 1.0 / 0.0;", "A"))
            .place
            .is_some_and(|place| place.line == 1)
    );
    assert_refused(
        &wgsl("@group(0) @binding(0) var<uniform> speed: f32;", "speed"),
        "speed",
        "nothing sets",
    );
    assert_refused(
        &wgsl(
            "@group(0) @binding(0) var<storage> data: array<f32>;",
            "data[0]",
        ),
        "data",
        "can bind only",
    );
}

#[test]
fn wgsl_syntax_errors_quote_the_text_as_written() {
    let wgsl = |globals: &str, body: &str| {
        format!("{globals}\n@fragment fn f() -> @location(0) vec4f {{ {body} return vec4f(0.5); }}")
    };
    for (globals, body, found) in [
        ("", "let a = sin 2.;", "2."),
        ("", "let a = f32 2f;", "2f"),
        ("", "let a = vec2f(1.0 .250);", ".250"),
        ("", "let 2e0 = 1.0;", "2e0"),
        ("", "const_assert sin 0.50 > 0.1;", "0.50"),
        ("const K = sin 0.50;", "let a = K;", "0.50"),
    ] {
        assert_refused(&wgsl(globals, body), found, &format!("found `{found}`"));
    }
    assert_draws(&wgsl("", "const_assert 0.5 > 0.1;"), [0.5; 3]);
}

#[test]
fn wgsl_tanh_saturates() {
    assert_draws(
        "@fragment fn f(@builtin(position) p: vec4f) -> @location(0) vec4f {
            return vec4f(tanh(p.x * 1e4) * 0.5, (tanh(tanh(p.xy * -1e4)) * -1), 1);
        }",
        [0.5, 0.7616, 0.7616],
    );
}

#[test]
fn a_shader_saved_as_utf_16_is_refused_by_that_name() {
    let text = format!("\u{FEFF}{}", shadertoy("", "c = vec4(1);"));
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
        assert!(refusal(bytes).cause.contains("UTF-16"));
    }
}
