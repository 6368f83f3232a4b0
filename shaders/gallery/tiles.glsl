// Glazed tiles with eight-pointed stars: one wedge, mirrored and repeated.

const vec3 GLAZE = vec3(0.82, 0.82, 0.86);     // @fit
const vec3 COBALT = vec3(0.35, 0.18, 0.25);    // @fit
const vec3 TURQUOISE = vec3(0.48, 0.55, 0.28); // @fit
const vec3 SAFFRON = vec3(0.72, 0.45, 0.60);   // @fit
const vec3 GROUT = vec3(0.38, 0.40, 0.42);     // @fit

const float TILE_SIZE = 0.90;                  // @fit
const float STAR = 0.50;                       // @fit
const float STAR_BORDER = 0.06;                // @fit
const vec2 FLOWER = vec2(0.27, 0.08);          // @fit
const float HEART = 0.09;                      // @fit
const vec2 CORNER = vec2(0.40, 0.19);          // @fit
const float JOINT = 0.031;                     // @fit
const float SHEEN = 0.08;                      // @fit

// The pattern on one tile, which spans -1..1.
vec3 pattern(vec2 q) {
    q = abs(q);
    float square = max(q.x, q.y);
    if (square > 1.0 - JOINT) return GROUT;

    float fromCorner = 2.0 - q.x - q.y;
    if (fromCorner < CORNER.y) return SAFFRON;
    if (fromCorner < CORNER.x) return TURQUOISE;

    float radius = length(q);
    if (radius < HEART) return SAFFRON;
    if (radius < FLOWER.x + FLOWER.y * cos(8.0 * atan(q.y, q.x))) return GLAZE;

    float star = min(square, (q.x + q.y) * sqrt(0.5));
    if (star < STAR - STAR_BORDER) return COBALT;
    if (star < STAR) return SAFFRON;
    return GLAZE;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec2 q = 2.0 * fract(p / TILE_SIZE + 0.5) - 1.0;
    fragColor = vec4(pattern(q) * (1.0 + 0.5 * SHEEN * (q.y - q.x - 1.0)), 1.0);
}
