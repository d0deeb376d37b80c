// Where blocks differ in length, a run's place comes from starts.wgsl and bases.wgsl.

fn group_start(group: u32) -> vec2<u32> {
    let at = job.first_base + 2u * group;
    if job.run_count > FEW_GROUPS * GROUP_RUNS { return vec2(scratch[at], scratch[at + 1u]); }
    // Summing so few here is quicker than launching bases.wgsl.
    var bit = job.header_bits;
    for (var before = job.first_base; before < at; before += 2u) { bit += scratch[before]; }
    return vec2(bit, 0u);
}

fn place_run(run: Run) -> Place {
    let bit = wide_add(group_start(run.number / GROUP_RUNS), vec2(scratch[run.number], 0u));
    return Place(funnel_right(bit.x, bit.y, 5u), bit.x % 32u, run_length(run.number));
}
