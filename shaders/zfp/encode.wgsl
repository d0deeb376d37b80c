// Compresses. An invocation codes one run of blocks into its slot, and a workgroup writes LANES
// runs to the stream. Words that two workgroups share are merged, so the stream needs no clearing.

@group(0) @binding(3) var<storage, read_write> stream: array<atomic<u32>>;

// Each run's bits past its last whole word, marked if it has a whole word.
var<workgroup> tails: array<u32, LANES>;
const HAS_WORDS = 1u << 31u;
// The bits of the workgroup's first word that are its own.
var<workgroup> own_first_bits: u32;

// The bits of the word at `position` so far.
var<private> pending: u32;

// Appends up to 32 bits.
fn put(bits: u32, count: u32) {
    let next = position + count;
    pending |= bits << (position % 32u);
    if (next ^ position) >= 32u {
        slots[position / 32u] = pending;
        pending = funnel_left(bits, 0u, position);
    }
    position = next;
}

// Cuts off what was written past `stop`, or pads up to it with zeros.
fn end_block_at(stop: u32) {
    slots[position / 32u] = pending;
    for (var word = position / 32u; word < stop / 32u; word++) { slots[word + 1u] = 0u; }
    pending = low_bits(slots[stop / 32u], stop % 32u);
    position = stop;
}

fn encode_block() {
    let start = position;
    end = start + job.max_bits;
    let header = analyse_block();
    put(header.bits, header.count);
    significant = 0u;
    for (var limb = 0u; limb < LIMBS; limb++) {
        if 32u * limb >= header.planes || position >= end { break; }
        for (var i = 0u; i < SIZE; i++) { // unroll
            planes[i] = top_limb(block[ORDER[i]]);
            block[ORDER[i]] = push_limb(block[ORDER[i]], 0u);
        }
        transpose_planes();
        encode_planes(header.planes - 32u * limb);
    }
    end_block_at(clamp(position, start + job.min_bits, end));
}

fn move_word(stream_word: u32, slot_word: u32) {
    atomicStore(&stream[stream_word], slots[slot_word]);
}

// Replaces the bits under `mask`, whatever others do to the rest of the word meanwhile.
fn merge_bits(word: u32, bits: u32, mask: u32) {
    atomicAnd(&stream[word], ~mask);
    atomicOr(&stream[word], bits);
}

// What the runs before `lane` put in the word where it starts, and which bits of that word are
// this workgroup's.
fn bits_before(lane: u32) -> vec2<u32> {
    var bits = 0u;
    for (var other = lane; other > 0u; other--) {
        bits |= tails[other - 1u];
        if bits >= HAS_WORDS { return vec2(bits - HAS_WORDS, ~0u); }
    }
    return vec2(bits, own_first_bits);
}

fn write_header() {
    for (var word = 0u; 32u * word < job.header_bits; word++) {
        let mask = select(~0u, low_bits(~0u, job.header_bits % 32u), word == job.header_bits / 32u);
        merge_bits(word, select(job.header[word % 4u], job.header_last, word == 4u), mask);
    }
}

// C pads the stream with zeros to a whole 64-bit word.
fn finish_stream(word: u32, bit: u32) {
    var words = word;
    if bit > 0u {
        merge_bits(words, 0u, ~0u << bit);
        words++;
    }
    if words % 2u == 1u {
        atomicStore(&stream[words], 0u);
        words++;
    }
    status.result = wide_add(vec2(job.stream_offset_low, job.stream_offset_high), wide_shift_left(vec2(words, 0u), 2u));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    load_table(lane);
    let run = find_run(workgroup.x, lane);
    let place = place_run(run);
    let slot = lane * SLOT_WORDS;
    position = 32u * slot + place.bit;
    workgroupBarrier();
    for (var step = 0u; step < run.blocks; step++) {
        move_to_block(run, step);
        load_block();
        encode_block();
        if RUN_BLOCKS == 1u { break; }
    }

    // A word belongs to the run that fills it, which collects the tails of those before.
    let words = (place.bit + place.length) / 32u;
    tails[lane] = pending | select(0u, HAS_WORDS, words > 0u);
    if lane == 0u { own_first_bits = ~0u << place.bit; }
    workgroupBarrier();
    var merged = 0u;
    if words > 0u && place.bit > 0u {
        let before = bits_before(lane);
        slots[slot] |= before.x;
        if before.y != ~0u {
            merge_bits(place.word, slots[slot], before.y);
            merged = 1u;
        }
    }
    move_slots(lane, place.word + merged, slot + merged, words - merged);

    if run.blocks > 0u && (lane + 1u == LANES || run.number + 1u == job.end_run) {
        let tail_bits = (place.bit + place.length) % 32u;
        if tail_bits > 0u {
            let tail = bits_before(lane + 1u);
            merge_bits(place.word + words, tail.x, low_bits(tail.y, tail_bits));
        }
        if run.number + 1u == job.run_count { finish_stream(place.word + words, tail_bits); }
    }
    if run.number == 0u { write_header(); }
    report_completion(lane);
}
