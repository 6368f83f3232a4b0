// A hard edge, and a colour.
const vec2 CENTRE = vec2(0.45, 0.55); // @fit 0..1
const vec3 COLOR = vec3(0.9, 0.4, 0.2); // @fit

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 offset = fragCoord / iResolution.y - CENTRE;
    fragColor = vec4(COLOR * step(dot(offset, offset), 0.09), 1.0);
}
