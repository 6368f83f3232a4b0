//! Buffers, frames, mip levels, cube maps and volumes: their pictures, and derivatives through them.

use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};
use shaderfit::export::{Format, Options, export};
use shaderfit::fit::PerFamily;
use shaderfit::internals::gpu::{Compute, Native};
use shaderfit::picture::{Channel, Media};
use shaderfit::project::{Project, Script};
use shaderfit::source::{Reason, Source};
use shaderfit::{
    Control, Inputs, Picture, RenderOptions, Renderer, Runtime, Scene, Settings, Shader, Size,
    Target, fit,
};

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

/// Stripes of one texel in red and of two in green, so that level 1 has none of the first, and level 2 neither.
fn stripes() -> Inputs {
    let size = Size::new(16, 16).unwrap();
    let picture = Picture::from_fn(size, |x, y| [(x % 2) as f32, (y / 2 % 2) as f32, 0.25, 1.0]);
    Inputs {
        channels: [Some(Channel::from(picture)), None, None, None],
        ..Inputs::default()
    }
}

#[test]
fn every_way_to_choose_a_mip_level_chooses_it() {
    // Level 0 is 1 in red and green at the first place, and level 1 in green at the second.
    let places = "vec2 fine = vec2(1.5, 0.5) / 16.0, coarse = vec2(1) / 16.0;";
    for (read, expected) in [
        ("textureLod(iChannel0, fine, 0.0)", [1.0, 1.0]),
        ("textureLod(iChannel0, coarse, 1.0)", [0.5, 1.0]),
        ("textureLod(iChannel0, coarse, 1.5)", [0.5, 0.75]),
        ("textureLod(iChannel0, fine, 99.0)", [0.5, 0.5]),
        (
            "textureGrad(iChannel0, coarse, vec2(0), vec2(0, 0.125))",
            [0.5, 1.0],
        ),
        ("texture(iChannel0, coarse + floor(p))", [0.5, 0.5]),
        ("texture(iChannel0, coarse + floor(p), -3.0)", [0.5, 1.0]),
        ("texelFetch(iChannel0, ivec2(0), 1)", [0.5, 1.0]),
        ("vec4(textureSize(iChannel0, 2), 2, 8) / 8.0", [0.5, 0.5]),
    ] {
        let text = format!("void mainImage(out vec4 c, vec2 p) {{ {places} c = {read}; }}");
        let shader = Shader::from_text(read, text).unwrap();
        assert_draws(&shader, &stripes(), 0.01, |_, _| {
            [expected[0], expected[1], 0.25]
        });
        for format in [Format::Frag, Format::Wgsl] {
            let exported = export(shader.source(), format, &Options::default()).unwrap();
            let again = Shader::from_text(read, exported).unwrap_or_else(|error| panic!("{error}"));
            let [r, g, ..] = again.render(SIZE, &stripes()).unwrap().pixel(3, 3);
            assert!(
                (r - expected[0]).abs() + (g - expected[1]).abs() < 0.01,
                "{read} as {format:?}"
            );
        }
    }
}

#[test]
fn vs_codes_lines_say_how_a_channel_is_read() {
    let text = "#iChannel0 \"file://a.png\"\n#iChannel0::WrapMode \"Mirror\"\n#iChannel0::MagFilter \"Nearest\"
        #iChannel1 \"self\"
        void mainImage(out vec4 c, vec2 p) { c = 0.25 * texture(iChannel0, vec2(1.01, 0.01)) + texture(iChannel1, p); }";
    let shader = Shader::from_text("a.glsl", text).unwrap();
    let (mut inputs, asked) = (stripes(), shader.source().sampling()[0]);
    let channel = inputs.channels[0].as_mut().unwrap();
    (channel.wrap, channel.filter, inputs.frame) = (asked.wrap, asked.filter, 2);
    assert_draws(&shader, &inputs, 1e-3, |_, _| [0.75, 0.75, 0.1875]);
}

/// A direction for each pixel that crosses every face, and the colour that stands for it.
const RAY: &str = "normalize(vec3(sin(9.0 * uv.x), 4.0 * uv.y - 2.0, cos(9.0 * uv.x)))";

fn colour_of_ray(u: f32, v: f32) -> [f32; 3] {
    let ray = [(9.0 * u).sin(), 4.0 * v - 2.0, (9.0 * u).cos()];
    ray.map(|along| 0.5 + 0.5 * along / (1.0 + ray[1] * ray[1]).sqrt())
}

#[test]
fn a_cube_map_pass_is_read_by_direction() {
    let shader = toy(&[
        tab(
            "Image",
            &format!("c = texture(iChannel0, {RAY});"),
            &[("Cube", "linear")],
        ),
        tab("Cube", "c = vec4(0.5 + 0.5 * ray, 1);", &[]),
    ]);
    let picture = shader.render(SIZE, &at_frame(0)).unwrap();
    let expected = Picture::from_fn(SIZE, |x, y| {
        let [r, g, b] = colour_of_ray((x as f32 + 0.5) / 36.0, (19.5 - y as f32) / 20.0);
        [r, g, b, 1.0]
    });
    let pairs = picture
        .pixels()
        .as_flattened()
        .iter()
        .zip(expected.pixels().as_flattened());
    assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn cube_maps_and_volumes_come_from_files_or_get_stand_ins() {
    let folder = tempfile::tempdir().unwrap();
    for face in 0..6 {
        let paint = |x, y| {
            let [s, t] = [x, y].map(|at| (at as f32 + 0.5) / 8.0 - 1.0);
            let faces = [
                [1.0, -t, -s],
                [-1.0, -t, s],
                [s, 1.0, t],
                [s, -1.0, -t],
                [s, -t, 1.0],
                [-s, -t, -1.0],
            ];
            let [r, g, b] =
                faces[face].map(|along| 0.5 + 0.5 * along / (1.0 + s * s + t * t).sqrt());
            [r, g, b, 1.0]
        };
        let name = ["Cube.png".to_owned(), format!("Cube_{face}.png")][face.min(1)].clone();
        let picture = Picture::from_fn(Size::new(16, 16).unwrap(), paint);
        picture.save(folder.path().join(name)).unwrap();
    }
    let mut volume = [
        *b"BIN\n",
        [2, 0, 0, 0],
        [2, 0, 0, 0],
        [2, 0, 0, 0],
        [4, 0, 0, 0],
    ]
    .to_vec();
    volume.extend((0..8).map(|at| [1, 2, 4, 0].map(|bit| if at & bit == 0 { 0 } else { 255 })));
    std::fs::write(folder.path().join("box.bin"), volume.as_flattened()).unwrap();

    let check = |read: &str, input, expected: fn(f32, f32) -> [f32; 3]| {
        let shader = toy(&[tab("Image", &format!("c = {read};"), &[input])]);
        let mut inputs = Inputs::default();
        assert_eq!(inputs.absent_media(shader.source())[0].file, input.0);
        let stand_in = shader.render(SIZE, &inputs).unwrap();
        assert_ne!(stand_in.pixel(0, 0), stand_in.pixel(20, 15));
        inputs.media = Media::open(folder.path(), &shader.source().media()).unwrap();
        assert_eq!(inputs.absent_media(shader.source()), []);
        assert_draws(&shader, &inputs, 0.012, expected);
    };
    check(
        &format!("textureLod(iChannel0, {RAY}, 0.0)"),
        ("Cube.png", "mipmap"),
        colour_of_ray,
    );
    let inside = "texture(iChannel0, 0.25 + 0.5 * vec3(uv, 0.3))";
    check(inside, ("box.bin", "mipmap"), |u, v| [u, v, 0.3]);

    std::fs::remove_file(folder.path().join("Cube_4.png")).unwrap();
    let source = Source::new("a.json", text(&[shows(("Cube.png", "linear"))])).unwrap();
    let error = Media::open(folder.path(), &source.media()).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("Cube_4.png: a cube map needs six"),
        "{error}"
    );
}

/// The gradient of a smooth weighting of the picture, by `vjp`, by the Jacobian and by central differences.
#[track_caller]
fn assert_gradient(shader: &Shader, options: RenderOptions, size: Size, [step, within]: [f32; 2]) {
    let renderer = Renderer::new(shader, size, &options).unwrap();
    let weights = Picture::from_fn(size, |x, y| {
        let [u, v] = [x as f32 / size.width as f32, y as f32 / size.height as f32];
        [2.0 * u, 2.0 - 2.0 * v * v, u.sin(), 0.0]
    });
    let total = |pixels: &[[f32; 4]]| {
        let pairs = pixels
            .as_flattened()
            .iter()
            .zip(weights.pixels().as_flattened());
        pairs
            .map(|(&a, &b)| f64::from(a) * f64::from(b))
            .sum::<f64>() as f32
    };
    let values = renderer.values();
    let (backward, forward) = (
        renderer.vjp(&values, weights.pixels()).unwrap(),
        renderer.jacobian(&values).unwrap(),
    );
    assert!(values.len() > 1);
    for (place, &wire) in renderer.free_wires().iter().enumerate() {
        let [below, above] = [-step, step].map(|step| {
            let mut values = values.clone();
            values[place] += step;
            total(renderer.render(&values).unwrap().pixels())
        });
        let (name, difference) = (&shader.wires()[wire].name, (above - below) / (2.0 * step));
        let (backward, forward) = (backward[place], total(&forward[place]));
        assert!(
            (backward - forward).abs() < 1e-3 * forward.abs(),
            "{name}: {backward} back, {forward} forward"
        );
        assert!(
            (backward - difference).abs() < within * difference.abs(),
            "{name}: {backward} for {difference}"
        );
    }
}

fn options(frame: i32) -> RenderOptions {
    RenderOptions {
        inputs: at_frame(frame),
        ..RenderOptions::default()
    }
}

/// Feedback through two buffers, a loop whose length varies, mip levels, and a number that all passes share.
fn smoke() -> Shader {
    let source = "c = GAIN * exp(-30.0 * dot(uv - 0.4, uv - 0.4)) * vec4(1, 0.6 /*@fit*/, 0.3, 1);
        c += 0.8 /*@fit*/ * texture(iChannel0, uv - vec2(0.04 /*@fit*/, 0.01)).gbra;";
    let blur = "c = vec4(0);
        for (int i = 0; i < 3 + int(p.x); i++) c += texture(iChannel0, uv + vec2(0.013, 0.01) * float(i)) / (3.0 + p.x);
        if (p.y > 8.0) c *= 1.0 - 0.5 /*@fit*/ * texelFetch(iChannel1, ivec2(14, 8), 0).r;";
    toy(&[
        tab("Common", "#define GAIN 0.2 // @fit", &[]),
        tab("A", source, &[("B", "linear")]),
        tab("B", blur, &[("A", "linear"), ("B", "nearest")]),
        tab(
            "Image",
            "c = GAIN + textureLod(iChannel0, uv, 2.4 /*@fit*/) * uv.x;",
            &[("B", "mipmap")],
        ),
    ])
}

#[test]
fn gradients_through_passes_and_frames_agree_with_central_differences() {
    assert_gradient(&smoke(), options(7), SIZE, [2e-3, 0.02]);
}

#[test]
fn gradients_through_passes_agree_on_a_gpu() {
    let options = RenderOptions {
        runtime: on_gpu(),
        temperatures: PerFamily([Some(0.0); 4]),
        ..options(2)
    };
    assert_gradient(&smoke(), options, SIZE, [2e-3, 0.02]);
}

/// A disc whose place is kept in one buffer and moves with each frame, drawn into a second and blurred by a third.
fn comet(speed: f32, radius: f32) -> Shader {
    let place = format!(
        "c = iFrame == 0 ? vec4(0.3) : texelFetch(iChannel0, ivec2(0), 0) + {speed} /*@fit*/;"
    );
    let disc = format!(
        "c = vec4(distance(uv, texelFetch(iChannel0, ivec2(0), 0).xy) < {radius} /*@fit*/);"
    );
    let blur = "c = vec4(0); for (int i = -2; i <= 2; i++) c += 0.18 * texture(iChannel0, uv + 0.01 * float(i));";
    toy(&[
        tab("A", &place, &[("A", "nearest")]),
        tab("B", &disc, &[("A", "nearest")]),
        tab("Image", blur, &[("B", "linear")]),
    ])
}

#[test]
fn a_hard_edge_in_a_buffer_has_a_gradient_also_where_another_buffer_moves_it() {
    assert_gradient(
        &comet(0.05, 0.2),
        options(2),
        Size::new(160, 128).unwrap(),
        [0.02, 0.06],
    );
}

#[test]
fn a_fit_writes_the_same_export_with_every_passs_numbers() {
    let (inputs, size) = (at_frame(3), Size::new(64, 48).unwrap());
    let picture = comet(0.08, 0.25).render(size, &inputs).unwrap().into();
    let settings = Settings {
        steps: Some(60),
        ..Settings::default()
    };
    let draft = comet(0.05, 0.15);
    let fitted = fit(
        &draft,
        &[Target { picture, inputs }],
        &settings,
        &Control::default(),
    )
    .unwrap();
    let &[speed, radius] = &Renderer::new(&fitted.shader, size, &options(0))
        .unwrap()
        .values()[..]
    else {
        panic!("two wires are marked");
    };
    assert!(
        (speed - 0.08).abs() < 0.002 && (radius - 0.25).abs() < 0.004,
        "{speed}, {radius}"
    );
    assert_eq!(
        fitted.shader.source().text(),
        comet(speed, radius).source().text()
    );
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
