// Marble: two nets of wandering veins, which fade in and out.

const float VEINS = 6.0; // @fit 2..30
const float VEIN_STRETCH = 1.5; // @fit 0.8..6
const float VEIN_WIDTH = 0.12; // @fit 0.03..0.6
const float VEIN_TONE = -1.2; // @fit -4..3
const float FINE_VEIN_TONE = -0.6; // @fit -4..3
const float TURBULENCE = 0.3; // @fit 0.05..0.8
const float FADING = 0.5; // @fit 0..1
const float VEIN_STAIN = 0.0; // @fit -4..4

#include "grain.glsl"

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.y;
    float broad = streaks(uv, VEINS, VEIN_STRETCH, 10u), fine = streaks(uv, 1.9 * VEINS, VEIN_STRETCH, 11u);
    float swirl = TURBULENCE * (streaks(uv, 3.7 * VEINS, 1.0, 12u) + 0.5 * streaks(uv, 8.3 * VEINS, 1.0, 13u));
    vec2 away = abs(vec2(broad + 0.3 * fine + swirl, fine - swirl));
    vec2 veins = exp(-away / (VEIN_WIDTH + vec2(1, 2) * VEINS / iResolution.y));
    float presence = streaks(uv, 1.4 * VEINS, 1.0, 14u);
    veins *= 1.0 - FADING * smoothstep(-1.0, 0.6, vec2(presence, -presence));
    veins -= 0.1;
    float tone = dot(veins, vec2(VEIN_TONE, FINE_VEIN_TONE));
    fragColor = vec4(paint(uv, tone, VEIN_STAIN * (veins.x + veins.y)), 1.0);
}
