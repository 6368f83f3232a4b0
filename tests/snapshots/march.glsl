/* A loop that ends early, a helper with an `inout` parameter, and a global. */
float height = 0.7; // @fit

void advance(inout float t, float slant) {
    t += 0.5 * (height - t * slant); // @fit
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    height += iTime;
    float t = 0.0;
    for (int i = 0; i < 100; i++) {
        if (t > 4.0) break;
        advance(t, fragCoord.y / iResolution.y);
    }
    fragColor = vec4(vec3(t / 4.0), 1.0);
}
