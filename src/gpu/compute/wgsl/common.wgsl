// What every kernel starts with. `Header` mirrors `memory.rs`, and the bindings `bindings.rs`.

struct Header {
    // The compiler cannot know these two, so it cannot fuse or reorder arithmetic that uses them.
    one: f32,
    minus_zero: f32,
    tiles: u32,
    // Workgroup n takes up to `tiles_per_group` tiles: tile n × `spacing`, and then one every `step`.
    tiles_per_group: u32,
    spacing: u32,
    step: u32,
    // The workgroup with which this dispatch starts.
    first_group: u32,
    // The columns in a tile of the batch.
    width: u32,
    // The partial sums of each slot.
    rows: u32,
    slots: u32,
    // The operations that one thread's loops may run.
    allowance: u32,
    // The word of `texels` at which each channel starts.
    first_texels: vec4u,
}

struct Constants {
    header: Header,
    words: array<vec4u, NEAR_WORDS / 4>,
}

// One buffer, twice: uniform memory is the quicker at fixed addresses, and storage the larger.
@group(0) @binding(0) var<uniform> near: Constants;
@group(0) @binding(1) var<storage> far: array<u32>;
@group(0) @binding(2) var<storage, read_write> live_iterations: array<u32>;
@group(0) @binding(3) var<storage, read_write> outputs: array<u32>;
// Binding 4 has the partial sums, which each kernel reads in its own way.
@group(0) @binding(5) var<storage, read_write> summary: array<atomic<u32>>;
@group(1) @binding(0) var<storage> columns: array<u32>;
@group(1) @binding(1) var<storage> boxes: array<vec4u>;
@group(2) @binding(0) var<storage> texels: array<u32>;

var<private> work_done: u32;

// Some drivers give a thread only so many iterations, and then silently leave every loop after one.
fn report_loops() {
    var proof = 0u;
    for (var iteration = 0.0; iteration < 3.0; iteration += near.header.one) {
        proof = 3 * proof + 1;
    }
    if proof != 13 {
        atomicMax(&summary[0], LOOPS_CUT_SHORT);
    } else if work_done > near.header.allowance {
        atomicMax(&summary[0], OUT_OF_WORK);
    }
}
