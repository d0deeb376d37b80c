// Finds the length of each run without coding it, so that the encoder knows where to write.
// An invocation takes one run.

// A coefficient takes one bit in each plane from the highest that it, or one after it, has a one
// in; and one more if it has that one itself, which is doubled. The last coefficient is the
// exception: every plane has either its bit or a first group test, and its token is implied.
fn plane_bits(count: u32) -> u32 {
    if count == 0u { return 0u; }
    var bits = count;
    var ones = Word(0u);
    for (var i = 0u; i < SIZE; i++) { // unroll
        let coefficient = shift_right(block[ORDER[SIZE - 1u - i]], WORD_BITS - count);
        ones |= coefficient;
        if i > 0u { bits += word_length(ones) + u32(is_less(ones ^ coefficient, coefficient)); }
    }
    return bits;
}

// With exactly 2 DIMS + 1 planes, the decoder's integers can overshoot, wrap, and miss the
// tolerance. This decodes at half the scale to see whether they do, and destroys the block.
fn wraps_when_decoded() -> bool {
    const KEPT = ~(~0u >> (2u * DIMS + 1u));
    for (var i = 0u; i < SIZE; i++) { // unroll
        block[i] = halve(from_negabinary(block[i] & from_limbs(KEPT, 0u)));
    }
    inverse_transform();
    return uses_top_bits();
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let run = find_run(workgroup.x, lane);
    var length = 0u;
    for (var step = 0u; step < run.blocks; step++) {
        fetch_block(run, step);
        let header = analyse_block();
        length += clamp(header.count + plane_bits(header.planes), job.min_bits, job.max_bits);
        if CHECKS_WRAP && header.planes == 2u * DIMS + 1u && wraps_when_decoded() { report(SUSPECT); }
        if RUN_BLOCKS == 1u { break; }
    }
    if !run.is_spare { scratch[run.number] = length; }
    report_completion(lane);
}
