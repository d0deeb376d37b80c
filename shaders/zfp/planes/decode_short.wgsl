// Reads bit planes of four coefficients, each by one look-up. Declares what decode.wgsl does.
//
// A plane takes at most 7 bits. The index is 256 * significant, plus the next 7 bits or as many as
// the budget leaves, with a one-bit above them. The entry holds the bits used in its low byte, the
// next 256 * significant, and the plane in its top four bits.

fn open_block() {}
fn close_block() {}

fn decode_planes(count: u32) {
    for (var done = 0u; done < min(count, 32u) && position < end; done += 4u) {
        let available = min(end - position, 31u);
        var window = low_bits(peek(position), available) | (1u << available);
        for (var step = 0u; step < 4u; step++) { // unroll
            if LIMITS_PLANES && done + step >= count { break; }
            let entry = table[significant | min(window, (window & 127u) | 128u)];
            significant = entry & 0x700u;
            planes[3u - step] |= (entry & 0xf0000000u) >> done;
            window >>= entry & 31u;
        }
        position += available - firstLeadingBit(window);
    }
}
