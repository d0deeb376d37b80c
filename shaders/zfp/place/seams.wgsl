// Adds the tails that the encoder's workgroups left (see writer.wgsl) to the quads that others
// stored. An invocation takes one seam: four words of bits, then the quad's number.

@group(0) @binding(3) var<storage, read_write> stream: array<atomic<u32>>;

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) invocation: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if invocation.x < job.seams {
        let seam = job.first_seam + SEAM_WORDS * invocation.x;
        for (var i = 0u; i < 4u; i++) { // unroll
            let bits = scratch[seam + i];
            if bits != 0u { atomicOr(&stream[4u * scratch[seam + 4u] + i], bits); }
        }
    }
    report_completion(lane);
}
