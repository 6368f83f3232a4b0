// A bundle is one thread.

struct Place {
    @builtin(local_invocation_id) thread: vec3u,
}

fn bundle() -> u32 {
    return place.thread.x;
}

fn least_of_lanes(value: u32) -> u32 {
    return value;
}

fn add_four(slots: vec4u, values: vec4f) {
    add_to_row(slots.x, values.x);
    add_to_row(slots.y, values.y);
    add_to_row(slots.z, values.z);
    add_to_row(slots.w, values.w);
}

fn add(low_slots: vec4u, high_slots: vec4u, low: vec4f, high: vec4f) {
    add_four(low_slots, low);
    add_four(high_slots, high);
}
