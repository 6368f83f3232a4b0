//! Each line of the input follows one piece of a sound shader, where marks may stand.

#![no_main]

mod shader;

const PIECES: [&str; 9] = [
    "const vec3 TINT = vec3(0.9, -0.4, .1); //",
    "\n#define GAIN 1.5 //",
    "\nconst int PETALS = 5; //",
    "\nuniform float size; //",
    "\n//",
    "\nvoid mainImage(out vec4 c, vec2 p) { float edge = 0.25 /*",
    "*/ - 1e-2 /*",
    "*/;\nc = vec4(TINT * GAIN, size + edge * float(PETALS)); //",
    "\n}",
];

libfuzzer_sys::fuzz_target!(|comments: &[u8]| {
    let mut comments = comments.split(|&byte| byte == b'\n');
    let text = PIECES.map(|piece| [piece.as_bytes(), comments.next().unwrap_or_default()].concat());
    shader::check(&text.concat());
});
