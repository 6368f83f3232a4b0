// Mountain ridges that fade into an evening haze.

const vec3 ZENITH = vec3(0.25, 0.50, 0.80);   // @fit
const vec3 HORIZON = vec3(0.70, 0.80, 0.85);  // @fit
const vec3 SUNLIGHT = vec3(0.90, 0.90, 0.95); // @fit
const vec3 HAZE = vec3(0.50, 0.65, 0.65);     // @fit
const vec3 FOREST = vec3(0.12, 0.25, 0.12);   // @fit

const vec2 SUN = vec2(0.38, 0.37);            // @fit
const float SUN_RADIUS = 0.13;                // @fit
const float GLOW = 0.42;                      // @fit
const float GLOW_FALLOFF = 3.2;               // @fit

const float FARTHEST_RIDGE = 0.08;            // @fit
const float RIDGE_SPACING = 0.17;             // @fit
const float RIDGE_HEIGHT = 0.32;              // @fit
const float RIDGE_SCALE = 1.36;               // @fit
const float ROUGHNESS = 0.35;                 // @fit
const float MIST = 0.32;                      // @fit

const int RIDGES = 5;

// Whole-number arithmetic gives the same noise on every device, which a sine hash does not.
float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 0x9e3779b1u ^ q.y * 0x85ebca6bu;
    h = (h ^ (h >> 15)) * 0x2c1b3c6du;
    h = (h ^ (h >> 12)) * 0x297a2d39u;
    return float(h >> 8) / 16777216.0;
}

float skyline(float x, float seed) {
    float height = 0.0;
    float weight = 1.0;
    for (int octave = 0; octave < 4; octave++) {
        float cell = floor(x);
        float left = hash(vec2(cell, seed));
        float right = hash(vec2(cell + 1.0, seed));
        height += weight * (mix(left, right, x - cell) - 0.5);
        x = x * 2.3 + 7.4;
        weight *= ROUGHNESS;
    }
    return height;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;

    float fromSun = distance(p, SUN);
    float glow = GLOW * exp(-GLOW_FALLOFF * fromSun);
    vec3 color = mix(HORIZON, ZENITH, smoothstep(-0.1, 1.15, p.y));
    color = mix(color, SUNLIGHT, max(glow, step(fromSun, SUN_RADIUS)));

    for (int i = 0; i < RIDGES; i++) {
        float ridge = float(i);
        float base = FARTHEST_RIDGE - RIDGE_SPACING * ridge;
        float crest = base + RIDGE_HEIGHT * skyline(p.x * RIDGE_SCALE + 0.37 * ridge, ridge + 3.0);
        if (p.y < crest) {
            float nearness = (ridge + 0.6) / (float(RIDGES) - 0.4);
            float mist = MIST * smoothstep(-0.1, 0.4, base - p.y) * (1.1 - nearness);
            color = mix(mix(HAZE, FOREST, nearness), HORIZON, mist + 0.4 * glow);
        }
    }
    fragColor = vec4(color, 1.0);
}
