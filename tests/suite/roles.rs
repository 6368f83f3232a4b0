//! Which literals are knobs, which are structure, and what each knob does.

use shaderfit::fit::Freedom;
use shaderfit::source::{Role, Wire};

use crate::shaders::{shadertoy, source};

/// In `noted`, a number is followed by `!` if it must be fixed, by `?` if it must be doubtful, and
/// by nothing if it must be a knob.
#[track_caller]
fn check(noted: &str) {
    let typed = noted.replace(['!', '?'], " ");
    let source = source(&typed);
    let mut found = typed.into_bytes();
    for wire in source.wires() {
        match (wire.fixed, wire.doubt) {
            (Some(_), _) => found[wire.span.end] = b'!',
            (_, Some(_)) => found[wire.span.end] = b'?',
            _ => {}
        }
    }
    assert_eq!(String::from_utf8(found).unwrap(), noted);
}

#[test]
fn idioms_are_structure_and_their_neighbours_are_knobs() {
    check(&shadertoy(
        "",
        "vec2 uv = p / iResolution.xy, q = (2.! * p - iResolution.xy) / iResolution.y, r = uv * 2.! - 1.!;
        vec2 cell = fract(uv * 6.) - .5!, next = floor(uv * 6.) + 1.!;
        float d = length(q - vec2(0., .3)) - .5?, shade = clamp(q.y + .2, 0.!, 1.!);
        vec3 col = vec3(200., 40., 0.) / 255.! * (1.! - smoothstep(0.!, .02, d));
        if (d < 0.! && uv.x > .5) col += max(cell.x * next.y * r.x, 0.!) * shade;
        c = vec4(pow(col, vec3(1.! / 2.2!)), 1.!);",
    ));
}

#[test]
fn an_odd_number_in_a_structural_place_is_doubtful() {
    check(&shadertoy(
        "float ease(float t) { return t * t * (3.2? - 2.! * t); }",
        "c = vec4(1.13? - ease(fract(p.x * .02))) * (.3 - p.y * .001);",
    ));
}

#[test]
fn a_general_helper_keeps_its_formula_and_a_scenes_helper_has_knobs() {
    check(&shadertoy(
        "float width = 9.;
        float blend(float a, float b, float k) { float h = max(k - abs(a - b), 0.!) / k; return min(a, b) - h * h * k * .25!; }
        float scramble(float x) { x = fract(x * .1031!); return fract(x * (x + 19.19!)); }
        float cellNoise(float x) { float f = fract(x); return f * f * f * (f * (f * 6.! - 15.!) + 10.!); }
        float repeat(float x) { return mod(x, width) - width / 2.! + .7; }
        float grey(vec3 v) { return dot(v, vec3(.2126!, .7152!, .0722!)); }
        float tree(vec2 q) { return min(length(q - vec2(0., .5)) - .3, abs(q.x) - .05); }",
        "c = vec4(blend(tree(p), scramble(p.x), .25) + grey(p.xyy) + cellNoise(repeat(p.y)));",
    ));
}

#[test]
fn a_marchers_limits_are_structure() {
    check(&shadertoy(
        "#define REACH 30.!
        float scene(vec3 q) { return length(q) - .8; }",
        "vec3 eye = vec3(0., .4, -3.), ray = normalize(vec3(p / iResolution.y, 1.5));
        float t = 0.!;
        for (float i = 0.!; i < 64.!; i++) { float d = scene(eye + ray * t); if (d < .002! || t > REACH) break; t += d * .7?; }
        vec2 e = vec2(.01!, 0.!);
        c = vec4(t < 30.! && scene(eye + e.xyy) > t);",
    ));
}

#[test]
fn the_same_rules_hold_in_wgsl() {
    check(
        "struct U { resolution: vec2f } @group(0) @binding(0) var<uniform> u: U;
        @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
            let q = (p.xy - 0.5! * u.resolution) / u.resolution.y;
            let inside: f32 = 1.0! - smoothstep(0.0!, 0.01, length(q) - 0.3);
            return vec4f(vec3<f32>(1.0, 0.5, 0.0) * inside, 1.0!);
        }",
    );
}

#[test]
fn roles_follow_values_through_names_and_calls() {
    let text = shadertoy(
        "const vec3 DISC = vec3(.1, .2, .3);
        vec3 paint(vec3 under, vec3 over, float d) { return mix(over, under, step(0., d)); }
        float wave(float x, float rate, float shift) { return sin(x * rate + shift); }",
        "vec2 q = p / iResolution.y;
        float petals = cos(atan(q.y, q.x) * 7.) * .04 + pow(abs(wave(q.x, 9., .6)), 1.7);
        c.rgb = paint(c.rgb, vec3(.7, .8, .9), length(q - DISC.xy) - DISC.z + petals);",
    );
    let roles: Vec<String> = source(&text)
        .wires()
        .iter()
        .map(|wire| wire.role.to_string())
        .collect();
    let expected =
        "position position size structure count gain frequency angle exponent colour colour colour";
    assert_eq!(roles.join(" "), expected);
}

#[test]
fn a_label_is_made_of_the_shaders_own_words() {
    let text = shadertoy(
        "float disc(vec2 q, float radius) { return length(q) - radius; }",
        "float sun = disc(p - vec2(3., 4.), 7.), rim = .1; c = vec4(sun * rim);",
    );
    let source = source(&text);
    let labels: Vec<&str> = source.wires().iter().map(Wire::label).collect();
    assert_eq!(
        labels,
        [
            "sun · position.x",
            "sun · position.y",
            "sun · radius",
            "rim"
        ]
    );
}

#[test]
fn a_mark_in_a_block_comment_is_for_the_number_before_it() {
    let text = shadertoy(
        "",
        "c = vec4(.1 /*@fit 0..1*/, .2, -.3 /* @fit */, .4);\nc *= .5 + .6 /*@fixed*/; // @fit",
    );
    let source = source(&text);
    let free = source.wires().iter().filter(|wire| wire.fixed.is_none());
    let free: Vec<_> = free.map(|wire| (wire.value, wire.range.clone())).collect();
    assert_eq!(free, [(0.1, Some(0.0..=1.0)), (-0.3, None), (0.5, None)]);
}

#[test]
fn only_a_declared_or_singly_marked_integer_is_a_wire_and_it_is_written_whole() {
    let text = shadertoy(
        "const int N = 5; // @fit 3..9\nfloat a[2] = float[2](.1, .2); // @fit",
        "\nfor (int i = 0; i < 4 /*@fit*/; i++) c += a[1] * float(N); // @fit",
    );
    let source = source(&text);
    let counts = source
        .wires()
        .iter()
        .filter(|wire| wire.role == Role::Count);
    assert_eq!(
        counts.map(|wire| wire.value).collect::<Vec<_>>(),
        [5.0, 4.0]
    );
    let written = source.with_values(&[6.7, 0.1, 0.2, 2.0]);
    assert_eq!(
        written.text(),
        text.replace("N = 5", "N = 7").replace("< 4", "< 2")
    );
}

#[test]
fn each_freedom_frees_its_own_wires() {
    let text = shadertoy(
        "float width = .3, seed = .7; \nfloat kept = .9; // @fixed",
        "c.rgb = vec3(.1, .2, .4) * (1. - step(width, p.x * .6 + seed + kept));",
    );
    let source = source(&text);
    let free = |freedom: Freedom| {
        let free = source
            .wires()
            .iter()
            .filter(|wire| freedom.reason(wire, None).is_none());
        free.map(|wire| wire.value).collect::<Vec<_>>()
    };
    assert_eq!(free(Freedom::Auto), [0.3, 0.7, 0.1, 0.2, 0.4, 0.6]);
    assert_eq!(free(Freedom::Colours), [0.1, 0.2, 0.4]);
    assert_eq!(free(Freedom::Named), [0.3, 0.7]);
    assert_eq!(free(Freedom::All), [0.3, 0.7, 0.1, 0.2, 0.4, 1.0, 0.6]);
}
