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

// The first value of the `line`th line along the axis with this stride.
fn line_start(line: u32, stride: u32) -> u32 {
    return line % stride + line / stride * stride * 4u;
}

//        ( 4  4  4  4)                      ( 1  0  0  0)
// 1/16 * ( 5  1 -1 -5), or, if reversible,  (-1  1  0  0)
//        (-4  4  4 -4)                      ( 1 -2  1  0)
//        (-2  6 -6  2)                      (-1  3 -3  1)
fn forward_lift(at: u32, stride: u32) {
    var x = block[at];
    var y = block[at + stride];
    var z = block[at + 2u * stride];
    var w = block[at + 3u * stride];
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
    set_line(at, stride, x, y, z, w);
}

fn inverse_lift(at: u32, stride: u32) {
    var x = block[at];
    var y = block[at + stride];
    var z = block[at + 2u * stride];
    var w = block[at + 3u * stride];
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
    set_line(at, stride, x, y, z, w);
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
