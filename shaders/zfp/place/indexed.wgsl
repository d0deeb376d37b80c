// Where blocks differ in length, a run's place comes from starts.wgsl and bases.wgsl.

fn place_run(run: Run) -> Place {
    let base = job.first_base + run.number / GROUP_RUNS * 2u;
    let bit = wide_add(vec2(scratch[base], scratch[base + 1u]), vec2(scratch[run.number], 0u));
    return Place(funnel_right(bit.x, bit.y, 5u), bit.x % 32u, run_length(run.number));
}
