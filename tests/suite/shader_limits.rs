//! Shaders that are huge, deep or mangled end in a module or a message.

use fastrand::Rng;
use shaderfit::front;
use shaderfit::source::{Language, Source, lex, limits};

use crate::shader_forms::{ISF, WGSL};
use crate::shaders::{refusal, shadertoy, source};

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
        (90_000, "T[29999].z")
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
                        .filter(|_| wire.lifted)
                        .unwrap_or(wire.value)
                })
                .collect();
            source = source.with_values(&values);
            let read = source.with_bytes(source.bytes()).unwrap();
            assert_eq!(read.values(), values, "{}", source.text());
            assert!(
                std::iter::zip(read.wires(), source.wires()).all(|(read, kept)| (
                    &read.span, &read.name
                ) == (
                    &kept.span, &kept.name
                ) || read.colour
                    != kept.colour)
            );
        }
        assert_eq!(front::compile(&source).unwrap().key(), key);
        front::compile(&source.with_bytes(source.bytes()).unwrap()).unwrap();
    }
}

/// Drops, repeats or swaps a few runs of tokens, or spoils a byte.
fn mangle(text: &str, random: &mut Rng) -> Vec<u8> {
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
    for sample in SAMPLES.iter().cycle().take(4_000) {
        let bytes = mangle(sample, &mut random);
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        let fault = match Source::new("mangled", bytes.clone()) {
            Err(error) => Some(error.0),
            Ok(source) => {
                assert_eq!(source.with_values(&source.values()).bytes(), bytes);
                assert_eq!(
                    source
                        .with_values(&vec![-0.5; source.wires().len()])
                        .wires()
                        .len(),
                    source.wires().len()
                );
                front::compile(&source).err().map(|error| error.0)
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
