// What every kernel starts with. `Header` and the bindings mirror `memory.rs`.

struct Header {
    // The compiler cannot know these two, so it cannot fuse or reorder arithmetic that uses them.
    one: f32,
    minus_zero: f32,
    tiles: u32,
    // The tiles that each workgroup takes, one after another.
    share: u32,
    // Where this dispatch starts.
    first_tile: u32,
    // The columns in a tile of the batch.
    width: u32,
    // The partial sums of each slot.
    rows: u32,
    slots: u32,
}

struct Constants {
    header: Header,
    words: array<vec4u, NEAR_WORDS / 4>,
}

// One buffer, twice: uniform memory is the quicker at fixed addresses, and storage the larger.
@group(0) @binding(0) var<uniform> near: Constants;
@group(0) @binding(1) var<storage> far: array<u32>;
@group(0) @binding(2) var<storage> texels: array<u32>;
@group(0) @binding(3) var<storage> columns: array<u32>;
@group(0) @binding(4) var<storage> boxes: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> live_turns: array<u32>;
@group(0) @binding(6) var<storage, read_write> outputs: array<u32>;
@group(0) @binding(8) var<storage, read_write> summary: array<atomic<u32>>;

var<private> turns_taken: u32;

// GPUs divide and take roots to a few last bits. One Newton step mends those, unless `fma` rounds
// twice or the step is not finite.
fn mended(rough: f32, miss: f32, slope: f32) -> u32 {
    let nudge = near.header.one / 8192.0;
    let is_fused = fma(near.header.one + nudge, near.header.one - nudge, -1.0) != 0.0;
    let step = miss * slope;
    let is_sound = is_fused & (abs(step) < abs(rough));
    return bitcast<u32>(select(rough, fma(miss, slope, rough), is_sound));
}

fn divide(a: f32, b: f32) -> u32 {
    let rough = fma(a / b, near.header.one, near.header.minus_zero);
    return mended(rough, fma(-rough, b, a), 1.0 / b);
}

fn root(a: f32) -> u32 {
    let rough = fma(sqrt(a), near.header.one, near.header.minus_zero);
    return mended(rough, fma(-rough, rough, a), 0.5 * inverseSqrt(a));
}

// Some drivers give a thread only so many turns, and then silently leave every loop after one.
fn report_loops() {
    var proof = 0u;
    for (var turn = 0.0; turn < 3.0; turn += near.header.one) {
        proof = 3 * proof + 1;
    }
    if proof != 13 || turns_taken > MOST_TURNS {
        atomicStore(&summary[0], 1u);
    }
}
