// Thin lines, two pixels wide at 256: axes and two curves.
const vec2 ORIGIN = vec2(0.2, 0.35); // @fit
const vec3 WAVE = vec3(0.2, 8.0, 0.5); // @fit
const vec3 ARC = vec3(0.6, 1.4, 0.85); // @fit
const float WIDTH = 0.004; // @fit
const vec3 INK = vec3(0.2, 0.35, 0.8); // @fit
const vec3 PEN = vec3(0.8, 0.25, 0.2); // @fit

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.xy, q = p - ORIGIN;
    vec3 color = min(abs(q.x + 0.02 * q.y), abs(q.y - 0.02 * q.x)) < WIDTH ? vec3(0.3) : vec3(0.96);
    color = mix(color, INK, step(abs(q.y - WAVE.x * sin(WAVE.y * q.x + WAVE.z)), 1.5 * WIDTH));
    color = mix(color, PEN, step(abs(p.y - ARC.z + ARC.y * (p.x - ARC.x) * (p.x - ARC.x)), WIDTH));
    fragColor = vec4(color, 1.0);
}
