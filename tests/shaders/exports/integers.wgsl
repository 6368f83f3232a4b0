// What WGSL defines and the other languages leave open, and a `switch` that goes on with its loop.
@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let cell = vec2i(position.xy) - vec2i(20, 16);
    let rests = cell % vec2i(cell.y / 4, -3);
    let bits = (0xf0u << u32(cell.x + 40)) >> 28u;
    var sum = 0.0;
    for (var i = 0u; i < 6u; i++) {
        switch (i + u32(position.x)) % 5u {
            case 4u, default: {
                if position.y > 20.0 { break; }
                sum += 0.03;
            }
            case 0u, 2u: {
                switch cell.y {
                    case -3, 5: { continue; }
                    default: { sum += 0.02; }
                }
            }
            case 1u: { continue; }
        }
        sum += 0.11; // @fit
    }
    return vec4f(0.5 + 0.1 * f32(rests.x + rests.y), f32(bits) / 16.0, sum, 1.0);
}
