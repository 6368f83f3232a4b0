// Two ray-traced balls that cast hard shadows on a floor.
const vec4 BIG = vec4(-0.45, 0.5, 3.0, 0.5); // @fit
const vec4 SMALL = vec4(0.55, 0.3, 2.4, 0.3); // @fit
const vec3 SUN = vec3(0.7, 0.9, -0.35); // @fit
const vec3 CORAL = vec3(0.85, 0.35, 0.3); // @fit
const vec3 TEAL = vec3(0.25, 0.65, 0.7); // @fit
const vec3 FLOOR = vec3(0.75, 0.72, 0.6); // @fit
const float AMBIENT = 0.3; // @fit

float hit(vec3 from, vec3 ray, vec4 ball) {
    vec3 to = ball.xyz - from;
    float along = dot(to, ray), inside = along * along - dot(to, to) + ball.w * ball.w;
    return inside > 0.0 && along > 0.0 ? along - sqrt(inside) : 1e3;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec3 eye = vec3(0.0, 1.3, 0.0), sun = normalize(SUN);
    vec3 ray = normalize(vec3(fragCoord / iResolution.xy - vec2(0.5, 0.9), 1.1));
    float t = ray.y < 0.0 ? -eye.y / ray.y : 500.0;
    vec3 normal = vec3(0.0, 1.0, 0.0), paint = ray.y < 0.0 ? FLOOR : vec3(0.6, 0.75, 0.95);
    float big = hit(eye, ray, BIG), small = hit(eye, ray, SMALL);
    if (big < t) { t = big; normal = (eye + t * ray - BIG.xyz) / BIG.w; paint = CORAL; }
    if (small < t) { t = small; normal = (eye + t * ray - SMALL.xyz) / SMALL.w; paint = TEAL; }
    vec3 p = eye + t * ray;
    bool lit = min(hit(p, sun, BIG), hit(p, sun, SMALL)) > 100.0;
    fragColor = vec4(paint * (AMBIENT + (lit ? 0.7 * max(dot(normal, sun), 0.0) : 0.0)), 1.0);
}
