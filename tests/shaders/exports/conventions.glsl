// Where languages disagree: y direction, the sign of mod and %, matrix order, and built-in names.

const mat2 SHEAR = mat2(1.0, 0.4, -0.1, 0.8);

float lerp(float frac, float TIME) { return frac * TIME; }
vec2 lerp(vec2 float2, float let) { return float2 * let; }

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (fragCoord - 0.5 * iResolution.xy) / iResolution.y;
    mat2 turn = mat2(cos(iTime), sin(iTime), -sin(iTime), cos(iTime));
    vec2 q = (SHEAR * turn) * p + p * SHEAR;
    q *= turn;
    mat3 columns = mat3(vec3(q, 0.1), vec3(0.2, p), vec3(0.3));

    vec3 color = vec3(mod(q, 0.37), columns[1][2] + transpose(columns)[0].y);
    color += 0.2 * vec3(lessThan(p.xyx, vec3(-0.1, 0.2, 0.3)));
    color.r += 4.0 * dFdy(lerp(p.y, 2.0));
    color.g += 0.1 * sign(lerp(p, 0.5).x) + 0.1 * asinh(p.y) + 0.02 * atan(p.y, p.x);
    color.b += 0.05 * float((int(fragCoord.x) - 9) % 4) + 0.1 * float(uint(fragCoord.y) * 0x9e3779b1u >> 30);
    color.b += isinf(exp(900.0 * sign(p.x))) || any(isnan(p)) ? 0.1 : 0.2;
    fragColor = vec4(mix(color, color.gbr, greaterThan(p.xyy, vec3(0.3))), 0.25);
}
