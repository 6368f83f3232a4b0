//! Buffers, frames, mip levels, cube maps and volumes: their pictures, and derivatives through them.

mod gradients;
mod textures;

use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};
use shaderfit::export::{Format, Options, export};
use shaderfit::internals::gpu::{Compute, Native};
use shaderfit::project::{Project, Script};
use shaderfit::source::{Reason, Source};
use shaderfit::{Inputs, Picture, Runtime, Scene, Shader, Size};

use self::gradients::smoke;
use self::textures::stripes;
use crate::shaders::GPU;

const SIZE: Size = Size {
    width: 36,
    height: 20,
};

/// A tab whose `mainImage` has `c`, `p` and `uv`. Each input is a buffer's letter or a file's name, and a filter.
pub fn tab(name: &str, body: &str, inputs: &[(&str, &str)]) -> Value {
    let input = |(channel, &(id, filter)): (usize, &(&str, &str))| {
        let kind = match id.rsplit_once('.') {
            _ if id.starts_with("Cube") => "cubemap",
            Some((_, "bin")) => "volume",
            Some(_) => "texture",
            None if id == "keyboard" => id,
            None => "buffer",
        };
        let sampler = json!({ "filter": filter, "wrap": "clamp", "vflip": "false" });
        json!({ "id": id, "type": kind, "filepath": format!("/media/{id}"), "channel": channel, "sampler": sampler })
    };
    let (kind, code) = match name {
        "Common" => ("common", body.to_owned()),
        "Cube" => (
            "cubemap",
            format!("void mainCubemap(out vec4 c, vec2 p, vec3 o, vec3 ray) {{ {body} }}"),
        ),
        _ => (
            if name == "Image" { "image" } else { "buffer" },
            format!(
                "void mainImage(out vec4 c, vec2 p) {{\n  vec2 uv = p / iResolution.xy;\n  {body}\n}}"
            ),
        ),
    };
    let inputs: Vec<_> = inputs.iter().enumerate().map(input).collect();
    json!({ "name": name, "type": kind, "code": code, "inputs": inputs, "outputs": [{ "id": name }] })
}

pub fn text(tabs: &[Value]) -> String {
    json!({ "renderpass": tabs }).to_string()
}

fn toy(tabs: &[Value]) -> Shader {
    Shader::from_text("toy.json", text(tabs)).unwrap_or_else(|error| panic!("{error}"))
}

fn shows(input: (&str, &str)) -> Value {
    tab("Image", "c = texture(iChannel0, uv);", &[input])
}

fn at_frame(frame: i32) -> Inputs {
    Inputs::at(None, Some(frame), true)
}

fn on_gpu() -> Runtime {
    Runtime {
        engine: Arc::new(Compute::new(&GPU).unwrap()),
        ..Runtime::default()
    }
}

/// The CPU, the GPU's compute engine and the native render each draw the colour that `expected` gives
/// for `uv`.
#[track_caller]
fn assert_draws(
    shader: &Shader,
    inputs: &Inputs,
    within: f32,
    expected: impl Fn(f32, f32) -> [f32; 3],
) {
    let native = Native::new(&GPU, shader.module()).unwrap();
    for (device, picture) in [
        ("cpu", shader.render(SIZE, inputs).unwrap()),
        (
            "compute",
            shader.render_on(&on_gpu(), SIZE, inputs).unwrap(),
        ),
        (
            "native",
            native.render(&shader.values(), inputs, SIZE).unwrap(),
        ),
    ] {
        for (x, y) in (0..SIZE.width).flat_map(|x| (0..SIZE.height).map(move |y| (x, y))) {
            let uv = [(x, SIZE.width), (y, SIZE.height)]
                .map(|(at, side)| (at as f32 + 0.5) / side as f32);
            let (drawn, right) = (
                picture.pixel(x, SIZE.height - 1 - y),
                expected(uv[0], uv[1]),
            );
            let is_near = (0..3).all(|part| (drawn[part] - right[part]).abs() <= within);
            assert!(is_near, "{device} at {x}, {y}: {drawn:?} for {right:?}");
        }
    }
}

#[test]
fn a_buffer_sees_this_frame_of_earlier_ones_and_the_last_frame_of_itself_and_later_ones() {
    let body = "c = vec4(0.1 * float(iFrame), texture(iChannel0, uv).r, texture(iChannel1, uv).b + iTime, 0);";
    let shader = toy(&[
        tab(
            "Image",
            "vec4 a = texture(iChannel0, uv); c = vec4(a.g, texture(iChannel1, uv).g, a.b, 1);",
            &[("A", "linear"), ("B", "nearest")],
        ),
        tab("A", body, &[("B", "linear"), ("A", "linear")]),
        tab("B", body, &[("A", "linear")]),
    ]);
    assert_draws(&shader, &at_frame(4), 1e-5, |_, _| [0.3, 0.4, 10.0 / 60.0]);
}

#[test]
fn buffers_hold_whole_floats_and_empty_or_silent_channels_are_black() {
    let image = "vec4 v = texture(iChannel0, uv);
        c = vec4(-v.r, v.g - 5000.0, v.a / 7.0, 1) + texture(iChannel1, uv) + texture(iChannel3, uv);
        c.b *= iChannelResolution[1].x / 256.0;";
    let shader = toy(&[
        tab("Image", image, &[("A", "linear"), ("keyboard", "nearest")]),
        tab("A", "c = vec4(-uv.x, 5000.0 + uv.y, 0, 3.5);", &[]),
    ]);
    assert_draws(&shader, &at_frame(0), 1e-3, |u, v| [u, v, 0.5]);
}

#[test]
fn a_sampler_that_a_tab_declares_reads_the_first_channel() {
    let common =
        "uniform sampler2D own; const float WEIGHTS[8u] = float[](.1, .2, .3, .4, .5, .6, .7, .8);";
    let count = "c = texture(own, uv) + WEIGHTS[int(uv.x) + 1];";
    let shader = toy(&[
        tab("Common", common, &[]),
        tab("A", "c = vec4(0.1);", &[]),
        tab("B", count, &[("B", "linear")]),
        shows(("B", "linear")),
    ]);
    assert_draws(&shader, &at_frame(1), 1e-5, |_, _| [0.4; 3]);
}

#[test]
fn passes_that_share_a_file_run_as_their_hosts_run_them() {
    let viewer = "uniform vec2 u_resolution; uniform sampler2D u_doubleBuffer0, u_tex0;
        uniform sampler2D u_buffer0; // 0.5
        void main() {
        #if defined(BUFFER_0)
            gl_FragColor = vec4(u_resolution / 100.0, texture2D(u_tex0, vec2(0)).b, 0);
        #elif defined(DOUBLE_BUFFER_0)
            gl_FragColor = texture2D(u_doubleBuffer0, vec2(0)) + texture2D(u_buffer0, vec2(0));
        #else
            gl_FragColor = texture2D(u_doubleBuffer0, vec2(0));
        #endif
        }";
    // The first target has 8 bits, so it cannot hold the 7.
    let isf = r#"/*{ "INPUTS": [{ "NAME": "photo", "TYPE": "image" }, { "NAME": "part", "TYPE": "float", "DEFAULT": 0.5 }],
        "PASSES": [{ "TARGET": "small", "WIDTH": "floor($WIDTH * $part)", "HEIGHT": "max($HEIGHT / 2, 1)" },
            { "TARGET": "sum", "PERSISTENT": true, "FLOAT": true }] }*/
        void main() {
            vec4 small = IMG_THIS_PIXEL(small);
            gl_FragColor = PASSINDEX == 0 ? vec4(RENDERSIZE / 100.0, IMG_THIS_PIXEL(photo).b, 7) : IMG_THIS_PIXEL(sum) + small * small.a;
        }"#;
    let sandbox = "uniform sampler2D backbuffer;
        void main() { gl_FragColor = texture2D(backbuffer, vec2(0)) + vec4(0.18, 0.1, 0.25, 1); }";
    for text in [viewer, isf, sandbox] {
        let shader = Shader::from_text("a.frag", text).unwrap_or_else(|error| panic!("{error}"));
        assert_draws(
            &shader,
            &Inputs {
                frame: 2,
                ..stripes()
            },
            1e-3,
            |_, _| [0.54, 0.3, 0.75],
        );
    }
}

#[test]
fn a_page_runs_buffers_and_other_formats_refuse_them_by_name() {
    let (shader, options) = (
        smoke(),
        Options {
            inputs: at_frame(9),
            ..Options::default()
        },
    );
    let page = String::from_utf8(export(shader.source(), Format::Html, &options).unwrap()).unwrap();
    assert!(page.contains(r#""earlierFrames":9"#) && !page.contains(".rgb, 1.0)"));
    for format in [Format::Glsl, Format::Wgsl, Format::Godot, Format::Cube] {
        let error = export(shader.source(), format, &options).unwrap_err();
        assert!(
            error.to_string().contains("cannot express buffers"),
            "{error}"
        );
    }
}

#[test]
fn a_literal_of_the_common_tab_is_one_wire_unless_some_pass_needs_it_as_it_is() {
    let common = "#define TINT 0.3\n#define N 3\n#define SIDE 2.0";
    let source = Source::new(
        "toy.json",
        text(&[
            tab("Common", common, &[]),
            tab("A", "float gain = 0.7, a[int(SIDE)]; for (int i = 0; i < N; i++) c += gain * TINT * p.x;", &[]),
            tab("Image", "float gain = 0.6; c = SIDE * gain * vec4(N) * texture(iChannel0, uv);", &[("A", "linear")]),
        ]),
    )
    .unwrap();
    let wires: Vec<_> = (source.wires().iter())
        .map(|wire| (&*wire.name, wire.fixed))
        .collect();
    let structural = Some(Reason::Structural);
    assert_eq!(
        wires,
        [
            ("TINT", None),
            ("SIDE", structural),
            ("A/gain", None),
            ("gain", None)
        ]
    );
}

#[test]
fn a_scene_that_is_played_draws_what_a_new_one_would() {
    let (shader, runtime, cancel) = (smoke(), Runtime::default(), Default::default());
    let new = |inputs| Scene::new(&shader, &shader.unfixed(), &inputs, SIZE, &runtime).unwrap();
    let (first, mut values) = (new(at_frame(0)), shader.values());
    for frame in [5, 6, 9, 7, 7, 12] {
        values[0] += if frame == 7 { 0.01 } else { 0.0 };
        let [played, fresh] = [first.at(&at_frame(frame)).unwrap(), new(at_frame(frame))];
        assert_eq!(
            played.render(&values, &cancel),
            fresh.render(&values, &cancel)
        );
    }
}

#[test]
fn a_project_keeps_its_frame_and_its_media() {
    let folder = tempfile::tempdir().unwrap();
    let (sky, path) = (
        folder.path().join("sky.png"),
        folder.path().join("a.shaderfit"),
    );
    Picture::from_fn(SIZE, |_, _| [0.2; 4]).save(&sky).unwrap();
    let count = "c = texture(iChannel0, uv) + texture(iChannel1, uv);";
    let tabs = [
        shows(("A", "linear")),
        tab("A", count, &[("A", "linear"), ("sky.png", "mipmap")]),
    ];
    let mut project = Project {
        shader: Script::new("a.json", text(&tabs).as_bytes()),
        ..Project::default()
    };
    let (shader, inputs) = (project.compile().unwrap(), &mut project.inputs);
    inputs.media = (inputs
        .media
        .with_folder(folder.path(), &shader.source().media()))
    .unwrap();
    inputs.frame = Some(2);
    project.save(&path).unwrap();
    std::fs::remove_file(sky).unwrap();
    let inputs = Project::open(&path)
        .unwrap()
        .inputs
        .inputs_of(shader.source());
    assert!((shader.render(SIZE, &inputs).unwrap().pixel(0, 0)[0] - 0.6).abs() < 1e-5);
}

#[test]
fn only_feedback_runs_every_frame_and_too_many_are_refused_at_once() {
    let far = at_frame(i32::MAX);
    let still = toy(&[
        shows(("A", "linear")),
        tab("A", "c = vec4(0.5);", &[("A", "linear")]),
    ]);
    assert_eq!(still.render(SIZE, &far).unwrap().pixel(0, 0)[0], 0.5);
    let error = smoke().render(SIZE, &far).unwrap_err().to_string();
    assert!(
        error.contains("choose an earlier time or a smaller size"),
        "{error}"
    );
}

#[test]
fn the_command_draws_an_export_with_no_further_step_and_names_what_is_absent() {
    let folder = tempfile::tempdir().unwrap();
    let count = "c = texture(iChannel0, uv) + vec4(0.02, 0, 0, 0); c.g = iTime; c.b = texture(iChannel1, uv).b;";
    let tabs = [
        shows(("A", "linear")),
        tab("A", count, &[("A", "linear"), ("sky.png", "mipmap")]),
    ];
    std::fs::write(folder.path().join("a.json"), text(&tabs)).unwrap();
    let run = |options: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_shaderfit"));
        command
            .current_dir(&folder)
            .args(["render", "a.json", "-o", "a.png", "--size", "4x4"]);
        let warnings = String::from_utf8(command.args(options).output().unwrap().stderr).unwrap();
        let pixel = Picture::open(folder.path().join("a.png"))
            .unwrap()
            .pixel(0, 0);
        (pixel.map(|level| (level * 100.0).round() as u32), warnings)
    };
    let (pixel, warnings) = run(&["--time", "0.4"]);
    assert_eq!(pixel[..2], [50, 40]);
    assert!(
        warnings.contains("a stand-in is drawn for sky.png"),
        "{warnings}"
    );
    let sky = Picture::from_fn(SIZE, |_, _| [0.2; 4]);
    sky.save(folder.path().join("sky.png")).unwrap();
    assert_eq!(
        run(&["--frame", "24", "--media", "."]),
        ([50, 40, 20, 100], String::new())
    );
}
