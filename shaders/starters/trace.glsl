// Flat art as outlines and paints, from the bottom layer up.
// Lengths are in pixels of a picture this size, from its top left, as in SVG.
const vec2 SIZE = vec2(300.0, 200.0);
const vec4 BACKGROUND = vec4(0.9, 0.88, 0.82, 1.0); // @fit 0..1
const int STEPS = 8;
// A shape is some contours and then some paints. Each step takes the next row of NUMBER.
//   1, 2, 3  line, quadratic, cubic: its start and handles. It ends where the next one starts
//   0        closes that path, which is a hole if it runs anticlockwise
//   4, 5, 6  stroked line, quadratic, cubic: all its points, width
//   7, 8, 9  circle: centre, radius; ellipse: centre, radii, angle; box: two corners, radius. Negative, a hole
//   10       fills with the next COLOR
//   11, 12   fills with a gradient of the next two. Linear: start, end; radial: centre, one radius as a vector, squash, core
const float VERB[] = float[](
    7., 10., // shape 1
    1., 3., 1., 0., -7., 11. // shape 2
);
const float NUMBER[] = float[](
    // shape 1
    100.0, 100.0, 60.0, // @fit circle
    // shape 2
    200.0, 30.0, // @fit line
    280.0, 160.0, 240.0, 190.0, 170.0, 190.0, // @fit cubic
    130.0, 160.0, // @fit line
    205.0, 125.0, 20.0, // @fit circle
    200.0, 30.0, 200.0, 180.0 // @fit linear
);
const vec4 COLOR[] = vec4[](
    vec4(0.85, 0.3, 0.2, 1.0), // @fit 0..1 shape 1
    vec4(0.1, 0.35, 0.6, 1.0), // @fit 0..1 shape 2
    vec4(0.2, 0.7, 0.6, 1.0) // @fit 0..1 shape 2
);

vec2 point(int at) {
    return vec2(NUMBER[at], NUMBER[at + 1]);
}

// What the line from a to b adds to the winding of the pixel at the origin: the exact area on its right.
float swept(vec2 a, vec2 b) {
    vec2 y = clamp(vec2(a.y, b.y), -0.5, 0.5);
    vec2 x = 0.5 - mix(vec2(a.x), vec2(b.x), clamp((y - a.y) / (b.y == a.y ? 1.0 : b.y - a.y), 0.0, 1.0));
    float low = min(x.x, x.y) - 0.005, high = max(x.x, x.y) + 0.005;
    vec2 inside = clamp(vec2(low, high), 0.0, 1.0);
    float area = 0.5 * (inside.y - inside.x) * (inside.y + inside.x) + max(high - max(low, 1.0), 0.0);
    return (y.x - y.y) * area / (high - low);
}

// A Bézier curve, seen from the origin: what it adds to the winding, and how near it comes.
vec2 curve(int degree, vec2 a, vec2 b, vec2 c, vec2 d, float reach) {
    if (degree == 1) { b = mix(a, d, 1.0 / 3.0); c = mix(d, a, 1.0 / 3.0); }
    if (degree == 2) { c = mix(b, d, 1.0 / 3.0); b = mix(b, a, 1.0 / 3.0); }
    vec2 gap = max(min(min(a, b), min(c, d)), -max(max(a, b), max(c, d)));
    // From outside its box, a curve winds as its chord does.
    if (max(gap.x, gap.y) > reach) return vec2(swept(a, d), reach);
    int chords = 1 + int(4.0 * sqrt(max(length(a - 2.0 * b + c), length(b - 2.0 * c + d))));
    vec2 from = a, result = vec2(0.0, reach);
    for (int i = 1; i <= chords; i++) {
        float t = float(i) / float(chords), s = 1.0 - t;
        vec2 to = s * s * (s * a + 3.0 * t * b) + t * t * (3.0 * s * c + t * d), along = to - from;
        float away = length(from + along * clamp(-dot(from, along) / (dot(along, along) + 1e-9), 0.0, 1.0));
        result = vec2(result.x + swept(from, to), min(result.y, away));
        from = to;
    }
    return result;
}

// The signed distance to a circle, an ellipse or a box.
float solid(int verb, int at, vec2 p) {
    vec2 d = p - point(at), size = point(at + 2);
    if (verb == 7) return length(d) - size.x;
    float last = NUMBER[at + 4];
    if (verb == 8) {
        vec2 q = d * mat2(cos(last), sin(last), -sin(last), cos(last)) / size + 1e-6;
        return (length(q) - 1.0) * length(q) / length(q / size);
    }
    vec2 q = max(-d, p - size) + max(last, 0.0);
    return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0) - max(last, 0.0);
}

// How far a gradient has gone from its first color to its second.
float ramp(int verb, int at, vec2 p) {
    vec2 d = p - point(at), axis = point(at + 2) - (verb == 11 ? point(at) : vec2(0.0));
    vec2 q = vec2(dot(d, axis), dot(d, vec2(-axis.y, axis.x))) / dot(axis, axis);
    if (verb == 11) return q.x;
    return (length(q * vec2(1.0, NUMBER[at + 4])) - NUMBER[at + 5]) / (1.0 - NUMBER[at + 5]);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float zoom = min(iResolution.x / SIZE.x, iResolution.y / SIZE.y);
    vec2 p = (fragCoord - 0.5 * iResolution.xy) * vec2(1.0, -1.0) / zoom + 0.5 * SIZE;
    vec4 background = vec4(BACKGROUND.rgb, 1.0) * BACKGROUND.a, color = background;
    float winding = 0.0, stroked = 0.0;
    int at = 0, first = 0, ink = 0;
    for (int i = 0; i < STEPS; i++) {
        int verb = abs(int(VERB[i])), next = abs(int(VERB[min(i + 1, STEPS - 1)]));
        if (verb >= 10) {
            vec4 paint = verb == 10 ? COLOR[ink] : mix(COLOR[ink], COLOR[ink + 1], clamp(ramp(verb, at, p), 0.0, 1.0));
            color = mix(color, vec4(paint.rgb, 1.0), paint.a * min(abs(winding) + stroked, 1.0));
            if (next < 10) winding = stroked = 0.0;
            at += verb == 10 ? 0 : 2 * verb - 18;
            ink += verb == 10 ? 1 : 2;
        } else if (verb >= 7) {
            winding += sign(VERB[i]) * clamp(0.5 - solid(verb, at, p) * zoom, 0.0, 1.0);
            at += verb == 7 ? 3 : 5;
        } else if (verb >= 1) {
            int degree = verb > 3 ? verb - 3 : verb, end = at + 2 * degree;
            float radius = verb > 3 ? 0.5 * NUMBER[end + 2] * zoom : 0.0;
            vec2 a = point(at), b = point(at + 2), c = point(min(at + 4, end)), d = point(next == 0 ? first : end);
            vec2 seen = curve(degree, (a - p) * zoom, (b - p) * zoom, (c - p) * zoom, (d - p) * zoom, radius + 1.0);
            if (verb > 3) stroked = max(stroked, clamp(0.5 + radius - seen.y, 0.0, min(2.0 * radius, 1.0)));
            else winding += seen.x;
            at = verb > 3 ? end + 3 : end;
        }
        if (verb == 0 || verb > 3) first = at;
    }
    bool inFrame = all(lessThan(abs(p / SIZE - 0.5), vec2(0.5)));
    fragColor = inFrame ? color : background;
}
