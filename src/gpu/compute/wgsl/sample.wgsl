// Runs a program over tiles. Each bundle of lanes has a row of partial sums to itself.

@group(0) @binding(7) var<storage, read_write> partial_sums: array<f32>;

var<private> row: u32;
var<private> leads: bool;

// `slot` is the same in all lanes.
fn add(slot: u32, value: f32) {
    let sum = sum_of_lanes(value);
    if leads {
        partial_sums[slot * near.header.rows + row] += sum;
    }
}

fn scatter(slot: u32, value: f32) {
    const DONE = 0xffffffffu;
    var waiting = select(slot, DONE, value == 0.0);
    loop {
        let next = least_of_lanes(waiting);
        if next == DONE {
            break;
        }
        add(next, select(0.0, value, waiting == next));
        waiting = select(waiting, DONE, waiting == next);
    }
}

fn add_to_output(at: u32, value: f32) {
    outputs[at] = bitcast<u32>(bitcast<f32>(outputs[at]) + value);
}

@compute @workgroup_size(TILE)
fn sample(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32, place: Place) {
    let first_tile = near.header.first_tile + group.x * near.header.share;
    row = first_tile / near.header.share * BUNDLES + bundle(place);
    leads = is_first_lane(place);
    run(first_tile, min(first_tile + near.header.share, near.header.tiles), lane);
    report_loops();
}
