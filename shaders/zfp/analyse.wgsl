// From a block of values to its header and its negabinary coefficients.

fn analyse_block() -> Header {
    var header = to_integers();
    for (var axis = 0u; axis < DIMS; axis++) { // unroll
        for (var line = 0u; line < ROWS; line++) { // unroll
            forward_lift(line_start(line, 1u << (2u * axis)), 1u << (2u * axis));
        }
    }
    var ones = Word(0u);
    for (var i = 0u; i < SIZE; i++) { // unroll
        block[i] = add(block[i], NEGABINARY) ^ NEGABINARY;
        ones |= block[i];
    }
    if REVERSIBLE && header.planes > 0u {
        let lowest_one = ones & subtract(Word(0u), ones);
        let needed = select(WORD_BITS + 1u - word_length(lowest_one), 1u, all(ones == Word(0u)));
        header.planes = min(header.planes, needed);
        header.bits |= (header.planes - 1u) << header.count;
        header.count += PLANE_COUNT_BITS;
    }
    return header;
}
