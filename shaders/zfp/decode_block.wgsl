// Decodes one block, for the decode kernel and for other people's shaders. Those may be fragment
// shaders, so nothing that this calls can use workgroup memory or other invocations.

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
    if LIMBS == 1u || (count > 0u && position < end) { decode_planes(count); }
    for (var i = 0u; i < SIZE; i++) { // unroll
        block[ORDER[i]] = from_limbs(select(planes[i], lower_limb(block[ORDER[i]]), LIMBS == 2u), planes[i]);
    }
}
