// Metaballs found by marching, shaded in flat bands.
const vec4 BODY = vec4(-0.15, -0.2, 0.1, 0.55); // @fit
const vec4 HEAD = vec4(0.35, 0.45, -0.1, 0.33); // @fit
const float MELT = 0.12; // @fit
const vec3 LAMP = vec3(-0.5, 0.6, -0.7); // @fit
const vec3 SKIN = vec3(0.4, 0.75, 0.45); // @fit
const vec3 WALL = vec3(0.85, 0.75, 0.65); // @fit

float field(vec3 p) {
    float a = length(p - BODY.xyz) - BODY.w, b = length(p - HEAD.xyz) - HEAD.w;
    return 0.5 * (a + b - sqrt((a - b) * (a - b) + MELT * MELT));
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 p = vec3(2.0 * fragCoord / iResolution.xy - 1.0, -1.2);
    fragColor = vec4(WALL, 1.0);
    for (int i = 0; i < 40 && p.z < 1.2; i++) {
        float d = field(p);
        if (d < 0.002) {
            float light = (field(p + 0.01 * normalize(LAMP)) - d) / 0.01;
            fragColor.rgb = SKIN * (0.45 + 0.2 * floor(3.0 * max(light, 0.0)));
            return;
        }
        p.z += d;
    }
}
