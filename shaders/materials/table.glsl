// A worn table top: streaks of grain, dark pores, and patches where the varnish shines.

#include "noise.glsl"

const vec3 PALE = vec3(0.75, 0.68, 0.55); // @fit 0..1
const vec3 DARK = vec3(0.40, 0.35, 0.30); // @fit 0..1
const float ANGLE = 0.3;                  // @fit -1.6..1.6
const float STREAKS = 20.0;               // @fit 5..120
const float STRETCH = 5.0;                // @fit 1..30
const float CONTRAST = 0.6;               // @fit 0..2
const float FIBRES = 0.2;                 // @fit 0..2
const float PATCHES = 0.4;                // @fit 0..2
const float PORES = 0.2;                  // @fit 0..2
const float GRIT = 0.05;                  // @fit 0..1

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = mat2(cos(ANGLE), -sin(ANGLE), sin(ANGLE), cos(ANGLE)) * fragCoord / iResolution.y;
    vec2 q = STREAKS * vec2(p.x / STRETCH, p.y);
    float pale = 0.5 + CONTRAST * noise(q) + FIBRES * noise(2.7 * q + 9.0);
    pale += PATCHES * (noise(p * vec2(3.0, 7.0)) + 0.5 * noise(p * vec2(7.0, 17.0)));
    pale -= PORES * smoothstep(0.3, 0.5, noise(4.0 * q + 40.0));
    pale += GRIT * noise(0.7 * fragCoord);
    fragColor = vec4(mix(DARK, PALE, pale), 1.0);
}
