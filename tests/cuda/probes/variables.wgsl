struct Pair { flag: bool, values: array<u32, 2> }

const TABLE = array<u32, 4>(30, 10, 20, 0);
const PAIR = Pair(true, array(5, 6));

var<private> zeroed: array<Pair, 3>;
var<private> counter: u32 = 7;
// These are words that C++ or the prelude has taken.
var<private> lane: u32 = 1;
var<private> float: u32 = 2;

fn next() -> u32 {
    counter++;
    return counter;
}

fn double(value: ptr<function, u32>, other: ptr<private, u32>) {
    *value *= 2;
    *other *= 2;
}

@compute @workgroup_size(2)
fn main() {
    // Variables start at zero, each time that their declaration is reached.
    var local: vec3<u32>;
    expect(local[u(2)] + zeroed[u(2)].values[u(1)] + u32(zeroed[u(1)].flag), 0);
    for (var round = 0u; round < u(2); round++) {
        var fresh: array<u32, 2>;
        expect(fresh[u(1)], 0);
        fresh[u(1)] = 9;
    }

    // Operands are evaluated from the left, and a value is a copy.
    expect(counter + 100 * next() + 10000 * counter, 80807);
    expect(u32(u(0) == 1 && next() > 0) + counter, 8);
    let before = zeroed;
    zeroed[1] = PAIR;
    expect(before[u(1)].values[1] + 10 * zeroed[u(1)].values[1], 60);

    var value = TABLE[u(2)];
    double(&value, &counter);
    expect(value + counter, 56);
    local.y = lane + float;
    expect(local[u(1)], 3);
}
