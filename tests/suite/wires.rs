//! Which literals are wires, what they are called, and which are fixed.

use shaderfit::source::{ColourChannel, Reason, Wire};

use crate::shaders::{assert_refused, shadertoy, source};

fn wires<T>(globals: &str, body: &str, part: impl Fn(&Wire) -> T) -> Vec<T> {
    source(&shadertoy(globals, body))
        .wires()
        .iter()
        .map(part)
        .collect()
}

fn values(globals: &str, body: &str) -> Vec<f32> {
    wires(globals, body, |wire| wire.value)
}

/// The values that are fixed for `reason`.
#[track_caller]
fn assert_fixed(globals: &str, body: &str, reason: Reason, expected: &[f32]) {
    let fixed = wires(globals, body, |wire| {
        (wire.fixed == Some(reason)).then_some(wire.value)
    });
    assert_eq!(fixed.into_iter().flatten().collect::<Vec<_>>(), expected);
}

#[test]
fn every_spelling_of_a_float_is_a_wire() {
    assert_eq!(
        values(
            "",
            "c.x = .5 + 2. + 1e-1 + 3.E+1f + 00.25; /* 7.0 */ // 8.0"
        ),
        [0.5, 2.0, 0.1, 30.0, 0.25]
    );
}

#[test]
fn only_a_unary_minus_belongs_to_its_literal() {
    assert_eq!(
        values("", "c.x = -1. * p.x - 2. * - 3. - (p.y) -4.;"),
        [-1.0, 2.0, -3.0, 4.0]
    );
    assert_eq!(
        values("#define A -1.\n#define B -2.", "c.x = A + p.x B;"),
        [-1.0, 2.0]
    );
}

#[test]
fn an_int_is_a_wire_where_it_only_ever_becomes_a_float() {
    assert_eq!(
        values("", "c = vec4(1, -2, 3 / 4, 0x10) + vec4(ivec4(5));"),
        [1.0, -2.0, 16.0]
    );
    assert_eq!(
        values(
            "#define N 3\n#define M 4",
            "for (int i = 0; i < N; i++) c.xy += vec2(N, M);"
        ),
        [4.0]
    );
}

#[test]
fn a_literal_in_a_macro_is_one_wire() {
    assert_eq!(
        values(
            "#define K 0.5\n#define K 0.5\n#define TWICE(x) x * x",
            "c.x = K + K * TWICE(2.);"
        ),
        [0.5, 2.0]
    );
}

#[test]
fn names_follow_declarations() {
    let globals = "const vec3 SUN = vec3(.1, -.2, .3);
#define WIDTH (2.5)
const vec2 DISC[2] = vec2[](vec2(1., 2.), vec2(3., 4.));
mat2 TURN = mat2(1., 2., 3., 4.); float half_way = WIDTH / 2.;";
    let names = wires(globals, "float radius = 7.; c.x = 8. * 9.;", |wire| {
        wire.name.clone()
    });
    let expected = "SUN.x SUN.y SUN.z WIDTH DISC[0].x DISC[0].y DISC[1].x DISC[1].y TURN[0][0] TURN[0][1] \
        TURN[1][0] TURN[1][1] half_way:4 radius mainImage:5 mainImage:5#2";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn a_constructor_is_a_group() {
    let groups = wires(
        "float a = 1., b = 2.;",
        "c = vec4(vec2(3., 4.), 5., 6.) * 7.;",
        |wire| wire.group,
    );
    assert_eq!(groups, [0, 1, 2, 2, 3, 3, 4]);
}

#[test]
fn colours_are_known_by_name_or_by_reaching_the_output() {
    use ColourChannel::{Blue, Green, Red};
    let globals = "vec3 A = vec3(.1, .2, .3), B = vec3(.4, .5, .6), tint = vec3(.7, .8, .9);
        vec3 shade(vec3 n) { return A * dot(n, B); }";
    let colours = wires(globals, "c.rgb = mix(c.rgb, shade(p.xyy), p.x);", |wire| {
        wire.colour
    });
    let rgb = [Some(Red), Some(Green), Some(Blue)];
    assert_eq!(colours, [rgb, [None; 3], rgb].concat());
}

#[test]
fn with_any_fit_mark_exactly_the_marked_literals_are_free() {
    let globals = "float a = 3.14159, b = pow(2., 2.); // @fit -1..4.5\nfloat d = 1.;\nfloat e = 2.; // @fixed";
    let found = wires(globals, "", |wire| {
        (wire.fixed, wire.range.clone(), wire.lifted)
    });
    let free = (None, Some(-1.0..=4.5), true);
    assert_eq!(found[..3], [free.clone(), free.clone(), free]);
    assert_eq!(
        found[3..],
        [
            (Some(Reason::Unmarked), None, true),
            (Some(Reason::MarkedFixed), None, true)
        ]
    );
}

#[test]
fn prose_and_retired_code_are_no_marks() {
    assert!(
        !source(&shadertoy(
            "// Add @fit to a line.\n// float a = 1.; // @fit\nfloat b = 1.; // @fitting",
            ""
        ))
        .has_marks()
    );
}

#[test]
fn a_backward_range_is_refused() {
    assert_refused(
        &shadertoy("float a = 1.; // @fit 2..1", ""),
        "// @fit 2..1",
        "LOW..HIGH",
    );
}

#[test]
fn hashes_are_fixed_but_not_what_scales_them() {
    let body = "c.x = .5 * fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5) + fract(sin(p.x * 3.) * 2.);";
    assert_fixed("", body, Reason::Hash, &[12.9898, 78.233, 43758.5]);
}

#[test]
#[expect(
    clippy::approx_constant,
    reason = "these are the approximations that people write"
)]
fn pi_and_its_kin_are_fixed() {
    let body = "c.x = 6.28 * p.x + 3.1 + acos(-1.) + .70710678 + .707; c.yzw = vec3(1.57, 2., 3.);";
    assert_fixed("", body, Reason::MathConstant, &[6.28, -1.0, 0.707_106_77]);
}

#[test]
fn what_sets_a_loops_iterations_is_fixed() {
    let body = "for (float i = 0., gain = 2.; i < 8.; i += 1.) c.x += gain * 3.; for (float t = .5; t < 2.5; t += .25) c.y += t;";
    assert_fixed(
        "",
        body,
        Reason::LoopConstant,
        &[0.0, 8.0, 1.0, 0.5, 2.5, 0.25],
    );
}

#[test]
fn tolerances_are_fixed_but_not_small_gains() {
    let body = "c.x = .0001 / (p.x + 1e-6) + EPS; for (;;) if (p.y < .001) break;";
    assert_fixed(
        "#define EPS .002",
        body,
        Reason::Epsilon,
        &[0.002, 1e-6, 0.001],
    );
}

#[test]
fn small_whole_exponents_are_compiled_in() {
    let body = "c.x = pow(p.x, 2.) + pow(p.y, 2.2) + pow(5., SHINE) + pow(p.x, 8.);";
    assert_fixed(
        "const float SHINE = 3.;",
        body,
        Reason::WholeExponent,
        &[3.0, 2.0],
    );
    assert_eq!(
        wires("const float SHINE = 3.;", body, |wire| wire.lifted),
        [false, false, true, true, true]
    );
}

#[test]
fn what_reaches_an_array_size_is_structural() {
    let globals = "const float A = 2.5, B = .5; const int N = int(A * 2.); const float T[] = float[](.1, .2);";
    assert_fixed(
        globals,
        "float a[N], b[T.length()]; c.x = B;",
        Reason::Structural,
        &[2.5, 2.0],
    );
}

#[test]
fn code_that_is_never_compiled_has_fixed_wires() {
    assert_fixed(
        "#define SPARE -1.5\n#if 0\nfloat a = 2.5;\n#endif",
        "c.x = .5;",
        Reason::Unused,
        &[-1.5, 2.5],
    );
}
