// Translucent ellipses, each as crisp or as soft as it needs to be, painted in order.
const int COUNT = 2;
// Lengths are in pixels of a picture this size, from its bottom left.
const vec2 SIZE = vec2(300.0, 200.0);
const vec3 BACKGROUND = vec3(0.9, 0.88, 0.82); // @fit 0..1
// centre x and y, then from the centre to one tip
const vec4 ELLIPSE[COUNT] = vec4[COUNT](
    vec4(120.0, 110.0, 70.0, 30.0), // @fit
    vec4(190.0, 90.0, -20.0, 60.0) // @fit
);
// from the centre to the side, and the blur of the edge
const vec2 EDGE[COUNT] = vec2[COUNT](
    vec2(45.0, 0.5), // @fit
    vec2(35.0, 12.0) // @fit
);
// red, green, blue, opacity
const vec4 PAINT[COUNT] = vec4[COUNT](
    vec4(0.85, 0.3, 0.2, 0.9), // @fit 0..1
    vec4(0.1, 0.35, 0.6, 0.7) // @fit 0..1
);

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float pixel = max(SIZE.x / iResolution.x, SIZE.y / iResolution.y);
    vec2 p = (fragCoord - 0.5 * iResolution.xy) * pixel + 0.5 * SIZE;
    vec3 color = BACKGROUND;
    for (int i = 0; i < COUNT; i++) {
        vec2 d = p - ELLIPSE[i].xy, axis = ELLIPSE[i].zw, edge = abs(EDGE[i]);
        float reach = length(axis);
        vec2 along = axis * (1.0 / (reach * reach));
        vec2 across = vec2(-axis.y, axis.x) * (1.0 / (reach * edge.x));
        vec2 q = vec2(dot(d, along), dot(d, across));
        float sharpness = 0.5 * min(reach, edge.x) / (1.5 * pixel + edge.y);
        float cover = smoothstep(0.0, 1.0, 0.5 + (1.0 - dot(q, q)) * sharpness);
        color = mix(color, PAINT[i].rgb, cover * PAINT[i].a);
    }
    bool inFrame = all(lessThan(abs(p / SIZE - 0.5), vec2(0.5)));
    fragColor = vec4(inFrame ? color : BACKGROUND, 1.0);
}
