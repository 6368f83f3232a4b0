// Cells: pebbles, scales or paving, each with its own tone, and gaps between them.

const float CELLS = 14.0; // @fit 5..60
const float CELL_STRETCH = 1.2; // @fit 0.8..3.5
const float DISORDER = 0.9; // @fit 0..1.1
const float SHARPNESS = 8.0; // @fit 4..18
const float WARP = 0.08; // @fit 0..0.25
const float VARIETY = 0.4; // @fit 0..1.5
const float DOME = 0.5; // @fit -2..3
const vec2 RELIEF = vec2(0.0, 0.0); // @fit -2..2
const float GAP = 0.03; // @fit -0.05..0.2
const float GAP_SOFTNESS = 0.06; // @fit 0.015..0.3
const float GAP_VARIETY = 0.4; // @fit 0..1.5
const float GAP_TONE = -1.0; // @fit -3..3
const float GAP_STAIN = 0.0; // @fit -4..4

#include "grain.glsl"
#include "voronoi.glsl"

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.y;
    vec2 warp = vec2(streaks(uv, 1.2 * CELLS, 1.0, 10u), streaks(uv, 1.2 * CELLS, 1.0, 11u));
    mat2 grid = gridOf(CELLS * vec2(1.0 / CELL_STRETCH, 1.0), ANGLE);
    Cell cell = cellAt(uv + WARP / CELLS * warp, grid, DISORDER, SHARPNESS, 12u);
    float depth = cell.depth - GAP - 0.05 * GAP_VARIETY * (cell.own.y + warp.x);
    float softness = GAP_SOFTNESS + 0.5 * CELLS / iResolution.y;
    float inside = smoothstep(-softness, softness, depth);
    float tone = 0.25 + VARIETY * cell.own.z + DOME * (min(depth, 0.35) - 0.2) + dot(RELIEF, cell.offset);
    fragColor = vec4(paint(uv, mix(GAP_TONE, tone, inside), mix(GAP_STAIN, cell.own.x, inside)), 1.0);
}
