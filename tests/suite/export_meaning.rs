//! What an export must keep besides its picture, and what the engines' own parsers insist on.

use shaderfit::Inputs;
use shaderfit::export::{Format, Options};

use crate::exports::exported;
use crate::shaders::{assert_colour, draw, shadertoy, source};

const CODE: [Format; 4] = [Format::Frag, Format::Wgsl, Format::Hlsl, Format::Godot];
const INTEGERS: &str = include_str!("../shaders/exports/integers.wgsl");

fn export(text: &str, format: Format) -> String {
    exported(&source(text), format, &Options::default())
}

#[test]
fn the_comments_at_the_top_are_kept_and_stay_comments() {
    let text = "\u{FEFF}#version 300 es\r\n/* Terms of use:\r\n * keep this \\\r\n * and\u{2028}this /* too */\r\n// Café\r\n\
        precision highp float; // Not at the top.\r\nout vec4 c; void main() { c = vec4(0.5); }";
    for format in CODE {
        let text = export(text, format);
        let lines = "// Terms of use:\n// * keep this \\//\n// * and\n//this /* too\n// Café\n";
        assert!(text.contains(lines) && !text.contains("Not at"), "{text}");
    }
    let frag = export(text, Format::Frag);
    assert!(frag.starts_with("#version 300 es\n// Terms"), "{frag}");
    for text in [frag, export(text, Format::Wgsl)] {
        let picture = draw(&source(&text), &Inputs::default(), 1, 1);
        assert_colour(picture.pixel(0, 0), [0.5; 3]);
    }
}

#[test]
fn every_tab_and_every_form_keeps_its_notice() {
    let grade = shadertoy(
        "// Image's terms",
        "c = texture(iChannel0, p / iResolution.xy);",
    );
    let tabs = serde_json::json!({ "renderpass": [
        { "type": "image", "code": grade },
        { "type": "common", "code": "// Common's terms\nconst float UNUSED = 1.0;" },
    ]});
    let glsl = export(&tabs.to_string(), Format::Glsl);
    assert!(
        glsl.starts_with("// Common's terms\n// Image's terms\n"),
        "{glsl}"
    );
    assert!(export(&grade, Format::Cube).starts_with("# Image's terms\nTITLE"));
}

/// shaderfit reads GLSL by WGSL's rules, so drawing the export again could not tell.
#[test]
fn no_export_relies_on_what_only_wgsl_defines() {
    for format in [Format::Glsl, Format::Hlsl, Format::Godot] {
        let text = export(INTEGERS, format);
        let remainders: Vec<_> = text.lines().filter(|line| line.contains('%')).collect();
        assert!(
            matches!(remainders[..], [unsigned] if unsigned.contains("uint")),
            "{text}"
        );
        assert!(
            text.contains("& 31u") || text.contains("& uint(31)"),
            "{text}"
        );
    }
    let glsl = export(INTEGERS, Format::Glsl);
    assert!(
        glsl.contains("ivec2(equal("),
        "a divisor of 0 is not replaced in\n{glsl}"
    );
}

#[test]
fn godot_gets_nothing_that_its_parser_refuses() {
    let code = |text: String| text.lines().skip(1).collect::<String>();
    assert!(!code(export(INTEGERS, Format::Godot)).contains("switch"));
    assert!(!code(export(INTEGERS, Format::Hlsl)).contains("switch"));

    let body = "bool going = true; float POINT_SIZE = p.x, SHADOW_MODULATE = p.y, hint_normal = 0.0;
        for (int i = 0; going; i++) { POINT_SIZE *= 0.5; going = POINT_SIZE > float(i); hint_normal += 0.1; }
        if (SHADOW_MODULATE < 1.0) discard;
        c = vec4(POINT_SIZE, SHADOW_MODULATE, hint_normal, 1.0);";
    let godot = export(&shadertoy("", body), Format::Godot);
    for name in ["POINT_SIZE", "SHADOW_MODULATE", "hint_normal"] {
        assert!(godot.contains(&format!("float {name}_2 ")), "{godot}");
    }
    assert!(
        godot.contains("; going == true;") && godot.contains("Godot 4.4"),
        "{godot}"
    );
}

#[test]
fn the_rates_are_shadertoys_on_every_route() {
    let text = shadertoy(
        "",
        "c = vec4(iTimeDelta * 6.0, 12.0 / iFrameRate, iSampleRate / 147000.0, 1.0);",
    );
    let picture = draw(&source(&text), &Inputs::default(), 1, 1);
    assert_colour(picture.pixel(0, 0), [0.1, 0.2, 0.3]);
    for (format, line) in CODE.into_iter().zip([
        "const float iFrameRate = 60.0;",
        "iSampleRate: f32, // = 44100.0",
        "float iTimeDelta; // = 0.016666668",
        "uniform float iFrameRate = 60.0;",
    ]) {
        assert!(export(&text, format).contains(line), "{format:?}");
    }
}
