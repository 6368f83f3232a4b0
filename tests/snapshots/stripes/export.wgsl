// Integers, a `switch`, and rows that count from the top.

struct Inputs {
    iResolution: vec3f,
}
@group(0) @binding(0) var<uniform> inputs: Inputs;

struct Wires {
    u_SHADE: f32, // = 0.35
}
@group(0) @binding(1) var<uniform> wires: Wires;

fn main_2(position: vec4f) -> vec4f {
    var SHADE_value: f32 = wires.u_SHADE;
    var level: f32 = 1.0;
    switch ((i32(position.y) - 8) % 3) {
        case -1, 1: {
            level = SHADE_value;
            break;
        }
        default: {
            break;
        }
    }
    return vec4f(vec3f(level), 1.0);
}

fn shade(fragCoord: vec2f) -> vec4f {
    var position: vec4f = vec4f(fragCoord, 0.5, 1.0);
    return main_2(vec4f(vec2f(position.x, inputs.iResolution.y - position.y), 0.0, 1.0));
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
