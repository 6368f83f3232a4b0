// WGSL's own forms, with y pointing down.

@group(0) @binding(0) var<uniform> resolution: vec2f;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(2) var smoothly: sampler;

const TINT = vec3f(0.3, 0.2, 0.1);
var<private> glow = 0.05;

fn fold(p: ptr<function, vec2f>) {
    *p = (*p - 0.5) % vec2f(0.3);
    glow += 0.02;
}

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    var p = position.xy / resolution;
    let start = p;
    var turn = 0u;
    loop {
        fold(&p);
        continuing {
            turn++;
            break if turn > u32(start.x * 3.0);
        }
    }
    let texel = textureSample(picture, smoothly, start).rgb;
    let tint = select(TINT, TINT.bgr, start.xyy > vec3f(0.4));
    return vec4f(saturate(0.4 * texel + tint + vec3f(p, glow + 4.0 * dpdy(start.y))), 1.0);
}
