//! Every export, read by another compiler and where possible drawn again.

use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderMessage, ShaderSource, ShaderStage,
    SourceLanguage,
};
use serde_json::Value;
use shaderfit::export::{ExportError, Format, Options, WiresError, export, read_wires};
use shaderfit::internals::front::Inputs;
use shaderfit::internals::gallery::{EXAMPLES, Example, PHOTOS};
use shaderfit::picture::Picture;
use shaderfit::source::Source;

use crate::pictures::{difference, size};
use crate::shaders::{assert_colour, draw, shadertoy, source};

const AWKWARD: [(&str, &str); 5] = [
    (
        "aggregates",
        include_str!("../shaders/exports/aggregates.glsl"),
    ),
    (
        "conventions",
        include_str!("../shaders/exports/conventions.glsl"),
    ),
    ("order", include_str!("../shaders/exports/order.glsl")),
    ("pointers", include_str!("../shaders/exports/pointers.wgsl")),
    ("integers", include_str!("../shaders/exports/integers.wgsl")),
];

fn samples() -> impl Iterator<Item = Source> {
    let examples = EXAMPLES
        .iter()
        .map(|example| (example.name, example.shader));
    examples
        .chain(AWKWARD)
        .map(|(name, text)| Source::new(name, text).unwrap())
        .filter(|source| !source.has_buffers())
}

fn options(uniforms: bool) -> Options {
    let mut inputs = Inputs {
        time: 0.7,
        ..Inputs::default()
    };
    inputs.channels[0] = Some(
        Picture::decode(PHOTOS[0].picture)
            .unwrap()
            .resized(size(12, 8))
            .into(),
    );
    Options {
        uniforms,
        inputs,
        ..Options::default()
    }
}

#[track_caller]
pub fn exported(source: &Source, format: Format, options: &Options) -> String {
    let bytes = export(source, format, options)
        .unwrap_or_else(|error| panic!("{}: {error}", source.name()));
    String::from_utf8(bytes).unwrap()
}

/// Checks that each sample, once exported and put through `adapt`, draws what it drew before.
fn assert_redraws(format: Format, uniforms: bool, adapt: impl Fn(String) -> String) {
    let options = Options {
        size: size(48, 32),
        ..options(uniforms)
    };
    for original in samples() {
        let text = adapt(exported(&original, format, &options));
        let [before, after] =
            [&original, &source(&text)].map(|shader| draw(shader, &options.inputs, 48, 32));
        let is_off =
            |(a, b): &(&[f32; 4], &[f32; 4])| (0..3).any(|i| (a[i] - b[i]).abs() > 1.0 / 255.0);
        let off = before
            .pixels()
            .iter()
            .zip(after.pixels())
            .filter(is_off)
            .count();
        assert!(
            off <= 4,
            "{off} pixels of {} are off in\n{text}",
            original.name()
        );
    }
}

#[test]
fn frag_draws_the_same_picture() {
    assert_redraws(Format::Frag, false, |text| text);
}

#[test]
fn wgsl_draws_the_same_picture() {
    assert_redraws(Format::Wgsl, false, |text| text);
}

#[test]
fn uniforms_carry_their_values() {
    assert_redraws(Format::Glsl, true, |text| text);
}

/// Godot's language is near enough to GLSL for a few macros to stand in for the engine.
#[test]
fn godot_draws_the_same_picture() {
    const ENGINE: &str = "#version 450
        out vec4 COLOR;
        #define fragment main
        #define UV (vec2(gl_FragCoord.x, 32.0 - gl_FragCoord.y) / vec2(48.0, 32.0))
        #define dFdy(x) (-dFdy(x))
        #define texture(picture, uv) texture(picture, vec2((uv).x, 1.0 - (uv).y))
        #define textureLod(picture, uv, level) textureLod(picture, vec2((uv).x, 1.0 - (uv).y), level)
        #define texelFetch(picture, at, level) texelFetch(picture, ivec2((at).x, 7 - (at).y), level)";
    assert_redraws(Format::Godot, true, |text| {
        assert!(
            !text.contains("- -") && !text.contains("-(-"),
            "Godot makes `--` of these:\n{text}"
        );
        text.replace("shader_type canvas_item;", ENGINE)
            .replace(" : repeat_enable, filter_linear_mipmap", "")
    });
}

#[test]
fn wgsl_with_uniforms_is_valid() {
    for sample in samples() {
        let text = exported(&sample, Format::Wgsl, &options(true));
        assert!(text.contains("var<uniform> wires: Wires;"));
        let module = naga::front::wgsl::parse_str(&text)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
        naga::valid::Validator::new(Default::default(), Default::default())
            .validate(&module)
            .unwrap();
    }
}

#[test]
fn glslang_compiles_the_hlsl() {
    let as_hlsl = CompilerOptions {
        source_language: SourceLanguage::HLSL,
        messages: ShaderMessage::READ_HLSL,
        ..CompilerOptions::default()
    };
    for (sample, uniforms) in samples().zip([false, true].into_iter().cycle()) {
        let text = exported(&sample, Format::Hlsl, &options(uniforms));
        let code = ShaderSource::from(text.as_str());
        let input = ShaderInput::new(
            &code,
            ShaderStage::Fragment,
            &as_hlsl,
            None::<&[(&str, Option<&str>)]>,
            None,
        )
        .unwrap();
        if let Err(error) = Compiler::acquire().unwrap().create_shader(input) {
            panic!("{error}\n{text}");
        }
    }
}

#[test]
fn a_translation_reads_like_its_source() {
    let original = source(
        "const mat2 TURN = mat2(0.8, 0.6, -0.6, 0.8);
        void mainImage(out vec4 fragColor, vec2 p) {
            float sum = 0.0;
            for (int i = 0; i < 3 && sum < 2.0; i++) {
                p = TURN * p;
                sum += p.x > 0.0 ? fract(p.y) : 0.5;
            }
            fragColor = vec4(p, sum - -0.25, 1.0);
        }",
    );
    let expected = "
static const float2x2 TURN = float2x2(float2(0.8, 0.6), float2(-0.6, 0.8));

void mainImage(inout float4 fragColor, float2 p) {
    fragColor = (float4)0.0;
    float sum = 0.0;
    for (int i = 0; i < 3 && sum < 2.0; i += 1) {
        p = mul(p, TURN);
        sum += p.x > 0.0 ? frac(p.y) : 0.5;
    }
    fragColor = float4(p, sum + 0.25, 1.0);
}
";
    let hlsl = exported(&original, Format::Hlsl, &Options::default());
    assert!(hlsl.contains(expected), "{hlsl}");
}

#[test]
fn a_shader_already_in_the_format_keeps_its_bytes() {
    for (format, (_, text)) in [(Format::Glsl, AWKWARD[2]), (Format::Wgsl, AWKWARD[3])] {
        assert_eq!(exported(&source(text), format, &Options::default()), text);
    }
    let declared = source(&shadertoy(
        "uniform float gain; // = 0.5",
        "c = vec4(gain);",
    ));
    assert!(!exported(&declared, Format::Glsl, &Options::default()).contains("uniform"));
}

#[test]
fn linear_output_undoes_the_srgb_curve() {
    let original = source(&shadertoy("", "c = vec4(0.02, 0.5, 3.0, 1.0);"));
    let linear = exported(
        &original,
        Format::Glsl,
        &Options {
            linear: true,
            ..Options::default()
        },
    );
    assert_colour(
        draw(&source(&linear), &Inputs::default(), 1, 1).pixel(0, 0),
        [0.00155, 0.21404, 1.0],
    );
}

#[test]
fn a_long_table_stays_constant_and_uniforms_are_capped() {
    let numbers = |separator| {
        (1..=300)
            .map(|n| format!("0.{n:03}"))
            .collect::<Vec<_>>()
            .join(separator)
    };
    let table = format!(
        "const float LEVEL[300] = float[]({}); // @fit",
        numbers(", ")
    );
    let frag = exported(
        &source(&shadertoy(&table, "c = vec4(LEVEL[int(p.x)]);")),
        Format::Frag,
        &options(true),
    );
    assert!(
        frag.contains("const float LEVEL[300]") && !frag.contains("uniform float"),
        "{frag}"
    );

    let sum = format!("c = vec4({}); // @fit", numbers(" * p.x + "));
    let frag = exported(&source(&shadertoy("", &sum)), Format::Frag, &options(true));
    assert_eq!(frag.matches("uniform float").count(), 200);
    assert!(frag.contains("beyond these 200"));
}

#[test]
fn what_a_language_lacks_is_named() {
    let original = source(&shadertoy("", "c = vec4(mat2x3(p.x) * p, 1.0);"));
    let error = export(&original, Format::Godot, &Options::default()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "this format cannot express matrices that are not square"
    );
    let original = source(&shadertoy("", "c = normalize(vec4(0.0));"));
    let error = export(&original, Format::Wgsl, &Options::default()).unwrap_err();
    assert!(
        error.to_string().contains("constants: normalize"),
        "{error}"
    );
}

#[test]
fn a_page_keeps_the_users_text_as_text() {
    let text = shadertoy(
        "// </script><script>alert(1)</script> <!-- {{data}}",
        "c = vec4(0.25); // @fit 0..2",
    );
    let page = exported(
        &Source::new("folder/<b>.glsl", text.as_str()).unwrap(),
        Format::Html,
        &Options::default(),
    );
    assert_eq!(page.matches("</script>").count(), 2);
    let (_, data) = page.split_once(r#"type="application/json">"#).unwrap();
    let (data, _) = data.split_once('<').unwrap();
    let data: Value = serde_json::from_str(data).unwrap();
    assert_eq!(data["source"], text);
    assert_eq!(data["title"], "<b>.glsl");
    let slider = &data["sliders"][0];
    assert_eq!(
        [&slider["low"], &slider["value"], &slider["high"]],
        [0.0, 0.25, 2.0]
    );
}

#[test]
fn a_page_needs_the_pictures_that_it_reads() {
    let grade = source(Example::named("grade").unwrap().shader);
    assert!(matches!(
        export(&grade, Format::Html, &Options::default()),
        Err(ExportError::NoPicture(0))
    ));
    assert!(exported(&grade, Format::Html, &options(false)).contains(r#""layers":["iVBOR"#));
}

#[test]
fn wires_come_back_from_json_bit_for_bit() {
    let start = source(Example::named("logo").unwrap().shader);
    let moved: Vec<f32> = start.values().iter().map(|value| value / -3.0).collect();
    let fitted = start.with_values(&moved);
    let json = exported(&fitted, Format::Json, &Options::default());
    assert_eq!(
        read_wires(&start, json.as_bytes()).unwrap().text(),
        fitted.text()
    );
}

#[test]
fn a_wires_file_may_be_partial_but_not_wrong() {
    let start = source(&shadertoy(
        "const float A = 0.1, B = 0.2;",
        "c = vec4(A, B, p);",
    ));
    let read = |wire: &str| read_wires(&start, format!(r#"{{"wires": [{wire}]}}"#).as_bytes());
    assert_eq!(
        read(r#"{"name": "B", "value": 3}"#).unwrap().values(),
        [0.1, 3.0]
    );
    assert!(matches!(
        read(r#"{"name": "C", "value": 3}"#),
        Err(WiresError::UnknownWire(_))
    ));
    assert!(matches!(
        read(r#"{"name": "B", "value": 1e60}"#),
        Err(WiresError::TooLarge(_))
    ));
    assert!(matches!(
        read(r#"{"name": "B"}"#),
        Err(WiresError::Syntax(_))
    ));
}

#[test]
fn a_cube_lists_the_graded_colours_with_red_fastest() {
    let body = "vec3 rgb = texture(iChannel0, p / iResolution.xy).rgb; c = vec4(rgb.b, rgb.r * rgb.r, 1.0 - rgb.g, 1.0);";
    let cube = exported(
        &source(&shadertoy("", body)),
        Format::Cube,
        &Options::default(),
    );
    let (_, rows) = cube.split_once("LUT_3D_SIZE 33\n").unwrap();
    let numbers: Vec<f32> = rows
        .split_whitespace()
        .map(|number| number.parse().unwrap())
        .collect();
    let pixels = numbers.chunks(3).map(|row| [row[0], row[1], row[2], 1.0]);
    let expected = Picture::from_fn(size(33, 33 * 33), |x, y| {
        let [red, green, blue] = [x, y % 33, y / 33].map(|level| level as f32 / 32.0);
        [blue, red * red, 1.0 - green, 1.0]
    });
    assert!(difference(&Picture::new(expected.size(), pixels.collect()), &expected) < 1e-5);
}

#[test]
fn only_a_pure_colour_map_makes_a_cube() {
    for body in [
        "c = vec4(0.5);",
        "c = texture(iChannel0, p / iResolution.xy) * (1.0 - 0.1 * p.y / iResolution.y);",
        "c = texture(iChannel0, (p + 1.0) / iResolution.xy);",
    ] {
        let outcome = export(
            &source(&shadertoy("", body)),
            Format::Cube,
            &Options::default(),
        );
        assert!(
            matches!(outcome, Err(ExportError::NotAColourMap(_))),
            "{body}"
        );
    }
}
