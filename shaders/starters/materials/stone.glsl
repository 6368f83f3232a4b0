// Stone: broken faces of two sizes, each tilted its own way, with shadows under some of their edges.

const float FACES = 10.0; // @fit 3..50
const float FACE_STRETCH = 2.0; // @fit 0.8..6
const float FACE_VARIETY = 0.35; // @fit 0..1.5
const float CHIP_VARIETY = 0.25; // @fit 0..1.5
const float RELIEF = 0.2; // @fit -2..2
const float CRACK_WIDTH = 0.1; // @fit 0.03..0.35
const float CRACK_TONE = 1.0; // @fit 0..4
const float EDGE_LIGHT = 0.3; // @fit 0..3
const float WARP = 0.04; // @fit 0.02..0.08

#include "grain.glsl"
#include "voronoi.glsl"

// A face's tone. Each juts out by its own amount, and so casts a shadow to one side.
float face(Cell cell, float variety, float open, float pixel) {
    float side = dot(cell.offset, vec2(0.5, 0.87)) / (length(cell.offset) + 0.05);
    float width = CRACK_WIDTH * open * (0.45 + 0.75 * side + 0.3 * cell.own.y);
    float shadow = smoothstep(0.0, 2.0 * pixel, width) * smoothstep(-pixel, pixel, width - cell.depth);
    float tilt = dot(cell.own, vec3(1.5 * cell.offset, 0.7)) + 2.0 * RELIEF * cell.offset.y;
    float lit = open * max(-side, 0.0) * (1.0 - smoothstep(0.0, 0.5 * CRACK_WIDTH + pixel, cell.depth));
    return variety * tilt + EDGE_LIGHT * lit - CRACK_TONE * (shadow - 0.08);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.y, counts = FACES * vec2(1.0 / FACE_STRETCH, 1.0);
    vec2 warp = vec2(streaks(uv, FACES, FACE_STRETCH, 10u), streaks(uv, FACES, FACE_STRETCH, 11u));
    float rough = streaks(uv, 3.5 * FACES, FACE_STRETCH, 12u), pixel = 0.7 * FACES / iResolution.y;
    vec2 at = uv + WARP / FACES * (warp + 0.35 * rough);
    Cell slab = cellAt(at, gridOf(counts, ANGLE), 1.0, 18.0, 13u);
    Cell chip = cellAt(at + 0.5 * slab.own.xy, gridOf(2.3 * counts, ANGLE + 0.15), 1.0, 18.0, 14u);
    float tone = face(slab, FACE_VARIETY, smoothstep(-1.5, 1.0, warp.x + 0.4 * rough), pixel);
    tone += face(chip, CHIP_VARIETY, smoothstep(-0.5, 1.5, warp.y + 0.4 * rough), 2.3 * pixel);
    fragColor = vec4(paint(uv, tone, 0.3 * slab.own.x), 1.0);
}
