// Writes bit planes of four coefficients, each by one look-up. Declares what encode.wgsl does.
//
// table[16 * significant + plane] holds, a byte each: the code's length, the next 16 * significant,
// and the code.

fn encode_planes(count: u32) {
    for (var done = 0u; done < min(count, 32u) && position < end; done += 4u) {
        flush();
        var code = 0u;
        var length = 0u;
        for (var step = 0u; step < 4u; step++) { // unroll
            if LIMITS_PLANES && done + step >= count { break; }
            let entry = table[significant | ((planes[3u - step] >> (28u - done)) & 15u)];
            significant = (entry >> 8u) & 0xffu;
            code |= (entry >> 16u) << (length & 31u);
            length += entry;
        }
        put(code, length & 31u);
    }
}
