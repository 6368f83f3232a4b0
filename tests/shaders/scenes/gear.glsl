// Distance fields joined and cut, with edges smoothed over one pixel.
const vec4 WHEEL = vec4(0.45, 0.52, 0.27, 0.05); // @fit
const vec2 HUB = vec2(0.09, 0.2); // @fit
const vec4 PLATE = vec4(0.62, 0.3, 0.26, 0.14); // @fit
const float CORNER = 0.05; // @fit
const vec3 BRASS = vec3(0.8, 0.62, 0.25); // @fit
const vec3 STEEL = vec3(0.45, 0.52, 0.6); // @fit
const vec3 BACK = vec3(0.12, 0.13, 0.17); // @fit

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.xy, d = p - WHEEL.xy;
    float teeth = clamp(3.0 * sin(9.0 * (atan(d.y, d.x) + HUB.y)), -1.0, 1.0);
    float wheel = max(length(d) - WHEEL.z - 0.5 * WHEEL.w * teeth, HUB.x - length(d));
    float plate = length(max(abs(p - PLATE.xy) - PLATE.zw + CORNER, 0.0)) - CORNER;
    vec2 cover = smoothstep(0.5, -0.5, vec2(plate, wheel) * iResolution.y);
    fragColor = vec4(mix(mix(BACK, STEEL, cover.x), BRASS, cover.y), 1.0);
}
