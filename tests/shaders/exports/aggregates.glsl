// Arrays, structs, tables of wires and textures.

struct Disc { vec2 centre; float radii[2]; };

const vec3 PALETTE[3] = vec3[](vec3(0.9, 0.2, 0.1), vec3(0.1, 0.6, 0.3), vec3(0.2, 0.3, 0.8));
const int ORDER[3] = int[](2, 0, 1);

float[2] around(float radius) { return float[](radius - 0.1, radius); }
vec3 read(sampler2D picture, vec2 uv) { return texture(picture, uv).rgb; }

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.xy;
    Disc discs[2] = Disc[](Disc(vec2(0.3, 0.3), around(0.25)), Disc(vec2(0.7, 0.6), float[](0.1, 0.3)));
    if (p.y > 0.8) discs[1] = Disc(p.yx, around(0.6));

    vec3 color = 0.5 * read(iChannel0, p) + 0.2 * texelFetch(iChannel0, ivec2(p * iChannelResolution[0].xy), 0).bgr;
    for (int i = 0; i < 2; i++) {
        float away = distance(p, discs[i].centre);
        if (away > discs[i].radii[0] && away < discs[i].radii[1]) color = PALETTE[ORDER[i]];
    }
    fragColor = vec4(color, 1.0);
}
