// Voronoi cells: each point has the colour of the nearest site.
const int COUNT = 2;
// Lengths are in pixels of a picture this size, from its bottom left.
const vec2 SIZE = vec2(300.0, 200.0);
// Farther than this from every site, the background shows.
const float REACH = 200.0;
const vec3 BACKGROUND = vec3(0.9, 0.88, 0.82); // @fit 0..1
// x and y
const vec2 SITE[COUNT] = vec2[COUNT](
    vec2(110.0, 120.0), // @fit
    vec2(190.0, 80.0) // @fit
);
// red, green, blue
const vec3 COLOR[COUNT] = vec3[COUNT](
    vec3(0.85, 0.3, 0.2), // @fit 0..1
    vec3(0.1, 0.35, 0.6) // @fit 0..1
);

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float pixel = max(SIZE.x / iResolution.x, SIZE.y / iResolution.y);
    vec2 p = (fragCoord - 0.5 * iResolution.xy) * pixel + 0.5 * SIZE;
    float sharpness = 1.0 / pixel;
    vec2 nearest = vec2(REACH, 0.0);
    vec3 color = BACKGROUND;
    for (int i = 0; i < COUNT; i++) {
        vec2 d = SITE[i] - p;
        if (dot(d, d) < REACH * REACH) {
            // How far p lies on this site's side of its border with the nearest so far.
            float inside = (dot(nearest, nearest) - dot(d, d)) / (2.0 * distance(nearest, d) + 1e-6);
            color = mix(color, COLOR[i], clamp(0.5 + inside * sharpness, 0.0, 1.0));
            nearest = inside > 0.0 ? d : nearest;
        }
    }
    bool inFrame = all(lessThan(abs(p / SIZE - 0.5), vec2(0.5)));
    fragColor = vec4(inFrame ? color : BACKGROUND, 1.0);
}
