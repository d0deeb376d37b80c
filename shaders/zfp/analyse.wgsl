// From a block of values to its header and its negabinary coefficients.

fn analyse_block() -> Header {
    var header = to_integers();
    forward_transform();
    var ones = Word(0u);
    for (var i = 0u; i < SIZE; i++) { // unroll
        block[i] = to_negabinary(block[i]);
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
