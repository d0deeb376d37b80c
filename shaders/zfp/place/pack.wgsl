// Packs the measured lengths into the block index. An invocation writes one word.

@group(0) @binding(5) var<storage, read_write> index: array<u32>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) invocation: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let word = invocation.x;
    if word < job.index_words {
        // Every 32 runs fill whole words.
        let bit = word % job.index_width * 32u;
        var run = word / job.index_width * 32u + bit / job.index_width;
        var bits = scratch[run] >> (bit % job.index_width);
        for (var filled = job.index_width - bit % job.index_width; filled < 32u; filled += job.index_width) {
            run++;
            if run < job.run_count { bits |= scratch[run] << filled; }
        }
        index[word] = bits;
    }
    report_completion(lane);
}
