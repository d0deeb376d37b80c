// Reads the block index: each run's length in job.index_width bits, back to back.

@group(0) @binding(5) var<storage, read> index: array<u32>;

fn run_length(run: u32) -> u32 {
    let bit = run % 32u * job.index_width;
    let word = run / 32u * job.index_width + bit / 32u;
    let window = funnel_right(index[word], index[min(word + 1u, job.index_words - 1u)], bit);
    return min(low_bits(window, job.index_width), job.max_run_bits);
}

// They are in the index already. pack.wgsl declares the same functions for the encoder.
fn save_lengths(group: u32, lane: u32) {}
