// Smoke from an ember, by feedback: each frame carries the last one along a swirling wind, and cools
// it. The picture is frame 24.

uniform vec2 u_resolution;
uniform sampler2D u_doubleBuffer0; // 0.5

const vec2 EMBER = vec2(-0.75, -0.45);        // @fit
const float SIZE = 0.20;                      // @fit
const vec2 WIND = vec2(0.050, 0.045);         // @fit
const float SWIRL = 0.015;                    // @fit
const vec2 KEPT = vec2(0.88, 0.80);           // @fit 0.5..1
const vec3 SMOKE = vec3(0.45, 0.55, 0.45);    // @fit
const vec3 FLAME = vec3(0.75, 0.70, 0.30);    // @fit
const vec3 NIGHT = vec3(0.10, 0.10, 0.10);    // @fit

void main() {
    vec2 uv = gl_FragCoord.xy / u_resolution;
#ifdef DOUBLE_BUFFER_0
    // Red is smoke, and green is heat.
    vec2 p = (2.0 * gl_FragCoord.xy - u_resolution) / u_resolution.y;
    vec2 wind = WIND + SWIRL * sin(4.5 * p.yx + vec2(1.0, 0.0));
    vec2 carried = texture2D(u_doubleBuffer0, uv - 0.5 * wind * u_resolution.y / u_resolution).rg;
    float fuel = exp(-dot(p - EMBER, p - EMBER) / (SIZE * SIZE));
    gl_FragColor = vec4(KEPT * carried + 0.35 * fuel, 0.0, 1.0);
#else
    vec2 air = texture2D(u_doubleBuffer0, uv).rg;
    gl_FragColor = vec4(NIGHT + 1.0 - exp(-air.r * SMOKE - 3.0 * air.g * FLAME), 1.0);
#endif
}
