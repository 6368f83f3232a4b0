// Cloth: a plain weave of uneven threads.

const vec2 THREADS = vec2(50.0, 50.0); // @fit 12..130
const float WEAVE = 0.5; // @fit 0..2
const vec2 RIBS = vec2(0.3, 0.3); // @fit 0..1.5
const vec2 SLUBS = vec2(0.15, 0.15); // @fit 0..1
const float SLUB_LENGTH = 10.0; // @fit 2..40
const float WARP = 0.15; // @fit 0.02..0.6

#include "grain.glsl"

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.y;
    vec2 slubs = vec2(
        noise(uv, gridOf(THREADS.x * vec2(1.0, 1.0 / SLUB_LENGTH), 0.0), 10u),
        noise(uv, gridOf(THREADS.y * vec2(1.0 / SLUB_LENGTH, 1.0), 0.0), 11u));
    vec2 warp = vec2(streaks(uv, 14.0, 1.0, 12u), streaks(uv, 14.0, 1.0, 13u)) + 0.5 * slubs;
    // Threads come in pairs, since each goes over one and under the next.
    vec2 wave = sin(3.14159265 * (2.0 * uv * gridOf(0.5 * THREADS, 0.0) + WARP * warp));
    float tone = WEAVE * wave.x * wave.y + dot(RIBS, 2.0 * wave * wave - 1.0) + dot(SLUBS, slubs);
    fragColor = vec4(paint(uv, tone, 0.3 * (slubs.x - slubs.y)), 1.0);
}
