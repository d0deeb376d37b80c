// Decompresses. A workgroup copies LANES runs from the stream to its slots, and an invocation
// decodes one of them. Whatever the stream and the index hold, it stays inside its slot.

@group(0) @binding(3) var<storage, read> stream: array<u32>;

fn move_word(stream_word: u32, slot_word: u32) {
    slots[slot_word] = stream[stream_word];
}

// The 32 bits from `bit` on.
fn peek(bit: u32) -> u32 {
    return funnel_right(slots[bit / 32u], slots[bit / 32u + 1u], bit);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    load_table(lane);
    let run = find_run(workgroup.x, lane);
    let place = place_run(run);
    let words = select(0u, (place.bit + place.length + 31u) / 32u, place.length > 0u);
    let present = min(words, job.stream_words - min(place.word, job.stream_words));
    let slot = lane * SLOT_WORDS;
    move_slots(lane, place.word, slot, present);
    workgroupBarrier();

    position = 32u * slot + place.bit;
    let run_end = position + place.length;
    for (var step = 0u; step < run.blocks; step++) {
        if position >= run_end {
            position = ~0u;
            break;
        }
        end = min(position + job.max_bits, run_end);
        decode_block();
        move_to_block(run, step);
        store_block();
        if RUN_BLOCKS == 1u { break; }
    }
    if position != run_end || present < words { report(MISMATCH); }
    report_completion(lane);
}
