// A flat badge: a sun behind two peaks. Every edge is a hard `if`, with no smoothing to lean on.

const vec3 PAPER = vec3(0.80, 0.86, 0.90);      // @fit
const vec3 INK = vec3(0.30, 0.22, 0.20);        // @fit
const vec3 SKY = vec3(0.55, 0.45, 0.70);        // @fit
const vec3 GOLD = vec3(0.85, 0.90, 0.80);       // @fit
const vec3 TEAL = vec3(0.45, 0.55, 0.30);       // @fit

const float BADGE_RADIUS = 0.63;                // @fit
const vec2 RING = vec2(0.70, 0.76);             // @fit
const vec3 SUN = vec3(0.19, 0.24, 0.19);        // @fit
const vec3 FAR_PEAK = vec3(0.29, 0.08, 1.10);   // @fit
const vec3 NEAR_PEAK = vec3(-0.25, 0.25, 1.00); // @fit
const float SNOW_LINE = 0.075;                  // @fit
const float SHORE = -0.34;                      // @fit

// A peak is the place of its summit and the slope of its sides.
bool under(vec3 peak, vec2 p) {
    return p.y < peak.y - peak.z * abs(p.x - peak.x);
}

vec3 emblem(vec2 p) {
    if (p.y < SHORE) {
        bool ripple = fract((SHORE - p.y) * 9.0) < 0.3;
        return ripple ? PAPER : TEAL;
    }
    if (under(NEAR_PEAK, p)) {
        float zigzag = abs(fract((p.x - NEAR_PEAK.x) * 6.0) - 0.5);
        bool snow = p.y > SNOW_LINE + 0.05 - 0.16 * zigzag;
        return snow ? PAPER : INK;
    }
    if (under(FAR_PEAK, p)) return TEAL;
    if (distance(p, SUN.xy) < SUN.z) return GOLD;
    return SKY;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    float radius = length(p);

    vec3 color = PAPER;
    if (radius < BADGE_RADIUS) color = emblem(p);
    if (radius > RING.x && radius < RING.y) color = INK;
    fragColor = vec4(color, 1.0);
}
