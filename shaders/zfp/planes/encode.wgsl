// Writes bit planes of 16 coefficients or more.
//
// A plane starts with the bits of the significant coefficients as they are. zfp's group tests for
// the rest amount to: 0 if there is no one-bit left; else 1, the bits before the last one-bit with
// every one doubled, and 10. That 10 is left out for the block's last coefficient.
// table[byte] is the byte with its ones doubled, and the length of that from bit 16 on.

alias Plane = array<u32, PLANE_WORDS>;

// Writes the highest `count` planes, or stops once `end` is reached.
fn encode_planes(count: u32) {
    for (var done = 0u; done < min(count, 32u) && position < end; done += SQUARE) {
        for (var step = 0u; step < SQUARE; step++) { // unroll if PLANES_IN_REGISTERS
            if done + step >= count || position >= end { break; }
            var plane: Plane;
            for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
                plane[word] = planes[word * SQUARE + SQUARE - 1u - step];
            }
            if SIZE < 32u {
                encode_narrow_plane((plane[0] >> (16u - done)) & 0xffffu);
            } else {
                encode_plane(plane);
            }
        }
        if SQUARE == 32u { break; }
    }
}

fn double_ones(sixteen_bits: u32) -> u32 {
    let low = table[sixteen_bits & 0xffu];
    return (low & 0xffffu) | ((table[sixteen_bits >> 8u] & 0xffffu) << (low >> 16u));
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

// By selection, since an index that varies would move the plane out of registers.
fn plane_word(plane: Plane, index: u32) -> u32 {
    var bits = 0u;
    for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
        bits = select(bits, plane[word], index == word);
    }
    return bits;
}

fn encode_plane(plane: Plane) {
    var last = 0u;
    for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
        if significant >= 32u * (word + 1u) { put(plane[word], 32u); }
    }
    if significant == SIZE { return; }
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
    put(low_bits(plane_word(plane, significant / 32u), odd) | (u32(more) << odd), odd + 1u);
    if !more { return; }
    while significant + 1u < last {
        let width = min(last - 1u - significant, 16u);
        let word = significant / 32u;
        let window = funnel_right(plane_word(plane, word), plane_word(plane, word + 1u), significant);
        let run = low_bits(window, width);
        put(double_ones(run), width + countOneBits(run));
        significant += width;
    }
    significant = last;
    if last < SIZE { put(1u, 2u); }
}
