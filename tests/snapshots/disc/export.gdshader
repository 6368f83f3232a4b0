// A hard edge, and a colour.

shader_type canvas_item;

uniform vec3 iResolution = vec3(960.0, 640.0, 1.0);
uniform float u_CENTRE_x : hint_range(0.0, 1.0) = 0.45;
uniform float u_CENTRE_y : hint_range(0.0, 1.0) = 0.55;
uniform float u_COLOR_r = 0.9;
uniform float u_COLOR_g = 0.4;
uniform float u_COLOR_b = 0.2;

void mainImage(inout vec4 fragColor, vec2 fragCoord, vec2 CENTRE, vec3 COLOR_2) {
    fragColor = vec4(0.0);
    vec2 offset = fragCoord / vec2(iResolution.y) - CENTRE;
    fragColor = vec4(COLOR_2 * step(dot(offset, offset), 0.09), 1.0);
}

vec4 shade(vec2 fragCoord) {
    vec4 colour = vec4(0.0);
    vec2 CENTRE = vec2(u_CENTRE_x, u_CENTRE_y);
    vec3 COLOR_2 = vec3(u_COLOR_r, u_COLOR_g, u_COLOR_b);
    mainImage(colour, fragCoord, CENTRE, COLOR_2);
    return colour;
}

void fragment() {
    COLOR = vec4(shade(vec2(UV.x, 1.0 - UV.y) * iResolution.xy).rgb, 1.0);
}
