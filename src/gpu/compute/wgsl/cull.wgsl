// Writes each tile's lists of live iterations. An entry is one iteration of one loop, numbered by its place in
// lists that are full. After a tile's lists comes one bit for each entry.

var<workgroup> survivor_count: atomic<u32>;
var<workgroup> survivors: array<u32, TILE>;
var<workgroup> verdicts: array<atomic<u32>, 2 * FAN_OUT>;

// A workgroup tries 64 entries on a group of tiles, and those that matter there on each tile.
@compute @workgroup_size(TILE)
fn judge(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let group = near.header.first_group * near.header.tiles_per_group / FAN_OUT + id.x;
    if matters(boxes[near.header.tiles + group], id.y * TILE + lane) {
        survivors[atomicAdd(&survivor_count, 1u)] = lane;
    }
    workgroupBarrier();
    let inner = lane % FAN_OUT;
    let tile = group * FAN_OUT + inner;
    let count = select(0, atomicLoad(&survivor_count), tile < near.header.tiles);
    for (var index = lane / FAN_OUT; index < count; index += TILE / FAN_OUT) {
        let survivor = survivors[index];
        if matters(boxes[tile], id.y * TILE + survivor) {
            atomicOr(&verdicts[survivor / 32 * FAN_OUT + inner], 1u << (survivor % 32));
        }
    }
    workgroupBarrier();
    if lane < 2 * FAN_OUT && tile < near.header.tiles {
        live_iterations[tile * LIVE_STRIDE + ENTRIES + 2 * id.y + lane / FAN_OUT] = atomicLoad(&verdicts[lane]);
    }
    report_loops();
}

// Turns the bits of the list at `at` into its length and its iterations.
fn write_list(tile: u32, at: u32, iterations: u32) {
    let lists = tile * LIVE_STRIDE;
    var length = 0u;
    for (var word = at / 32; word <= (at + iterations) / 32; word++) {
        for (var bits = live_iterations[lists + ENTRIES + word]; bits != 0; bits &= bits - 1) {
            let iteration = 32 * word + firstTrailingBit(bits) - (at + 1);
            if iteration < iterations {
                length++;
                live_iterations[lists + at + length] = iteration;
            }
        }
    }
    live_iterations[lists + at] = length;
}

@compute @workgroup_size(FAN_OUT)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    let tile = near.header.first_group * near.header.tiles_per_group + id.x;
    if tile < near.header.tiles {
        write_lists(tile);
    }
    report_loops();
}
