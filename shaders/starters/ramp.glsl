

// The palette of a restyle. Each tone becomes a colour of this ramp, from black to white.
const vec3 RAMP_COLORS[6] = vec3[](
    vec3(0.0, 0.0, 0.0),
    vec3(0.06, 0.06, 0.06),
    vec3(0.18, 0.18, 0.18),
    vec3(0.38, 0.38, 0.38),
    vec3(0.66, 0.66, 0.66),
    vec3(1.0, 1.0, 1.0)
);
// What red and blue add, in so far as they exceed green.
const vec3 RAMP_FROM_RED = vec3(0.7, -0.3, -0.3);
const vec3 RAMP_FROM_BLUE = vec3(-0.11, -0.11, 0.89);

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    unstyledImage(fragColor, fragCoord);
    vec3 given = clamp(fragColor.rgb, 0.0, 1.0), styled = RAMP_COLORS[0];
    float luma = dot(given, vec3(0.3, 0.59, 0.11));
    float tones[6] = float[](0.0, 0.06, 0.18, 0.38, 0.66, 1.0); // @fixed
    for (int stop = 1; stop < 6; stop++) {
        float past = (luma - tones[stop - 1]) / (tones[stop] - tones[stop - 1]);
        styled = mix(styled, RAMP_COLORS[stop], clamp(past, 0.0, 1.0));
    }
    fragColor.rgb = styled + RAMP_FROM_RED * (given.r - given.g) + RAMP_FROM_BLUE * (given.b - given.g);
}
