#version 300 es
// A hard edge, and a colour.

precision highp float;
precision highp int;

uniform vec2 u_resolution;
#define iResolution vec3(u_resolution, 1.0)
uniform float u_CENTRE_x; // = 0.45
uniform float u_CENTRE_y; // = 0.55
uniform float u_COLOR_r; // = 0.9
uniform float u_COLOR_g; // = 0.4
uniform float u_COLOR_b; // = 0.2
out vec4 outColor;

vec2 CENTRE = vec2(0.0);
vec3 COLOR = vec3(0.0);

void mainImage(inout vec4 fragColor, vec2 fragCoord) {
    fragColor = vec4(0.0);
    vec2 offset = fragCoord / vec2(iResolution.y) - CENTRE;
    fragColor = vec4(COLOR * step(dot(offset, offset), 0.09), 1.0);
}

vec4 shade(vec2 fragCoord) {
    vec4 colour = vec4(0.0);
    CENTRE = vec2(u_CENTRE_x, u_CENTRE_y);
    COLOR = vec3(u_COLOR_r, u_COLOR_g, u_COLOR_b);
    mainImage(colour, fragCoord);
    return colour;
}

void main() {
    outColor = vec4(shade(gl_FragCoord.xy).rgb, 1.0);
}
