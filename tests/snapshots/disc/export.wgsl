// A hard edge, and a colour.

struct Inputs {
    iResolution: vec3f,
}
@group(0) @binding(0) var<uniform> inputs: Inputs;

struct Wires {
    u_CENTRE_x: f32, // = 0.45
    u_CENTRE_y: f32, // = 0.55
    u_COLOR_r: f32, // = 0.9
    u_COLOR_g: f32, // = 0.4
    u_COLOR_b: f32, // = 0.2
}
@group(0) @binding(1) var<uniform> wires: Wires;

var<private> CENTRE: vec2f;
var<private> COLOR: vec3f;

fn mainImage(fragColor: ptr<function, vec4f>, fragCoord: vec2f) {
    *fragColor = vec4f(0.0);
    var offset: vec2f = fragCoord / vec2f(inputs.iResolution.y) - CENTRE;
    *fragColor = vec4f(COLOR * step(dot(offset, offset), 0.09), 1.0);
}

fn shade(fragCoord: vec2f) -> vec4f {
    var colour: vec4f = vec4f(0.0);
    CENTRE = vec2f(wires.u_CENTRE_x, wires.u_CENTRE_y);
    COLOR = vec3f(wires.u_COLOR_r, wires.u_COLOR_g, wires.u_COLOR_b);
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
