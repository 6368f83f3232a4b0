void mainImage(out vec4 colour, in vec2 pixel) {
    vec2 p = (2.0 * pixel - iResolution.xy) / iResolution.y;
    vec3 col = mix(vec3(1.0, 0.5, 0.2), vec3(0.2, 0.2, 0.6), smoothstep(-0.6, 0.9, p.y));
    float sun = length(p - vec2(0.2, 0.2)) - 0.3;
    col = mix(col, vec3(1.0, 1.0, 0.5), 1.0 - smoothstep(0.0, 0.01, sun));
    float hill = -0.5 + 0.1 * sin(p.x * 4.0 - 0.4);
    col = mix(vec3(0.1, 0.1, 0.1), col, smoothstep(0.0, 0.01, p.y - hill));
    colour = vec4(clamp(col, 0.0, 1.0), 1.0);
}
