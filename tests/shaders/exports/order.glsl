// Side effects whose order a careless translation would change.

float tally = 0.1;

float count(float by) { tally += by; return tally; }
void swap(inout float a, inout float b) { float kept = a; a = b; b = kept; }
float halved(float x) { x *= 0.5; return x; }
void split(float x, out float whole, out float rest) { whole = floor(x); rest += x - whole; }

float pick(int n) {
    float sum;
    switch (n) {
        case 0: sum += 0.1;
        case 1:
        case 2: sum += 0.2; break;
        case 3: return 0.7;
        default: sum = 0.05;
    }
    return sum;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = fragCoord / iResolution.xy;
    float a = p.x, b = p.y, whole, rest;
    float before = tally - count(0.1) + tally * count(a);
    swap(a, b);
    split(halved(a) * 5.0, whole, rest);
    float mixed = a + (a *= 0.5) + b++ + b;
    if (p.x > 0.5 && count(0.2) > 0.0 || count(0.05) < 0.0) mixed -= 0.3;

    int turns = 0;
    do {
        if (++turns == 2) continue;
        rest += 0.05;
    } while (float(turns) < 5.0 * p.y);
    for (int i = 0, j = 6; i < j; i++, j--) {
        float fresh;
        if (i == 1) continue;
        fresh += 0.02;
        whole += fresh;
    }
    for (float t = 0.0; t++ < 3.0 * p.x;) before += 0.05;

    fragColor = vec4(before + pick(int(p.y * 5.0)), 0.2 * mixed + 0.1 * tally, 0.5 * rest + 0.1 * whole, 1.0) * 0.6;
}
