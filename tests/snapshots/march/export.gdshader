// A loop that ends early, a helper with an `inout` parameter, and a global.

shader_type canvas_item;

uniform vec3 iResolution = vec3(960.0, 640.0, 1.0);
uniform float iTime = 0.0;
uniform float u_height = 0.7;
uniform float u_advance_5 = 0.5;

void advance(inout float t, float slant, float height) {
    t += u_advance_5 * (height - t * slant);
}

void mainImage(inout vec4 fragColor, vec2 fragCoord, inout float height) {
    fragColor = vec4(0.0);
    height += iTime;
    float t = 0.0;
    for (int i = 0; i < 100; i += 1) {
        if (t > 4.0) {
            break;
        }
        advance(t, fragCoord.y / iResolution.y, height);
    }
    fragColor = vec4(vec3(t / 4.0), 1.0);
}

vec4 shade(vec2 fragCoord) {
    vec4 colour = vec4(0.0);
    float height = u_height;
    mainImage(colour, fragCoord, height);
    return colour;
}

void fragment() {
    COLOR = vec4(shade(vec2(UV.x, 1.0 - UV.y) * iResolution.xy).rgb, 1.0);
}
