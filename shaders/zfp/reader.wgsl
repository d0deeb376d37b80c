// Reads one run's bits from the stream, through the cache. Whatever the stream and the index hold,
// it reads nothing outside them.

@group(0) @binding(3) var<storage, read> stream: array<u32>;

// The word from which `position` counts; the word at `position`, and the one after it.
var<private> first_word: u32;
var<private> this_word: u32;
var<private> next_word: u32;

fn run_word(word: u32) -> u32 {
    return stream[min(first_word + word, job.last_word)];
}

fn start_reading(place: Place) {
    first_word = place.word;
    // Touching a long run's next 32-byte sectors now spares a wait for each of them later.
    let last = (place.bit + place.length) / 32u;
    if last >= 8u {
        var touched = 0u;
        for (var i = 0u; i < PREFETCHES; i++) { // unroll
            touched |= run_word(min(8u * (i + 1u), last));
        }
        first_word += touched & job.zero;
    }
    seek(place.bit);
}

fn seek(bit: u32) {
    position = bit;
    this_word = run_word(bit / 32u);
    next_word = run_word(bit / 32u + 1u);
}

// Like seek, but at most 32 bits ahead.
fn advance_to(bit: u32) {
    if (bit ^ position) >= 32u {
        this_word = next_word;
        next_word = run_word(bit / 32u + 1u);
    }
    position = bit;
}

// Reads up to a plane of bits. Selections are far cheaper here than branches.
fn read_bits(count: u32) -> Plane {
    var bits: Plane;
    let start = position;
    var low = this_word;
    var high = next_word;
    position += count;
    for (var word = 0u; word < PLANE_WORDS; word++) { // unroll
        let partial = select(0u, low_bits(~0u, count % 32u), count >= 32u * word);
        bits[word] = funnel_right(low, high, start) & select(partial, ~0u, count >= 32u * (word + 1u));
        low = high;
        high = run_word(start / 32u + word + 2u);
        let passed = start % 32u + count >= 32u * (word + 1u);
        this_word = select(this_word, low, passed);
        next_word = select(next_word, high, passed);
    }
    return bits;
}

// The next 32 bits.
fn peek() -> u32 {
    return funnel_right(this_word, next_word, position);
}

// A window is the next bits of the block, 31 at most, under a one-bit that marks their end.
// Shifting it right consumes them.
var<private> window_end: u32;

fn window_marker() -> u32 {
    window_end = min(position + 31u, end);
    return 1u << (window_end - position);
}

fn open_window() -> u32 {
    let marker = window_marker();
    return (peek() & (marker - 1u)) | marker;
}

fn close_window(window: u32) {
    advance_to(window_end - firstLeadingBit(window));
}

// The window of the first `count` bits, or of all if there are fewer.
fn narrowed(window: u32, count: u32) -> u32 {
    return min(window, low_bits(window, count) | (1u << count));
}
