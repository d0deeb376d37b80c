// An invocation's place in the stream.

// Where a run lies in the stream.
struct Place {
    word: u32,
    bit: u32,
    length: u32,
}

// The next bit, and the one at which the current block must end.
var<private> position: u32;
var<private> end: u32;
