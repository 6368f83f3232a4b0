// Curved brush strokes with round ends, painted in order.
const int COUNT = 2;
// Lengths are in pixels of a picture this size, from its bottom left.
const vec2 SIZE = vec2(300.0, 200.0);
const vec3 BACKGROUND = vec3(0.9, 0.88, 0.82); // @fit 0..1
// middle x and y, then from the middle towards one end
const vec4 STROKE[COUNT] = vec4[COUNT](
    vec4(120.0, 110.0, 70.0, 30.0), // @fit
    vec4(190.0, 90.0, -20.0, 60.0) // @fit
);
// the brush's radius, and how far the ends bend to the left
const vec2 BRUSH[COUNT] = vec2[COUNT](
    vec2(9.0, 20.0), // @fit
    vec2(4.0, -15.0) // @fit
);
// red, green, blue, opacity
const vec4 PAINT[COUNT] = vec4[COUNT](
    vec4(0.85, 0.3, 0.2, 0.9), // @fit 0..1
    vec4(0.1, 0.35, 0.6, 0.7) // @fit 0..1
);

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float pixel = max(SIZE.x / iResolution.x, SIZE.y / iResolution.y);
    vec2 p = (fragCoord - 0.5 * iResolution.xy) * pixel + 0.5 * SIZE;
    float sharpness = 1.0 / pixel;
    vec3 color = BACKGROUND;
    for (int i = 0; i < COUNT; i++) {
        vec2 d = p - STROKE[i].xy, axis = STROKE[i].zw;
        float reach = length(axis);
        vec2 along = axis * (1.0 / reach);
        float u = dot(d, along), v = dot(d, vec2(-along.y, along.x));
        float spine = min(abs(u), reach);
        vec2 away = vec2(max(abs(u) - reach, 0.0), v - spine * spine * (BRUSH[i].y / (reach * reach)));
        float cover = clamp(0.5 + (BRUSH[i].x - length(away)) * sharpness, 0.0, 1.0);
        color = mix(color, PAINT[i].rgb, cover * PAINT[i].a);
    }
    bool inFrame = all(lessThan(abs(p / SIZE - 0.5), vec2(0.5)));
    fragColor = vec4(inFrame ? color : BACKGROUND, 1.0);
}
