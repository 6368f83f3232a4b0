// The cell around a point: the way from its centre, the distance to its rim, and its own numbers.
struct Cell {
    vec2 offset;
    float depth;
    vec3 own;
};

// Corners are the rounder the lower `sharpness` is.
Cell cellAt(vec2 uv, mat2 grid, float disorder, float sharpness, uint seed) {
    vec2 p = uv * grid;
    Cell cell = Cell(vec2(0), 0.0, vec3(0));
    float strongest = 0.0, others = 1e-20;
    for (int y = -1; y <= 1; y++) {
        for (int x = -1; x <= 1; x++) {
            vec2 corner = floor(p) + vec2(x, y);
            vec3 own = random(corner, grid, seed);
            vec2 offset = p - corner - 0.5 - 0.45 * disorder * own.xy;
            float claim = exp(-sharpness * (dot(offset, offset) + 0.12 * disorder * own.z));
            others += min(claim, strongest);
            if (claim > strongest) {
                strongest = claim;
                cell.offset = offset;
                cell.own = 2.0 * fract(37.0 * own) - 1.0;
            }
        }
    }
    cell.depth = log(strongest / others) / (2.0 * sharpness);
    return cell;
}
