// A bundle is one thread.

struct Place {
    @builtin(local_invocation_id) thread: vec3u,
}

fn bundle(place: Place) -> u32 { return place.thread.x; }
fn is_first_lane(place: Place) -> bool { return true; }
fn sum_of_lanes(value: f32) -> f32 { return value; }
fn least_of_lanes(value: u32) -> u32 { return value; }
