// A colour grade of the picture in iChannel0. It looks at one pixel's colour and nothing else, so
// the fitted grade can be exported as a .cube look-up table.

const vec3 LIFT = vec3(0.05, 0.05, 0.05);            // @fit
const vec3 GAMMA = vec3(1.0, 1.0, 1.0);              // @fit
const vec3 GAIN = vec3(1.0, 1.0, 1.0);               // @fit
const vec3 SHADOW_TINT = vec3(0.03, -0.02, -0.02);   // @fit
const vec3 HIGHLIGHT_TINT = vec3(-0.02, 0.01, 0.04); // @fit
const float CONTRAST = 0.1;                          // @fit
const float SATURATION = 1.1;                        // @fit

vec3 grade(vec3 color) {
    color = pow(max(color, 0.0001), 1.0 / GAMMA);
    color = mix(color, smoothstep(0.0, 1.0, color), CONTRAST);

    float luma = dot(color, vec3(0.2126, 0.7152, 0.0722));
    color = mix(vec3(luma), color, SATURATION);
    color += SHADOW_TINT * (1.0 - luma) * (1.0 - luma) + HIGHLIGHT_TINT * luma * luma;
    return mix(LIFT, GAIN, color);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 color = texture(iChannel0, fragCoord / iResolution.xy).rgb;
    fragColor = vec4(grade(color), 1.0);
}
