// A pixel's weights for the corners of a triangle in clip space. None is negative inside it.
vec3 sf_barycentric(vec3 a, vec3 b, vec3 c, vec3 pixel) {
    return (pixel * mat3(cross(b, c), cross(c, a), cross(a, b))) / dot(a, cross(b, c));
}

// The quad is the triangles abc and dcb. A varying at the pixel is
// a + x * (b - a) + y * (c - a) + z * ((d - c) - (b - a)), which keeps a constant exact.
vec3 sf_place_in_quad(vec3 a, vec3 b, vec3 c, vec3 d) {
    vec2 uv = gl_FragCoord.xy / sf_size;
    if (a == vec3(-1, -1, 1) && b == vec3(1, -1, 1) && c == vec3(-1, 1, 1) && d == vec3(1)) {
        return vec3(uv, max(uv.x + uv.y - 1.0, 0.0));
    }
    vec3 pixel = vec3(2.0 * uv - 1.0, 1.0);
    vec3 first = sf_barycentric(a, b, c, pixel), second = sf_barycentric(d, c, b, pixel);
    bool in_first = min(first.x, min(first.y, first.z)) >= 0.0;
    // The triangles overlap a little, so that rounding leaves no crack between them.
    if (!in_first && !(min(second.x + 1e-5, min(second.y, second.z)) >= 0.0)) discard;
    vec4 weights = in_first ? vec4(first, 0) : vec4(0, second.zyx);
    return vec3(weights.yz + weights.w, weights.w) / dot(weights, vec4(1));
}
