// Adds up each slot's partial sums in a fixed order, and leaves them zero for the next run.

const SIDE = 16u;

@group(0) @binding(4) var<storage, read_write> partial_sums: array<vec4f>;

var<workgroup> sums: array<f32, SIDE * SIDE>;

fn sum_of_side(first: u32, stride: u32) -> f32 {
    var sum = 0.0;
    for (var index = 0u; index < SIDE; index++) {
        sum += sums[first + index * stride];
    }
    return sum;
}

@compute @workgroup_size(SIDE * SIDE)
fn total(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let slot = group.y * groups.x + group.x;
    let quads = select(0, near.header.rows / 4, slot < near.header.slots);
    var sum = vec4f();
    for (var quad = lane; quad < quads; quad += SIDE * SIDE) {
        let parts = partial_sums[slot * quads + quad];
        sum += parts;
        // Where loops are culled, most are zero already.
        if any(bitcast<vec4u>(parts) != vec4u()) {
            partial_sums[slot * quads + quad] = vec4f();
        }
    }
    sums[lane] = (sum.x + sum.y) + (sum.z + sum.w);
    workgroupBarrier();
    if lane < SIDE {
        sums[lane] = sum_of_side(lane, SIDE);
    }
    workgroupBarrier();
    if lane == 0 && quads > 0 {
        atomicStore(&summary[STATUS_WORDS + slot], bitcast<u32>(sum_of_side(0u, 1u)));
    }
}
