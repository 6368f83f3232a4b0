// Whole-number arithmetic gives the same noise on every device, which a sine hash does not.
vec3 hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 0x9e3779b1u ^ q.y * 0x85ebca6bu;
    h = (h ^ (h >> 15)) * 0x2c1b3c6du;
    h = (h ^ (h >> 12)) * 0x297a2d39u;
    return vec3(uvec3(h >> 22, h >> 12, h >> 2) & 1023u) / 1024.0 - 0.5;
}

// From -0.5 to 0.5.
float noise(vec2 p) {
    vec2 cell = floor(p);
    vec2 t = smoothstep(0.0, 1.0, p - cell);
    float below = mix(hash(cell).x, hash(cell + vec2(1, 0)).x, t.x);
    float above = mix(hash(cell + vec2(0, 1)).x, hash(cell + vec2(1, 1)).x, t.x);
    return mix(below, above, t.y);
}
