// Integers, a `switch`, and rows that count from the top.

shader_type canvas_item;

uniform vec3 iResolution = vec3(960.0, 640.0, 1.0);
uniform float u_SHADE = 0.35;

vec4 main_2(vec4 position) {
    float SHADE_value = u_SHADE;
    float level = 1.0;
    int t = int(position.y) - 8;
    int selector = t - 3 * (t / 3);
    while (true) {
        if (selector == -1 || selector == 1) {
            level = SHADE_value;
            break;
        }
        break;
    }
    return vec4(vec3(level), 1.0);
}

vec4 shade(vec2 fragCoord) {
    vec4 position = vec4(fragCoord, 0.5, 1.0);
    return main_2(vec4(vec2(position.x, iResolution.y - position.y), 0.0, 1.0));
}

void fragment() {
    COLOR = vec4(shade(vec2(UV.x, 1.0 - UV.y) * iResolution.xy).rgb, 1.0);
}
