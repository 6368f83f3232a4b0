//! Shaders as each app or engine has them.

use std::fs;

use shaderfit::Inputs;
use shaderfit::picture::{Channel, Picture, Size};
use shaderfit::source::{Alpha, Form, Setup, Source};

use crate::commands::run;
use crate::shader_limits::mangle;
use crate::shaders::{
    assert_colour, assert_draws, assert_source_draws, draw, hosted, refusal, shadertoy, source,
};

/// The top left pixel, with a channel whose top row is half-transparent red and whose bottom row is blue.
fn filtered(source: &Source, sampler: &str) -> [f32; 4] {
    let names = source.channel_names();
    let index = names
        .iter()
        .position(|name| name.as_deref() == Some(sampler));
    let (index, mut inputs) = (index.unwrap(), Inputs::default());
    let rows = [[1.0, 0.0, 0.0, 0.5], [0.0, 0.0, 1.0, 1.0]];
    inputs.channels[index] = Some(Channel {
        picture: Picture::from_fn(Size::new(4, 2).unwrap(), |_, y| rows[y as usize]).into(),
        wrap: source.sampling()[index].wrap,
        filter: source.sampling()[index].filter,
    });
    draw(source, &inputs, 4, 2).pixel(0, 0)
}

#[test]
fn godot_hints_give_ranges_and_colours_and_a_fit_writes_defaults() {
    let text = |[gain, ink]: [&str; 2]| {
        format!(
            "shader_type canvas_item;\nrender_mode unshaded, blend_premul_alpha;\ngroup_uniforms look;
            instance uniform highp float gain : hint_range(-1, 2.0, 0.1) = {gain};
            uniform vec4 ink : source_color{ink};\nuniform int steps : hint_range(1, 9) = 3;
            float half(float input) {{ return input * TAU / PI / 4.0; }}
            void fragment() {{ COLOR = vec4(UV.y + ink.r, half(gain) * ink.a, TIME + SCREEN_PIXEL_SIZE.y, 1.0); }}
            void light() {{ LIGHT = LIGHT_COLOR; }}"
        )
    };
    let source = source(&text(["0.5", ""]));
    assert_eq!(
        (source.form(), source.alpha()),
        (Form::Godot, Alpha::Premultiplied)
    );
    assert_source_draws(&source, [0.25, 0.25, 0.75]);
    let wires = source.wires();
    assert_eq!(
        (&wires[0].range, wires[1].name.as_str()),
        (&Some(-1.0..=2.0), "ink.r")
    );
    assert_eq!(
        source.with_values(&[-0.5, 0.25]).text(),
        text(["-0.5", " = vec4(0.25, 0.0, 0.0, 1.0)"])
    );
    assert!(
        refusal("shader_type spatial;")
            .cause
            .contains("canvas_item")
    );
}

#[test]
fn godot_runs_vertex_and_starts_from_the_texture() {
    let sprite = source("shader_type canvas_item; void fragment() { COLOR.g = COLOR.a; }");
    assert_source_draws(&sprite, [1.0; 3]);
    assert_colour(filtered(&sprite, "TEXTURE"), [1.0, 0.5, 0.0]);
    assert_draws(
        "shader_type canvas_item; varying float x;
        void vertex() { x = VERTEX.x; UV *= 2.0; }
        void fragment() { COLOR = vec4(UV, x, 1.0); }",
        [0.25, 0.5, 0.5],
    );
}

#[test]
fn flutter_and_skia_point_down_and_premultiply() {
    let flutter = source(
        "#version 460 core\n#include <flutter/runtime_effect.glsl>\nuniform vec2 uSize; uniform sampler2D image; out vec4 c;
        void main() { vec2 p = FlutterFragCoord(); c = texture(image, p / uSize); c.gb = vec2(p.y, dFdy(p.y)) / 2.0; }",
    );
    let skia = source(
        "uniform shader image; layout(color) uniform half4 ink; // = 0.25, 0, 0, 1
        half4 main(float2 p) { return half4(image.eval(p).r, ink.r1.x, saturate(p.y0y1.z), 1); }",
    );
    assert_eq!(skia.wires()[0].name, "ink.r");
    for (source, form) in [(flutter, Form::Flutter), (skia, Form::Skia)] {
        assert_eq!(
            (source.form(), source.alpha()),
            (form, Alpha::Premultiplied)
        );
        assert_colour(filtered(&source, "image"), [0.5, 0.25, 0.5]);
    }
    let filter = source("half4 main(half4 c) { return unpremul(c).bgr1; }");
    assert_colour(filtered(&filter, "inputColor"), [0.0, 0.0, 1.0]);
}

#[test]
fn a_three_js_module_is_fitted_in_place() {
    let module = |[ink, gain]: [&str; 2]| {
        format!(
            "import {{ Color }} from 'three';\nconst Tint = {{ defines: {{ 'STEPS': 2 }},
            uniforms: {{ 'tDiffuse': {{ value: null }}, ink: {{ value: new THREE.Color( {ink} ) }}, // it's blue
                gain: {{ value: {gain} }}, turn: {{ value: Math.PI / 4 }}, resolution: {{ value: new Vector2() }} }},
            vertexShader: /* glsl */`varying vec2 vUv; void main() {{ vUv = uv;
                #include <begin_vertex>
                #include <project_vertex>
            }}`,
            fragmentShader: /* glsl */`
                #include <common>
                uniform vec3 ink; uniform float gain, turn; uniform vec2 resolution; varying vec2 vUv;
                void main() {{ gl_FragColor = vec4(vUv.x * gain * resolution.y, turn / PI * float(STEPS), sRGBTransferOETF(ink.rgbb).b, 1); }}` }};"
        )
    };
    let source = source(&module(["0x000080", "1"]));
    assert_eq!(source.form(), Form::Three);
    assert_source_draws(&source, [0.25, 0.5, 128.0 / 255.0]);
    let mut values = source.values();
    values[3] = 0.5;
    assert_eq!(
        source.with_values(&values).text(),
        module(["0x000080", "0.5"])
    );
    values[2] = 0.25;
    assert_eq!(
        source.with_values(&values).text(),
        module(["0.0, 0.0, 0.25", "0.5"])
    );
}

#[test]
fn three_js_yields_to_a_shaders_own_declarations() {
    let vertex = "attribute vec3 position; uniform mat4 projectionMatrix; varying vec2 vUv;
        void main() { vUv = uv; gl_Position = projectionMatrix * vec4(position, 1.0); }";
    let fragment = "varying vec2 vUv; float luminance(vec3 c) { return c.x; }
        void main() { gl_FragColor = vec4(luminance(vUv.yyy), 0.0, 0.0, 1.0); }";
    assert_source_draws(&hosted(fragment, vertex, "").unwrap(), [0.75, 0.0, 0.0]);
}

#[test]
fn live_coding_templates_draw() {
    assert_draws(
        "#version 150\nuniform float time; uniform vec3 spectrum;
        in VertexData { vec4 v_position; vec3 v_normal; vec2 v_texcoord; } inData; out vec4 c;
        void main() { c = vec4(inData.v_texcoord.x + spectrum.x, inData.v_position.y, inData.v_normal.z * time, 0); }",
        [0.125, 0.5, 0.25],
    );
    let bonzomatic = source(
        "#version 410 core\nuniform float fGlobalTime; uniform vec2 v2Resolution; uniform sampler1D texFFT;
        in vec2 out_texcoord; layout(location = 0) out vec4 out_color;
        void main(void) { float time = fGlobalTime; out_color = vec4(time + texture(texFFT, 0.1).r, 1 / v2Resolution.y, out_texcoord.y, 0); }",
    );
    assert_source_draws(&bonzomatic, [0.25, 0.5, 0.75]);
    assert!(bonzomatic.warnings().is_empty());
}

#[test]
fn isf_defaults_are_the_hosts() {
    let text = |[a, b]: [&str; 2]| {
        format!(
            r#"/*{{"INPUTS": [{{{a}"NAME": "size", "TYPE": "float", "MIN": 0.2, "MAX": 1}},
            {{"NAME": "high", "TYPE": "float", "MIN": 0, "MAX": 0.5, "DEFAULT": {b}}},
            {{"NAME": "on", "TYPE": "bool"}}, {{"NAME": "mode", "TYPE": "long", "DEFAULT": 1.0}}]}}*/
            void main() {{ gl_FragColor = vec4(size, high, on && mode == 1, 1); }}"#
        )
    };
    let source = source(&text(["", "7"]));
    assert_source_draws(&source, [0.6, 0.5, 1.0]);
    assert_eq!(
        source.with_values(&[0.25, 0.125]).text(),
        text([" \"DEFAULT\": 0.25,", "0.125"])
    );
}

#[test]
fn isf_finds_its_vertex_shader_and_its_images_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let fragment = r#"/*{"INPUTS": [{"NAME": "spare", "TYPE": "image"}, {"NAME": "photo", "TYPE": "image"}]}*/
        varying vec2 beyond; float texture(vec2 p) { return p.y / 8.0; }
        void main() { gl_FragColor = IMG_NORM_PIXEL(photo, beyond); gl_FragColor.g = texture(_photo_imgRect.zw); }"#;
    let vertex = "varying vec2 beyond; void main() { isf_vertShaderInit(); beyond = isf_FragNormCoord + 0.5; }";
    fs::write(path("a.fs"), fragment).unwrap();
    fs::write(path("a.vs"), vertex).unwrap();
    let source = Source::open(path("a.fs")).unwrap();
    assert_colour(filtered(&source, "photo"), [1.0, 0.25, 0.0]);

    let grey = Picture::from_fn(Size::new(2, 2).unwrap(), |_, _| [0.5; 4]);
    grey.save(path("a.png")).unwrap();
    let render = |rest: &str| {
        run(
            folder.path(),
            &format!("render|a.fs|--size|2x2|--channel|{rest}"),
        )
    };
    assert!(
        render("photo=a.png|--channel|spare=a.png|-o|b.png")
            .status
            .success()
    );
    let misspelt = render("foto=a.png|-o|b.png");
    assert!(String::from_utf8_lossy(&misspelt.stderr).contains("`photo`"));
}

#[test]
fn a_library_beside_the_shader_is_reached_only_once_it_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["library", "project"] {
        fs::create_dir(path(name)).unwrap();
    }
    // Without a memory of what is guarded, this would be read 2^40 times.
    for part in 0..40 {
        let others =
            String::from_iter((0..part).map(|other| format!("#include \"{other}.glsl\"\n")));
        let text =
            format!("{others}#ifndef P{part}\n#define P{part}\nconst float k{part} = 0.5;\n#endif");
        fs::write(path(&format!("library/{part}.glsl")), text).unwrap();
    }
    fs::write(path("library/escape.glsl"), "#include \"../secret.glsl\"").unwrap();
    fs::write(
        path("library/chunk.glsl.js"),
        "export default `\nconst float k0 = 0.5;\n`;",
    )
    .unwrap();
    fs::write(path("secret.glsl"), "").unwrap();
    let open = |name: &str, includes: &[&str]| {
        let globals = format!("#ifdef GL_OES_standard_derivatives\n#include {name}\n#endif");
        fs::write(path("project/a.glsl"), shadertoy(&globals, "c.r = k0;")).unwrap();
        let setup = Setup {
            includes: Vec::from_iter(includes.iter().map(|name| path(name))),
            ..Setup::default()
        };
        Source::open_with(path("project/a.glsl"), setup)
    };
    for name in ["\"../library/39.glsl\"", "\"res://39.glsl\"", "<chunk>"] {
        assert_source_draws(&open(name, &["library"]).unwrap(), [0.5, 0.0, 0.0]);
        assert!(open(name, &[]).unwrap_err().cause.contains("--include"));
    }
    assert!(
        open("\"escape.glsl\"", &["library"])
            .unwrap_err()
            .cause
            .contains("outside")
    );
}

#[test]
fn mangled_hosts_never_panic() {
    let samples = [
        ["shader_type canvas_item; uniform vec4 a : source_color; uniform float b[2] : hint_range(0, 1);
        varying float v; void vertex() { v = b[1]; } void fragment() { COLOR *= a * v; } void light() {}", "", ""],
        ["uniform shader s; layout(color) uniform half4 c; half4 main(float2 p) { return s.eval(p).rgb1 + c.000a; }", "", ""],
        ["x = { defines: { N: 2 }, uniforms: { a: { value: new Color(0x102030) }, b: { value: [1, -2 * Math.PI] } },
        vertexShader: `void main() { gl_Position = vec4(position, 1); }`,
        fragmentShader: `uniform vec3 a; uniform float b[N], c; void main() { gl_FragColor = vec4(a, b[1] + c); }` }", "", ""],
        ["struct S { vec2 a[2]; int n; }; uniform S s, t; in Block { vec2 uv; } block; void main() { gl_FragColor = vec4(block.uv + s.a[0] + t.a[1], 0, 1); }",
        "in vec4 position; out Block { vec2 uv; } o; uniform float k; void main() { o.uv = k * position.xy; gl_Position = position; }",
        r#"{"s": {"a": [[1, -2]], "n": 3}, "k": 0.5}"#],
    ];
    let (mut random, mut read) = (fastrand::Rng::with_seed(3), 0);
    for sample in samples.iter().cycle().take(4_000) {
        let mut texts = sample.map(String::from);
        let text = &mut texts[random.usize(..if sample[1].is_empty() { 1 } else { 3 })];
        *text = String::from_utf8_lossy(&mangle(text, &mut random)).into();
        if let Ok(source) = hosted(&texts[0], &texts[1], &texts[2]) {
            let written = source.with_values(&vec![-0.5; source.wires().len()]);
            read += usize::from(source.with_bytes(written.bytes()).is_ok());
        }
    }
    assert!(read > 500, "only {read} were read");
}
