//! Any bytes in front of a sound entry point.

#![no_main]

mod shader;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    shader::check(
        &[
            text,
            b"\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(A, B(0.5), -1.5, 2.); }",
        ]
        .concat(),
    );
});
