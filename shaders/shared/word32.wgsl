// A value's bits, for 32-bit types. Bitwise operators and `select` work on a Word as they are;
// arithmetic goes through these functions, which word64.wgsl declares too. Shifts are by less
// than WORD_BITS.

alias Word = u32;
const WORD_BITS = 32u;

fn add(a: Word, b: Word) -> Word { return a + b; }
fn subtract(a: Word, b: Word) -> Word { return a - b; }
// A signed shift by one.
fn halve(a: Word) -> Word { return u32(i32(a) >> 1u); }
fn shift_left(a: Word, count: u32) -> Word { return a << count; }
fn shift_right(a: Word, count: u32) -> Word { return a >> count; }
fn is_less(a: Word, b: Word) -> bool { return a < b; }
fn word_length(a: Word) -> u32 { return bit_length(a); }

// The highest 32 bits, and the 32 below them if there are any.
fn top_limb(a: Word) -> u32 { return a; }
fn lower_limb(a: Word) -> u32 { return 0u; }
fn from_u32(low: u32) -> Word { return low; }
fn from_limbs(top: u32, lower: u32) -> Word { return top; }

// Between four values and the LIMBS vectors that hold them in memory.
fn unpack_row(first: vec4<u32>, last: vec4<u32>) -> array<Word, 4> {
    return array<Word, 4>(first.x, first.y, first.z, first.w);
}
fn pack_row(row: array<Word, 4>, part: u32) -> vec4<u32> { return vec4(row[0], row[1], row[2], row[3]); }
