// Reads bit planes of 16 coefficients or more. encode.wgsl describes the code.
//
// After a group test of 1 it is a string of tokens: 0 for a zero, 11 for a one, 10 for the last one.
// At the block's last coefficient, or where the budget ends between tokens, that 10 is implied.
//
// A look-up parses the whole tokens in a window of STEP bits. The table has a row for each of the
// last STEP coefficients, behind one for all the others. An entry holds the bits used in its low
// five bits, FINISHED, the coefficients' bits from bit 8 on, and their number in its top four bits.
//
// Keep the nesting shallow: NVIDIA's Vulkan compiler tracks deep divergence in software.

const FINISHED = 1u << 7u;
const ROW_WORDS = 2u << STEP;

// Reads the highest `count` planes, or stops once `end` is reached, and transposes them.
fn decode_planes(count: u32) {
    var has_lower_half = false;
    for (var round = 0u; round < ROUNDS; round++) { // unroll if UNROLL_PLANES
        shift_groups();
        let done = round * ROUND;
        if done < count && position < end {
            for (var step = 0u; step < ROUND; step++) { // unroll if UNROLL_PLANES
                var plane = Plane();
                if (!LIMITS_PLANES || done + step < count) && position < end {
                    if SIZE < 32u { plane[0] = decode_narrow_plane(); } else { plane = decode_plane(); }
                }
                if SIZE < 32u { plane[0] = planes[ROUND - 1u] | (plane[0] << (16u - done)); }
                rotate_group(0u, plane);
            }
            transpose_late(0u);
            has_lower_half = done >= 16u;
        }
    }
    if SIZE == 64u && !has_lower_half {
        // These are zeros already. Saying so lets the compiler drop half of the work at low rates.
        for (var i = 0u; i < 16u; i++) { // unroll
            planes[i] = 0u;
            planes[SIZE - SQUARE + i] = 0u;
        }
        transpose_early();
    } else {
        transpose_early();
    }
}

fn look_up(window: u32) -> u32 {
    const OTHERS = SIZE - 1u - STEP;
    return table[(max(significant, OTHERS) - OTHERS) * ROW_WORDS + window];
}

fn coefficient_bits(entry: u32) -> u32 { return (entry >> 8u) & 0xfffu; }

// The whole code of 16 coefficients fits one window.
fn decode_narrow_plane() -> u32 {
    let marker = window_marker();
    let bits = peek() & (marker - 1u);
    var plane = low_bits(bits, significant);
    var window = max((bits | marker) >> min(significant + 1u, 16u), 1u);
    if (bits & (1u << significant) & 0xffffu) != 0u {
        loop {
            let entry = look_up(narrowed(window, STEP));
            plane |= coefficient_bits(entry) << significant;
            significant += entry >> 28u;
            window >>= entry & 31u;
            continuing { break if (entry & FINISHED) != 0u; }
        }
    }
    close_window(window);
    return plane;
}

// Each turn of the loop makes up to STEPS look-ups in one word of the stream.
fn decode_plane() -> Plane {
    var plane = read_bits(min(significant, end - position));
    let tested = (significant < SIZE) & (position < end);
    let has_tokens = tested & ((peek() & 1u) != 0u);
    advance_to(position + u32(tested));
    if has_tokens {
        loop {
            let first = significant;
            var code = peek();
            var next = position;
            var bits = 0u;
            var entry = 0u;
            for (var step = 0u; step < STEPS; step++) { // unroll
                if (entry & FINISHED) == 0u {
                    let marker = 1u << min(end - next, STEP);
                    entry = look_up((code & (marker - 1u)) | marker);
                    bits |= coefficient_bits(entry) << (significant - first);
                    significant += entry >> 28u;
                    code >>= entry & 31u;
                    next += entry & 31u;
                }
            }
            advance_to(next);
            deposit(&plane, first, bits);
            continuing { break if (entry & FINISHED) != 0u; }
        }
    }
    return plane;
}

// Adds up to 32 coefficients from the `first` on.
fn deposit(plane: ptr<function, Plane>, first: u32, bits: u32) {
    if PLANE_WORDS == 2u {
        let shifted = wide_shift_left(vec2(bits, 0u), first);
        (*plane)[0] |= shifted.x;
        (*plane)[PLANE_WORDS - 1u] |= shifted.y;
        return;
    }
    for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
        if first / 32u == word { (*plane)[word] |= bits << (first % 32u); }
        if word > 0u && first / 32u + 1u == word { (*plane)[word] = funnel_left(bits, 0u, first); }
    }
}
