// Gravel: a stone in each Voronoi cell, with dark gaps between.

#include "noise.glsl"

const vec3 STONE = vec3(0.62, 0.50, 0.40); // @fit 0..1
const float STONES = 7.0;                  // @fit 3..40
const float GAP = 0.1;                     // @fit 0.02..0.6
const float GAP_LIGHT = 0.3;               // @fit 0..1
const float HOLLOWS = 0.5;                 // @fit 0..3
const float VARIETY = 0.3;                 // @fit 0..1
const vec2 LIGHT = vec2(0.1, 0.1);         // @fit -1..1
const float WARP = 0.2;                    // @fit 0..1
const float MOTTLE = 0.1;                  // @fit 0..1
const float GRIT = 0.1;                    // @fit 0..1

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = STONES * fragCoord / iResolution.y;
    p += WARP * vec2(noise(1.7 * p), noise(1.7 * p + 31.0));

    float nearest = 9.0, second = 9.0, shade = 0.0;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec2 cell = floor(p) + vec2(x, y);
            vec3 random = hash(cell);
            vec2 fromCentre = p - cell - 0.5 - 0.9 * random.xy;
            float away = length(fromCentre);
            second = min(second, max(away, nearest));
            if (away < nearest) {
                nearest = away;
                shade = VARIETY * random.z + dot(LIGHT, fromCentre);
            }
        }
    }
    float gap = GAP * (1.0 + HOLLOWS * noise(1.3 * p + 7.0));
    float lit = mix(GAP_LIGHT, 1.0, smoothstep(0.0, max(gap, 0.01), second - nearest - 0.3 * nearest * nearest));
    shade += MOTTLE * noise(4.0 * p) + GRIT * noise(13.0 * p);
    fragColor = vec4(STONE * lit * (1.0 + shade), 1.0);
}
