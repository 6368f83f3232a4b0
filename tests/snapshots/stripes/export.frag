#version 300 es
// Integers, a `switch`, and rows that count from the top.

precision highp float;
precision highp int;

uniform vec2 u_resolution;
#define iResolution vec3(u_resolution, 1.0)
uniform float u_SHADE; // = 0.35
out vec4 outColor;

vec4 main_2(vec4 position) {
    float SHADE_value = u_SHADE;
    float level = 1.0;
    int t = int(position.y) - 8;
    switch (t - 3 * (t / 3)) {
        case -1: case 1: {
            level = SHADE_value;
            break;
        }
        default: {
            break;
        }
    }
    return vec4(vec3(level), 1.0);
}

vec4 shade(vec2 fragCoord) {
    vec4 position = vec4(fragCoord, 0.5, 1.0);
    return main_2(vec4(vec2(position.x, iResolution.y - position.y), 0.0, 1.0));
}

void main() {
    outColor = vec4(shade(gl_FragCoord.xy).rgb, 1.0);
}
