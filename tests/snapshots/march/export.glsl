// A loop that ends early, a helper with an `inout` parameter, and a global.

uniform float u_height; // = 0.7
uniform float u_advance_5; // = 0.5

float height = 0.0;

void advance(inout float t, float slant) {
    t += u_advance_5 * (height - t * slant);
}

void mainImage_2(inout vec4 fragColor, vec2 fragCoord) {
    fragColor = vec4(0.0);
    height += iTime;
    float t = 0.0;
    for (int i = 0; i < 100; i += 1) {
        if (t > 4.0) {
            break;
        }
        advance(t, fragCoord.y / iResolution.y);
    }
    fragColor = vec4(vec3(t / 4.0), 1.0);
}

vec4 shade(vec2 fragCoord) {
    vec4 colour = vec4(0.0);
    height = u_height;
    mainImage_2(colour, fragCoord);
    return colour;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    fragColor = vec4(shade(fragCoord).rgb, 1.0);
}
