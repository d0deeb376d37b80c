// Writes bit planes of 16 coefficients or more.
//
// A plane starts with the bits of the significant coefficients as they are. zfp's group tests for
// the rest amount to: 0 if there is no one-bit left; else 1, the bits before the last one-bit with
// every one doubled, and 10. That 10 is left out for the block's last coefficient.
// table[byte] is the byte with its ones doubled.

// Writes the highest `count` planes, or stops once `end` is reached.
fn encode_planes(count: u32) {
    for (var done = 0u; done < min(count, 32u) && position < end; done += ROUND) {
        transpose_late(3u);
        for (var step = 0u; step < ROUND; step++) { // unroll if UNROLL_PLANES
            if (LIMITS_PLANES && done + step >= count) || position >= end { break; }
            if SIZE < 32u {
                if step % 4u == 0u { flush(); }
                encode_narrow_plane((planes[ROUND - 1u - step] >> (16u - done)) & 0xffffu);
            } else {
                flush();
                encode_plane(rotate_group(SQUARE - ROUND, Plane()));
            }
        }
        shift_groups();
    }
}

fn double_ones(sixteen_bits: u32) -> u32 {
    let low = sixteen_bits & 0xffu;
    return table[low] | (table[sixteen_bits >> 8u] << (8u + countOneBits(low)));
}

// The whole code of 16 coefficients fits one word.
fn encode_narrow_plane(plane: u32) {
    let rest = plane >> significant;
    var code = plane;
    var count = min(significant + 1u, 16u);
    if rest != 0u {
        let before = firstLeadingBit(rest);
        let run = rest ^ (1u << before);
        code = low_bits(plane, significant) | ((2u * double_ones(run) + 1u) << significant);
        significant += before + 1u;
        count = significant + countOneBits(run);
        if significant < 16u {
            code |= 1u << count;
            count += 2u;
        }
    }
    put(code, count);
}

// Words are picked by selection, since an index that varies would move the plane out of registers.
fn plane_word(plane: Plane, index: u32, ahead: u32) -> u32 {
    var bits = plane[min(ahead, PLANE_WORDS - 1u)];
    for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
        bits = select(bits, plane[min(word + ahead, PLANE_WORDS - 1u)], index >= word);
    }
    return bits;
}

// The bits from a coefficient on. Those past the last one are arbitrary.
fn plane_bits(plane: Plane, first: u32) -> u32 {
    return funnel_right(plane_word(plane, first / 32u, 0u), plane_word(plane, first / 32u, 1u), first);
}

fn encode_plane(plane: Plane) {
    for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
        if significant >= 32u * (word + 1u) { put(plane[word], 32u); }
    }
    if significant == SIZE { return; }
    // One past the last coefficient with a one-bit.
    var last = 0u;
    var highest = 0u;
    for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
        if word == 0u || plane[word] != 0u {
            highest = plane[word];
            last = 32u * word;
        }
    }
    last += bit_length(highest);

    let more = last > significant;
    let odd = significant % 32u;
    put(low_bits(plane_word(plane, significant / 32u, 0u), odd) | (u32(more) << odd), odd + 1u);
    if !more { return; }
    while significant + 1u < last {
        let width = min(last - 1u - significant, 16u);
        let run = low_bits(plane_bits(plane, significant), width);
        put(double_ones(run), width + countOneBits(run));
        significant += width;
    }
    significant = last;
    if last < SIZE { put(1u, 2u); }
}
