// Sums the lengths within each group. A workgroup takes a group, and an invocation LANE_RUNS runs.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let first = workgroup.x * GROUP_RUNS + lane * LANE_RUNS;
    var starts: array<u32, LANE_RUNS>;
    var sum = 0u;
    for (var i = 0u; i < LANE_RUNS; i++) { // unroll
        starts[i] = sum;
        sum += run_length(min(first + i, job.run_count - 1u));
    }
    save_lengths(workgroup.x, lane);
    let before = exclusive_scan(lane, vec2(sum, 0u)).x;
    for (var i = 0u; i < LANE_RUNS; i++) { // unroll
        if first + i < job.run_count { scratch[first + i] = before + starts[i]; }
    }
    if lane + 1u == LANES { scratch[job.first_base + 2u * workgroup.x] = before + sum; }
    report_completion(lane);
}
