// Turns 32 bits of each coefficient into 32 bit planes, and back.
//
// The coefficients form PLANE_WORDS squares of SQUARE = min(SIZE, 32). A word is cut into fields
// of SQUARE bits, and in each square and field, bit j of word i trades places with bit i of word j.
// Plane p of a square is then field p / SQUARE of its word p % SQUARE.

var<private> planes: array<u32, SIZE>;
// How many coefficients, from the first on, have been reached by a one-bit so far.
var<private> significant: u32;

// What the plane coder looks up, copied from the host's table.
@group(0) @binding(4) var<storage, read> table_source: array<u32, TABLE_WORDS>;
var<workgroup> table: array<u32, TABLE_WORDS>;

// A barrier must follow.
fn load_table(lane: u32) {
    for (var i = lane; i < TABLE_WORDS; i += LANES) { table[i] = table_source[i]; }
}

fn transpose_planes() {
    for (var square = 0u; square < PLANE_WORDS; square++) { // unroll
        for (var stage = 0u; stage < STAGES; stage++) { // unroll
            for (var pair = 0u; pair < PAIRS; pair++) { // unroll
                swap_bits(square * SQUARE, pair, PAIRS >> stage);
            }
        }
    }
}

// Between two words `distance` apart, trades the bits that are `distance` apart the other way.
fn swap_bits(first: u32, pair: u32, distance: u32) {
    let at = first + pair % distance + pair / distance * distance * 2u;
    let mask = 0xffffffffu / ((1u << distance) + 1u);
    let low = planes[at];
    let high = planes[at + distance];
    planes[at] = (low & mask) | ((high << distance) & ~mask);
    planes[at + distance] = ((low >> distance) & mask) | (high & ~mask);
}
