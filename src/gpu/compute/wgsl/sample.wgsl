// Runs a program over tiles. Each bundle of lanes has a row of partial sums to itself.

@group(0) @binding(4) var<storage, read_write> partial_sums: array<f32>;

var<private> place: Place;
var<private> row: u32;

fn add_to_row(slot: u32, value: f32) {
    // The bits are compared, since a NaN must reach the sum.
    if bitcast<u32>(value) != 0 {
        partial_sums[slot * near.header.rows + row] += value;
    }
}

// As `add`, for one value whose slot differs between lanes.
fn scatter(seat: u32, slot: u32, value: f32) {
    const DONE = 0xffffffffu;
    var waiting = select(slot, DONE, value == 0.0);
    loop {
        let next = least_of_lanes(waiting);
        if next == DONE {
            break;
        }
        let own = vec4f(select(0.0, value, waiting == next));
        let low = select(vec4f(), own, vec4u(seat) == vec4u(0, 1, 2, 3));
        let high = select(vec4f(), own, vec4u(seat) == vec4u(4, 5, 6, 7));
        add(vec4u(next), vec4u(next), low, high);
        waiting = select(waiting, DONE, waiting == next);
    }
}

fn add_to_output(at: u32, value: f32) {
    outputs[at] = bitcast<u32>(bitcast<f32>(outputs[at]) + value);
}

@compute @workgroup_size(TILE)
fn sample(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32, given: Place) {
    let group = near.header.first_group + id.x;
    let first_tile = group * near.header.spacing;
    place = given;
    row = group * BUNDLES + bundle();
    run(first_tile, min(first_tile + near.header.tiles_per_group * near.header.step, near.header.tiles), lane);
    report_loops();
}
