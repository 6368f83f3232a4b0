// A brick wall in running bond, lit from above.

const vec3 LIGHT_CLAY = vec3(0.72, 0.66, 0.42); // @fit
const vec3 DARK_CLAY = vec3(0.42, 0.40, 0.32);  // @fit
const vec3 MORTAR = vec3(0.45, 0.47, 0.52);     // @fit

const vec2 BRICK_SIZE = vec2(0.82, 0.27);       // @fit
const float ROW_SHIFT = 0.42;                   // @fit
const float JOINT = 0.027;                      // @fit
const float CORNER = 0.024;                     // @fit
const float CHIPPING = 0.012;                   // @fit
const float BEVEL = 0.23;                       // @fit
const float SHADOW = 0.38;                      // @fit
const float STAINS = 0.26;                      // @fit
const float GRIT = 0.15;                        // @fit
const float VIGNETTE = 0.07;                    // @fit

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

// The distance from a brick's outline, negative inside it.
float outline(vec2 fromCentre) {
    vec2 q = abs(fromCentre) - 0.5 * BRICK_SIZE + JOINT + CORNER;
    return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - CORNER;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;

    vec2 grid = p / BRICK_SIZE + 0.5;
    grid.x += ROW_SHIFT * mod(floor(grid.y), 2.0);
    vec2 brick = floor(grid);
    vec2 fromCentre = (grid - brick - 0.5) * BRICK_SIZE;
    float edge = outline(fromCentre) + CHIPPING * (noise(p * 19.0) - 0.5);
    float upward = fromCentre.y / (0.5 * BRICK_SIZE.y);

    vec3 color;
    if (edge < 0.0) {
        color = mix(DARK_CLAY, LIGHT_CLAY, hash(brick));
        color *= 1.0 + STAINS * (noise(p * vec2(5.0, 9.0)) - 0.5);
        color *= 1.0 + BEVEL * upward * smoothstep(-0.03, 0.0, edge);
    } else {
        color = MORTAR * (1.0 - SHADOW * smoothstep(0.0, 1.0, -upward) * (1.0 - smoothstep(0.0, 0.035, edge)));
    }
    color *= 1.0 + GRIT * (noise(p * 60.0) - 0.5);
    fragColor = vec4(color * (1.0 - VIGNETTE * dot(p, p)), 1.0);
}
