// Each invocation codes its run in a slot of workgroup memory, where the bits lie in their words
// as they do in the stream. Teams of TEAM lanes then move the slots' words, so that neighbouring
// lanes touch neighbouring words of the stream. SLOT_WORDS is odd, to spread the slots over banks.

var<workgroup> slots: array<u32, LANES * SLOT_WORDS>;

// Words to move: the first in the stream; then their number, and the first in `slots` from bit 16.
var<workgroup> moves: array<vec2<u32>, LANES>;

// The next bit in `slots`, and the one at which the current block must end.
var<private> position: u32;
var<private> end: u32;

// Where a run lies in the stream.
struct Place {
    word: u32,
    bit: u32,
    length: u32,
}

// Moves the words that all invocations have listed.
fn move_slots(lane: u32, stream_word: u32, slot_word: u32, count: u32) {
    moves[lane] = vec2(stream_word, count | (slot_word << 16u));
    workgroupBarrier();
    var longest = 0u;
    var word = lane % TEAM;
    loop {
        for (var member = 0u; member < TEAM; member++) { // unroll
            let listed = moves[lane / TEAM * TEAM + member];
            longest = max(longest, listed.y & 0xffffu);
            if word < (listed.y & 0xffffu) { move_word(listed.x + word, (listed.y >> 16u) + word); }
        }
        word += TEAM;
        if word >= longest { break; }
    }
}
