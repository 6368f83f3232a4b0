// Nested branches: a canton with a star, over stripes, with a wedge.
const vec2 CANTON = vec2(0.45, 0.55); // @fit
const vec4 STAR = vec4(0.22, 0.78, 0.11, 0.3); // @fit
const vec2 STRIPES = vec2(0.2, 0.42); // @fit
const vec2 WEDGE = vec2(0.75, 0.6); // @fit
const vec3 BLUE = vec3(0.12, 0.2, 0.55); // @fit
const vec3 GOLD = vec3(0.9, 0.75, 0.2); // @fit
const vec3 RED = vec3(0.7, 0.15, 0.18); // @fit
const vec3 GREEN = vec3(0.15, 0.5, 0.3); // @fit

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.xy;
    vec3 color = vec3(0.93);
    if (p.x < CANTON.x && p.y > CANTON.y) {
        vec2 d = p - STAR.xy;
        if (length(d) < STAR.z * (1.0 + STAR.w * cos(5.0 * atan(d.x, d.y)))) color = GOLD;
        else color = BLUE;
    } else if (p.x > WEDGE.x + WEDGE.y * abs(p.y - 0.5)) {
        color = GREEN;
    } else if (p.y > STRIPES.x + 0.1 * p.x) {
        if (p.y < STRIPES.y + 0.05 * p.x) color = RED;
    }
    fragColor = vec4(color, 1.0);
}
