// Grass from above: layers of blades that lie every way, each shading those below.

#include "noise.glsl"

const vec3 BLADE = vec3(0.35, 0.60, 0.25); // @fit 0..1
const float SOIL = 0.3;                    // @fit 0..1
const float TUFTS = 5.0;                   // @fit 2..30
const float WIDTH = 0.06;                  // @fit 0.01..0.2
const float VARIETY = 0.4;                 // @fit 0..1.5
const float DEPTH = 0.3;                   // @fit 0..1
const float SHADOW = 0.2;                  // @fit 0..1
const float PATCHES = 0.1;                 // @fit 0..1
const float GRIT = 0.1;                    // @fit 0..1

const int LAYERS = 24;

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = TUFTS * fragCoord / iResolution.y;
    float light = SOIL, pixel = TUFTS / iResolution.y;
    vec2 q = p;
    for (int layer = 0; layer < LAYERS; layer++) {
        // Each layer has its own turned grid, with one blade in each cell.
        q = mat2(-0.737, 0.676, -0.676, -0.737) * q + 17.3;
        vec3 random = hash(floor(q));
        vec2 fromCentre = fract(q) - 0.5;
        float across = fromCentre.y - 0.4 * random.x - 0.8 * random.y * fromCentre.x;
        float taper = 1.0 - 4.0 * fromCentre.x * fromCentre.x;
        float outside = abs(across) - WIDTH * (1.0 + random.x) * taper;
        light *= 1.0 - SHADOW * taper * (1.0 - smoothstep(0.0, 2.0 * WIDTH, outside));
        float blade = 1.0 + VARIETY * random.z - DEPTH * (1.0 - float(layer) / float(LAYERS));
        light = mix(blade, light, smoothstep(-pixel, pixel, outside + pixel * (1.0 - taper)));
    }
    light *= 1.0 + PATCHES * noise(1.5 * p) + GRIT * noise(0.6 * fragCoord);
    fragColor = vec4(BLADE * light, 1.0);
}
