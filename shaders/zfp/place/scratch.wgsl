// What one kernel of a call leaves for the next:
// - at a variable rate, a word for each run: its length, then its first bit within its group of
//   GROUP_RUNS runs;
// - from job.first_base on, a pair for each group: its length, then its first bit in the stream;
// - from job.first_seam on, SEAM_WORDS for each workgroup of the encoder.

@group(0) @binding(6) var<storage, read_write> scratch: array<u32>;
