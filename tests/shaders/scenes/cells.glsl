// Voronoi cells, with the nearest site carried as an int.
const vec2 SITE[6] = vec2[6](
    vec2(0.2, 0.25), vec2(0.55, 0.18), vec2(0.82, 0.4), // @fit
    vec2(0.25, 0.72), vec2(0.5, 0.52), vec2(0.72, 0.8) // @fit
);
const vec3 TINT[6] = vec3[6](
    vec3(0.8, 0.3, 0.25), vec3(0.3, 0.6, 0.75), vec3(0.85, 0.75, 0.3), // @fit
    vec3(0.35, 0.65, 0.35), vec3(0.55, 0.35, 0.7), vec3(0.8, 0.55, 0.6) // @fit
);
const float DOME = 0.9; // @fit

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.xy;
    int nearest = 0;
    float least = 9.0;
    for (int i = 0; i < 6; i++) {
        float d = distance(p, SITE[i]);
        if (d < least) { least = d; nearest = i; }
    }
    fragColor = vec4(TINT[nearest] * (1.0 - DOME * least), 1.0);
}
