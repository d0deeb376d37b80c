// From the bits at the read position to a block of values.

// Decodes the block at `position`, which may not read past `end`, and moves past it.
fn decode_block() {
    let start = position;
    open_block();
    var header = read_header(peek(start));
    if REVERSIBLE && header.planes > 0u {
        header.planes = low_bits(header.bits >> header.count, PLANE_COUNT_BITS) + 1u;
        header.count += PLANE_COUNT_BITS;
    }
    position += header.count;
    significant = 0u;
    for (var limb = 0u; limb < LIMBS; limb++) {
        read_limb(header.planes - min(header.planes, 32u * limb));
    }
    close_block();
    position = max(min(position, start + job.max_bits), start + job.min_bits);

    for (var i = 0u; i < SIZE; i++) { // unroll
        block[i] = subtract(block[i] ^ NEGABINARY, NEGABINARY);
    }
    for (var step = 0u; step < DIMS; step++) { // unroll
        for (var line = 0u; line < ROWS; line++) { // unroll
            inverse_lift(line_start(line, ROWS >> (2u * step)), ROWS >> (2u * step));
        }
    }
    from_integers(header);
}

// Appends 32 planes to the coefficients, of which at most `count` are in the stream.
fn read_limb(count: u32) {
    for (var i = 0u; i < SIZE; i++) { // unroll
        planes[i] = 0u;
    }
    // The lower limb of a 64-bit type is rarely reached.
    let reached = LIMBS == 1u || (count > 0u && position < end);
    if reached {
        decode_planes(count);
        transpose_planes();
    }
    for (var i = 0u; i < SIZE; i++) { // unroll
        block[ORDER[i]] = push_limb(block[ORDER[i]], planes[i]);
    }
}
