// Floats become integers that share their block's exponent. Integer code defines the conversion,
// since GPUs may flush subnormals and lack f64. Float instructions stand in where they are exact.
//
// A block's exponent is biased, and one more than the exponent field of its largest value.
// Its header is a zero-bit for an empty block, else a one-bit and the exponent. In reversible mode
// a bit between those two is set if the values' bits are coded instead, with no exponent.

const TOP_MANTISSA_BITS = 31u - EXPONENT_BITS;
const NOT_FINITE = (1u << EXPONENT_BITS) - 1u;
const BIAS = NOT_FINITE / 2u;
const SIGN = 0x80000000u;
const FLAG_BITS = 1u + u32(REVERSIBLE);
const EMPTY = Header(0u, 1u, 0u);
const RAW_BITS = 3u;

fn exponent_field(value: Word) -> u32 { return (top_limb(value) << 1u) >> (32u - EXPONENT_BITS); }
fn sign_mask(value: Word) -> Word { return Word(u32(i32(top_limb(value)) >> 31u)); }
fn negate_if(value: Word, mask: Word) -> Word { return subtract(value ^ mask, mask); }
fn power_of_two(field: u32) -> f32 { return bitcast<f32>(field << 23u); }

// In these blocks the scale is a normal f32, subnormals become 0, and no product overflows.
fn suits_f32_instructions(exponent: u32) -> bool {
    return LIMBS == 1u && exponent - 31u < 223u;
}

fn plane_count(exponent: u32) -> u32 {
    return u32(clamp(i32(exponent + job.planes_past_exponent), 0, i32(job.max_planes)));
}

fn block_exponent(skip_nan: bool) -> u32 {
    var largest = 0u;
    var lower = 0u;
    for (var i = 0u; i < SIZE; i++) { // unroll
        let value = select(block[i], Word(0u), skip_nan && is_nan(block[i]));
        largest = max(largest, top_limb(value) << 1u);
        lower |= lower_limb(value);
    }
    return (largest >> (32u - EXPONENT_BITS)) + u32((largest | lower) != 0u);
}

fn is_nan(value: Word) -> bool {
    return is_less(from_limbs(NOT_FINITE << TOP_MANTISSA_BITS, 0u), value & ~from_limbs(SIGN, 0u));
}

// The significand, with its leading one just under the sign bit.
fn significand(value: Word) -> Word {
    let leading = select(0u, SIGN >> 1u, exponent_field(value) != 0u);
    let fraction = shift_left(value, EXPONENT_BITS - 1u) & from_limbs((SIGN >> 1u) - 1u, ~0u);
    return fraction | from_limbs(leading, 0u);
}

fn quantise_shift(value: Word, exponent: u32) -> u32 {
    return min(exponent - max(exponent_field(value), 1u), WORD_BITS - 1u);
}

// value * 2^(WORD_BITS - 2 + BIAS - exponent), rounded towards zero.
fn quantise(value: Word, exponent: u32) -> Word {
    if UNCHECKED && exponent_field(value) > min(exponent, NOT_FINITE - 1u) {
        return from_limbs(SIGN, 0u); // what x86-64 makes of a float that no integer holds
    }
    return negate_if(shift_right(significand(value), quantise_shift(value, exponent)), sign_mask(value));
}

// The inverse, rounded to nearest with ties to even.
fn dequantise(integer: Word, exponent: u32) -> Word {
    let sign = sign_mask(integer);
    // Under this exponent C's scale underflows to zero.
    let magnitude = select(Word(0u), negate_if(integer, sign), exponent >= EXPONENT_BITS);
    let shift = min(WORD_BITS - word_length(magnitude), exponent);
    let normal = shift_left(magnitude, shift % WORD_BITS);
    let kept = shift_right(normal, EXPONENT_BITS);
    let dropped = lowest_limb(normal) << (32u - EXPONENT_BITS);
    let round_up = u32((dropped | (lowest_limb(kept) & 1u)) > 1u << 31u);
    // The leading one, and a carry from rounding, add to the exponent field.
    let field = select(exponent - shift, 0u, all(magnitude == Word(0u)));
    var value = add(add(kept, from_u32(round_up)), from_limbs(field << TOP_MANTISSA_BITS, 0u));
    let infinity = from_limbs(NOT_FINITE << TOP_MANTISSA_BITS, 0u);
    value = select(value, infinity, top_limb(value) >= top_limb(infinity));
    return value | (sign & from_limbs(SIGN, 0u));
}

fn lowest_limb(value: Word) -> u32 { return select(lower_limb(value), top_limb(value), LIMBS == 1u); }

// Whether quantising loses nothing. C's scale overflows for tiny blocks, so they do not count.
fn quantises_exactly(exponent: u32) -> bool {
    var lost = Word(0u);
    var negative_zero = false;
    for (var i = 0u; i < SIZE; i++) { // unroll if REVERSIBLE
        lost |= significand(block[i]) & ~shift_left(~Word(0u), quantise_shift(block[i], exponent));
        negative_zero |= all(block[i] == from_limbs(SIGN, 0u));
    }
    let in_range = exponent == 0u || (exponent >= WORD_BITS - 2u && exponent <= NOT_FINITE);
    return in_range && !negative_zero && all(lost == Word(0u));
}

// Between sign and magnitude and two's complement, either way.
fn flip_negative_values() {
    for (var i = 0u; i < SIZE; i++) { // unroll if REVERSIBLE
        block[i] ^= sign_mask(block[i]) & ~from_limbs(SIGN, 0u);
    }
}

fn to_integers() -> Header {
    var exponent = block_exponent(false);
    if exponent >= job.suspect_from { report(SUSPECT); }
    if REVERSIBLE && !quantises_exactly(exponent) {
        flip_negative_values();
        return Header(RAW_BITS, FLAG_BITS, job.max_planes);
    }
    // An empty block's integers are never used, so it may as well take the quick way.
    if suits_f32_instructions(exponent) || (LIMBS == 1u && exponent == 0u) {
        let scale = power_of_two(284u - max(exponent, 31u));
        for (var i = 0u; i < SIZE; i++) { // unroll
            block[i] = Word(u32(i32(bitcast<f32>(top_limb(block[i])) * scale)));
        }
    } else {
        if UNCHECKED && exponent > NOT_FINITE {
            // C's search for the largest value passes over NaN, and gives infinity exponent 0.
            exponent = block_exponent(true);
            exponent = select(exponent, BIAS, exponent > NOT_FINITE);
        }
        for (var i = 0u; i < SIZE; i++) { // unroll
            block[i] = quantise(block[i], exponent);
        }
    }
    let planes = select(plane_count(exponent), job.max_planes, REVERSIBLE);
    if exponent == 0u || planes == 0u { return EMPTY; }
    return Header(1u | ((exponent & NOT_FINITE) << FLAG_BITS), FLAG_BITS + EXPONENT_BITS, planes);
}

fn holds_raw_bits(header: u32) -> bool { return REVERSIBLE && (header & RAW_BITS) == RAW_BITS; }
fn header_exponent(header: u32) -> u32 { return (header >> FLAG_BITS) & NOT_FINITE; }

// The header at the start of `window`.
fn read_header(window: u32) -> Header {
    // Any exponent turns an empty block's integers into zeros. This one takes the quick way.
    if (window & 1u) == 0u { return Header(BIAS << FLAG_BITS, 1u, 0u); }
    if holds_raw_bits(window) { return Header(window, FLAG_BITS, WORD_BITS); }
    let planes = select(plane_count(header_exponent(window)), WORD_BITS, REVERSIBLE);
    return Header(window, FLAG_BITS + EXPONENT_BITS, planes);
}

fn from_integers(header: Header) {
    let exponent = header_exponent(header.bits);
    if holds_raw_bits(header.bits) {
        flip_negative_values();
    } else if ROUNDS_TO_NEAREST && suits_f32_instructions(exponent) {
        let scale = power_of_two(exponent - 30u);
        for (var i = 0u; i < SIZE; i++) { // unroll
            block[i] = Word(bitcast<u32>(f32(i32(top_limb(block[i]))) * scale));
        }
    } else {
        for (var i = 0u; i < SIZE; i++) { // unroll
            block[i] = dequantise(block[i], exponent);
        }
    }
}
