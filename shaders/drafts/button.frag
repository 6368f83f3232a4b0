#version 460 core
// A button with a glow, as a Flutter app has it. Lengths are in logical pixels.
#include <flutter/runtime_effect.glsl>

uniform vec2 uSize;
uniform vec2 uHalf;
uniform float uCorner;
uniform vec3 uLeft;
uniform vec3 uRight;
uniform vec4 uGlow;
uniform float uBlur;
uniform float uDrop;

out vec4 fragColor;

float box(vec2 p) {
    vec2 q = abs(p) - uHalf + uCorner;
    return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - uCorner;
}

void main() {
    vec2 p = FlutterFragCoord() - 0.5 * uSize;
    float glow = uGlow.a * smoothstep(uBlur, -uBlur, box(p - vec2(0.0, uDrop)));
    vec3 face = mix(uLeft, uRight, 0.5 + 0.5 * p.x / uHalf.x);
    fragColor = mix(vec4(uGlow.rgb, 1.0) * glow, vec4(face, 1.0), clamp(0.5 - box(p), 0.0, 1.0));
}
