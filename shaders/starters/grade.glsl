// A colour grade of the picture in iChannel0. It looks at one pixel's colour and nothing else, so
// `shaderfit export --to cube` makes it a look-up table.

// Exposure is in stops. Temperature goes from blue to amber, and tint from green to magenta.
const float EXPOSURE = 0.0; // @fit -6..4
const float TEMPERATURE = 0.0; // @fit -2..2
const float TINT = 0.0; // @fit -2..2
const float ROLL_OFF = 0.0; // @fit 0..4
const float GAMMA = 1.0; // @fit 0.4..2.8
const float CONTRAST = 0.0; // @fit -1..1.5
const float SATURATION = 1.0; // @fit 0..2.5
const float VIBRANCE = 0.0; // @fit -1..1

// What each tone gains, at nine points from black to white: all channels, then each by itself.
const float CURVE[9] = float[](0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0); // @fit
const float RED_CURVE[9] = float[](0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0); // @fit
const float GREEN_CURVE[9] = float[](0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0); // @fit
const float BLUE_CURVE[9] = float[](0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0); // @fit

// The colour wheels: what each range of tones gains.
const vec3 SHADOWS = vec3(0.0, 0.0, 0.0); // @fit
const vec3 MIDTONES = vec3(0.0, 0.0, 0.0); // @fit
const vec3 HIGHLIGHTS = vec3(0.0, 0.0, 0.0); // @fit

// The channel mixer: how much of the next channel, and of the one after, is in each. Greys stay.
const vec3 MIX_NEXT = vec3(0.0, 0.0, 0.0); // @fit
const vec3 MIX_LAST = vec3(0.0, 0.0, 0.0); // @fit

// What those controls cannot do, as the terms of a cubic in red, green and blue.
const vec3 CORRECTION[20] = vec3[](
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0), // @fit
    vec3(0.0, 0.0, 0.0), vec3(0.0, 0.0, 0.0) // @fit
);

vec3 point(int i) {
    return CURVE[i] + vec3(RED_CURVE[i], GREEN_CURVE[i], BLUE_CURVE[i]);
}

vec3 slope(int i) {
    int before = max(i - 1, 0), after = min(i + 1, 8);
    return (point(after) - point(before)) / float(after - before);
}

// A Catmull-Rom spline through the points.
vec3 curves(vec3 color) {
    vec3 gain = point(0);
    for (int i = 0; i < 8; i++) {
        vec3 t = clamp(8.0 * color - float(i), 0.0, 1.0), s = 1.0 - t;
        gain += (point(i + 1) - point(i)) * t * t * (3.0 - 2.0 * t);
        gain += s * t * (s * slope(i) - t * slope(i + 1));
    }
    return color + gain;
}

vec3 correction(vec3 color) {
    vec3 x = 2.0 * clamp(color, 0.0, 1.0) - 1.0;
    float r = x.r, g = x.g, b = x.b;
    return CORRECTION[0] + CORRECTION[1] * r + CORRECTION[2] * g
        + CORRECTION[3] * b + CORRECTION[4] * r * r + CORRECTION[5] * r * g
        + CORRECTION[6] * r * b + CORRECTION[7] * g * g + CORRECTION[8] * g * b
        + CORRECTION[9] * b * b + CORRECTION[10] * r * r * r + CORRECTION[11] * r * r * g
        + CORRECTION[12] * r * r * b + CORRECTION[13] * r * g * g + CORRECTION[14] * r * g * b
        + CORRECTION[15] * r * b * b + CORRECTION[16] * g * g * g + CORRECTION[17] * g * g * b
        + CORRECTION[18] * g * b * b + CORRECTION[19] * b * b * b;
}

vec3 grade(vec3 given) {
    vec3 stops = EXPOSURE + TEMPERATURE * vec3(0.5, 0.0, -0.5) + TINT * vec3(0.25, -0.25, 0.25);
    vec3 color = given * exp2(stops / 2.2);
    color += MIX_NEXT * (color.gbr - color) + MIX_LAST * (color.brg - color);
    color = max(color, 0.00001);
    color = min(color * (1.0 + ROLL_OFF) / (1.0 + ROLL_OFF * color), 1.0);
    color = pow(color, vec3(1.0 / GAMMA));
    color = curves(mix(color, smoothstep(0.0, 1.0, color), CONTRAST));

    float luma = dot(color, vec3(0.2126, 0.7152, 0.0722)), dark = 1.0 - luma;
    float chroma = max(color.r, max(color.g, color.b)) - min(color.r, min(color.g, color.b));
    color = mix(vec3(luma), color, SATURATION + VIBRANCE * (1.0 - chroma));
    color += SHADOWS * dark * dark + MIDTONES * 2.0 * dark * luma + HIGHLIGHTS * luma * luma;
    return color + correction(given);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec4 given = texture(iChannel0, fragCoord / iResolution.xy);
    fragColor = vec4(grade(given.rgb), given.a);
}
