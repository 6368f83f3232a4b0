// Bricks: courses of bricks, tiles or hewn stones, in mortar.

const float COURSES = 8.0; // @fit 3..30
const float BRICK_LENGTH = 2.0; // @fit 1..3.5
const float DISORDER = 0.5; // @fit 0..1
const float WARP = 0.03; // @fit 0..0.14
const float ROUNDING = 0.1; // @fit 0.02..0.3
const float VARIETY = 0.4; // @fit 0..1.5
const vec2 RELIEF = vec2(0.0, 0.0); // @fit -2..2
const float MORTAR = 0.04; // @fit 0.005..0.2
const float MORTAR_TONE = -1.0; // @fit -4..4
const float MORTAR_STAIN = 0.0; // @fit -4..4
const float SHADOW = 0.3; // @fit 0..3

#include "grain.glsl"

// Cuts a line into unequal pieces. Gives the piece at `x`, and how far its ends are.
vec3 piece(float x, vec2 origin, vec2 way, mat2 grid, uint seed) {
    float nearest = round(x), jitter = 0.3 * DISORDER;
    float cut = nearest + jitter * random(origin + nearest * way, grid, seed).x;
    float side = x < cut ? -1.0 : 1.0;
    float other = nearest + side + jitter * random(origin + (nearest + side) * way, grid, seed).x;
    return vec3(min(nearest, nearest + side), x - min(cut, other), max(cut, other) - x);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.y;
    vec2 warp = vec2(streaks(uv, 0.9 * COURSES, 1.0, 10u), streaks(uv, 0.9 * COURSES, 1.0, 11u));
    float rough = streaks(uv, 3.5 * COURSES, 1.0, 12u);
    // Courses come in pairs, since every other one is shifted.
    mat2 grid = gridOf(COURSES * vec2(1.0 / BRICK_LENGTH, 0.5), squareAngle()) * mat2(1, 0, 0, 2);
    vec2 p = uv * grid + 0.25 + WARP * (warp + 0.3 * rough) * vec2(1.0 / BRICK_LENGTH, 1.0);
    vec3 course = piece(p.y, vec2(0), vec2(0, 1), grid, 13u);
    float shift = 0.5 * course.x + 0.4 * DISORDER * random(vec2(0.0, course.x), grid, 14u).x;
    vec3 brick = piece(p.x + fract(shift), vec2(0.0, course.x), vec2(1, 0), grid, 15u);
    vec3 own = random(vec2(brick.x, course.x), grid, 16u);

    vec2 before = vec2(BRICK_LENGTH * brick.y, course.y), after = vec2(BRICK_LENGTH * brick.z, course.z);
    vec2 corner = ROUNDING - min(before, after);
    float depth = ROUNDING - length(max(corner, 0.0)) - min(max(corner.x, corner.y), 0.0);
    depth -= MORTAR * (1.0 + 0.4 * DISORDER * (own.y + warp.x));
    float pixel = COURSES / iResolution.y, inside = smoothstep(-pixel, pixel, depth);
    float tone = 0.1 + VARIETY * own.z + dot(RELIEF, exp(-7.0 * after) - exp(-7.0 * before));
    float shadow = SHADOW * exp(-abs(depth) / (0.02 + pixel)) * smoothstep(-1.5, 1.5, DISORDER * (warp.y + rough));
    fragColor = vec4(paint(uv, mix(MORTAR_TONE, tone, inside) - shadow, mix(MORTAR_STAIN, own.x, inside)), 1.0);
}
