// A flat-sawn board: a slanted slice through a trunk's growth rings.

const vec3 EARLY_WOOD = vec3(0.74, 0.70, 0.62); // @fit
const vec3 LATE_WOOD = vec3(0.36, 0.36, 0.38);  // @fit
const vec3 HEART_TINT = vec3(0.80, 0.90, 0.95); // @fit

const float PITH_HEIGHT = 0.095;                // @fit
const float PITH_DEPTH = 0.47;                  // @fit
const float SLANT = 0.14;                       // @fit
const float RINGS = 6.7;                        // @fit
const float WARP = 0.125;                       // @fit
const float RIPPLE = 0.023;                     // @fit
const float LATE_START = 0.37;                  // @fit
const float HEART_RADIUS = 0.72;                // @fit
const float FIBRES = 0.18;                      // @fit
const float SHEEN = 0.08;                       // @fit

// Whole-number arithmetic gives the same noise on every device, which a sine hash does not.
float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 0x9e3779b1u ^ q.y * 0x85ebca6bu;
    h = (h ^ (h >> 15)) * 0x2c1b3c6du;
    h = (h ^ (h >> 12)) * 0x297a2d39u;
    return float(h >> 8) / 16777216.0;
}

float noise(vec2 p) {
    vec2 cell = floor(p);
    vec2 t = smoothstep(0.0, 1.0, p - cell);
    float below = mix(hash(cell), hash(cell + vec2(1, 0)), t.x);
    float above = mix(hash(cell + vec2(0, 1)), hash(cell + vec2(1, 1)), t.x);
    return mix(below, above, t.y);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;

    float radius = length(vec2(p.y - PITH_HEIGHT, PITH_DEPTH + SLANT * p.x));
    radius += WARP * (noise(p * vec2(0.8, 2.1) + 3.0) - 0.5);
    radius += RIPPLE * (noise(p * vec2(3.0, 26.0)) - 0.5);

    // Each year's wood darkens slowly through the summer, and spring starts pale again.
    float season = fract(radius * RINGS);
    float late = smoothstep(LATE_START, 1.0, season) * (1.0 - smoothstep(0.88, 1.0, season));

    vec3 color = mix(EARLY_WOOD, LATE_WOOD, late);
    color *= mix(HEART_TINT, vec3(1), smoothstep(0.0, HEART_RADIUS, radius));
    color *= 1.0 + FIBRES * (noise(p * vec2(4.0, 85.0)) - 0.6);
    color += SHEEN * exp(-2.0 * (p.x + 0.4) * (p.x + 0.4));
    fragColor = vec4(color, 1.0);
}
