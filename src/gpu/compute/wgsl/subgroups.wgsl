// A bundle is a subgroup of 8 or more lanes, which take every branch and run every loop iteration together.

struct Place {
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) lanes: u32,
}

fn bundle() -> u32 {
    return place.subgroup;
}

fn least_of_lanes(value: u32) -> u32 {
    return subgroupMin(value);
}

// Adds eight values to their slots, which are the same in all lanes. Pairs of lanes share out what
// is left to sum, three times over, so that lane n ends up with value n.
fn add(low_slots: vec4u, high_slots: vec4u, low: vec4f, high: vec4f) {
    let upper = (vec3u(place.lane) & vec3u(4, 2, 1)) != vec3u();
    let four = select(low, high, upper.x) + subgroupShuffleXor(select(high, low, upper.x), 4u);
    let two = select(four.xy, four.zw, upper.y) + subgroupShuffleXor(select(four.zw, four.xy, upper.y), 2u);
    var sum = select(two.x, two.y, upper.z) + subgroupShuffleXor(select(two.y, two.x, upper.z), 1u);
    if place.lanes > 8 {
        sum += subgroupShuffleXor(sum, 8u);
    }
    if place.lanes > 16 {
        sum += subgroupShuffleXor(sum, 16u);
    }
    if place.lanes > 32 {
        sum += subgroupShuffleXor(sum, 32u);
    }
    let four_slots = select(low_slots, high_slots, upper.x);
    let two_slots = select(four_slots.xy, four_slots.zw, upper.y);
    add_to_row(select(two_slots.x, two_slots.y, upper.z), select(0.0, sum, place.lane < 8));
}
