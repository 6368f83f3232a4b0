// A smooth mesh gradient: each point blends the colour stops that reach it.
const int COUNT = 2;
// Lengths are in pixels of a picture this size, from its bottom left.
const vec2 SIZE = vec2(300.0, 200.0);
const vec3 BACKGROUND = vec3(0.9, 0.88, 0.82); // @fit 0..1
// x, y and reach
const vec3 STOP[COUNT] = vec3[COUNT](
    vec3(70.0, 150.0, 260.0), // @fit
    vec3(240.0, 40.0, 240.0) // @fit
);
// red, green, blue
const vec3 COLOR[COUNT] = vec3[COUNT](
    vec3(0.85, 0.3, 0.2), // @fit 0..1
    vec3(0.1, 0.35, 0.6) // @fit 0..1
);

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float pixel = max(SIZE.x / iResolution.x, SIZE.y / iResolution.y);
    vec2 p = (fragCoord - 0.5 * iResolution.xy) * pixel + 0.5 * SIZE;
    vec4 blend = 0.05 * vec4(BACKGROUND, 1.0);
    for (int i = 0; i < COUNT; i++) {
        vec2 q = (p - STOP[i].xy) * (1.0 / STOP[i].z);
        float bell = max(1.0 - dot(q, q), 0.0);
        blend += vec4(COLOR[i], 1.0) * (bell * bell * bell);
    }
    bool inFrame = all(lessThan(abs(p / SIZE - 0.5), vec2(0.5)));
    fragColor = vec4(inFrame ? blend.rgb / blend.a : BACKGROUND, 1.0);
}
