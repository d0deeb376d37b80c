// Turns each group's length into its first bit. One workgroup runs, with an equal share of the
// groups for each invocation.

@compute @workgroup_size(LANES)
fn main(@builtin(local_invocation_index) lane: u32) {
    let groups = (job.run_count - 1u) / GROUP_RUNS + 1u;
    let share = (groups - 1u) / LANES + 1u;
    let stop = min((lane + 1u) * share, groups);
    var sum = vec2(0u);
    for (var group = lane * share; group < stop; group++) {
        sum = wide_add(sum, vec2(scratch[job.first_base + 2u * group], 0u));
    }
    var bit = wide_add(exclusive_scan(lane, sum), vec2(job.header_bits, 0u));
    for (var group = lane * share; group < stop; group++) {
        let at = job.first_base + 2u * group;
        let length = scratch[at];
        scratch[at] = bit.x;
        scratch[at + 1u] = bit.y;
        bit = wide_add(bit, vec2(length, 0u));
    }
    report_completion(lane);
}
