// Compresses. An invocation codes one run of blocks, and a workgroup joins LANES runs.

// Stops at `run_end` even if the values have changed since they were measured.
fn encode_block(run_end: u32) {
    let start = position;
    end = min(start + job.max_bits, run_end);
    let header = analyse_block();
    put(header.bits, header.count);
    significant = 0u;
    for (var limb = 0u; limb < LIMBS; limb++) { // unroll
        if limb == 0u || (32u * limb < header.planes && position < end) {
            for (var i = 0u; i < SIZE; i++) { // unroll
                planes[i] = select(top_limb(block[ORDER[i]]), lower_limb(block[ORDER[i]]), limb == 1u);
            }
            transpose_early();
            encode_planes(header.planes - 32u * limb);
        }
    }
    pending = low_bits(pending, position % 32u);
    end = min(start + job.min_bits, run_end);
    loop {
        flush();
        if position >= end { break; }
        put(0u, 32u);
    }
}

fn write_header() {
    first_quad = 0u;
    position = 0u;
    end = job.header_bits;
    for (var word = 0u; word < 4u; word++) { // unroll
        put(job.header[word], 32u);
    }
    flush();
    put(job.header_last, 32u);
}

// C pads the stream to a whole 64-bit word.
fn report_size() {
    let words = vec2(2u * first_quad + (position + 63u) / 64u, 0u);
    status.result = wide_add(vec2(job.stream_offset_low, job.stream_offset_high), wide_shift_left(words, 3u));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let run = find_run(workgroup.x, lane);
    if !run.is_spare {
        let place = place_run(run);
        start_writing(lane, place.word, place.bit);
        if run.number == 0u { write_header(); }
        let run_end = position + place.length;
        var step = 0u;
        loop {
            fetch_block(run, step);
            encode_block(run_end);
            step++;
            continuing { break if RUN_BLOCKS == 1u || step == run.blocks; }
        }
    }
    join_runs(lane);
    if !run.is_spare && (lane + 1u == LANES || run.number + 1u == job.end_run) {
        let ends_stream = run.number + 1u == job.run_count;
        leave_seam(workgroup.x, ends_stream);
        if ends_stream { report_size(); }
    }
    report_completion(lane);
}
