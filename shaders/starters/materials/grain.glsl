// The colours, from the darkest tones to the lightest, and what patches of another hue add.
const vec3 DARK = vec3(0.3, 0.3, 0.3); // @fit 0..1
const vec3 MIDDLE = vec3(0.5, 0.5, 0.5); // @fit 0..1
const vec3 LIGHT = vec3(0.7, 0.7, 0.7); // @fit 0..1
const vec3 STAIN = vec3(0.0, 0.0, 0.0); // @fit -0.3..0.3
const float BRIGHTNESS = 0.0; // @fit -1.5..1.5
// How many of those patches fit across, and how strong they are beside the stain of the finest grain.
const float STAINS = 12.0; // @fit 3..60
const vec2 STAINING = vec2(0.3, 0.5); // @fit 0..2

// The grain's direction, how long its blotches and its fibres are, and its strength: as grit, and from coarse to fine.
const float ANGLE = 0.0; // @fit -0.8..2.4
const vec2 STRETCH = vec2(1.2, 1.2); // @fit 0.8..40
const float GRIT = 0.1; // @fit 0..1.2
const float GRAIN[6] = float[](0.2, 0.2, 0.2, 0.2, 0.2, 0.2); // @fit 0..1.2
// Scattered flecks: how many fit across, how rare they are, and how light or dark.
const float FLECKS = 40.0; // @fit 24..140
const float RARITY = 0.9; // @fit 0.2..1.8
const float FLECK_TONE = -0.2; // @fit -2.5..2.5

// Rounds every count to a whole number, so that a square picture repeats without a seam.
const bool TILES = true;

// A grid with so many cells along and across a direction. `uv * grid` counts those cells.
mat2 gridOf(vec2 counts, float angle) {
    counts = max(counts, 1.0);
    vec2 along = counts.x * vec2(cos(angle), sin(angle)), across = counts.y * vec2(-sin(angle), cos(angle));
    return TILES ? mat2(round(along), round(across)) : mat2(along, across);
}

// Three numbers from -1 to 1 for a cell. Whole-number arithmetic gives the same on every device.
vec3 random(vec2 cell, mat2 grid, uint seed) {
    if (TILES) {
        // Cells that lie a whole tile apart become the same.
        float cells = grid[0].x * grid[1].y - grid[0].y * grid[1].x;
        vec2 place = cell * mat2(grid[1].y, -grid[0].y, -grid[1].x, grid[0].x);
        cell = floor(cells * fract((place + 0.5) / cells));
    }
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 0x9e3779b1u + q.y * 0x85ebca6bu + seed * 0xc2b2ae35u;
    h = (h ^ (h >> 15)) * 0x2c1b3c6du;
    h ^= h >> 14;
    return vec3(ivec3(uvec3(h, h << 9, h << 18))) / 2147483648.0;
}

// Its standard deviation is about 1.
float noise(vec2 uv, mat2 grid, uint seed) {
    vec2 p = uv * grid + 0.37 * float(seed), cell = floor(p), f = p - cell, t = f * f * (3.0 - 2.0 * f);
    float a = dot(random(cell, grid, seed), vec3(0.4, f));
    float b = dot(random(cell + vec2(1, 0), grid, seed), vec3(0.4, f - vec2(1, 0)));
    float c = dot(random(cell + vec2(0, 1), grid, seed), vec3(0.4, f - vec2(0, 1)));
    float d = dot(random(cell + vec2(1, 1), grid, seed), vec3(0.4, f - vec2(1, 1)));
    return 4.0 * mix(mix(a, b, t.x), mix(c, d, t.x), t.y);
}

// Noise that lies along the grain.
float streaks(vec2 uv, float count, float stretch, uint seed) {
    return noise(uv, gridOf(vec2(count / stretch, count), ANGLE), seed);
}

// The nearest of the picture's axes to the grain's direction.
float squareAngle() {
    return ANGLE > 0.7854 ? 1.5708 : 0.0;
}

// A pattern's tone, from about -1 to 1, and its stain, with the grain over them.
vec3 paint(vec2 uv, float tone, float stain) {
    for (int octave = 0; octave < 6; octave++) {
        float stretch = STRETCH.x * pow(STRETCH.y / STRETCH.x, float(octave) / 5.0);
        float layer = streaks(uv, 4.0 * pow(2.05, float(octave)), stretch, uint(octave));
        tone += GRAIN[octave] * layer;
        if (octave > 3) stain += STAINING.y * layer * float(2 * octave - 9);
    }
    mat2 specks = gridOf(vec2(256), 0.0);
    tone += BRIGHTNESS + 1.7 * GRIT * random(floor(uv * specks), specks, 8u).x;
    tone += FLECK_TONE * smoothstep(RARITY, RARITY + 1.0, streaks(uv, FLECKS, sqrt(STRETCH.y), 6u));
    stain += STAINING.x * streaks(uv, STAINS, STRETCH.x, 7u);
    return MIDDLE + max(tone, 0.0) * (LIGHT - MIDDLE) + max(-tone, 0.0) * (DARK - MIDDLE) + stain * STAIN;
}
