// Green marble with gold veins: straight bands, bent by turbulence.

const vec3 DEEP = vec3(0.20, 0.14, 0.22);    // @fit
const vec3 CLOUD = vec3(0.48, 0.40, 0.52);   // @fit
const vec3 VEIN = vec3(0.75, 0.80, 0.90);    // @fit
const vec3 THREAD = vec3(0.85, 0.65, 0.65);  // @fit

const vec2 VEIN_DIRECTION = vec2(1.75, 1.8); // @fit
const float VEIN_PHASE = 0.48;               // @fit
const float VEIN_WIDTH = 0.105;              // @fit
const float TURBULENCE = 2.8;                // @fit
const float ROUGHNESS = 0.46;                // @fit
const float HALO = 0.38;                     // @fit
const float CLOUDINESS = 0.58;               // @fit
const float THREAD_WIDTH = 0.035;            // @fit
const float THREAD_STRENGTH = 0.35;          // @fit

// Whole-number arithmetic gives the same noise on every device, which a sine hash does not.
float hash(vec2 cell) {
    uvec2 q = uvec2(ivec2(cell) + 4096);
    uint h = q.x * 0x9e3779b1u ^ q.y * 0x85ebca6bu;
    h = (h ^ (h >> 15)) * 0x2c1b3c6du;
    h = (h ^ (h >> 12)) * 0x297a2d39u;
    return float(h >> 8) / 16777216.0;
}

float noise(vec2 p) {
    vec2 cell = floor(p);
    vec2 t = smoothstep(0.0, 1.0, p - cell);
    float below = mix(hash(cell), hash(cell + vec2(1, 0)), t.x);
    float above = mix(hash(cell + vec2(0, 1)), hash(cell + vec2(1, 1)), t.x);
    return mix(below, above, t.y);
}

float turbulence(vec2 p) {
    float sum = 0.0;
    float weight = 0.6;
    for (int octave = 0; octave < 5; octave++) {
        sum += weight * (noise(p) - 0.5);
        p = mat2(1.6, 1.2, -1.2, 1.6) * p + 5.2;
        weight *= ROUGHNESS;
    }
    return sum;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (2.0 * fragCoord - iResolution.xy) / iResolution.y;
    float bend = turbulence(p * 1.4);
    float cloud = turbulence(p * 1.9 + 11.0 + bend);

    float fromVein = abs(sin(dot(p, VEIN_DIRECTION) + VEIN_PHASE + TURBULENCE * bend));
    float paleness = CLOUDINESS * (cloud + 0.3) + HALO * exp(-3.0 * fromVein);

    vec3 color = mix(DEEP, CLOUD, paleness);
    color = mix(color, THREAD, THREAD_STRENGTH * exp(-abs(cloud - 0.1) / THREAD_WIDTH));
    color = mix(color, VEIN, exp(-fromVein / VEIN_WIDTH));
    fragColor = vec4(color, 1.0);
}
