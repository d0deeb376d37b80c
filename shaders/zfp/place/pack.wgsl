// The lengths that measure.wgsl left, on their way into the block index. See index.wgsl.

@group(0) @binding(5) var<storage, read_write> index: array<u32>;

fn run_length(run: u32) -> u32 {
    return scratch[run];
}

// Packs one group's lengths. Every 32 runs fill whole words, so groups share none.
fn save_lengths(group: u32, lane: u32) {
    let group_words = GROUP_RUNS / 32u * job.index_width;
    let stop = min((group + 1u) * group_words, job.index_words);
    for (var word = group * group_words + lane; word < stop; word += LANES) {
        let bit = word % job.index_width * 32u;
        var run = word / job.index_width * 32u + bit / job.index_width;
        var bits = scratch[run] >> (bit % job.index_width);
        for (var filled = job.index_width - bit % job.index_width; filled < 32u; filled += job.index_width) {
            run++;
            if run < job.run_count { bits |= scratch[run] << filled; }
        }
        index[word] = bits;
    }
    // The lengths are about to be overwritten.
    storageBarrier();
}
