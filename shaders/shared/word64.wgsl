// A value's bits, for 64-bit types, as a (low, high) pair. See word32.wgsl.

alias Word = vec2<u32>;
const WORD_BITS = 64u;

fn add(a: Word, b: Word) -> Word { return wide_add(a, b); }
fn subtract(a: Word, b: Word) -> Word { return wide_subtract(a, b); }
fn halve(a: Word) -> Word { return Word(funnel_right(a.x, a.y, 1u), u32(i32(a.y) >> 1u)); }
fn shift_left(a: Word, count: u32) -> Word { return wide_shift_left(a, count); }
fn shift_right(a: Word, count: u32) -> Word { return wide_shift_right(a, count); }

fn is_less(a: Word, b: Word) -> bool {
    return select(a.x < b.x, a.y < b.y, a.y != b.y);
}

fn word_length(a: Word) -> u32 {
    return bit_length(select(a.x, a.y, a.y != 0u)) + select(0u, 32u, a.y != 0u);
}

fn top_limb(a: Word) -> u32 { return a.y; }
fn lower_limb(a: Word) -> u32 { return a.x; }
fn from_u32(low: u32) -> Word { return Word(low, 0u); }
fn from_limbs(top: u32, lower: u32) -> Word { return Word(lower, top); }

fn unpack_row(first: vec4<u32>, last: vec4<u32>) -> array<Word, 4> {
    return array<Word, 4>(first.xy, first.zw, last.xy, last.zw);
}
fn pack_row(row: array<Word, 4>, part: u32) -> vec4<u32> {
    return select(vec4(row[0], row[1]), vec4(row[2], row[3]), part == 1u);
}
