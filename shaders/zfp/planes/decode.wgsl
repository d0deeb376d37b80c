// Reads bit planes of 16 coefficients or more. encode.wgsl describes the code.
//
// After a group test of 1 it is a string of tokens: 0 for a zero, 11 for a one, 10 for the last one.
// table[byte] parses the whole tokens at the start of a byte, up to a 10. It holds, a byte each:
// the bits used, the coefficients passed, whether a 10 was met, and those coefficients' bits.

alias Plane = array<u32, PLANE_WORDS>;

const MET_LAST = 1u << 16u;

// While a block is read, zeros stand in for what follows it, so that no read needs a mask.
var<private> covered: array<u32, FENCE_WORDS>;

fn open_block() {
    for (var word = 0u; word < FENCE_WORDS; word++) { // unroll
        covered[word] = slots[end / 32u + word];
        slots[end / 32u + word] = select(0u, low_bits(covered[0], end % 32u), word == 0u);
    }
}

fn close_block() {
    for (var word = 0u; word < FENCE_WORDS; word++) { // unroll
        if RUN_BLOCKS > 1u { slots[end / 32u + word] = covered[word]; }
    }
}

// Reads the highest `count` planes, or stops once `end` is reached.
fn decode_planes(count: u32) {
    for (var done = 0u; done < min(count, 32u) && position < end; done += SQUARE) {
        for (var step = 0u; step < SQUARE; step++) { // unroll if PLANES_IN_REGISTERS
            if done + step >= count || position >= end { break; }
            let plane = decode_plane();
            for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
                if SIZE < 32u {
                    planes[SQUARE - 1u - step] |= plane[0] << (16u - done);
                } else {
                    planes[word * SQUARE + SQUARE - 1u - step] = plane[word];
                }
            }
        }
        if SQUARE == 32u { break; }
    }
}

fn decode_plane() -> Plane {
    var plane: Plane;
    let first = position / 32u;
    for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
        plane[word] = funnel_right(slots[first + word], slots[first + word + 1u], position);
    }
    position += significant;
    var window = plane[0] >> (significant % 32u);
    if SIZE < 32u { plane[0] = low_bits(plane[0], significant); }
    if significant == SIZE { return plane; }

    // The whole code of 16 coefficients fits the word that was read.
    if SIZE >= 32u {
        window = peek(position);
        for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
            let kept = select(0u, low_bits(~0u, significant % 32u), significant >= 32u * word);
            plane[word] &= select(kept, ~0u, word + 1u < PLANE_WORDS && significant >= 32u * (word + 1u));
        }
    }
    position++;
    if (window & 1u) != 0u { decode_tokens(&plane, window >> 1u); }
    return plane;
}

fn decode_tokens(plane: ptr<function, Plane>, first_window: u32) {
    var window = first_window;
    loop {
        // The count of used bits starts so that it carries into bit 5 when the window or the
        // budget runs out. A look-up may start no later than at bit 23 of the window's 31.
        let budget = end - position;
        let head_start = 32u - min(budget, 24u);
        var counts = head_start;
        var bits = 0u;
        loop {
            let entry = table[window & 0xffu];
            bits |= (entry >> 24u) << ((counts >> 8u) & 31u);
            counts += entry;
            window >>= entry & 31u;
            if (counts & (MET_LAST | 32u)) != 0u { break; }
        }
        var used = (counts & 0xffu) - head_start;
        var width = (counts >> 8u) & 0xffu;
        var finished = (counts & MET_LAST) != 0u;

        // At the last coefficient, or where the budget ends between tokens, a one is implied.
        if significant + width >= SIZE || (!finished && used >= budget) {
            let implied = min(SIZE - 1u - significant, budget - (used - width));
            bits = low_bits(bits, implied);
            used = implied + countOneBits(bits);
            bits |= 1u << implied;
            width = implied + 1u;
            finished = true;
        }
        for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
            if PLANE_WORDS == 1u || significant / 32u == word { (*plane)[word] |= bits << (significant % 32u); }
            if word > 0u && significant / 32u + 1u == word { (*plane)[word] |= funnel_left(bits, 0u, significant); }
        }
        significant += width;
        position += used;
        if finished { break; }
        window = peek(position);
    }
}
