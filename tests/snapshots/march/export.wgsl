// A loop that ends early, a helper with an `inout` parameter, and a global.

struct Inputs {
    iResolution: vec3f,
    iTime: f32,
}
@group(0) @binding(0) var<uniform> inputs: Inputs;

struct Wires {
    u_height: f32, // = 0.7
    u_advance_5: f32, // = 0.5
}
@group(0) @binding(1) var<uniform> wires: Wires;

var<private> height: f32;

fn advance(t: ptr<function, f32>, slant: f32) {
    *t += wires.u_advance_5 * (height - *t * slant);
}

fn mainImage(fragColor: ptr<function, vec4f>, fragCoord: vec2f) {
    *fragColor = vec4f(0.0);
    height += inputs.iTime;
    var t: f32 = 0.0;
    for (var i: i32 = 0; i < 100; i += 1) {
        if (t > 4.0) {
            break;
        }
        advance(&t, fragCoord.y / inputs.iResolution.y);
    }
    *fragColor = vec4f(vec3f(t / 4.0), 1.0);
}

fn shade(fragCoord: vec2f) -> vec4f {
    var colour: vec4f = vec4f(0.0);
    height = wires.u_height;
    mainImage(&colour, fragCoord);
    return colour;
}

// Draw three vertices: they make a triangle that covers the target.
@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner & 2u) * 2.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return vec4f(shade(vec2f(position.x, inputs.iResolution.y - position.y)).rgb, 1.0);
}
