void fragment() {
    COLOR = vec4(shade(vec2(UV.x, 1.0 - UV.y) * iResolution.xy).rgb, 1.0);
}
