// Bell-shaped splats of light and shade, added up.
const int COUNT = 2;
// Lengths are in pixels of a picture this size, from its bottom left.
const vec2 SIZE = vec2(300.0, 200.0);
const vec3 BACKGROUND = vec3(0.9, 0.88, 0.82); // @fit 0..1
// centre x and y, then from the centre to one tip
const vec4 SPLAT[COUNT] = vec4[COUNT](
    vec4(120.0, 110.0, 70.0, 30.0), // @fit
    vec4(190.0, 90.0, -20.0, 60.0) // @fit
);
// from the centre to the side
const float WIDTH[COUNT] = float[COUNT](
    50.0, // @fit
    40.0 // @fit
);
// red, green and blue added at the centre
const vec3 TINT[COUNT] = vec3[COUNT](
    vec3(0.0, -0.6, -0.6), // @fit
    vec3(-0.8, -0.5, -0.2) // @fit
);

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float pixel = max(SIZE.x / iResolution.x, SIZE.y / iResolution.y);
    vec2 p = (fragCoord - 0.5 * iResolution.xy) * pixel + 0.5 * SIZE;
    vec3 color = BACKGROUND;
    for (int i = 0; i < COUNT; i++) {
        vec2 d = p - SPLAT[i].xy, axis = SPLAT[i].zw;
        float reach = length(axis);
        vec2 along = axis * (1.0 / (reach * reach));
        vec2 across = vec2(-axis.y, axis.x) * (1.0 / (reach * WIDTH[i]));
        vec2 q = vec2(dot(d, along), dot(d, across));
        // Cubed, this is close to a Gaussian, and it ends at the rim.
        float bell = max(1.0 - dot(q, q), 0.0);
        color += TINT[i] * (bell * bell * bell);
    }
    bool inFrame = all(lessThan(abs(p / SIZE - 0.5), vec2(0.5)));
    fragColor = vec4(inFrame ? color : BACKGROUND, 1.0);
}
