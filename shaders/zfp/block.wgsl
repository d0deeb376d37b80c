// One zfp block of SIZE = 4^DIMS values, and the transforms between values and coefficients.
// Every index is a constant once the loops are unrolled, so the block lives in registers.

// The value at (x, y, z, w) is block[x + 4y + 16z + 64w].
var<private> block: array<Word, SIZE>;

// The bits that precede a block's planes, and what they say.
struct Header {
    bits: u32,
    count: u32,
    // How many planes follow, from the highest down.
    planes: u32,
}

// In reversible mode, the header ends with the number of planes less one.
const PLANE_COUNT_BITS = 4u + LIMBS;
const NEGABINARY = Word(0xaaaaaaaau);

// The transform of one line is
//        ( 4  4  4  4)                      ( 1  0  0  0)
// 1/16 * ( 5  1 -1 -5), or, if reversible,  (-1  1  0  0)
//        (-4  4  4 -4)                      ( 1 -2  1  0)
//        (-2  6 -6  2)                      (-1  3 -3  1)
//
// Each pass lifts along the fastest axis and makes it the slowest, so that all passes are the same
// code. Unrolled, a 4D block's would not fit the instruction cache.
fn forward_transform() {
    for (var axis = 0u; axis < DIMS; axis++) { // unroll if UNROLL_AXES
        var lines = block;
        for (var line = 0u; line < ROWS; line++) { // unroll
            let at = 4u * line;
            forward_lift(line, lines[at], lines[at + 1u], lines[at + 2u], lines[at + 3u]);
        }
    }
}

fn inverse_transform() {
    for (var axis = 0u; axis < DIMS; axis++) { // unroll if UNROLL_AXES
        var lines = block;
        for (var line = 0u; line < ROWS; line++) { // unroll
            let at = line + ROWS;
            inverse_lift(line, lines[line], lines[at], lines[at + ROWS], lines[at + 2u * ROWS]);
        }
    }
}

fn forward_lift(line: u32, first: Word, second: Word, third: Word, fourth: Word) {
    var x = first; var y = second; var z = third; var w = fourth;
    if REVERSIBLE {
        w = subtract(w, z); z = subtract(z, y); y = subtract(y, x);
        w = subtract(w, z); z = subtract(z, y);
        w = subtract(w, z);
    } else {
        x = halve(add(x, w)); w = subtract(w, x);
        z = halve(add(z, y)); y = subtract(y, z);
        x = halve(add(x, z)); z = subtract(z, x);
        w = halve(add(w, y)); y = subtract(y, w);
        w = add(w, halve(y)); y = subtract(y, halve(w));
    }
    set_line(line, ROWS, x, y, z, w);
}

fn inverse_lift(line: u32, first: Word, second: Word, third: Word, fourth: Word) {
    var x = first; var y = second; var z = third; var w = fourth;
    if REVERSIBLE {
        w = add(w, z);
        z = add(z, y); w = add(w, z);
        y = add(y, x); z = add(z, y); w = add(w, z);
    } else {
        y = add(y, halve(w)); w = subtract(w, halve(y));
        unmix(&y, &w);
        unmix(&z, &x);
        unmix(&y, &z);
        unmix(&w, &x);
    }
    set_line(4u * line, 1u, x, y, z, w);
}

// From half a difference and a mean, the two values.
fn unmix(difference: ptr<function, Word>, mean: ptr<function, Word>) {
    let second = subtract(*mean, *difference);
    *difference = add(*mean, *difference);
    *mean = second;
}

fn set_line(at: u32, stride: u32, x: Word, y: Word, z: Word, w: Word) {
    block[at] = x;
    block[at + stride] = y;
    block[at + 2u * stride] = z;
    block[at + 3u * stride] = w;
}

fn to_negabinary(integer: Word) -> Word { return add(integer, NEGABINARY) ^ NEGABINARY; }
fn from_negabinary(digits: Word) -> Word { return subtract(digits ^ NEGABINARY, NEGABINARY); }

// Whether any of the block's integers needs its top two bits, which the transform needs free.
fn uses_top_bits() -> bool {
    var changes = 0u;
    for (var i = 0u; i < SIZE; i++) { // unroll
        changes |= top_limb(block[i]) ^ (top_limb(block[i]) << 1u);
    }
    return changes >= 1u << 31u;
}
