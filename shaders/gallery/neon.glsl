// A neon sign with a bloom, in three passes as glslViewer runs them: the tubes, their light blurred
// across, and that blurred up and down over a wall.

uniform vec2 u_resolution;
uniform sampler2D u_buffer0;
uniform sampler2D u_buffer1; // 0.25

const vec3 RING = vec3(-0.40, 0.05, 0.42);         // @fit
const vec3 TRIANGLE = vec3(0.52, -0.20, 0.22);     // @fit
const float TUBE = 0.035;                          // @fit
const vec3 RING_COLOR = vec3(0.85, 0.55, 0.25);    // @fit
const vec3 TRIANGLE_COLOR = vec3(0.35, 0.8, 0.45); // @fit
const vec3 WALL = vec3(0.10, 0.10, 0.10);          // @fit
const float SPREAD = 0.014;                        // @fit 0.005..0.04
const float GLOW = 1.2;                            // @fit 0..6

vec3 blurred(sampler2D light, vec2 uv, vec2 along) {
    vec3 sum = vec3(0.0);
    for (int i = -6; i <= 6; i++) {
        float away = float(i);
        sum += exp(-away * away / 14.0) * texture2D(light, uv + away * SPREAD * along).rgb;
    }
    return sum / 6.54;
}

void main() {
    vec2 uv = gl_FragCoord.xy / u_resolution;
#if defined(BUFFER_0)
    vec2 p = (2.0 * gl_FragCoord.xy - u_resolution) / u_resolution.y;
    vec2 q = p - TRIANGLE.xy;
    float ring = length(p - RING.xy) - RING.z;
    float triangle = max(-q.y, 0.866 * abs(q.x) + 0.5 * q.y) - TRIANGLE.z;
    vec2 lit = 1.0 - smoothstep(-0.01, 0.01, abs(vec2(ring, triangle)) - TUBE);
    gl_FragColor = vec4(lit.x * RING_COLOR + lit.y * TRIANGLE_COLOR, 1.0);
#elif defined(BUFFER_1)
    gl_FragColor = vec4(blurred(u_buffer0, uv, vec2(u_resolution.y / u_resolution.x, 0.0)), 1.0);
#else
    vec3 tubes = texture2D(u_buffer0, uv).rgb;
    vec3 bloom = GLOW * blurred(u_buffer1, uv, vec2(0.0, 1.0));
    gl_FragColor = vec4(WALL + 1.0 - exp(-3.0 * tubes - bloom), 1.0);
#endif
}
