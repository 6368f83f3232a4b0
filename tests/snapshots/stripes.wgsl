// Integers, a `switch`, and rows that count from the top.
const SHADE = 0.35; // @fit

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    var level = 1.0;
    switch (i32(position.y) - 8) % 3 {
        case -1, 1: { level = SHADE; }
        default: {}
    }
    return vec4f(vec3f(level), 1.0);
}
