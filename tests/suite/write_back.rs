//! Writing values into a shader's bytes.

use shaderfit::export::{Format, Options, export, read_wires};
use shaderfit::internals::front;
use shaderfit::source::Source;

use crate::shaders::{shadertoy, source};

/// Also checks that the result reads back with the same wires.
#[track_caller]
fn assert_written(before: &str, values: &[f32], after: &str) {
    let written = source(&shadertoy(before, "")).with_values(values);
    assert_eq!(written.text(), shadertoy(after, ""));
    let places = |source: &Source| {
        source
            .wires()
            .iter()
            .map(|wire| (wire.span.clone(), wire.value))
            .collect::<Vec<_>>()
    };
    let read = source(&written.text());
    assert_eq!(places(&read), places(&written));
    assert_eq!(read.values(), values);
    front::compile(&read).unwrap();
}

#[test]
fn only_changed_literals_are_touched() {
    assert_written(
        "float a = .50, b = 2.F, d = 1e0;",
        &[0.5, 0.1, 1.0],
        "float a = .50, b = 0.1F, d = 1e0;",
    );
}

#[test]
fn values_stay_float_literals() {
    assert_written(
        "vec4 a = vec4(1, 0, 0xF, 2);",
        &[3.0, 1e-9, 2e20, 2.0],
        "vec4 a = vec4(3.0, 1e-9, 2e20, 2);",
    );
}

#[test]
fn a_negative_never_fuses_with_a_sign() {
    assert_written(
        "float a = 1.-2. * 3.; // @fit -9..9",
        &[-1.0, -2.0, -3.0],
        "float a = -1.0-(-2.0) * -3.0; // @fit -9..9",
    );
    assert_written(
        "#define A 1.\nfloat a = -A;",
        &[-1.0],
        "#define A (-1.0)\nfloat a = -A;",
    );
    assert_written(
        "#define N(x) -x\nfloat a = N(1.);",
        &[-1.0],
        "#define N(x) -x\nfloat a = N((-1.0));",
    );
}

#[test]
fn the_operator_before_a_term_takes_its_sign() {
    for (before, after) in [
        ("c.x = p.x + 1. * p.y;", "c.x = p.x - 1.2 * p.y;"),
        ("c.x = p.x-1.;", "c.x = p.x+1.2;"),
        (
            "c.x += 1. * sin(p.x + p.y);",
            "c.x -= 1.2 * sin(p.x + p.y);",
        ),
        ("c.x += 1. + p.x;", "c.x += -1.2 + p.x;"),
        ("c.x = p.x * +1.;", "c.x = p.x * +-1.2;"),
    ] {
        let typed = source(&shadertoy("", before));
        let written = typed.with_values(&[-1.2]);
        assert_eq!(written.text(), shadertoy("", after));
        assert_eq!(
            written.with_values(&[2.5]).bytes(),
            typed.with_values(&[2.5]).bytes()
        );

        // What is saved from either text means the same to the other.
        let read = source(&written.text());
        let saved = export(&read, Format::Json, &Options::default()).unwrap();
        assert_eq!(read_wires(&typed, &saved).unwrap().text(), written.text());
    }
}

#[test]
fn a_positive_never_takes_a_sign_or_joins_a_word() {
    assert_written("float a = - -1.;", &[2.0], "float a = - (2.0);");
    assert_written(
        "float f() { return-1.; } float g() { return.5; }",
        &[1.0, 2.0],
        "float f() { return 1.0; } float g() { return 2.0; }",
    );
}

#[test]
fn repeated_definitions_stay_identical() {
    assert_written(
        "#define K 1.\n#define K 1.\nfloat a = K;",
        &[0.5],
        "#define K 0.5\n#define K 0.5\nfloat a = K;",
    );
}

#[test]
fn values_that_are_not_finite_change_nothing() {
    let source = source(&shadertoy("float a = 1., b = 2.;", ""));
    assert_eq!(
        source.with_values(&[f32::NAN, f32::INFINITY]).bytes(),
        source.bytes()
    );
}

#[test]
fn every_other_byte_is_kept() {
    let file = |number: &[u8]| {
        [b"\xEF\xBB\xBF// caf\xE9 \xFF\xFE \xE2\x82\r\n\tvoid mainImage(out vec4 c, vec2 p) { /* \xA9 */ c.x = ", number, b"; } // @fit \xE9"].concat()
    };
    let source = Source::new("old code page", file(b"1.")).unwrap();
    front::compile(&source).unwrap();
    assert_eq!((source.wires()[0].line, source.has_marks()), (2, true));
    assert_eq!(source.with_values(&[0.25]).bytes(), file(b"0.25"));
}

#[test]
fn a_shadertoy_export_stays_that_json() {
    let export = |image: &str, common: &str| {
        format!(
            r##"{{"Shader": {{"ver": 0.1, "renderpass": [
                {{"type": "image", "code": "// \"é\" \u00e9 \ud83d\ude00\nvoid mainImage(out vec4 c, vec2 p) {{\n\tc.x = K *\n{image}; }}"}},
                {{"type": "common", "code": "#define K {common}"}}]}}}}"##
        )
    };
    let source = source(&export(".5", "2."));
    assert_eq!(
        source
            .wires()
            .iter()
            .map(|wire| wire.line)
            .collect::<Vec<_>>(),
        [4, 1]
    );
    assert_eq!(
        source.with_values(&[0.75, -3.0]).text(),
        export("0.75", "-3.0")
    );
}

#[test]
fn numbers_and_comments_leave_the_module_alone() {
    let key = |body: &str| front::compile(&source(&shadertoy("", body))).unwrap().key();
    assert_eq!(
        key("c = vec4(p * .5, 1, 2.);"),
        key("/* new */\nc = vec4(p*-7.25, .3, 2.); // @fit")
    );
    assert_ne!(key("c.x = pow(p.x, 2.);"), key("c.x = pow(p.x, 3.);"));
}
