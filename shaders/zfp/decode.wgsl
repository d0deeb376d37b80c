// Decompresses. An invocation decodes one run of blocks, on its own.

// Decodes the block at `position`, and moves past it.
fn decode_block() {
    let start = position;
    end = start + job.max_bits;
    var header = read_header(peek());
    if REVERSIBLE && header.planes > 0u {
        header.planes = low_bits(header.bits >> header.count, PLANE_COUNT_BITS) + 1u;
        header.count += PLANE_COUNT_BITS;
    }
    advance_to(min(start + header.count, end));
    significant = 0u;
    for (var limb = 0u; limb < LIMBS; limb++) {
        read_limb(header.planes - min(header.planes, 32u * limb));
    }
    if position < start + job.min_bits { seek(start + job.min_bits); }
    for (var i = 0u; i < SIZE; i++) { // unroll
        block[i] = from_negabinary(block[i]);
    }
    inverse_transform();
    from_integers(header);
}

// Appends 32 planes to the coefficients, of which at most `count` are in the stream.
fn read_limb(count: u32) {
    for (var i = 0u; i < SIZE; i++) { // unroll
        planes[i] = 0u;
    }
    // The lower limb of a 64-bit type is rarely reached.
    if LIMBS == 1u || (count > 0u && position < end) {
        decode_planes(count);
        transpose_early();
    }
    for (var i = 0u; i < SIZE; i++) { // unroll
        block[ORDER[i]] = from_limbs(select(planes[i], lower_limb(block[ORDER[i]]), LIMBS == 2u), planes[i]);
    }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    // A spare invocation repeats the last run. A branch around it all would cost more.
    let run = find_run(workgroup.x, lane);
    let place = place_run(run);
    start_reading(place);
    var step = 0u;
    loop {
        decode_block();
        move_to_block(run, step);
        if !run.is_spare { store_block(); }
        step++;
        continuing { break if RUN_BLOCKS == 1u || step == run.blocks; }
    }
    let is_inside = place.word + (position - 1u) / 32u <= job.last_word;
    if INDEXED && (position != place.bit + place.length || !is_inside) { report(MISMATCH); }
    report_completion(lane);
}
