//! Any bytes as the header of an ISF shader.

#![no_main]

mod shader;

libfuzzer_sys::fuzz_target!(|header: &[u8]| {
    shader::check(
        &[
            b"/*",
            header,
            b"*/\nvoid main() { gl_FragColor = tint * level + vec4(centre, 0.5, 1.0); }",
        ]
        .concat(),
    );
});
