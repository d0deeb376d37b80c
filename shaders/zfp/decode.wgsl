// Decompresses. An invocation decodes one run of blocks, on its own.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    // A spare invocation repeats the last run. A branch around it all would cost more.
    let run = find_run(workgroup.x, lane);
    let place = place_run(run);
    start_reading(place);
    var step = 0u;
    loop {
        decode_block();
        if !run.is_spare { emit_block(run, step); }
        step++;
        continuing { break if RUN_BLOCKS == 1u || step == run.blocks; }
    }
    let is_inside = place.word + (position - 1u) / 32u <= job.last_word;
    if INDEXED && (position != place.bit + place.length || !is_inside) { report(MISMATCH); }
    report_completion(lane);
}
