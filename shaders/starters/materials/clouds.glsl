// Clouds: billows over a plain ground, for skies, mist, plaster and rust.

const float CLOUDS = 4.0; // @fit 1.5..20
const float ROUGHNESS = 0.55; // @fit 0.42..0.9
const float COVER = 0.0; // @fit -1.5..1.5
const float SOFTNESS = 1.2; // @fit 0.7..3
const float CLOUD_TONE = 0.8; // @fit 0..2.5
const float SWIRL = 0.03; // @fit 0..0.06

#include "grain.glsl"

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.y;
    vec2 at = uv + SWIRL / CLOUDS * vec2(streaks(uv, 2.0 * CLOUDS, 1.0, 10u), streaks(uv, 2.0 * CLOUDS, 1.0, 11u));
    float density = COVER, strength = 0.8;
    for (int octave = 0; octave < 5; octave++) {
        density += strength * streaks(at, CLOUDS * pow(2.1, float(octave)), STRETCH.x, uint(12 + octave));
        strength *= ROUGHNESS;
    }
    float cloud = smoothstep(-SOFTNESS, SOFTNESS, density) + 0.25 * max(density, 0.0);
    fragColor = vec4(paint(uv, CLOUD_TONE * (2.0 * cloud - 1.1 - 0.5 * COVER), 0.0), 1.0);
}
