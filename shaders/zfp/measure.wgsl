// Finds the length of each run without coding it, so that the encoder knows where to write.
// An invocation takes one run.

@group(0) @binding(6) var<storage, read_write> lengths: array<u32>;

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

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let run = find_run(workgroup.x, lane);
    var length = 0u;
    for (var step = 0u; step < run.blocks; step++) {
        move_to_block(run, step);
        load_block();
        let header = analyse_block();
        length += clamp(header.count + plane_bits(header.planes), job.min_bits, job.max_bits);
        if RUN_BLOCKS == 1u { break; }
    }
    if run.blocks > 0u { lengths[run.number] = length; }
    report_completion(lane);
}
