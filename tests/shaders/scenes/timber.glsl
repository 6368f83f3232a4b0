// A material: growth rings around a knot, bent by waves.
const vec2 KNOT = vec2(0.35, 0.6); // @fit
const vec2 STRETCH = vec2(7.0, 2.5); // @fit
const vec3 BEND = vec3(0.25, 6.0, 4.0); // @fit
const float LATE = 2.5; // @fit
const vec3 PALE = vec3(0.82, 0.62, 0.38); // @fit
const vec3 DARK = vec3(0.42, 0.24, 0.12); // @fit

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.xy;
    float age = length((p - KNOT) * STRETCH) + BEND.x * sin(p.y * BEND.y) * cos(p.x * BEND.z);
    fragColor = vec4(mix(PALE, DARK, pow(fract(age), LATE)), 1.0);
}
