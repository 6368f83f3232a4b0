// A bundle is a subgroup, whose lanes take every branch and turn together.

struct Place {
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) lane: u32,
}

fn bundle(place: Place) -> u32 { return place.subgroup; }
fn is_first_lane(place: Place) -> bool { return place.lane == 0; }
fn sum_of_lanes(value: f32) -> f32 { return subgroupAdd(value); }
fn least_of_lanes(value: u32) -> u32 { return subgroupMin(value); }
