// A turned grid of dots that grow across the picture.
const vec2 SCREEN = vec2(6.0, 0.4); // @fit
const vec3 DOT = vec3(0.14, 0.2, 0.1); // @fit
const vec3 PAPER = vec3(0.9, 0.86, 0.75); // @fit
const vec3 INK = vec3(0.7, 0.18, 0.4); // @fit

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.xy;
    float c = cos(SCREEN.y), s = sin(SCREEN.y);
    vec2 cell = fract(mat2(c, s, -s, c) * (p - 0.5) * SCREEN.x) - 0.5;
    fragColor = vec4(length(cell) < DOT.x + dot(DOT.yz, p) ? INK : PAPER, 1.0);
}
