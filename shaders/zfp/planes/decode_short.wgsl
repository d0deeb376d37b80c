// Reads bit planes of four coefficients, each by one look-up. Declares what decode.wgsl does.
//
// A plane takes at most 7 bits. The index is 256 * significant, plus a window of 7 bits.
// The entry holds the bits used in its low byte, the
// next 256 * significant, and the plane in its top four bits.

fn decode_planes(count: u32) {
    var done = 0u;
    for (; done < min(count, 32u) && position < end; done += 4u) {
        var window = open_window();
        for (var step = 0u; step < 4u; step++) { // unroll
            // The empty window reads as an empty plane.
            let bits = select(window, 1u, LIMITS_PLANES && done + step >= count);
            let entry = table[significant | narrowed(bits, 7u)];
            significant = entry & 0x700u;
            planes[3u - step] = funnel_left(entry, planes[3u - step], 4u);
            window >>= entry & 31u;
        }
        close_window(window);
    }
    for (var i = 0u; i < 4u; i++) { // unroll
        planes[i] <<= (32u - done) % 32u;
    }
    transpose_early();
}
