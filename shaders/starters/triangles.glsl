// Translucent triangles, painted in order.
const int COUNT = 2;
// Lengths are in pixels of a picture this size, from its bottom left.
const vec2 SIZE = vec2(300.0, 200.0);
const vec3 BACKGROUND = vec3(0.9, 0.88, 0.82); // @fit 0..1
// x and y of two corners
const vec4 BASE[COUNT] = vec4[COUNT](
    vec4(40.0, 40.0, 190.0, 60.0), // @fit
    vec4(130.0, 30.0, 270.0, 90.0) // @fit
);
// x and y of the third
const vec2 APEX[COUNT] = vec2[COUNT](
    vec2(100.0, 170.0), // @fit
    vec2(170.0, 160.0) // @fit
);
// red, green, blue, opacity
const vec4 PAINT[COUNT] = vec4[COUNT](
    vec4(0.85, 0.3, 0.2, 0.9), // @fit 0..1
    vec4(0.1, 0.35, 0.6, 0.7) // @fit 0..1
);

// How much of the pixel at p the side from a to b cuts off.
float cut(vec2 p, vec2 a, vec2 b, float sharpness) {
    vec2 side = b - a;
    vec2 outward = vec2(side.y, -side.x) * (sharpness / (length(side) + 1e-6));
    return max(dot(p, outward) + (0.5 - dot(a, outward)), 0.0);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float pixel = max(SIZE.x / iResolution.x, SIZE.y / iResolution.y);
    vec2 p = (fragCoord - 0.5 * iResolution.xy) * pixel + 0.5 * SIZE;
    float sharpness = 1.0 / pixel;
    vec3 color = BACKGROUND;
    for (int i = 0; i < COUNT; i++) {
        vec2 a = BASE[i].xy, b = BASE[i].zw, c = APEX[i];
        bool clockwise = (b.x - a.x) * (c.y - a.y) < (b.y - a.y) * (c.x - a.x);
        float s = clockwise ? -sharpness : sharpness;
        float cover = max(1.0 - cut(p, a, b, s) - cut(p, b, c, s) - cut(p, c, a, s), 0.0);
        color = mix(color, PAINT[i].rgb, cover * PAINT[i].a);
    }
    bool inFrame = all(lessThan(abs(p / SIZE - 0.5), vec2(0.5)));
    fragColor = vec4(inFrame ? color : BACKGROUND, 1.0);
}
