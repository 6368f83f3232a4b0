//! Shaders that are huge, deep or mangled end in a module or a message.

use fastrand::Rng;
use shaderfit::internals::front;
use shaderfit::internals::front::LowerError;
use shaderfit::internals::gpu::Native;
use shaderfit::internals::ir::Entry;
use shaderfit::source::{Form, Language, Source, Wire, lex, limits};
use shaderfit::{Inputs, Picture};

use crate::shader_forms::{ISF, WGSL};
use crate::shaders::{GPU, refusal, shader, shadertoy, source, square};

const GLSL: &str = "#define SCALE(x) (x * -2.5)
#define GAP 0.5
#define GAP 0.5
#if defined(GAP) && 1 + 1 == 2
uniform vec2 at; // = 0.5, -1 0..1
#else
#define SPARE -1.5 * - 3.
#endif
#iUniform float size = 1.0 in { 0, 2 }
struct Pen { vec3 ink; float widths[2]; };
const float N = 2., STOPS[2] = float[](.25, -1e-2);
float edge(out Pen pen, float x) { switch (int(x)) { case 1: return-1.; default: return.5 - -x; } }
void mainImage(out vec4 c, vec2 p) {
    for (float i = 0.; i < 3.; i++) { Pen pens[int(N)]; c.x += edge(pens[0], i)-GAP-1. - -2.; }
    c += vec4(1, -2, SCALE(size), pow(STOPS[int(p.x)], 2.)) * texture(iChannel0, at * tanh(p)); // @fixed
}";

const EXPORT: &str = r##"{"renderpass": [{"type": "image", "code": "void mainImage(out vec4 c, vec2 p) {\n\tc.x = K-\n.5; }"},
    {"type": "common", "code": "#define K -2. // \u00e9"}]}"##;

const SAMPLES: [&str; 4] = [GLSL, EXPORT, ISF, WGSL];

#[track_caller]
fn assert_too_much(text: String, cause: &str) {
    let fault = refusal(text);
    assert!(fault.cause.contains(cause), "{fault}");
}

#[test]
fn sizes_past_the_limits_are_refused() {
    assert_too_much(" ".repeat(limits::SOURCE_BYTES + 1), "MiB");
    assert_too_much(
        shadertoy(
            &format!("float {};", "a".repeat(limits::TOKEN_BYTES + 1)),
            "",
        ),
        "bytes",
    );
    assert_too_much(
        shadertoy(&"void f() {}".repeat(limits::FUNCTIONS), ""),
        "functions",
    );
    assert_too_much(shadertoy("vec4 a[1 << 19];", ""), "numbers");
    assert_too_much(
        shadertoy(
            &format!(
                "int a[] = int[]({}0);",
                "0,".repeat(limits::CONSTRUCTOR_ARGUMENTS)
            ),
            "",
        ),
        "elements",
    );
}

#[test]
fn doubling_macros_and_structs_are_refused() {
    let levels =
        |level: fn(usize, usize) -> String| (1..40).map(|n| level(n, n - 1)).collect::<String>();
    let macros = levels(|n, below| format!("#define A{n} A{below} A{below}\n"));
    assert_too_much(shadertoy(&macros, "A39"), "tokens");
    let structs = levels(|n, below| format!("struct S{n} {{ S{below} a, b; }};"));
    assert_too_much(
        shadertoy(
            &format!("struct S0 {{ int a; }}; {structs}"),
            "S39 a, b; c.x = float(a == b);",
        ),
        "numbers",
    );
}

#[test]
fn code_compiles_up_to_the_depth_limits_and_is_refused_beyond() {
    type Shape = fn(usize) -> String;
    let shapes: [(Shape, usize, &str); 5] = [
        (
            |n| format!("c = {}c{};", "sin(".repeat(n), ")".repeat(n)),
            limits::NESTING,
            "nests",
        ),
        (
            |n| "if (p.x < p.y) c++; else ".repeat(n) + ";",
            limits::NESTING,
            "nests",
        ),
        (
            |n| format!("c = {}c;", "p == p ? c : ".repeat(n)),
            limits::NESTING,
            "nests",
        ),
        (
            |n| format!("c = c{};", " + c".repeat(n)),
            limits::CHAINED_OPERATORS,
            "operators",
        ),
        (
            |n| format!("c = {}c{};", "SAME(".repeat(n), ")".repeat(n)),
            limits::EXPANSION_DEPTH,
            "macro calls",
        ),
    ];
    for (shape, limit, cause) in shapes {
        let text = |depth| shadertoy("#define SAME(x) x", &shape(depth));
        front::compile(&source(&text(limit - 8))).unwrap();
        assert_too_much(text(limit * 8), cause);
    }
}

#[test]
fn a_large_table_compiles_to_a_small_module() {
    let rows = vec!["vec3(.1, -.2, .3)"; 30_000].join(",\n");
    let source = source(&shadertoy(
        &format!("const vec3 T[] = vec3[]({rows});"),
        "c.rgb = T[int(p.x)];",
    ));
    assert_eq!(
        (source.wires().len(), source.wires()[89_999].name.as_str()),
        (90_000, "T[29999].b")
    );
    let module = front::compile(&source).unwrap().naga;
    assert!(
        module
            .functions
            .iter()
            .map(|(_, function)| function.expressions.len())
            .sum::<usize>()
            < 200
    );
}

#[test]
fn any_values_read_back_as_the_same_wires() {
    let mut random = Rng::with_seed(1);
    for sample in SAMPLES {
        let mut source = source(sample);
        let key = front::compile(&source).unwrap().key();
        // ISF clamps a default to its range.
        let is_isf = source.form() == Form::Isf;
        let is_taken = |wire: &Wire, value: &f32| {
            !is_isf
                || wire
                    .range
                    .as_ref()
                    .is_none_or(|range| range.contains(value))
        };
        for _ in 0..200 {
            let any_float = |random: &mut Rng| {
                Some(f32::from_bits(random.u32(..)))
                    .filter(|value| value.abs() < 1e9 && random.bool())
            };
            let values: Vec<f32> = source
                .wires()
                .iter()
                .map(|wire| {
                    any_float(&mut random)
                        .filter(|value| wire.lifted && is_taken(wire, value))
                        .unwrap_or(wire.value)
                })
                .collect();
            source = source.with_values(&values);
            let read = source.with_bytes(source.bytes()).unwrap();
            let as_typed = |(read, kept): (&Wire, &Wire)| match read.anchor() == kept.anchor() {
                true => read.value,
                false => -read.value,
            };
            let found = Vec::from_iter(std::iter::zip(read.wires(), source.wires()).map(as_typed));
            assert_eq!(found, values, "{}", source.text());
            assert!(
                std::iter::zip(read.wires(), source.wires()).all(|(read, kept)| (
                    &read.span, &read.name
                ) == (
                    &kept.span, &kept.name
                ))
            );
        }
        assert_eq!(front::compile(&source).unwrap().key(), key);
        front::compile(&source.with_bytes(source.bytes()).unwrap()).unwrap();
    }
}

/// Drops, repeats or swaps a few runs of tokens, or spoils a byte.
pub fn mangle(text: &str, random: &mut Rng) -> Vec<u8> {
    let ends: Vec<usize> = lex(text, Language::Glsl).map(|token| token.end).collect();
    let mut pieces: Vec<&str> = ends
        .windows(2)
        .map(|pair| &text[pair[0]..pair[1]])
        .collect();
    pieces.insert(0, &text[..ends[0]]);
    for _ in 0..random.usize(1..4) {
        let [at, other] = [(); 2].map(|()| random.usize(..pieces.len()));
        match random.u8(..4) {
            0 => pieces[at..]
                .iter_mut()
                .take(random.usize(1..4))
                .for_each(|piece| *piece = ""),
            1 => pieces.insert(at, pieces[other]),
            2 => pieces[at] = pieces[other],
            _ => pieces.swap(at, other),
        }
    }
    let mut bytes = pieces.concat().into_bytes();
    if random.u8(..8) == 0 {
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
    }
    bytes
}

#[test]
fn mangled_shaders_never_panic() {
    let mut random = Rng::with_seed(2);
    let mut inputs = Inputs::default();
    inputs
        .channels
        .fill(Some(Picture::from_fn(square(1), |_, _| [1.0; 4]).into()));
    for sample in SAMPLES.iter().cycle().take(4_000) {
        let bytes = mangle(sample, &mut random);
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        let fault = match Source::new("mangled", bytes.clone()) {
            Err(error) => Some(error.0),
            Ok(source) => {
                let is_complete = source.wires().iter().all(|wire| !wire.span.is_empty());
                let rewritten = source.with_values(&source.values());
                assert_eq!(rewritten.bytes() == bytes, is_complete, "{shown}");
                assert_eq!(
                    source
                        .with_values(&vec![-0.5; source.wires().len()])
                        .wires()
                        .len(),
                    source.wires().len()
                );
                let module = front::compile(&source);
                if let Ok(module) = &module {
                    let wires: Vec<_> = (0..source.wires().len() as u32).map(Entry::Wire).collect();
                    let pipeline = front::Pipeline::new(module, &inputs, square(1)).unwrap();
                    let lowered = front::lower(
                        module,
                        &wires,
                        &pipeline.stages[pipeline.shown().pass].bindings,
                    );
                    assert_ne!(lowered.err(), Some(LowerError::Failed), "{shown}");
                }
                module.err().map(|error| error.0)
            }
        };
        if let Some(fault) = fault {
            assert!(!fault.to_string().contains("compiler failed"), "{shown}");
            assert!(
                fault
                    .place
                    .and_then(|place| place.span)
                    .is_none_or(|span| span.end <= bytes.len()),
                "{shown}"
            );
        }
    }
}

/// The lines that `line` gives for 1 to `count`.
fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|n| line(n) + "\n").collect()
}

fn wgsl(globals: &str, body: &str) -> String {
    format!(
        "{globals}\n@fragment fn f(@builtin(position) p: vec4f) -> @location(0) vec4f {{ var c = p; {body} return c; }}"
    )
}

#[test]
fn lists_that_would_stall_a_compiler_are_refused() {
    let cases = numbered(limits::CASES + 1, |n| format!("case {n}: break;"));
    let callees = |n| numbered(n - 1, |callee| format!("g{callee}();"));
    let ones = "1,".repeat(10_000);
    for (globals, body, cause) in [
        (
            String::new(),
            "c++;".repeat(limits::GLSL_TOKENS / 3),
            "tokens",
        ),
        (
            String::new(),
            format!("switch (iFrame) {{ {cases} }}"),
            "labels",
        ),
        (
            numbered(limits::STRUCTS + 1, |n| {
                format!("struct S{n} {{ int a; }};")
            }),
            String::new(),
            "structs",
        ),
        (
            format!(
                "struct S {{ {} }};",
                numbered(limits::MEMBERS + 1, |n| format!("int a{n};"))
            ),
            String::new(),
            "members",
        ),
        (
            numbered(limits::OVERLOADS + 1, |n| format!("void g(int a[{n}]);")),
            String::new(),
            "share a name",
        ),
        (
            numbered(200, |n| format!("void g{n}() {{ {} }}", callees(n))),
            String::new(),
            "pairs",
        ),
        (
            format!("const int A[] = int[]({ones}1);"),
            "c.x += float(A[iFrame]);".repeat(1_000),
            "uses",
        ),
    ] {
        assert_too_much(shadertoy(&globals, &body), cause);
    }
    assert_too_much(
        wgsl("", &"c += c;".repeat(limits::WGSL_TOKENS / 4)),
        "tokens",
    );
    let doubling = numbered(24, |n| format!("const A{n} = array(A{0}, A{0});", n - 1));
    assert_too_much(
        wgsl(&format!("const A0 = array(1, 1); {doubling}"), ""),
        "uses",
    );
}

#[test]
fn an_array_is_bounded_over_all_its_dimensions_and_comparisons() {
    let arrays = "#version 450\nint a[50000], b[50000]; struct S { int m[50000]; } s;";
    let times =
        |comparison: &str| shadertoy(arrays, &format!("c.x += float({comparison});").repeat(3));
    for whole in ["a == b", "(a) != b", "s.m == a", "s == s"] {
        assert_too_much(times(whole), "numbers");
    }
    front::compile(&source(&times("a[0] == b[1] || s.m[2] != 3"))).unwrap();
    let declared = |array: &str| shadertoy(&format!("#version 450\n{array};"), "");
    front::compile(&source(&declared("float[2] a[3][1000]"))).unwrap();
    assert_too_much(declared("float[1000] a[1000][1000]"), "numbers");
    assert_too_much(
        declared(&format!("float a{}", "[1]".repeat(9))),
        "dimensions",
    );
}

#[test]
fn chains_within_brackets_add_up_and_chains_beside_each_other_do_not() {
    let chain = " + c".repeat(limits::CHAINED_OPERATORS * 2 / 3);
    assert_too_much(wgsl("", &format!("c = (c{chain}){chain};")), "operators");
    front::compile(&source(&shadertoy(
        "",
        &format!("c = max(c{chain}, c{chain});"),
    )))
    .unwrap();
    let branches = "if (p.x > 0. ? true : false) {}".repeat(limits::NESTING);
    front::compile(&source(&shadertoy("", &branches))).unwrap();
}

#[test]
fn calls_that_multiply_work_are_refused_even_where_it_all_folds_away() {
    let cause = |first: &str, calls: usize, body: fn(usize) -> String| {
        let others = numbered(calls, |n| format!("void g{n}() {{ {} }}", body(n - 1)));
        let text = shadertoy(
            &format!("void g0() {{ {first} }} {others}"),
            &format!("g{calls}();"),
        );
        let drawn = shader(&text).render(square(1), &Inputs::default());
        drawn.unwrap_err().to_string()
    };
    let twice = |callee| format!("g{callee}(); g{callee}();");
    assert!(cause("int a[100000]; a[0] = 1;", 60, twice).contains("operations"));
    let nested = |callee| format!("{} g{callee}();", "if (iTime > 0.)".repeat(100));
    assert!(cause("", 60, nested).contains("within each other"));
}

#[test]
fn a_driver_is_not_given_what_would_exhaust_its_memory() {
    let calls = numbered(80, |n| format!("fn g{n}() {{ g{0}(); g{0}(); }}", n - 1));
    for text in [
        wgsl(&format!("fn g0() {{}} {calls}"), "g80();"),
        wgsl(
            "var<private> a: array<f32, 100000000>;",
            "c.x = a[i32(p.x)];",
        ),
    ] {
        let refusal = Native::new(&GPU, shader(&text).module()).unwrap_err();
        assert!(refusal.to_string().contains("written out"), "{refusal}");
    }
}

#[test]
fn a_missing_comma_in_a_constructor_is_an_error_and_no_crash() {
    for vector in [
        "vec4(0.5 p.x, 0.1, 0.2, 0.3)",
        "vec2(0.1 p p p p, 0.7).xyxy",
    ] {
        let text = format!("void mainImage(out vec4 c, vec2 p) {{ c = {vector}; }}");
        let error = shaderfit::Shader::from_text("typo", text).unwrap_err();
        assert!(error.to_string().contains("syntax error"), "{error}");
    }
}
