// Turns 32 bits of each coefficient into 32 bit planes, and back, in rounds of ROUND planes.
//
// The coefficients form PLANE_WORDS squares of SQUARE = min(SIZE, 32) words. In a square, bit j of
// word i trades places with bit i of word j, in stages that can come in any order.
//
// A full square takes two stages at once, which leave a group of eight words for each round. The
// other three wait for the round, since most blocks never reach their last planes. Every round
// works on the same group, so that one copy of the coder serves with no index that varies.
//
// A smaller square takes all stages at once. Plane p is then field p / SQUARE of word p % SQUARE.

var<private> planes: array<u32, SIZE>;
// How many coefficients, from the first on, have been reached by a one-bit so far.
var<private> significant: u32;

// What the plane coder looks up. It stays in the cache: workgroup memory is scarce on some drivers.
@group(0) @binding(4) var<storage, read> table: array<u32>;

alias Plane = array<u32, PLANE_WORDS>;

fn transpose_early() {
    for (var square = 0u; square < PLANE_WORDS; square++) { // unroll
        for (var stage = 0u; stage < EARLY_STAGES; stage++) { // unroll
            for (var pair = 0u; pair < PAIRS; pair++) { // unroll
                swap_bits(square * SQUARE, pair, PAIRS >> stage);
            }
        }
    }
}

fn transpose_late(group: u32) {
    for (var square = 0u; square < FULL_SQUARES; square++) { // unroll
        for (var stage = 0u; stage < 3u; stage++) { // unroll
            for (var pair = 0u; pair < 4u; pair++) { // unroll
                swap_bits(32u * square + 8u * group, pair, 4u >> stage);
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

// Moves each group up by one. Group 3 holds the highest planes, and group 0 becomes empty.
fn shift_groups() {
    for (var square = 0u; square < FULL_SQUARES; square++) { // unroll
        for (var i = 0u; i < 32u; i++) { // unroll
            planes[32u * square + 31u - i] = select(0u, planes[32u * square + 23u - min(i, 23u)], i < 24u);
        }
    }
}

// Moves each word of a round's group up by one, puts `lowest` in, and returns what falls out.
// Where the round is unrolled this costs nothing.
fn rotate_group(first: u32, lowest: Plane) -> Plane {
    var highest: Plane;
    for (var square = 0u; square < PLANE_WORDS; square++) { // unroll
        var carried = lowest[square];
        for (var i = 0u; i < ROUND; i++) { // unroll
            highest[square] = planes[square * SQUARE + first + i];
            planes[square * SQUARE + first + i] = carried;
            carried = highest[square];
        }
    }
    return highest;
}
