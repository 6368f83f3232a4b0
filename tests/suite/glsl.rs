//! GLSL as Shadertoy runs it, judged by the native render.

use shaderfit::internals::front;

use crate::shaders::{assert_draws, assert_refused, refusal, shadertoy, source};

#[track_caller]
fn check(globals: &str, body: &str, expected: [f32; 3]) {
    assert_draws(&shadertoy(globals, body), expected);
}

#[test]
fn the_module_has_one_plain_entry_point_and_keeps_names() {
    let module = front::compile(&source(&shadertoy(
        "float glow(float x) { return x; }",
        "c.x = glow(.5);",
    )))
    .unwrap()
    .naga;
    let [entry] = &module.entry_points[..] else {
        panic!("several entry points")
    };
    let [position] = &entry.function.arguments[..] else {
        panic!("several arguments")
    };
    assert!(matches!(
        position.binding,
        Some(naga::Binding::BuiltIn(naga::BuiltIn::Position { .. }))
    ));
    assert!(matches!(
        entry.function.result.as_ref().unwrap().binding,
        Some(naga::Binding::Location { location: 0, .. })
    ));
    assert!(
        module
            .functions
            .iter()
            .any(|(_, function)| function.name.as_deref() == Some("glow"))
    );
}

#[test]
fn variables_start_at_zero_at_each_declaration() {
    let globals = "struct S { vec2 v; }; float g; void add(out float x, out S s[1]) { x += .1; s[0].v += .1; }";
    let body = "for (int i = 0; i < 3; i++) { float a, b[2]; S s; a += .1; b[1] += .1; s.v += .1; c.x += (a + b[1] + s.v.y) / 3.; }
        float x = 5.; S t[1]; for (int i = 0; i < 3; i++) add(x, t); c.y = x + t[0].v.x; c.z = g;";
    check(globals, body, [0.3, 0.2, 0.0]);
}

#[test]
fn a_missing_return_gives_zero() {
    check(
        "float f(float x) { if (x > 1.) return x; }",
        "c.rgb = vec3(f(p.x) + .5);",
        [0.5; 3],
    );
}

#[test]
fn mod_floors_and_integer_remainders_are_exact() {
    let body = "int n = int(p.y); c.rgb = vec3(mod(-p.x, 2.) / 2., vec2((ivec2(16777216, 7) + n) % 10) / 10.);";
    check("", body, [0.75, 0.7, 0.8]);
}

#[test]
fn logic_short_circuits_and_arguments_run_left_to_right() {
    check(
        "float n; bool count() { n += .25; return true; }",
        "bool b = p.x > 1. && count() || count(); c.rgb = vec3(n, n += .25, n);",
        [0.25, 0.5, 0.5],
    );
}

#[test]
fn switches_fall_through_and_loops_continue() {
    let body = "switch (int(p.y)) { case 0: c.x = 1.; case 1: c.x += .25; default: c.x += .25; break; case 2: c.x = 1.; }
        int n; do { if (++n % 2 == 0) continue; c.y += .25; } while (n < 5);";
    check("", body, [0.5, 0.75, 0.0]);
    let body = "for (uint i = 0u; i < 4u; i++) switch (i) { case 3u: case 0u: if (i > 0u) continue; float a = .1; case 1u: a = .25; c.x += a; }";
    check("", body, [0.5, 0.0, 0.0]);
}

#[test]
fn built_ins_that_naga_lacks_work() {
    check(
        "",
        "c.rgb = vec3(normalize(p.x), length(-p.x), distance(p.x, p.y) * dot(p.x, p.x));",
        [1.0, 0.5, 0.25],
    );
    check(
        "",
        "float whole; c.rgb = vec3(modf(2.25, whole), whole / 4., tanh(p.y * 1e4));",
        [0.25, 0.5, 1.0],
    );
    check(
        "",
        "c.rgb = vec3(reflect(-.5, 1.), -refract(-1., 1., .5) / 4., faceforward(-.75, 1., 1.));",
        [0.5, 0.25, 0.75],
    );
    check(
        "",
        "c.rgb = outerProduct(vec3(.1, .2, .3), vec2(1, 2))[1];",
        [0.2, 0.4, 0.6],
    );
    check(
        "",
        "c.xy = unpackHalf2x16(packHalf2x16(vec2(.5, .25))); c.z = float(isinf(uintBitsToFloat(0x7F800000u)));",
        [0.5, 0.25, 1.0],
    );
}

#[test]
fn constants_that_are_not_wires_may_be_infinite_or_nan() {
    let globals = "const int ZERO = 0;
        const float FAR = 1. / 0., NONE = float(ZERO) / float(ZERO);
        const vec2 ENDS[2] = vec2[](vec2(ZERO, -FAR), vec2(FAR, ZERO));
        float sized[int(min(FAR, 2.))], low = log(float(ZERO));
        float nearest(float x) { return min(x, FAR); }";
    check(
        globals,
        "c.rgb = vec3(nearest(p.x), max(low, .25), p.y < FAR);",
        [0.5, 0.25, 1.0],
    );
    check(
        globals,
        "c.rgb = vec3(clamp(ENDS[int(p.y)], .25, .75), isnan(p.x + NONE));",
        [0.75, 0.25, 1.0],
    );
}

#[test]
fn inverse_undoes_a_matrix_of_each_size() {
    for n in 2..=4 {
        let body = format!(
            "mat{n} m = mat{n}(mat4(2, .3, -.5, .1, .7, 3, .2, -.4, .6, -.8, 1.5, .9, -.2, .4, 1, 2.5));
            vec{n} v = vec{n}(vec4(.1, .2, .3, .4)); c.x = .5 + distance(inverse(m) * (m * v), v);"
        );
        check("", &body, [0.5, 0.0, 0.0]);
    }
}

#[test]
fn constants_that_size_arrays_stay_constant_beside_wires() {
    let globals = "const float A = .25, N = 2., B = A * 2., M = tanh(N) * 4.; struct S { float a[int(N)], b; };";
    check(
        globals,
        "float a[int(M)]; S s[2]; c.rgb = vec3(A, B, float(a.length() + s[1].a.length()) / 10.);",
        [0.25, 0.5, 0.5],
    );
}

#[test]
fn a_table_of_literals_is_read_from_the_wire_buffer() {
    let globals = "const vec2 T[3] = vec2[3](vec2(.1, .2), vec2(-.3, .4), vec2(0, 1)); float[] U = float[](.5, .6);";
    let body = "c.rgb = vec3(-T[int(p.y)].x, T[uint(T.length() - 3)][1], U[int(p.y) + 7]);";
    check(globals, body, [0.3, 0.2, 0.6]);
    let module = front::compile(&source(&shadertoy(globals, body)))
        .unwrap()
        .naga;
    assert!(
        !module
            .global_variables
            .iter()
            .any(|(_, global)| matches!(global.name.as_deref(), Some("T" | "U")))
    );
}

#[test]
fn an_array_that_is_written_or_passed_whole_is_a_copy() {
    let globals =
        "float A[2] = float[](.1, .2), B[2] = float[](.3, .4); const float C[2] = float[](.5, .6);
        void twice(inout float x) { x *= 2.; } float last(float a[2]) { return a[1]; }";
    check(
        globals,
        "A[0]++; twice(B[1]); c.rgb = vec3(A[0] - 1., B[1], last(C));",
        [0.1, 0.8, 0.6],
    );
}

#[test]
fn names_of_newer_glsl_are_free_to_use() {
    let globals = "float buffer = .25, sampler = .5; float fma(float a) { return a; } vec2 noise2(float x) { return vec2(x); }";
    check(
        globals,
        "float iTime = .75; c.rgb = vec3(fma(buffer), noise2(sampler).x, iTime);",
        [0.25, 0.5, 0.75],
    );
}

#[test]
fn members_and_macros_may_take_built_in_names() {
    let globals = "#define gl_FragColor c\nstruct S { float length, iTime; }; const S s = S(.5, .75); const float L = s.length;";
    check(
        globals,
        "gl_FragColor.rgb = vec3(L, s.iTime, iTime);",
        [0.5, 0.75, 0.25],
    );
}

#[test]
fn unsigned_numbers_negate() {
    check(
        "",
        "uvec2 u = uvec2(p) + 12u; c.rgb = vec3(u & -u, -u.x >> 29) / 8.;",
        [0.5, 0.125, 0.875],
    );
}

#[test]
fn the_preprocessor_rescans_glues_and_branches() {
    let globals = "#define N 2
#define CALL(f, x) f(x)
#define HALF(x) (x / \\\n 2.)
#define GLUE(a, b) a##b
#if N * 2 == 4 && defined(CALL) && !defined NONE
float k1 = .5;
#elif 1
#error never
#else
#endif
#define k1 (k1 + .25)
#undef N
float N = .125;";
    check(
        globals,
        "c.rgb = vec3(CALL(HALF, HALF(1.)), GLUE(k, 1), N);",
        [0.25, 0.75, 0.125],
    );
}

#[test]
fn main_image_may_be_a_macro() {
    assert_draws(
        "#define mainImage(O, U) O = vec4(U / iResolution.xy, iTime, 1)",
        [0.125, 0.75, 0.25],
    );
}

#[test]
fn errors_point_at_the_text_as_written() {
    assert_refused(
        &shadertoy("#define K (2. * nothing)", "c.x = K;"),
        "nothing",
        "undeclared",
    );
    assert_refused(
        &shadertoy("", "c.x = missing(1.);"),
        "missing",
        "no matching",
    );
    assert_refused(&shadertoy("", "c = vec2(1.);"), "=", "cannot convert");
    assert_refused(
        &shadertoy("", "c.xy = vec2(1. 2.);"),
        "2.",
        "unexpected `2.`",
    );
    assert_refused(&shadertoy("", "c.x = (1.;"), "(", "never closed");
    assert_refused(&shadertoy("", "c.x = 1. ° 2.;"), "°", "no place");
    assert_refused(
        &shadertoy("float f(float x);", "c.x = f(1.);"),
        "f",
        "definition",
    );
    assert_refused(&shadertoy("#if 1", ""), "if", "#endif");
    assert_refused(
        &shadertoy("#define A 1\n#define A 2", ""),
        "A",
        "already defined",
    );
    assert_refused(
        &shadertoy("const float T[3] = float[](1., 2.);", "c.x = T[0];"),
        "[",
        "not its size",
    );
    assert_refused("float f() { return 1.; }", "", "found no");
}

#[test]
fn unsupported_constructs_are_named() {
    assert_refused(
        &shadertoy("", "c = texture(iChannel0, vec3(p, 1));"),
        "texture",
        "cube map",
    );
    assert_refused(
        &shadertoy("", "gl_FragDepth = 1.;"),
        "gl_FragDepth",
        "not supported",
    );
    assert_refused(
        &shadertoy("uniform Block { float a; } many[2];", ""),
        "uniform",
        "not supported",
    );
}

#[test]
fn an_error_shows_its_line() {
    let fault = refusal("\u{FEFF}// é\r\nvoid mainImage(out vec4 c, vec2 p) { /* é */ c = oops; }");
    let place = fault.place.as_ref().unwrap();
    assert_eq!((place.line, place.column), (2, 50));
    let shown = fault.to_string();
    assert!(
        shown.starts_with("`oops`: undeclared identifier")
            && shown.contains("test:2:50")
            && shown.ends_with("^^^^"),
        "{shown}"
    );
}
