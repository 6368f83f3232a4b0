// A banded planet with tilted rings and a moon.

const vec3 SPACE = vec3(0.08, 0.12, 0.10);      // @fit
const vec3 NEBULA = vec3(0.08, 0.22, 0.28);     // @fit
const vec3 PALE_BAND = vec3(0.70, 0.85, 0.92);  // @fit
const vec3 DARK_BAND = vec3(0.35, 0.50, 0.72);  // @fit
const vec3 RING_COLOR = vec3(0.58, 0.72, 0.62); // @fit

const vec3 PLANET = vec3(-0.11, -0.075, 0.46);  // @fit
const vec3 MOON = vec3(0.86, -0.45, 0.16);      // @fit
const float TILT = 0.26;                        // @fit
const float BANDS = 9.8;                        // @fit
const vec2 RING_SPAN = vec2(1.50, 1.95);        // @fit
const float RING_OPENING = 0.33;                // @fit
const vec2 LIGHT = vec2(-0.85, 0.85);           // @fit

// Whole-number arithmetic gives the same noise on every device, which a sine hash does not.
float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 0x9e3779b1u ^ q.y * 0x85ebca6bu;
    h = (h ^ (h >> 15)) * 0x2c1b3c6du;
    h = (h ^ (h >> 12)) * 0x297a2d39u;
    return float(h >> 8) / 16777216.0;
}

// The normal of a ball of radius 1 at a point of its disc.
vec3 ballNormal(vec2 q) {
    return vec3(q, sqrt(max(1.0 - dot(q, q), 0.0)));
}

float daylight(vec3 normal) {
    return 0.1 + 0.9 * smoothstep(-0.15, 0.9, dot(normal, normalize(vec3(LIGHT, 0.8))));
}

float stars(vec2 p) {
    vec2 cell = floor(p * 9.0);
    vec2 place = cell + 0.2 + 0.6 * vec2(hash(cell + 40.0), hash(cell + 80.0));
    vec2 offset = p * 9.0 - place;
    return pow(hash(cell), 6.0) * exp(-220.0 * dot(offset, offset));
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    float offStreak = p.y + 0.55 * p.x - 0.2;
    vec3 color = SPACE + NEBULA * exp(-1.6 * offStreak * offStreak) * (0.6 + 0.2 * p.x) + stars(p);

    vec2 onMoon = (p - MOON.xy) / MOON.z;
    if (length(onMoon) < 1.0) color = mix(SPACE, RING_COLOR, daylight(ballNormal(onMoon)));

    vec2 q = (p - PLANET.xy) / PLANET.z;
    vec2 upright = mat2(cos(TILT), -sin(TILT), sin(TILT), cos(TILT)) * q;
    bool onPlanet = length(q) < 1.0;
    if (onPlanet) {
        vec3 normal = ballNormal(q);
        float latitude = upright.y + RING_OPENING * normal.z;
        float band = 0.5 + 0.35 * sin(BANDS * latitude) + 0.15 * sin(2.3 * BANDS * latitude);
        color = mix(SPACE, mix(DARK_BAND, PALE_BAND, band), daylight(normal));
    }

    float orbit = length(upright / vec2(1.0, RING_OPENING));
    float across = (orbit - RING_SPAN.x) / (RING_SPAN.y - RING_SPAN.x);
    bool hidden = onPlanet && upright.y > 0.0;
    if (across > 0.0 && across < 1.0 && !hidden) {
        float gap = smoothstep(0.02, 0.07, abs(across - 0.62));
        color = mix(color, RING_COLOR * (0.85 - 0.09 * upright.x), gap * (0.92 - 0.3 * across));
    }
    fragColor = vec4(color, 1.0);
}
