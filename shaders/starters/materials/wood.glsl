// Wood: growth rings and knots, in boards.

const float BOARDS = 5.0; // @fit 2..18
const float RINGS = 30.0; // @fit 4..70
const float RING_TONE = 0.4; // @fit 0..2
const float WAVER = 0.7; // @fit 0.2..3
const float BOARD_VARIETY = 0.3; // @fit 0..1.5
const float KNOT_SIZE = 0.008; // @fit 0.003..0.03
const float KNOT_TONE = 1.2; // @fit 0..6
const float JOINT_WIDTH = 0.003; // @fit 0.001..0.02
const float JOINT_TONE = 1.2; // @fit 0..5
const float BEVEL = 0.0; // @fit -1.5..1.5

#include "grain.glsl"

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = fragCoord / iResolution.y;
    mat2 boards = gridOf(vec2(1.0, BOARDS), squareAngle());
    float across = (uv * boards).y + 0.5, nearest = round(across);
    vec3 joint = random(vec2(0.0, nearest), boards, 10u);
    float past = across - nearest - 0.2 * joint.x;
    vec3 board = random(vec2(0.0, past < 0.0 ? nearest - 1.0 : nearest), boards, 11u);
    float width = JOINT_WIDTH * (1.0 + 0.3 * joint.y + 0.25 * streaks(uv, 12.0, 2.0, 12u)) + 0.7 / iResolution.y;
    float away = past / length(boards[1]) / width;
    float gap = JOINT_TONE * (1.0 - smoothstep(0.0, 1.5, abs(away))) + BEVEL * away * exp(-0.2 * away * away);

    // Each board is cut from another part of the trunk.
    uv += 0.3 * min(JOINT_TONE + BOARD_VARIETY, 1.0) * board.xy;
    float year = (uv * gridOf(vec2(RINGS), ANGLE)).y + WAVER * streaks(uv, 5.0, 3.0, 13u);
    float season = fract(year), late = season * season * smoothstep(1.0, 0.75, season);
    float rings = (0.15 - late) * (2.5 + streaks(uv, 9.0, 4.0, 14u));
    mat2 sites = gridOf(vec2(7), squareAngle());
    vec3 site = random(floor(uv * sites), sites, 15u);
    float fromKnot = length((fract(uv * sites) - 0.5 - 0.25 * site.xy) * vec2(0.7, 1.0)) / 7.0;
    float knot = smoothstep(-0.2, 0.6, site.z) * (1.0 - smoothstep(0.4, 1.4, fromKnot / (KNOT_SIZE * (1.0 + 0.4 * site.x))));
    float tone = RING_TONE * rings - KNOT_TONE * knot + BOARD_VARIETY * board.z - gap;
    fragColor = vec4(paint(uv, tone, BOARD_VARIETY * board.x), 1.0);
}
