// A ray-marched ball, block and ring, with a soft shadow. The fit moves them in three dimensions.

const vec3 BALL_COLOR = vec3(0.45, 0.30, 0.65);  // @fit
const vec3 BLOCK_COLOR = vec3(0.30, 0.50, 0.20); // @fit
const vec3 RING_COLOR = vec3(0.55, 0.60, 0.65);  // @fit
const vec3 FLOOR_COLOR = vec3(0.45, 0.55, 0.58); // @fit
const vec3 SKY = vec3(0.75, 0.62, 0.58);         // @fit

const vec2 BALL_PLACE = vec2(-0.70, 0.16);       // @fit
const float BALL_RADIUS = 0.50;                  // @fit
const vec2 BLOCK_PLACE = vec2(0.95, -0.42);      // @fit
const vec2 BLOCK_SIZE = vec2(0.54, 0.49);        // @fit
const float BLOCK_TURN = 0.47;                   // @fit
const vec2 RING_PLACE = vec2(0.28, 0.90);        // @fit
const vec2 RING_RADII = vec2(0.33, 0.16);        // @fit
const vec2 SUN_SLANT = vec2(-0.70, 0.68);        // @fit

const vec3 EYE = vec3(0.0, 1.9, 4.4);
const vec3 FOCUS = vec3(0.0, 0.42, 0.0);
const float FAR = 9.0;

// Places are on the floor, and each shape rests on it.
float ball(vec3 p) {
    return distance(p, vec3(BALL_PLACE.x, BALL_RADIUS, BALL_PLACE.y)) - BALL_RADIUS;
}

float block(vec3 p) {
    float c = cos(BLOCK_TURN), s = sin(BLOCK_TURN);
    vec2 turned = mat2(c, s, -s, c) * (p.xz - BLOCK_PLACE);
    vec3 q = abs(vec3(turned, p.y - BLOCK_SIZE.y)) - BLOCK_SIZE.xxy + 0.08;
    return length(max(q, 0.0)) - 0.08;
}

float ring(vec3 p) {
    return length(vec2(distance(p.xz, RING_PLACE) - RING_RADII.x, p.y - RING_RADII.y)) - RING_RADII.y;
}

float shapes(vec3 p) {
    return min(ball(p), min(block(p), ring(p)));
}

vec3 normalAt(vec3 p) {
    vec2 e = vec2(0.002, -0.002);
    return normalize(e.xyy * shapes(p + e.xyy) + e.yxy * shapes(p + e.yxy)
                   + e.yyx * shapes(p + e.yyx) + e.xxx * shapes(p + e.xxx));
}

// How far a ray goes before it meets a shape, or at least `limit` if it meets none.
float march(vec3 ray, float limit) {
    float travelled = 2.5;
    for (int i = 0; i < 48; i++) {
        float gap = shapes(EYE + travelled * ray);
        if (gap < 0.002 || travelled > limit) break;
        travelled += gap;
    }
    return travelled;
}

float sunlightAt(vec3 p, vec3 sun) {
    float light = 1.0;
    for (int i = 1; i <= 12; i++) {
        float along = 0.02 + 0.014 * float(i * i);
        light = min(light, 4.0 * shapes(p + along * sun) / along);
    }
    return smoothstep(-0.5, 1.0, light);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 screen = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    vec3 ahead = normalize(FOCUS - EYE);
    vec3 right = vec3(1, 0, 0);
    vec3 ray = normalize(screen.x * right + screen.y * cross(right, ahead) + 3.5 * ahead);
    vec3 sun = normalize(vec3(SUN_SLANT.x, 1.0, SUN_SLANT.y));

    float toFloor = EYE.y / max(-ray.y, 0.01);
    float limit = min(toFloor, FAR);
    float toShape = march(ray, limit);
    float depth = toShape < limit ? toShape : toFloor;
    vec3 p = EYE + depth * ray;

    vec3 normal = vec3(0, 1, 0);
    vec3 albedo = FLOOR_COLOR;
    float openness = 1.0 - 0.8 * exp(-5.0 * shapes(p));
    float gloss = 0.0;
    if (toShape < limit) {
        normal = normalAt(p);
        albedo = ball(p) < 0.02 ? BALL_COLOR : block(p) < 0.02 ? BLOCK_COLOR : RING_COLOR;
        openness = 0.7 + 0.3 * normal.y;
        gloss = 0.6 * pow(max(dot(normal, normalize(sun - ray)), 0.0), 48.0);
    }

    float direct = max(dot(normal, sun), 0.0) * sunlightAt(p, sun);
    vec3 color = albedo * (0.5 * openness * SKY + direct * vec3(0.95, 0.85, 0.72)) + gloss * direct;
    color = mix(color, SKY, smoothstep(5.0, 16.0, depth));
    fragColor = vec4(sqrt(max(color, 0.0)), 1.0);
}
