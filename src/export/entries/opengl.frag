void main() {
    outColor = vec4(shade(gl_FragCoord.xy).rgb, 1.0);
}
